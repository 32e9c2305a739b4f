"""Whether a column is numeric, categorical or left out. The training rows decide."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.datasets.user.cells import NOT_A_NUMBER, distinct_cells, fold_label, tidy
from gdcurve.datasets.user.dates import looks_like_dates
from gdcurve.datasets.user.numbers import FEW_VALUES, Numbers, read_numbers
from gdcurve.datasets.user.text import mean_words

NUMERIC, CATEGORICAL, TEXT = "numeric", "categorical", "text"
IDENTIFIER, COUNTER, DATE, FREE_TEXT = "identifier", "row counter", "date or time", "free text"

# What a name suggests, once it is in lower case with spaces between its words.
_ID = (
    r"(?:account|case|client|cust|customer|employee|item|member|order|passenger|patient|person"
    r"|product|record|row|sample|session|store|student|subject|transaction|user|uu|gu|)id"
    r"|identifier|rownames"
)
_NAMES_ID = rf"^(?:{_ID})\b|\b(?:{_ID})$|^#$"
_NAMES_SERIAL = r"^(?:column \d+|index|idx|row)$|\b(?:number|num|no|nr|key|serial|phone)$"
_NAMES_CODE = r"^(?!.*\bof\b).*\b(?:code|zip|zipcode|postcode)$"
_NAMES_DATE = r"^(?!.*\bto date$).*\b(?:date|datetime|timestamp|dob|datum|fecha)\b"
_NAMES_MOMENT = rf"{_NAMES_DATE}|\b(?:at|time|ts)$"
_NAMES_TEXT = r"\b(?:comments?|notes?|remarks?|description)\b"
# Spreadsheet days, seconds since 1970 and milliseconds since 1970.
_DATES = ((_NAMES_DATE, 1e4, 75e3), (_NAMES_MOMENT, 1e8, 5e9), (_NAMES_MOMENT, 1e11, 5e12))
_CALENDAR_CYCLE = 53  # hours, days and weeks also rise by one, and are real features
_FEW_LEVELS = 30  # more than this, and IDs or sentences are no categories
_SAMPLE = 200  # cells that show what a column of text holds


class Column(NamedTuple):
    kind: str  # NUMERIC, CATEGORICAL, TEXT, or why it is left out
    values: Floats | None = None  # if it is numeric


def read_column(column: pd.Series, name: str, decimal: str | None, *, chosen: bool) -> Column:
    """If the user has `chosen` the column, its numbers are measurements, however they look."""
    if column.dtype.kind == "M":
        return Column(DATE)
    coded = not chosen and (names_identifier(name) or _suggests(name, _NAMES_CODE))
    if coded and not (column.dtype.kind == "f" and (column % 1 > 0).any()):  # an inner diameter
        counts = column.value_counts().to_numpy()
        few = len(counts) <= _FEW_LEVELS and counts.sum() >= 5 * len(counts)
        if names_identifier(name) and not few:
            return Column("repeated " * int(counts.max() > 1) + IDENTIFIER)
        return Column(_kind_of_text(column, name))
    if isinstance(column.dtype, pd.CategoricalDtype) or not _may_be_numbers(column, decimal):
        return Column(_kind_of_text(column, name))
    numbers = read_numbers(column, decimal)
    present = numbers.values[np.isfinite(numbers.values)]
    if len(numbers.words) and not _words_are_slips(numbers, present):
        kind = _kind_of_text(column, name)
        if kind != CATEGORICAL or not _many(numbers, present):  # hundreds of numbers are no levels
            return Column(kind)
    varies = len(present) and present.min() < present.max()
    if varies and not chosen and (reason := _why_no_measurement(name, present)):
        return Column(reason)
    values = numbers.checked(", or name the column in --categorical or --drop")
    return Column(NUMERIC, values) if varies else Column("constant" if len(present) else "empty")


def names_identifier(name: str) -> bool:
    return _suggests(name, _NAMES_ID)


def _suggests(name: str, pattern: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().casefold()
    return bool(re.search(pattern, words or name))


def _may_be_numbers(column: pd.Series, decimal: str | None) -> bool:
    """Spares a long column of text the attempt to read each of its cells as a number."""
    if column.dtype.kind != "O":
        return True
    sample = read_numbers(column.iloc[:: 1 + len(column) // (5 * _SAMPLE)], decimal)
    return len(sample.words) < len(sample.values) / 2 or bool(np.isfinite(sample.values).any())


def _many(numbers: Numbers, present: Floats) -> bool:
    return len(present) >= len(numbers.words) and len(pd.unique(present)) > FEW_VALUES


def _words_are_slips(numbers: Numbers, present: Floats) -> bool:
    """Whether the words are slips among numbers, and not levels such as 3+ beside 0, 1 and 2."""
    words = len(numbers.words)
    if _many(numbers, present):  # whole numbers beside many different words may be identifiers
        return 9 * words <= len(present) or numbers.words.nunique() <= 3 or any(present % 1)
    return len(present) >= 9 and any(np.diff(present)) and words <= max(1, len(present) / 200)


def _why_no_measurement(name: str, values: Floats) -> str | None:
    low, high, rows = values.min(), values.max(), len(values)
    if any(a <= low and high <= b and _suggests(name, pattern) for pattern, a, b in _DATES):
        return DATE
    few = high - low + 1 < min(_CALENDAR_CYCLE, rows / 10) and high < 1e7  # as in a 0/1 column
    if few or values[0] % 1 or (values != np.floor(values)).any():
        return None
    if low >= 19000101 and high <= 21001231:
        return DATE if (values // 100 % 100 <= 12).all() and (values % 100 <= 31).all() else None
    distinct, steps = len(pd.unique(values)), np.diff(values)
    by_one = max(np.mean(steps == 1), np.mean(steps == -1))
    # Drawn at random from their range, the values would tie rows^2 / (2 range) times. So a
    # measurement has ties where a counter, even shuffled or with gaps, has none.
    if distinct == rows and ((by_one == 1 and rows >= 5) or rows**2 >= 20 * (high - low + 1)):
        return COUNTER
    if by_one >= 0.75 and distinct > _CALENDAR_CYCLE and distinct >= rows / 20:
        return COUNTER
    long = distinct == rows >= 20 and low >= 1e11 and len(f"{low:.0f}") == len(f"{high:.0f}")
    serial = distinct >= 0.95 * rows or (by_one >= 0.75 and distinct >= rows / 10)
    return IDENTIFIER if long or (serial and _suggests(name, _NAMES_SERIAL)) else None


def _kind_of_text(column: pd.Series, name: str) -> str:
    codes, cells = distinct_cells(column)
    real = [len(str(c)) > 20 or fold_label(c) not in NOT_A_NUMBER for c in cells[:_SAMPLE]]
    sample = [tidy(cell) for cell, is_real in zip(cells, real, strict=False) if is_real]
    counts = np.delete(np.bincount(codes), np.flatnonzero(np.logical_not(real)))
    if not sample:
        return CATEGORICAL
    if looks_like_dates(sample):
        return DATE
    words, once = mean_words(sample), np.count_nonzero(counts == 1)
    varied = once >= max(5, len(counts) / 2) or (len(counts) > _FEW_LEVELS and words >= 8)
    if (words >= 5 and varied) or (words >= 3 and _suggests(name, _NAMES_TEXT)):
        return FREE_TEXT
    # A value seen once says nothing about another row.
    if once == len(codes) or (once > 10 and once > 0.6 * counts.sum()):
        return FREE_TEXT if words >= 3 else IDENTIFIER
    return CATEGORICAL
