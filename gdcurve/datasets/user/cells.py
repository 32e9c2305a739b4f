"""What a cell's text means, whatever its spelling."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints

# These mean "no value" in any column.
MISSING = {"", "?", "n/a", "n.a", "nan", "null", "<na>", "\\n", "#n/a", "#na", "#div/0!", "#value!"}
MISSING |= {"#ref!", "#name?", "#num!", "#null!"}
# These mean it among numbers, but elsewhere may be real: NA is also North America.
NOT_A_NUMBER = MISSING | {"na", "none", "nil", "missing", "unknown", "not available", "*", "??"}
NOT_A_NUMBER |= {"not applicable", "-", "--", "---", "\u2013", "\u2014", ".", "..", "..."}
_SPELT_GAPS = MISSING | {"na"}

_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,40})(?:[.,]00?|\.0*)?", re.ASCII)
_TRAILING_ZEROS = re.compile(r"^(-?\d+[.,]\d(?:\d*[1-9])?)0*$")
# No word is written Aa or hId, so these are codes, such as genotypes, in which case matters.
_CASED_CODE = re.compile(r"(?:([A-Z])(?=[a-z])(?i:\1))+|[A-Za-z]?[a-z][A-Z][A-Za-z]?")


def cell_text(cell: object) -> str:
    """A cell as it is shown: on one line, with no stray spaces or control characters."""
    if isinstance(cell, float | np.floating) and cell.is_integer() and -1e16 < cell < 1e16:
        return str(int(cell))
    text = " ".join(str(cell).split())
    return text if text.isprintable() else "".join(filter(str.isprintable, text)).strip()


def fold_label(cell: object, *, keep_case: bool = False) -> str:
    """A key that is equal for spellings of one value: Yes, ' YES' and 'yes.'; 1 and '1.0'."""
    text = unicodedata.normalize("NFKC", cell_text(cell))
    if integer := _WHOLE_NUMBER.fullmatch(text):
        return str(int(integer[1]))
    text = text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text
    return text if keep_case else text.casefold()


def distinct_cells(column: pd.Series) -> tuple[Ints, list[object]]:
    """Each row's index into the column's distinct cells, and those cells. A null cell is ''."""
    try:
        codes, found = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and dictionaries cannot be hashed
        codes, found = pd.factorize(column.map(_as_text, na_action="ignore"))
    cells = found.tolist()
    if (gaps := codes < 0).any():
        codes[gaps] = len(cells)
        cells.append("")
    return codes.astype(np.int32), cells


def _as_text(cell: object) -> str:
    return str(cell.tolist() if isinstance(cell, np.ndarray) else cell)


def row_name(label: object) -> str:
    """How a message names the row that has this label in a column's index."""
    return f"data row {label + 1}" if isinstance(label, int) else f"row {label!r}"


@dataclass(frozen=True)
class Categories:
    """A column's levels, and the rule by which spellings of one level get the same key."""

    keys: tuple[str, ...] = ()  # in order of first appearance; every missing value has the key ''
    declared: bool = False  # the levels were declared as such, so no spellings are merged
    keep_case: bool = False

    def key(self, cell: object) -> str:
        if self.declared:
            return cell_text(cell)
        key = fold_label(cell, keep_case=self.keep_case)
        return "" if key.lower() in MISSING else key

    def encode(self, cells: pd.Series, decimal: str | None = None) -> Ints:
        """Each cell's index into `keys`, or `len(keys)` for a level that is new."""
        code_of = {key: code for code, key in enumerate(self.keys)}
        unseen = len(self.keys)

        def code(key: str) -> int:
            # Another format may spell out, as NA or ?, what the training file left empty.
            if key not in code_of and key.lower() in _SPELT_GAPS:
                key = ""
            return code_of.get(key, unseen)

        rows, distinct = distinct_cells(cells)
        return np.array([code(self.key(cell)) for cell in distinct], np.int32)[rows]


class Levels(NamedTuple):
    """A column of the training rows, read as categories."""

    categories: Categories
    codes: Ints  # (rows,) indices into the categories' keys
    first_cells: list[object]  # of each level, as it was given
    merged: list[str]  # examples of spellings that became one level
    apart: list[str]  # examples of spellings that look alike, but stay different levels

    @classmethod
    def of(cls, column: pd.Series, letter_case: str | None = None) -> Self:
        rows, cells = distinct_cells(column)
        names = list(map(cell_text, cells))
        declared = isinstance(column.dtype, pd.CategoricalDtype) and letter_case != "ignore"
        rule = Categories(declared=declared, keep_case=_keeps_case(names, letter_case))
        cell_keys = list(map(rule.key, names))
        level_of_cell, keys = pd.factorize(np.array(cell_keys, object))
        first = np.unique(level_of_cell, return_index=True)[1]
        merged = [
            f"{name!r} as {names[first[level]]!r}"
            for name, level in zip(names, level_of_cell, strict=True)
            if keys[level] and name != names[first[level]]
        ]
        apart = [] if declared else [repr(key) for key in _lookalikes(keys.tolist())]
        codes, order = pd.factorize(level_of_cell[rows])
        categories = replace(rule, keys=tuple(keys[order]))
        first_cells = [cells[index] for index in first[order]]
        return cls(categories, codes.astype(np.int32), first_cells, merged, apart)


def _lookalikes(keys: list[str]) -> list[str]:
    """The keys that differ from another only in case, or in zeros after a decimal fraction."""
    plain = [_TRAILING_ZEROS.sub(r"\1", key.lower()) for key in keys]
    counts = Counter(plain)
    return [key for key, own in zip(keys, plain, strict=True) if counts[own] > 1]


def _keeps_case(names: list[str], letter_case: str | None) -> bool:
    """As --letter-case says, or else if codes such as Aa and AA would otherwise be merged."""
    if letter_case is not None:
        return letter_case == "keep"
    if not any(map(_CASED_CODE.fullmatch, names)):
        return False
    collides = pd.Index(map(fold_label, names)).duplicated(keep=False)
    return any(map(_CASED_CODE.fullmatch, np.array(names, object)[collides]))
