"""A column whose cells are vectors, such as embeddings: lists, arrays, or either as text."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.errors import GdcurveError
from gdcurve.reading import limits
from gdcurve.reading.cells import FEW, MOST, NOT_A_NUMBER, cell_text, row_name, spread_sample
from gdcurve.reading.columns.base import Column, Values
from gdcurve.reading.columns.numbers import exponent_for, span_of
from gdcurve.reading.numerals import as_numeral

_EXAMINED = 50  # cells that show whether a column holds vectors, each of which may be long
_LONG = 8  # fewer numbers may be a range, as [0, 5] is, or a telephone number
_CALLS = re.compile(r"(?:np\.\w+|array|tensor|c)(?=\()|dtype=[\w.]+")
_BRACKETS = re.compile(r"\[.*\]|\{.*\}|\w*\(.*\)", re.DOTALL)
_TO_SPACES = str.maketrans("[](){},;", " " * 8)
_ELLIPSIS = "..."


@dataclass(frozen=True)
class Vectors(Column):
    length: int
    exponent: int = 0

    @classmethod
    def learn(cls, cells: pd.Series, length: int) -> tuple[Self, Values]:
        vectors = _read_vectors(cells, length)
        column = cls(length, exponent_for(*span_of(vectors)))
        return column, column._values(vectors)

    def read(self, cells: pd.Series) -> Values:
        return self._values(_read_vectors(cells, self.length))

    def number_names(self, name: str) -> list[str]:
        return [f"{name}[{index}]" for index in range(self.length)]

    def _values(self, vectors: Floats) -> Values:
        return Values(vectors[:, 0], np.ldexp(vectors, -self.exponent, out=vectors).T)


def vector_length(column: pd.Series) -> int | None:
    """How many numbers the cells hold, or None if this is no column of vectors."""
    if column.dtype.kind != "O":
        return None
    cells = [cell for cell in spread_sample(column.dropna(), _EXAMINED) if not _is_gap(cell)]
    vectors = []
    for cell in filter(_may_be_vector, cells):
        with suppress(ValueError, TypeError):
            vectors.append(_parse(cell.replace(_ELLIPSIS, "") if isinstance(cell, str) else cell))
    if not vectors or len(vectors) < MOST * len(cells):
        return None
    length, usual = Counter(map(len, vectors)).most_common(1)[0]
    if usual < MOST * len(vectors) and not any(np.any(vector % 1 > 0) for vector in vectors):
        return None  # lists of integers of varying length are sets of codes, like tick boxes
    varied = len({vector.tobytes() for vector in vectors}) > FEW
    return length if varied or length >= _LONG else None


def _read_vectors(column: pd.Series, length: int) -> Floats:
    """A (rows, length) array, with a row of NaN for each empty cell."""
    limits.check("cells", len(column) * length)
    values = np.full((len(column), length), np.nan)
    for index, (row, cell) in enumerate(column.items()):
        if _is_gap(cell):
            continue
        try:
            values[index] = _parse_checked(cell, length)
        except GdcurveError as fault:
            raise GdcurveError(
                f"Column {column.name!r} holds vectors, but {row_name(row)} {fault}, "
                "or name the column in --drop."
            ) from None
    return values


def _parse_checked(cell: object, length: int) -> Floats:
    if isinstance(cell, str) and _ELLIPSIS in cell:
        raise GdcurveError(
            "was cut short with '...' when it was saved, so most of its numbers are lost. "
            "Save each vector as a list, with .tolist(), or save the table as Parquet"
        )
    try:
        vector = _parse(cell)
    except (ValueError, TypeError):
        raise GdcurveError(f"has {cell_text(cell)[:40]!r}. Correct or empty such cells") from None
    if len(vector) != length:
        raise GdcurveError(
            f"has a length of {len(vector):,} where the usual length is {length:,}. "
            "Give all of them one length"
        )
    return vector


def _is_gap(cell: object) -> bool:
    if isinstance(cell, str):
        return cell.strip("[] ").lower() in NOT_A_NUMBER
    if isinstance(cell, list | tuple | np.ndarray):
        return len(cell) == 0
    return pd.isna(cell) is True


def _may_be_vector(cell: object) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, list | tuple | np.ndarray)
    if _BRACKETS.fullmatch(cell.strip()):
        return as_numeral(cell) is None  # accountants write -1234 as (1,234)
    return len(cell.translate(_TO_SPACES).split(maxsplit=_LONG)) >= _LONG


def _parse(cell: object) -> Floats:
    if not isinstance(cell, str):
        return np.asarray(cell, np.float64).ravel()
    text = _CALLS.sub("", cell) if "(" in cell else cell
    text = text.replace("null", "nan").replace("None", "nan")
    return np.array(text.translate(_TO_SPACES).split(), np.float64)
