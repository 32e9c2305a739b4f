"""Scoring's inner loops. Splits are the last axis, so a row's work vectorises.

A row's scores are flat: every split's score for the first output, then for the second, and so on.
A vector that runs past the last split holds other numbers in its last lanes, which count nowhere.
"""

from typing import Any, NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.columns import Stored, gather
from gdcurve.kernels.compiler import allocating_kernel, inner_loop, kernel
from gdcurve.kernels.products import product
from gdcurve.kernels.vectors import (
    aligned,
    broadcast,
    fma,
    lanes,
    load,
    maximum,
    padded_length,
    shaped,
    store,
    total,
    where,
    zeros_for,
)

TIE = 1e-9  # scores this close are equal but for rounding
FAVOURED = 2.0**80  # the share in a tie that leaves the other classes none, after rounding

Shape = tuple[int, int]  # of a row's scores: the outputs and the splits
Rule = tuple[Floats, int]  # the costs (true class, predicted class), and the favourite or -1
About = tuple[Ints, Ints, Floats, Ints]  # each row's label, cell and copies; tested (cells, splits)
Index = tuple[Ints, Ints]  # the splits trainers[starts[r]:starts[r + 1]] train on row r
# (classes, splits) over the tested cells; (2, classes, splits) over the trained rows, and over
# those of them in tested cells; and each row's held-out losses.
Sums = tuple[Floats, Floats, Floats]
# The weight of each class's test rows; four arrays (classes, splits), for the test rows that were
# given each class, those that were given it rightly, and the same two for the training rows; and
# how often each row was given each class while it was held out, (rows, classes).
Counts = tuple[Floats, tuple[Floats, Floats, Floats, Floats], Floats]


class LinearFits(NamedTuple):
    """Linear fits, the rows that they score, and buffers for a tile of those rows."""

    table: Stored
    weights: Floats  # (p numeric columns + the ones + the block + the levels, outputs · splits)
    tile: Floats  # (rows, p + 1), whose last column is ones
    scores: Floats  # (rows, outputs · splits)
    shape: Shape


def flat_rows(rows: int, shape: Shape) -> Floats:
    """Zeros for rows of scores or weights, with room to read the last splits as a whole vector."""
    outputs, splits = shape
    return aligned((rows, (outputs - 1) * splits + padded_length(splits)))


def by_output(flat: Floats, shape: Shape) -> Floats:
    """A view of such rows as (rows, outputs, splits)."""
    outputs, splits = shape
    return flat[:, : outputs * splits].reshape(len(flat), outputs, splits)


@inner_loop
def _score(fits: LinearFits, rows: Ints) -> None:
    """Fill `fits.scores` with the scores of `rows` under every fit."""
    table, weights, tile, scores, _ = fits
    dense, n, first_level = tile.shape[1], weights.shape[1], table.intercept + 1
    gather(table.values, rows, tile)
    product(shaped(scores, len(rows), n), tile, shaped(weights, dense, n))
    if len(weights) == dense:  # there are no words and no levels
        return
    for i in range(len(rows)):
        row = np.uint32(rows[i])
        codes, first, last = table.codes[row], table.starts[row], table.starts[row + 1]
        for b in range(0, n, 4 * lanes(scores)):  # four vectors share each look-up
            c, d = min(b + lanes(scores), n - lanes(scores)), n - lanes(scores)
            d, e = min(b + 2 * lanes(scores), d), min(b + 3 * lanes(scores), d)
            s, t = load(scores, (i, b)), load(scores, (i, c))
            u, v = load(scores, (i, d)), load(scores, (i, e))
            for column in range(len(codes)):
                j = first_level + codes[column]
                s, t = s + load(weights, (j, b)), t + load(weights, (j, c))
                u, v = u + load(weights, (j, d)), v + load(weights, (j, e))
            for entry in range(np.int64(first), np.int64(last)):
                j, x = dense + table.indices[entry], broadcast(table.data, entry)
                s, t = fma(x, load(weights, (j, b)), s), fma(x, load(weights, (j, c)), t)
                u, v = fma(x, load(weights, (j, d)), u), fma(x, load(weights, (j, e)), v)
            store(scores, (i, b), s)
            store(scores, (i, c), t)
            store(scores, (i, d), u)
            store(scores, (i, e), v)


@inner_loop
def _loss(scores: Floats, shape: Shape, b: int, costs: Floats, favourite: int) -> Any:
    """One row's cost of predicting its class of highest score, for the splits from b on.

    `costs` holds the row's cost of each prediction. A tie goes to the class `favourite` if it
    takes part, and otherwise costs the tied mean.
    """
    (outputs, n), best = shape, load(scores, b)
    if outputs == 1:
        below, above = broadcast(costs, 0), broadcast(costs, 1)
        level = broadcast(costs, favourite) if favourite >= 0 else (below + above) * 0.5
        return where(best > TIE, above, where(best >= -TIE, level, below))
    tied = loss = zeros_for(scores)
    for k in range(1, len(costs)):
        best = maximum(load(scores, k * n + b), best)
    for k in range(len(costs)):
        claim = FAVOURED if k == favourite else 1.0
        share = where(load(scores, k * n + b) >= best - TIE, claim, 0.0)
        tied, loss = tied + share, fma(share, broadcast(costs, k), loss)
    return loss / tied


