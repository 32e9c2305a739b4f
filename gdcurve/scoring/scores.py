"""A fit's scores of a table's rows, as (rows, outputs, splits), a tile at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.columns import add_bin_weights
from gdcurve.kernels.products import BLAS_COLUMNS
from gdcurve.kernels.tally import LinearFits, Shape, by_output, flat_rows, linear_scores
from gdcurve.kernels.vectors import padded
from gdcurve.models.base import Predictor
from gdcurve.sampling.batch import Task
from gdcurve.sampling.columns import Columns, slices, unscaled
from gdcurve.sampling.features import Features, Transform
from gdcurve.scoring.source import finite

NEAR_SCORES = 1 << 11  # as many as stay in the processor's nearest cache
FEWEST_ROWS = 8
WIDE_TILE = 128  # rows, which repay BLAS for copying the weights of a wide table
TYPICAL_ROWS = 100

Tiles = Iterator[tuple[Ints, Floats]]  # numbers of distinct rows, and their scores
Scores = Iterable[tuple[Ints, Floats]]  # tiles, or the `LinearScores` that yield them


@dataclass(frozen=True)
class LinearScores:
    """Linear fits' scores, not yet computed. Iterate for tiles, or hand `fits()` to a kernel."""

    columns: Columns
    weights: Floats  # as in `LinearFits`
    shape: Shape
    rows: Ints

    def fits(self, tile_rows: int = 0) -> LinearFits:
        weights, p = self.weights, self.columns.values.shape[1]
        narrow = max(FEWEST_ROWS, NEAR_SCORES // weights.shape[1] // 4 * 4)
        tile_rows = tile_rows or (narrow if p < BLAS_COLUMNS else WIDE_TILE)
        scores = flat_rows(tile_rows, self.shape)
        tile = np.ones((tile_rows, p + 1))
        return LinearFits(self.columns.stored, weights, tile, scores, self.shape)

    def __iter__(self) -> Tiles:
        cells = 16 * (self.weights[0].size + self.columns.values.shape[1])  # NumPy makes copies
        for part in slices(len(self.rows), cells):
            fits = self.fits(len(self.rows[part]))
            linear_scores(fits, self.rows[part])
            yield self.rows[part], by_output(fits.scores, self.shape)


class Scorer:
    """Scores a table's distinct rows. `first` holds the table's row for each of them.

    All splits' linear fits score the same unscaled rows, with each one's scaling folded into its
    weights. A column with gaps gets a second one that marks them.
    """

    def __init__(self, features: Features, first: Ints, task: Task) -> None:
        self._features, self._first, self._task = features, first, task
        table = features.columns
        values = np.empty((len(first), 0)) if task.binned else table.values[first]
        # Measuring from a typical value keeps a large offset, as in a timestamp, from cancelling.
        sample = np.sort(values[:: max(1, len(first) // TYPICAL_ROWS)], axis=0)
        middle = np.isfinite(sample).sum(axis=0) // 2
        self._origin = np.nan_to_num(sample[middle, np.arange(values.shape[1])])
        values -= self._origin
        gaps = np.isnan(values)
        self._gappy = np.flatnonzero(gaps.any(axis=0))
        if len(self._gappy):
            values = np.concatenate([np.nan_to_num(values), gaps[:, self._gappy]], axis=1)
        # Rows with a sparse block are all distinct.
        self._columns = replace(table, values=values, codes=table.codes[first], raw=None)

    def linear(self, weights: Floats, transform: Transform, rows: Ints) -> Scores:
        """The scores of the distinct `rows` under linear `weights` (splits, outputs, width)."""
        if transform.cuts is not None:
            return self._in_own_bins(finite(weights), transform.cuts, rows)
        (splits, outputs, width), p, marks = weights.shape, len(self._origin), len(self._gappy)
        fill, shift, scale = transform.maps.transpose(1, 2, 0)[:, :, None]
        shape = outputs, splits
        folded = flat_rows(width + marks, shape)
        own, origin = by_output(folded, shape), self._origin[:, None, None]
        ones, intercept = p + marks, self._task.numeric  # which moves before the sparse block
        by_column = weights.T[np.r_[:p, intercept, p:intercept, intercept + 1 : width]]
        own[:p], own[ones:] = by_column[:p] * scale, by_column[p:]
        own[p:ones] = own[self._gappy] * (fill - origin)[self._gappy]
        own[ones] += (own[:p] * (origin - shift)).sum(axis=0)
        return LinearScores(self._columns, finite(folded), shape, rows)

    def predicted(self, predictor: Predictor, transform: Transform, rows: Ints) -> Tiles:
        """The scores of the distinct `rows` under one split's predictor."""
        task = self._task
        for part in slices(len(rows), task.features - task.sparse + task.stored + task.classes):
            scores = finite(predictor(self._features.rows(transform, self._first[rows[part]])))
            yield rows[part], (np.diff(scores) if task.classes == 2 else scores)[..., None]

    def _in_own_bins(self, weights: Floats, cuts: Floats, rows: Ints) -> Tiles:
        """The scores where each split has cut the numeric columns into bins of its own."""
        splits, p, bins = cuts.shape
        shared, of_bins = np.split(weights, [-p * bins], axis=2)
        of_bins = padded(of_bins.T.reshape(p, bins, -1, splits))
        cuts = padded(cuts.transpose(1, 2, 0))
        for own, tile in self.linear(shared, Transform(unscaled(splits, 0)), rows):
            scores = padded(tile)
            add_bin_weights(self._features.columns.values[self._first[own]], cuts, of_bins, scores)
            yield own, scores[..., :splits]
