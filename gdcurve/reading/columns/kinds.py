"""Which kind a column is, judged from its name and its training cells."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.reading.cells import (
    FEW,
    MOST,
    NOT_A_NUMBER,
    SAMPLE,
    cell_text,
    distinct_cells,
    fold_label,
    spread_sample,
)
from gdcurve.reading.columns.base import Column, Values
from gdcurve.reading.columns.categories import Category, Spelling
from gdcurve.reading.columns.dates import Date, looks_like_dates
from gdcurve.reading.columns.durations import Duration, looks_like_durations
from gdcurve.reading.columns.identifiers import Identifier
from gdcurve.reading.columns.numbers import Number, span_of
from gdcurve.reading.columns.text import (
    GOOD_PART,
    SENTENCE,
    Text,
    mean_words,
    option_separator,
    words_recur,
)
from gdcurve.reading.columns.vectors import Vectors, vector_length
from gdcurve.reading.names import name_words
from gdcurve.reading.numerals import as_numeral

# What the options ask of a column. A `feature` is one however it looks, and the words and vectors
# of an `unused` column are not worth reading.
Role = Literal["any", "feature", "category", "text", "identifier", "unused"]
COUNTER = "row counter"

_ID = (
    r"(?:account|case|client|cust|customer|employee|item|member|order|passenger|patient|person"
    r"|product|record|row|sample|session|store|student|subject|transaction|user|uu|gu|)id"
    r"|identifier|rownames"
)
_NAMES_ID = re.compile(rf"^(?:{_ID})\b|\b(?:{_ID}|hash)$|^#$")
_NAMES_SERIAL = re.compile(
    r"^(?:column \d+|index|idx|row)$|\b(?:number|num|no|nr|key|serial|phone)$"
)
_NAMES_CODE = re.compile(r"^(?!.*\bof\b).*\b(?:code|zip|zipcode|postcode)$")
_NAMES_DATE = re.compile(r"^(?!.*\bto date$).*\b(?:date|datetime|timestamp|dob|datum|fecha)\b")
_NAMES_MOMENT = re.compile(rf"{_NAMES_DATE.pattern}|\b(?:at|time|ts)$")
# The names and the range of dates that are stored as a count of each unit.
_COUNTED_DATES = {
    "D": (_NAMES_DATE, 1e4, 75e3),
    "s": (_NAMES_MOMENT, 1e8, 5e9),
    "ms": (_NAMES_MOMENT, 1e11, 5e12),
}
_YEAR_MONTH_DAY = 19000101, 21001231
_SERIAL_DIGITS = range(12, 21)  # no measurement is given to so many
_CALENDAR_CYCLE = 53  # hours, days and weeks also rise by one, and are real features
_EXPECTED_TIES = 10  # among random values; a column that has none instead is no measurement
_MANY_LEVELS = 30  # identifiers or sentences with more distinct values are not categories
_FEWEST = 5  # rows of a level, of a counter, or of text: fewer show nothing
_UNIQUE = 0.6  # the share of an identifier's cells that occur once
_CODED = 0.05  # the share of cells with a rest of their own at which numbers are codes

Learnt = tuple[Column, Values]


def learn_column(
    cells: pd.Series, role: Role, decimal: str | None, letter_case: Spelling | None
) -> Learnt:
    """The column and its values. `decimal` is the table's mark, for numbers that show none."""
    if role == "category":
        return Category.learn(cells, letter_case)
    if role == "text":
        return Text.learn(cells)
    if role == "identifier":
        return _identifier(cells)
    if cells.dtype.kind in "Mm":
        return Date.learn(cells) if cells.dtype.kind == "M" else Duration.learn(cells)
    name = name_words(str(cells.name)) if role != "feature" else ""
    # Fractions are no identifiers: ID also stands for inner diameter.
    is_code = bool(_NAMES_ID.search(name) or _NAMES_CODE.search(name))
    is_code = is_code and not (cells.dtype.kind == "f" and (cells % 1 > 0).any())
    if cells.dtype.kind in "iuf" and not is_code:
        return _as_numbers(cells, name, role, decimal)
    if role != "unused" and (length := vector_length(cells)):
        return Vectors.learn(cells, length)

    rows, distinct = distinct_cells(cells)
    sample, counts = _filled(distinct, rows)
    if is_code and _NAMES_ID.search(name):
        if len(counts) > min(_MANY_LEVELS, counts.sum() / _FEWEST):
            return _identifier(cells, "repeated identifier" if counts.max() > 1 else "identifier")
    elif looks_like_durations(few := spread_sample(sample, _MANY_LEVELS)):
        return Duration.learn(cells)
    elif looks_like_dates(few):
        return Date.learn(cells)
    elif not is_code and cells.dtype != "category" and _are_numbers(sample):
        column, values = _as_numbers(cells, name, role, decimal)
        if values.unseen <= max(FEW, _CODED * counts.sum()):
            return column, values
    return _identifier(cells) if role == "unused" else _as_words(cells, sample, counts, letter_case)