@inner_loop
def _predict(scores: Floats, favourite: int, shares: Floats) -> None:
    """Fill `shares` (classes, splits) with one row's predictions. Ties go as in `_loss`."""
    unscored = len(shares) - len(scores)  # the first of two classes has a score of 0
    for b in range(0, shares.shape[1], lanes(shares)):
        store(shares, (0, b), 0.0)
        for k in range(len(scores)):
            store(shares, (unscored + k, b), load(scores, (k, b)))
        best, tied = load(shares, (0, b)), zeros_for(shares)
        for k in range(1, len(shares)):
            best = maximum(load(shares, (k, b)), best)
        favourite_wins = zeros_for(shares)
        if favourite >= 0:
            favourite_wins = load(shares, (favourite, b)) >= best - TIE
        for k in range(len(shares)):
            is_best = load(shares, (k, b)) >= best - TIE
            share = where(favourite_wins, 1.0 if k == favourite else 0.0, is_best)
            store(shares, (k, b), share)
            tied += share
        each = 1.0 / tied
        for k in range(len(shares)):
            store(shares, (k, b), each * load(shares, (k, b)))


@inner_loop
def _add(
    values: Floats,
    shape: Shape,
    row: np.uint32,
    rule: Rule | None,
    about: About,
    index: Index,
    sums: Sums,
) -> None:
    """Add up one row's losses over its tested copies, and its trained ones.

    `values` are the row's losses in each split. With a `rule` they are its scores, which are first
    turned into losses in place.
    """
    (labels, cells, copies, tested), (starts, trainers) = about, index
    test_sums, train_sums, by_row = sums
    label, cell, count = np.uint32(labels[row]), np.uint32(cells[row]), copies[row]
    own, is_tested, over_splits = test_sums[label], tested[cell], zeros_for(values)
    for b in range(0, len(own), lanes(own)):
        loss = load(values, b)
        if rule is not None:
            loss = _loss(values, shape, b, rule[0][label], rule[1])
            store(values, b, loss)
        loss *= load(is_tested, b)
        store(own, b, fma(count, loss, load(own, b)))
        over_splits += loss
    held_out = count * total(over_splits)
    for entry in range(starts[row], starts[row + 1]):
        split = trainers[np.uint64(entry)]
        train_sums[0, label, split] += values[split]
        train_sums[1, label, split] += values[split] * is_tested[split]
        held_out -= values[split] * is_tested[split]
    by_row[row] += held_out


@kernel
def linear_scores(fits: LinearFits, rows: Ints) -> None:
    _score(fits, rows)


@kernel
def decision_losses(scores: Floats, shape: Shape, labels: Ints, rule: Rule, losses: Floats) -> None:
    for i in range(len(scores)):
        for b in range(0, losses.shape[1], lanes(losses)):
            store(losses, (i, b), _loss(scores[i], shape, b, rule[0][labels[i]], rule[1]))


@kernel
def add_losses(losses: Floats, rows: Ints, about: About, index: Index, sums: Sums) -> None:
    for i in range(len(rows)):
        _add(losses[i], (1, losses.shape[1]), np.uint32(rows[i]), None, about, index, sums)


@kernel
def add_linear_losses(
    fits: LinearFits, rows: Ints, rule: Rule, about: About, index: Index, sums: Sums
) -> None:
    """The three kernels above in one, on tiles that never leave the cache."""
    for first in range(0, len(rows), len(fits.tile)):
        own = rows[first : first + len(fits.tile)]
        _score(fits, own)
        for i in range(len(own)):
            _add(fits.scores[i], fits.shape, np.uint32(own[i]), rule, about, index, sums)


@allocating_kernel
def count_predictions(
    scores: Floats, rows: Ints, favourite: int, about: About, index: Index, counts: Counts
) -> None:
    """Add the predictions of `rows` to `counts`, from their scores (rows, outputs, splits)."""
    (labels, cells, copies, tested), (starts, trainers) = about, index
    class_weights, (test_given, test_hits, train_given, train_hits), by_row = counts
    shares, trained = np.empty(test_hits.shape), np.empty(test_hits.shape[1])
    for i in range(len(rows)):
        row = rows[i]
        label, is_tested = np.int64(labels[row]), tested[cells[row]]
        _predict(scores[i], favourite, shares)
        trained.fill(0)
        for entry in range(starts[row], starts[row + 1]):
            trained[trainers[entry]] += 1
        for b in range(0, len(trained), lanes(trained)):
            in_training = load(trained, b)
            in_test = load(is_tested, b) * (copies[row] - in_training)
            weighted = in_test * class_weights[label]
            for k in range(len(shares)):
                share = load(shares, (k, b))
                store(test_given, (k, b), fma(weighted, share, load(test_given, (k, b))))
                store(train_given, (k, b), fma(in_training, share, load(train_given, (k, b))))
                by_row[row, k] += total(in_test * share)
            own = label, b
            store(test_hits, own, fma(weighted, load(shares, own), load(test_hits, own)))
            store(train_hits, own, fma(in_training, load(shares, own), load(train_hits, own)))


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
