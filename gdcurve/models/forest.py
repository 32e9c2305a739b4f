"""A variant of extremely randomised trees, combined with the hybrid.

Trees find curved boundaries, but follow a straight one in steps. With π for the classes' shares of
the training rows, the forest's scores are

    a · log (the trees' votes / π) + b · log (the hybrid's probabilities / π) + c · log π

where a, b and c are fitted by stacking.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil, sqrt

import numpy as np
from pydantic import Field
from scipy.special import softmax

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.forest import (
    NODE,
    VOTE,
    Growth,
    OutOfBag,
    Training,
    Trees,
    add_votes,
    grow,
    tree_buffers,
)
from gdcurve.models.algebra.stacking import fitted_shares
from gdcurve.models.algebra.statistics import class_counts
from gdcurve.models.base import Model
from gdcurve.models.fitted import for_each_class
from gdcurve.models.hybrid import Hybrid
from gdcurve.sampling.batch import Batch, Task, at
from gdcurve.sampling.columns import Rows, slices

# docs/models.md says on which tables these were chosen.
ROW_SHARE = 2 / 3  # of the training rows, for each tree
CUTS = 3  # that a large node tries, times the square root of the number of columns
LARGEST_LEAF = 3  # rows
USUAL_SHARES, SHARE_SPREAD = np.array([0.75, 0.4, 1.0]), 0.2  # of the prior on a, b and c
PRIOR_VOTE = 0.05  # the part of each probability that is π, so that no class is ruled out

FEWEST_UNITS, MOST_ROWS = 10, 100_000  # for one tree; the upper limit bounds its time and memory
MOST_SPARSE = 100  # columns that the trees may use; the linear part uses them all


class Forest(Model):
    """Many randomised decision trees, combined with a linear model, the hybrid."""

    kind = "discriminative"
    cost = "trees"

    trees: int = Field(50, ge=1, le=10_000, description="the number of trees")
    linear: float | None = Field(
        None, ge=0, lt=1, description="a fixed share for the hybrid; 0 for trees alone"
    )

    def fit(self, batch: Batch, seeds: Ints) -> Iterator["FittedForest"]:
        task = batch.task
        for splits, part in batch.parts(self.memory(task, batch.m)):
            plain = replace(part, task=replace(task, equal_priors=False))
            weights = Hybrid().fit(plain, seeds).weights if self.linear != 0 else [None] * len(part)
            batch.events.update(plain.events)
            grown = [self._grown(part, i, seed) for i, seed in enumerate(seeds[splits].tolist())]
            priors = part.shared(class_counts) / part.m
            if self.linear is None:
                shares = _stacked_shares(plain, np.array([votes for *_, votes in grown]), seeds)
            for i, (trees, sparse, _) in enumerate(grown):
                own = shares[i] if self.linear is None else self.linear
                yield FittedForest(trees, sparse, task.equal_priors, priors[i], weights[i], own)

    def memory(self, task: Task, m: int) -> int:
        trees = self.trees * min(m, MOST_ROWS) * (2 * NODE.itemsize + VOTE.itemsize) // 8
        values = m * (task.entries + min(task.sparse, MOST_SPARSE) + task.classes)
        return trees + max(values, Hybrid().memory(task, m))  # one is fitted after the other

    def _grown(self, batch: Batch, split: int, seed: int) -> tuple[Trees, Ints, Floats]:
        """One split's trees, their sparse columns, and their out-of-bag votes (rows, classes)."""
        rows, labels, m = batch.split(split), batch.labels[split], batch.m
        units = np.arange(m)
        if batch.units is not None:
            units = np.unique(batch.units[split], return_inverse=True)[1]
        sizes, sparse = np.sort(np.bincount(units)), _commonest_sparse(rows)
        share = min(ROW_SHARE, MOST_ROWS / m)
        count = min(max(ceil(share * len(sizes)), FEWEST_UNITS), len(sizes))
        training = _training(rows, labels, units, sparse, batch.task)
        growth = Growth(count, ceil(CUTS * sqrt(len(training.values))), LARGEST_LEAF)
        most_rows, roots = sizes[-count:].sum(), np.empty(self.trees + 1, np.int64)
        nodes = np.empty(2 * most_rows * self.trees, NODE)
        votes = np.empty(most_rows * self.trees, VOTE)
        totals = np.zeros((batch.task.classes, m if self.linear is None else 0))
        stream, work = np.array([seed], np.uint64), tree_buffers(m, 2 * most_rows)
        out_of_bag = OutOfBag(totals, np.empty(len(sizes), bool))
        used = grow(training, growth, stream, work, Trees(roots, nodes, votes), out_of_bag)
        return Trees(roots, nodes[: roots[-1]], votes[:used]), sparse, totals.T


