"""The metrics: what each one makes of a split's predictions, and of guessing. Lower is better.

Scores are (rows, outputs, splits). Two classes have one output: class 1's lead over class 0.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, softmax

from gdcurve.arrays import Bools, Floats, Ints
from gdcurve.kernels.ranking import Ranking, misranked_shares
from gdcurve.kernels.tally import by_output, decision_losses, flat_rows
from gdcurve.kernels.vectors import padded_length
from gdcurve.measure import MEASURES, Measure
from gdcurve.scoring.confusion import ClassCounts
from gdcurve.scoring.decisions import FAIR, DecisionRule, below_best
from gdcurve.scoring.roles import Roles

WORST_LOG_LOSS = -np.log(np.finfo(float).eps)  # a probability counts as at least 2.2e-16


@dataclass(frozen=True, eq=False)
class Metric:
    """What all metrics share. A metric is a `MeanLoss`, `MacroF1` or `Auc`."""

    costs: Floats  # (true class, predicted class); 1 for every mistake, unless the user gives them
    rule: DecisionRule

    measure: ClassVar[Measure]
    spared_rows: ClassVar[int] = 0  # of each class, that no training set may take
    names_a_class: ClassVar[bool] = False  # the best guess is to name one class every time

    @property
    def needs_probabilities(self) -> bool:
        return self.rule.costs is not None

    @property
    def dearest_mistake(self) -> float:
        return float(np.ptp(self.costs, axis=1).max())

    def has_value(self, test_counts: Floats, class_sizes: Ints) -> Bools:
        """Whether each split has a value, given its test rows of each class (classes, splits).

        `class_sizes` counts all the rows that any split could be tested on.
        """
        return test_counts.sum(axis=0) > 0

    def influence(self, means: Floats, weights: Floats, labels: Ints, shares: Floats) -> Floats:
        """Each row's effect on the metric, so that their variance over N is the metric's variance.

        `means` are the rows' mean losses, `weights` how many rows each stands for, and `shares`
        the classes' shares of all rows.
        """
        return means - weights @ means / (weights.sum() or 1)

    def one_mistake(self, class_sizes: Ints) -> float:
        """About what one more badly predicted test row would add to the metric."""
        return self.dearest_mistake / class_sizes.sum()

    def best_class(self, shares: Floats) -> int:
        """The class that costs least to name every time, when the classes have these shares."""
        return int(np.argmin(shares @ self.costs))

    def guess_losses(self, shares: Floats) -> Floats:
        """What the best guess that ignores the features loses on a row of each class."""
        return self.costs[:, self.best_class(shares)]


class MeanLoss(Metric):
    """A metric that averages a loss over the rows. By default that is the prediction's cost."""

    def losses(self, scores: Floats, labels: Ints) -> Floats:
        """Each row's loss in each split, (rows, splits)."""
        preferences = self.rule.preferences(scores)
        rows, outputs, splits = preferences.shape
        shape = outputs, splits
        flat, losses = flat_rows(rows, shape), np.empty((rows, padded_length(splits)))
        by_output(flat, shape)[:] = preferences
        decision_losses(flat, shape, labels, (self.costs, self.rule.favourite), losses)
        return losses[:, :splits]

    def mean(self, sums: Floats, rows: Floats) -> Floats:
        """Each split's value, from its summed losses and its rows, both (classes, splits)."""
        return sums.sum(axis=0) / rows.sum(axis=0)


class ErrorRate(MeanLoss):
    measure = MEASURES["error"]
    names_a_class = True


class Cost(MeanLoss):
    measure = MEASURES["cost"]
    names_a_class = True


class MeanOverClasses(Metric):
    """A metric in which every class counts alike, so a test set must hold them all."""

    spared_rows = 1

    def has_value(self, test_counts: Floats, class_sizes: Ints) -> Bools:
        return test_counts[class_sizes > 0].min(axis=0) > 0

    def of_counts(self, counts: ClassCounts) -> Floats:
        """The value for each set of counts, or NaN where there are no rows."""
        return 1 - _mean_of_known(counts.recall())

    def one_mistake(self, class_sizes: Ints) -> float:
        return 1 / (np.count_nonzero(class_sizes) * class_sizes[class_sizes > 0].min())

    def guess_losses(self, shares: Floats) -> Floats:
        # The best guess names each class at random as often as it occurs. The class's recall and
        # its F1 are then both its share.
        return np.full(len(shares), 1 - 1 / np.count_nonzero(shares))


class BalancedError(MeanOverClasses, MeanLoss):
    measure = MEASURES["balanced-error"]

    def mean(self, sums: Floats, rows: Floats) -> Floats:
        present = rows > 0
        return (sums / np.where(present, rows, np.inf)).sum(axis=0) / present.sum(axis=0)

    def influence(self, means: Floats, weights: Floats, labels: Ints, shares: Floats) -> Floats:
        totals = np.bincount(labels, weights)
        class_means = np.bincount(labels, weights * means) / np.where(totals > 0, totals, 1)
        return (means - class_means[labels]) / (shares[labels] * np.count_nonzero(shares))


