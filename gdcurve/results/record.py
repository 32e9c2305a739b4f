"""The JSON records. Each says what a set of files describes, and lists those files."""

import hashlib
import json
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, computed_field, model_validator

from gdcurve.errors import GdcurveError
from gdcurve.findings import Finding
from gdcurve.settings.simulation import SimulationSettings

FORMAT = 2  # format 1 did not list its files, and had sentences in place of findings
GROUP_SUFFIX = ".group.json"
SPLITS, FORECAST, REPORT = "splits.csv.gz", "forecast.csv", "report.html"
JOINED = {"curve": "curves.csv", "summary": "summaries.csv", "crossover": "crossovers.csv"}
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
Kinds = dict[str, Literal["generative", "discriminative", "hybrid"]]


class DamagedError(GdcurveError):
    def __init__(self, path: Path, cause: object) -> None:
        cause = str(getattr(cause, "strerror", None) or cause).strip().partition("\n")[0]
        super().__init__(f"Cannot read {path}: {cause.rstrip('.')}. Restore it, or run it again.")


def pictures(*stems: str) -> set[str]:
    return {stem + suffix for stem in stems for suffix in (".png", ".pdf")}


def is_drawing(name: str) -> bool:
    """Whether `gdcurve plot` can make the file again."""
    return name.endswith((".png", ".pdf", ".html"))


def digest(name: str, content: bytes) -> str:
    if is_drawing(name):
        return ""
    if name.endswith(".csv"):
        content = content.replace(b"\r\n", b"\n")  # as git may check it out on Windows
    return hashlib.sha256(content).hexdigest()


class Record(BaseModel):
    """This much of a record stands in for the whole while its files are being replaced."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    format: int = FORMAT
    complete: bool = True
    files: dict[str, str] = {}  # each one's `digest`

    def __getitem__(self, key: str) -> Any:
        """The value as the JSON file has it."""
        return self.model_dump(mode="json")[key]

    def encoded(self, files: dict[str, bytes]) -> bytes:
        listed = {name: digest(name, files[name]) for name in sorted(files)}
        content = self.model_dump(mode="json", exclude={"files"})
        content |= {"format": FORMAT, "files": listed}
        return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()

    @classmethod
    def read(cls, path: Path) -> Self:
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
        """All that a record called `name` can own, whatever a received one may claim."""
        raise NotImplementedError

    def unlisted_files(self, name: str) -> set[str]:
        """What it owns in format 1."""
        raise NotImplementedError


class RecordedSettings(BaseModel):
    """A dataset's settings. Those that no code reads back are kept as they are."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    metric: Literal["error", "balanced-error", "log-loss", "auc", "cost"]
    sizes: str | list[int]
    target_error: float | None = None
    forecast: int | None = None


class RunRecord(Record):
    FILE: ClassVar[str] = "run.json"

    dataset: str
    title: str
    panel: str | None  # the paper's panel that this is a run of
    command: str = ""  # that repeats the run
    settings: RecordedSettings
    kinds: Kinds
    fingerprint: str
    rows: int
    classes: list[str]
    baseline: float
    reading: dict[str, Any]
    libraries: dict[str, str]
    rejected_turns: int = 0
    findings: tuple[Finding, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_sentences(cls, content: dict[str, Any]) -> dict[str, Any]:
        findings = [{"topic": "answer", "text": text} for text in content.get("sentences", ())]
        return {"findings": findings, **content}

    @computed_field
    def sentences(self) -> list[str]:
        return [found.text for found in self.findings if found.topic in ("answer", "detail")]

    @staticmethod
    def possible_files(name: str) -> set[str]:
        return {f"{stem}.csv" for stem in JOINED} | {SPLITS, FORECAST, REPORT} | pictures("curve")

    def unlisted_files(self, name: str) -> set[str]:
        asked = (self.settings.forecast, self.settings.target_error) != (None, None)
        return self.possible_files(name) - ({REPORT} if asked else {REPORT, FORECAST})


class Group(Record):
    """The datasets of one run, which share a figure."""

    name: str
    datasets: list[str]
    title: str | None = None
    not_recomputed: list[str] = []  # unavailable when the run was made
    from_config: bool = False
    # The whole config's datasets, where only some were run. Their stored results join the figure.
    configured: list[str] = Field([], exclude=True)

    @staticmethod
    def possible_files(name: str) -> set[str]:
        stem = name.removesuffix(GROUP_SUFFIX)
        return pictures(stem, f"{stem}-excess") | set(JOINED.values())

    def unlisted_files(self, name: str) -> set[str]:
        return self.possible_files(name) - set(() if self.from_config else JOINED.values())


class SimulationRecord(Record):
    FILE: ClassVar[str] = "simulation.json"

    settings: SimulationSettings
    kinds: Kinds
    versions: dict[str, str]  # of the libraries

    @staticmethod
    def possible_files(name: str) -> set[str]:
        return {file for study in STUDY_TABLES for file in _study_files(study)}

    def unlisted_files(self, name: str) -> set[str]:
        return _study_files(self.settings.study)


def _study_files(study: str) -> set[str]:
    return {f"{stem}.csv" for stem in STUDY_TABLES[study]} | pictures(*STUDY_FIGURES[study])
