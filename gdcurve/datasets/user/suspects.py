"""Columns that are kept but pointed out: leaks, codes for a gap, and identifiers without a name."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.table import Table

_SAMPLE_ROWS, _SAMPLE_CELLS = 3000, 4_000_000
_TOLERANCE = 0.05  # of the changes of label that an unrelated column would show
_LEAST_EVIDENCE = 8  # fewer expected changes than this can all be absent by luck
_NINES = [sign * (10**digits - 1) for sign in (-1, 1) for digits in range(2, 9)]


def giveaways(table: Table) -> list[str]:
    """Sorted by such a column, neighbouring rows almost never differ in label."""
    names = table.numeric_names + table.categorical_names
    count = min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(1, len(names)))
    # Shuffled, since ties would otherwise keep the order of a file that is sorted by label.
    rows = np.random.default_rng(0).permutation(table.training_rows)[:count]
    labels = table.labels[rows]
    chance = 1 - np.sum((np.bincount(labels) / len(rows)) ** 2)

    def sort_by_each(columns: Floats | Ints) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(columns.T, axis=1, kind="stable")
        return np.take_along_axis(columns.T, order, 1), np.diff(labels[order]) != 0

    boundaries = len(np.unique(labels)) - 1
    changes = sort_by_each(table.numeric[rows])[1].sum(axis=1) - boundaries
    ordered, differ = sort_by_each(table.codes[rows])
    pairs = (same := np.diff(ordered) == 0).sum(axis=1)
    pairs *= pairs >= len(rows) / 2  # mostly unique values predict few rows
    expected = np.r_[np.full(len(changes), chance * (len(rows) - 1) - boundaries), chance * pairs]
    changes = np.r_[changes, (differ & same).sum(axis=1)]
    leaks = (changes <= _TOLERANCE * expected) & (expected >= _LEAST_EVIDENCE)
    return [names[index] for index in np.flatnonzero(leaks)]


def gap_code(values: Floats) -> float | None:
    """A number such as -999 that is further from all the others than they are from each other."""
    for end in {np.fmin.reduce(values), np.fmax.reduce(values)}.intersection(_NINES):
        others = values[np.isfinite(values) & (values != end)]
        if len(others) and np.abs(others - end).min() > np.ptp(others) > 0:
            return end
    return None


def may_identify(values: Floats) -> bool:
    """Whole numbers of five digits or more that rarely repeat."""
    sample = values[:_SAMPLE_ROWS]
    return bool(((sample >= 1e4) & (sample % 1 == 0)).all()) and len(set(sample)) > 0.9 * len(
        sample
    )
