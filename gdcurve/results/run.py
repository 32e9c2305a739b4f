"""A run's results: the tables of one or more datasets."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from gdcurve.results.dataset import DatasetResult
from gdcurve.results.record import Group
from gdcurve.results.text import describe_run


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Datasets' results. Each of its tables has the rows of all the datasets."""

    datasets: Sequence[DatasetResult]
    group: Group | None = None

    @property
    def curve(self) -> pd.DataFrame:
        """The mean error of each model at each size."""
        return self._joined("curve")

    @property
    def summary(self) -> pd.DataFrame:
        """Each model's asymptote, and the rows that it needs to come near it."""
        return self._joined("summary")

    @property
    def crossover(self) -> pd.DataFrame:
        """For each pair of models, which is lower and where they cross."""
        return self._joined("crossover")

    @property
    def forecast(self) -> pd.DataFrame:
        """What more rows would gain, and the answers to `target_error` and `forecast`."""
        return self._joined("forecast")

    @property
    def classes(self) -> pd.DataFrame:
        """Each model's precision and recall for each class, at the largest size."""
        return self._joined("classes")

    @property
    def splits(self) -> pd.DataFrame | None:
        """Every split's error; None if loaded from a folder that lacks them."""
        tables = [d.splits.assign(dataset=d.name) for d in self.datasets if d.splits is not None]
        return pd.concat(tables, ignore_index=True) if len(tables) == len(self.datasets) else None

    def __repr__(self) -> str:
        return describe_run(self.datasets, self.group, with_reading=True)

    def _joined(self, table: str) -> pd.DataFrame:
        tables = [getattr(dataset, table) for dataset in self.datasets]
        # An empty table would change the types of the columns, so one is used only if all are.
        with_rows = [each for each in tables if len(each)]
        return pd.concat(with_rows or tables[:1], ignore_index=True)

    def as_group(self) -> Group:
        """Return the run's group, or one of all its datasets if it has none."""
        return self.group or Group(name="all", datasets=[d.name for d in self.datasets])
