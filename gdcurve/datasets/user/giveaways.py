"""Columns that alone give the label away, which usually means that they were derived from it."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.table import Table

_SAMPLE_ROWS = 3000
_TOLERANCE = 0.05  # of the changes of label that an unrelated column would show
_LEAST_EVIDENCE = 8  # fewer expected changes than this can all be absent by luck


def giveaways(table: Table) -> list[str]:
    """Sorted by such a column, neighbouring rows almost never differ in label."""
    # Shuffled, since ties would otherwise keep the order of a file that is sorted by label.
    rows = np.random.default_rng(0).permutation(table.training_rows)[:_SAMPLE_ROWS]
    labels = table.labels[rows]
    chance = 1 - np.sum((np.bincount(labels) / len(rows)) ** 2)

    _, changes = _sort_by_each(table.numeric[rows], labels)
    boundaries = len(np.unique(labels)) - 1
    numeric = _far_below(changes.sum(axis=1) - boundaries, chance * (len(rows) - 1) - boundaries)

    ordered, changes = _sort_by_each(table.codes[rows], labels)
    same_level = ordered[:, 1:] == ordered[:, :-1]
    pairs = same_level.sum(axis=1)
    categorical = _far_below((changes & same_level).sum(axis=1), chance * pairs)
    categorical &= pairs >= len(rows) / 2  # mostly unique values predict few rows

    names = table.numeric_names + table.categorical_names
    return [names[index] for index in np.flatnonzero(np.concatenate([numeric, categorical]))]


def _sort_by_each(columns: Floats | Ints, labels: Ints) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(columns.T, axis=1, kind="stable")
    sorted_labels = labels[order]
    return np.take_along_axis(columns.T, order, 1), sorted_labels[:, 1:] != sorted_labels[:, :-1]


def _far_below(changes: np.ndarray, expected: np.ndarray | float) -> np.ndarray:
    return (changes <= _TOLERANCE * expected) & (expected >= _LEAST_EVIDENCE)
