"""The JSON records. Each says what a set of files describes, and lists those files."""

import hashlib
import json
from dataclasses import asdict
from math import inf
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, computed_field, field_serializer, model_validator

from gdcurve.analysis.verdict import Verdict
from gdcurve.errors import GdcurveError
from gdcurve.findings import Finding
from gdcurve.measure import MEASURES, Measure
from gdcurve.settings.simulation import SimulationSettings

# Format 3 stored no verdict. Format 2 also had fewer measures and topics of findings, and no
# classes.csv. Format 1 also did not list its files, and had sentences in place of findings.
FORMAT = 4
GROUP_SUFFIX = ".group.json"
SPLITS, FORECAST, CLASSES, REPORT = "splits.csv.gz", "forecast.csv", "classes.csv", "report.html"
# For each of a dataset's tables, the file in which a config joins those of all its datasets.
JOINED = {"curve": "curves.csv", "summary": "summaries.csv", "crossover": "crossovers.csv"}
# For each kind of simulation, the stems of its CSVs and of its figures.
STUDY_TABLES = {
    "curve": ("asymptotes", "curve"),
    "efficiency": ("asymptotes", "curve", "efficiency"),
    "scaling": ("asymptotes", "curve", "scaling", "scaling_fits", "lemma3", "theorem4"),
}
STUDY_FIGURES = {
    "curve": ("curve",),
    "efficiency": ("efficiency",),
    "scaling": ("scaling", "lemma3", "theorem4"),
}
Kinds = dict[str, Literal["generative", "discriminative", "hybrid"]]  # by the model's name
Files = dict[str, bytes]  # the content of each file, by its name


class DamagedError(GdcurveError):
    """A stored file cannot be used. `cause` is a phrase, or the error that reading it raised."""

    def __init__(self, path: Path, cause: object) -> None:
        cause = str(getattr(cause, "strerror", None) or cause).strip().partition("\n")[0]
        super().__init__(f"Cannot read {path}: {cause.rstrip('.')}. Restore it, or run it again.")


def pictures(*stems: str) -> set[str]:
    """Return the names of the PNG and the PDF of each figure."""
    return {stem + suffix for stem in stems for suffix in (".png", ".pdf")}


def is_drawing(name: str) -> bool:
    """Return whether the file is a picture or a report, which `gdcurve plot` can make again."""
    return name.endswith((".png", ".pdf", ".html"))


def digest(name: str, content: bytes) -> str:
    """Return a file's SHA-256. A drawing gets none, since it may be redrawn under its record."""
    if is_drawing(name):
        return ""
    if name.endswith(".csv"):
        content = content.replace(b"\r\n", b"\n")  # Git may change line ends on Windows.
    return hashlib.sha256(content).hexdigest()


class Record(BaseModel):
    """What every record has: its format, and the files that it owns.

    While those files are being replaced, only this much is stored, with `complete` false.
    """

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    complete: bool = True
    files: dict[str, str] = {}  # the `digest` of each file, by its name

    def __getitem__(self, key: str) -> Any:
        """Return a field's value as the JSON file has it."""
        return self.model_dump(mode="json")[key]

    def to_json(self, files: Files) -> bytes:
        """Return the content of the record's own file, in the current format, owning `files`."""
        digests = {name: digest(name, files[name]) for name in sorted(files)}
        content = self.model_dump(mode="json", exclude={"files"})
        content |= {"format": FORMAT, "files": digests}
        return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read the record at `path`. Only a bare `Record` may be incomplete."""
        try:
            content = json.loads(path.read_bytes())
            if content["format"] > FORMAT:
                raise GdcurveError(f"{path} has format {content['format']}. Upgrade gdcurve.")
            if cls is not Record and content.get("complete") is False:
                raise GdcurveError(f"{path} is incomplete: its run was stopped. Run it again.")
            return cls.model_validate(content)
        except (OSError, json.JSONDecodeError) as error:
            raise DamagedError(path, error) from None
        except (ValueError, LookupError, TypeError, RecursionError):
            raise DamagedError(path, "it is not a record of gdcurve's") from None

    @staticmethod
    def possible_files(name: str) -> set[str]:
        """Return every file that a record of this type can own, if its own file is called `name`.

        A record may come from anyone, so its claim to any other file is ignored.
        """
        raise NotImplementedError

    def implied_files(self, name: str) -> set[str]:
        """Return the files that its settings imply, since a record of format 1 lists none."""
        raise NotImplementedError


class RecordedSettings(BaseModel):
    """A dataset's settings. Only those that are read back are declared; the rest are kept too."""

    model_config = ConfigDict(frozen=True, extra="allow")

    metric: str
    sizes: str | list[int]
    target_error: float | None = None
    forecast: int | None = None
    ties: str = "fair"
    complete_rows: bool = False


