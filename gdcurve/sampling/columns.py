"""A table's columns as models see them, and views of some of their rows.

The design matrix is the numeric columns, the sparse block, a column of ones, and then a 0/1 column
for each level. Rows are copied out of the table only when a model asks for them as an array.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.columns import Stored
from gdcurve.kernels.design import Layout, layout_for

CELLS = 1 << 21  # numbers in one working array


def slices(length: int, cells_each: int) -> Iterator[slice]:
    """Cover `length` items, as many at a time as fit in a working array, and at least one."""
    step = max(1, CELLS // max(1, cells_each))
    return (slice(first, first + step) for first in range(0, length, step))


@dataclass(frozen=True, eq=False)
class Columns:
    values: Floats  # (rows, p); NaN where missing
    codes: Ints  # (rows, categorical) uint32: levels, numbered on from one column to the next
    levels: tuple[int, ...]
    sparse: csr_array | None = None  # which is never scaled
    raw: pd.DataFrame | None = None  # as they were given
    raw_sparse: csr_array | None = None  # the same, if they were given as a sparse matrix

    @property
    def intercept(self) -> int:
        """The place of the column of ones."""
        return self.values.shape[1] + (0 if self.sparse is None else self.sparse.shape[1])

    @cached_property
    def stored(self) -> Stored:
        """The same columns as plain arrays, which is the form that the kernels take."""
        block = np.zeros(len(self.values) + 1, np.uint32), np.empty(0, np.uint32), np.empty(0)
        if (own := self.sparse) is not None:
            block = own.indptr.astype(np.uint32), own.indices.astype(np.uint32), own.data
        return Stored(self.values, self.codes, *block, self.intercept)

    @cached_property
    def squared_entries(self) -> Floats:
        return self.stored.data**2

    @cached_property
    def sparse_squares(self) -> tuple[float, float]:
        """In the sparse block: the greatest mean square of a column, and the greatest square."""
        squares = self.squared_entries
        sums = np.bincount(self.stored.indices, squares)
        return sums.max(initial=0) / len(self.values), squares.max(initial=0)

    @cached_property
    def layout(self) -> Layout:
        return layout_for(self.stored, self.levels)


def columns_by_split(block: csr_array, m: int, width: int) -> Ints:
    """Each entry's column, if each split of m rows is given `width` columns of its own."""
    entries = np.diff(block.indptr[::m])
    return block.indices + np.repeat(width * np.arange(len(entries)), entries)


def unscaled(splits: int, p: int) -> Floats:
    """The maps that change nothing."""
    return np.tile([[0.0], [0.0], [1.0]], (splits, 1, p))


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a table, with the scaling of their numeric columns.

    In a batch, `numbers`, `maps` and every array that a method returns have a first axis of splits.
    """

    columns: Columns
    numbers: Ints  # (rows,)
    maps: Floats  # (3, p): x becomes (x - shift) · scale, after a gap has become `fill`

    @classmethod
    def of_all(cls, columns: Columns) -> "Rows":
        rows, p = columns.values.shape
        return Rows(columns, np.arange(rows), unscaled(1, p)[0])

    @property
    def m(self) -> int:
        return self.numbers.shape[-1]

    @property
    def levels(self) -> tuple[int, ...]:
        return self.columns.levels

    @property
    def intercept(self) -> int:
        return self.columns.intercept

    @property
    def width(self) -> int:
        return self.intercept + 1 + sum(self.levels)

    @property
    def codes(self) -> Ints:
        return self.columns.codes.take(self.numbers, axis=0)

    def split(self, index: int) -> "Rows":
        return Rows(self.columns, self.numbers[index], self.maps[index])

    def some(self, rows: slice | Ints) -> "Rows":
        return Rows(self.columns, self.numbers[..., rows], self.maps)

    def tiles(self) -> Iterator["Rows"]:
        """The rows in runs whose `features` fit in a working array."""
        return map(self.some, slices(self.m, self.numbers.size // self.m * self.width))

    def scaled(self) -> Floats:
        """The numeric columns before the sparse block."""
        fill, shift, scale = np.moveaxis(self.maps, -2, 0)[..., None, :]
        values = self.columns.values.take(self.numbers, axis=0)
        np.copyto(values, fill, where=np.isnan(values))
        values -= shift
        values *= scale
        return values

    def sparse(self) -> csr_array:
        """The sparse block, with the splits of a batch one below the other."""
        block = self.columns.sparse
        return csr_array((self.numbers.size, 0)) if block is None else block[self.numbers.ravel()]

    def numeric(self) -> Floats:
        if self.columns.sparse is None:
            return self.scaled()
        block = self.sparse().toarray().reshape(*self.numbers.shape, -1)
        return np.concatenate([self.scaled(), block], axis=-1)

    def one_hot(self) -> Floats:
        one_hot = np.zeros((*self.numbers.shape, sum(self.levels)))
        np.put_along_axis(one_hot, self.codes, 1.0, axis=-1)
        return one_hot

    def features(self) -> Floats:
        """The design matrix without its column of ones."""
        numeric = self.numeric()
        return np.concatenate([numeric, self.one_hot()], axis=-1) if self.levels else numeric

    def times(self, weights: Floats) -> Floats:
        """(rows, outputs): the design matrix, never formed, times `weights` (outputs, width)."""
        by_column, p = weights.mT, self.maps.shape[-1]
        scores = self.scaled() @ by_column[..., :p, :] + by_column[..., self.intercept, None, :]
        if words := self.intercept - p:
            block, on_block = self.sparse(), by_column[..., p : self.intercept, :]
            if self.numbers.ndim > 1:  # so that one product serves all splits
                apart = block.data, columns_by_split(block, self.m, words), block.indptr
                block = csr_array(apart, (self.numbers.size, len(self.numbers) * words))
            scores += (block @ on_block.reshape(block.shape[1], -1)).reshape(scores.shape)
        on_levels = by_column[..., self.intercept + 1 :, :]
        firsts = sum(self.levels) * np.arange(self.numbers.size // self.m)  # of each split's levels
        on_levels, firsts = (
            on_levels.reshape(-1, scores.shape[-1]),
            firsts.reshape(*scores.shape[:-2], 1),
        )
        for column in np.moveaxis(self.codes, -1, 0):
            scores += on_levels.take(column + firsts, axis=0)
        return scores

    def design(self) -> Floats:
        return np.insert(self.features(), self.intercept, 1.0, axis=-1)
