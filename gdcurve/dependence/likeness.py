"""How alike chosen pairs of rows are.

Likeness is 1 - (how much the pairs differ) / (how much random pairs of the same rows differ):
0 for unrelated rows and 1 for equal ones. For labels and levels that is Cohen's kappa, and for
numbers the correlation of their ranks.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints

ALIKE = 0.1  # a smaller likeness moves an error by less than the width of its interval
STANDARD_ERRORS = 4.0  # chance passes this once in 30,000 tries, and a table has many columns
COLUMN_PAIRS = 1000  # enough to tell a column's likeness to 0.03
_FEWEST_AGREEMENTS = 3  # beyond chance; one lucky pair of a rare class is many standard errors


class Pairs(NamedTuple):
    """The numbers of the two rows of each pair."""

    first: Ints
    second: Ints

    def where(self, keep: np.ndarray | slice) -> "Pairs":
        return Pairs(self.first[keep], self.second[keep])

    def thinned(self) -> "Pairs":
        """As many as it takes to judge a column."""
        return self.where(slice(None, None, max(1, len(self.first) // COLUMN_PAIRS)))


@dataclass(frozen=True)
class Likeness:
    value: float
    noise: float  # the most that chance would give

    def exceeds(self, least: float, other: float = 0.0) -> bool:
        """Whether it is above `other` by `least`, and by more than chance."""
        return bool(self.value - max(other, 0.0) >= max(least, self.noise))


def label_likeness(labels: Ints, pairs: Pairs) -> Likeness:
    """Cohen's kappa between the pairs' labels, or between any levels that are numbered from 0."""
    first, second = labels[pairs.first], labels[pairs.second]
    shares = np.bincount(np.concatenate([first, second])) / max(1, 2 * len(first))
    expected_to_differ = len(first) * (1 - float(shares @ shares))
    if not expected_to_differ:  # no pair, or all are of one class
        return Likeness(float(len(first) > 0), np.inf)
    by_chance = STANDARD_ERRORS / np.sqrt(len(first))
    noise = max(by_chance, 2 * _FEWEST_AGREEMENTS / expected_to_differ)
    return Likeness(1 - np.count_nonzero(first != second) / expected_to_differ, noise)


def number_likeness(first: Floats, second: Floats) -> Floats:
    """For each column of two arrays (pairs, columns). NaN for a column that does not vary."""
    gaps = np.isnan(first) | np.isnan(second)
    both = pd.DataFrame(np.where(np.r_[gaps, gaps], np.nan, np.r_[first, second]))
    ranks = both.rank()
    differences = ranks.diff(len(first))
    return (1 - (differences**2).mean() / (2 * ranks.var(ddof=0))).to_numpy()


def equal_pairs(codes: Ints) -> Pairs:
    """Each row with the next one that has its code. A code of -1 is a gap."""
    order = np.argsort(_narrow(codes), kind="stable")
    pairs = Pairs(order[:-1], order[1:])
    return pairs.where((codes[pairs.first] == codes[pairs.second]) & (codes[pairs.first] >= 0))


def pairs_apart(codes: Ints, steps: int) -> Pairs:
    """Each row with one whose code is `steps` greater. A code of -1 is a gap."""
    order = np.argsort(_narrow(codes), kind="stable")[np.count_nonzero(codes < 0) :]
    counts = np.bincount(codes[order])
    starts = np.cumsum(counts) - counts
    own = codes[order[: starts[-steps]]] if steps < len(counts) else codes[:0]
    place = np.arange(len(own)) - starts[own]
    keep = place < counts[own + steps]  # no row serves twice on one side
    return Pairs(order[: len(own)][keep], order[(starts[own + steps] + place)[keep]])


def _narrow(codes: Ints) -> np.ndarray:
    """numpy sorts 16-bit integers several times as fast."""
    return codes.astype(np.int16) if codes.max() < 2**15 else codes
