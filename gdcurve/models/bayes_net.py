"""Bayesian networks in which a column depends on the class and on a few earlier columns.

A column's parents are chosen greedily by marginal likelihood, as in the K2 algorithm.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import Field

from gdcurve.arrays import Floats, Ints
from gdcurve.models.algebra.statistics import log_prior
from gdcurve.models.base import Model, Predictor
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import Rows, slices

MAX_COLUMNS = 300  # the search is quadratic in them
DECIMALS = 8  # of a score, so that rounding does not choose between equally good parents


class Counts(NamedTuple):
    """How many training rows of each class have each combination of some columns' levels."""

    chosen: Sequence[int]  # the columns
    keys: Ints  # the numbers of the combinations that occur, ascending
    counts: Ints  # (keys, classes)

    def matches(self, columns: Ints, levels: Ints) -> Ints:
        """(rows, classes): the training rows that agree with each row in the chosen columns."""
        wanted = _combinations(columns, self.chosen, levels)
        places = np.searchsorted(self.keys[:-1], wanted)
        return self.counts[places] * (self.keys[places] == wanted)[:, None]


class Family(NamedTuple):
    """A column, and the counts of its parents' levels with and without its own."""

    child: int
    cells: Counts
    contexts: Counts


class BayesNet(Model):
    """Naive Bayes in which each column may also depend on a few earlier ones."""

    kind = "generative"
    calibrated = False
    cost = "search"
    partner = "logistic"
    accepts = f"up to {MAX_COLUMNS} categorical or discretized columns"
    python_bound = True

    parents: int = Field(1, ge=0, le=4, description="the most a column has, besides the class")
    orderings: int = Field(
        0, ge=0, le=1000, description="random orderings to average; 0 takes the table's"
    )
    smoothing: float = Field(1.0, ge=1e-9, le=1e9, description="l, added to every count")

    def fit(self, batch: Batch, seeds: Ints) -> Iterator[Predictor]:
        for split, prior in enumerate(log_prior(batch, self.smoothing)):
            columns = _columns(batch.split(split))
            sample = _Sample(columns, batch.labels[split], batch.task, self.smoothing)
            generator = np.random.default_rng(seeds[split])
            orders = [generator.permutation(len(columns)) for _ in range(self.orderings)]
            networks = [
                [sample.family(child, order[:i], self.parents) for i, child in enumerate(order)]
                for order in orders or [np.arange(len(columns))]
            ]
            yield partial(_scores, networks, prior, self.smoothing)

    def objection(self, task: Task, largest_m: int) -> str | None:
        if task.sparse:
            return (
                "takes no words or sparse columns. Use naive-bayes, or name them in --categorical."
            )
        if task.numeric:
            return "takes no numeric columns. Add --features discretize."
        if task.columns > MAX_COLUMNS:
            return f"takes up to {MAX_COLUMNS} columns, not {task.columns:,}. Choose fewer."
        return None


class _Sample:
    """One training set. Only the combinations of levels that occur are ever counted."""

    def __init__(self, columns: Ints, labels: Ints, task: Task, smoothing: float) -> None:
        self._columns, self._labels, self._smoothing = columns, labels, smoothing
        self._levels, self._classes = np.array(task.levels), task.classes

    def family(self, child: int, earlier: Ints, most: int) -> Family:
        """Add the best of the `earlier` columns as a parent, for as long as that helps."""
        parents: list[int] = []
        context = self._labels.astype(np.int64)
        best = self._log_marginals(child, context[None])[0]
        while len(earlier) and len(parents) < most:
            tiles = (earlier[tile] for tile in slices(len(earlier), len(context)))
            contexts = (context * self._levels[tile, None] + self._columns[tile] for tile in tiles)
            scores = np.concatenate([self._log_marginals(child, each) for each in contexts])
            if scores.max() <= best:
                break
            best, parent = scores.max(), earlier[scores.argmax()]
            parents.append(int(parent))
            context = context * self._levels[parent] + self._columns[parent]
            earlier = earlier[earlier != parent]
        parents.sort()
        return Family(int(child), self._counts([*parents, int(child)]), self._counts(parents))

    def _log_marginals(self, child: int, contexts: Ints) -> Floats:
        """The log marginal likelihood of the child's column, for each row of `contexts`.

        A context numbers each training row's combination of class and parents. By the chain rule,
        the likelihood is the product of each value's probability given the values before it.
        """
        levels, seen = self._levels[child], np.arange(contexts.shape[1])
        cells = np.sort(contexts * levels + self._columns[child], axis=1)
        above = np.log(seen + self._smoothing)[_earlier_copies(cells)]
        below = np.log(seen + self._smoothing * levels)[_earlier_copies(cells // levels)]
        return (above - below).sum(axis=1).round(DECIMALS)

    def _counts(self, chosen: Sequence[int]) -> Counts:
        trained = _combinations(self._columns, chosen, self._levels)
        keys, groups = np.unique(trained, return_inverse=True)
        cells = groups * self._classes + self._labels
        counts = np.bincount(cells, minlength=len(keys) * self._classes).reshape(len(keys), -1)
        return Counts(chosen, keys, counts)


def _combinations(columns: Ints, chosen: Sequence[int], levels: Ints) -> Ints:
    """For each row, one number for its levels in the `chosen` columns."""
    numbers = np.zeros_like(columns[0])
    for column in chosen:
        numbers = numbers * levels[column] + columns[column]
    return numbers


def _columns(rows: Rows) -> Ints:
    """(columns, rows), with each column's levels numbered from 0."""
    return np.ascontiguousarray((rows.codes - (np.cumsum(rows.levels) - rows.levels)).T)


def _earlier_copies(ordered: Ints) -> Ints:
    """For each entry of each sorted row, how many equal entries come before it."""
    places = np.arange(ordered.shape[1])
    starts = np.zeros_like(ordered)
    starts[:, 1:] = (ordered[:, 1:] != ordered[:, :-1]) * places[1:]
    return places - np.maximum.accumulate(starts, axis=1)


def _scores(networks: list[list[Family]], prior: Floats, smoothing: float, rows: Rows) -> Floats:
    """The log of the networks' mean joint probability."""
    columns, total = _columns(rows), np.full((rows.m, len(prior)), -np.inf)
    levels = np.array(rows.levels)

    def log_conditionals(family: Family) -> Floats:
        """(rows, classes): log P(the child's level | its parents' levels, the class)."""
        cell = family.cells.matches(columns, levels) + smoothing
        context = family.contexts.matches(columns, levels) + smoothing * levels[family.child]
        return np.log(cell / context)

    for network in networks:
        joint = prior + sum(map(log_conditionals, network))
        total = np.logaddexp(total, joint)
    return total - np.log(len(networks))
