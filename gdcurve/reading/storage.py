"""Which columns of numbers are kept in a sparse matrix, however they were given.

The training rows' values alone decide. Sparse columns are not scaled, and are still numbers.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import GdcurveError
from gdcurve.reading import limits
from gdcurve.table import SparseKind, Table

ALWAYS_FILLED = 0.95  # a column that is nonzero in more of the rows, such as age, stays dense
FEWEST_SPARSE = 100  # columns
DENSEST_SPARSE = 0.1  # the share of their cells that are nonzero; pixels fill more
LONG_TAIL = 0.45  # a vocabulary's median frequency is under this share of its mean frequency


@dataclass(frozen=True)
class Storage:
    """The places of the dense and the sparse columns, among those that were given as either."""

    numeric: Ints
    sparse: Ints
    kind: SparseKind = "text"

    @classmethod
    def learn(cls, table: Table) -> Self | None:
        """From training rows that still hold all their dense numbers in `numeric`, or None.

        A column that is zero in all of them is not kept. Beside text, all numbers are dense.
        """
        dense, sparse = table.numeric, table.words_and_other_sparse()[1]
        if not (dense.shape[1] or sparse.shape[1]):
            return None
        in_sparse = np.bincount(sparse.indices, minlength=sparse.shape[1])
        filled = np.r_[np.count_nonzero(dense, axis=0), in_sparse] / len(dense)
        if not (filled.any() or table.text_names or table.categorical_names):
            raise GdcurveError(
                "Every feature is 0 in every training row, so none can be learnt from."
            )
        least = np.r_[dense.min(axis=0), np.zeros(sparse.shape[1])]  # NaN if there is a gap
        [places] = np.nonzero((filled > 0) & (filled <= ALWAYS_FILLED) & ~np.isnan(least))
        shares = filled[places]
        if table.text_names or len(places) < FEWEST_SPARSE or shares.mean() > DENSEST_SPARSE:
            return cls(np.flatnonzero(filled), places[:0])
        are_counts = least[places].min() >= 0 and sparse.data.min(initial=0) >= 0
        is_vocabulary = are_counts and np.median(shares) < LONG_TAIL * shares.mean()
        numeric = np.setdiff1d(np.flatnonzero(filled), places)
        return cls(numeric, places, "vocabulary" if is_vocabulary else "numbers")

    @property
    def used(self) -> Ints:
        return np.r_[self.numeric, self.sparse]

    def apply(self, dense: Floats, sparse: csr_array) -> tuple[Floats, csr_array]:
        """The dense and the sparse columns of any rows. A gap in a sparse one is taken for 0."""
        width = dense.shape[1]
        numeric = dense
        if not np.array_equal(self.numeric, np.arange(width)):
            limits.check_shape(len(dense), len(self.numeric))
            from_dense = dense.take(self.numeric[self.numeric < width], axis=1)
            from_sparse = sparse[:, self.numeric[self.numeric >= width] - width].toarray()
            numeric = np.hstack([from_dense, from_sparse])
        from_dense = _compressed(dense.take(self.sparse[self.sparse < width], axis=1))
        from_sparse = sparse[:, self.sparse[self.sparse >= width] - width]
        return numeric, hstack([from_dense, from_sparse], format="csr")


def _compressed(dense: Floats) -> csr_array:
    """Without its gaps. csr_array(dense) takes three times as long."""
    filled = np.flatnonzero((dense > 0) | (dense < 0))
    rows, columns = np.divmod(filled, dense.shape[1])
    starts = np.searchsorted(rows, np.arange(len(dense) + 1))
    return csr_array((dense.ravel()[filled], columns, starts), dense.shape)
