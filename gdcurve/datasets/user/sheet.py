"""One input, the training table or a fixed test set, with its rows of data alone."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from gdcurve.datasets.user import limits
from gdcurve.datasets.user.cells import fold_text
from gdcurve.datasets.user.files import read_source
from gdcurve.datasets.user.layout import Source, without_margins
from gdcurve.datasets.user.names import Names
from gdcurve.datasets.user.numbers import decimal_mark
from gdcurve.errors import GdcurveError

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 40, 100


@dataclass(frozen=True)
class Sheet:
    frame: pd.DataFrame  # indexed by the row's place in the data, for messages
    names: Names
    decimal: str | None
    remarks: tuple[str, ...]
    source: Source

    @classmethod
    def of(cls, data: Path | str | pd.DataFrame | Source, role: str, *, header: bool) -> Self:
        if isinstance(data, Source):
            source = data
        elif isinstance(data, pd.DataFrame):
            named = data.set_axis(Names(data.columns).given, axis=1)
            source = Source(without_margins(named, header=True))
        else:
            source = read_source(data, header=header)
        if source.frame.empty:
            raise GdcurveError(f"The {role} is empty: it has no rows of data.")
        limits.check_shape(*source.frame.shape)
        names = Names(source.frame.columns)
        frame, remarks = _data_rows(source.frame.set_axis(names.shown, axis=1), names)
        decimal = source.decimal or _decimal_mark(frame)
        return cls(frame, names, decimal, source.remarks + remarks, source)

    def rows(self, keep: np.ndarray) -> Self:
        return self if keep.all() else replace(self, frame=self.frame[keep])


def _decimal_mark(frame: pd.DataFrame) -> str | None:
    # Text first: a workbook's true numbers say nothing of how its text was typed.
    cells = frame.iloc[:_SAMPLE_ROWS, :_SAMPLE_COLUMNS].to_numpy(object).ravel()
    return decimal_mark(cell for cell in cells if isinstance(cell, str)) or decimal_mark(cells)


def _data_rows(frame: pd.DataFrame, names: Names) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Drop a last row of totals, and the copies of the header that joining files leaves."""
    remarks = []
    if label := _totals_label(frame):
        frame = frame.iloc[:-1]
        remarks.append(f"Skipped the last row, {label!r}.")
    copies = np.arange(len(frame))
    for name, (_, column) in zip(names.given, frame.items(), strict=True):
        if name and len(copies):
            copies = copies[_equals(column.iloc[copies], name)]
        elif name:
            break
    if 0 < len(copies) < len(frame):
        frame = frame.drop(frame.index[copies])
        remarks.append(f"Skipped {len(copies):,} repeated header line{'s' * (len(copies) > 1)}.")
    return frame, tuple(remarks)


def _equals(column: pd.Series, text: str) -> np.ndarray:
    return (
        column.isin([text]).to_numpy(bool)
        if column.dtype.kind == "O"
        else np.zeros(len(column), bool)
    )


def _totals_label(frame: pd.DataFrame) -> str | None:
    for _, column in frame.iloc[:, :3].items():
        cell = column.iloc[-1]
        if isinstance(cell, str) and fold_text(cell).rstrip(":") in _TOTALS:
            return cell if len(frame) > 2 and _equals(column, cell).sum() == 1 else None
    return None
