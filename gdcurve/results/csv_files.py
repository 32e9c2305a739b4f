"""Measurements as tidy tables, and tables as CSV files."""

import gzip
import re
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints
from gdcurve.engine.measurements import Measurements
from gdcurve.results.record import DamagedError

# Every other column holds numbers, or true and false.
TEXT_COLUMNS = (
    *("dataset", "model", "model_a", "model_b", "lower_after", "published_model", "group"),
    *("metric", "reason", "state", "verdict", "question", "family", "law", "class"),
)
COUNT_COLUMNS = ("m", "repeat", "repeats", "features", "informative", "rows")
# A spreadsheet would run text that starts with one of these as a formula, unless an apostrophe is
# put first. Text that starts with an apostrophe gets another, so that reading can always drop one.
FORMULA_START = r"^(?=[=+\-@\t\r'])"


def curve_table(measurements: Measurements) -> pd.DataFrame:
    """Return a row for each model and size, with the mean and spread of its splits' errors."""
    rows = []
    for (model, m), point in measurements.points.items():
        repeats = len(point.errors)
        std = point.errors.std(ddof=1) if repeats > 1 else np.nan
        train_errors = point.train_errors[np.isfinite(point.train_errors)]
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
                "metric": measurements.metric.measure.name,
                "train_error": train_errors.mean() if len(train_errors) else np.nan,
            }
        )
    return pd.DataFrame(rows)


def splits_table(measurements: Measurements) -> pd.DataFrame:
    """Return a row for each model, size and split, with that split's error."""
    points, models = measurements.points, measurements.models
    lengths = [len(point.errors) for point in points.values()]
    codes = np.repeat([models.index(model) for model, _ in points], lengths)
    return pd.DataFrame(
        {
            "model": pd.Categorical.from_codes(codes, list(models)),
            "m": np.repeat([m for _, m in points], lengths),
            "repeat": np.hstack([np.asarray(point.repeat_numbers) for point in points.values()]),
            "error": np.hstack([point.errors + point.small_test_bias for point in points.values()]),
        }
    )


def classes_table(
    measurements: Measurements, class_names: Sequence[str], class_rows: Ints
) -> pd.DataFrame:
    """Return a row for each model and class, with its precision and recall at the largest size.

    The test rows of all the splits are pooled. The table is empty if no predictions were counted.
    """
    tables = [
        pd.DataFrame(
            {
                "dataset": measurements.dataset,
                "model": model,
                "class": list(class_names),
                "rows": class_rows,
                "precision": point.class_counts.precision(),
                "recall": point.class_counts.recall(),
            }
        )
        for (model, m), point in measurements.points.items()
        if m == measurements.sizes[-1] and point.class_counts is not None
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def csv_bytes(table: pd.DataFrame, *, compressed: bool = False) -> bytes:
    """Return the table as a CSV file, gzipped if `compressed`. Equal tables give equal bytes."""
    # As categories, each distinct value is formatted once, and the splits have few of them.
    cells = table.astype("category").map(_cell, na_action="ignore")
    content = cells.to_csv(index=False, lineterminator="\n").encode()
    return gzip.compress(content, compresslevel=3, mtime=0) if compressed else content


def as_stored(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with its numbers rounded as its CSV has them."""
    numbers = [(name, column) for name, column in table.items() if column.dtype == np.float64]
    return table.assign(**{name: [float(_cell(v)) for v in column] for name, column in numbers})


def _cell(value: object) -> str:
    if isinstance(value, str):
        return re.sub(FORMULA_START, "'", value)
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    # The format's "z" writes a negative zero as 0.
    return f"{value:z.7g}" if isinstance(value, float) else str(value)


def read_csv(path: Path, required: Collection[str] = ()) -> pd.DataFrame:
    """Read a table that `csv_bytes` wrote, and restore the types of its columns.

    Raise a `DamagedError` if it lacks a `required` column, or has a value of the wrong type.
    """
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
        elif name in COUNT_COLUMNS:
            if column.isna().any():
                raise DamagedError(path, f"the column {name!r} has a gap")
        elif name.startswith("m_"):
            table[name] = column.convert_dtypes()  # Sizes stay integers, even beside a gap.
        elif pd.api.types.is_integer_dtype(column):
            table[name] = column.astype(float)  # A CSV has 1 for 1.0.
    return table
