"""A forest of extremely randomised trees, averaged with the hybrid's probabilities.

Trees find curved boundaries, but follow a straight one in steps. The linear part smooths the steps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from pydantic import Field
from scipy.special import softmax

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.forest import (
    NODE,
    VOTE,
    Growth,
    Training,
    Trees,
    add_votes,
    grow,
    tree_buffers,
)
from gdcurve.models.base import Model
from gdcurve.models.fitted import for_each_class
from gdcurve.models.hybrid import Hybrid
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import Rows, slices

# docs/models.md says on which tables these were chosen.
ROW_SHARE = 2 / 3  # of the training rows, for each tree
CUTS = 3  # that a large node tries, times the square root of the number of columns
LARGEST_LEAF = 3  # rows

FEWEST_ROWS, MOST_ROWS = 10, 100_000  # for one tree; the upper limit bounds its time and memory
MOST_WORDS = 100  # that the trees may use; the linear part uses them all


class Forest(Model):
    """Many randomised decision trees, averaged with a linear model, the hybrid."""

    kind = "discriminative"
    cost = "trees"

    trees: int = Field(50, ge=1, le=10_000, description="the number of trees")
    linear: float = Field(0.35, ge=0, lt=1, description="the hybrid's share; 0 for trees alone")

    def fit(self, batch: Batch, seeds: Ints) -> Iterator["FittedForest"]:
        weights = Hybrid().fit(batch, seeds).weights if self.linear else [None] * len(batch)
        for split, seed in enumerate(seeds.tolist()):
            rows, labels = batch.split(split), batch.labels[split]
            words = _telling_words(rows, labels)
            yield FittedForest(
                trees=self._grown(_training(rows, labels, words, batch.task), seed),
                words=words,
                class_shares=np.bincount(labels) / len(labels),
                equal_priors=batch.task.equal_priors,
                weights=weights[split],
                linear=self.linear,
            )

    def memory(self, task: Task, m: int) -> int:
        trees = self.trees * _rows_for_a_tree(m) * (2 * NODE.itemsize + VOTE.itemsize) // 8
        values = m * (task.columns + min(task.sparse, MOST_WORDS))
        return trees + max(values, Hybrid().memory(task, m))  # one is fitted after the other

    def _grown(self, training: Training, seed: int) -> Trees:
        rows = _rows_for_a_tree(len(training.labels))
        growth = Growth(rows, ceil(CUTS * sqrt(len(training.values))), LARGEST_LEAF)
        roots = np.empty(self.trees + 1, np.int64)
        nodes, votes = np.empty(2 * rows * self.trees, NODE), np.empty(rows * self.trees, VOTE)
        stream, work = np.array([seed], np.uint64), tree_buffers(rows, 2 * rows)
        used = grow(training, growth, stream, work, Trees(roots, nodes, votes))
        return Trees(roots, nodes[: roots[-1]], votes[:used])


@dataclass(frozen=True, eq=False)
class FittedForest:
    """Called with rows that are prepared as its training rows were, it gives log-probabilities."""

    trees: Trees
    words: Ints  # the columns of the sparse block that the trees may use
    class_shares: Floats  # of the training rows
    equal_priors: bool
    weights: Floats | None  # the hybrid's (outputs, width), unless its share is 0
    linear: float  # the hybrid's share

    def __call__(self, rows: Rows) -> Floats:
        """(rows, classes)"""
        cells = rows.maps.shape[-1] + len(rows.levels) + len(self.words) + len(self.class_shares)
        parts = [self._probabilities(rows.some(part)) for part in slices(rows.m, cells)]
        return np.log(np.concatenate(parts, axis=1)).T

    def _probabilities(self, rows: Rows) -> Floats:
        """(classes, rows)"""
        # Start from the vote of a tree with no cut, so that no class has a probability of 0.
        votes = np.repeat(self.class_shares[:, None], rows.m, axis=1)
        work = tree_buffers(rows.m, int(np.diff(self.trees.roots).max()))
        add_votes(self.trees, _values(rows, self.words), work, votes)
        if self.equal_priors:
            votes /= self.class_shares[:, None]
        votes /= votes.sum(axis=0)
        if self.weights is None:
            return votes
        scores = np.ascontiguousarray(for_each_class(rows.times(self.weights)).T)
        return (1 - self.linear) * votes + self.linear * softmax(scores, axis=0)


def _rows_for_a_tree(m: int) -> int:
    return min(max(ceil(ROW_SHARE * m), FEWEST_ROWS), MOST_ROWS, m)


def _training(rows: Rows, labels: Ints, words: Ints, task: Task) -> Training:
    values, numeric = _values(rows, words), rows.maps.shape[-1]
    is_categorical = np.zeros(len(values), bool)
    # Bins come after the other levels, and are cut as numbers are, since they have an order.
    is_categorical[numeric : numeric + len(rows.levels) - task.binned] = True
    # Ordinary columns are listed often enough to be drawn as often as all the words together.
    ordinary = len(values) - len(words)
    times_listed = np.ones(len(values), int)
    times_listed[:ordinary] = max(1, len(words) // max(ordinary, 1))
    return Training(values, labels, is_categorical, np.repeat(np.arange(len(values)), times_listed))


def _values(rows: Rows, words: Ints) -> Floats:
    """(columns, rows): the numbers, each category's level, and the words."""
    numeric, ordinary = rows.maps.shape[-1], rows.maps.shape[-1] + len(rows.levels)
    values = np.empty((ordinary + len(words), rows.m))
    for part in slices(rows.m, numeric):
        values[:numeric, part] = rows.some(part).scaled().T
    values[numeric:ordinary] = rows.codes.T
    if len(words):
        values[ordinary:] = rows.sparse()[:, words].toarray().T
    return values


def _telling_words(rows: Rows, labels: Ints) -> Ints:
    """The columns of the sparse block whose presence depends most on the class, by chi-squared."""
    if rows.columns.sparse is None:
        return np.empty(0, int)
    members = labels[:, None] == np.arange(labels.max() + 1)
    observed = (rows.sparse() > 0).T @ members.astype(float)
    expected = observed.sum(axis=1, keepdims=True) * members.mean(axis=0)
    chi_squared = ((observed - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=1)
    return np.argsort(-chi_squared, kind="stable")[:MOST_WORDS]
