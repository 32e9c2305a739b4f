"""What a cell's text means, whatever its spelling."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints

# These mean "no value" in any column.
MISSING = {"", "?", "n/a", "n.a", "nan", "null", "<na>", "\\n", "#n/a", "#na", "#div/0!", "#value!"}
MISSING |= {"#ref!", "#name?", "#num!", "#null!"}
# These mean it among numbers, but elsewhere may be real: NA is also North America.
NOT_A_NUMBER = MISSING | {"na", "none", "nil", "missing", "unknown", "not available", "*", "??"}
NOT_A_NUMBER |= {"not applicable", "-", "--", "---", "\u2013", "\u2014", ".", "..", "..."}

_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,40})(?:[.,]00?|\.0*)?", re.ASCII)
_TRAILING_ZEROS = r"^(-?\d+[.,]\d(?:\d*[1-9])?)0*$"
# No word is written Aa or hId, so these are codes, such as genotypes, in which case matters.
_CASED_CODE = re.compile(r"(?:([A-Z])(?=[a-z])(?i:\1))+|[A-Za-z]?[a-z][A-Z][A-Za-z]?")


def tidy(cell: object) -> str:
    """A cell as it is shown: on one line, with no stray spaces or control characters."""
    if isinstance(cell, float | np.floating) and cell.is_integer() and -1e16 < cell < 1e16:
        return str(int(cell))
    text = " ".join(str(cell).split())
    return text if text.isprintable() else "".join(filter(str.isprintable, text)).strip()


def fold_label(cell: object, *, keep_case: bool = False) -> str:
    """A key that is equal for spellings of one value: Yes, ' YES' and 'yes.'; 1 and '1.0'."""
    text = unicodedata.normalize("NFKC", tidy(cell))
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return str(int(whole[1]))
    text = text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text
    return text if keep_case else text.casefold()


def distinct_cells(column: pd.Series) -> tuple[Ints, list[object]]:
    """Each row's index into the distinct cells, so that text is examined once. Null is ''."""
    try:
        codes, found = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and dictionaries cannot be hashed
        codes, found = pd.factorize(column.map(_as_text, na_action="ignore"))
    codes[gaps := codes < 0] = len(found)
    return codes.astype(np.int32), found.tolist() + [""] * bool(gaps.any())


def _as_text(cell: object) -> str:
    return str(cell.tolist() if isinstance(cell, np.ndarray) else cell)


def row_name(label: object) -> str:
    """How a message names the row that has this label in a column's index."""
    return f"data row {label + 1}" if isinstance(label, int) else f"row {label!r}"


@dataclass(frozen=True)
class Levels:
    """A column as categories. Every missing value has the key ''."""

    codes: Ints  # (rows,) indices into the lists below
    keys: list[str]
    names: list[str]  # the first spelling of each
    merged: list[str]  # examples of spellings that became one level
    apart: list[str]  # and of spellings that look alike, but did not

    @classmethod
    def of(cls, column: pd.Series, letter_case: str | None = None) -> Self:
        codes, cells = distinct_cells(column)
        names = list(map(tidy, cells))
        declared = isinstance(column.dtype, pd.CategoricalDtype) and letter_case != "ignore"
        keys = names if declared else list(map(fold_label, names))
        if not declared and letter_case != "ignore" and len(set(keys)) < len(keys):
            alike = np.array(names, object)[pd.Index(keys).duplicated(keep=False)]
            if letter_case == "keep" or any(map(_CASED_CODE.fullmatch, alike)):
                keys = [fold_label(name, keep_case=True) for name in names]
        gaps = {""} if declared else MISSING
        level, found = pd.factorize(np.array(["" if k.lower() in gaps else k for k in keys], "O"))
        first = [names[index] for index in np.unique(level, return_index=True)[1]]
        pairs = zip(names, level, strict=True)
        merged = [f"{a!r} as {first[i]!r}" for a, i in pairs if a != first[i] and found[i]]
        twins = pd.Series(found).str.lower().str.replace(_TRAILING_ZEROS, r"\1", regex=True)
        apart = [] if declared else [repr(key) for key in found[twins.duplicated(keep=False)]]
        return cls(level.astype(np.int32)[codes], found.tolist(), first, merged, apart)