class MacroF1(MeanOverClasses):
    """1 - the mean of the classes' F1, over the classes that occur or are predicted."""

    measure = MEASURES["macro-f1"]

    def of_counts(self, counts: ClassCounts) -> Floats:
        return 1 - _mean_of_known(counts.f1())

    def small_test_bias(self, mean: float, pooled: ClassCounts, trained_share: float) -> float:
        """How far the `mean` of random splits' values lies above that on a large test set.

        F1 is a ratio of counts, so its mean is biased where a class has few test rows.
        Pooling the splits' counts removes that bias, but also forgives the fits for differing from
        each other. So only the test sets' part of the splits' variance is pooled: that part grows
        with the odds that a row is trained on, and the training sets' part with their inverse.
        """
        of_test_sets = trained_share**2 / (trained_share**2 + (1 - trained_share) ** 2)
        return of_test_sets * (mean - float(self.of_counts(pooled)))

    def linearised(self, counts: ClassCounts) -> Floats:
        """The costs (true class, predicted class) whose mean equals the metric near `counts`.

        F1 is 2 hits / (actual + predicted). A row adds to the denominator of its own class and to
        that of the class it is given, and to the numerator if they are the same.
        """
        f1, denominators = np.nan_to_num(counts.f1()), counts.actual + counts.predicted
        scale = np.divide(counts.actual.sum(), denominators, out=0 * f1, where=denominators > 0)
        effects = np.add.outer(f1 * scale, f1 * scale) - np.diag(2 * scale)
        return np.nan_to_num(self.of_counts(counts)) + effects / max(
            np.count_nonzero(counts.actual), 1
        )


class LogLoss(MeanLoss):
    measure = MEASURES["log-loss"]
    needs_probabilities = True

    def losses(self, scores: Floats, labels: Ints) -> Floats:
        shifted = below_best(scores)
        losses = np.log(np.exp(shifted).sum(axis=1)) - shifted[np.arange(len(labels)), labels]
        return np.minimum(losses, WORST_LOG_LOSS)

    def guess_losses(self, shares: Floats) -> Floats:
        return -np.log(shares, out=np.zeros(len(shares)), where=shares > 0)


class Brier(MeanLoss):
    """The squared distance from the probabilities to the truth. Two classes count only one."""

    measure = MEASURES["brier"]
    needs_probabilities = True

    def losses(self, scores: Floats, labels: Ints) -> Floats:
        if scores.shape[1] == 1:
            return (expit(scores[:, 0]) - labels[:, None]) ** 2
        misses = softmax(scores, axis=1)
        misses[np.arange(len(labels)), labels] -= 1
        return (misses**2).sum(axis=1)

    def guess_losses(self, shares: Floats) -> Floats:
        losses = 1 - 2 * shares + shares @ shares
        return losses / 2 if len(shares) == 2 else losses


class Auc(Metric):
    """1 - AUC. With several classes, it is the mean of each class against the rest."""

    measure = MEASURES["auc"]

    @property
    def needs_probabilities(self) -> bool:
        # One class against the rest is ranked by its probability, which depends on the scale.
        return len(self.costs) > 2

    def has_value(self, test_counts: Floats, class_sizes: Ints) -> Bools:
        return np.count_nonzero(test_counts, axis=0) > 1

    def of_splits(self, scores: Floats, roles: Roles, by_row: Floats) -> Floats:
        """Each split's test value and training value, from its scores (outputs, splits, rows).

        Each tested row's effect on the value is added to `by_row`.
        """
        rankings = {1: scores[0]} if len(scores) == 1 else dict(enumerate(_log_odds(scores)))
        # A class counts in a split's mean only if its test rows have that class.
        weights = 1 / np.clip(np.count_nonzero(roles.test_counts, axis=0), 1, len(rankings))
        shares = []
        for k, own in rankings.items():
            ranking = Ranking(k, roles.rows, own, np.argsort(own))
            shares.append(misranked_shares(ranking, roles.trained, roles.about, weights, by_row))
        return _mean_of_known(np.array(shares))

    def one_mistake(self, class_sizes: Ints) -> float:
        return 0.5 / class_sizes[class_sizes > 0].min()

    def guess_losses(self, shares: Floats) -> Floats:
        return np.full(len(shares), 0.5)


METRICS = {
    metric.measure.name: metric
    for metric in (ErrorRate, BalancedError, MacroF1, LogLoss, Brier, Auc)
}


def metric_for(
    name: str, classes: int, costs: Floats | None = None, favourite: int = FAIR
) -> Metric:
    """The metric of that name, or the mean of `costs`, with the decision rule that suits it."""
    if costs is not None:
        return Cost(costs, DecisionRule(costs=costs, favourite=favourite))
    rule = DecisionRule(equal_priors=METRICS[name] is BalancedError, favourite=favourite)
    return METRICS[name](1 - np.eye(classes), rule)


def _mean_of_known(by_class: Floats) -> Floats:
    """The mean over the first axis, leaving out NaN. It is NaN if nothing else is left."""
    with np.errstate(invalid="ignore"):
        return np.nansum(by_class, axis=0) / np.isfinite(by_class).sum(axis=0)


def _log_odds(scores: Floats) -> Floats:
    """log(p / (1 - p)) from scores (classes, ...). It ranks as p does, but never rounds to 1."""
    shifted = scores - scores.max(axis=0)
    weights = np.exp(shifted)
    best = shifted == 0
    lesser, tied = np.where(best, 0, weights).sum(axis=0), best.sum(axis=0)
    others = np.where(best, tied - 1 + lesser, tied + lesser - weights)
    return shifted - np.log(np.maximum(others, np.finfo(float).tiny))
