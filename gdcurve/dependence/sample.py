"""A sample of a table's rows, with every column as it was given, on which the search runs."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints
from gdcurve.datasets.table import Table
from gdcurve.datasets.user.cells import distinct_cells
from gdcurve.datasets.user.columns import DATE, read_column
from gdcurve.datasets.user.dates import moments
from gdcurve.dependence.likeness import Pairs, label_likeness, number_likeness
from gdcurve.errors import GdcurveError

_DATED_BY = 50  # cells, which show whether a column holds dates
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+")


@dataclass(frozen=True)
class Suspect:
    """A column that the split should follow, or perhaps should."""

    name: str
    sure: bool
    reason: str  # a clause, such as "rows with the same patient share their label"
    stays_a_feature: bool = False


class RowSample:
    """The rows come in random order, so that the order of the file says nothing.

    `cells` holds each column's sampled cells, with dates as seconds. `codes` numbers their distinct
    values, in order if they are numbers, with -1 for a gap.
    """

    ROWS = 20_000  # of a million rows in groups of two, this still holds 200 pairs

    def __init__(self, table: Table, columns: pd.DataFrame) -> None:
        self.table, self.columns = table, columns
        count = len(table.labels)
        self.rows = np.random.default_rng(0).choice(count, min(count, self.ROWS), replace=False)
        self.share = len(self.rows) / count
        self.labels = table.labels[self.rows]
        self.cells = dict(columns.take(self.rows).items())
        self.dated = {name for name, column in self.cells.items() if _holds_dates(column)}
        for name in self.dated:
            self.cells[name] = pd.Series(moments(self.cells[name], guess=True))
        self.codes = {name: value_codes(column) for name, column in self.cells.items()}

    def is_number(self, name: str) -> bool:
        return self.cells[name].dtype.kind in "iuf"

    def column_likeness(self, pairs: Pairs) -> pd.Series:
        """For each column that varies among these pairs of places in the sample."""
        pairs, likeness = pairs.thinned(), {}
        numbers = list(filter(self.is_number, self.codes))
        if numbers:
            sides = np.stack([self.codes[name][np.array(pairs)] for name in numbers], axis=2)
            values = number_likeness(*np.where(sides < 0, np.nan, sides))
            likeness = dict(zip(numbers, values, strict=True))
        for name, codes in self.codes.items():
            if not self.is_number(name):
                known = pairs.where((codes[pairs.first] >= 0) & (codes[pairs.second] >= 0))
                kappa = label_likeness(codes, known)
                likeness[name] = kappa.value if np.isfinite(kappa.noise) else np.nan
        return pd.Series(likeness, dtype=float).dropna()


def name_words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD_BREAK.split(name) if word]


def value_codes(column: pd.Series) -> Ints:
    """A number for each distinct value, in the values' order if they are numbers. A gap is -1."""
    if column.dtype.kind in "iuf":
        return pd.factorize(column, sort=True)[0]
    codes, cells = distinct_cells(column)
    return np.where(codes == cells.index(""), -1, codes) if "" in cells else codes


def _holds_dates(column: pd.Series) -> bool:
    with suppress(GdcurveError):  # a dropped column may hold anything
        head = column.head(_DATED_BY)
        return read_column(head, str(column.name), None, chosen=False).kind == DATE
    return False
