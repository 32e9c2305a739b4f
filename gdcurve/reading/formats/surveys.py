"""Stata and SPSS files, whose numbers may have value labels."""

import io

import pandas as pd
from pandas.io.stata import StataReader

from gdcurve.errors import GdcurveError
from gdcurve.reading import limits
from gdcurve.reading.formats.sheet import FileLayout, Sheet


def read_stata(content: bytes, layout: FileLayout) -> Sheet:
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
    return Sheet(frame, value_labels=labels_of)


def read_spss(content: bytes, layout: FileLayout) -> Sheet:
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
    return Sheet(frame, value_labels=about.variable_value_labels)
