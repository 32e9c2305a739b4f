"""Data frames of pandas, polars and Arrow, with their cells in numpy's and Python's own types."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gdcurve.reading.cells import EXACT, SAMPLE, cell_text, spread_sample
from gdcurve.reading.formats.sheet import Sheet
from gdcurve.reading.names import Names
from gdcurve.reading.numerals import decimal_mark

_NUMBERS = ("integer", "floating", "mixed-integer-float", "integer-na", "decimal")


def of_frame(frame: pd.DataFrame, remarks: tuple[str, ...] = ()) -> Sheet:
    """A frame as a sheet. A named or dated index becomes columns, since it may tell the split."""
    levels = {}
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        if level.name is not None or isinstance(level, pd.DatetimeIndex | pd.PeriodIndex):
            levels[cell_text(level.name or "index")] = level
    frame = frame.set_axis(Names(frame.columns).given, axis=1).reset_index(drop=True)
    index = {name: level for name, level in levels.items() if name not in frame}
    frame = _plain(pd.concat([pd.DataFrame(index), frame], axis=1) if index else frame)
    return Sheet(frame, remarks, _decimal(frame), needs_trimming=True, index=tuple(index))


def of_array(frame: pd.DataFrame) -> Sheet:
    """The same for a frame that only wraps an array."""
    return replace(of_frame(frame), needs_trimming=False, is_array=True)


def as_pandas(data: Any) -> Any:
    """A frame or a column of polars or Arrow as one of pandas, and anything else as it is."""
    if (polars := sys.modules.get("polars")) and isinstance(data, polars.LazyFrame):
        data = data.collect()
    if polars and isinstance(data, polars.DataFrame):
        return pd.DataFrame({column.name: _of_polars(column, polars) for column in data})
    if polars and isinstance(data, polars.Series):
        return _of_polars(data, polars)
    if type(data).__module__.startswith("pyarrow"):
        return data.to_pandas(integer_object_nulls=True)
    return data.to_pandas() if hasattr(type(data), "to_pandas") else data


def _of_polars(column: Any, polars: Any) -> pd.Series:
    """By way of numpy, since polars' own `to_pandas` needs pyarrow."""
    dtype, name = column.dtype, column.name or None
    if dtype.is_nested() or (dtype.is_integer() and column.null_count()):
        return pd.Series(column.to_list(), dtype=object, name=name)
    if dtype == polars.Datetime and dtype.time_zone:
        return pd.Series(
            pd.to_datetime(column.to_numpy(), utc=True).tz_convert(dtype.time_zone), name=name
        )
    values = column.to_numpy()
    if dtype == polars.Enum:
        values = pd.Categorical(values, dtype.categories.to_list(), ordered=True)
    elif dtype == polars.Categorical:
        values = pd.Categorical(values)
    return pd.Series(values, name=name)


def _decimal(frame: pd.DataFrame) -> str | None:
    """The mark that the first rows' text proves, or else the point if they hold any floats."""
    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    [texts] = np.nonzero(kinds == "O")
    cells = frame.iloc[: 1 + SAMPLE // max(1, len(texts)), texts].to_numpy(object).ravel()
    proven = decimal_mark(cell for cell in cells if isinstance(cell, str))
    return proven or ("." if "f" in kinds else None)


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with each column in the plainest type that loses nothing."""
    other_types = pd.ArrowDtype | pd.PeriodDtype | np.dtypes.ObjectDType
    if not any(isinstance(dtype, other_types) for dtype in set(frame.dtypes)):
        return frame
    return pd.concat([plain for _, cells in frame.items() for plain in _columns(cells)], axis=1)


def _columns(cells: pd.Series) -> Iterator[pd.Series]:
    """The column itself or, if its cells are records, a column such as user.age for each field."""
    if isinstance(cells.dtype, pd.ArrowDtype):
        import pyarrow

        cells = as_pandas(pyarrow.array(cells)).rename(cells.name)
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype != object:
        yield cells
        return
    sample = spread_sample(cells.dropna())
    if any(_is_tensor(cell) for cell in sample):
        cells = cells.map(_as_array)
        sample = spread_sample(cells.dropna())
    if len(sample) and all(isinstance(cell, dict) for cell in sample):
        records = [cell if isinstance(cell, dict) else {} for cell in cells]
        for field, values in pd.DataFrame(records, dtype=object).items():
            yield from _columns(values.rename(f"{cells.name}.{field}"))
    elif pd.api.types.infer_dtype(cells) not in _NUMBERS:
        yield cells.infer_objects()
    else:  # whole numbers that a float would round may be identifiers, and stay as they are
        numbers = pd.to_numeric(cells)
        is_rounded = numbers.dtype.kind == "f" and numbers.abs().max() >= EXACT
        yield cells if is_rounded and not isinstance(sample.iloc[0], float) else numbers


def _is_tensor(cell: object) -> bool:
    return hasattr(cell, "__array__") and not isinstance(cell, np.ndarray | np.generic)


def _as_array(cell: Any) -> Any:
    """A tensor as an array, or as a number if it has no axes. Any other cell stays as it is."""
    if not _is_tensor(cell):
        return cell
    # torch gives no array for a tensor that is on a GPU or has a gradient, but does give a list.
    return np.asarray(cell.tolist() if hasattr(cell, "tolist") else cell)[()]
