"""The share of pairs of rows that a score ranks wrongly, which is 1 - AUC."""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import allocating_kernel, inner_loop
from gdcurve.kernels.tally import TIE, About


class Ranking(NamedTuple):
    """Each split's scores for the class `target` against the rest."""

    target: int
    rows: Ints  # numbers of distinct rows
    scores: Floats  # (splits, rows)
    orders: Ints  # (splits, rows): the places in `rows`, from the lowest score to the highest


@allocating_kernel
def misranked_shares(
    ranking: Ranking, trained: Ints, about: About, weights: Floats, by_row: Floats
) -> Floats:
    """1 - AUC on each split's test rows and on its `trained` rows, as (2, splits).

    It is NaN where one side has no rows. Each tested row's effect on it, times the split's entry in
    `weights`, is added to `by_row`.
    """
    (target, rows, scores, orders), (labels, cells, copies, tested) = ranking, about
    shares, in_training = np.empty((2, len(scores))), np.empty(len(labels))
    # For each role, the rows' scores in ascending order, and their copies on each side.
    test_scores, test = np.empty(len(rows)), np.empty((len(rows), 2))
    train_scores, train = np.empty(len(rows)), np.empty((len(rows), 2))
    effects = np.empty(len(rows))
    for split in range(len(scores)):
        in_training.fill(0)
        for row in trained[split]:
            in_training[row] += 1
        test.fill(0)
        train.fill(0)
        kept = 0  # most rows are not trained on, and the next row overwrites their entries
        for rank in range(len(rows)):
            place = np.uint64(orders[split, rank])
            row = np.uint64(rows[place])
            side = np.uint64(labels[row] != target)
            test_scores[rank] = train_scores[kept] = scores[split, place]
            test[rank, side] = tested[cells[row], split] * (copies[row] - in_training[row])
            train[kept, side] = in_training[row]
            kept += in_training[row] > 0
        shares[1, split] = _misranked_share(train_scores[:kept], train, effects)
        shares[0, split] = _misranked_share(test_scores, test, effects)
        if not np.isnan(shares[0, split]):
            for rank in range(len(rows)):
                by_row[rows[orders[split, rank]]] += weights[split] * effects[rank]
    return shares


@inner_loop
def _misranked_share(scores: Floats, copies: Floats, effects: Floats) -> float:
    """From ascending `scores`, and each row's `copies` (rows, 2) inside the class and outside it.

    `effects` gets each row's term of DeLong's variance, plus the share itself for each copy. They
    then average to the share, as losses average to an error.
    """
    inside = outside = 0.0
    for row in range(len(scores)):
        inside, outside = inside + copies[row, 0], outside + copies[row, 1]
    if inside == 0 or outside == 0:
        return np.nan
    inside_below = outside_below = misranked = 0.0
    first = 0
    while first < len(scores):
        end, inside_tied, outside_tied = first + 1, copies[first, 0], copies[first, 1]
        while end < len(scores) and scores[end] <= scores[first] + TIE:
            inside_tied += copies[end, 0]
            outside_tied += copies[end, 1]
            end += 1
        outranked = outside - outside_below - outside_tied / 2
        outranking = inside_below + inside_tied / 2
        for row in range(first, end):
            effects[row] = copies[row, 0] * outranked + copies[row, 1] * outranking
        misranked += inside_tied * outranked
        inside_below += inside_tied
        outside_below += outside_tied
        first = end
    share, scale = misranked / (inside * outside), (inside + outside) / (inside * outside)
    for row in range(len(scores)):
        pairs = copies[row, 0] * outside + copies[row, 1] * inside
        effects[row] = (effects[row] - share * pairs) * scale
        effects[row] += share * (copies[row, 0] + copies[row, 1])
    return share
