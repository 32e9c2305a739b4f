"""A column of dates. Its features are the parts of the calendar that come round again.

How late a date is gives no feature: under a split by row it would let a model learn from the rows
just after a test row, and new rows lie beyond its range.
"""

import calendar
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Self

import numpy as np
import pandas as pd
from dateutil import parser

from gdcurve.arrays import Floats
from gdcurve.errors import GdcurveError
from gdcurve.reading.cells import MOST, cell_text, distinct_cells
from gdcurve.reading.columns.base import Column, Values
from gdcurve.reading.columns.categories import Category

REMEDY = "Write them as year-month-day."
HOUR, DAY = 3600, 86400  # seconds
_LONGEST = 50  # characters, with a weekday, a month and a time zone in full
_EPOCH = datetime(1970, 1, 1)
# A cell is parsed with each default. The fields that then differ are those that it leaves out.
_DEFAULTS = (datetime(4, 1, 1), datetime(8, 3, 3))
_DAY_AND_MONTH = re.compile(r"(\d\d?) ?[-/.] ?(\d\d?) ?[-/.] ?\d\d")
_FULL_YEAR = re.compile(r"(?<!\d)(?:1[6-9]|2[01])\d\d")
_MINUTES = re.compile(r"(?<=\d):([0-5]\d)(?::(\d\d(?:\.\d+)?))?")
_WITHOUT_ZONE = r"\d{4}[-/]?\d\d[-/]?\d\d(?:[ T][\d:.]+)?Z?"
_RESPELT = str.maketrans({"年": "-", "月": "-", "日": " "})
_OTHER_MONTHS = (  # German, French and Spanish
    *("januar janvier janv ene", "februar février févr fév", "märz mär mars", "avril avr abr"),
    *("mai", "juni juin", "juli juillet juil", "août ago", "septembre", "oktober okt octobre"),
    *("novembre", "dezember dez décembre déc dic"),
)


class _Calendar(parser.parserinfo):
    MONTHS = [
        (*english, *others.split())
        for english, others in zip(parser.parserinfo.MONTHS, _OTHER_MONTHS, strict=True)
    ]


_PARSER = parser.parser(_Calendar())


@dataclass(frozen=True)
class Date(Column):
    """Its keys are seconds since 1970 in UTC. Its features go by the local time, as written."""

    unit: str | None = None  # in which numbers count: D for a spreadsheet's days, or Unix s or ms
    day_first: bool | None = None  # None if no training cell is written like 31/12/2020
    cycles: dict[str, Category] = field(default_factory=dict)  # the weekday and month, if they vary
    has_clock: bool = False  # the time of day varies
    typical: float = 0  # the median, which puts a row's dates in order
    doubt: str | None = None  # why the dates cannot be read for sure; then they give no feature

    @classmethod
    def learn(cls, cells: pd.Series, unit: str | None = None) -> tuple[Self, Values]:
        column = cls(unit)
        orders, examples = _possible_orders(cells)
        if examples:
            column = replace(column, day_first=orders == [True])
        if examples and len(orders) != 1:
            column = replace(column, doubt=_doubt(orders, examples))
        moments, local = column._seconds(cells)
        if np.isnan(moments).all():
            column = replace(column, doubt="have no year")
        if column.doubt:
            other, _ = replace(column, day_first=True)._seconds(cells)
            in_order = orders and np.array_equal(*np.argsort([moments, other], kind="stable"))
            return column, Values(moments if in_order else np.full(len(cells), np.nan))
        cycles = {
            name: Category.learn(part, "declared")[0]
            for name, part in _cycles(local).items()
            if part.nunique() > 1
        }
        has_clock = bool(np.nanmin(local % DAY) < np.nanmax(local % DAY))
        column = replace(column, cycles=cycles, has_clock=has_clock, typical=np.nanmedian(moments))
        return column, column._values(moments, local)

    def read(self, cells: pd.Series) -> Values:
        """The training cells say whether the day is first. If they do not, these cells must."""
        orders, examples = _possible_orders(cells)
        if self.day_first is not None:
            orders = [order for order in orders if order == self.day_first]
        if examples and len(orders) != 1:
            doubt = _doubt(orders, examples)
            raise GdcurveError(f"Column {cells.name!r} has dates that {doubt}. {REMEDY}")
        return self._values(*replace(self, day_first=orders == [True])._seconds(cells))

    def number_names(self, name: str) -> list[str]:
        return [f"{name} (time of day)"] if self.has_clock else []

    def level_names(self, name: str) -> dict[str, tuple[str, ...]]:
        return {f"{name} ({cycle})": category.levels for cycle, category in self.cycles.items()}

    def _values(self, moments: Floats, local: Floats) -> Values:
        parts = _cycles(local)
        codes = [category.codes(parts[name]) for name, category in self.cycles.items()]
        return Values(moments, [local % DAY] if self.has_clock else [], codes)

    def _seconds(self, cells: pd.Series) -> tuple[Floats, Floats]:
        """Seconds since 1970, in UTC and in local time. They are NaN for what is no date."""
        if cells.dtype.kind == "M":
            return _since_1970(cells), _since_1970(cells.dt.tz_localize(None))
        rows, distinct = distinct_cells(cells)
        text = pd.Series(map(cell_text, distinct), dtype=str)
        plain = text.where(text.str.fullmatch(_WITHOUT_ZONE))  # which pandas reads much faster
        local = _since_1970(pd.to_datetime(plain, format="ISO8601", errors="coerce", utc=True))
        if self.unit:
            counts = pd.to_numeric(text, errors="coerce").to_numpy(np.float64)
            origin = (datetime(1899, 12, 30) - _EPOCH).total_seconds() if self.unit == "D" else 0
            seconds = origin + counts * {"D": DAY, "s": 1, "ms": 1e-3}[self.unit]
            local = np.where(np.isnan(seconds), local, np.round(seconds, 3))
        offsets, rest = np.zeros(len(text)), np.isnan(local)
        if rest.any():
            local[rest], offsets[rest] = np.array(list(_parsed(text[rest], self.day_first))).T
        return (local - offsets)[rows], local[rows]


