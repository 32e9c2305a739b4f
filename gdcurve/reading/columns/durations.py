"""A column of durations or of times of day, such as 2 days 06:00:00 or 3:15 PM, in seconds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.reading.cells import MOST, cell_text, distinct_cells
from gdcurve.reading.columns.base import Column, Values
from gdcurve.reading.columns.dates import DAY, HOUR

_CLOCK = re.compile(r"(?i)(-?)(\d{1,9}):(\d\d(?:\.\d+)?)(?::(\d\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)?")
# One number with a unit, as in 3 weeks, is a number with a word.
_SEVERAL_UNITS = re.compile(r"(?i)\d:\d\d|^-?P[T\d]|\d ?[dhm][a-z]*,? ?\d")


@dataclass(frozen=True)
class Duration(Column):
    in_minutes: bool = False  # 45:10 is minutes and seconds, and not hours and minutes
    is_clock: bool = False  # all are within one day, and so may be times of day
    typical: float = 0  # the median, which puts a row's times of day in order

    @classmethod
    def learn(cls, cells: pd.Series) -> tuple[Self, Values]:
        distinct = distinct_cells(cells)[1] if cells.dtype.kind == "O" else ()
        clocks = filter(None, (_CLOCK.fullmatch(cell_text(cell)) for cell in distinct))
        column = cls(in_minutes=any(not c[4] and int(c[2]) * HOUR > DAY for c in clocks))
        values = column.read(cells)
        known = pd.Series(values.keys).dropna()
        is_clock = not column.in_minutes and bool(known.between(0, DAY).all())
        return replace(column, is_clock=is_clock, typical=known.median()), values

    def read(self, cells: pd.Series) -> Values:
        if cells.dtype.kind == "m":
            seconds = cells.dt.total_seconds().to_numpy(np.float64)
        else:
            rows, distinct = distinct_cells(cells)
            seconds = self._seconds(list(map(cell_text, distinct)))[rows]
        return Values(seconds, [seconds])

    def number_names(self, name: str) -> list[str]:
        return [name]

    def _seconds(self, cells: Sequence[str]) -> Floats:
        seconds = np.full(len(cells), np.nan)
        for index, cell in enumerate(cells):
            if clock := _CLOCK.fullmatch(cell):
                sign, first, second, third, half = clock.groups()
                hours = int(first) % 12 + 12 * (half.lower() == "p") if half else int(first)
                size = HOUR * hours + 60 * float(second) + float(third or 0)
                size /= 60 if self.in_minutes and not third else 1
                seconds[index] = -size if sign else size
            elif not cell.lstrip("-").replace(".", "").isdigit():  # pandas takes those for ns
                length = pd.to_timedelta(cell, errors="coerce")
                seconds[index] = np.nan if pd.isna(length) else length.total_seconds()
        return seconds


def looks_like_durations(cells: Sequence[str]) -> bool:
    """Whether these cells, none of them missing, are durations or times of day."""
    if not any(map(_SEVERAL_UNITS.search, cells)):
        return False
    return bool(np.isfinite(Duration()._seconds(cells)).mean() >= MOST)
