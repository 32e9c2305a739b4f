"""A fit's scores of a table's rows, as (rows, outputs, splits), a tile at a time."""

from collections.abc import Iterator

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.tally import add_level_weights
from gdcurve.models.base import Predictor
from gdcurve.sampling.batch import Rows, Task
from gdcurve.sampling.features import Features, Transform, UnscaledRows
from gdcurve.scoring.source import finite

TILE = 1 << 16  # scores held at once: few enough to stay in the processor's cache
TILE_ROWS = 32, 1 << 14  # the fewest and the most
PREPARED_CELLS = 1 << 22  # of the rows that a predictor gets in one call

Tiles = Iterator[tuple[Ints, Floats]]  # numbers of distinct rows, and their scores


class Scorer:
    """`first` holds the table's row for each distinct row."""

    def __init__(self, features: Features, first: Ints, task: Task) -> None:
        self._features, self._first, self._task = features, first, task
        self._unscaled = UnscaledRows(features, first)

    def linear(self, weights: Floats, transform: Transform, rows: Ints) -> Tiles:
        splits, outputs, _ = finite(weights).shape
        on_dense, on_levels = np.split(weights, [self._task.numeric + 1], axis=2)
        if transform.edges is None:
            on_dense = self._unscaled.fold(on_dense, transform.maps)
        on_dense, on_levels = (
            np.ascontiguousarray(part.T).reshape(-1, outputs * splits)
            for part in (on_dense, on_levels)
        )
        for tile in _tiles(rows, int(np.clip(TILE // (outputs * splits), *TILE_ROWS))):
            if transform.edges is None:
                run = slice(tile[0], tile[-1] + 1) if tile[-1] - tile[0] < len(tile) else tile
                dense, codes = self._unscaled.dense[run], self._unscaled.codes[run]
            else:
                prepared = self._prepared(transform, tile)
                dense, codes = prepared.dense, np.asarray(prepared.codes, np.uint32)
            scores = dense @ on_dense
            if len(on_levels):
                add_level_weights(codes, on_levels, scores)
            yield tile, scores.reshape(-1, outputs, splits)

    def predicted(self, predictor: Predictor, transform: Transform, rows: Ints) -> Tiles:
        task = self._task
        for tile in _tiles(rows, max(1, PREPARED_CELLS // (task.features + task.classes))):
            scores = finite(predictor(self._prepared(transform, tile)))
            yield tile, (np.diff(scores) if task.classes == 2 else scores)[..., None].copy()

    def _prepared(self, transform: Transform, rows: Ints) -> Rows:
        return self._features.apply(transform, self._first[rows][None]).split(0)


def _tiles(rows: Ints, step: int) -> Iterator[Ints]:
    return (rows[first : first + step] for first in range(0, len(rows), step))
