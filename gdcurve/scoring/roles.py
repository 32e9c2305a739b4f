"""Which rows each split of a batch trains on, and which it is tested on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.tally import index_training
from gdcurve.kernels.vectors import padded_length


@dataclass(frozen=True)
class DistinctRows:
    """Equal rows of one cell are scored once, with a count."""

    number_of: Ints  # for each row of the table, the number of its distinct row
    first: Ints  # for each distinct row, its first row in the table; likewise for the next three
    labels: Ints
    cells: Ints
    copies: Floats
    cell_sizes: csr_array  # (classes, cells)

    @classmethod
    def of(cls, labels: Ints, cells: Ints, columns: Iterable[np.ndarray]) -> Self:
        """Rows are equal if they agree in their label, their cell and all of `columns`."""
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
    """`trained` (splits, m) holds numbers of distinct rows, and `tested` is as in `Splits`.

    `test_counts` and `train_counts` are each split's rows by class, (classes, splits).
    `times_tested` and `times_trained` count each distinct row's uses, and `rows` are those in use.
    `about` and `index` say the same in the form that the kernels take.
    """

    def __init__(self, distinct: DistinctRows, trained: Ints, tested: Ints) -> None:
        self.distinct, self.trained, self.tested = distinct, trained, tested
        self.test_counts = distinct.cell_sizes @ tested  # (classes, splits)
        self.train_counts = np.zeros_like(self.test_counts)
        self.times_tested = distinct.copies * tested.sum(axis=1)[distinct.cells]
        self.index = np.zeros(len(distinct.first) + 1, np.int64), np.empty(trained.size, np.uint32)
        in_vectors = np.zeros((len(tested), padded_length(len(trained))), np.uint8)
        in_vectors[:, : len(trained)] = tested
        self.about = distinct.labels, distinct.cells, distinct.copies, in_vectors
        counts = self.test_counts, self.train_counts, self.times_tested
        index_training(trained, self.about, self.index, counts)
        self.times_trained = np.diff(self.index[0])
        self.rows = np.flatnonzero(self.times_tested + self.times_trained)

    def __len__(self) -> int:
        return len(self.trained)

    def of_splits(self, splits: slice) -> "Roles":
        if len(self.trained[splits]) == len(self):
            return self
        return Roles(self.distinct, self.trained[splits], self.tested[:, splits])
