"""Splitters: each gives a split its training rows and its test rows, and names what is independent.

Rows that are tested together or not at all form a *cell*. Every training set holds every class.
"""

import zlib
from dataclasses import dataclass

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.table import Table
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.kernels.subsets import Partition, draw_groups, draw_rows
from gdcurve.sampling.counts import count_weights, expected_counts
from gdcurve.sampling.folds import Folds, each_in_turn, folds_of
from gdcurve.sampling.sizes import UnitKind

FEWEST_DRAWN_GROUPS = 5  # fewer are not drawn at random, but each is left out in turn
TESTED_SHARE = 0.2  # with time too: of the groups that have rows on both sides of a cut


def split_seeds(seed: int, repeats: range, purpose: str = "split") -> Ints:
    """One seed for each repeat, which depends on nothing but these arguments and its number."""
    stream = np.random.PCG64([seed, zlib.crc32(purpose.encode())]).advance(repeats.start)
    return stream.random_raw(len(repeats)).astype(np.uint32)


@dataclass(frozen=True)
class Splits:
    training: Ints  # (splits, m) row numbers, grouped by class
    tested: Ints  # (cells, splits) uint8: 1 where the cell's rows are tested, unless trained on


class RowSplitter:
    """Rows drawn uniformly without replacement. `spared` rows of each class are left to test on."""

    def __init__(self, table: Table, spared: int = 0, folds: Folds | None = None) -> None:
        self._labels = table.labels
        self.periods, self._pools = folds or folds_of(table)
        self.stretches = len(self._pools)
        self.remaining = not self.periods.any()  # the test rows come from the training rows' pool
        self._spared = spared if self.remaining else 0
        self.pool_rows = round(np.mean([len(pool) for pool in self._pools]))
        repeated = np.bincount(table.labels)[table.labels] > 1  # a class's only row always trains
        self.testable = np.flatnonzero(repeated if self.remaining else self.periods > 0)
        if not len(self.testable):
            raise UsageError(
                f"{table.name} has one row for each class, which leaves none to test on."
            )
        # Each fold counts alike in a curve's mean, however many rows it has.
        counts = np.zeros((self.stretches + 1, len(table.classes)))
        np.add.at(counts, (self.periods[self.testable], table.labels[self.testable]), 1)
        self.test_shares = np.mean([fold / fold.sum() for fold in counts if fold.any()], axis=0)
        self.cells, self._cell_count = self.periods, int(self.periods.max()) + 1
        self.unit: UnitKind = "row" if self.stretches == 1 else "stretch"
        # For each kind of independent unit, the rows' unit numbers.
        self.partitions = [self.periods if self.stretches > 1 else np.arange(len(self.periods))]
        self._classes = [_partition(pool, table.labels[pool]) for pool in self._pools]
        sizes = np.diff(self._classes[0].bounds)
        left = max(int(self.remaining), self._spared * int((sizes > 1).sum()))
        self.largest = min(map(len, self._pools)) - left

    def draw(self, m: int, seed: int, repeats: range) -> Splits:
        seeds, cuts = split_seeds(seed, repeats), np.array(repeats) % self.stretches
        training = np.empty((len(repeats), m), np.int64)
        tested = np.zeros((self._cell_count, len(repeats)), np.uint8)
        for cut in np.unique(cuts).tolist():
            own = cuts == cut
            training[own], tested[:, own] = self._draw_at(cut, m, seeds[own])
        return Splits(training, tested)

    def _draw_at(self, cut: int, m: int, seeds: Ints) -> tuple[Ints, np.ndarray]:
        classes, chosen = self._classes[cut], np.empty((len(seeds), m), np.int64)
        weights = count_weights(tuple(np.diff(classes.bounds).tolist()), m, self._spared)
        draw_rows(classes, weights, seeds, chosen)
        return chosen, self.remaining | (np.arange(self._cell_count)[:, None] == cut + 1)

    def class_weights(self, m: int) -> Floats | None:
        """Training on a row of every class leaves a rare class too few test rows. These undo it."""
        if not self.remaining:
            return None
        sizes = np.diff(self._classes[0].bounds)
        left = sizes - expected_counts(tuple(sizes.tolist()), m, self._spared)
        shares = sizes * (sizes > 1) / sizes[sizes > 1].sum()
        return np.divide(shares * left.sum(), left, out=np.zeros(len(left)), where=sizes > 1)


