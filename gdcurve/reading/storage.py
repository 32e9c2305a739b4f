"""Which columns of numbers are measurements and which are counts, however they were stored.

Measurements are scaled, and Gaussian for naive Bayes. Counts are treated as words are: they stay
sparse and unscaled, and are multinomial. The training rows' values alone decide.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from gdcurve.arrays import Bools, Floats, Ints
from gdcurve.errors import GdcurveError
from gdcurve.reading import limits
from gdcurve.table import Table

MOSTLY_FILLED = 0.5  # a column that is nonzero in more of the rows is a measurement
FEWEST_COUNTS = 100  # fewer sparse columns are taken for measurements that are often zero
DENSEST_COUNTS = 0.1  # counts are nonzero in at most this share of cells; pixels fill more
LARGEST_COUNT = 20  # a column this many times the typical one's size is an amount, not a count


@dataclass(frozen=True)
class Storage:
    """The places of the measurements and of the counts: dense columns first, then sparse ones.

    A negative entry counts as a word of its own, which is what it is in signed hashing.
    """

    numeric: Ints
    positive: Ints  # the columns whose positive entries are counted
    negative: Ints

    @classmethod
    def learn(cls, table: Table) -> Self | None:
        """From training rows that still hold all their dense numbers in `numeric`, or None.

        A column that is zero in all of them is not kept.
        """
        dense, sparse = table.numeric, table.words_and_other_sparse()[1]
        if not (dense.shape[1] or sparse.shape[1]):
            return None
        filled = np.r_[np.count_nonzero(dense, axis=0), _column_sums(sparse, 1)]
        if not (filled.any() or table.text_names or table.categorical_names):
            raise GdcurveError(
                "Every feature is 0 in every training row, so none can be learnt from."
            )
        mostly_zero = (filled > 0) & (filled <= MOSTLY_FILLED * len(dense))
        if np.count_nonzero(mostly_zero) < FEWEST_COUNTS:
            return cls(np.flatnonzero(filled), np.empty(0, int), np.empty(0, int))
        places = np.flatnonzero(mostly_zero)
        block = _sparse_columns(dense, sparse, places)
        counted = _are_counts(block)
        positive = places[counted & (_column_sums(block, block.data > 0) > 0)]
        negative = places[counted & (_column_sums(block, block.data < 0) > 0)]
        return cls(np.setdiff1d(np.flatnonzero(filled), places[counted]), positive, negative)

    @property
    def used(self) -> Ints:
        return np.r_[self.numeric, self.positive, self.negative]

    def apply(self, dense: Floats, sparse: csr_array) -> tuple[Floats, csr_array]:
        """The numeric columns and the counts of any rows. A missing count is taken to be zero."""
        width = dense.shape[1]
        numeric = dense
        if not np.array_equal(self.numeric, np.arange(width)):
            limits.check_shape(len(dense), len(self.numeric))
            from_dense = dense.take(self.numeric[self.numeric < width], axis=1)
            from_sparse = sparse[:, self.numeric[self.numeric >= width] - width].toarray()
            numeric = np.hstack([from_dense, from_sparse])
        positive = _sparse_columns(dense, sparse, self.positive)
        negative = _sparse_columns(dense, sparse, self.negative)
        counts = hstack([positive, -negative], format="csr")
        counts.data = np.fmax(counts.data, 0)
        counts.eliminate_zeros()
        return numeric, counts


def _are_counts(block: csr_array) -> Bools:
    """Which of these mostly zero columns are counts: none, unless they are as sparse as words."""
    filled = _column_sums(block, 1)
    sizes = _column_sums(block, np.abs(block.data)) / filled
    counted = np.isfinite(sizes)  # a column with gaps is a measurement
    if counted.sum() < FEWEST_COUNTS or filled[counted].mean() > DENSEST_COUNTS * block.shape[0]:
        return np.zeros_like(counted)
    large = sizes > LARGEST_COUNT * np.median(sizes[counted])
    # Many large columns are part of the vocabulary, and might not fit in memory as an array.
    return counted & ~large if large.sum() < FEWEST_COUNTS else counted


def _column_sums(matrix: csr_array, entries: np.ndarray | int) -> np.ndarray:
    """Each column's sum of `entries`, which has one number for each stored value of the matrix."""
    weights = np.broadcast_to(entries, matrix.data.shape)
    return np.bincount(matrix.indices, weights, minlength=matrix.shape[1])


def _sparse_columns(dense: Floats, sparse: csr_array, places: Ints) -> csr_array:
    width = dense.shape[1]
    from_dense = _compressed(dense.take(places[places < width], axis=1))
    return hstack([from_dense, sparse[:, places[places >= width] - width]], format="csr")


def _compressed(dense: Floats) -> csr_array:
    """The same as csr_array(dense), which takes three times as long."""
    filled = np.flatnonzero(dense != 0)
    rows, columns = np.divmod(filled, dense.shape[1])
    starts = np.searchsorted(rows, np.arange(len(dense) + 1))
    return csr_array((dense.ravel()[filled], columns, starts), dense.shape)
