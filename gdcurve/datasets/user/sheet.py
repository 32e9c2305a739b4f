"""One input, the training table or a test set: its named columns and its rows of data alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.datasets.user.cells import fold_label, tidy
from gdcurve.datasets.user.names import Names
from gdcurve.errors import GdcurveError

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}


@dataclass(frozen=True)
class Sheet:
    frame: pd.DataFrame
    remarks: tuple[str, ...] = ()
    decimal: str | None = None  # the file's decimal mark, where it shows one
    sparse: csr_array | None = None  # more features, beside the frame's
    sparse_names: tuple[str, ...] = ()  # of its columns, where the file names them
    target: str | None = None  # where the form of the data says which column holds the labels
    all_features: bool = False  # an array holds no identifiers, so none is looked for
    index: tuple[str, ...] = ()  # columns that were a frame's index, and so are no features
    groups: str | None = None  # the column by which the file itself groups its rows

    @cached_property
    def names(self) -> Names:
        return Names(self.frame.columns)

    def column(self, name: str) -> pd.Series:
        if name not in self.frame:
            raise GdcurveError(f"The test set has no column {name!r}, which is in use.")
        return self.frame[name]

    def trimmed(self) -> Self:
        """Without empty margins, a last row of totals, and the headers that joined files leave."""
        frame, given = self.frame.reset_index(drop=True), self.names.given
        frame = frame.set_axis(given, axis=1)
        used = [i for i, name in enumerate(given) if name or not _blank(frame.iloc[:, i]).all()]
        frame = frame.iloc[:, used] if len(used) < len(given) else frame
        empty = _rows_where(frame, _blank)
        headers = _rows_where(frame.loc[:, frame.columns != ""], lambda c: _reads(c, c.name))
        headers = headers if len(headers) < len(frame) else headers[:0]
        frame = frame.drop(empty.union(headers)) if len(empty) + len(headers) else frame
        remarks = [f"Skipped repeated header lines ({len(headers):,})."] if len(headers) else []
        for _, column in frame.iloc[:, :3].items() if len(frame) > 2 else ():
            last = column.iloc[-1]
            if fold_label(last).rstrip(":") in _TOTALS and column.isin([last]).sum() == 1:
                frame, remarks = frame.iloc[:-1], [*remarks, f"Skipped the last row, {last!r}."]
                break
        return replace(self, frame=frame.reset_index(drop=True), remarks=(*self.remarks, *remarks))


def with_index(sheet: Sheet) -> Sheet:
    """An index of dates, or one with a name, may say which rows belong together."""
    frame, levels = sheet.frame.set_axis(sheet.names.given, axis=1), {}
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        if level.name is not None or isinstance(level, pd.DatetimeIndex | pd.PeriodIndex):
            levels[tidy(level.name or "index")] = level
    index = pd.DataFrame({name: level for name, level in levels.items() if name not in frame})
    frame = frame.reset_index(drop=True)
    frame = frame if index.empty else pd.concat([index, frame], axis=1)
    return replace(sheet, frame=frame, index=tuple(index))


def joined(sheets: list[Sheet], name: str, *, needed: bool = True) -> pd.Series:
    """A column of the training rows, followed by that of any test rows."""
    parts = [sheet.column(name) for sheet in sheets if needed or name in sheet.frame]
    whole = pd.concat([part.astype(object) for part in parts]) if parts[1:] else parts[0]
    return whole.astype("category") if parts[0].dtype == "category" else whole


def _reads(column: pd.Series, text: object) -> np.ndarray:
    if column.dtype.kind != "O":
        return np.zeros(len(column), bool)
    if not isinstance(column.dtype, pd.StringDtype):  # writing out a vector is very slow
        column = column.astype(object)
        column = column.mask(column.map(pd.api.types.is_list_like).astype(bool), "[]")
    return (column.astype(str).str.strip(" \t\xa0\ufeff") == text).to_numpy(bool)


def _blank(column: pd.Series) -> np.ndarray:
    return column.isna().to_numpy(bool) | _reads(column, "")


def _rows_where(frame: pd.DataFrame, holds: Callable[[pd.Series], np.ndarray]) -> pd.Index:
    """The rows in which every cell passes. Few do, so most columns are never looked at."""
    rows = frame.index
    for index in np.argsort([dtype.kind == "O" for dtype in frame.dtypes], kind="stable"):
        if len(rows):
            rows = rows[holds(frame.iloc[rows, index])]
    return rows
