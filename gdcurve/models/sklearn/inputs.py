"""A split's rows in the form that a scikit-learn classifier takes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import hstack

from gdcurve.sampling.columns import Rows, slices


def takes_sparse(estimator: Any) -> bool:
    from sklearn.utils import get_tags

    return get_tags(estimator).input_tags.sparse


class Inputs:
    """Turns any rows into the input of a classifier that is fitted on `training`.

    That is the prepared features, less the words that no training row has. With `raw`, it is all
    the columns as the user gave them.
    """

    def __init__(self, estimator: Any, training: Rows, raw: bool) -> None:
        columns, p = training.columns, training.maps.shape[-1]
        self._raw = raw
        is_text = raw and columns.raw is not None and _is_text(columns.raw)
        # A vectoriser that is given a frame would read its column names.
        self._as_series = is_text and not _selects_columns(estimator)
        words = np.arange(training.intercept - p)
        if len(words) and not raw:
            seen = np.unique(training.sparse().indices)
            words = seen if len(seen) else words[:1]
        self._words, self._stays_sparse = words, len(words) and (raw or takes_sparse(estimator))
        # The features that the classifier sees, and so those that its coefficients belong to.
        self.kept = np.r_[:p, p + words, training.intercept : training.width - 1]

    def __call__(self, rows: Rows) -> Any:
        frame, given = rows.columns.raw, rows.columns.raw_sparse
        if self._raw and frame is not None:
            return frame.iloc[rows.numbers, 0] if self._as_series else frame.iloc[rows.numbers]
        if self._raw and given is not None:
            return given[rows.numbers]
        if not len(self._words):
            return rows.features()
        matrix = hstack([rows.scaled(), rows.sparse()[:, self._words], rows.one_hot()], "csr")
        matrix.indices, matrix.indptr = matrix.indices.astype("i4"), matrix.indptr.astype("i4")
        return matrix if self._stays_sparse else matrix.toarray()

    def tiles(self, rows: Rows) -> Iterable[Rows]:
        return [rows] if self._stays_sparse else map(rows.some, slices(rows.m, len(self._words)))


def _is_text(frame: Any) -> bool:
    return frame.shape[1] == 1 and frame.dtypes.iloc[0].kind == "O"


def _selects_columns(estimator: Any) -> bool:
    """Whether its first step takes a frame. A text vectoriser says that it takes strings alone."""
    from sklearn.utils import get_tags

    while parts := getattr(estimator, "steps", None) or getattr(
        estimator, "transformer_list", None
    ):
        estimator = parts[0][1]
    if hasattr(inner := getattr(estimator, "estimator", None), "fit"):
        return _selects_columns(inner)
    return not hasattr(estimator, "__sklearn_tags__") or get_tags(estimator).input_tags.two_d_array
