"""One dataset's results, and the files that hold them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from gdcurve.findings import Finding
from gdcurve.measure import Measure
from gdcurve.results.csv_files import as_stored, csv_bytes, read_csv
from gdcurve.results.record import CLASSES, FORECAST, SPLITS, DamagedError, Files, RunRecord

REQUIRED_COLUMNS = {
    "curve": ("dataset", "model", "m", "repeats", "error", "std", "se", "metric"),
    "summary": ("model", "asymptote", "rate", "m_converged", "state", "m_last", "last"),
    "crossover": ("model_a", "model_b", "m_cross", "m_cross_low", "m_cross_high", "verdict"),
}


@dataclass(frozen=True, eq=False)
class DatasetResult:
    """A dataset's record and its tables, whose columns results/README.md defines."""

    record: RunRecord
    curve: pd.DataFrame
    summary: pd.DataFrame
    crossover: pd.DataFrame
    forecast: pd.DataFrame = field(default_factory=pd.DataFrame)
    splits: pd.DataFrame | None = None
    classes: pd.DataFrame = field(default_factory=pd.DataFrame)  # empty for the paper's panels

    @property
    def name(self) -> str:
        return self.record.dataset

    @property
    def title(self) -> str:
        return self.record.title

    @property
    def panel(self) -> str | None:
        return self.record.panel

    @property
    def kinds(self) -> dict[str, str]:
        return dict(self.record.kinds)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.record.findings

    @property
    def metric(self) -> str:
        return self.record.settings.metric

    @property
    def measure(self) -> Measure:
        return self.record.measure

    @property
    def on_paper_sizes(self) -> bool:
        return self.record.settings.sizes == "paper"

    def as_stored(self) -> Self:
        """Return a copy whose numbers are rounded as in the CSVs."""
        stems = *REQUIRED_COLUMNS, "forecast", "classes"
        tables = {stem: as_stored(getattr(self, stem)) for stem in stems}
        return replace(self, **tables)

    def table_files(self) -> Files:
        """Return the CSV file of each table that it has."""
        files = {f"{stem}.csv": csv_bytes(getattr(self, stem)) for stem in REQUIRED_COLUMNS}
        if len(self.forecast):
            files[FORECAST] = csv_bytes(self.forecast)
        if len(self.classes):
            files[CLASSES] = csv_bytes(self.classes)
        if self.splits is not None:
            files[SPLITS] = csv_bytes(self.splits, compressed=True)
        return files

    @classmethod
    def read(cls, folder: Path, *, splits: bool = True) -> Self:
        """Read a dataset's folder without checking digests, which `load_dataset` adds."""
        record = RunRecord.read(folder / RunRecord.FILE)
        owned = record.files or record.implied_files(RunRecord.FILE)
        tables = {
            stem: read_csv(folder / f"{stem}.csv", columns)
            for stem, columns in REQUIRED_COLUMNS.items()
        }
        if FORECAST in owned:
            tables["forecast"] = read_csv(folder / FORECAST, ("model", "question", "given"))
        if CLASSES in owned:
            columns = "model", "class", "rows", "precision", "recall"
            tables["classes"] = read_csv(folder / CLASSES, columns)
        # The splits are large, so a folder is often shared without them.
        if splits and SPLITS in owned and (folder / SPLITS).exists():
            tables["splits"] = read_csv(folder / SPLITS, ("model", "m", "repeat", "error"))
        for stem in "curve", "summary":
            models = tables[stem]["model"]
            if models.empty or not models.isin(list(record.kinds)).all():
                raise DamagedError(folder / f"{stem}.csv", f"its models are not {record.FILE}'s")
        return cls(record, **tables)
