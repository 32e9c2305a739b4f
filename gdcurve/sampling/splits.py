"""Splitters: each gives a split its training rows and its test rows, and says what is independent.

Every training set holds every class. A splitter reads the labels, groups and times, and never the
features.
"""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.kernels.subsets import Partition, draw_groups, draw_rows
from gdcurve.sampling.counts import count_weights, expected_counts
from gdcurve.sampling.folds import Folds, each_in_turn, folds_of
from gdcurve.sampling.sizes import UnitKind
from gdcurve.table import INDEPENDENT, Dependence, Table

FEWEST_DRAWN_GROUPS = 5  # fewer are not drawn at random, but each is left out in turn
TESTED_SHARE = 0.2  # with time too: of the groups that have rows on both sides of a cut


def split_seeds(seed: int, repeats: range, purpose: str = "split") -> Ints:
    """One seed for each repeat, which depends on nothing but these arguments and its number."""
    stream = np.random.PCG64([seed, zlib.crc32(purpose.encode())]).advance(repeats.start)
    return stream.random_raw(len(repeats)).astype(np.uint32)


@dataclass(frozen=True)
class Splits:
    """A *cell* is a set of rows that are tested together or not at all, such as a group."""

    training: Ints  # (splits, m) row numbers, grouped by class
    tested: Ints  # (cells, splits) uint8: 1 where the cell's rows are tested, unless trained on


class RowSplitter:
    """Training rows are drawn uniformly without replacement, and the rest or a fold is tested.

    `spared` rows of each class are never trained on, so that every test set holds every class.
    """

    def __init__(
        self, table: Table, dependence: Dependence, spared: int = 0, folds: Folds | None = None
    ) -> None:
        self._labels, self.dependence = table.labels, dependence
        self.fold_of, self._pools = folds or folds_of(table, dependence.times)
        self.folds = len(self._pools)
        self.tests_the_rest = not self.fold_of.any()  # no test set is fixed in advance
        self.pool_rows = round(np.mean([len(pool) for pool in self._pools]))
        self._spared = spared if self.tests_the_rest else 0
        self._classes = [_partition(pool, table.labels[pool]) for pool in self._pools]

        repeated = np.bincount(table.labels)[table.labels] > 1  # a class's only row always trains
        self.testable = np.flatnonzero(repeated if self.tests_the_rest else self.fold_of > 0)
        if not len(self.testable):
            raise UsageError(
                f"{table.name} has one row for each class, which leaves none to test on."
            )
        # Each fold counts alike in a curve's mean, however many rows it has.
        counts = np.zeros((self.folds + 1, len(table.classes)))
        np.add.at(counts, (self.fold_of[self.testable], table.labels[self.testable]), 1)
        present = counts[1:] > 0
        self.a_fold_lacks_a_class = bool((present != present.any(axis=0)).any())
        self.test_shares = np.mean([fold / fold.sum() for fold in counts if fold.any()], axis=0)

        self.cells, self._cell_count = self.fold_of, int(self.fold_of.max()) + 1
        self.unit: UnitKind = "row" if self.folds == 1 else "period"
        # For each kind of independent unit, the number of the unit that each row belongs to.
        self.units = [self.fold_of if self.folds > 1 else np.arange(len(self.fold_of))]
        class_sizes = np.diff(self._classes[0].bounds)
        left = max(int(self.tests_the_rest), self._spared * int((class_sizes > 1).sum()))
        self.largest = min(map(len, self._pools)) - left  # the greatest m

    def draw(self, m: int, seed: int, repeats: range) -> Splits:
        """The splits with these repeat numbers, each with m training rows."""
        seeds, folds = split_seeds(seed, repeats), np.array(repeats) % self.folds
        training = np.empty((len(repeats), m), np.int64)
        tested = np.zeros((self._cell_count, len(repeats)), np.uint8)
        for fold in np.unique(folds).tolist():
            own = folds == fold
            training[own], tested[:, own] = self._draw_for(fold, m, seeds[own])
        return Splits(training, tested)

    def _draw_for(self, fold: int, m: int, seeds: Ints) -> tuple[Ints, np.ndarray]:
        classes, chosen = self._classes[fold], np.empty((len(seeds), m), np.int64)
        weights = count_weights(tuple(np.diff(classes.bounds).tolist()), m, self._spared)
        draw_rows(classes, weights, seeds, chosen)
        return chosen, self.tests_the_rest | (np.arange(self._cell_count)[:, None] == fold + 1)

    def class_weights(self, m: int) -> Floats | None:
        """Weights that give each class its share of the table among the test rows, if it lacks it.

        Training on a row of every class leaves a rare class too few test rows.
        """
        if not self.tests_the_rest:
            return None
        sizes = np.diff(self._classes[0].bounds)
        left = sizes - expected_counts(tuple(sizes.tolist()), m, self._spared)
        shares = sizes * (sizes > 1) / sizes[sizes > 1].sum()
        return np.divide(shares * left.sum(), left, out=np.zeros(len(left)), where=sizes > 1)


class LeaveOneGroupOut(RowSplitter):
    """Each of a few groups is tested in turn, after training on random rows of the others."""

    def __init__(self, table: Table, groups: Ints) -> None:
        super().__init__(table, Dependence(groups), folds=each_in_turn(groups, table.labels))
        self.unit = "group"


