"""Features and labels that come apart, as X and y do."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from gdcurve.datasets.user.layout import Source
from gdcurve.errors import UsageError


def labelled(X: Any, y: Any) -> Source:
    """An array, a frame, a sparse matrix or a list of texts, and a label for each of its rows."""
    try:
        labels = pd.DataFrame(y, copy=False)
        sparse = canonical(X) if issparse(X) else None
        frame = pd.DataFrame(X if sparse is None else np.empty((X.shape[0], 0)), copy=False)
    except (ValueError, TypeError) as error:
        raise UsageError(
            f"X must be rows by columns, and y a label for each row: {error}"
        ) from None
    if labels.shape != (len(frame), 1):
        shape = " × ".join(map(str, labels.shape))
        raise UsageError(
            f"X has {len(frame):,} rows, so y needs as many labels, but it is {shape}."
        )
    indexed = all(isinstance(part, pd.Series | pd.DataFrame) for part in (X, y))
    if indexed and not frame.index.equals(labels.index):
        raise UsageError(
            "X and y have different indexes, so their rows may not match. Pass y.loc[X.index] to "
            "match them by index, or y.to_numpy() to match them by position."
        )
    nameless = isinstance(frame.columns, pd.RangeIndex) and not isinstance(X, pd.DataFrame)
    if (
        nameless
        and np.ndim(X[:1] if isinstance(X, list) else X) == 1
        and frame[0].dtype.kind == "O"
    ):
        frame, nameless = frame.set_axis(["text"], axis=1), False
    target, taken = "y", {str(name).strip().casefold() for name in frame.columns}
    while target in taken:
        target += "_"
    parts = [frame.infer_objects(), labels.set_axis([target], axis=1)]
    frame = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    return Source(frame, sparse=sparse, target=target, all_features=nameless)


def canonical(matrix: Any) -> csr_array:
    """A copy in which equal rows have equal bytes: sorted, and with no stored zero."""
    matrix = csr_array(matrix, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not np.isfinite(matrix.data).all():
        raise UsageError("The sparse features hold NaN or infinity. Fill those cells first.")
    matrix.indices, matrix.indptr = (
        part.astype(np.int32, copy=False) for part in (matrix.indices, matrix.indptr)
    )
    return matrix
