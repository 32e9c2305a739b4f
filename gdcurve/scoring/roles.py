"""Which rows each split of a batch trains on, and which it is tested on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.tally import add_losses, index_training


@dataclass(frozen=True)
class DistinctRows:
    """Equal rows of one cell are scored once, with a count."""

    number_of: Ints  # for each row of the table
    first: Ints  # the table's row that stands for each
    labels: Ints
    cells: Ints
    copies: Floats
    cell_sizes: csr_array  # (classes, cells)

    @classmethod
    def of(cls, labels: Ints, cells: Ints, columns: Iterable[np.ndarray]) -> Self:
        numbers = pd.factorize(cells * (labels.max() + 1) + labels)[0]
        for column in columns:
            if numbers.max() + 1 == len(labels):
                break
            values, seen = pd.factorize(column, use_na_sentinel=False)
            numbers = pd.factorize(numbers * len(seen) + values)[0]
        first = np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
        copies, sizes = np.bincount(numbers), csr_array((np.ones(len(labels)), (labels, cells)))
        return cls(numbers, first, labels[first], cells[first], copies.astype(float), sizes)


class Roles:
    """`trained` (splits, m) names distinct rows, and `tested` is as in `Splits`."""

    def __init__(self, distinct: DistinctRows, trained: Ints, tested: Ints) -> None:
        self.distinct, self.trained = distinct, trained
        self.tested = tested = np.ascontiguousarray(tested)
        self.test_counts = distinct.cell_sizes @ tested  # (classes, splits)
        self.train_counts = np.zeros_like(self.test_counts)
        self.times_tested = distinct.copies * tested.sum(axis=1)[distinct.cells]
        self._starts = np.zeros(len(distinct.first) + 1, np.int64)
        self._trainers = np.empty(trained.size, np.uint32)
        self._about = distinct.labels, distinct.cells, distinct.copies, tested
        counts = self.test_counts, self.train_counts, self.times_tested
        index_training(trained, self._about, (self._starts, self._trainers), counts)
        self.times_trained = np.diff(self._starts)
        self.rows = np.flatnonzero(self.times_tested + self.times_trained)  # that need a score

    def __len__(self) -> int:
        return len(self.trained)

    def of_splits(self, splits: slice) -> "Roles":
        if len(self.trained[splits]) == len(self):
            return self
        return Roles(self.distinct, self.trained[splits], self.tested[:, splits])

    def add(self, losses: Floats, rows: Ints, sums: tuple[Floats, Floats, Floats]) -> None:
        """Add `losses` (rows, splits) to sums shaped as the two counts and `times_tested`."""
        add_losses(losses, rows, self._about, (self._starts, self._trainers), sums)

    def copies_in(self, split: int) -> tuple[Floats, Floats]:
        """How many copies of each of `rows` the split is tested on, and trains on."""
        trained = np.bincount(self.trained[split], minlength=len(self.distinct.first))[self.rows]
        tested = self.tested[self.distinct.cells[self.rows], split]
        return tested * (self.distinct.copies[self.rows] - trained), trained.astype(float)
