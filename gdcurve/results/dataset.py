"""One dataset's results, and the files that hold them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from gdcurve.errors import GdcurveError
from gdcurve.findings import Finding
from gdcurve.results.csv_files import read_csv, write_csv

FORMAT_VERSION = 1
RECORD, SPLITS, FORECAST = "run.json", "splits.csv.gz", "forecast.csv"
GROUP_SUFFIX = ".group.json"
REQUIRED_COLUMNS = {
    "curve": ("dataset", "model", "m", "repeats", "error", "std", "se", "metric"),
    "summary": ("model", "asymptote", "rate"),
    "crossover": ("model_a", "m_cross", "m_cross_low", "m_cross_high", "verdict"),
}


@dataclass(frozen=True, eq=False)
class DatasetResult:
    record: dict[str, Any]  # the content of run.json
    curve: pd.DataFrame
    summary: pd.DataFrame
    crossover: pd.DataFrame
    forecast: pd.DataFrame = field(default_factory=pd.DataFrame)
    splits: pd.DataFrame | None = None

    @property
    def name(self) -> str:
        return self.record["dataset"]

    @property
    def title(self) -> str:
        return self.record["title"]

    @property
    def panel(self) -> str | None:
        """The paper's panel that this is a run of, if any."""
        return self.record["panel"]

    @property
    def kinds(self) -> dict[str, str]:
        return self.record["kinds"]

    @property
    def metric(self) -> str:
        return self.record["settings"]["metric"]

    @property
    def on_paper_sizes(self) -> bool:
        return self.record["settings"]["sizes"] == "paper"

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(Finding("answer", text) for text in self.record["sentences"])

    @property
    def baseline(self) -> float:
        return self.record["baseline"]

    @property
    def rows(self) -> int:
        return self.record["rows"]

    @property
    def command(self) -> str | None:
        return self.record.get("command")

    @property
    def libraries(self) -> dict[str, str]:
        return self.record["libraries"]

    def write(self, folder: Path) -> None:
        for name in REQUIRED_COLUMNS:
            write_csv(getattr(self, name), folder / f"{name}.csv")
        if len(self.forecast):
            write_csv(self.forecast, folder / FORECAST)
        if self.splits is not None:
            write_csv(self.splits, folder / SPLITS)
        write_record(self.record, folder / RECORD)

    @classmethod
    def read(cls, folder: Path, *, splits: bool = True) -> Self:
        record = read_record(folder / RECORD, "dataset", "title", "panel", "kinds", "settings")
        tables = {
            name: _read_table(folder / f"{name}.csv", columns)
            for name, columns in REQUIRED_COLUMNS.items()
        }
        if (folder / FORECAST).exists():
            tables["forecast"] = _read_table(folder / FORECAST)
        if splits and (folder / SPLITS).exists():
            tables["splits"] = _read_table(folder / SPLITS)
        curve = tables["curve"]
        if curve.empty or not curve["model"].isin(list(record["kinds"])).all():
            raise GdcurveError(f"{folder / 'curve.csv'} does not hold the models of its {RECORD}.")
        return cls(record, **tables)


@dataclass(frozen=True)
class Group:
    """The datasets of one run, which share a figure."""

    name: str
    datasets: list[str]
    title: str | None = None
    not_recomputed: list[str] = field(default_factory=list)  # unavailable when the run was made
    from_config: bool = False

    def write(self, path: Path) -> None:
        write_record(asdict(self), path)

    @classmethod
    def read(cls, path: Path) -> Self:
        keys = list(cls.__dataclass_fields__)
        record = read_record(path, *keys)
        return cls(*(record[key] for key in keys))


def write_record(record: dict[str, Any], path: Path) -> None:
    text = json.dumps({"format": FORMAT_VERSION, **record}, indent=2, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8", errors="backslashreplace", newline="\n")


def read_record(path: Path, *keys: str) -> dict[str, Any]:
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
        is_later = record["format"] > FORMAT_VERSION
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise GdcurveError(f"{path} is not a record that gdcurve can read: {error}") from None
    if is_later:
        raise GdcurveError(f"{path} has format {record['format']}. Upgrade gdcurve to open it.")
    if missing := [key for key in keys if key not in record]:
        raise GdcurveError(f"{path} is damaged: it lacks {missing[0]!r}. Run the dataset again.")
    return record


def _read_table(path: Path, columns: tuple[str, ...] = ()) -> pd.DataFrame:
    try:
        table = read_csv(path)
    except (OSError, ValueError, TypeError, EOFError) as error:
        raise GdcurveError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if missing := [name for name in columns if name not in table]:
        raise GdcurveError(f"{path} lacks the column {missing[0]!r}. Run the dataset again.")
    return table