class LeaveOneGroupOut(RowSplitter):
    """Each of a few groups is tested in turn, after training on random rows of the others."""

    def __init__(self, table: Table, groups: Ints) -> None:
        super().__init__(table, folds=each_in_turn(groups, table.labels))
        self.unit = "group"


class GroupSplitter(RowSplitter):
    """Whole groups in random order. A group that gives a training row gives no test row."""

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        assert table.groups is not None
        groups = table.groups
        pairs, self.cells = np.unique(
            groups * np.int64(self.stretches + 1) + self.periods, return_inverse=True
        )
        self._cell_count = len(pairs)
        self._cell_groups, self._cell_periods = np.divmod(pairs, self.stretches + 1)
        self.partitions = [groups] if self.stretches == 1 else [groups, self.periods]
        if self.stretches == 1:
            self.unit = "distinct row" if table.groups_are_copies else "group"
        self._at_cuts = []
        for cut, pool in enumerate(self._pools):
            sizes = np.bincount(groups[pool], minlength=groups.max() + 1)
            spans = (sizes > 0) & (self.stretches > 1)
            spans &= np.bincount(groups[self.periods == cut + 1], minlength=len(sizes)) > 0
            order = np.argsort(~spans, kind="stable")
            aside = int(np.ceil(TESTED_SHARE * spans.sum())), int(spans.sum())
            self._at_cuts.append(
                (_partition(pool, np.argsort(order)[groups[pool]], len(order)), order, aside)
            )
            kept_out = (
                sizes.max() if self.remaining else np.sort(sizes[spans])[::-1][: aside[0]].sum()
            )
            self.largest = min(self.largest, len(pool) - int(kept_out))

    def _draw_at(self, cut: int, m: int, seeds: Ints) -> tuple[Ints, np.ndarray]:
        groups, order, aside = self._at_cuts[cut]
        chosen = np.empty((len(seeds), m), np.int64)
        used = np.zeros((len(order), len(seeds)), np.uint8)
        draw_groups(groups, self._labels, aside, seeds, chosen, used)
        if (chosen < 0).any():
            raise GdcurveError(
                "Some class has too few groups before the first cut in time to both train and "
                "test on. Leave it out with --classes, or use only one of --groups and --time."
            )
        # With time, the test rows must be the same at every size, so only those set aside serve.
        free = np.empty_like(used)
        free[order] = np.where(np.arange(len(order))[:, None] < aside[1], used == 2, used == 0)
        in_stretch = self.remaining | (self._cell_periods == cut + 1)
        return chosen, free[self._cell_groups] & in_stretch[:, None]

    def class_weights(self, m: int) -> None:
        return None


def splitter_for(table: Table, *, spared: int = 0) -> RowSplitter:
    """The splitter that respects the table's groups, times and fixed test set."""
    if table.groups is None:
        return RowSplitter(table, spared)
    _check_groups(table, table.groups)
    if table.groups.max() + 1 < FEWEST_DRAWN_GROUPS:
        return LeaveOneGroupOut(table, table.groups)
    return GroupSplitter(table)


def _partition(rows: Ints, parts: Ints, count: int = 0) -> Partition:
    bounds = np.concatenate([[0], np.cumsum(np.bincount(parts, minlength=count))])
    return Partition(rows[np.argsort(parts, kind="stable")], bounds)


def _check_groups(table: Table, groups: Ints) -> None:
    count = int(groups.max()) + 1
    fewest = 2 if table.times is None and not table.test_rows else FEWEST_DRAWN_GROUPS
    if count < fewest:
        raise GdcurveError(
            f"{table.name} has only {count} group{'s' * (count > 1)} of rows, and it takes "
            f"{fewest} to test on new ones. Add groups, or split by row with --groups none."
        )
    classes = len(table.classes)
    pairs = np.unique(groups * np.int64(classes) + table.labels)
    alone = (np.bincount(pairs % classes) == 1) & (np.bincount(table.labels) > 1)
    for k in np.flatnonzero(alone) if not table.test_rows else ():
        raise GdcurveError(
            f"All rows of the class {table.classes[k]!r} are in one group, so it cannot be both "
            "trained and tested on. Leave it out with --classes, add groups that have it, or split "
            "by row with --groups none."
        )
