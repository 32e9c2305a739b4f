"""Measurements as tidy tables, and tables as CSV files."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gdcurve.results.record import DamagedError

if TYPE_CHECKING:  # the process that only draws need not load the engine
    from gdcurve.engine.measurements import Measurements

# Every other column holds numbers, or true and false.
TEXT_COLUMNS = (
    *("dataset", "model", "model_a", "model_b", "lower_after", "published_model", "group"),
    *("metric", "reason", "state", "verdict", "question", "family", "law"),
)
COUNTS = ("m", "repeat", "repeats", "features", "informative")
# A spreadsheet would run text that starts so as a formula. A leading apostrophe keeps it text.
FORMULA_START = r"^(?=[=+\-@\t\r'])"


def curve_table(measurements: "Measurements") -> pd.DataFrame:
    rows = []
    for (model, m), point in measurements.points.items():
        repeats = len(point.errors)
        std = point.errors.std(ddof=1) if repeats > 1 else np.nan
        trained = point.train_errors[np.isfinite(point.train_errors)]
        rows.append(
            {
                "dataset": measurements.dataset,
                "model": model,
                "m": m,
                "repeats": repeats,
                "error": point.errors.mean(),
                "std": std,
                "se": std / np.sqrt(repeats),
                "separable": np.nan if point.separable is None else point.separable,
                "metric": measurements.metric.name,
                "train_error": trained.mean() if len(trained) else np.nan,
            }
        )
    return pd.DataFrame(rows)


def splits_table(measurements: "Measurements") -> pd.DataFrame:
    points, models = measurements.points, measurements.models
    lengths = [len(point.errors) for point in points.values()]
    codes = np.repeat([models.index(model) for model, _ in points], lengths)
    return pd.DataFrame(
        {
            "model": pd.Categorical.from_codes(codes, list(models)),
            "m": np.repeat([m for _, m in points], lengths),
            "repeat": np.hstack([np.asarray(point.repeat_numbers) for point in points.values()]),
            "error": np.hstack([point.errors for point in points.values()]),
        }
    )


def csv_bytes(table: pd.DataFrame, *, compressed: bool = False) -> bytes:
    """The same table always gives the same bytes."""
    columns = []
    for _, column in table.items():
        codes, distinct = pd.factorize(column.array)  # a gap gets the code -1
        columns.append(np.array([*map(_cell, distinct.tolist()), ""], object)[codes].tolist())
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([table.columns, *zip(*columns, strict=True)])
    content = text.getvalue().encode()
    return gzip.compress(content, compresslevel=3, mtime=0) if compressed else content


def as_stored(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its numbers rounded as its CSV has them."""
    numbers = [(name, column) for name, column in table.items() if column.dtype == np.float64]
    return table.assign(**{name: [float(_cell(v)) for v in column] for name, column in numbers})


def _cell(value: object) -> str:
    if isinstance(value, str):
        return re.sub(FORMULA_START, "'", value)
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return f"{value + 0:.7g}" if isinstance(value, float) else str(value)


def read_csv(path: Path, required: Collection[str] = ()) -> pd.DataFrame:
    text = dict.fromkeys(TEXT_COLUMNS, str)
    try:
        table = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise DamagedError(path, error) from None
    if missing := [name for name in required if name not in table]:
        raise DamagedError(path, f"it lacks the column {missing[0]!r}")
    for name, column in table.items():
        if name in TEXT_COLUMNS:
            table[name] = column.str.removeprefix("'")
        elif column.dtype.kind == "O" and not column.dropna().isin([True, False]).all():
            raise DamagedError(path, f"the column {name!r} holds text")
        elif name in COUNTS:
            if column.isna().any():
                raise DamagedError(path, f"the column {name!r} has a gap")
        elif name.startswith("m_"):
            table[name] = column.convert_dtypes()
        elif pd.api.types.is_integer_dtype(column):
            table[name] = column.astype(float)
    return table
