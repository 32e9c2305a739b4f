"""Populations of two equally likely classes, whose Bayes error is known exactly.

Within a class the features are normal with variance 1, and every pair has the same correlation.
The class means are ±shift/2 on the informative features, which come first, and 0 on the rest. The
Bernoulli family keeps only the signs.

Features of a kind are exchangeable and the classes mirror each other. So every rule that matters
with unlimited data is a `Rule`: a weight for each kind, through the centre.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import gammaln, log_ndtr, logsumexp, ndtr

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.tally import TIE

_TINY = np.finfo(float).tiny  # stands for 0 where its logarithm is taken
_LEAST_SPREAD = 1e-100  # avoids 0/0 for a rule with no weights, whose error is one half
_NEGLIGIBLE = 1e-30  # pairs of counts with a smaller probability are skipped, for speed
_JITTER = 1e-12  # keeps the covariance invertible when no feature is of the second kind
_SIMPLEX = {"xatol": 1e-8, "fatol": 1e-13}  # near the limit of doubles, as Bayes errors are tiny
_REACH = 9  # standard deviations; a normal has 2e-19 of its mass beyond them
_LONGEST_STEP = 0.25  # standard deviations; a sum on this grid integrates a normal to rounding


class Rule(NamedTuple):
    """A linear score for class 1: the weight of each informative and each other centred feature."""

    informative: float
    other: float


@dataclass(frozen=True)
class Population(ABC):
    features: int
    informative: int
    shift: float
    correlation: float = 0.0

    family: ClassVar[str]

    @property
    def mean_gap(self) -> Floats:
        """Class 1's mean less class 0's, before any signs are taken."""
        return np.where(np.arange(self.features) < self.informative, self.shift, 0.0)

    @property
    def separation(self) -> float:
        """The Mahalanobis distance Δ between the classes, before any signs are taken."""
        return float(np.sqrt(self.informative * self.shift * self._normal_rule().informative))

    def _normal_rule(self, ridge: float = 0.0) -> Rule:
        """(Σ + ridge · I)⁻¹ (μ₁ - μ₀), by the Sherman-Morrison formula."""
        rho, own = self.correlation, 1 - self.correlation + ridge
        common = rho * self.informative / (own + self.features * rho)
        return Rule(self.shift * (1 - common) / own, -self.shift * common / own)

    def class_means(self) -> Floats:
        """Each class's mean of each feature, as (classes, features)."""
        return np.outer([-0.5, 0.5], self.mean_gap)

    def sample(self, rng: np.random.Generator, labels: Ints) -> Floats:
        """A random row from the class of each label, as (labels, features)."""
        values = rng.standard_normal((len(labels), self.features))
        if self.correlation:
            values *= np.sqrt(1 - self.correlation)
            values += np.sqrt(self.correlation) * rng.standard_normal((len(labels), 1))
        values[:, : self.informative] += self.shift * (labels[:, None] - 0.5)
        return values

    def _sums(self, values: Floats) -> tuple[Floats, Floats]:
        return values[:, : self.informative].sum(axis=1), values[:, self.informative :].sum(axis=1)

    def error_of(self, rule: Rule) -> float:
        """The exact error rate of a rule on this population."""
        return self.margin_below(rule, 0.0)

    @property
    @abstractmethod
    def bayes_error(self) -> float:
        """The lowest error rate that any classifier can have."""

    @abstractmethod
    def log_odds(self, values: Floats) -> Floats:
        """The true log-odds of class 1 at each row."""

    @abstractmethod
    def margin_below(self, rule: Rule, level: float) -> float:
        """The probability that the rule's margin for the true class is below `level`.

        A margin equal to `level` counts half.
        """

    @abstractmethod
    def naive_rule(self) -> Rule:
        """Naive Bayes's log-odds, given the true parameters."""

    @abstractmethod
    def fisher_rule(self, ridge: float = 0.0) -> Rule:
        """Linear discriminant analysis, given the true means, and covariance + ridge · I."""

    @abstractmethod
    def logistic_rule(self) -> Rule:
        """Logistic regression with unlimited data, up to a positive factor."""


class Gaussian(Population):
    family = "gaussian"

    @property
    def bayes_error(self) -> float:
        return float(ndtr(-self.separation / 2))

    def log_odds(self, values: Floats) -> Floats:
        return np.dot(self._normal_rule(), self._sums(values))

    def margin_below(self, rule: Rule, level: float) -> float:
        weights = np.repeat(rule, [self.informative, self.features - self.informative])
        return float(ndtr((level - weights @ self.mean_gap / 2) / self._score_sd(weights)))

    def linear_errors(self, weights: Floats, intercepts: Floats) -> Floats:
        """The exact error of each linear fit, from (fits, features) weights and its intercept."""
        spread = np.maximum(self._score_sd(weights), _LEAST_SPREAD)
        lead = weights @ self.mean_gap / 2
        return (ndtr(-(lead + intercepts) / spread) + ndtr(-(lead - intercepts) / spread)) / 2

    def _score_sd(self, weights: Floats) -> Floats:
        own, common = (weights**2).sum(axis=-1), weights.sum(axis=-1) ** 2
        return np.sqrt((1 - self.correlation) * own + self.correlation * common)

    def naive_rule(self) -> Rule:
        return Rule(self.shift, 0.0)

    def fisher_rule(self, ridge: float = 0.0) -> Rule:
        return self._normal_rule(ridge)

    def logistic_rule(self) -> Rule:
        return self._normal_rule()


