"""Which models a run compares when the user names none."""

import numpy as np

from gdcurve.datasets.table import Table

PANEL_MODELS = ("naive-bayes", "logistic")
LINEAR_MODELS = ("naive-bayes", "logistic-l2", "hybrid")
NARROWEST_EMBEDDING = 100  # columns
EXAMINED_ROWS = 100


def default_models(table: Table) -> tuple[str, ...]:
    """For a user's table: the linear models, and the forest unless all is words or embeddings.

    On those, trees are slow and seldom better than a line.
    """
    has_measurements = bool(table.numeric_names) and not _are_embeddings(table)
    if has_measurements or table.categorical_names:
        return (*LINEAR_MODELS, "forest")
    return LINEAR_MODELS


def _are_embeddings(table: Table) -> bool:
    """Whether the numeric columns all come from vectors, or are many and hold only fractions."""
    if table.reading.get("vectors") and not table.reading["numeric"]:
        return True
    first_rows = table.numeric[:EXAMINED_ROWS]
    fractions = (first_rows != np.floor(first_rows)).any(axis=0)
    return len(fractions) >= NARROWEST_EMBEDDING and fractions.mean() >= 0.95
