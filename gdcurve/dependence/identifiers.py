"""Finds a unit inside an identifier, as the patient P01 is in rec_P01_3."""

from collections.abc import Iterator

import pandas as pd

from gdcurve.dependence.groups import group_numbers, is_a_unit
from gdcurve.dependence.sample import RowSample

# A last part that holds a digit, with the sign before it and any file extension after it.
_LAST_PART = r"[-_./:#][A-Za-z]*\d[^\W_]*(?:\.[A-Za-z]\w{1,3})?$"
_MOST_PARTS = 3  # that are cut off, as for a trial, a session and a day
_LONGEST = 200  # characters
_EXAMINED_CELLS = 200
_MOST = 0.9  # of those cells must have a last part
_FEWEST = 8  # different starts


def find_unit_in_identifier(sample: RowSample) -> pd.Series | None:
    """The start of each row's identifier, if that is a unit, under the identifier's name."""
    for name, codes in sample.codes.items():
        if sample.is_number(name) or codes.max() + 1 <= len(codes) / 2:
            continue
        for parts in sorted(_telling_cuts(sample.cells[name]), reverse=True):  # the largest first
            starts = _cut(sample.columns[name], parts)
            if is_a_unit(RowSample(sample.table, sample.columns.assign(**{name: starts})), name):
                # A row without an identifier is a group of its own.
                is_gap = group_numbers(starts) < 0
                return starts.mask(is_gap, [f"row {row + 1}" for row in range(len(starts))])
    return None


def _telling_cuts(cells: pd.Series) -> Iterator[int]:
    """The numbers of last parts without which the cells repeat, and yet have many values."""
    for parts in range(1, _MOST_PARTS + 1):
        some = _cut(cells.head(_EXAMINED_CELLS), parts - 1)
        if some.str.len().max() > _LONGEST or some.str.contains(_LAST_PART).mean() < _MOST:
            return
        if _FEWEST <= _cut(cells, parts).nunique() < len(cells):
            yield parts


def _cut(cells: pd.Series, parts: int) -> pd.Series:
    cells = cells.astype("string").fillna("").str.strip()
    for _ in range(parts):
        cells = cells.str.replace(_LAST_PART, "", regex=True)
    return cells
