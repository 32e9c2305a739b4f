"""Whether a column is numbers, vectors, categories, text or left out. The training rows decide."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.datasets.user.cells import NOT_A_NUMBER, cell_text, distinct_cells, fold_label
from gdcurve.datasets.user.dates import looks_like_dates
from gdcurve.datasets.user.numbers import FEW_VALUES, NumberFormat, Numbers, read_numbers
from gdcurve.datasets.user.text import (
    SENTENCE,
    Tokenizer,
    mean_words,
    option_separator,
    words_recur,
)
from gdcurve.datasets.user.vectors import read_vectors, vector_length

NUMERIC, VECTOR, CATEGORICAL, TEXT = "numeric", "vector", "categorical", "text"
IDENTIFIER, COUNTER, DATE = "identifier", "row counter", "date or time"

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
# The names and the range of dates stored as spreadsheet days, or as Unix seconds or milliseconds.
_DATES = ((_NAMES_DATE, 1e4, 75e3), (_NAMES_MOMENT, 1e8, 5e9), (_NAMES_MOMENT, 1e11, 5e12))
_CALENDAR_CYCLE = 53  # hours, days and weeks also rise by one, and are real features
_FEW_LEVELS = 30  # identifiers or sentences with more distinct values are not categories
_SAMPLE = 1000  # cells that show what a column of text holds
_SAMPLE_WIDTH = 500  # characters of each
_CODE = r"(?=.*\d)[A-Z][A-Z\d ./-]*|[a-z]\d+|\d{3,}[A-Z]+"  # PC 17599, c168, 85123A
_BOUND = r"[<>≤≥~].*|.*\+"  # such as <5 and 90+


class Column(NamedTuple):
    kind: str  # NUMERIC, VECTOR, CATEGORICAL or TEXT, or why it is left out
    values: Floats | None = None  # if it is numeric, or (rows, length) if it holds vectors
    tokenizer: Tokenizer | None = None  # if it is text
    format: NumberFormat = NumberFormat()  # if it is numeric


def read_column(column: pd.Series, name: str, decimal: str | None, *, chosen: bool) -> Column:
    """Decide a column's kind from its cells and its name. `decimal` is the table's decimal mark.

    If the user has `chosen` the column, its numbers are measurements, however they look.
    """
    if column.dtype.kind == "M":
        return Column(DATE)
    if length := vector_length(column):
        return Column(VECTOR, read_vectors(column, length))
    coded = not chosen and (names_identifier(name) or _suggests(name, _NAMES_CODE))
    # Fractions are no identifiers: ID also stands for inner diameter.
    if coded and not (column.dtype.kind == "f" and (column % 1 > 0).any()):
        counts = column.value_counts().to_numpy()
        few = len(counts) <= _FEW_LEVELS and counts.sum() >= 5 * len(counts)
        if names_identifier(name) and not few:
            return Column(f"repeated {IDENTIFIER}" if counts.max() > 1 else IDENTIFIER)
        return _read_words(column)
    if isinstance(column.dtype, pd.CategoricalDtype) or not _may_be_numbers(column, decimal):
        return _read_words(column)
    numbers = read_numbers(column, decimal)
    present = numbers.values[np.isfinite(numbers.values)]
    if not _is_quantity(numbers, present):
        return _read_words(column)
    varies = len(present) and present.min() < present.max()
    if varies and not chosen and (reason := _why_no_measurement(name, present)):
        return Column(reason)
    values = numbers.checked(", or name the column in --categorical or --drop")
    if not varies:
        return Column("constant" if len(present) else "empty")
    return Column(NUMERIC, values, format=numbers.format)


def names_identifier(name: str) -> bool:
    """Whether a column's name, such as patient_id, says that it is an identifier."""
    return _suggests(name, _NAMES_ID)


def _suggests(name: str, pattern: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().casefold()
    return bool(re.search(pattern, words or name))


def _may_be_numbers(column: pd.Series, decimal: str | None) -> bool:
    """Whether a sample of the cells has numbers. It saves parsing every cell of a text column."""
    if column.dtype.kind != "O":
        return True
    sample = read_numbers(column.iloc[:: 1 + len(column) // _SAMPLE], decimal)
    return len(sample.words) < len(sample.values) / 2 or bool(np.isfinite(sample.values).any())


def _is_quantity(numbers: Numbers, present: Floats) -> bool:
    """Whether the column is numeric, so that any words in it are typos and not codes or levels."""
    if numbers.coded:
        return False
    if numbers.words.empty:
        return True
    count = len(numbers.words)
    words = pd.Series(map(cell_text, distinct_cells(numbers.words)[1]))
    if len(present) < count or len(pd.unique(present)) <= FEW_VALUES:
        # Beside a few numbers, "rotary" or a frequent "3+" is one more level.
        rare = len(present) >= 9 and count <= max(1, len(present) / 200)
        return bool(rare and np.ptp(present) and words.str.contains(r"\d").any())
    if len(words) <= 3 or words.str.fullmatch(_BOUND).mean() > 0.5:
        return True
    if words.str.fullmatch(_CODE).mean() > 0.5:
        return False
    return bool((present % 1).any()) or 9 * count <= len(present)


def _why_no_measurement(name: str, values: Floats) -> str | None:
    """DATE, COUNTER or IDENTIFIER if the numbers look like one of those, or else None."""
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


def _read_words(column: pd.Series) -> Column:
    """Categories if the cells recur, text if only their words do, and otherwise an identifier."""
    codes, cells = distinct_cells(column)
    gaps = [
        index
        for index, cell in enumerate(cells)
        if cell == "" or (index < _SAMPLE and fold_label(str(cell)[:_SAMPLE_WIDTH]) in NOT_A_NUMBER)
    ]
    filled = np.delete(np.arange(len(cells)), gaps)
    if not len(filled):
        return Column(CATEGORICAL)
    counts = np.bincount(codes)[filled]
    sample = [cell_text(cells[i])[:_SAMPLE_WIDTH] for i in filled[:: 1 + len(filled) // _SAMPLE]]
    if looks_like_dates(sample):
        return Column(DATE)
    if separator := option_separator(sample):
        return Column(TEXT, tokenizer=Tokenizer(separator))
    # A value seen once says nothing about another row, but its words may.
    once = np.count_nonzero(counts == 1)
    varied = once >= max(5, counts.sum() / 3)
    copied_sentences = len(counts) > _FEW_LEVELS and mean_words(sample) >= SENTENCE
    if (varied or copied_sentences) and words_recur(sample):
        return Column(TEXT, tokenizer=Tokenizer.for_prose(column))
    if once == len(codes) or (once > 10 and once > 0.6 * counts.sum()):
        return Column(IDENTIFIER)
    return Column(CATEGORICAL)
