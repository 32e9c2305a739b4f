"""One input, as named columns and rows, and the schema that later inputs must fit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.user.cells import cell_text, fold_label
from gdcurve.datasets.user.names import Names
from gdcurve.errors import GdcurveError
from gdcurve.settings.run import TableOptions

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}


@dataclass(frozen=True)
class Sheet:
    frame: pd.DataFrame
    remarks: tuple[str, ...] = ()
    decimal: str | None = None  # the decimal mark that the file's text proves, if any
    default_decimal: str | None = None  # the mark that its format suggests
    needs_trimming: bool = False  # the format allows empty margins, totals and repeated headers
    sparse: csr_array | None = None  # more features, beside the frame's
    sparse_names: tuple[str, ...] = ()  # of its columns, where the file names them
    target: str | None = None  # where the form of the data says which column holds the labels
    all_features: bool = False  # an array holds no identifiers, so none is looked for
    index: tuple[str, ...] = ()  # columns that were a frame's index, and so are no features
    groups: str | None = None  # the column by which the file itself groups its rows
    descriptions: frozenset[str] = frozenset()  # the units or questions under a file's header
    has_types: bool = True  # false for delimited text, whose labels are read as they are written

    @cached_property
    def names(self) -> Names:
        return Names(self.frame.columns)

    @property
    def likely_decimal(self) -> str | None:
        return self.decimal or self.default_decimal

    @property
    def sparse_width(self) -> int:
        return 0 if self.sparse is None else self.sparse.shape[1]

    def require(self, names: Iterable[str], role: str) -> None:
        """Raise unless the sheet has these columns. `role` is what the error calls the sheet."""
        for name in names:
            if name not in self.frame:
                raise GdcurveError(f"The {role} has no column {name!r}, which is in use.")

    def some_rows(self, rows: slice) -> Self:
        sparse = None if self.sparse is None else self.sparse[rows]
        return replace(self, frame=self.frame.iloc[rows], sparse=sparse)

    def labelled_rows(self, labels: Ints, target: str) -> Self:
        """The rows whose label is not negative, without the target's column."""
        frame, sparse, keep = self.frame.drop(columns=target), self.sparse, labels >= 0
        if not keep.all():
            frame, sparse = frame[keep], None if sparse is None else sparse[keep]
        return replace(self, frame=frame, sparse=sparse)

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


@dataclass(frozen=True, eq=False)
class Schema:
    """The form of the training input, which a later input is read by. It holds no rows."""

    options: TableOptions
    names: tuple[str, ...]  # of all the columns, with the target and those that are left out
    given_names: tuple[str, ...]  # the same, less the target and a frame's index
    descriptions: frozenset[str]
    has_types: bool
    text_names: tuple[str, ...]  # those whose cells were text, which a later file must keep as text
    decimal: str | None
    all_features: bool
    sparse_width: int
    sparse_names: tuple[str, ...]
    sparse_medians: Floats  # of the named sparse columns; they fill a later file's gaps

    @classmethod
    def of(cls, sheet: Sheet, options: TableOptions) -> Self:
        """`options` give the target's exact name."""
        # A run's settings also hold its data, so only the options for reading are copied.
        reading = {key: getattr(options, key) for key in TableOptions.model_fields}
        has_medians = sheet.sparse is not None and sheet.sparse_names
        return cls(
            options=TableOptions.model_construct(**reading),
            names=tuple(sheet.frame),
            given_names=tuple(n for n in sheet.frame if n not in (options.target, *sheet.index)),
            descriptions=sheet.descriptions,
            has_types=sheet.has_types,
            text_names=tuple(key for key, dtype in sheet.frame.dtypes.items() if dtype.kind == "O"),
            decimal=sheet.likely_decimal,
            all_features=sheet.all_features,
            sparse_width=sheet.sparse_width,
            sparse_names=sheet.sparse_names,
            sparse_medians=_lower_medians(sheet.sparse) if has_medians else np.empty(0),
        )

    def other_decimal(self, later: Sheet) -> str | None:
        """The decimal mark of a later sheet, if it proves another than the training input's."""
        return None if later.decimal == self.decimal else later.decimal


def _lower_medians(matrix: csr_array) -> Floats:
    """Of each column. The lower median keeps a rare word absent, and a 0/1 column 0 or 1."""
    rows, width = matrix.shape
    medians = np.zeros(width)
    filled = np.flatnonzero(np.bincount(matrix.indices) >= rows / 2)
    medians[filled] = np.quantile(matrix[:, filled].toarray(), 0.5, axis=0, method="lower")
    return medians


def with_index(sheet: Sheet) -> Sheet:
    """The sheet with a named or dated index as columns, since it may tell groups or times."""
    frame, levels = sheet.frame.set_axis(sheet.names.given, axis=1), {}
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        if level.name is not None or isinstance(level, pd.DatetimeIndex | pd.PeriodIndex):
            levels[cell_text(level.name or "index")] = level
    index = pd.DataFrame({name: level for name, level in levels.items() if name not in frame})
    frame.index = pd.RangeIndex(len(frame))
    frame = frame if index.empty else pd.concat([index, frame], axis=1)
    return replace(sheet, frame=frame, index=tuple(index))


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