class RunRecord(Record):
    """One dataset's run.json: what was run, on which table, and what was found."""

    FILE: ClassVar[str] = "run.json"

    dataset: str
    title: str
    panel: str | None  # the paper's panel that this is a run of
    command: str = ""  # the command line that repeats the run
    settings: RecordedSettings
    measure: Measure
    kinds: Kinds
    fingerprint: str  # the SHA-256 of the table
    rows: int
    classes: list[str]
    baseline: float  # the error of the best guess that ignores the features
    reading: dict[str, Any]  # how the table was read and split
    libraries: dict[str, str]  # the version of each
    rejected_turns: int = 0
    verdict: Verdict | None = None
    findings: tuple[Finding, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _fill_in_missing(cls, content: dict[str, Any]) -> dict[str, Any]:
        """Derive what older records lack: findings from sentences, the measure from its name."""
        findings = [{"topic": "answer", "text": text} for text in content.get("sentences", ())]
        metric = RecordedSettings.model_validate(content["settings"]).metric
        return {"findings": findings, "measure": MEASURES.get(metric), **content}

    @field_serializer("measure", when_used="json")
    def _spell_out_infinity(self, measure: Measure) -> dict[str, Any]:
        """JSON has no infinity, so write "inf" or "-inf", which pydantic reads back as a float."""
        return {
            key: str(value) if value in (-inf, inf) else value
            for key, value in asdict(measure).items()
        }

    @property
    def rows_today(self) -> int:
        """The rows that could be trained on today: the table, less a fixed test set."""
        return self.rows - self.reading.get("test_rows", 0)

    @computed_field
    def sentences(self) -> list[str]:
        topics = "answer", "remark", "detail"
        return [found.text for found in self.findings if found.topic in topics]

    @staticmethod
    def possible_files(name: str) -> set[str]:
        tables = {f"{stem}.csv" for stem in JOINED} | {SPLITS, FORECAST, CLASSES}
        return tables | {REPORT} | pictures("curve")

    def implied_files(self, name: str) -> set[str]:
        if self.settings.forecast is None and self.settings.target_error is None:
            return self.possible_files(name) - {REPORT, CLASSES, FORECAST}
        return self.possible_files(name) - {REPORT, CLASSES}


class Group(Record):
    """The datasets of one run, which share a figure."""

    name: str
    datasets: list[str]
    title: str | None = None
    not_recomputed: list[str] = []  # datasets that were unavailable when the run was made
    from_config: bool = False
    # All of a config's datasets, if only some were run. The others' stored results join the figure.
    configured: list[str] = Field([], exclude=True)

    @staticmethod
    def possible_files(name: str) -> set[str]:
        stem = name.removesuffix(GROUP_SUFFIX)
        return pictures(stem, f"{stem}-excess", f"{stem}-lesson") | set(JOINED.values())

    def implied_files(self, name: str) -> set[str]:
        files = self.possible_files(name) - pictures(f"{name.removesuffix(GROUP_SUFFIX)}-lesson")
        return files if self.from_config else files - set(JOINED.values())


class SimulationRecord(Record):
    """A simulation's simulation.json: the study that was run."""

    FILE: ClassVar[str] = "simulation.json"

    settings: SimulationSettings
    kinds: Kinds
    versions: dict[str, str]  # of the libraries

    @staticmethod
    def possible_files(name: str) -> set[str]:
        return {file for study in STUDY_TABLES for file in _study_files(study)}

    def implied_files(self, name: str) -> set[str]:
        return _study_files(self.settings.study)


def _study_files(study: str) -> set[str]:
    return {f"{stem}.csv" for stem in STUDY_TABLES[study]} | pictures(*STUDY_FIGURES[study])
