"""A sample of a table's rows, and how alike chosen pairs of them are.

Likeness is 1 - (how much the pairs differ) / (how much random pairs of the same rows differ):
0 for unrelated rows and 1 for equal ones. For labels and levels that is Cohen's kappa, and for
numbers the correlation of their ranks.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.user.cells import distinct_cells
from gdcurve.datasets.user.columns import DATE, read_column
from gdcurve.datasets.user.dates import moments
from gdcurve.errors import GdcurveError

ALIKE = 0.1  # a smaller likeness moves an error by less than the width of its interval
STANDARD_ERRORS = 4.0  # chance passes this once in 30,000 tries, and a table has many columns
_FEWEST_AGREEMENTS = 3  # beyond chance; one lucky pair of a rare class is many standard errors
_DATED_BY = 50  # cells, which show whether a column holds dates
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+")


class Pairs(NamedTuple):
    """Places in the sample."""

    first: Ints
    second: Ints

    def where(self, keep: np.ndarray) -> "Pairs":
        return Pairs(self.first[keep], self.second[keep])


@dataclass(frozen=True)
class Likeness:
    value: float
    noise: float  # the most that chance would give

    def exceeds(self, least: float, other: float = 0.0) -> bool:
        """Whether it is above `other` by `least`, and by more than chance."""
        return self.value - max(other, 0.0) >= max(least, self.noise)


@dataclass(frozen=True)
class Suspect:
    """A column that the split should follow, or perhaps should."""

    name: str
    sure: bool
    reason: str  # a clause


class RowSample:
    """The rows come in random order, so that the order of the file says nothing."""

    ROWS = 20_000  # of a million rows in groups of two, this still holds 200 pairs
    COLUMN_PAIRS = 1000  # enough to tell a column's likeness to 0.03

    def __init__(self, columns: pd.DataFrame, labels: Ints, rows: Ints) -> None:
        self._whole = columns, labels
        self.rows, self.share = rows, len(rows) / len(labels)
        self.cells = dict(columns.take(rows).items())
        self.dated = {name for name, column in self.cells.items() if _holds_dates(column)}
        for name in self.dated:
            self.cells[name] = pd.Series(moments(self.cells[name], guess=True))
        self.codes = {name: _codes(column) for name, column in self.cells.items()}

    @classmethod
    def of(cls, columns: pd.DataFrame, labels: Ints) -> Self:
        rng = np.random.default_rng(0)
        return cls(columns, labels, rng.choice(len(labels), min(len(labels), cls.ROWS), False))

    def with_next_rows(self, name: str) -> tuple["RowSample", Pairs]:
        """Pairs of rows that follow each other in the file, and differ in this column."""
        columns, labels = self._whole
        rows = self.rows[self.rows + 1 < len(labels)][: self.ROWS // 2]
        both = RowSample(columns, labels, np.r_[rows, rows + 1])
        first, second = np.split(both.codes[name], 2)
        return both, Pairs(*np.split(np.arange(2 * len(rows)), 2)).where(first != second)

    def adjacent(self, name: str, pairs: Pairs) -> float:
        """How many of these pairs of equal values have only that value between them in the file."""
        step = max(1, len(pairs.first) // self.COLUMN_PAIRS)
        first, second = (self.rows[side[::step]] for side in pairs)
        column = self._whole[0][name]
        own, between = np.split(_codes(column.take(np.r_[first, (first + second) // 2])), 2)
        return float(np.mean(own == between))

    def is_number(self, name: str) -> bool:
        return self.cells[name].dtype.kind in "iuf"

    def label_likeness(self, pairs: Pairs) -> Likeness:
        return label_likeness(self._whole[1][self.rows], pairs)

    def column_likeness(self, pairs: Pairs) -> pd.Series:
        """For each column that varies."""
        step = max(1, len(pairs.first) // self.COLUMN_PAIRS)
        likeness = {}
        for name, codes in self.codes.items():
            ranked = self.is_number(name)
            values = self._ranks[name] if ranked else codes
            both = np.stack([values[side[::step]] for side in pairs])
            first, second = both = both[:, (both >= 0).all(axis=0)]
            if both.size and both.min() < both.max():
                likeness[name] = 1 - (
                    np.mean((first - second) ** 2) / (2 * both.var())
                    if ranked
                    else np.mean(first != second) / _chance_to_differ(both.ravel().astype(np.intp))
                )
        return pd.Series(likeness, dtype=float)

    @cached_property
    def _ranks(self) -> dict[str, Floats]:
        ranks = {}
        for name in filter(self.is_number, self.codes):
            counts = np.bincount(self.codes[name] + 1)
            ranks[name] = np.r_[-1, (np.cumsum(counts) - counts / 2)[1:]][self.codes[name] + 1]
        return ranks


def label_likeness(labels: Ints, pairs: Pairs) -> Likeness:
    first, second = labels[pairs.first], labels[pairs.second]
    expected = len(first) * _chance_to_differ(np.concatenate([first, second]))
    if not expected:  # no pair, or all are of one class
        return Likeness(float(len(first) > 0), np.inf)
    noise = max(STANDARD_ERRORS / np.sqrt(len(first)), 2 * _FEWEST_AGREEMENTS / expected)
    return Likeness(1 - np.count_nonzero(first != second) / expected, noise)


def equal_pairs(codes: Ints) -> Pairs:
    """Each row with the next one that has its code."""
    order = np.argsort(_narrow(codes), kind="stable")
    pairs = Pairs(order[:-1], order[1:])
    return pairs.where((codes[pairs.first] == codes[pairs.second]) & (codes[pairs.first] >= 0))


def pairs_apart(codes: Ints, steps: int) -> Pairs:
    """Each row with one whose value is `steps` further on among the sorted values."""
    order = np.argsort(_narrow(codes), kind="stable")[np.count_nonzero(codes < 0) :]
    counts = np.bincount(codes[order])
    starts = np.cumsum(counts) - counts
    own = codes[order[: starts[-steps]]] if steps < len(counts) else codes[:0]
    place = np.arange(len(own)) - starts[own]
    keep = place < counts[own + steps]  # no row serves twice on one side
    return Pairs(order[: len(own)][keep], order[(starts[own + steps] + place)[keep]])


def name_words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD_BREAK.split(name) if word]


def _holds_dates(column: pd.Series) -> bool:
    with suppress(GdcurveError):  # a dropped column may hold anything
        head = column.head(_DATED_BY)
        return read_column(head, str(column.name), None, chosen=False).kind == DATE
    return False


def _codes(column: pd.Series) -> Ints:
    """Numbers are numbered in their order. A gap is -1."""
    if column.dtype.kind in "iuf":
        return pd.factorize(column, sort=True)[0]
    codes, cells = distinct_cells(column)
    return np.where(codes == cells.index(""), -1, codes) if "" in cells else codes


def _chance_to_differ(codes: Ints) -> float:
    return 1 - float(np.sum((np.bincount(codes) / max(1, len(codes))) ** 2))


def _narrow(codes: Ints) -> np.ndarray:
    """numpy sorts 16-bit integers several times as fast."""
    return codes.astype(np.int16) if codes.max() < 2**15 else codes
