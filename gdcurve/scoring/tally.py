"""From the scores of some splits to each split's value of the metric."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.tally import add_linear_losses, add_losses, count_predictions
from gdcurve.kernels.vectors import aligned, padded
from gdcurve.scoring.confusion import ClassCounts
from gdcurve.scoring.metrics import Auc, MacroF1, MeanLoss, Metric
from gdcurve.scoring.roles import Roles
from gdcurve.scoring.scores import LinearScores, Scores

SCORES_AT_ONCE = 1 << 21  # that are held in memory for AUC, which ranks a whole split


def splits_at_once(metric: Metric, scores_a_split: int) -> int:
    """How many linear fits to score together."""
    if isinstance(metric, Auc):
        return max(1, SCORES_AT_ONCE // scores_a_split)
    return SCORES_AT_ONCE


class Tally:
    """Judges one model's fits to a batch, some splits at a time, and keeps each row's results.

    `class_weights` multiply the test rows of each class. With `by_class`, the predictions are
    counted whatever the metric.
    """

    def __init__(
        self, metric: Metric, labels: Ints, class_weights: Floats | None, *, by_class: bool
    ) -> None:
        classes = len(metric.costs)
        self._metric, self._labels = metric, labels
        self._class_weights = np.ones(classes) if class_weights is None else class_weights
        self._by_class = by_class or isinstance(metric, MacroF1)
        # For each distinct row, over the splits that held it out: its summed losses, and how often
        # it was given each class.
        self._losses = np.zeros(len(labels))
        self._predictions = np.zeros((len(labels) if self._by_class else 0, classes))

    def add(self, scores: Scores, roles: Roles) -> Floats:
        """Return each split's test value and training value, as (2, splits)."""
        metric = self._metric
        if isinstance(metric, MacroF1):
            return np.array([metric.of_counts(each) for each in self._count(scores, roles)])
        if self._by_class:
            scores = scores if isinstance(scores, LinearScores) else list(scores)  # read twice
            self._count(scores, roles)
        if isinstance(metric, Auc):
            return metric.of_splits(_by_split(scores), roles, self._losses)
        assert isinstance(metric, MeanLoss)
        test, train = _summed_losses(metric, scores, roles, self._losses)
        weights = self._class_weights[:, None] * (roles.test_counts > 0)
        with np.errstate(invalid="ignore"):  # a split with no test rows has no value
            tested = metric.mean(weights * test, weights * roles.test_counts)
        return np.array([tested, metric.mean(train, roles.train_counts)])

    def row_losses(self) -> Floats:
        """Each distinct row's test losses, summed over all the splits."""
        if not isinstance(self._metric, MacroF1):
            return self._losses
        # One test set may hold a single row of a class, so the slopes come from all the splits.
        costs = self._metric.linearised(self._pooled())
        return (self._predictions * costs[self._labels]).sum(axis=1)

    def class_counts(self) -> ClassCounts | None:
        """The test rows of all the splits together, if their predictions were counted."""
        return self._pooled() if self._by_class else None

    def _pooled(self) -> ClassCounts:
        return ClassCounts.of(self._predictions, self._labels, self._class_weights)

    def _count(self, scores: Scores, roles: Roles) -> tuple[ClassCounts, ClassCounts]:
        """Count each split's test rows and its training rows, as (classes, splits)."""
        rule, sums = self._metric.rule, aligned((4, *roles.test_counts.shape))
        counts = self._class_weights, tuple(sums), self._predictions
        for rows, tile in scores:
            preferences = padded(rule.preferences(tile))
            count_predictions(preferences, rows, rule.favourite, roles.about, roles.index, counts)
        test, train = np.split(sums[..., : len(roles)], 2)
        tested = self._class_weights[:, None] * roles.test_counts
        return ClassCounts(tested, *test), ClassCounts(roles.train_counts, *train)


def _summed_losses(metric: MeanLoss, scores: Scores, roles: Roles, by_row: Floats) -> Floats:
    """Over each split's test rows and over its training rows, as (2, classes, splits)."""
    sums = aligned((3, *roles.test_counts.shape))
    in_tested_cells, _, trained_in_tested_cells = sums
    totals = in_tested_cells, sums[1:], by_row
    if isinstance(scores, LinearScores) and not metric.needs_probabilities:
        # One kernel scores and judges each tile while it is still in the processor's cache.
        rule = metric.costs, metric.rule.favourite
        add_linear_losses(scores.fits(), roles.rows, rule, roles.about, roles.index, totals)
    else:
        for rows, tile in scores:
            losses = metric.losses(tile, roles.distinct.labels[rows])
            add_losses(padded(losses), rows, roles.about, roles.index, totals)
    in_tested_cells -= trained_in_tested_cells
    return sums[:2, :, : len(roles)]


def _by_split(scores: Scores) -> Floats:
    """All the tiles in one array, as (outputs, splits, rows)."""
    tiles = [tile.transpose(1, 2, 0) for _, tile in scores]
    shape = *tiles[0].shape[:2], sum(tile.shape[2] for tile in tiles)
    return np.concatenate(tiles, axis=2, out=np.empty(shape))