@dataclass(frozen=True, eq=False)
class FittedForest:
    """Called with rows that are prepared as its training rows were, it gives log-probabilities."""

    trees: Trees
    sparse: Ints  # the columns of the sparse block that the trees may use
    equal_priors: bool
    priors: Floats  # the classes' shares of the training rows
    weights: Floats | None  # the hybrid's (outputs, width), unless its share is 0
    shares: Floats | float  # a, b and c, or else the hybrid's fixed share of each probability

    def __call__(self, rows: Rows) -> Floats:
        """(rows, classes), up to a constant in each row."""
        cells = rows.maps.shape[-1] + len(rows.levels) + len(self.sparse) + len(self.priors)
        scores = np.concatenate([self._scores(rows.some(part)) for part in slices(rows.m, cells)])
        return scores - self.equal_priors * np.log(self.priors)

    def _scores(self, rows: Rows) -> Floats:
        votes = np.zeros((len(self.priors), rows.m))
        work = tree_buffers(rows.m, int(np.diff(self.trees.roots).max()))
        add_votes(self.trees, _values(rows, self.sparse), work, votes)
        of_trees = _probabilities(votes.T, self.priors)
        if self.weights is None:
            return np.log(of_trees)
        of_hybrid = softmax(for_each_class(rows.times(self.weights)), axis=-1)
        if isinstance(self.shares, float):
            return np.log((1 - self.shares) * of_trees + self.shares * of_hybrid)
        return np.tensordot(self.shares, np.array(_terms(of_trees, of_hybrid, self.priors)), 1)


def _probabilities(votes: Floats, priors: Floats) -> Floats:
    """From votes (..., classes), which are all 0 for a row that every tree was grown on."""
    votes = votes + PRIOR_VOTE * np.maximum(votes.sum(axis=-1, keepdims=True), 1) * priors
    return votes / votes.sum(axis=-1, keepdims=True)


def _terms(of_trees: Floats, of_hybrid: Floats, priors: Floats) -> list[Floats]:
    """The three terms of the scores. The prior's vote keeps one wild row from ruling the second."""
    lifts = of_trees / priors, of_hybrid / priors + PRIOR_VOTE
    return [*map(np.log, lifts), np.broadcast_to(np.log(priors), of_trees.shape)]


def _stacked_shares(batch: Batch, out_of_bag: Floats, seeds: Ints) -> Floats:
    """(splits, 3), from the trees' out-of-bag votes and the hybrid's cross-validated scores."""

    def held_out_terms(trained: Ints, held_out: Ints) -> list[Floats]:
        scores = batch.at(held_out).times(Hybrid().fit(batch.at(trained), seeds).weights)
        priors = np.repeat(batch.shared(class_counts), trained.shape[1], axis=0)[:, None] / batch.m
        of_trees = _probabilities(at(out_of_bag, held_out), priors)
        return _terms(of_trees, softmax(for_each_class(scores), axis=-1), priors)

    return fitted_shares(batch, held_out_terms, USUAL_SHARES, np.full(3, SHARE_SPREAD))


def _training(rows: Rows, labels: Ints, units: Ints, sparse: Ints, task: Task) -> Training:
    values, numeric = _values(rows, sparse), rows.maps.shape[-1]
    is_categorical = np.zeros(len(values), bool)
    # Bins come after the other levels, and are cut as numbers are, since they have an order.
    is_categorical[numeric : numeric + len(rows.levels) - task.binned] = True
    # Ordinary columns are listed often enough to be drawn as often as all the words together.
    ordinary = len(values) - len(sparse)
    times_listed = np.ones(len(values), int)
    times_listed[:ordinary] = max(1, min(len(sparse), task.words) // max(ordinary, 1))
    candidates = np.repeat(np.arange(len(values)), times_listed)
    return Training(values, labels, is_categorical, candidates, units)


def _values(rows: Rows, sparse: Ints) -> Floats:
    """(columns, rows): the numbers, each category's level, and some of the sparse columns.

    The numbers are not scaled, since one huge value would round all the others to the same.
    """
    numeric, ordinary = rows.maps.shape[-1], rows.maps.shape[-1] + len(rows.levels)
    values = np.empty((ordinary + len(sparse), rows.m))
    for part in slices(rows.m, numeric):
        given = rows.columns.values[rows.numbers[part]]
        values[:numeric, part] = np.where(np.isnan(given), rows.maps[0], given).T
    values[numeric:ordinary] = rows.codes.T
    if len(sparse):
        values[ordinary:] = rows.sparse()[:, sparse].toarray().T
    return values


def _commonest_sparse(rows: Rows) -> Ints:
    """The sparse columns that most rows use. A choice by label would bias out-of-bag votes."""
    if rows.columns.sparse is None:
        return np.empty(0, int)
    return np.argsort(-np.bincount(rows.sparse().indices), kind="stable")[:MOST_SPARSE]