class _GroupPool(NamedTuple):
    """The groups that one fold's training sets are drawn from.

    Under a split by time, some groups have rows both before the cut and in the tested period. They
    come first, and each split reserves a random few of them for testing.
    """

    rows: Partition  # by group, in the order of `groups`
    groups: Ints
    reserved: int
    on_both_sides: int


class GroupSplitter(RowSplitter):
    """Whole groups in random order. A group that gives a training row gives no test row."""

    def __init__(self, table: Table, dependence: Dependence) -> None:
        super().__init__(table, dependence)
        groups = dependence.groups
        assert groups is not None
        cells, self.cells = np.unique(
            groups * np.int64(self.folds + 1) + self.fold_of, return_inverse=True
        )
        self._cell_count = len(cells)
        self._cell_groups, self._cell_folds = np.divmod(cells, self.folds + 1)
        self.units = [groups] if self.folds == 1 else [groups, self.fold_of]
        if self.folds == 1:
            self.unit = "distinct row" if dependence.groups_are_copies else "group"
        self._group_pools = []
        for fold, pool in enumerate(self._pools):
            sizes = np.bincount(groups[pool], minlength=groups.max() + 1)
            tested_sizes = np.bincount(groups[self.fold_of == fold + 1], minlength=len(sizes))
            on_both_sides = (sizes > 0) & (tested_sizes > 0) & (self.folds > 1)
            reserved = int(np.ceil(TESTED_SHARE * on_both_sides.sum()))
            order = np.argsort(~on_both_sides, kind="stable")
            rows = _partition(pool, np.argsort(order)[groups[pool]], len(order))
            self._group_pools.append(_GroupPool(rows, order, reserved, int(on_both_sides.sum())))
            # The largest m must be reached even if the largest groups are the ones kept out.
            largest_reserved = np.sort(sizes[on_both_sides])[::-1][:reserved].sum()
            kept_out = sizes.max() if self.tests_the_rest else largest_reserved
            self.largest = min(self.largest, len(pool) - int(kept_out))

    def _draw_for(self, fold: int, m: int, seeds: Ints) -> tuple[Ints, np.ndarray]:
        pool = self._group_pools[fold]
        chosen = np.empty((len(seeds), m), np.int64)
        used = np.zeros((len(pool.groups), len(seeds)), np.uint8)  # 1 if trained on, 2 if reserved
        draw_groups(
            pool.rows, self._labels, (pool.reserved, pool.on_both_sides), seeds, chosen, used
        )
        if (chosen < 0).any():
            raise GdcurveError(
                "Some class has too few groups before the first cut in time to both train and "
                "test on. Leave it out with --classes, or use only one of --groups and --time."
            )
        # With time, the test rows must be the same at every size, so only reserved groups serve.
        on_both_sides = np.arange(len(pool.groups))[:, None] < pool.on_both_sides
        may_be_tested = np.empty_like(used)
        may_be_tested[pool.groups] = np.where(on_both_sides, used == 2, used == 0)
        in_fold = self.tests_the_rest | (self._cell_folds == fold + 1)
        return chosen, may_be_tested[self._cell_groups] & in_fold[:, None]

    def class_weights(self, m: int) -> None:
        return None


def splitter_for(
    table: Table, dependence: Dependence = INDEPENDENT, *, spared: int = 0
) -> RowSplitter:
    """The splitter that respects the groups, the times and the table's fixed test set."""
    if (groups := dependence.groups) is None:
        return RowSplitter(table, dependence, spared)
    if dependence.tests_each_group:
        return LeaveOneGroupOut(table, groups)
    _check_groups(table, groups, in_time=dependence.times is not None)
    if groups.max() + 1 < FEWEST_DRAWN_GROUPS:
        return LeaveOneGroupOut(table, groups)
    return GroupSplitter(table, dependence)


def _partition(rows: Ints, parts: Ints, count: int = 0) -> Partition:
    bounds = np.concatenate([[0], np.cumsum(np.bincount(parts, minlength=count))])
    return Partition(rows[np.argsort(parts, kind="stable")], bounds)


def _check_groups(table: Table, groups: Ints, in_time: bool) -> None:
    count = int(groups.max()) + 1
    fewest = FEWEST_DRAWN_GROUPS if in_time or table.test_rows else 2
    if count < fewest:
        raise GdcurveError(
            f"{table.name} has only {count} {'group' if count == 1 else 'groups'} of rows, and it "
            f"takes {fewest} to test on new ones. Add groups, or split by row with --groups none."
        )
    classes = len(table.classes)
    groups_of_class = np.bincount(np.unique(groups * np.int64(classes) + table.labels) % classes)
    in_one_group = (groups_of_class == 1) & (np.bincount(table.labels) > 1)
    if in_one_group.any() and not table.test_rows:
        raise GdcurveError(
            f"All rows of the class {table.classes[in_one_group.argmax()]!r} are in one group, so "
            "it cannot be both trained and tested on. Leave it out with --classes, add groups that "
            "have it, or split by row with --groups none."
        )
