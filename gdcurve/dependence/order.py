"""What the order of the rows shows, where no column names a time or a group."""

from dataclasses import replace

import numpy as np

from gdcurve.arrays import Bools, Ints
from gdcurve.datasets.table import Table
from gdcurve.dependence.likeness import ALIKE, Pairs, label_likeness, number_likeness
from gdcurve.errors import GdcurveError
from gdcurve.sampling.folds import folds_of

FAR = 0.05  # of the times: a slow trend has hardly moved, while a short memory has faded
BLOCKS = 5
_FOLLOWS = 0.5  # the likeness between neighbours of a column that moves gradually
SERIES_SHARE = 1 / 3  # of the numeric columns, which move gradually in a series
_PLAINLY_ALIKE = 0.4  # neighbours' labels; with less, the order is only checked after the run
_MEMORY = 0.2  # by which neighbours' labels are more alike than those of far rows
_MOST_PAIRS, _MOST_COLUMNS = 20_000, 100


def rows_apart(table: Table, steps: int) -> Pairs:
    """Rows with those that come `steps` later in the file."""
    last = max(0, table.training_rows - steps)
    first = np.linspace(0, last, min(last, _MOST_PAIRS), endpoint=False).astype(int)
    return Pairs(first, first + steps)


def gradual_columns(table: Table, neighbours: Pairs) -> tuple[Bools, Bools]:
    """For the numeric features: which are alike in neighbours, and which of those keep changing.

    A column that seldom changes may be one that the file was sorted by.
    """
    step = 1 + table.numeric.shape[1] // (_MOST_COLUMNS + 1)
    first, second = (table.numeric[rows, ::step] for rows in neighbours.thinned())
    alike = number_likeness(first, second) >= _FOLLOWS
    return alike, alike & ((first != second).mean(axis=0) > 0.5)


def is_a_series(table: Table) -> bool:
    """Whether the rows plainly follow each other in time.

    Neighbours have like labels, as in a file that was merely sorted. But here that soon fades.
    """
    near, far = (
        label_likeness(table.labels, rows_apart(table, steps))
        for steps in (1, max(2, round(FAR * table.training_rows)))
    )
    if not near.exceeds(_PLAINLY_ALIKE) or near.value - far.value < max(_MEMORY, near.noise / 2):
        return False
    try:
        folds_of(replace(table, times=np.arange(len(table.labels), dtype=float)))
    except GdcurveError:  # some class comes only late, as in a file that is sorted by class
        return False
    _, moving = gradual_columns(table, rows_apart(table, 1))
    return bool(moving.sum() >= max(1, SERIES_SHARE * len(moving)))


def blocks_of(table: Table) -> Ints:
    """Each row's block, when each class is cut into five blocks in the file's order.

    The error on a block that was not trained on shows whether the order matters.
    """
    order = np.argsort(table.labels, kind="stable")
    sizes = np.bincount(table.labels)
    starts, own = np.cumsum(sizes) - sizes, table.labels[order]
    blocks = np.empty(len(order), np.int64)
    blocks[order] = (np.arange(len(order)) - starts[own]) * BLOCKS // sizes[own]
    return blocks


def has_runs(table: Table) -> bool:
    """Whether neighbouring rows have like labels, for whatever reason."""
    return label_likeness(table.labels, rows_apart(table, 1)).exceeds(ALIKE)
