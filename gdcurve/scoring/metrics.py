"""Ties, metrics and costs: how class scores become losses, for every model."""

from dataclasses import dataclass

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.tally import decision_losses, misranked_share

WORST_LOG_LOSS = -np.log(np.finfo(float).eps)  # a probability counts as at least 2.2e-16


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores are (rows, outputs, splits). With one output, it is class 1's lead over class 0."""

    metric: str
    costs: Floats  # (true class, predicted class)
    favourite: int = -1  # the class that wins ties; -1 for a fair guess

    @property
    def needs_probabilities(self) -> bool:
        # One class against the rest is ranked by its probability, which depends on the scale.
        return self.metric in ("log-loss", "cost") or (self.metric == "auc" and len(self.costs) > 2)

    def losses(self, scores: Floats, labels: Ints) -> Floats:
        """Each row's loss in each split, for a metric that is a mean over rows."""
        if self.metric == "log-loss":
            return _log_losses(scores, labels)
        if self.metric == "cost":
            scores = self._savings(scores)
        losses = np.empty((len(scores), scores.shape[2]))
        decision_losses(scores, labels, self.costs, self.favourite, losses)
        return losses

    def _savings(self, scores: Floats) -> Floats:
        """Scores that are highest for the class of least expected cost."""
        weights = np.exp(_below_best(scores))
        return -(self.costs.T / np.abs(self.costs).max()) @ weights

    def mean(self, by_class: Floats, held_out: Ints) -> Floats:
        """Each split's value, from its summed losses and its test rows, both (classes, splits)."""
        if self.metric != "balanced-error":
            return by_class.sum(axis=0) / held_out.sum(axis=0)
        present = held_out > 0
        return (present * by_class / np.maximum(held_out, 1)).sum(axis=0) / present.sum(axis=0)

    def misranking(self, scores: Floats, labels: Ints, held: Floats, by_row: Floats) -> float:
        """1 - AUC of one split's scores (rows, outputs), averaged over the test set's classes."""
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

    def influence(self, row_means: Floats, labels: Ints, class_shares: Floats) -> Floats:
        """Rows' mean losses, scaled so that their variance over N is the metric's."""
        if self.metric != "balanced-error":
            return row_means
        known = np.isfinite(row_means)
        totals = np.bincount(labels[known], row_means[known], len(class_shares))
        means = totals / np.maximum(np.bincount(labels[known], minlength=len(class_shares)), 1)
        return (row_means - means[labels]) / (class_shares[labels] * np.count_nonzero(class_shares))

    def baseline(self, training_shares: Floats, test_shares: Floats) -> float:
        """The metric of the best guess that ignores the features."""
        if self.metric == "auc":
            return 0.5
        if self.metric == "balanced-error":
            return 1 - 1 / len(self.costs)
        if self.metric == "log-loss":
            return float(-test_shares @ np.log(training_shares))
        return float(test_shares @ self.costs[:, np.argmin(training_shares @ self.costs)])


def _below_best(scores: Floats) -> Floats:
    """One score for each class, of which the highest is 0."""
    if scores.shape[1] == 1:
        return np.minimum(np.concatenate([-scores, scores], axis=1), 0)
    return scores - scores.max(axis=1, keepdims=True)


def _log_losses(scores: Floats, labels: Ints) -> Floats:
    shifted = _below_best(scores)
    losses = np.log(np.exp(shifted).sum(axis=1)) - shifted[np.arange(len(labels)), labels]
    return np.minimum(losses, WORST_LOG_LOSS)


def _log_odds(scores: Floats) -> Floats:
    """log(p / (1 - p)) from scores (classes, rows). It ranks as p does, but never rounds to 1."""
    shifted = scores - scores.max(axis=0)
    weights = np.exp(shifted)
    best = shifted == 0
    lesser, tied = np.where(best, 0, weights).sum(axis=0), best.sum(axis=0)
    others = np.where(best, tied - 1 + lesser, tied + lesser - weights)
    return shifted - np.log(np.maximum(others, np.finfo(float).tiny))
