"""A table as a source: random training sets, judged on the remaining rows or a fixed test set."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.table import Table
from gdcurve.kernels.tally import add_held_out, add_level_weights, group_by_row
from gdcurve.models.base import Fit, Linear, Predictor
from gdcurve.sampling.batch import Batch, Rows, Task
from gdcurve.sampling.features import Features, Transform, UnscaledRows
from gdcurve.sampling.splits import Splitter
from gdcurve.scoring.metrics import Auc, Metric
from gdcurve.scoring.source import Evaluator, Guess, Losses, finite
from gdcurve.settings.run import FeatureMode

TRACKED_ROWS = 4096
TILE = 1 << 16  # scores held at once: few enough to stay in the processor's cache


class TableSource:
    """Equal rows are scored once, with a count, and the training rows' losses are taken off."""

    def __init__(
        self, table: Table, metric: Metric, mode: FeatureMode, bins: int, *, per_split: bool
    ) -> None:
        self.name, self.metric, self.test_rows = table.name, metric, table.test_rows
        self.training_rows: int | None = table.training_rows
        rules = metric.name, metric.costs.tolist(), metric.favourite, mode, bins, per_split
        self.table_fingerprint = table.fingerprint()
        self.fingerprint = hashlib.sha256(f"{self.table_fingerprint}{rules}".encode()).hexdigest()
        self._labels = table.labels
        self._splitter = Splitter(table.labels[: table.training_rows])
        self._features = features = Features(table, mode, bins, per_split=per_split)

        scored = np.arange(table.training_rows if table.test_rows else 0, len(table.labels))
        self._distinct_of, first = _distinct_rows(features, table.labels, scored)
        self._distinct = scored[first]
        self._distinct_labels = table.labels[self._distinct]
        self._copies = np.bincount(self._distinct_of).astype(float)
        self._class_sizes = np.bincount(table.labels[scored], minlength=len(table.classes))
        self._unscaled = UnscaledRows(features, self._distinct)
        by_class = np.argsort(table.labels[scored], kind="stable")
        spaced = np.linspace(0, len(scored) - 1, min(len(scored), TRACKED_ROWS)).astype(int)
        self._tracked = self._distinct_of[by_class[spaced]]
        self.task = Task(
            classes=len(table.classes),
            numeric=features.numeric,
            levels=features.levels,
            scored_rows=len(self._distinct),
            needs_probabilities=metric.needs_probabilities,
            counts=_are_counts(features.values),
        )
        training_shares = np.bincount(table.labels[: table.training_rows]) / table.training_rows
        losses, guessed = (
            metric.guess_losses(training_shares),
            metric.guessed_class(training_shares),
        )
        self.baseline = float(losses @ self._class_sizes / len(scored))
        self.guess: Guess | None = Guess(
            self.baseline,
            self.row_influence(losses[self._distinct_labels[self._tracked]]),
            None if guessed is None else table.classes[guessed],
        )

    def draw(self, m: int, seeds: Ints) -> tuple[Batch, Evaluator]:
        rows = self._splitter.draw(m, seeds)
        transform = self._features.fit(rows)
        prepared = self._features.apply(transform, rows)
        maps = None if self._features.bins_each_split else transform.maps
        labels = self._labels[rows]
        batch = Batch(prepared.dense, prepared.codes, prepared.levels, labels, self.task, maps)
        trained = rows[:, :0].copy() if self.test_rows else self._distinct_of[rows]
        return batch, partial(self._evaluate, batch, transform, trained)

    def row_influence(self, row_means: Floats) -> Floats:
        shares = self._class_sizes / self._class_sizes.sum()
        return self.metric.influence(row_means, self._distinct_labels[self._tracked], shares)

    def _evaluate(self, batch: Batch, transform: Transform, trained: Ints, fit: Fit) -> Losses:
        """`trained` (splits, m or 0) names the distinct rows that are not to be scored."""
        by_row, own_scores = np.zeros(len(self._distinct)), []
        if isinstance(fit, Linear):
            finite(fit.weights)
            own_scores = list(fit.scores(batch).mT)
            # AUC sorts whole columns of scores, and bins differ from one split to the next.
            step = len(trained) if transform.edges is None else 1
            if isinstance(self.metric, Auc):
                step = min(step, max(1, 32 * TILE // (len(by_row) * self.task.outputs)))
            parts = [slice(first, first + step) for first in range(0, len(trained), step)]
            groups = ((p, self._linear_scores(fit.weights[p], transform[p])) for p in parts)
        else:
            parts = [slice(split, split + 1) for split in range(len(trained))]

            def scored(part: slice, predictor: Predictor) -> Iterator[Floats]:
                own = finite(predictor(batch.split(part.start)))
                own_scores.append(own[:, 1:] - own[:, :1] if self.task.classes == 2 else own)
                return self._predicted_scores(predictor, transform[part], trained[part])

            groups = (
                (part, scored(part, predictor)) for part, predictor in zip(parts, fit, strict=True)
            )
        tally = self._misrankings if isinstance(self.metric, Auc) else self._mean_losses
        errors = np.concatenate([tally(tiles, trained[part], by_row) for part, tiles in groups])
        times_trained = np.bincount(trained.ravel(), minlength=len(by_row))[self._tracked]
        held_out = len(trained) * self._copies[self._tracked] - times_trained
        sums = np.bincount(trained.ravel(), np.repeat(errors, trained.shape[1]), len(by_row))
        train_errors = self.metric.on_own_rows(np.array(own_scores), batch.labels)
        by_row, sums = by_row[self._tracked], sums[self._tracked]
        return Losses(errors, by_row, held_out, sums, times_trained.astype(float), train_errors)

    def _linear_scores(self, weights: Floats, transform: Transform) -> Iterator[Floats]:
        """Scores (rows, outputs, splits) of the distinct rows, a tile at a time."""
        splits, outputs, _ = weights.shape
        on_dense, on_levels = np.split(weights, [self.task.numeric + 1], axis=2)
        if transform.edges is None:
            on_dense = self._unscaled.fold(on_dense, transform.maps)
        on_dense, on_levels = (
            np.ascontiguousarray(part.T).reshape(-1, outputs * splits)
            for part in (on_dense, on_levels)
        )
        step = min(max(TILE // (outputs * splits), 32), 1 << 14)
        for first in range(0, len(self._distinct), step):
            tile = slice(first, first + step)
            if transform.edges is None:
                dense, codes = self._unscaled.dense[tile], self._unscaled.codes[tile]
            else:
                rows = self._prepared(transform, self._distinct[tile])
                dense, codes = rows.dense, np.asarray(rows.codes, np.uint32)
            scores = dense @ on_dense
            if len(on_levels):
                add_level_weights(codes, on_levels, scores)
            yield scores.reshape(-1, outputs, splits)

    def _predicted_scores(
        self, predictor: Predictor, transform: Transform, trained: Ints
    ) -> Iterator[Floats]:
        """The same for one split of any model, which is asked about held-out rows only."""
        scores = np.zeros((len(self._distinct), self.task.classes))
        wanted = np.flatnonzero(self._held_out(trained[0]))
        step = max(1, 64 * TILE // (self.task.features + self.task.classes))
        for first in range(0, len(wanted), step):
            tile = wanted[first : first + step]
            scores[tile] = predictor(self._prepared(transform, self._distinct[tile]))
        finite(scores)
        yield (scores[:, 1:] - scores[:, :1] if self.task.classes == 2 else scores)[..., None]

    def _prepared(self, transform: Transform, rows: Ints) -> Rows:
        return self._features.apply(transform, rows[None]).split(0)

    def _held_out(self, trained: Ints) -> Floats:
        return self._copies - np.bincount(trained, minlength=len(self._copies))

    def _mean_losses(self, tiles: Iterable[Floats], trained: Ints, by_row: Floats) -> Floats:
        splits, classes = len(trained), self.task.classes
        starts, trainers = np.zeros(len(by_row) + 1, np.int64), np.empty(trained.size, np.uint32)
        group_by_row(trained, starts, trainers)
        by_class, first = np.zeros((classes, splits)), 0
        for scores in tiles:
            labels, copies = self._distinct_labels[first:], self._copies[first:]
            losses = self.metric.losses(scores, labels[: len(scores)])
            add_held_out(losses, labels, copies, starts[first:], trainers, by_class, by_row[first:])
            first += len(scores)
        cells = self._distinct_labels[trained] * splits + np.arange(splits)[:, None]
        in_training = np.bincount(cells.ravel(), minlength=by_class.size).reshape(by_class.shape)
        return self.metric.mean(by_class, self._class_sizes[:, None] - in_training)

    def _misrankings(self, tiles: Iterable[Floats], trained: Ints, by_row: Floats) -> Floats:
        assert isinstance(self.metric, Auc)
        by_split = np.concatenate(list(tiles)).transpose(2, 0, 1)
        return np.array(
            [
                self.metric.misranking(scores, self._distinct_labels, self._held_out(rows), by_row)
                for scores, rows in zip(by_split, trained, strict=True)
            ]
        )


def _distinct_rows(features: Features, labels: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """For each of `rows` the number of its group of equal rows, and each group's first member."""
    groups = pd.factorize(labels[rows])[0]
    for column in (*features.values.T, *features.codes.T):
        if groups.max() + 1 == len(rows):
            break
        values, seen = pd.factorize(column[rows], use_na_sentinel=False)
        groups = pd.factorize(groups * len(seen) + values)[0]
    return groups, np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))


def _are_counts(values: Floats) -> bool:
    return not any(((column < 0) | (column % 1 > 0)).any() for column in values.T)
