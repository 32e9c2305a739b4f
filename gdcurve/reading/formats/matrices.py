"""Features and labels that come apart, as X and y do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from gdcurve.errors import UsageError
from gdcurve.reading.formats.frames import as_pandas, of_array, of_frame
from gdcurve.reading.formats.sheet import Sheet


def unlabelled(X: Any, names: Sequence[str] = ()) -> Sheet:
    """An array, a frame, a sparse matrix or a list of texts, as a sheet.

    A lone column, or columns without names, get the `names` if there are as many.
    """
    X = as_pandas(X)
    try:
        sparse = csr_array(X) if issparse(X) else None
        frame = pd.DataFrame(X if sparse is None else np.empty((X.shape[0], 0)), copy=False)
    except (ValueError, TypeError) as error:
        raise UsageError(f"X must be rows by columns: {error}") from None
    nameless = not isinstance(X, pd.DataFrame) and isinstance(frame.columns, pd.RangeIndex)
    if names and len(names) == frame.shape[1] and (nameless or isinstance(X, pd.Series)):
        frame = frame.set_axis(list(names), axis=1)
    elif nameless and frame.shape[1] == 1 and frame[0].infer_objects().dtype.kind == "O":
        frame = frame.set_axis(["text"], axis=1)
    elif nameless:
        return replace(of_array(frame), sparse=sparse)
    return replace(of_frame(frame), needs_trimming=False)


def labelled(X: Any, y: Any) -> Sheet:
    """A sheet of anything that `unlabelled` takes, with `y`, a label a row, as its target."""
    sheet = unlabelled(X)
    try:
        labels = pd.DataFrame(as_pandas(y), copy=False)
    except (ValueError, TypeError) as error:
        raise UsageError(f"y must be a label a row: {error}") from None
    if labels.shape != (rows := len(sheet.frame), 1):
        shape = " × ".join(map(str, labels.shape))
        raise UsageError(f"X has {rows:,} rows, so y needs as many labels, but it is {shape}.")
    indexed = all(isinstance(part, pd.Series | pd.DataFrame) for part in (X, y))
    if indexed and not X.index.equals(y.index) and X.index.isin(y.index).all():
        raise UsageError(
            "X and y have the same index in different orders. Pass y.loc[X.index] to match "
            "their rows by index, or y.to_numpy() to match them by position."
        )
    target = "y"
    while target in sheet.frame:
        target += "_"
    labels = of_frame(labels.set_axis([target], axis=1).reset_index(drop=True)).frame
    return replace(sheet, frame=pd.concat([sheet.frame, labels], axis=1), target=target)
