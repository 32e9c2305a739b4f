"""Dates and clock times in text. dateutil reads them, and the column shows if the day is first."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from dateutil import parser

from gdcurve.arrays import Floats
from gdcurve.errors import GdcurveError

_SAMPLE = 50
_MOST = 0.8  # of the cells: a column of dates may also hold a few words, such as "ongoing"
_LONGEST = 50  # characters, with a weekday, a month and a time zone in full
# A cell is parsed with each default. The fields that then differ are those that it leaves out.
_DEFAULTS = (datetime(4, 1, 1), datetime(8, 3, 3, 3, 3))
_DAY_AND_MONTH = re.compile(r"(\d\d?) ?[-/.] ?(\d\d?) ?[-/.] ?\d\d")
_FULL_YEAR = re.compile(r"(?<!\d)(?:1[6-9]|2[01])\d\d")
_CLOCK = re.compile(r"\d\d?:\d\d")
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


def looks_like_dates(cells: Sequence[str]) -> bool:
    """Whether these cells, none of them missing, are dates or clock times."""
    sample = cells[:_SAMPLE]
    return len(sample) > 0 and sum(map(_is_date, sample)) >= _MOST * len(sample)


def moments(column: pd.Series, *, guess: bool = False) -> Floats:
    """A number for each cell that puts the rows in order of time, or NaN if it is no time.

    With `guess`, dates that could have the day or the month first raise no error.
    """
    if column.dtype.kind == "M":
        return _to_seconds(column)
    if column.dtype.kind in "iuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    if getattr(column.dtype, "ordered", False):
        return np.where(column.isna(), np.nan, column.cat.codes)
    text = column.astype("string").fillna("")
    filled = text.iloc[:: 1 + len(text) // (20 * _SAMPLE)].str.strip()
    if looks_like_dates(filled[filled != ""].tolist()):
        return parse_dates(text, str(column.name), guess=guess)
    return pd.to_numeric(text, errors="coerce").to_numpy(np.float64, na_value=np.nan)


def parse_dates(cells: Sequence[str], name: str, *, guess: bool = False) -> Floats:
    """Seconds since 1970, and NaN for what is no date. Cells whose order depends on how
    01/02/2020 is read are refused, unless a `guess` will do."""
    text = pd.Series(cells, dtype=object)
    seconds = _in_format(text, "ISO8601")
    if not (rest := np.isnan(seconds)).any():
        return seconds
    codes, distinct = pd.factorize(text[rest])
    others = pd.Series(distinct, dtype=object).str.strip()
    orders, example = _orders(others)
    readings = []
    for day_first in (orders or [False])[: 1 if guess else 2]:
        seconds[rest] = _read(others, day_first)[codes]
        readings.append(np.argsort(seconds, kind="stable"))
    if guess or (orders and np.array_equal(readings[0], readings[-1])):
        return seconds
    trouble = "could have the day or the month first" if orders else "are not all in one order"
    raise GdcurveError(
        f"The dates in {name!r}, such as {example}, {trouble}. "
        "Write them as year-month-day, or split by row with --time none."
    )


def _to_seconds(moments: pd.Series) -> Floats:
    elapsed = pd.to_datetime(moments, utc=True) - pd.Timestamp("1970", tz=UTC).as_unit("s")
    return elapsed.dt.total_seconds().to_numpy(np.float64, copy=True)


def _in_format(text: pd.Series, form: str) -> Floats:
    return _to_seconds(pd.to_datetime(text, format=form, errors="coerce", utc=True))


def _orders(cells: pd.Series) -> tuple[list[bool], str]:
    """The values of `day_first` that fit every cell, and the cells that decide it."""
    found = [match for cell in cells if (match := _DAY_AND_MONTH.match(cell))]
    if not found:
        return [False], ""
    first, second = (max(found, key=lambda match: int(match[part])) for part in (1, 2))
    month_if = {False: int(first[1]), True: int(second[2])}
    orders = [day_first for day_first, month in month_if.items() if month <= 12]
    return orders, " and ".join(dict.fromkeys(repr(match.string) for match in (first, second)))


def _read(cells: pd.Series, day_first: bool) -> Floats:
    """Seconds since 1970. pandas, which is faster, reads the cells in the first one's format."""
    numbers = re.fullmatch(r"\d\d?([-/.])\d\d?\1\d{4}( \d\d?:\d\d)?(:\d\d)?", cells.iloc[0])
    seconds = np.full(len(cells), np.nan)
    if numbers:
        day = numbers[1].join(["%d", "%m", "%Y"] if day_first else ["%m", "%d", "%Y"])
        clock = (" %H:%M" if numbers[2] else "") + (":%S" if numbers[3] else "")
        seconds = _in_format(cells, day + clock)
    rest = np.isnan(seconds)
    seconds[rest] = [_seconds(cell, day_first) for cell in cells[rest]]
    return seconds


def _parse(cell: str, default: datetime, day_first: bool = False) -> datetime | None:
    if len(cell) > _LONGEST:
        return None
    try:
        return _PARSER.parse(
            cell.translate(_RESPELT).strip("- ").upper(),
            default,
            dayfirst=day_first and not _FULL_YEAR.match(cell),
            tzinfos=lambda _, offset: offset or 0,  # a zone known only by name counts as UTC
        )
    except (ValueError, ArithmeticError):
        return None


def _seconds(cell: str, day_first: bool) -> float:
    moment = _parse(cell, _DEFAULTS[0], day_first)
    if moment is None or (moment.year == _DEFAULTS[0].year and not _CLOCK.match(cell)):
        return np.nan  # Jan-19 may be a day or a year
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _is_date(cell: str) -> bool:
    """dateutil also reads 10-14, May and 3.5, so a date must spell out its month and its year."""
    if re.fullmatch(r"\D*|\d*(?:\.\d*)?", cell):
        return False
    one, other = (_parse(cell, default) for default in _DEFAULTS)
    if one is None or other is None:
        return False
    if _CLOCK.search(cell):
        return one.minute == other.minute
    if one.month == other.month and any(map(str.isalpha, cell)):
        return True
    full_date = one.date() == other.date() and f"{one.year % 100:02}" in cell
    monthly = (one.year, one.month) == (other.year, other.month) and _FULL_YEAR.search(cell)
    return bool(full_date or monthly)
