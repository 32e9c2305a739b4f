"""What a cell's text means, whatever its spelling."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints

SAMPLE = 1000  # cells or rows, which are enough to show what a column or a file holds
FEW = 10  # different values: up to this many are kinds of thing, and not names or measurements
MOST = 0.8  # of the cells, which decide a column's kind: the rest may be slips, such as "ongoing"
EXACT = 2**53  # a float holds every whole number up to this

# These mean "no value" in any column.
MISSING = {"", "?", "n/a", "n.a", "nan", "null", "<na>", "\\n", "#n/a", "#na", "#div/0!", "#value!"}
MISSING |= {"#ref!", "#name?", "#num!", "#null!", "[]"}
# These mean it among numbers, but elsewhere may be real: NA is also North America.
NOT_A_NUMBER = MISSING | {"na", "none", "nil", "missing", "unknown", "not available", "*", "??"}
NOT_A_NUMBER |= {"not applicable", "-", "--", "---", "\u2013", "\u2014", ".", "..", "..."}
NOT_A_NUMBER |= {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity")}

_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,40})(?:[.,]00?|\.0*)?", re.ASCII)


def cell_text(cell: object) -> str:
    """A cell as it is shown: on one line, with no stray spaces or control characters."""
    if cell is None:
        return ""
    if isinstance(cell, float | np.floating) and cell.is_integer() and -EXACT <= cell <= EXACT:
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


def distinct_cells(column: pd.Series) -> tuple[Ints, list[Any]]:
    """Each row's index into the column's distinct cells, and those cells. A null cell is None."""
    try:
        codes, found = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and dictionaries cannot be hashed
        codes, found = pd.factorize(column.map(_as_text, na_action="ignore"))
    # pandas writes durations here as it does in a file: "3 days", and not "3 days 00:00:00".
    cells = (found.astype(str) if found.dtype.kind == "m" else found).tolist()
    if (gaps := codes < 0).any():
        codes[gaps] = len(cells)
        cells.append(None)
    return codes.astype(np.int32), cells


def spread_sample(items: Any, most: int = SAMPLE) -> Any:
    """At most this many items of a list, an array or a column, evenly spaced."""
    return items[:: 1 + len(items) // (most + 1)]


def _as_text(cell: object) -> str:
    return str(cell.tolist() if isinstance(cell, np.ndarray) else cell)


def row_name(label: object) -> str:
    """How a message names the row that has this label in a column's index."""
    return f"data row {label + 1}" if isinstance(label, int | np.integer) else f"row {label!r}"
