"""Scoring's inner loops. Splits are the last axis, so that one row's work vectorises."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import kernel

TIE = 1e-9  # scores this close are equal but for rounding

About = tuple[Ints, Ints, Floats, Ints]  # each row's label, cell and copies; tested (cells, splits)
Index = tuple[Ints, Ints]  # the splits trainers[starts[r]:starts[r + 1]] train on row r
Sums = tuple[Floats, Floats, Floats]  # test and training (classes, splits); test, for each row


@kernel
def add_level_weights(codes: Ints, weights: Floats, scores: Floats) -> None:
    """scores (rows, n) += the rows of `weights` (levels, n) that `codes` names."""
    whole = codes.shape[1] // 4 * 4
    for row in range(len(codes)):
        for column in range(0, whole, 4):
            a, b = codes[row, column], codes[row, column + 1]
            c, d = codes[row, column + 2], codes[row, column + 3]
            for j in range(scores.shape[1]):
                scores[row, j] += (weights[a, j] + weights[b, j]) + (weights[c, j] + weights[d, j])
        for column in range(whole, codes.shape[1]):
            a = codes[row, column]
            for j in range(scores.shape[1]):
                scores[row, j] += weights[a, j]


@kernel
def decision_losses(
    scores: Floats, labels: Ints, costs: Floats, favourite: int, losses: Floats
) -> None:
    """Fill `losses` (rows, splits) with costs[label, the class of highest score].

    A tie goes to the class `favourite` if it takes part, and otherwise costs the tied mean.
    """
    rows, outputs, splits = scores.shape
    best, tied = np.empty(splits), np.empty(splits)
    for row in range(rows):
        label = labels[row]
        if outputs == 1:
            below, above = costs[label, 0], costs[label, 1]
            level = costs[label, favourite] if favourite >= 0 else (below + above) / 2
            for b in range(splits):
                score = scores[row, 0, b]
                losses[row, b] = above if score > TIE else (below if score < -TIE else level)
            continue
        for b in range(splits):
            best[b], tied[b], losses[row, b] = -np.inf, 0.0, 0.0
        for k in range(outputs):
            for b in range(splits):
                score = scores[row, k, b]
                best[b] = score if score > best[b] else best[b]
        for k in range(outputs):
            cost, claim = costs[label, k], 2.0**80 if k == favourite else 1.0
            for b in range(splits):
                share = claim if scores[row, k, b] >= best[b] - TIE else 0.0
                tied[b] += share
                losses[row, b] += share * cost
        for b in range(splits):
            losses[row, b] /= tied[b]


@kernel
def index_training(trained: Ints, about: About, index: Index, counts: Sums) -> None:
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
def add_losses(losses: Floats, rows: Ints, about: About, index: Index, sums: Sums) -> None:
    """Add up `losses` (rows, splits) over each row's tested copies, and its trained ones."""
    (labels, cells, copies, tested), (starts, trainers) = about, index
    test_sums, train_sums, by_row = sums
    for i in range(len(rows)):
        row = rows[i]
        label, cell, count, total = labels[row], cells[row], copies[row], 0.0
        for b in range(losses.shape[1]):
            loss = count * losses[i, b] if tested[cell, b] else 0.0
            test_sums[label, b] += loss
            total += loss
        for entry in range(starts[row], starts[row + 1]):
            b = trainers[entry]
            train_sums[label, b] += losses[i, b]
            test_sums[label, b] -= losses[i, b] * tested[cell, b]
            total -= losses[i, b] * tested[cell, b]
        by_row[row] += total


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
