"""Training sets: m rows drawn uniformly without replacement, given that every class occurs."""

import zlib
from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.subsets import draw_subsets

NEGLIGIBLE = 1e-18


def split_seeds(seed: int, m: int, repeats: range, purpose: str = "split") -> Ints:
    """One seed for each repeat, which depends on nothing but these arguments and its number."""
    stream = np.random.PCG64([seed, m, zlib.crc32(purpose.encode())]).advance(repeats.start)
    return stream.random_raw(len(repeats)).astype(np.uint32)


class Splitter:
    def __init__(self, labels: Ints) -> None:
        self._members = np.argsort(labels, kind="stable")
        self._class_sizes = np.bincount(labels)

    def draw(self, m: int, seeds: Ints) -> Ints:
        """Row numbers, (splits, m), grouped by class."""
        bounds = np.concatenate([[0], np.cumsum(self._class_sizes)])
        chosen = np.empty((len(seeds), m), np.int64)
        weights = _count_weights(tuple(self._class_sizes), m)
        draw_subsets(self._members, bounds, *weights, seeds, chosen)
        return chosen


@lru_cache(maxsize=8)
def _count_weights(class_sizes: tuple[int, ...], m: int) -> tuple[Floats, Ints, Floats, Ints]:
    """The weight of each count of each class, and of each total of the classes after it.

    Counts cₖ ≥ 1 that sum to m have probability ∝ Π C(nₖ, cₖ). Multiplying each factor by oddsᶜ
    changes no probability, and the right odds put m in the bulk, so that the tails can be cut.
    Nothing is redrawn, so a rare class costs no time.
    """
    odds = _odds_for_mean_total(np.array(class_sizes), m)
    own, rest = [], [(np.ones(1), 0)]
    for size in class_sizes:
        counts = np.arange(1, min(size, m) + 1)
        logs = counts * np.log(odds) - gammaln(counts + 1) - gammaln(size - counts + 1)
        own.append(_trimmed(np.exp(logs - logs.max()), 1))
    for weights, least in reversed(own[1:]):
        rest.insert(0, _trimmed(np.convolve(weights, rest[0][0]), least + rest[0][1]))
    return *_padded(own), *_padded(rest)


def _odds_for_mean_total(class_sizes: Ints, m: int) -> float:
    """Odds at which binomial counts, each given that it is positive, sum to m on average."""
    shares = np.geomspace(0.01 / class_sizes.sum(), 1 - 0.01 / class_sizes.sum(), 65)
    for _ in range(4):
        occurs = -np.expm1(np.outer(np.log1p(-shares), class_sizes))
        totals = (np.outer(shares, class_sizes) / occurs).sum(axis=1)
        above = min(max(int(np.searchsorted(totals, m)), 1), 64)
        shares = np.linspace(shares[above - 1], shares[above], 65)
    return shares[0] / (1 - shares[0])


def _trimmed(weights: Floats, least: int) -> tuple[Floats, int]:
    kept = np.flatnonzero(weights > NEGLIGIBLE * weights.max())
    return weights[kept[0] : kept[-1] + 1] / weights.max(), least + int(kept[0])


def _padded(parts: list[tuple[Floats, int]]) -> tuple[Floats, Ints]:
    table = np.zeros((len(parts), max(len(weights) for weights, _ in parts)))
    for row, (weights, _) in zip(table, parts, strict=True):
        row[: len(weights)] = weights
    return table, np.array([least for _, least in parts])
