"""The metrics. Each is one object: its words, its losses, its baseline and what it needs.

Scores are (rows, outputs, splits). With one output, it is class 1's lead over class 0.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gdcurve.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from gdcurve.scoring.roles import Roles

WORST_LOG_LOSS = -np.log(np.finfo(float).eps)  # a probability counts as at least 2.2e-16
SORTED_AT_ONCE = 1 << 21  # scores that AUC holds in memory


@dataclass(frozen=True, eq=False)
class Metric:
    """Lower is better. As it stands, the mean cost of predicting the class of highest score."""

    costs: Floats  # (true class, predicted class)
    favourite: int = -1  # the class that wins ties; -1 for a fair guess

    name: ClassVar[str]
    noun: ClassVar[str]
    least: ClassVar[float] = 0.0
    most: ClassVar[float] = 1.0
    published: ClassVar[bool] = False  # the paper's curves are of this metric
    equal_priors: ClassVar[bool] = False  # models decide as if the classes were equally common
    spared_rows: ClassVar[int] = 0  # of each class, that no training set may take
    more_telling: ClassVar[str | None] = None  # a metric to try where guessing is hard to beat

    @classmethod
    def label(cls) -> str:
        """For an axis or a heading, with a true minus sign."""
        return cls.noun.replace(" - ", " − ")

    @property
    def needs_probabilities(self) -> bool:
        return False

    @property
    def dearest_mistake(self) -> float:
        return float(np.ptp(self.costs, axis=1).max())

    def losses(self, scores: Floats, labels: Ints) -> Floats:
        """Each row's loss in each split."""
        from gdcurve.kernels.tally import decision_losses
        from gdcurve.kernels.vectors import padded

        flat = padded(scores).reshape(len(scores), -1)
        losses = np.empty((len(scores), flat.shape[1] // scores.shape[1]))
        decision_losses(flat, labels, (self.costs, self.favourite), losses)
        return losses[:, : scores.shape[2]]

    def has_value(self, test_counts: Floats, class_sizes: Ints) -> Bools:
        """For each split, from its test rows (classes, splits) and all that could be tested."""
        return test_counts.sum(axis=0) > 0

    def splits_at_once(self, scores_a_split: int) -> int:
        return SORTED_AT_ONCE

    def tally(
        self,
        tiles: Iterable[tuple[Ints, Floats]],
        roles: "Roles",
        class_weights: Floats | None,
        by_row: Floats,
    ) -> Floats:
        """Each split's test and training value, (2, splits). Adds the test losses to `by_row`."""
        if hasattr(tiles, "fits") and not self.needs_probabilities:
            rule = self.costs, self.favourite
            test, train = roles.add_up_decisions(tiles.fits(), rule, by_row)
        else:
            labels = roles.distinct.labels
            losses = ((rows, self.losses(scores, labels[rows])) for rows, scores in tiles)
            test, train = roles.add_up(losses, by_row)
        weights = 1 if class_weights is None else class_weights[:, None]
        with np.errstate(invalid="ignore"):
            tested = self.mean(
                weights * test * (roles.test_counts > 0), weights * roles.test_counts
            )
        return np.array([tested, self.mean(train, roles.train_counts)])

    def mean(self, by_class: Floats, rows: Floats) -> Floats:
        """Each split's value, from its summed losses and its rows, both (classes, splits)."""
        return by_class.sum(axis=0) / rows.sum(axis=0)

    def influence(self, means: Floats, weights: Floats, labels: Ints, shares: Floats) -> Floats:
        """Rows' mean losses, centred and scaled so that their variance over N is the metric's."""
        return means - weights @ means / (weights.sum() or 1)

    def one_mistake(self, class_sizes: Ints) -> float:
        """About what one more badly predicted test row would add."""
        return self.dearest_mistake / class_sizes.sum()

    def guessed_class(self, shares: Floats) -> int | None:
        """The class that the best guess always names, if one class is best."""
        return int(np.argmin(shares @ self.costs))

    def guess_losses(self, shares: Floats) -> Floats:
        """What the best guess that ignores the features loses on a row of each class."""
        return self.costs[:, self.guessed_class(shares)]


class ErrorRate(Metric):
    name = noun = "error"
    published = True
    more_telling = "auc"


class Cost(Metric):
    """Each model predicts the class of least expected cost."""

    name, noun = "cost", "mean cost"
    least, most = -inf, inf
    more_telling = "auc"

    @property
    def needs_probabilities(self) -> bool:
        return True

    def losses(self, scores: Floats, labels: Ints) -> Floats:
        savings = -(self.costs.T / np.abs(self.costs).max()) @ np.exp(_below_best(scores))
        return super().losses(savings, labels)


class BalancedError(Metric):
    name, noun = "balanced-error", "balanced error"
    equal_priors = True
    spared_rows = 1
    more_telling = "auc"

    def has_value(self, test_counts: Floats, class_sizes: Ints) -> Bools:
        return test_counts[class_sizes > 0].min(axis=0) > 0

    def mean(self, by_class: Floats, rows: Floats) -> Floats:
        present = rows > 0
        return (by_class / np.where(present, rows, np.inf)).sum(axis=0) / present.sum(axis=0)

    def influence(self, means: Floats, weights: Floats, labels: Ints, shares: Floats) -> Floats:
        totals = np.bincount(labels, weights)
        class_means = np.bincount(labels, weights * means) / np.where(totals > 0, totals, 1)
        return (means - class_means[labels]) / (shares[labels] * np.count_nonzero(shares))

    def one_mistake(self, class_sizes: Ints) -> float:
        return 1 / (np.count_nonzero(class_sizes) * class_sizes[class_sizes > 0].min())

    def guessed_class(self, shares: Floats) -> None:
        return None

    def guess_losses(self, shares: Floats) -> Floats:
        return np.full(len(shares), 1 - 1 / len(shares))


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

    def guessed_class(self, shares: Floats) -> None:
        return None

    def guess_losses(self, shares: Floats) -> Floats:
        return -np.log(shares, out=np.zeros(len(shares)), where=shares > 0)


class Auc(Metric):
    """1 - AUC. It is no mean over rows, so it has its own `tally`, and no `losses`."""

    name, noun = "auc", "1 - AUC"

    @property
    def needs_probabilities(self) -> bool:
        # One class against the rest is ranked by its probability, which depends on the scale.
        return len(self.costs) > 2

    def has_value(self, test_counts: Floats, class_sizes: Ints) -> Bools:
        return np.count_nonzero(test_counts, axis=0) > 1

    def splits_at_once(self, scores_a_split: int) -> int:
        return max(1, SORTED_AT_ONCE // scores_a_split)

    def tally(
        self,
        tiles: Iterable[tuple[Ints, Floats]],
        roles: "Roles",
        class_weights: Floats | None,
        by_row: Floats,
    ) -> Floats:
        by_split = np.concatenate([scores for _, scores in tiles]).transpose(2, 1, 0)
        labels, terms = roles.distinct.labels[roles.rows], np.zeros(len(roles.rows))
        values = [
            _misranking(np.ascontiguousarray(scores), labels, *roles.copies_in(split), terms)
            for split, scores in enumerate(by_split)
        ]
        by_row[roles.rows] += terms
        return np.transpose(values)

    def one_mistake(self, class_sizes: Ints) -> float:
        return 0.5 / class_sizes[class_sizes > 0].min()

    def guessed_class(self, shares: Floats) -> None:
        return None

    def guess_losses(self, shares: Floats) -> Floats:
        return np.full(len(self.costs), 0.5)


METRICS: dict[str, type[Metric]] = {
    metric.name: metric for metric in (ErrorRate, BalancedError, LogLoss, Auc, Cost)
}


def _misranking(
    scores: Floats, labels: Ints, tested: Floats, trained: Floats, by_row: Floats
) -> tuple[float, float]:
    """One split's test and training 1 - AUC, from (outputs, rows): a mean over the classes."""
    from gdcurve.kernels.tally import misranked_share

    rankings = {1: scores[0]} if len(scores) == 1 else dict(enumerate(_log_odds(scores)))
    terms, unused = np.zeros((2, len(by_row)))
    test, train = [], []
    for k, ranking in rankings.items():
        ranked = ranking, np.argsort(ranking), labels
        test.append(misranked_share(*ranked, tested, k, terms))
        train.append(misranked_share(*ranked, trained, k, unused))
    known = np.isfinite(test).sum()
    by_row += terms / max(known, 1)
    return np.nansum(test) / known if known else np.nan, sum(train) / len(train)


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
