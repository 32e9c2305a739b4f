"""What a cell's text means, whatever its spelling."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints

# These mean "no value" in any column.
MISSING = frozenset(
    {"", "?", "n/a", "n.a", "nan", "null", "<na>", "\\n", "#n/a", "#na", "#div/0!", "#value!"}
    | {"#ref!", "#name?", "#num!", "#null!"}
)
# These mean it among numbers, but elsewhere may be real: NA is also North America.
NOT_A_NUMBER = MISSING | {
    *("na", "none", "nil", "missing", "unknown", "not available", "not applicable"),
    *("-", "--", "---", "\u2013", "\u2014", ".", "..", "...", "*", "??"),
}

_PLAIN_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?", re.ASCII)
_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,40})(?:\.0*)?", re.ASCII)


def tidy(cell: object) -> str:
    """A cell as it is shown: on one line, with no stray spaces or control characters."""
    if isinstance(cell, float | np.floating) and cell.is_integer() and -1e16 < cell < 1e16:
        return str(int(cell))
    text = " ".join(str(cell).split())
    return text if text.isprintable() else "".join(filter(str.isprintable, text)).strip()


def fold_text(cell: object) -> str:
    return unicodedata.normalize("NFKC", tidy(cell)).casefold()


def fold_label(cell: object) -> str:
    """A key that is equal for spellings of one value: Yes, ' YES' and 'yes.'; 1 and '1.0'."""
    text = fold_text(cell)
    if _PLAIN_NUMBER.fullmatch(text):
        whole = _WHOLE_NUMBER.fullmatch(text)
        return str(int(whole[1])) if whole else tidy(float(text))
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def distinct_cells(column: pd.Series) -> tuple[Ints, list[object]]:
    """Each row's index into the distinct cells, so that text is examined once. Null is ''."""
    try:
        codes, found = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and dictionaries cannot be hashed
        codes, found = pd.factorize(column.map(str, na_action="ignore"))
    cells = found.tolist()
    if (codes < 0).any():
        codes = np.where(codes < 0, len(cells), codes)
        cells.append("")
    return codes.astype(np.int32), cells


@dataclass(frozen=True)
class Levels:
    """A column as categories. Every missing value has the key ''."""

    codes: Ints  # (rows,) indices into the lists below
    keys: list[str]
    names: list[str]  # the first spelling of each
    respelt: list[tuple[str, str]]  # pairs of spellings, beyond spacing, that became one level

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        codes, cells = distinct_cells(column)
        index: dict[str, int] = {}
        names: list[str] = []
        respelt, merged = [], []
        for cell in cells:
            key, name = fold_label(cell), tidy(cell)
            key = "" if key in MISSING else key
            if key not in index:
                index[key] = len(names)
                names.append(name)
            elif key and name != names[index[key]]:
                respelt.append((names[index[key]], name))
            merged.append(index[key])
        return cls(np.array(merged, np.int32)[codes], list(index), names, respelt)

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.keys))