def looks_like_dates(cells: Sequence[str]) -> bool:
    """Whether these cells, none of them missing, are dates."""
    return len(cells) > 0 and sum(map(_is_date, cells)) >= MOST * len(cells)


def _cycles(local: Floats) -> dict[str, pd.Series]:
    gaps = ~(np.abs(local) < 1e12)  # beyond that, it is no date of ours
    days = (np.where(gaps, 0, local) // DAY).astype("datetime64[D]")
    weekdays = (days.astype(int) + calendar.THURSDAY) % 7
    months = days.astype("datetime64[M]").astype(int) % 12
    names = {"weekday": (weekdays, _Calendar.WEEKDAYS), "month": (months, _Calendar.MONTHS)}
    return {
        cycle: pd.Series(
            pd.Categorical.from_codes(np.where(gaps, -1, codes), [n[0] for n in all_names])
        )
        for cycle, (codes, all_names) in names.items()
    }


def _since_1970(moments: pd.Series) -> Floats:
    elapsed = pd.to_datetime(moments, utc=True) - pd.Timestamp("1970", tz="UTC").as_unit("s")
    return elapsed.dt.total_seconds().to_numpy(np.float64, copy=True)


def _possible_orders(cells: pd.Series) -> tuple[list[bool], str]:
    """The values of `day_first` that fit every cell, and the cells that decide it, if any do."""
    distinct = distinct_cells(cells)[1] if cells.dtype.kind == "O" else ()
    found = [match for cell in distinct if (match := _DAY_AND_MONTH.match(str(cell).strip()))]
    if not (found := [match for match in found if int(match[1]) != int(match[2])]):
        return [], ""
    first, second = (max(found, key=lambda match: int(match[part])) for part in (1, 2))
    month_if = {False: int(first[1]), True: int(second[2])}
    orders = [day_first for day_first, month in month_if.items() if month <= 12]
    return orders, " and ".join(dict.fromkeys(repr(match.string) for match in (first, second)))


def _doubt(orders: list[bool], examples: str) -> str:
    if orders:
        return f"could have the day or the month first, such as {examples}"
    return f"do not have the day and the month in the same order as others, such as {examples}"


def _parsed(cells: Iterable[str], day_first: bool | None) -> Iterable[tuple[float, float]]:
    """Each cell's local time and its zone's offset, in seconds.

    dateutil is slow, so it reads each hour once, and the minutes are added afterwards.
    """
    parse = cache(partial(_parse, default=_DEFAULTS[0], day_first=bool(day_first)))
    for cell in cells:
        clock = _MINUTES.search(cell)
        moment = parse(_MINUTES.sub(":00", cell, count=1))
        if moment is None or moment.year == _DEFAULTS[0].year:  # Jan-19 may be a day or a year
            yield np.nan, 0
            continue
        local = (moment.replace(tzinfo=None) - _EPOCH).total_seconds()
        local += 60 * int(clock[1]) + float(clock[2] or 0) if clock else 0
        yield local, (moment.utcoffset() or timedelta()).total_seconds()


def _parse(cell: str, default: datetime, day_first: bool = False) -> datetime | None:
    if len(cell) > _LONGEST or re.fullmatch(r"\D*|\d*(?:\.\d*)?", cell):
        return None
    try:
        moment = _PARSER.parse(
            cell.translate(_RESPELT).strip("- ").upper(),
            default,
            dayfirst=day_first and not _FULL_YEAR.match(cell),
            tzinfos=lambda _, offset: offset or 0,  # a zone known only by name counts as UTC
        )
        moment.utcoffset()  # an offset of a day or more fails only here
    except (ValueError, ArithmeticError):
        return None
    return moment


def _is_date(cell: str) -> bool:
    """dateutil also reads 10-14, May and 3.5, so a date must spell out its month and its year."""
    one, other = (_parse(cell, default) for default in _DEFAULTS)
    if one is None or other is None:
        return False
    if one.month == other.month and any(map(str.isalpha, cell)):
        return True
    full_date = one.date() == other.date() and f"{one.year % 100:02}" in cell
    monthly = (one.year, one.month) == (other.year, other.month) and _FULL_YEAR.search(cell)
    return bool(full_date or monthly)
