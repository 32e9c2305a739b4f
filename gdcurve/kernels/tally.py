"""Scoring's inner loops. Splits are the last axis, in whole vectors, so a row's work vectorises."""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.columns import Stored, gather
from gdcurve.kernels.compiler import inner_loop, kernel
from gdcurve.kernels.products import add_product
from gdcurve.kernels.vectors import (
    fma,
    lanes,
    load,
    maximum,
    shaped,
    spread,
    store,
    total,
    where,
    zeros_for,
)

TIE = 1e-9  # scores this close are equal but for rounding
FAVOURED = 2.0**80  # the share in a tie that leaves the other classes none, after rounding

About = tuple[Ints, Ints, Floats, Ints]  # each row's label, cell and copies; tested (cells, splits)
Index = tuple[Ints, Ints]  # the splits trainers[starts[r]:starts[r + 1]] train on row r
# (classes, splits) over the tested cells; (2, classes, splits) over the trained rows, and over
# those of them in tested cells; and each row's held-out losses.
Sums = tuple[Floats, Floats, Floats]


class LinearFits(NamedTuple):
    """Linear fits, the rows that they score, and room for a tile of those."""

    table: Stored
    weights: Floats  # (design columns, outputs · splits)
    tile: Floats  # (rows, p)
    scores: Floats  # (rows, outputs · splits)


@inner_loop
def _score(fits: LinearFits, rows: Ints) -> None:
    table, weights, tile, scores = fits
    p, n, first_level = table.values.shape[1], weights.shape[1], table.intercept + 1
    for i in range(len(rows)):
        row = rows[i]
        first, last = table.starts[row], table.starts[row + 1]
        for b in range(0, n, lanes(scores)):
            sums = load(weights, (table.intercept, b))
            for column in range(table.codes.shape[1]):
                sums += load(weights, (first_level + table.codes[row, column], b))
            for e in range(first, last):
                sums = fma(spread(table.data, e), load(weights, (p + table.indices[e], b)), sums)
            store(scores, (i, b), sums)
    gather(table.values, rows, tile)
    add_product(shaped(scores, len(rows), n), tile, shaped(weights, p, n))


@inner_loop
def _decide(scores: Floats, costs: Floats, favourite: int, losses: Floats) -> None:
    """One row's `losses` (splits,): costs[the class of highest score], from flat `scores`.

    A tie goes to the class `favourite` if it takes part, and otherwise costs the tied mean.
    """
    n = len(losses)
    if len(scores) == n:
        level = costs[favourite] if favourite >= 0 else (costs[0] + costs[1]) / 2
        for b in range(0, n, lanes(losses)):
            score = load(scores, b)
            store(losses, b, where(score > TIE, costs[1], where(score >= -TIE, level, costs[0])))
        return
    for b in range(0, n, lanes(losses)):
        best = load(scores, b)
        tied = loss = zeros_for(losses)
        for k in range(1, len(costs)):
            best = maximum(load(scores, k * n + b), best)
        for k in range(len(costs)):
            claim = FAVOURED if k == favourite else 1.0
            share = where(load(scores, k * n + b) >= best - TIE, claim, 0.0)
            tied, loss = tied + share, fma(share, spread(costs, k), loss)
        store(losses, b, loss / tied)


@inner_loop
def _add(losses: Floats, row: int, about: About, index: Index, sums: Sums) -> None:
    """Add up one row's `losses` (splits,) over its tested copies, and its trained ones."""
    (labels, cells, copies, tested), (starts, trainers) = about, index
    test_sums, train_sums, by_row = sums
    label, cell, over_splits = np.int64(labels[row]), np.int64(cells[row]), zeros_for(losses)
    for b in range(0, len(losses), lanes(losses)):
        loss = copies[row] * load(losses, b) * load(tested, (cell, b))
        store(test_sums, (label, b), load(test_sums, (label, b)) + loss)
        over_splits += loss
    held_out = total(over_splits)
    for entry in range(starts[row], starts[row + 1]):
        b = trainers[entry]
        train_sums[0, label, b] += losses[b]
        train_sums[1, label, b] += losses[b] * tested[cell, b]
        held_out -= losses[b] * tested[cell, b]
    by_row[row] += held_out


@kernel
def linear_scores(fits: LinearFits, rows: Ints) -> None:
    _score(fits, rows)


@kernel
def decision_losses(scores: Floats, labels: Ints, rule: tuple[Floats, int], losses: Floats) -> None:
    for i in range(len(labels)):
        _decide(scores[i], rule[0][labels[i]], rule[1], losses[i])


@kernel
def add_losses(losses: Floats, rows: Ints, about: About, index: Index, sums: Sums) -> None:
    for i in range(len(rows)):
        _add(losses[i], rows[i], about, index, sums)


@kernel
def add_linear_losses(
    fits: LinearFits, rows: Ints, rule: tuple[Floats, int], about: About, index: Index, sums: Sums
) -> None:
    """The three kernels above in one, on tiles that never leave the cache."""
    losses = np.empty(sums[0].shape[1])
    for first in range(0, len(rows), len(fits.tile)):
        own = rows[first : first + len(fits.tile)]
        _score(fits, own)
        for i in range(len(own)):
            _decide(fits.scores[i], rule[0][about[0][own[i]]], rule[1], losses)
            _add(losses, own[i], about, index, sums)


@kernel
def index_training(trained: Ints, about: About, index: Index, counts: tuple) -> None:
    """Fill `index` by a counting sort, and move the trained rows from the test `counts`."""
    (labels, cells, _, tested), (starts, trainers) = about, index
    test_counts, train_counts, times_tested = counts
    for split in range(len(trained)):
        for row in trained[split]:
            starts[row] += 1
            train_counts[labels[row], split] += 1
            test_counts[labels[row], split] -= tested[cells[row], split]
            times_tested[row] -= tested[cells[row], split]
    for row in range(1, len(starts)):
        starts[row] += starts[row - 1]
    for split in range(len(trained)):
        for row in trained[split]:
            starts[row] -= 1
            trainers[starts[row]] = split


@kernel
def misranked_share(
    scores: Floats, order: Ints, labels: Ints, held: Floats, target: int, by_row: Floats
) -> float:
    """1 - AUC of class `target` against the rest, with `held` copies of each row; NaN if one-sided.

    Adds to `by_row` each row's centred share of misranked pairs over its side's share of the rows:
    the terms of DeLong's variance.
    """
    inside = outside = 0.0
    for row in range(len(held)):
        inside += held[row] if labels[row] == target else 0.0
        outside += 0.0 if labels[row] == target else held[row]
    if inside == 0 or outside == 0:
        return np.nan
    shares = np.empty(len(held))
    inside_below = outside_below = misranked = 0.0
    first = 0
    while first < len(order):
        end, inside_tied, outside_tied = first, 0.0, 0.0
        while end < len(order) and scores[order[end]] <= scores[order[first]] + TIE:
            row = order[end]
            inside_tied += held[row] if labels[row] == target else 0.0
            outside_tied += 0.0 if labels[row] == target else held[row]
            end += 1
        outranked = outside - outside_below - outside_tied / 2
        outranking = inside_below + inside_tied / 2
        for place in range(first, end):
            row = order[place]
            shares[row] = outranked if labels[row] == target else outranking
        misranked += inside_tied * outranked
        inside_below += inside_tied
        outside_below += outside_tied
        first = max(end, first + 1)
    misranked /= inside * outside
    weight = (inside + outside) / (inside * outside)
    for row in range(len(held)):
        opposed = outside if labels[row] == target else inside
        by_row[row] += held[row] * (shares[row] - misranked * opposed) * weight
    return misranked
