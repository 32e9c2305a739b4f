"""Rescale, standardize or discretize numeric columns, and number the levels of the others."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.columns import assign_bins
from gdcurve.sampling.batch import Batch, Moments, Task
from gdcurve.sampling.columns import Columns, Rows, slices, unscaled
from gdcurve.settings.protocol import FeatureMode, Protocol
from gdcurve.table import Table, row_hashes

MANY_FLAGS, RARE_FLAG = 12, 0.2  # 0/1 columns, and the share of rows in which each may be 1


@dataclass(frozen=True)
class Transform:
    """What was learnt about the numeric columns, for each split."""

    maps: Floats  # (splits, 3, p), as in `Rows`
    cuts: Floats | None = None  # (splits, p, bins): what fills a gap, then the bins' edges

    def __getitem__(self, splits: slice) -> "Transform":
        return Transform(self.maps[splits], None if self.cuts is None else self.cuts[splits])


class Features:
    """A table's columns, with the rule that prepares them for a model.

    `mode` is by default the protocol's. Levels always come from the whole table.
    """

    def __init__(
        self, table: Table, protocol: Protocol, mode: FeatureMode | None = None, bins: int = 5
    ) -> None:
        self.table, self.protocol = table, protocol
        self.mode, self._bins = mode or protocol.features, bins
        self.settings = protocol, self.mode, bins
        self.columns = Columns(
            table.numeric,
            *_numbered(table.codes, table.levels),
            table.sparse,
            table.raw,
            table.raw_sparse,
        )
        self._whole_table: Floats | None = None
        if not protocol.scales_each_split:
            everything = np.arange(len(table.labels))[None]
            moments = Moments.of(table.numeric, everything, np.zeros_like(everything, np.int32), 1)
            transform = self._learn(everything, moments)
            if self.binned:
                # Fixed bins are just categorical columns, which score much faster.
                codes = self._in_bins(transform, everything).codes
                codes = np.column_stack([pd.factorize(column)[0] for column in codes.T])
                levels = tuple((codes.max(axis=0) + 1).tolist())
                self.columns = Columns(np.empty((len(codes), 0)), *_numbered(codes, levels))
            self._whole_table = transform.maps[..., : self.columns.values.shape[1]]

    @property
    def binned(self) -> int:
        """How many columns each split cuts into bins."""
        return self.columns.values.shape[1] if self.mode == "discretize" else 0

    @property
    def levels(self) -> tuple[int, ...]:
        return self.columns.levels + (self._bins,) * self.binned

    def task(self) -> Task:
        """The columns as a model is told of them. The caller adds what the metric needs."""
        values, block = self.columns.values, self.columns.sparse
        task = Task(len(self.table.classes), self.columns.intercept - self.binned, self.levels, 0)
        parts = (values[rows] for rows in slices(*values.shape))
        counts = not any(((part < 0) | (np.floor(part) < part)).any() for part in parts)
        task = replace(
            task, counts=counts, raw=self.mode == "none", binned=self.binned, protocol=self.protocol
        )
        if block is None:
            return task
        stored, kind = round(block.nnz / len(values)), self.table.sparse_kind
        counts = counts and block.data.min(initial=0) >= 0
        return replace(task, counts=counts, sparse=block.shape[1], stored=stored, sparse_kind=kind)

    def identities(self) -> Iterator[np.ndarray]:
        """Arrays with an entry for each row. Rows that agree in all of them get equal scores."""
        if self.columns.sparse is not None or self.columns.raw_sparse is not None:
            yield np.arange(len(self.columns.values))
        for block in self.columns.values, self.columns.codes:
            if block.size:
                yield block[:, 0]  # which often tells all rows apart, and then ends the search
                yield block.view(f"S{block[0].nbytes}")[:, 0]
        if self.columns.raw is not None:
            yield row_hashes(self.columns.raw)

    def batch(
        self, numbers: Ints, labels: Ints, task: Task, units: Ints | None
    ) -> tuple[Batch, Transform]:
        """The training sets `numbers` (splits, m), and how each was scaled or binned.

        `units` are those of all the table's rows.
        """
        units = None if units is None else units[numbers]
        moments = Moments.of(self.columns.values, numbers, labels, task.classes)
        if self._whole_table is None:
            transform = self._learn(numbers, moments)
        else:
            transform = Transform(np.repeat(self._whole_table, len(numbers), axis=0))
        if self.binned:
            return Batch.from_columns(
                self._in_bins(transform, numbers), labels, task, units
            ), transform
        return Batch(self.columns, numbers, transform.maps, labels, task, moments, units), transform

    def rows(self, transform: Transform, numbers: Ints) -> Rows:
        """Any rows, as the one split of `transform` prepares them."""
        if self.binned:
            return Rows.of_all(self._in_bins(transform, numbers[None]))
        return Rows(self.columns, numbers, transform.maps[0])

    def _learn(self, numbers: Ints, moments: Moments) -> Transform:
        known, sums, squares = (each.sum(axis=1) for each in moments[:3])
        origin, least, greatest = (each[:, 0] for each in moments[3:])
        offset = sums / np.maximum(known, 1)
        # The variance is that of the column once its gaps are filled by the mean.
        mean, variance = origin + offset, (squares - sums * offset) / numbers.shape[1]
        varies = (greatest > least) & (variance > 0)
        if self.mode == "rescale":
            shift, spread = np.where(varies, least, mean), greatest - least
        elif self.mode == "standardize":
            shift, spread = mean, np.sqrt(np.abs(variance))
            # Many rare flags stay 0/1, as in a sparse block. Scaled up, they would overfit.
            is_rare_flag = np.isclose(variance, mean * (1 - mean)) & (mean <= RARE_FLAG)
            is_rare_flag &= (least == 0) & (greatest == 1)
            spread[is_rare_flag & (is_rare_flag.sum(axis=1, keepdims=True) >= MANY_FLAGS)] = 1
        else:
            shift, spread = np.zeros_like(mean), np.ones_like(mean)
        # A column that does not vary becomes 0 in every row, so that its unit cannot matter.
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        maps = np.stack([mean, shift, scale], axis=1)
        return Transform(maps, self._cuts(numbers, mean, varies) if self.binned else None)

    def _cuts(self, numbers: Ints, mean: Floats, varies: np.ndarray) -> Floats:
        # Each edge is a training value, so rounding cannot move a value across it.
        ranks = (np.arange(1, self._bins) * numbers.shape[1] - 1) // self._bins
        cuts = np.repeat(mean[..., None], self._bins, axis=2)
        for part in slices(self.binned, numbers.size):
            values = self.columns.values[:, part][numbers].transpose(0, 2, 1)
            filled = np.where(np.isnan(values), cuts[:, part, :1], values)
            cuts[:, part, 1:] = np.sort(filled, axis=2)[..., ranks]
        cuts[~varies, 1:] = np.inf
        return cuts

    def _in_bins(self, transform: Transform, numbers: Ints) -> Columns:
        """The rows of each split in its own bins, one split below the other."""
        assert transform.cuts is not None
        table = Rows(self.columns, numbers, unscaled(len(numbers), 0))
        codes = np.empty((*numbers.shape, len(self.levels)), np.uint32)
        codes[..., : len(table.levels)] = table.codes
        assign_bins(self.columns.values, numbers, transform.cuts, sum(table.levels), codes)
        block = None if self.columns.sparse is None else table.sparse()
        no_values = np.empty((numbers.size, 0))
        return Columns(no_values, codes.reshape(numbers.size, -1), self.levels, block)


def _numbered(codes: Ints, levels: tuple[int, ...]) -> tuple[Ints, tuple[int, ...]]:
    """The codes, numbered on through all the columns, and each column's number of levels."""
    sizes = np.array(levels, int)
    return np.ascontiguousarray(codes + (np.cumsum(sizes) - sizes), np.uint32), levels
