"""Draw random training sets. One seed gives the same random numbers at every size."""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import allocating_kernel, inner_loop

ATTEMPTS = 100  # at setting groups aside, before a class is taken to be out of reach


class Partition(NamedTuple):
    """Part k, a class or a group, has the rows members[bounds[k]:bounds[k + 1]]."""

    members: Ints
    bounds: Ints


class CountWeights(NamedTuple):
    """The distribution of the number of training rows that each class gets.

    Class k takes own_least[k] + i rows, and leaves rest_least[k] + j to the later classes, with a
    probability in proportion to own[k, i] · rest[k, j].
    """

    own: Floats
    own_least: Ints
    rest: Floats
    rest_least: Ints


@inner_loop
def next_uniform(stream: Ints) -> float:
    """Advance `stream`, an array of one uint64, and return a uniform number in [0, 1).

    This is SplitMix64. Seeding one of NumPy's generators takes longer than drawing a small split.
    """
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (stream[0] ^ (stream[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inner_loop
def _next_of_shuffle(moved: Ints, place: int, end: int, uniform: float) -> tuple[int, int]:
    """One step of Fisher and Yates's shuffle, in which place j holds the item j + moved[j].

    Returns the item that lands at `place`, and the other place, which is to be reset later.
    """
    other = place + int(uniform * (end - place))
    item = other + moved[other]
    moved[other] = place + moved[place] - other
    return item, other


@allocating_kernel
def draw_rows(classes: Partition, weights: CountWeights, seeds: Ints, chosen: Ints) -> None:
    """Fill `chosen` (splits, m) with a training set for each seed, its rows grouped by class.

    First each class's number of rows is drawn from `weights`, and then the rows themselves.
    """
    (members, bounds), (own, own_least, rest, rest_least) = classes, weights
    m = chosen.shape[1]
    moved, changed = np.zeros(len(members), np.int64), np.empty(m, np.int64)
    cumulative, starts = np.empty(own.shape[1]), np.zeros(len(own) + 1, np.int64)
    stream = np.empty(1, np.uint64)
    for split in range(len(seeds)):
        stream[0] = seeds[split]
        most = 0
        for k in range(len(own)):
            total = 0.0
            for i in range(own.shape[1]):
                j = m - starts[k] - own_least[k] - i - rest_least[k]
                if 0 <= j < rest.shape[1]:
                    total += own[k, i] * rest[k, j]
                cumulative[i] = total
            point, i = (1 - next_uniform(stream)) * total, 0
            while cumulative[i] < point:
                i += 1
            starts[k + 1], most = starts[k] + own_least[k] + i, max(most, own_least[k] + i)
        # Every class uses one random number a round, so its i-th row is the same at every size.
        for i in range(most):
            for k in range(len(own)):
                uniform, slot = next_uniform(stream), starts[k] + i
                if slot < starts[k + 1]:
                    item, other = _next_of_shuffle(moved, bounds[k] + i, bounds[k + 1], uniform)
                    chosen[split, slot], changed[slot] = members[item], other
        for place in changed:
            moved[place] = 0


@allocating_kernel
def draw_groups(
    groups: Partition, labels: Ints, aside: tuple[int, int], seeds: Ints, chosen: Ints, used: Ints
) -> None:
    """Fill `chosen` (splits, m) with entire groups in random order, and part of the last one.

    A slot is saved for the first row of each class, and the rows come out grouped by class.
    `aside` = (a, b) keeps a random a of the first b groups out of training. `used` (groups, splits)
    becomes 1 for a group that gave a row, and 2 for one that was kept out. A split that cannot
    reach every class gets -1 for its rows.
    """
    members, bounds = groups
    m, count, classes = chosen.shape[1], len(bounds) - 1, labels.max() + 1
    group_moved, row_moved = np.zeros(count, np.int64), np.zeros(len(members), np.int64)
    visited, changed = np.empty(count, np.int64), np.empty(count, np.int64)
    taken, starts = np.empty(m, np.int64), np.empty(classes + 1, np.int64)
    stream = np.empty(1, np.uint64)
    for split in range(len(seeds)):
        stream[0] = seeds[split]
        filled = 0
        for _ in range(ATTEMPTS):
            starts.fill(0)
            filled, missing, place = 0, classes, 0
            while filled < m and place < count:
                end = aside[1] if place < aside[0] else count
                group, other = _next_of_shuffle(group_moved, place, end, next_uniform(stream))
                visited[place], changed[place] = group, other
                place += 1
                if place <= aside[0]:
                    used[group, split] = 2
                    continue
                first, last = bounds[group], bounds[group + 1]
                for slot in range(first, last):
                    row = members[_next_of_shuffle(row_moved, slot, last, next_uniform(stream))[0]]
                    is_first = starts[labels[row] + 1] == 0
                    if is_first or filled + missing < m:
                        taken[filled], used[group, split] = row, 1
                        starts[labels[row] + 1] += 1
                        filled, missing = filled + 1, missing - is_first
                    if filled == m:
                        break
                for slot in range(first, last):
                    row_moved[slot] = 0
            for i in range(place):
                group_moved[changed[i]] = 0
                if filled < m:
                    used[visited[i], split] = 0
            if filled == m:
                break
        for k in range(classes):
            starts[k + 1] += starts[k]
        for i in range(filled):
            chosen[split, starts[labels[taken[i]]]] = taken[i]
            starts[labels[taken[i]]] += 1
        for i in range(filled, m):
            chosen[split, i] = -1
