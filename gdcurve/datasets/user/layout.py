"""Where the table lies in a sheet or a text file: below any title, between empty cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.errors import GdcurveError

HEAD_ROWS = 60  # how many rows are examined to find the layout


@dataclass(frozen=True)
class Source:
    """A file's cells, with what was learnt while reading them."""

    frame: pd.DataFrame
    remarks: tuple[str, ...] = ()
    decimal: str | None = None  # the file's decimal mark, where it shows one
    sparse: csr_array | None = None  # more features, beside the frame's
    target: str | None = None  # where the form of the data says which column holds the labels
    all_features: bool = False  # an array holds no identifiers, so none is looked for


def is_blank(cell: object) -> bool:
    return isinstance(cell, str) and not cell.strip()


def first_table_row(head: Sequence[Sequence[object]], *, header: bool) -> int:
    """The index of the first row that is neither empty, a title nor a comment."""
    filled = [len(row) - row.count("") for row in head]
    if not any(filled):
        raise GdcurveError("The file is empty.")
    usual = median_high(count for count in filled if count)
    # A first row of data may be mostly blank, which a header is not.
    title_cells = max(1, usual // 2) if header else 1
    for index, row in enumerate(head):
        comment = row and str(row[0]).startswith("#") and len(row) < usual
        if filled[index] > title_cells and not comment:
            return index
    raise GdcurveError(
        "The file has only one column. Separate columns with commas, semicolons, tabs or bars."
    )


def title_remarks(above: Sequence[Sequence[object]]) -> tuple[str, ...]:
    count = sum(not all(map(is_blank, row)) for row in above)
    return (f"Skipped {count} line{'s' * (count > 1)} above the table.",) if count else ()


def numbered(width: int) -> list[str]:
    """The names of columns that have no header."""
    return [str(number) for number in range(1, width + 1)]


def without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    empty = np.arange(len(frame))
    for _, column in frame.items():
        empty = empty[_blanks(column.iloc[empty])]
        if not len(empty):
            return frame
    return frame.iloc[np.delete(np.arange(len(frame)), empty)]


def without_margins(frame: pd.DataFrame, *, header: bool) -> pd.DataFrame:
    """Drop empty rows, and columns that have neither a name nor a value."""
    nameless = [i for i, name in enumerate(frame.columns) if not header or is_blank(name)]
    if not header:  # an empty column inside the table keeps its number
        nameless = nameless[-1:]
    if empty := [i for i in nameless if _blanks(frame.iloc[:, i]).all()]:
        frame = frame.iloc[:, np.delete(np.arange(frame.shape[1]), empty)]
    frame = without_empty_rows(frame)
    return frame.set_axis(pd.RangeIndex(len(frame)))


def _blanks(column: pd.Series) -> np.ndarray:
    blank = column.isna().to_numpy(bool)
    if column.dtype.kind == "O":
        return blank | np.fromiter(map(is_blank, column.to_numpy(object)), bool, len(column))
    return blank