def names_identifier(name: str) -> bool:
    """Whether a column's name, such as patient_id, says that it is an identifier."""
    return bool(_NAMES_ID.search(name_words(name)))


def _identifier(cells: pd.Series, reason: str = "identifier") -> Learnt:
    column = Identifier(reason)
    return column, column.read(cells)


def _filled(distinct: list[object], rows: Ints) -> tuple[list[str], Ints]:
    """A sample of the distinct cells that are no gaps, and how many rows each of them all has."""
    gaps = [
        index
        for index, cell in enumerate(distinct)
        if cell is None or (index < SAMPLE and fold_label(str(cell)[:SAMPLE]) in NOT_A_NUMBER)
    ]
    filled = np.delete(np.arange(len(distinct)), gaps)
    sample = [cell_text(distinct[index])[:SAMPLE] for index in spread_sample(filled)]
    return sample, np.bincount(rows)[filled]


def _are_numbers(sample: list[str]) -> bool:
    """Whether most of these distinct cells hold a number that says more than the rest does.

    In 1st, 2nd and 3rd, or in "1. Married" and "2. Single", the rest alone is the category.
    """
    rests = [numeral.rest for numeral in map(as_numeral, sample) if numeral]
    return len(rests) > len(sample) / 2 and (len(set(rests)) < len(rests) or not any(rests))


def _as_numbers(cells: pd.Series, name: str, role: Role, decimal: str | None) -> Learnt:
    """Numbers are measurements, unless they look like dates, a row counter or serial numbers."""
    column, values = Number.learn(cells, decimal)
    if role == "feature" or column.exponent:
        return column, values
    [numbers] = values.numbers
    low, high = span_of(numbers)
    for unit, (names, least, most) in _COUNTED_DATES.items():
        if least <= low and high <= most and names.search(name):
            return Date.learn(cells, unit)
    if column.marks or not low < high:  # fractions and grouped digits are amounts
        return column, values
    if _YEAR_MONTH_DAY[0] <= low and high <= _YEAR_MONTH_DAY[1]:
        dates, moments = Date.learn(cells)
        if np.array_equal(pd.isna(moments.keys), np.isnan(numbers)):
            return dates, moments
    if reason := _why_no_measurement(name, numbers, low, high):
        return _identifier(cells, reason)
    return column, values


def _why_no_measurement(name: str, numbers: Floats, low: float, high: float) -> str | None:
    """Whether whole numbers, from `low` to `high`, are a row counter or an identifier."""
    if len(f"{low:.0f}") == len(f"{high:.0f}") in _SERIAL_DIGITS:
        return "identifier"
    span = high - low + 1
    if span < min(_CALENDAR_CYCLE, len(numbers) / FEW):  # as in a 0/1 column
        return None
    numbers = numbers[np.isfinite(numbers)]
    rows, distinct, steps = len(numbers), len(pd.unique(numbers)), np.diff(numbers)
    by_one = max(np.mean(steps == 1), np.mean(steps == -1))
    # Drawn at random from their range, the values would tie rows² / (2 span) times. So a
    # measurement has ties where a counter, even shuffled or with gaps, has none.
    if distinct == rows >= _FEWEST and (by_one == 1 or rows**2 / (2 * span) >= _EXPECTED_TIES):
        return COUNTER
    if by_one >= MOST and distinct > _CALENDAR_CYCLE and distinct >= rows / _MANY_LEVELS:
        return COUNTER
    return (
        "identifier"
        if max(distinct / rows, by_one) >= MOST and _NAMES_SERIAL.search(name)
        else None
    )


def _as_words(
    cells: pd.Series, sample: list[str], counts: Ints, letter_case: Spelling | None
) -> Learnt:
    """Categories if the cells recur, text if only their words do, and otherwise an identifier."""
    if separator := option_separator(sample):
        return Text.learn(cells, separator)
    # A value seen once says nothing about another row, but its words may.
    once = np.count_nonzero(counts == 1)
    varied = once >= max(_FEWEST, GOOD_PART * counts.sum())
    copied_sentences = len(counts) > _MANY_LEVELS and mean_words(sample) >= SENTENCE
    if (varied or copied_sentences) and words_recur(sample):
        return Text.learn(cells)
    if once == len(cells) or once > max(FEW, _UNIQUE * counts.sum()):
        return _identifier(cells)
    return Category.learn(cells, letter_case)
