"""Rescale, standardize or discretize numeric columns, and number the levels of the others."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.table import Table
from gdcurve.kernels.columns import assign_bins, describe_columns, gather_scaled
from gdcurve.sampling.batch import Rows
from gdcurve.settings.run import FeatureMode


@dataclass(frozen=True)
class Transform:
    """What was learnt about the numeric columns, for each split."""

    maps: Floats  # (splits, 3, p): x becomes (x - shift) · scale, after a gap has become `fill`
    edges: Floats | None = None  # (splits, p, bins - 1), on that scale

    def __getitem__(self, splits: slice) -> "Transform":
        return Transform(self.maps[splits], None if self.edges is None else self.edges[splits])


class Features:
    """A table's columns, with the rule that prepares them. Levels come from the whole table."""

    def __init__(self, table: Table, mode: FeatureMode, bins: int, *, per_split: bool) -> None:
        self.values, self._mode, self._bins = table.numeric, mode, bins
        self._set_codes(table.codes)
        self._whole_table: Transform | None = None
        if not per_split:
            everything = np.arange(len(table.labels))[None]
            self._whole_table = self.fit(everything)
            if self.bins_each_split:
                # Fixed bins are just categorical columns, which score much faster.
                binned = self.apply(self._whole_table, everything).codes[0]
                self._set_codes(np.column_stack([pd.factorize(column)[0] for column in binned.T]))
                self.values = np.empty((len(binned), 0))
                self._whole_table = Transform(np.empty((1, 3, 0)))

    def _set_codes(self, codes: Ints) -> None:
        sizes = codes.max(axis=0) + 1
        self._table_levels = tuple(sizes.tolist())
        self.codes = np.ascontiguousarray(codes + (np.cumsum(sizes) - sizes), np.uint32)

    @property
    def bins_each_split(self) -> bool:
        return self._mode == "discretize" and self.values.shape[1] > 0

    @property
    def numeric(self) -> int:
        return 0 if self.bins_each_split else self.values.shape[1]

    @property
    def levels(self) -> tuple[int, ...]:
        return self._table_levels + (self._bins,) * (self.values.shape[1] - self.numeric)

    def columns(self) -> Iterator[np.ndarray]:
        """Rows that agree in all of these get the same scores."""
        yield from self.values.T
        yield from self.codes.T

    def are_counts(self) -> bool:
        return not any(((column < 0) | (column % 1 > 0)).any() for column in self.values.T)

    def fit(self, rows: Ints) -> Transform:
        """Learn from `rows` (splits, m) alone, unless the whole table's transform is in use."""
        if self._whole_table is not None:
            return Transform(np.repeat(self._whole_table.maps, len(rows), axis=0))
        statistics = np.empty((len(rows), 4, self.values.shape[1]))
        describe_columns(self.values, rows, statistics)
        mean, variance, least, greatest = statistics.transpose(1, 0, 2)
        varies = (greatest > least) & (variance > 0)
        if self._mode == "rescale":
            shift, spread = np.where(varies, least, mean), greatest - least
        elif self._mode == "standardize":
            shift, spread = mean, np.sqrt(variance)
        else:
            shift, spread = np.zeros_like(mean), np.ones_like(mean)
        # A column that does not vary becomes 0 in every row, so that its unit cannot matter.
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        maps = np.stack([mean, shift, scale], axis=1)
        if not self.bins_each_split:
            return Transform(maps)
        # Each edge is a training value, so rounding cannot move a value across it.
        ranks = (np.arange(1, self._bins) * rows.shape[1] - 1) // self._bins
        columns = self._scaled(maps, rows)[..., :-1].transpose(0, 2, 1)
        return Transform(maps, np.ascontiguousarray(np.sort(columns, axis=2)[..., ranks]))

    def apply(self, transform: Transform, rows: Ints) -> Rows:
        """Prepare `rows` (splits, any number), each split by its own transform."""
        dense, codes = self._scaled(transform.maps, rows), self.codes.take(rows, axis=0)
        if transform.edges is not None:
            codes = np.concatenate([codes, np.empty(dense[..., 1:].shape, np.uint32)], axis=2)
            assign_bins(dense, transform.edges, sum(self._table_levels), codes)
            dense = np.ones((*rows.shape, 1))
        return Rows(dense, codes, self.levels)

    def _scaled(self, maps: Floats, rows: Ints) -> Floats:
        dense = np.empty((*rows.shape, self.values.shape[1] + 1))
        gather_scaled(self.values, rows, maps, dense)
        return dense


class UnscaledRows:
    """Rows that every split's linear model can score at once, with its transform folded in."""

    def __init__(self, features: Features, rows: Ints) -> None:
        p = features.values.shape[1]
        # Measuring from a typical value keeps a large offset, as in a timestamp, from cancelling.
        sample = np.sort(features.values[rows[:: max(1, len(rows) // 100)]], axis=0)
        middle = np.isfinite(sample).sum(axis=0) // 2
        self._origin = np.nan_to_num(sample[middle, np.arange(p)])
        gaps = np.isnan(features.values)
        self._gappy = np.flatnonzero(gaps.any(axis=0))
        dense = np.empty((1, len(rows), p + 1))
        maps = np.stack([self._origin, self._origin, np.ones(p)])
        gather_scaled(features.values, rows[None], maps[None], dense)
        self.dense = dense[0]
        if len(self._gappy):
            self.dense = np.concatenate([self.dense, gaps[:, self._gappy][rows]], axis=1)
        self.codes = features.codes[rows]

    def fold(self, weights: Floats, maps: Floats) -> Floats:
        """Weights (splits, outputs, p + 1) on scaled columns, as weights on `dense`."""
        fill, shift, scale = maps.transpose(1, 0, 2)[:, :, None]
        slopes = weights[..., :-1] * scale
        intercept = weights[..., -1:] + (slopes * (self._origin - shift)).sum(2, keepdims=True)
        for_gaps = slopes[..., self._gappy] * (fill - self._origin)[..., self._gappy]
        return np.concatenate([slopes, intercept, for_gaps], axis=2)
