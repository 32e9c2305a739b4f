"""Follows the losses of some independent units (rows, groups or periods), for the intervals."""

import numpy as np
from scipy.sparse import csr_array, vstack

from gdcurve.arrays import Floats, Ints
from gdcurve.sampling.splits import RowSplitter
from gdcurve.scoring.metrics import Metric
from gdcurve.scoring.roles import DistinctRows

MOST_TRACKED = 4096  # enough to know a variance to a few percent


class TrackedUnits:
    """Losses are summed by *slot*: the rows of one class in one tracked unit.

    With groups and time at once there are two kinds of unit, and their variances add. `gather`
    (slots, distinct rows) turns any sums by distinct row into sums by slot.
    """

    def __init__(self, splitter: RowSplitter, distinct: DistinctRows) -> None:
        testable = splitter.testable
        rows = distinct.number_of[testable]
        self._kinds = [
            _UnitsOfOneKind(units[testable], rows, distinct, are_folds=units is splitter.fold_of)
            for units in splitter.units
        ]
        self.count = self._kinds[-1].count
        self.gather = vstack([kind.gather for kind in self._kinds], "csr")
        self.slot_labels = np.concatenate([kind.labels for kind in self._kinds])
        self._ends = np.cumsum([len(kind.labels) for kind in self._kinds])[:-1]

    def influence(self, slot_means: Floats, metric: Metric) -> Floats:
        """Each tracked unit's effect on the metric, as `Point.row_means` defines it."""
        pairs = zip(self._kinds, np.split(slot_means, self._ends), strict=True)
        parts = [kind.influence(means, metric) for kind, means in pairs]
        # Each kind is rescaled so that one variance over all the parts is the sum of their own.
        freedom = sum(map(len, parts)) - 1
        scales = [
            np.sqrt(freedom / max(len(part) - 1, 1) * self.count / kind.count)
            for part, kind in zip(parts, self._kinds, strict=True)
        ]
        return np.concatenate([part * scale for part, scale in zip(parts, scales, strict=True)])

    def totals(self, slot_sums: Floats) -> Floats:
        """Sums by slot, added up over the slots of each tracked unit."""
        pairs = zip(self._kinds, np.split(slot_sums, self._ends), strict=True)
        return np.concatenate([np.bincount(kind.unit_of, sums) for kind, sums in pairs])


class _UnitsOfOneKind:
    """`units` and `rows` give each testable row's unit, and its number among the distinct rows."""

    def __init__(self, units: Ints, rows: Ints, distinct: DistinctRows, *, are_folds: bool) -> None:
        units, labels = np.unique(units, return_inverse=True)[1], distinct.labels[rows]
        self.count, classes = int(units.max()) + 1, distinct.cell_sizes.shape[0]
        self._class_shares = np.bincount(labels, minlength=classes) / len(labels)
        stands_for = _stratified_sample(units, labels, self._class_shares)
        kept, self._stands_for = stands_for[units] > 0, stands_for[stands_for > 0]
        slots, slot_of = np.unique(units[kept] * classes + labels[kept], return_inverse=True)
        self.unit_of = np.unique(slots // classes, return_inverse=True)[1]
        # Folds count alike in a curve's mean, and other units by their number of rows.
        unit_rows = np.bincount(units)[slots // classes] if are_folds else len(units) / self.count
        self.labels, self._sizes = slots % classes, np.bincount(slot_of) / unit_rows
        shape = len(slots), len(distinct.first)
        self.gather = csr_array((1 / distinct.copies[rows[kept]], (slot_of, rows[kept])), shape)

    def influence(self, slot_means: Floats, metric: Metric) -> Floats:
        known = np.isfinite(slot_means)
        weights = known * self._sizes * self._stands_for[self.unit_of]
        means = np.where(known, slot_means, 0)
        terms = metric.influence(means, weights, self.labels, self._class_shares)
        sums = np.bincount(self.unit_of, known * self._sizes * terms)
        sums *= np.sqrt(self._stands_for / self._stands_for.mean())
        return np.where(np.bincount(self.unit_of, known) > 0, sums, np.nan)


def _stratified_sample(units: Ints, labels: Ints, class_shares: Floats) -> Floats:
    """For each unit, how many units it stands for in the sample, or 0 if it is not tracked.

    A unit's stratum is its rarest class. Strata share the sample equally, so a small one is whole.
    """
    rarity = np.argsort(np.argsort(-class_shares, kind="stable"))
    strata = np.zeros(units.max() + 1, int)
    np.maximum.at(strata, units, rarity[labels])
    stands_for, places_left = np.zeros(len(strata)), MOST_TRACKED
    present, sizes = np.unique(strata, return_counts=True)
    for done, stratum in enumerate(present[np.argsort(sizes, kind="stable")]):
        members = np.flatnonzero(strata == stratum)
        taken = min(len(members), places_left // (len(present) - done))
        spaced = np.linspace(0, len(members) - 1, taken).round().astype(int)
        stands_for[members[spaced]] = len(members) / taken
        places_left -= taken
    return stands_for
