"""One dataset's results, and the files that hold them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import pandas as pd

from gdcurve.analysis.verdict import Verdict
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.findings import Finding
from gdcurve.measure import Measure
from gdcurve.results.csv_files import as_stored, csv_bytes
from gdcurve.results.record import CLASSES, FORECAST, SPLITS, Files, RunRecord

REQUIRED_COLUMNS = {
    "curve": ("dataset", "model", "m", "repeats", "error", "std", "se", "metric"),
    "summary": ("model", "asymptote", "m_converged", "state", "m_last", "last"),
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

    @cached_property
    def verdict(self) -> Verdict:
        """The stored one. A record of an earlier format has none, so its tables give it."""
        return self.record.verdict or Verdict.of(self.summary, self.crossover)

    @cached_property
    def no_better_than_guessing(self) -> list[str]:
        """The models that have no `m_90` because they end no lower than the baseline."""
        summary = self.summary.reindex(columns=["model", "m_90", "last"])  # formats 1, 2 lack m_90
        is_weak = summary["m_90"].isna() & (summary["last"] >= self.record.baseline)
        return summary["model"][is_weak].tolist()

    @property
    def on_paper_sizes(self) -> bool:
        return self.record.settings.sizes == "paper"

    @property
    def misses_published_points(self) -> bool:
        """Whether it is a panel that was not run as the paper's plotted curves imply."""
        settings, panel = self.record.settings, PANELS.get(str(self.panel))
        if panel is None or not self.measure.published:
            return False
        has_model = panel.kind == "discrete" or "nearest-centroid" in self.kinds
        return not (has_model and settings.ties == "positive" and settings.complete_rows)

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
