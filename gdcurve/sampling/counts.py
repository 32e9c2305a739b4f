"""How many rows of each class a training set has, given that it has at least one of each.

Counts cₖ ≥ 1 that sum to m have probability ∝ Π C(nₖ, cₖ). Multiplying each factor by oddsᶜ changes
no probability, and the right odds put m in the bulk, so that the tails can be cut. Nothing is
redrawn, so a rare class costs no time.
"""

from bisect import bisect
from functools import lru_cache

import numpy as np
from scipy.special import expit, gammaln, log_expit

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.subsets import CountWeights

NEGLIGIBLE = 1e-18  # a weight below this share of the largest is never drawn
LARGEST_LOG_ODDS = 20.0  # enough to take all rows but one, or just one of each class
ODDS_STEP = 2.0**-11  # in log odds; it moves the mean total by under a standard deviation
Weights = tuple[Floats, int]  # of consecutive counts, and the first of those


@lru_cache(maxsize=512)
def count_weights(class_sizes: tuple[int, ...], m: int, spared: int) -> CountWeights:
    """`spared` rows of each class are left for testing, if it has more than that."""
    own = _own_weights(class_sizes, m, spared)
    return CountWeights(*_padded(own), *_padded(_running_totals(own[::-1])[::-1]))


@lru_cache(maxsize=512)
def expected_counts(class_sizes: tuple[int, ...], m: int, spared: int) -> Floats:
    own = _own_weights(class_sizes, m, spared)
    if all(least > 1 for _, least in own):  # no class is ever at risk of being left out
        return m * np.array(class_sizes) / sum(class_sizes)
    means = []
    earlier, later = _running_totals(own), _running_totals(own[::-1])[::-1]
    for (weights, least), before, after in zip(own, earlier, later, strict=True):
        others, fewest = _sum_of(before, after)
        counts = least + np.arange(len(weights))
        chances = np.interp(m - counts - fewest, np.arange(len(others)), others, left=0, right=0)
        means.append(np.average(counts, weights=weights * chances))
    return np.array(means)


def _own_weights(class_sizes: tuple[int, ...], m: int, spared: int) -> list[Weights]:
    log_odds, own = _log_odds_for_mean_total(np.array(class_sizes), m, spared), []
    for size in class_sizes:
        counts = np.arange(1, min(max(size - spared, 1), m) + 1)
        logs = counts * log_odds - gammaln(counts + 1) - gammaln(size - counts + 1)
        own.append(_trimmed(np.exp(logs - logs.max()), 1))
    return own


def _log_odds_for_mean_total(sizes: Ints, m: int, spared: int) -> float:
    """Odds at which binomial counts, each given that it is allowed, sum to m on average."""

    def mean_total(step: int) -> float:
        share = expit(step * ODDS_STEP)
        not_all = -np.expm1(sizes * log_expit(step * ODDS_STEP)) if spared else 1
        none = np.exp(sizes * log_expit(-step * ODDS_STEP))
        free = sizes > spared + 1  # the others give one row, whatever the odds
        means = (sizes * (share - 1 + not_all))[free] / (not_all - none)[free]
        return means.sum() + np.count_nonzero(~free)

    steps = range(-int(LARGEST_LOG_ODDS / ODDS_STEP), int(LARGEST_LOG_ODDS / ODDS_STEP))
    return (steps.start + bisect(steps, float(m), key=mean_total)) * ODDS_STEP


def _running_totals(own: list[Weights]) -> list[Weights]:
    """For each class, the weights of the total of the classes before it."""
    totals: list[Weights] = [(np.ones(1), 0)]
    for weights in own[:-1]:
        totals.append(_sum_of(totals[-1], weights))
    return totals


def _sum_of(first: Weights, second: Weights) -> Weights:
    return _trimmed(np.convolve(first[0], second[0]), first[1] + second[1])


def _trimmed(weights: Floats, least: int) -> Weights:
    kept = np.flatnonzero(weights > NEGLIGIBLE * weights.max())
    return weights[kept[0] : kept[-1] + 1] / weights.max(), least + int(kept[0])


def _padded(parts: list[Weights]) -> tuple[Floats, Ints]:
    table = np.zeros((len(parts), max(len(weights) for weights, _ in parts)))
    for row, (weights, _) in zip(table, parts, strict=True):
        row[: len(weights)] = weights
    return table, np.array([least for _, least in parts])
