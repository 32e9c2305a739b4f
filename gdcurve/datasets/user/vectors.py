"""A column whose cells are vectors, such as embeddings: lists, arrays, or either as text."""

import re
from collections import Counter
from contextlib import suppress

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.datasets.user import limits
from gdcurve.datasets.user.cells import NOT_A_NUMBER, cell_text, row_name
from gdcurve.datasets.user.numbers import FEW_VALUES, as_number
from gdcurve.errors import GdcurveError

_SAMPLE = 50  # cells that show whether a column holds vectors
_LONG = 8  # fewer numbers may be a range, as [0, 5] is, or a telephone number
_MOST = 0.8  # the share of sampled cells that must be vectors, and of one length
_CALLS = re.compile(r"(?:np\.\w+|array|tensor|c)(?=\()|dtype=[\w.]+")
_BRACKETS = re.compile(r"\[.*\]|\{.*\}|\w*\(.*\)", re.DOTALL)
_TO_SPACES = str.maketrans("[](){},;", " " * 8)
_ELLIPSIS = "..."


def vector_length(column: pd.Series) -> int | None:
    """How many numbers the cells hold, or None if this is no column of vectors."""
    if column.dtype.kind != "O":
        return None
    filled = column.dropna()
    cells = [cell for cell in filled.iloc[:: 1 + len(filled) // _SAMPLE] if not _is_gap(cell)]
    vectors = []
    for cell in filter(_may_be_vector, cells):
        with suppress(ValueError, TypeError):
            vectors.append(_parse(cell.replace(_ELLIPSIS, "") if isinstance(cell, str) else cell))
    if not vectors or len(vectors) < _MOST * len(cells):
        return None
    length, usual = Counter(map(len, vectors)).most_common(1)[0]
    if usual < _MOST * len(vectors) and not any(np.any(vector % 1 > 0) for vector in vectors):
        return None  # lists of integers of varying length are sets of codes, like tick boxes
    varied = len({vector.tobytes() for vector in vectors}) > FEW_VALUES
    return length if varied or length >= _LONG else None


def read_vectors(column: pd.Series, length: int) -> Floats:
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


def element_names(name: str, length: int) -> list[str]:
    """The names of the numeric features that a column of vectors becomes."""
    return [f"{name}[{index}]" for index in range(length)]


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
        return as_number(cell) is None  # accountants write -1234 as (1,234)
    return len(cell.translate(_TO_SPACES).split(maxsplit=_LONG)) >= _LONG


def _parse(cell: object) -> Floats:
    if not isinstance(cell, str):
        return np.asarray(cell, np.float64).ravel()
    text = _CALLS.sub("", cell) if "(" in cell else cell
    text = text.replace("null", "nan").replace("None", "nan")
    return np.array(text.translate(_TO_SPACES).split(), np.float64)
