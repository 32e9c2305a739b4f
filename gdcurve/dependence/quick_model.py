"""Measures whether a split by row flatters a quick model, ridge logistic regression.

Each fold's rows are scored twice: after training on the rows that a stricter split allows, and
after training on as many rows drawn from the whole table.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gdcurve.arrays import Bools, Ints
from gdcurve.datasets.table import Table
from gdcurve.models.fitted import fit_once
from gdcurve.models.logistic import LogisticL2
from gdcurve.sampling.features import Features
from gdcurve.settings.protocol import USERS

FOLDS = 5
STANDARD_ERRORS = 3.0
_ROWS = 400, 6000  # the fewest and the most that are measured on
_CELLS = 2_000_000  # rows × columns × classes, which keeps the fits under a second in all


def affordable_rows(table: Table) -> int:
    """How many of the table's rows to measure on."""
    stored = 0 if table.sparse is None else table.sparse.nnz / len(table.labels)
    columns = 1 + table.numeric.shape[1] + table.codes.shape[1] + stored
    return int(np.clip(_CELLS / (columns * len(table.classes)), *_ROWS))


def is_flattered(
    table: Table, folds: Iterable[tuple[Bools, Bools]], by: float, pool: Bools | None = None
) -> bool:
    """Whether the stricter split raises the error by at least `by`, and by more than chance.

    Each fold marks the rows of `table` that the stricter split trains on, and those that it tests.
    The split by row trains on any rows, or on those that `pool` marks.
    """
    features = Features(table, USERS)
    candidates = np.arange(len(table.labels)) if pool is None else np.flatnonzero(pool)
    rng, rises = np.random.default_rng(0), []
    for allowed, tested in folds:
        if not allowed.any() or tested.sum() < 2:
            continue
        strict = np.flatnonzero(allowed)
        # The split by row scores half of the fold at a time, and may train on the other half.
        for half in np.array_split(rng.permutation(np.flatnonzero(tested)), 2):
            others = np.setdiff1d(candidates, half, assume_unique=True)
            by_row = rng.permutation(others)[: len(strict)]
            wrong = [_mistakes(features, training, half) for training in (strict, by_row)]
            rises.append(np.subtract(*wrong, dtype=float))
    rise = np.concatenate(rises or [np.zeros(1)])
    return bool(rise.mean() >= max(by, STANDARD_ERRORS * rise.std() / np.sqrt(len(rise))))


def _mistakes(features: Features, training: Ints, tested: Ints) -> Bools:
    truth = features.table.labels
    classes, labels = np.unique(truth[training], return_inverse=True)
    if len(classes) == 1:
        return truth[tested] != classes[0]
    task = replace(features.task(), classes=len(classes))
    fitted = fit_once(LogisticL2(), features, task, training, labels.astype(np.int32))
    return truth[tested] != classes[fitted.scores(features, tested).argmax(axis=1)]
