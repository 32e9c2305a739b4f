"""The metrics. Each is one object: its words, its losses, its baseline and what it needs.

Scores are (rows, outputs, splits). With one output, it is class 1's lead over class 0.
"""

from dataclasses import dataclass
from math import inf
from typing import ClassVar

import numpy as np

from gdcurve.arrays import Floats, Ints

WORST_LOG_LOSS = -np.log(np.finfo(float).eps)  # a probability counts as at least 2.2e-16


@dataclass(frozen=True, eq=False)
class Metric:
    """Lower is better. As it stands, the mean cost of predicting the class of highest score."""

    costs: Floats  # (true class, predicted class)
    favourite: int = -1  # the class that wins ties; -1 for a fair guess

    name: ClassVar[str]
    noun: ClassVar[str]
    least: ClassVar[float] = 0.0
    most: ClassVar[float] = 1.0
    guess: ClassVar[str] = "guessing without the features"  # what the baseline does
    published: ClassVar[bool] = False  # the paper's curves are of this metric
    own_units: ClassVar[bool] = False  # one mistake does not cost about 1
    more_telling: ClassVar[str | None] = None  # a metric to try where guessing is hard to beat

    @classmethod
    def label(cls) -> str:
        """For an axis or a heading, with a true minus sign."""
        return cls.noun.replace(" - ", " − ")

    @property
    def needs_probabilities(self) -> bool:
        return False

    def losses(self, scores: Floats, labels: Ints) -> Floats:
        """Each row's loss in each split."""
        from gdcurve.kernels.tally import decision_losses

        losses = np.empty((len(scores), scores.shape[2]))
        decision_losses(scores, labels, self.costs, self.favourite, losses)
        return losses

    def mean(self, by_class: Floats, rows: Floats | Ints) -> Floats:
        """Each split's value, from its summed losses and its rows, both (classes, splits)."""
        return by_class.sum(axis=0) / rows.sum(axis=0)

    def on_own_rows(self, scores: Floats, labels: Ints) -> Floats:
        """Each split's value on rows of its own, from scores (splits, rows, outputs)."""
        losses = self.losses(scores.reshape(labels.size, -1, 1).copy(), labels.ravel())
        shape = len(self.costs), len(labels)
        cells = (labels * len(labels) + np.arange(len(labels))[:, None]).ravel()
        by_class = np.bincount(cells, losses[:, 0]).astype(float)
        return self.mean(by_class.reshape(shape), np.bincount(cells).reshape(shape))

    def influence(self, row_means: Floats, labels: Ints, class_shares: Floats) -> Floats:
        """Rows' mean losses, scaled so that their variance over N is the metric's."""
        return row_means

    def guessed_class(self, training_shares: Floats) -> int | None:
        """The class that the best guess always names, if one class is best."""
        return int(np.argmin(training_shares @ self.costs))

    def guess_losses(self, training_shares: Floats) -> Floats:
        """What the best guess that ignores the features loses on a row of each class."""
        return self.costs[:, self.guessed_class(training_shares)]


class ErrorRate(Metric):
    name = noun = "error"
    guess = "always the commonest class"
    published = True
    more_telling = "auc"


class Cost(Metric):
    """Each model predicts the class of least expected cost."""

    name, noun = "cost", "mean cost"
    least, most = -inf, inf
    guess = "always the cheapest class"
    own_units = True
    more_telling = "auc"

    @property
    def needs_probabilities(self) -> bool:
        return True

    def losses(self, scores: Floats, labels: Ints) -> Floats:
        savings = -(self.costs.T / np.abs(self.costs).max()) @ np.exp(_below_best(scores))
        return super().losses(savings, labels)


class BalancedError(Metric):
    name, noun = "balanced-error", "balanced error"
    more_telling = "auc"

    def mean(self, by_class: Floats, rows: Floats | Ints) -> Floats:
        present = rows > 0
        return (present * by_class / np.maximum(rows, 1)).sum(axis=0) / present.sum(axis=0)

    def influence(self, row_means: Floats, labels: Ints, class_shares: Floats) -> Floats:
        known = np.isfinite(row_means)
        totals = np.bincount(labels[known], row_means[known], len(class_shares))
        means = totals / np.maximum(np.bincount(labels[known], minlength=len(class_shares)), 1)
        return (row_means - means[labels]) / (class_shares[labels] * np.count_nonzero(class_shares))

    def guessed_class(self, training_shares: Floats) -> None:
        return None

    def guess_losses(self, training_shares: Floats) -> Floats:
        return np.full(len(self.costs), 1 - 1 / len(self.costs))


class LogLoss(Metric):
    name = noun = "log-loss"
    most = inf
    more_telling = "auc"

    @property
    def needs_probabilities(self) -> bool:
        return True

    def losses(self, scores: Floats, labels: Ints) -> Floats:
        shifted = _below_best(scores)
        losses = np.log(np.exp(shifted).sum(axis=1)) - shifted[np.arange(len(labels)), labels]
        return np.minimum(losses, WORST_LOG_LOSS)

    def guessed_class(self, training_shares: Floats) -> None:
        return None

    def guess_losses(self, training_shares: Floats) -> Floats:
        return -np.log(training_shares)


class Auc(Metric):
    """1 - AUC. It is no mean over rows, so `misranking` takes the place of `losses`."""

    name, noun = "auc", "1 - AUC"

    @property
    def needs_probabilities(self) -> bool:
        # One class against the rest is ranked by its probability, which depends on the scale.
        return len(self.costs) > 2

    def misranking(self, scores: Floats, labels: Ints, held: Floats, by_row: Floats) -> float:
        """Of one split's scores (rows, outputs), averaged over the test set's classes."""
        from gdcurve.kernels.tally import misranked_share

        if scores.shape[1] == 1:
            rankings = {1: np.ascontiguousarray(scores[:, 0])}
        else:
            present = np.flatnonzero(np.bincount(labels, held))
            log_odds = _log_odds(np.ascontiguousarray(scores.T))
            rankings = {int(k): log_odds[k] for k in present}
        terms = np.zeros_like(by_row)
        shares = [
            misranked_share(ranking, np.argsort(ranking), labels, held, k, terms)
            for k, ranking in rankings.items()
        ]
        by_row += terms / len(shares)
        return sum(shares) / len(shares)

    def on_own_rows(self, scores: Floats, labels: Ints) -> Floats:
        once = np.ones(labels.shape[1])
        splits = zip(scores, labels, strict=True)
        return np.array([self.misranking(*split, once, once.copy()) for split in splits])

    def guessed_class(self, training_shares: Floats) -> None:
        return None

    def guess_losses(self, training_shares: Floats) -> Floats:
        return np.full(len(self.costs), 0.5)


METRICS: dict[str, type[Metric]] = {
    metric.name: metric for metric in (ErrorRate, BalancedError, LogLoss, Auc, Cost)
}


def _below_best(scores: Floats) -> Floats:
    """One score for each class, of which the highest is 0."""
    if scores.shape[1] == 1:
        return np.minimum(np.concatenate([-scores, scores], axis=1), 0)
    return scores - scores.max(axis=1, keepdims=True)


def _log_odds(scores: Floats) -> Floats:
    """log(p / (1 - p)) from scores (classes, rows). It ranks as p does, but never rounds to 1."""
    shifted = scores - scores.max(axis=0)
    weights = np.exp(shifted)
    best = shifted == 0
    lesser, tied = np.where(best, 0, weights).sum(axis=0), best.sum(axis=0)
    others = np.where(best, tied - 1 + lesser, tied + lesser - weights)
    return shifted - np.log(np.maximum(others, np.finfo(float).tiny))
