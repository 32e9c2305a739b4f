"""Whether a column is numeric, categorical or left out. The training rows decide."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.datasets.user import unusable
from gdcurve.datasets.user.cells import Levels, fold_label, tidy
from gdcurve.datasets.user.numbers import FEW_VALUES, Numbers, checked, read_numbers
from gdcurve.errors import GdcurveError

_REMEDY = ", or name the column in --categorical or --drop"
_LARGEST = 1e150  # beyond this, a variance overflows
_SAMPLE_ROWS = 500


@dataclass(frozen=True)
class Numeric:
    values: Floats  # NaN or infinite where missing
    rewritten: tuple[str, float] | None = None  # a cell that was not plain, and how it was read


@dataclass(frozen=True)
class LeftOut:
    reason: str


Column = Numeric | Levels | LeftOut


def read_column(
    column: pd.Series, given_name: str, decimal: str | None, *, chosen: bool, categorical: bool
) -> Column:
    """`chosen` and `categorical` say that --columns and --categorical name the column."""
    if categorical:
        levels = Levels.of(column)
        return _invariable(levels) or levels
    if column.dtype.kind == "M":
        return LeftOut(unusable.DATE)
    if unusable.names_identifier(given_name) and not chosen and not _has_fractions(column):
        return _identifier(Levels.of(column))
    coded = unusable.names_code(given_name) and not chosen and not _has_fractions(column)
    numbers = None
    if (
        not coded
        and not isinstance(column.dtype, pd.CategoricalDtype)
        and _may_be_numbers(column, decimal)
    ):
        numbers = read_numbers(column, decimal)
        if _words_are_slips(numbers):
            return _numeric(numbers, column, given_name, chosen)
    levels = Levels.of(column)
    if reason := unusable.why_not_categorical(given_name, levels):
        return LeftOut(reason)
    if numbers and _many_numbers(numbers):
        checked(numbers, column, _REMEDY)  # hundreds of numbers are not levels unless one says so
    return _invariable(levels) or levels


def read_numeric(column: pd.Series, decimal: str | None) -> Floats:
    """A test set's column, which the training rows have shown to be numeric."""
    return _bounded(checked(read_numbers(column, decimal), column), column)


def _numeric(numbers: Numbers, column: pd.Series, given_name: str, chosen: bool) -> Column:
    present = numbers.values[np.isfinite(numbers.values)]
    varies = len(present) and present.min() < present.max()
    if varies and not chosen and (reason := unusable.why_not_numeric(given_name, present)):
        return LeftOut(reason)
    values = _bounded(checked(numbers, column, _REMEDY), column)
    if not varies:
        return LeftOut("constant" if len(present) else "empty")
    return Numeric(values, None if column.dtype.kind != "O" else _rewritten(column, values))


def _bounded(values: Floats, column: pd.Series) -> Floats:
    sizes = np.abs(values)
    if ((sizes > _LARGEST) & (sizes < np.inf)).any():
        raise GdcurveError(
            f"Column {column.name!r} has numbers beyond {_LARGEST:g}, too large to square. "
            "Rescale it, or empty the cells where they stand for a missing value."
        )
    return values


def _rewritten(column: pd.Series, values: Floats) -> tuple[str, float] | None:
    for cell, value in zip(column.iloc[:_SAMPLE_ROWS], values, strict=False):
        if isinstance(cell, str) and np.isfinite(value) and fold_label(cell) != fold_label(value):
            return tidy(cell), float(value)
    return None


def _has_fractions(column: pd.Series) -> bool:
    """An inner diameter is also called ID."""
    return column.dtype.kind == "f" and bool((column.dropna() % 1 > 0).any())


def _identifier(levels: Levels) -> Column:
    counts = levels.counts()[[bool(key) for key in levels.keys]]
    if unusable.names_few_groups(counts):
        return _invariable(levels) or levels
    return LeftOut(unusable.REPEATED_IDENTIFIER if counts.max() > 1 else unusable.IDENTIFIER)


def _invariable(levels: Levels) -> LeftOut | None:
    if len(levels.keys) > 1:
        return None
    return LeftOut("constant" if levels.keys[0] else "empty")


def _may_be_numbers(column: pd.Series, decimal: str | None) -> bool:
    """Spares a long column of text the attempt to read each of its cells as a number."""
    if column.dtype.kind != "O" or len(column) <= 20 * _SAMPLE_ROWS:
        return True
    sample = read_numbers(column.iloc[:: len(column) // _SAMPLE_ROWS], decimal)
    return len(sample.words) < _SAMPLE_ROWS / 2 or bool(np.isfinite(sample.values).any())


def _words_are_slips(numbers: Numbers) -> bool:
    """Whether any words are slips among numbers, and not levels such as 3+ beside 0, 1 and 2."""
    words = len(numbers.words)
    if not words:
        return True
    present = numbers.values[np.isfinite(numbers.values)]
    if _many_numbers(numbers):  # whole numbers beside many different words may be identifiers
        return 9 * words <= len(present) or numbers.distinct_words <= 3 or bool((present % 1).any())
    return len(present) >= 9 and len(pd.unique(present)) > 1 and words <= max(1, len(present) / 200)


def _many_numbers(numbers: Numbers) -> bool:
    present = numbers.values[np.isfinite(numbers.values)]
    return len(present) >= len(numbers.words) and len(pd.unique(present)) > FEW_VALUES
