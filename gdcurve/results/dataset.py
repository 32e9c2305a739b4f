"""One dataset's results, and the files that hold them."""

from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from gdcurve.findings import Finding
from gdcurve.measure import Measure
from gdcurve.results.csv_files import as_stored, csv_bytes
from gdcurve.results.record import CLASSES, FORECAST, SPLITS, Files, RunRecord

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
