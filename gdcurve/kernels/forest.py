"""Grow extremely randomised trees, and send rows down them.

Values are (columns, rows). A node owns a span of `order`, a list of row numbers, and a cut divides
that span between the node's two children. Training rows come sorted by class and stay so, which
makes counting a class a plain sum. Unsigned indices spare numba its check for negative ones.
"""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Bools, Floats, Ints
from gdcurve.kernels.compiler import inner_loop, kernel
from gdcurve.kernels.subsets import next_uniform

DRAWS_PER_CUT = 4  # a draw gives no cut if its two rows agree in its column
LEAF = -1

# A row goes to its tree's node `first` if low <= its value in `column` <= high, else to the next.
# A leaf has LEAF as its column, and the votes from `first` up to `last`.
NODE = np.dtype([("column", "i4"), ("low", "f8"), ("high", "f8"), ("first", "u4"), ("last", "u4")])
VOTE = np.dtype([("label", "u4"), ("share", "f4")])  # a class's share of a leaf's rows


class Trees(NamedTuple):
    roots: Ints  # tree t has the nodes from roots[t] up to roots[t + 1]
    nodes: np.ndarray  # of NODE; children come after their parent
    votes: np.ndarray  # of VOTE


class Training(NamedTuple):
    values: Floats  # (columns, rows)
    labels: Ints  # (rows,) ascending
    is_categorical: Bools  # (columns,)
    candidates: Ints  # the columns that a cut draws from; one may be listed more than once
    units: Ints  # (rows,) numbered from 0; a tree gets all the rows of a unit, or none


class Growth(NamedTuple):
    units: int  # that each tree is grown on
    cuts: int  # that a node tries, at most
    largest_leaf: int  # a node of more rows is cut, unless they are all of one class


class OutOfBag(NamedTuple):
    votes: Floats  # (classes, rows): of the trees that were not grown on the row; empty for none
    is_chosen: Bools  # (units,) room to work in


class TreeBuffers(NamedTuple):
    """Arrays for the kernels to work in, which are quicker if they allocate nothing."""

    order: Ints  # (rows,)
    spare: Ints  # (rows + 1,), as is the next
    bounds: Ints
    spans: Ints  # (a tree's nodes, 2): where each node's rows start and end in `order`


def tree_buffers(rows: int, nodes: int) -> TreeBuffers:
    """Room to take that many rows down a tree of up to that many nodes."""
    order, spare = np.empty(rows, np.uint32), np.empty(rows + 1, np.int32)
    return TreeBuffers(order, spare, np.empty(rows + 1, np.int32), np.empty((nodes, 2), np.int64))


@inner_loop
def _below(stream: Ints, count: int) -> int:
    """A random whole number from 0 up to `count`."""
    return int(next_uniform(stream) * count)


@inner_loop
def _sample(stream: Ints, units: Ints, count: int, is_chosen: Bools, order: Ints) -> int:
    """Put the rows of `count` random units first in `order`, ascending, and return how many.

    The other rows come after them. `is_chosen` is room for a flag for each unit.
    """
    for unit in range(len(is_chosen)):
        is_chosen[unit] = _below(stream, len(is_chosen) - unit) < count
        count -= is_chosen[unit]
    taken = 0
    for row in range(len(units)):
        inside = is_chosen[units[row]]
        order[taken if inside else len(units) - 1 - row + taken] = row
        taken += inside
    return taken


@inner_loop
def _divide(values: Floats, low: float, high: float, rows: Ints, spare: Ints) -> int:
    """Move the rows with a value from low to high to the front, in order, and return how many."""
    inside = outside = 0
    for place in range(len(rows)):
        # Writing to both sides is quicker than a branch that the processor cannot predict.
        row, value = rows[place], values[rows[place]]
        rows[np.uint64(inside)] = spare[np.uint64(outside)] = row
        is_inside = (low <= value) & (value <= high)
        inside += is_inside
        outside += 1 - is_inside
    for moved in range(outside):
        rows[np.uint64(inside + moved)] = spare[moved]
    return inside


@inner_loop
def _find_classes(labels: Ints, rows: Ints, bounds: Ints) -> int:
    """Return the number of classes in `rows`. The k-th has rows[bounds[k]:bounds[k + 1]]."""
    found, previous = 0, -1
    for place in range(len(rows)):
        bounds[np.uint64(found)] = place
        found += labels[rows[place]] != previous
        previous = labels[rows[place]]
    bounds[found] = len(rows)
    return found


@inner_loop
def _purity(
    values: Floats, low: float, high: float, rows: Ints, bounds: Ints, running: Ints
) -> float:
    """Σ (a class's rows on a side)² / (that side's rows). It rises as Gini's impurity falls."""
    inside = 0
    for place in range(len(rows)):
        value = values[rows[place]]
        inside += (low <= value) & (value <= high)
        running[place + 1] = inside
    running[0] = squares_inside = squares_outside = 0
    for k in range(len(bounds) - 1):
        count = running[bounds[k + 1]] - running[bounds[k]]
        squares_inside += count**2
        squares_outside += (bounds[k + 1] - bounds[k] - count) ** 2
    return squares_inside / inside + squares_outside / (len(rows) - inside)


