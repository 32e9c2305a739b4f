"""Which rows each split of a batch trains on, and which it is tested on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.tally import LinearFits, add_linear_losses, add_losses, index_training
from gdcurve.kernels.vectors import aligned, padded, whole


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
        self.distinct, self.trained, self.tested = distinct, trained, tested
        self.test_counts = distinct.cell_sizes @ tested  # (classes, splits)
        self.train_counts = np.zeros_like(self.test_counts)
        self.times_tested = distinct.copies * tested.sum(axis=1)[distinct.cells]
        self._index = np.zeros(len(distinct.first) + 1, np.int64), np.empty(trained.size, np.uint32)
        in_vectors = np.zeros((len(tested), whole(len(trained))), np.uint8)
        in_vectors[:, : len(trained)] = tested
        self._about = distinct.labels, distinct.cells, distinct.copies, in_vectors
        counts = self.test_counts, self.train_counts, self.times_tested
        index_training(trained, self._about, self._index, counts)
        self.times_trained = np.diff(self._index[0])
        self.rows = np.flatnonzero(self.times_tested + self.times_trained)  # that need a score

    def __len__(self) -> int:
        return len(self.trained)

    def of_splits(self, splits: slice) -> "Roles":
        if len(self.trained[splits]) == len(self):
            return self
        return Roles(self.distinct, self.trained[splits], self.tested[:, splits])

    def add_up(self, losses: Iterable[tuple[Ints, Floats]], by_row: Floats) -> Floats:
        """Tiles of losses (rows, splits) as test and training sums, (2, classes, splits).

        Adds the test losses to `by_row`.
        """
        sums = aligned((3, *self.test_counts.shape))
        for rows, tile in losses:
            add_losses(padded(tile), rows, self._about, self._index, (sums[0], sums[1:], by_row))
        return self._held_out(sums)

    def add_up_decisions(self, fits: LinearFits, rule: tuple, by_row: Floats) -> Floats:
        """The same for the losses of linear fits' decisions."""
        sums = aligned((3, *self.test_counts.shape))
        totals = sums[0], sums[1:], by_row
        add_linear_losses(fits, self.rows, rule, self._about, self._index, totals)
        return self._held_out(sums)

    def _held_out(self, sums: Floats) -> Floats:
        sums[0] -= sums[2]
        return sums[:2, :, : len(self)]

    def copies_in(self, split: int) -> tuple[Floats, Floats]:
        """How many copies of each of `rows` the split is tested on, and trains on."""
        trained = np.bincount(self.trained[split], minlength=len(self.distinct.first))[self.rows]
        tested = self.tested[self.distinct.cells[self.rows], split]
        return tested * (self.distinct.copies[self.rows] - trained), trained.astype(float)
