"""From the scores of some splits to each split's value of the metric."""

import numpy as np

from gdcurve.arrays import Floats
from gdcurve.kernels.tally import add_linear_losses, add_losses
from gdcurve.kernels.vectors import aligned, padded
from gdcurve.scoring.metrics import MeanLoss, Metric, WholeSplitMetric
from gdcurve.scoring.roles import Roles
from gdcurve.scoring.scores import LinearScores, Tiles

SCORES_AT_ONCE = 1 << 21  # that a metric of whole splits holds in memory


def splits_at_once(metric: Metric, scores_a_split: int) -> int:
    """How many linear fits to score together."""
    if isinstance(metric, WholeSplitMetric):
        return max(1, SCORES_AT_ONCE // scores_a_split)
    return SCORES_AT_ONCE


def tally(
    metric: Metric,
    scores: LinearScores | Tiles,
    roles: Roles,
    class_weights: Floats | None,
    by_row: Floats,
) -> Floats:
    """Each split's test value and training value, as (2, splits).

    `class_weights` multiply the test rows of each class. Each distinct row's test losses, summed
    over the splits, are added to `by_row`.
    """
    if isinstance(metric, WholeSplitMetric):
        return _split_by_split(metric, scores, roles, by_row)
    assert isinstance(metric, MeanLoss)
    test, train = _summed_losses(metric, scores, roles, by_row)
    weights = 1 if class_weights is None else class_weights[:, None]
    with np.errstate(invalid="ignore"):  # a split with no test rows has no value
        tested = metric.mean(weights * test * (roles.test_counts > 0), weights * roles.test_counts)
    return np.array([tested, metric.mean(train, roles.train_counts)])


def _summed_losses(
    metric: MeanLoss, scores: LinearScores | Tiles, roles: Roles, by_row: Floats
) -> Floats:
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


def _split_by_split(
    metric: WholeSplitMetric, scores: LinearScores | Tiles, roles: Roles, by_row: Floats
) -> Floats:
    by_split = np.concatenate([tile for _, tile in scores]).transpose(2, 1, 0)
    labels, terms = roles.distinct.labels[roles.rows], np.zeros(len(roles.rows))
    values = [
        metric.of_split(np.ascontiguousarray(own), labels, *roles.copies_in(split), terms)
        for split, own in enumerate(by_split)
    ]
    by_row[roles.rows] += terms
    return np.transpose(values)
