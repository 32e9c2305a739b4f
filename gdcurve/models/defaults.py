"""Which models a run compares when the user names none."""

import numpy as np

from gdcurve.reading.columns.vectors import Vectors
from gdcurve.reading.dataset import Dataset

PANEL_MODELS = ("naive-bayes", "logistic")
LINEAR_MODELS = ("naive-bayes", "logistic-l2", "hybrid")
NARROWEST_EMBEDDING = 100  # columns
WIDEST_CODES = 2000  # columns; a smaller vocabulary may be one of codes, such as diagnoses
EXAMINED_ROWS = 100


def default_models(dataset: Dataset) -> tuple[str, ...]:
    """For a user's table: the linear models, and the forest unless all is words or embeddings.

    On those, trees are slow and seldom better than a line.
    """
    table = dataset.table
    has_measurements = bool(table.numeric_names) and not _are_embeddings(dataset)
    has_sparse_numbers = table.sparse is not None and (
        table.sparse_kind == "numbers"
        or (table.sparse_kind == "vocabulary" and table.sparse.shape[1] <= WIDEST_CODES)
    )
    if has_measurements or has_sparse_numbers or table.categorical_names:
        return (*LINEAR_MODELS, "forest")
    return LINEAR_MODELS


def _are_embeddings(dataset: Dataset) -> bool:
    """Whether the numeric columns all come from vectors, or are many and hold only fractions."""
    schema = dataset.schema
    if {feature.column for feature in schema.numeric} <= schema.columns_of(Vectors).keys():
        return True
    first_rows = dataset.table.numeric[:EXAMINED_ROWS]
    fractions = (first_rows != np.floor(first_rows)).any(axis=0)
    return len(fractions) >= NARROWEST_EMBEDDING and fractions.mean() >= 0.95
