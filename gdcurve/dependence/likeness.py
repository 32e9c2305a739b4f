"""How alike the labels of chosen pairs of rows are: 0 for unrelated rows, and 1 for equal ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Bools, Ints

ALIKE = 0.1  # a smaller likeness moves an error by less than the width of its interval
PLAINLY_ALIKE = 0.4
_STANDARD_ERRORS = 4.0  # chance passes this once in 30,000 tries, and a table has many columns
_FEWEST_AGREEMENTS = 3  # beyond chance; one lucky pair of a rare class is many standard errors


class Pairs(NamedTuple):
    """The numbers of the two rows of each pair."""

    first: Ints
    second: Ints

    def where(self, keep: Bools) -> "Pairs":
        return Pairs(self.first[keep], self.second[keep])


@dataclass(frozen=True)
class Likeness:
    value: float
    noise: float  # the most that chance would give

    def exceeds(self, least: float, other: float = 0.0) -> bool:
        """Whether it is above `other` by `least`, and by more than chance."""
        return bool(self.value - max(other, 0.0) >= max(least, self.noise))


def label_likeness(labels: Ints, pairs: Pairs) -> Likeness:
    """Cohen's kappa between the pairs' labels."""
    first, second = labels[pairs.first], labels[pairs.second]
    shares = np.bincount(np.concatenate([first, second])) / max(1, 2 * len(first))
    expected_to_differ = len(first) * (1 - float(shares @ shares))
    if not expected_to_differ:  # no pair, or all are of one class
        return Likeness(float(len(first) > 0), np.inf)
    by_chance = _STANDARD_ERRORS / np.sqrt(len(first))
    noise = max(by_chance, 2 * _FEWEST_AGREEMENTS / expected_to_differ)
    return Likeness(1 - np.count_nonzero(first != second) / expected_to_differ, noise)


def equal_pairs(codes: Ints) -> Pairs:
    """Each row with the next one that has its code. A code of -1 is a gap."""
    order = np.argsort(codes, kind="stable")
    pairs = Pairs(order[:-1], order[1:])
    return pairs.where((codes[pairs.first] == codes[pairs.second]) & (codes[pairs.first] >= 0))


def pairs_apart(codes: Ints, steps: int) -> Pairs:
    """Each row with one whose code is `steps` greater. A code of -1 is a gap."""
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    counts = np.bincount(codes[order])
    starts = np.cumsum(counts) - counts
    own = codes[order[: starts[-steps]]] if steps < len(counts) else codes[:0]
    place = np.arange(len(own)) - starts[own]
    keep = place < counts[own + steps]  # no row serves twice on one side
    return Pairs(order[: len(own)][keep], order[(starts[own + steps] + place)[keep]])
