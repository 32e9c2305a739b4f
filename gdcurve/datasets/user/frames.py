"""Data frames of pandas, polars and Arrow."""

import sys
from typing import Any

import pandas as pd

from gdcurve.datasets.user.numbers import decimal_mark
from gdcurve.datasets.user.sheet import Sheet, with_index


def of_frame(frame: pd.DataFrame, remarks: tuple[str, ...] = ()) -> Sheet:
    """A frame as a sheet. Only its text can prove a decimal mark: true numbers just suggest one."""
    cells = frame.iloc[:40, :100].to_numpy(object).ravel()
    proven = decimal_mark(cell for cell in cells if isinstance(cell, str))
    suggested = None if proven else decimal_mark(cells)
    return with_index(Sheet(frame, remarks, proven, suggested, needs_trimming=True))


def as_pandas(data: Any) -> Any:
    """A frame or a column of polars or Arrow as one of pandas, and anything else as it is."""
    if polars := sys.modules.get("polars"):
        if isinstance(data, polars.LazyFrame):
            data = data.collect()
        if isinstance(data, polars.DataFrame):
            return pd.DataFrame({column.name: _of_polars(column, polars) for column in data})
        if isinstance(data, polars.Series):
            return _of_polars(data, polars)
    return data.to_pandas() if hasattr(type(data), "to_pandas") else data


def _of_polars(column: Any, polars: Any) -> pd.Series:
    """By way of numpy, since polars' own `to_pandas` needs pyarrow."""
    values = column.to_list() if column.dtype.is_nested() else column.to_numpy()
    if column.dtype == polars.Enum:
        values = pd.Categorical(values, column.dtype.categories.to_list(), ordered=True)
    elif column.dtype == polars.Categorical:
        values = pd.Categorical(values)
    return pd.Series(values, name=column.name or None)
