"""Decides whether a copy of a built-in table holds the same data, however it is written."""

import re

import numpy as np
import pandas as pd

from gdcurve.datasets.builtin.catalogue import Origin
from gdcurve.datasets.downloads import cache
from gdcurve.errors import GdcurveError

MISSING = "?"
_DIGITS = 12  # significant digits: enough for every table, and too few to show rounding error


class MismatchError(GdcurveError):
    """A copy differs from the built-in table. The message is a clause that says how."""


def verified_csv(copy: pd.DataFrame, source: Origin) -> bytes:
    """The canonical text of a faithful copy: our header, one spelling for each value, rows sorted.

    Every faithful copy gives the same bytes, so the route that a table came by moves no split.
    """
    if source.snapshot is None:
        content = _text(_canonical(copy, source, list(source.columns), source.rows))
        if (found := cache.digest(content)) != source.sha256:
            raise MismatchError(f"its values have digest {found[:12]}, not {source.sha256[:12]}")
        return content

    snapshot = pd.read_csv(source.snapshot, dtype=str, keep_default_na=False)
    expected, actual = (
        _canonical(frame, source, list(snapshot.columns), len(snapshot))
        for frame in (snapshot, copy)
    )
    if not actual.equals(expected):
        raise MismatchError(_difference(actual, expected))
    return _text(actual)


def verified_uci_csv(copy: pd.DataFrame, roles: dict[str, str], source: Origin) -> bytes:
    """As `verified_csv`, after dropping the columns whose UCI role is ID."""
    return verified_csv(copy[[name for name in copy if roles.get(name) != "ID"]], source)


def _canonical(frame: pd.DataFrame, source: Origin, names: list[str], rows: int) -> pd.DataFrame:
    columns = _matching_columns(frame, source, names)
    if len(frame) != rows:
        raise MismatchError(f"it has {len(frame):,} rows under its header, not {rows:,}")
    cells = {
        name: _spelt(frame.iloc[:, index], source)
        for name, index in zip(names, columns, strict=True)
    }
    return pd.DataFrame(cells).sort_values(names, ignore_index=True)


def _matching_columns(frame: pd.DataFrame, source: Origin, names: list[str]) -> list[int]:
    """The index in `frame` of each of our columns.

    They match by name if it has all the names. Otherwise only the target does, and the rest match
    by position.
    """
    theirs, ours = list(map(_key, frame.columns)), list(map(_key, names))
    if set(ours) <= set(theirs):
        return [theirs.index(key) for key in ours]

    columns = list(range(len(theirs)))
    if source.identifier and source.identifier in theirs:
        columns.remove(theirs.index(source.identifier))
    if len(columns) != len(ours):
        raise MismatchError(f"it has {len(columns):,} columns, not {len(ours)}")
    if (target := _key(source.target)) in theirs:
        columns.remove(theirs.index(target))
        columns.insert(ours.index(target), theirs.index(target))
    return columns


def _key(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).casefold()


def _spelt(column: pd.Series, source: Origin) -> np.ndarray:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return np.array([_spelling(value, source) for value in values], dtype=object)[codes]


def _spelling(value: object, source: Origin) -> str:
    # OpenML's CSV export keeps the single quotes of its ARFF file.
    text = "" if pd.isna(value) else str(value).strip(" '")
    try:
        return f"{float(text) + 0.0:.{_DIGITS}g}"  # adding zero turns -0 into 0
    except ValueError:
        return source.spellings.get(text, text) or MISSING


def _text(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False, lineterminator="\n").encode()


def _difference(actual: pd.DataFrame, expected: pd.DataFrame) -> str:
    for name in expected:
        found, wanted = actual[name].value_counts(), expected[name].value_counts()
        surplus = found.sub(wanted, fill_value=0)
        if surplus.any():
            value = surplus.idxmax()
            return (
                f"column {name} has {value[:40]!r} in {found[value]:,} rows, "
                f"not {wanted.get(value, 0):,}"
            )
    return "its columns have the right values, but in other combinations"
