"""Measures whether a split by row flatters a quick model, a small forest.

Each fold's rows are scored twice: after training on the rows that a stricter split allows, and
after training on as many rows drawn from the whole table.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from gdcurve.arrays import Bools, Ints
from gdcurve.models.fitted import fit_once
from gdcurve.models.forest import Forest
from gdcurve.sampling.features import Features
from gdcurve.settings.protocol import USERS
from gdcurve.table import Table

FOLDS = 5
_MODEL = Forest(trees=20, linear=0.35)
_LEAST_RISE = 0.015  # of the error
_STANDARD_ERRORS = 2.5
_ROWS = 400, 5000  # the fewest and the most that are measured on
_CELLS = 1_000_000  # rows × columns × classes, which keeps the fits under a second in all


def affordable_rows(table: Table) -> int:
    """How many of the table's rows to measure on."""
    stored = 0 if table.sparse is None else table.sparse.nnz / len(table.labels)
    columns = 1 + table.numeric.shape[1] + table.codes.shape[1] + stored
    return int(np.clip(_CELLS / (columns * len(table.classes)), *_ROWS))


def is_flattered(by_row: Table, strict: Table, folds: Iterable[tuple[Bools, Bools]]) -> bool:
    """Whether the stricter split raises the error enough to matter, and by more than chance.

    The two tables have the same rows, each with the features that its split would use. A fold marks
    the rows that the stricter split trains on, and those that it tests.
    """
    loose_features, strict_features = Features(by_row, USERS), Features(strict, USERS)
    rng, rises = np.random.default_rng(0), []
    for allowed, tested in folds:
        if not allowed.any() or tested.sum() <= 1:
            continue
        strict_mistakes = _mistakes_after(strict_features, np.flatnonzero(allowed))
        # The split by row scores half of the fold at a time, and may train on the other half.
        for half in np.array_split(rng.permutation(np.flatnonzero(tested)), 2):
            others = rng.permutation(np.delete(np.arange(len(tested)), half))
            loose_mistakes = _mistakes_after(loose_features, others[: allowed.sum()])
            rises.append(np.subtract(strict_mistakes(half), loose_mistakes(half), dtype=float))
    rise = np.concatenate(rises or [np.zeros(1)])
    return bool(rise.mean() >= max(_LEAST_RISE, _STANDARD_ERRORS * rise.std() / np.sqrt(len(rise))))


def _mistakes_after(features: Features, training: Ints) -> Callable[[Ints], Bools]:
    """A function that tells which of some rows the model gets wrong, once trained on these."""
    truth = features.table.labels
    classes, labels = np.unique(truth[training], return_inverse=True)
    if len(classes) == 1:
        return lambda rows: truth[rows] != classes[0]
    task = replace(features.task(), classes=len(classes))
    fitted = fit_once(_MODEL, features, task, training, labels.astype(np.int32))
    return lambda rows: truth[rows] != classes[fitted.scores(features, rows).argmax(axis=1)]