class Bernoulli(Population):
    """Features are 0 or 1. A row's chance depends only on its number of ones of each kind."""

    family = "bernoulli"

    def class_means(self) -> Floats:
        return ndtr(super().class_means())

    def sample(self, rng: np.random.Generator, labels: Ints) -> Floats:
        return (super().sample(rng, labels) > 0).astype(float)

    @property
    def bayes_error(self) -> float:
        chances = _count_chances(self)
        return float(np.minimum(chances, np.flip(chances)).sum() / 2)

    def log_odds(self, values: Floats) -> Floats:
        logs = self.log_likelihoods(values)
        return logs[1] - logs[0]

    def log_likelihoods(self, values: Floats) -> Floats:
        """log p(row | class), as (classes, rows)."""
        first, second = (total.astype(int) for total in self._sums(values))
        chances = np.maximum(_count_chances(self), _TINY)
        orders = _log_choose(self.informative, first)
        orders += _log_choose(self.features - self.informative, second)
        return np.log([np.flip(chances)[first, second], chances[first, second]]) - orders

    def margin_below(self, rule: Rule, level: float) -> float:
        counts, chances = self._cells()
        gaps = counts @ rule - level
        return float(chances @ np.where(np.abs(gaps) <= TIE, 0.5, gaps < 0))

    def _cells(self) -> tuple[Floats, Floats]:
        """The centred pairs of counts that occur in class 1, and their chances."""
        chances = _count_chances(self)
        occurs = chances > _NEGLIGIBLE
        return np.argwhere(occurs) - (np.array(chances.shape) - 1) / 2, chances[occurs]

    def naive_rule(self) -> Rule:
        return Rule(2 * float(log_ndtr(self.shift / 2) - log_ndtr(-self.shift / 2)), 0.0)

    def fisher_rule(self, ridge: float = 0.0) -> Rule:
        counts, chances = self._cells()
        mean = chances @ counts
        covariance = (counts - mean).T * chances @ (counts - mean)
        # A feature's weight is split between its two 0/1 columns, which halves the ridge.
        covariance += np.diag([self.informative, self.features - self.informative]) * ridge / 2
        return Rule(*np.linalg.solve(covariance + _JITTER * np.eye(2), 2 * mean))

    def logistic_rule(self) -> Rule:
        if not self.correlation:
            return self.naive_rule()
        from scipy.optimize import minimize

        counts, chances = self._cells()

        def log_of_loss(rule: Floats) -> float:
            """The log of the expected loss, which stays steep when the classes barely overlap."""
            losses = np.maximum(np.logaddexp(0, -counts @ rule), _TINY)
            return logsumexp(np.log(losses), b=chances)

        start = np.array(self.fisher_rule())
        start /= max(1.0, np.abs(start).max())
        return Rule(*minimize(log_of_loss, start, method="Nelder-Mead", options=_SIMPLEX).x)


FAMILIES: dict[str, type[Population]] = {"gaussian": Gaussian, "bernoulli": Bernoulli}


@lru_cache(maxsize=4)
def _count_chances(population: Population) -> Floats:
    """In class 1, the chance of each number of ones among the informative and the other features.

    Given the part that all features share, the counts are independent binomials. That part is
    integrated out on a grid finer than the narrowest of them.
    """
    rho, common = population.correlation, np.zeros(1)
    if rho:
        step = min(_LONGEST_STEP, np.sqrt((1 - rho) / (rho * population.features)) / 2)
        common = step * np.arange(-np.ceil(_REACH / step), np.ceil(_REACH / step) + 1)
    density = np.exp(-(common**2) / 2)

    def binomial(size: int, mean: float) -> Floats:
        ones = np.arange(size + 1)[:, None]
        z = (mean + np.sqrt(rho) * common) / np.sqrt(1 - rho)
        return np.exp(_log_choose(size, ones) + ones * log_ndtr(z) + (size - ones) * log_ndtr(-z))

    first = binomial(population.informative, population.shift / 2)
    second = binomial(population.features - population.informative, 0.0)
    return first * (density / density.sum()) @ second.T


def _log_choose(size: int, chosen: Ints) -> Floats:
    return gammaln(size + 1) - gammaln(chosen + 1) - gammaln(size - chosen + 1)
