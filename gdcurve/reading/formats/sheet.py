"""One input as named columns of cells, and what is known of a file before it is read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Bools
from gdcurve.errors import GdcurveError
from gdcurve.reading.cells import fold_label
from gdcurve.reading.names import Names

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}


@dataclass(frozen=True, eq=False)
class FileLayout:
    """What the options say of a file. For a later file, the training file says the rest."""

    header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    names: tuple[str, ...] = ()  # the header is the row that holds most of these
    texts: tuple[str, ...] = ()  # columns whose cells must stay as they are written
    dense: tuple[str, ...] | None = ()  # columns that a sparse file must list by name; None for all

    is_later: bool = False
    descriptions: frozenset[str] = frozenset()  # the units or questions under the header
    decimal: str | None = None
    whole: tuple[str, ...] = ()  # columns of whole numbers, in which a point may mark thousands
    sparse_width: int = 0
    sparse_names: tuple[str, ...] = ()
    sparse_medians: Mapping[int, float] = field(default_factory=dict)  # those that are not 0


@dataclass(frozen=True, eq=False)
class Sheet:
    frame: pd.DataFrame
    remarks: tuple[str, ...] = ()
    decimal: str | None = None  # the decimal mark that the cells prove, or the format suggests
    needs_trimming: bool = False  # the format allows empty margins, totals and repeated headers
    sparse: csr_array | None = None  # more columns, beside the frame's
    sparse_names: tuple[str, ...] = ()  # of those, where the file names them
    descriptions: frozenset[str] = frozenset()  # the units or questions under a file's header
    row_names: pd.Series | None = None  # the names of a folder's files

    # What the form of the data declares:
    has_types: bool = True  # false for delimited text
    is_array: bool = False  # its columns have no names, and none is an identifier
    value_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)  # by column
    index: tuple[str, ...] = ()  # columns that were a frame's index
    groups: str | None = None  # the column by which the file groups its rows
    target: str | None = None  # the column that holds the labels
    exact_labels: bool = False  # every value of that column is a class, however it is spelt

    @cached_property
    def names(self) -> Names:
        return Names(self.frame.columns)

    @property
    def sparse_width(self) -> int:
        return 0 if self.sparse is None else self.sparse.shape[1]

    def require(self, names: Iterable[str], role: str) -> None:
        """Raise unless the sheet has these columns. `role` is what the error calls the sheet."""
        for name in names:
            if name not in self.frame:
                raise GdcurveError(f"The {role} has no column {name!r}, which is in use.")

    def some_rows(self, rows: slice | Bools) -> Self:
        if not isinstance(rows, slice) and rows.all():
            return self
        sparse = None if self.sparse is None else self.sparse[rows]
        return replace(self, frame=self.frame.iloc[rows], sparse=sparse)

    def trimmed(self) -> Self:
        """Without empty margins, a last row of totals, and the headers that joined files leave."""
        if not self.needs_trimming:
            return self
        frame, given = self.frame.reset_index(drop=True), self.names.given
        frame.columns = pd.Index(given)
        used = [i for i, name in enumerate(given) if name or not _blank(frame.iloc[:, i]).all()]
        frame = frame.iloc[:, used] if len(used) < len(given) else frame
        empty = _rows_where(frame, _blank)
        headers = _rows_where(frame, _repeats_header)
        headers = headers if len(headers) < len(frame) else headers[:0]
        frame = frame.drop(empty.union(headers)) if len(empty) + len(headers) else frame
        remarks = [f"Skipped repeated header lines ({len(headers):,})."] if len(headers) else []
        for _, column in frame.iloc[:, :3].items() if len(frame) > 2 else ():
            last = column.iloc[-1]
            if fold_label(last).rstrip(":") in _TOTALS and column.isin([last]).sum() == 1:
                frame, remarks = frame.iloc[:-1], [*remarks, f"Skipped the last row, {last!r}."]
                break
        return replace(self, frame=frame.reset_index(drop=True), remarks=(*self.remarks, *remarks))


def _equals_text(column: pd.Series, text: object) -> np.ndarray:
    if column.dtype.kind != "O":
        return np.zeros(len(column), bool)
    if not isinstance(column.dtype, pd.StringDtype):  # writing out a vector is very slow
        column = column.astype(object)
        column = column.mask(column.map(pd.api.types.is_list_like).astype(bool), "[]")
    return (column.astype(str).str.strip(" \t\xa0\ufeff") == text).to_numpy(bool)


def _repeats_header(column: pd.Series) -> np.ndarray:
    """A column with no name allows any cell."""
    return _equals_text(column, column.name) | (column.name == "")


def _blank(column: pd.Series) -> np.ndarray:
    return column.isna().to_numpy(bool) | _equals_text(column, "")


def _rows_where(frame: pd.DataFrame, passes: Callable[[pd.Series], np.ndarray]) -> pd.Index:
    """The rows in which every cell passes. Few do, so most columns are never looked at."""
    rows = frame.index
    for index in np.argsort([dtype.kind == "O" for dtype in frame.dtypes], kind="stable"):
        if len(rows):
            rows = rows[passes(frame.iloc[rows, index])]
    return rows
