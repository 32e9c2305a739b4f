"""Draw standard normal weights, restricted to the cone that classifies every row correctly.

This is exact Hamiltonian Monte Carlo. One trajectory follows w cos t + v sin t from t = 0 to π/2,
with v standard normal, and reflects off the cone's walls. There is a wall for each row and each
class that is not the row's own. Walls pass through the origin, so dividing by cos t changes no
collision: the path is the straight billiard w + s v, for s = tan t from 0 to infinity, and the new
weights are the final velocity. Only the margins are tracked, so a bounce costs one pass over the
walls.
"""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import inner_loop
from gdcurve.kernels.design import Design, multiply, sum_rows
from gdcurve.kernels.products import clear, mix
from gdcurve.kernels.softmax import find_margins, separates
from gdcurve.kernels.solver import DIRECTION, GRADIENT, WEIGHTS, State
from gdcurve.kernels.vectors import (
    TAG_MASK,
    UNIT_TAG,
    aligned,
    fma,
    greatest,
    lanes,
    load,
    maximum,
    minimum,
    padded_length,
    shaped,
    store,
    tagged,
    zeros_for,
)

MOST_BOUNCES = 100_000
GRAM_CACHE_CELLS = 1 << 25  # 270 MB of the rows' Gram matrix
GROUP = 4  # rows whose products are computed together, for about the cost of one
TOUCHING = 1e-100  # stands for a margin that rounding has left at 0 or below


class Sampler(NamedTuple):
    """The chain's length, its random numbers and its buffers."""

    trajectories: int
    generator: np.random.Generator
    margins: Floats  # (outputs, m), as are the next two
    speeds: Floats  # how fast each margin changes
    pushes: Floats  # the multiple of each row that the bounces have added to the velocity
    products: Floats  # (slots, GROUP, m): a cache of rows of the Gram matrix X Xᵀ
    cached_groups: Ints  # which group of rows each slot holds, or -1
    group: Floats  # flat (GROUP, width): scratch space for a group of rows of X
    first_tags: Floats  # the tags 0, 1, 2 and so on, for one vector


def allocate_sampler(buffers: Design, outputs: int, trajectories: int, seed: int) -> Sampler:
    """A sampler for any design that fits in `buffers`. With 0 trajectories, nothing is drawn."""
    length = buffers.dense.shape[1]
    slots = max(1, min(length, GRAM_CACHE_CELLS // length) // GROUP)
    margins, speeds, pushes = aligned((3, outputs, length))
    return Sampler(
        trajectories,
        np.random.Generator(np.random.SFC64(seed)),
        margins,
        speeds,
        pushes,
        aligned((slots, GROUP, length), make=np.empty),
        np.empty(slots, np.int64),
        aligned((GROUP * len(buffers.centres),)),
        np.arange(float(padded_length(1))) + UNIT_TAG,
    )


@inner_loop
def _compute_products(design: Design, first: int, group: Floats, out: Floats) -> None:
    """The inner products of GROUP rows of X, from `first`, with every row."""
    rows = shaped(group, GROUP, len(design.centres))
    for i in range(GROUP):
        mix(rows[i], -1.0, design.centres, 0.0, design.centres)
        for j in range(len(design.dense)):
            rows[i, j] = design.dense[j, first + i]
    for e in range(len(design.values)):
        if first <= design.rows[e] < first + GROUP:
            rows[design.rows[e] - first, design.columns[e]] += design.values[e]
    multiply(design, group, out)


@inner_loop
def _travel(design: Design, targets: Floats, labels: Ints, sampler: Sampler) -> bool:
    """Bounce until no wall lies ahead, adding up the pushes. False if MOST_BOUNCES is reached."""
    _, _, margins, speeds, pushes, products, cached_groups, group, first_tags = sampler
    outputs, length = margins.shape
    time, push, own, rival, gram = 0.0, 0.0, 0, 0, design.dense[0]
    for _ in range(MOST_BOUNCES):
        # Advance to the wall and reflect. The next wall is that of the greatest -speed / margin.
        fastest, places = zeros_for(margins), load(first_tags, 0)
        for k in range(outputs):
            # With two classes, own - rival is ±1, and a row's side of the hyperplane is 2 y - 1.
            offset = (k == rival) - (k == own) if outputs > 1 else rival - own
            a, b, sign = (own, rival, 1.0) if outputs > 1 else (0, 0, float(own - rival))
            other = -1.0 if outputs > 1 else sign
            for i in range(0, length, lanes(margins)):
                overlap = fma(other, load(targets, (b, i)), offset)
                overlap = fma(sign, load(targets, (a, i)), overlap) * load(gram, i)
                speed = load(speeds, (k, i))
                margin = fma(time, speed, load(margins, (k, i)))
                speed = fma(push, overlap, speed)
                store(margins, (k, i), margin)
                store(speeds, (k, i), speed)
                closing = speed / minimum(0.0 - margin, -TOUCHING)
                fastest = maximum(tagged(closing, places), fastest)
                places += lanes(margins)
        closing_rate = np.float64(greatest(fastest))
        if not closing_rate > TOUCHING:
            return True
        row, k = int(closing_rate.view(np.int64)) & TAG_MASK, 0
        if outputs > 1:
            k, row = divmod(row, length)
        number = row // GROUP
        slot = number if number < len(cached_groups) else number % len(cached_groups)
        if cached_groups[slot] != number:
            cached_groups[slot] = number
            _compute_products(design, number * GROUP, group, products[slot])
        gram, own = products[slot, row % GROUP], labels[row]
        rival = k if outputs > 1 else 1 - own
        time, push = max(margins[k, row], 0.0) / -speeds[k, row], -speeds[k, row] / gram[row]
        if outputs > 1:
            pushes[own, row] += push
            pushes[rival, row] -= push
        else:
            push *= 2
            pushes[0, row] += push * (own - rival)
    return False


@inner_loop
def sample_cone(design: Design, state: State, labels: Ints, sampler: Sampler) -> int:
    """Replace the weights, which must separate the rows, by the end of the sampler's chain.

    A trajectory that passes MOST_BOUNCES or ends outside the cone is rejected, which keeps the
    chain reversible. Returns how many were rejected.
    """
    targets, scores, _, change, _, _, _ = state
    vectors, length, rejected = state.vectors, len(design.centres), 0
    weights, velocity, pushed = vectors[WEIGHTS], vectors[DIRECTION], vectors[GRADIENT]
    for slot in range(len(sampler.cached_groups)):
        sampler.cached_groups[slot] = -1
    for _ in range(sampler.trajectories):
        for k in range(len(scores)):
            for j in range(design.width):
                velocity[k * length + j] = sampler.generator.standard_normal()
        multiply(design, velocity, change)
        find_margins(change, targets, sampler.speeds)
        find_margins(scores, targets, sampler.margins)
        clear(sampler.pushes)
        arrived = _travel(design, targets, labels, sampler)
        sum_rows(design, sampler.pushes, shaped(pushed, len(scores), length), 0)
        mix(velocity, 1.0, velocity, 1.0, pushed)
        multiply(design, velocity, change)
        if arrived and separates(change, targets, design.m, sampler.margins):
            mix(weights, 1.0, velocity, 0.0, velocity)
            mix(scores, 1.0, change, 0.0, change)
        else:
            rejected += 1
    return rejected
