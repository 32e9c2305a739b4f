"""Random subsets of rows with a given distribution of class counts."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import kernel


@kernel
def draw_subsets(
    members: Ints,
    bounds: Ints,
    own: Floats,
    own_least: Ints,
    rest: Floats,
    rest_least: Ints,
    seeds: Ints,
    chosen: Ints,
) -> None:
    """Fill `chosen` (splits, m) class by class: first how many rows, then which (Floyd's method).

    Class k has the rows members[bounds[k]:bounds[k + 1]]. It takes own_least[k] + i of them with
    weight own[k, i], times the weight rest[k, j] that later classes take rest_least[k] + j.
    """
    m = chosen.shape[1]
    used = np.zeros(len(members), np.bool_)
    cumulative = np.empty(own.shape[1])
    for split in range(len(seeds)):
        np.random.seed(seeds[split])
        filled = 0
        for k in range(len(own)):
            total = 0.0
            for i in range(own.shape[1]):
                j = m - filled - own_least[k] - i - rest_least[k]
                if 0 <= j < rest.shape[1]:
                    total += own[k, i] * rest[k, j]
                cumulative[i] = total
            point, i = (1 - np.random.random()) * total, 0
            while cumulative[i] < point:
                i += 1
            for last in range(bounds[k + 1] - own_least[k] - i, bounds[k + 1]):
                pick = bounds[k] + int(np.random.random() * (last + 1 - bounds[k]))
                pick = last if used[pick] else pick
                used[pick] = True
                chosen[split, filled] = pick
                filled += 1
        for i in range(m):
            used[chosen[split, i]] = False
            chosen[split, i] = members[chosen[split, i]]