@inner_loop
def _best_cut(
    training: Training, most_cuts: int, rows: Ints, bounds: Ints, spare: Ints, stream: Ints
) -> tuple[int, float, float]:
    """The column, low and high of the purest of some random cuts. The column is LEAF if none is.

    Each cut parts two rows of different classes: at a point between them, or by one's level.
    """
    best = LEAF, 0.0, 0.0
    best_purity, tried = 0.0, 0
    cuts = min(most_cuts, 1 + len(rows) // 2)  # small nodes are many, and have few ways to part
    for _ in range(DRAWS_PER_CUT * cuts):
        column = training.candidates[_below(stream, len(training.candidates))]
        values = training.values[column]
        one, k = _below(stream, len(rows)), 0
        for bound in bounds[1:]:
            k += bound <= one  # which ends as the class of that row
        start, size = bounds[k], bounds[k + 1] - bounds[k]
        other = _below(stream, len(rows) - size)
        other += size * (other >= start)  # skip the first row's class
        a, b = values[rows[one]], values[rows[other]]
        if a == b:
            continue
        low = high = a
        if not training.is_categorical[column]:
            low, high = -np.inf, a + next_uniform(stream) * (b - a)
        purity = _purity(values, low, high, rows, bounds, spare)
        if purity > best_purity:  # NaN, from a side that rounding left empty, never wins
            best, best_purity = (column, low, high), purity
        tried += 1
        if tried == cuts:
            break
    return best


@inner_loop
def _add_votes(
    nodes: np.ndarray, votes: np.ndarray, values: Floats, work: TreeBuffers, totals: Floats
) -> None:
    """Send the rows in the root's span down one tree, and add their leaves' votes to `totals`."""
    order, spare, _, spans = work
    for number in range(len(nodes)):
        node, start, end = nodes[number], spans[number, 0], spans[number, 1]
        rows = order[start:end]
        if node.column == LEAF:
            for vote in range(node.first, node.last):
                own, share = totals[votes[vote].label], votes[vote].share
                for place in range(len(rows)):
                    own[rows[place]] += share
        else:
            inside = _divide(values[node.column], node.low, node.high, rows, spare)
            spans[node.first, 0], spans[node.first, 1] = start, start + inside
            spans[node.first + 1, 0], spans[node.first + 1, 1] = start + inside, end


@kernel
def grow(
    training: Training,
    growth: Growth,
    stream: Ints,
    work: TreeBuffers,
    trees: Trees,
    out_of_bag: OutOfBag,
) -> int:
    """Fill `trees`, and return the number of votes. A tree needs up to 2 nodes and 1 vote a row.

    `stream` holds the seed, as one uint64.
    """
    order, spare, bounds, spans = work
    votes = trees.roots[0] = 0
    for tree in range(len(trees.roots) - 1):
        taken = _sample(stream, training.units, growth.units, out_of_bag.is_chosen, order)
        nodes = trees.nodes[trees.roots[tree] :]
        spans[0, 0], spans[0, 1] = 0, taken
        done, made = 0, 1
        while done < made:
            node, start, end = nodes[done], spans[done, 0], spans[done, 1]
            rows = order[start:end]
            classes = _find_classes(training.labels, rows, bounds)
            node.column, node.low, node.high = LEAF, 0, 0
            if classes > 1 and len(rows) > growth.largest_leaf:
                cut = _best_cut(training, growth.cuts, rows, bounds[: classes + 1], spare, stream)
                node.column, node.low, node.high = cut
            if node.column == LEAF:
                node.first, node.last = votes, votes + classes
                for k in range(classes):
                    trees.votes[votes + k].label = training.labels[rows[bounds[k]]]
                    trees.votes[votes + k].share = (bounds[k + 1] - bounds[k]) / len(rows)
                votes += classes
            else:
                inside = _divide(training.values[node.column], node.low, node.high, rows, spare)
                spans[made, 0], spans[made, 1] = start, start + inside
                spans[made + 1, 0], spans[made + 1, 1] = start + inside, end
                node.first, node.last = made, made + 2
                made += 2
            done += 1
        trees.roots[tree + 1] = trees.roots[tree] + made
        if out_of_bag.votes.size:
            spans[0, 0], spans[0, 1] = taken, len(order)
            _add_votes(nodes[:made], trees.votes, training.values, work, out_of_bag.votes)
    return votes


@kernel
def add_votes(trees: Trees, values: Floats, work: TreeBuffers, totals: Floats) -> None:
    """Add to `totals` (classes, rows) the classes' shares in each leaf that a row reaches."""
    for tree in range(len(trees.roots) - 1):
        work.spans[0, 0], work.spans[0, 1] = 0, len(work.order)
        for row in range(len(work.order)):
            work.order[row] = row
        nodes = trees.nodes[trees.roots[tree] : trees.roots[tree + 1]]
        _add_votes(nodes, trees.votes, values, work, totals)
