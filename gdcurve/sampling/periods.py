"""Which rows are set apart for testing: a fixed test set, or the later stretches of time."""

import numpy as np

from gdcurve.arrays import Ints
from gdcurve.datasets.table import Table
from gdcurve.errors import GdcurveError

# Half of the rows bound the training sizes, and the other half keeps the intervals narrow.
FIRST_CUT = 0.5
STRETCHES = 10  # enough for an interval across them, and long enough to be nearly independent
FEWEST_STRETCHES = 3


def periods_of(table: Table) -> Ints:
    """Each row's period. Those from 1 on are tested, each with training rows from earlier ones."""
    periods = np.zeros(len(table.labels), np.int64)
    times, first_test = table.times, table.training_rows
    if table.test_rows:
        if times is not None and times[first_test:].min() <= times[:first_test].max():
            raise GdcurveError(
                "The test set has rows that are no later than the last training row. Leave them "
                "out, or use --time none."
            )
        periods[first_test:] = 1
    elif times is not None:
        ordered = np.sort(times)
        shares = np.linspace(FIRST_CUT, 1, STRETCHES, endpoint=False)
        cuts = np.unique(ordered[(shares * len(times)).astype(int)])
        firsts = [times[table.labels == k].min() for k in range(len(table.classes))]
        if len(cuts := cuts[cuts > ordered[0]]) < FEWEST_STRETCHES:
            raise GdcurveError(
                f"The later half of {table.name} has under {FEWEST_STRETCHES} different times, too "
                "few to test on. Give a finer --time column, the latest rows as --test, or use "
                "--time none."
            )
        if len(cuts := cuts[cuts > max(firsts)]) < FEWEST_STRETCHES:
            raise GdcurveError(
                f"The class {table.classes[np.argmax(firsts)]!r} first occurs too late to train on "
                "it and test on later rows. Leave it out with --classes, or use --time none."
            )
        periods = np.searchsorted(cuts, times, side="right")
    return periods
