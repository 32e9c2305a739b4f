"""A labelled table as the arrays that an experiment needs, and which of its rows are dependent."""

import hashlib
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from gdcurve.arrays import Floats, Ints

# What a sparse block holds: the words of text columns, numbers whose long tail suggests that they
# count words, or any other numbers.
SparseKind = Literal["text", "vocabulary", "numbers"]
TIME_BLOCKS = 64  # short enough for a training set to span many, and longer than a short memory


@dataclass(frozen=True, eq=False)
class Dependence:
    """What a split must respect. With neither groups nor times, the rows are independent."""

    groups: Ints | None = None  # (rows,) numbered from 0; a split keeps each on one side
    times: Floats | None = None  # (rows,); test rows are later than training rows
    groups_are_copies: bool = False  # each group is just a row and its copies
    tests_each_group: bool = False  # each is left out in turn, however many there are

    def units(self) -> Ints | None:
        """For each row, its group or else its block of time, which a fit must hold out as a whole.

        Later ones have lower numbers. Without times, the numbers are in random order.
        """
        if self.times is None:
            rng, groups = np.random.default_rng(0), self.groups
            return None if groups is None else rng.permutation(groups.max() + 1)[groups]
        ages = pd.Series(self.times).rank(method="min", ascending=False).astype(int)
        if self.groups is None:
            return (ages * TIME_BLOCKS // len(ages)).to_numpy()
        latest = ages.groupby(self.groups).min().rank(method="first").astype(int)
        return latest[self.groups].to_numpy()


INDEPENDENT = Dependence()


@dataclass(frozen=True, eq=False)
class Table:
    """Classes and levels are numbered by first appearance, so respelling changes nothing."""

    name: str
    classes: tuple[str, ...]
    labels: Ints  # (rows,)
    numeric: Floats  # (rows, numeric features); NaN where missing
    numeric_names: tuple[str, ...]
    codes: Ints  # (rows, categorical features); a missing value is a level
    categorical_names: tuple[str, ...] = ()
    levels: tuple[int, ...] = ()  # how many each categorical feature has
    sparse: csr_array | None = None  # (rows, columns) of float64, which are never scaled
    sparse_kind: SparseKind = "text"
    text_names: tuple[str, ...] = ()  # the columns whose words are in `sparse`
    word_counts: tuple[int, ...] = ()  # how many of the first columns of `sparse` each one has
    raw: pd.DataFrame | None = None  # the columns as they were given, for --features none
    raw_sparse: csr_array | None = None  # the same, if they were given as one sparse matrix
    positive: int | None = None
    test_rows: int = 0  # the last rows, when they are a fixed test set

    @property
    def training_rows(self) -> int:
        """How many rows, from the first, training sets are drawn from."""
        return len(self.labels) - self.test_rows

    def words_and_other_sparse(self) -> tuple[csr_array, csr_array]:
        """The two parts of `sparse`, either of which may have no columns."""
        sparse = csr_array((len(self.labels), 0)) if self.sparse is None else self.sparse
        words = sum(self.word_counts)
        if not words:  # slicing would copy the matrix twice
            return csr_array((len(self.labels), 0)), sparse
        return sparse[:, :words], sparse[:, words:]

    def with_test_set(self, test: "Table") -> Self:
        """This table, followed by the rows of one with the same features as its fixed test set."""

        def stacked(upper: csr_array | None, lower: csr_array | None) -> csr_array | None:
            return None if upper is None else vstack([upper, lower], format="csr")

        return replace(
            self,
            labels=np.concatenate([self.labels, test.labels]),
            numeric=np.concatenate([self.numeric, test.numeric]),
            codes=np.concatenate([self.codes, test.codes]),
            levels=test.levels,
            sparse=stacked(self.sparse, test.sparse),
            raw=None if self.raw is None else pd.concat([self.raw, test.raw], ignore_index=True),
            raw_sparse=stacked(self.raw_sparse, test.raw_sparse),
            test_rows=len(test.labels),
        )

    def of_rows(self, rows: Ints | slice) -> Self:
        """A table of these rows alone, with no fixed test set."""
        return replace(
            self,
            labels=self.labels[rows],
            numeric=self.numeric[rows],
            codes=self.codes[rows],
            sparse=None if self.sparse is None else self.sparse[rows],
            raw=None if self.raw is None else self.raw.iloc[rows],
            raw_sparse=None if self.raw_sparse is None else self.raw_sparse[rows],
            test_rows=0,
        )

    def fingerprint(self, dependence: Dependence = INDEPENDENT) -> str:
        """A digest of the content, whatever the file's name, format or spelling."""
        shape = (self.numeric.shape, self.codes.shape, self.positive, self.test_rows)
        digest = hashlib.sha256(repr(shape).encode())
        parts = [self.numeric, self.codes, self.labels]
        parts += [part for part in (dependence.groups, dependence.times) if part is not None]
        for matrix in self.sparse, self.raw_sparse:
            if matrix is not None:
                parts += [matrix.indptr, matrix.indices, matrix.data]
        if self.raw is not None:
            digest.update(repr(list(self.raw.dtypes.items())).encode())
            parts.append(row_hashes(self.raw))
        for array in parts:
            digest.update(np.ascontiguousarray(array).reshape(-1).data)
        return digest.hexdigest()


def row_hashes(frame: pd.DataFrame) -> np.ndarray:
    """One 64-bit hash for each row of the frame, equal for rows with equal cells."""
    try:
        return pd.util.hash_pandas_object(frame, index=False).to_numpy()
    except TypeError:  # a cell may hold a list
        return row_hashes(frame.map(repr))
