"""Which columns of numbers are measurements and which are counts, however they were stored.

Measurements are scaled, and Gaussian for naive Bayes. Counts are treated as words are: they stay
sparse and unscaled, and are multinomial. The training rows' values alone decide.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from gdcurve.arrays import Bools, Floats, Ints
from gdcurve.datasets.table import Table
from gdcurve.datasets.user import limits
from gdcurve.datasets.user.matrices import side_by_side
from gdcurve.datasets.user.report import some
from gdcurve.errors import GdcurveError
from gdcurve.findings import Finding

MOSTLY_FILLED = 0.5  # of the rows
FEWEST_COUNTS = 100  # columns; fewer are no vocabulary, but measurements that are often zero
DENSEST_COUNTS = 0.1  # the share of their cells that are filled; pixels fill more
LARGEST_COUNT = 20  # times the typical column's entries; an amount among words would drown them
NAMED = 100  # counts in run.json, which names every numeric column


@dataclass(frozen=True)
class Storage:
    """The place of each column that is kept, among the dense columns and then the sparse ones.

    A negative entry counts as a word of its own, which is what it is in signed hashing.
    """

    numeric: Ints
    positive: Ints  # the columns whose positive entries are counted
    negative: Ints

    @classmethod
    def learn(cls, dense: Floats, sparse: csr_array) -> Self:
        """From the training rows. A column that is zero in all of them is not kept."""
        filled = np.r_[np.count_nonzero(dense, axis=0), _column_sums(sparse, 1)]
        mostly_zero = (filled > 0) & (filled <= MOSTLY_FILLED * len(dense))
        if np.count_nonzero(mostly_zero) < FEWEST_COUNTS:
            return cls(np.flatnonzero(filled), np.empty(0, int), np.empty(0, int))
        places = np.flatnonzero(mostly_zero)
        block = _sparse_columns(dense, sparse, places)
        counted = _are_counts(block)
        positive = places[counted & (_column_sums(block, block.data > 0) > 0)]
        negative = places[counted & (_column_sums(block, block.data < 0) > 0)]
        return cls(np.setdiff1d(np.flatnonzero(filled), places[counted]), positive, negative)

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


def with_storage(
    table: Table, words: int = 0, sparse_names: tuple[str, ...] = (), *, keep_raw: bool = False
) -> Table:
    """The table with its numbers sorted into `numeric` and `sparse`, and a finding on the counts.

    The first `words` columns of `sparse` come from text, and stay as they are. The others are known
    by their `sparse_names`, or else by number. With `keep_raw`, a table that is just a sparse
    matrix also keeps that, for a user's own classifier.
    """
    rows, training = len(table.labels), slice(table.training_rows)
    given = csr_array((rows, 0)) if table.sparse is None else table.sparse
    if not table.numeric_names and given.shape[1] == words:
        return table
    sparse, has_others = given[:, words:], bool(words or table.categorical_names)
    storage = Storage.learn(table.numeric[training], sparse[training])
    numeric, counts = storage.apply(table.numeric, sparse)
    if not (numeric.size or counts.shape[1] or has_others):
        raise GdcurveError("Every feature is 0 in every training row, so none can be learnt from.")

    def names(places: Ints) -> list[str]:
        width, others = len(table.numeric_names), sparse_names or range(sparse.shape[1])
        return [table.numeric_names[j] if j < width else str(others[j - width]) for j in places]

    counted = names(np.union1d(storage.positive, storage.negative))
    # A sparse matrix's empty columns are a matter of course, so only the dense ones are named.
    kept = np.r_[storage.numeric, storage.positive, storage.negative]
    empty = names(np.setdiff1d(np.arange(len(table.numeric_names)), kept))
    told = {"columns": len(counted), "first": counted[:NAMED], "signed": len(storage.negative)}
    only_sparse = not (has_others or table.numeric_names)
    return replace(
        table,
        numeric=numeric,
        numeric_names=tuple(names(storage.numeric)),
        sparse=side_by_side([given[:, :words], counts]) if words or counted else None,
        raw_sparse=given if keep_raw and only_sparse else None,
        findings=(*table.findings, *_findings(counted, len(storage.negative), empty)),
        reading={**table.reading, "counts": told, "empty_columns": empty},
    )


def _are_counts(block: csr_array) -> Bools:
    """Of many columns that are mostly zero: all but a few if they are like words, or else none."""
    filled = _column_sums(block, 1)
    sizes = _column_sums(block, np.abs(block.data)) / filled
    counted = np.isfinite(sizes)  # a column with gaps is a measurement
    if counted.sum() < FEWEST_COUNTS or filled[counted].mean() > DENSEST_COUNTS * block.shape[0]:
        return np.zeros_like(counted)
    large = sizes > LARGEST_COUNT * np.median(sizes[counted])
    # Many large columns are part of the vocabulary, and might not fit in memory as an array.
    return counted & ~large if large.sum() < FEWEST_COUNTS else counted


def _column_sums(matrix: csr_array, entries: np.ndarray | int) -> np.ndarray:
    """Add up `entries`, which stand in for the matrix's stored values."""
    weights = np.broadcast_to(entries, matrix.data.shape)
    return np.bincount(matrix.indices, weights, minlength=matrix.shape[1])


def _sparse_columns(dense: Floats, sparse: csr_array, places: Ints) -> csr_array:
    width = dense.shape[1]
    from_dense = csr_array(dense[:, places[places < width]])
    return hstack([from_dense, sparse[:, places[places >= width] - width]], format="csr")


def _findings(counted: list[str], signed: int, empty: list[str]) -> list[Finding]:
    lines = []
    if counted:
        lines.append(
            f"Taken for counts, like words, since they are mostly 0 ({len(counted):,}): "
            f"{some(counted)}."
        )
    if signed:
        lines.append(f"Negative entries, in {signed:,} of them, are counted as separate words.")
    if empty:
        lines.append(f"Left out, since they are 0 in every training row: {some(empty)}.")
    return [Finding("table", " ".join(lines))] if lines else []
