"""Stata and SPSS files, whose numbers may have value labels."""

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd
from pandas.io.stata import StataReader

from gdcurve.datasets.user import limits
from gdcurve.datasets.user.sheet import Sheet
from gdcurve.errors import GdcurveError
from gdcurve.settings.run import TableOptions


def read_stata(content: bytes, options: TableOptions) -> Sheet:
    frame = pd.read_stata(io.BytesIO(content), convert_categoricals=False)
    # pandas tells which labels a column has only by applying them, and refuses any that repeat.
    # So each label first gets its code in front.
    with StataReader(io.BytesIO(content)) as reader:
        for labels in reader.value_labels().values():
            labels.update({code: f"{code} {label}" for code, label in labels.items()})
        applied = reader.read().select_dtypes("category")
    labels_of = {}
    for name, column in applied.items():
        pairs = [level.split(" ", 1) for level in column.cat.categories if isinstance(level, str)]
        labels_of[name] = {int(code): label for code, label in pairs}
    return _with_labels(frame, labels_of)


def read_spss(content: bytes, options: TableOptions) -> Sheet:
    try:
        from pyreadstat import read_sav
    except ImportError:
        raise GdcurveError(
            "It is an SPSS file, which needs the extra `spss`: pip install pyreadstat. "
            "Or save it as CSV."
        ) from None
    _, about = read_sav(io.BytesIO(content), metadataonly=True)
    limits.check_shape(about.number_rows or 0, len(about.column_names))
    frame, about = read_sav(io.BytesIO(content))
    return _with_labels(frame, about.variable_value_labels)


def _with_labels(frame: pd.DataFrame, labels_of: Mapping[str, Mapping[Any, str]]) -> Sheet:
    """Labels make a column categorical only if they cover all its values: "89 or older" does not
    make age a category. Values with the same label are one category."""
    remarks = []
    for name, labels in labels_of.items():
        has_label = frame[name].dropna().isin(list(labels))
        if has_label.all():
            levels = list(dict.fromkeys(labels[code] for code in sorted(labels)))
            frame[name] = pd.Categorical(frame[name].map(labels), levels, ordered=True)
        elif has_label.any():
            remarks.append(f"Only some values of {name} have a label, so its labels are not used.")
    return Sheet(frame, tuple(remarks[:3]))
