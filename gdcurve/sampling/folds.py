"""Test sets that are fixed in advance: a given one, the later periods, or a few groups in turn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import GdcurveError
from gdcurve.table import Table

# Half of the rows bound the training sizes, and the other half keeps the intervals narrow.
FIRST_CUT = 0.5
PERIODS = 10  # enough for an interval across them, and long enough to be nearly independent
FEWEST_PERIODS = 3


class Folds(NamedTuple):
    """Repeat i draws its training rows from pool i % len(pools), and is tested on that fold."""

    numbers: Ints  # each row's fold, counted from 1; 0 for a row that is in no fixed test set
    pools: Sequence[Ints]  # for each fold, the rows that may be trained on


def folds_of(table: Table, times: Floats | None) -> Folds:
    """A table with neither a test set nor times has no fold, and one pool of all its rows."""
    numbers = np.zeros(len(table.labels), np.int64)
    first_test = table.training_rows
    if table.test_rows:
        if times is not None and times[first_test:].min() <= times[:first_test].max():
            raise GdcurveError(
                "The test set has rows that are no later than the last training row. Leave them "
                "out, or use --time none."
            )
        numbers[first_test:] = 1
    elif times is not None:
        numbers = np.searchsorted(_cuts_after_every_class(table, times), times, side="right")
    pools = [np.flatnonzero(numbers <= fold) for fold in range(max(1, numbers.max()))]
    return Folds(numbers, pools)


def each_in_turn(groups: Ints, labels: Ints) -> Folds:
    """Leave out each group, numbered from 0, in turn. A class's only row is always trained on."""
    numbers = np.where(np.bincount(labels)[labels] > 1, groups + 1, 0)
    numbers = np.unique(np.append(0, numbers), return_inverse=True)[1][1:]
    return Folds(numbers, [np.flatnonzero(numbers != fold + 1) for fold in range(numbers.max())])


def cuts_in_time(times: np.ndarray, periods: int = PERIODS) -> np.ndarray:
    """The times at which the tested periods begin: equal shares of the later half of the rows.

    Where that half holds few different times, as with years, the last ones are a period each.
    """
    ordered = np.sort(times)
    shares = np.linspace(FIRST_CUT, 1, periods, endpoint=False)
    cuts = np.unique(ordered[(shares * len(times)).astype(int)])
    cuts = cuts[cuts > ordered[0]]
    return cuts if len(cuts) >= FEWEST_PERIODS else np.unique(ordered)[1:][-FEWEST_PERIODS:]


def _cuts_after_every_class(table: Table, times: Floats) -> np.ndarray:
    cuts = cuts_in_time(times)
    if len(cuts) < FEWEST_PERIODS:
        raise GdcurveError(
            f"{table.name} has under {FEWEST_PERIODS + 1} different times, too few to test on "
            "later ones. Give a finer --time column, the latest rows as --test, or use --time none."
        )
    firsts = [times[table.labels == k].min() for k in range(len(table.classes))]
    cuts = cuts[cuts > max(firsts)]
    if len(cuts) < FEWEST_PERIODS:
        raise GdcurveError(
            f"The class {table.classes[np.argmax(firsts)]!r} first occurs too late to train on "
            "it and test on later rows. Leave it out with --classes, or use --time none."
        )
    return cuts
