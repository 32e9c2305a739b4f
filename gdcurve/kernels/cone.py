"""Draw standard normal weights, restricted to the cone that classifies every row correctly.

This is exact Hamiltonian Monte Carlo. A quarter turn follows w cos t + v sin t, with v standard
normal, and reflects off the cone's walls. Walls pass through the origin, so dividing by cos t
changes no collision: the path is the straight billiard w + s v, for s = tan t from 0 to infinity,
and the turn ends at the final velocity. Only the margins are followed, so a bounce costs one pass
over the walls. There is a wall for each row and each class that is not the row's own.
"""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.blas import TRANSPOSED, dgemv
from gdcurve.kernels.compiler import inner_loop, subroutine
from gdcurve.kernels.design import add_rows, assign, margins_of, multiply
from gdcurve.kernels.normals import fill_normal

MAX_BOUNCES = 100_000
KEPT_PRODUCTS = 1 << 22  # 32 MB of the walls' Gram matrix
LANES = 16  # padding to whole vectors spares the bounce a scalar tail


@inner_loop
def _advance(
    margins: Floats, speeds: Floats, time: float, push: float, products: Floats, row: np.int64
) -> int:
    """Move for `time`, add `push` times a wall's normal to the velocity, and find the next wall.

    Positive floats order as their bits do. With a wall's number in the low bits, the search is
    one integer maximum, which vectorises. Returns -1 if no wall lies ahead.
    """
    number_bits = (1 << 26) - 1 if len(margins) > 4096 else 4095
    soonest = 0
    for j in range(len(margins)):
        margin = margins[j] + time * speeds[j]
        speed = speeds[j] + push * products[row, j]
        margins[j], speeds[j] = margin, speed
        urgency = np.float64(-speed / (margin if margin > 1e-100 else 1e-100))
        soonest = max(soonest, (int(urgency.view(np.int64)) & ~number_bits) | j)
    return soonest & number_bits if soonest > number_bits else -1


@inner_loop
def _wall_products(
    dense: Floats,
    columns: Ints,
    labels: Ints,
    outputs: int,
    wall: int,
    gram: Floats,
    shared: Ints,
    out: Floats,
) -> None:
    """The inner products of one wall's normal with every wall's."""
    m, p = dense.shape
    row = wall % m
    dgemv(TRANSPOSED, p, m, 1.0, dense, p, dense[row], 1, 0.0, gram, 1)
    for i in range(m):
        shared[i] = 0
    for column in range(len(columns)):
        level = columns[column, row]
        for i in range(m):
            shared[i] += columns[column, i] == level
    own = labels[row]
    if outputs == 1:
        for i in range(m):
            out[i] = (gram[i] + np.int32(shared[i])) * (1.0 if labels[i] == own else -1.0)
    rival = wall // m + (wall // m >= own)
    for k in range(outputs - 1):
        part = out[k * m :]
        for i in range(m):
            other = k + (k >= labels[i])
            overlap = (labels[i] == own) - (labels[i] == rival) - (other == own) + (other == rival)
            part[i] = (gram[i] + np.int32(shared[i])) * overlap
    for j in range(m * max(1, outputs - 1), len(out)):
        out[j] = 0.0


@subroutine
def sample_cone(
    dense: Floats, codes: Ints, labels: Ints, outputs: int, turns: int, state: Ints, weights: Floats
) -> int:
    """Move `weights`, which must separate the rows, by `turns` quarter turns.

    A turn that passes MAX_BOUNCES or ends outside the cone is rejected whole, which keeps the
    chain reversible. Returns the number of such turns.
    """
    m = len(labels)
    walls = m * max(1, outputs - 1)
    padded = (walls + LANES - 1) // LANES * LANES
    columns = np.empty((codes.shape[1], m), codes.dtype)
    for i in range(m):
        for column in range(len(columns)):
            columns[column, i] = codes[i, column]
    # Products are computed at a wall's first hit. The last row is reused once the rest are taken.
    products = np.empty((min(walls, KEPT_PRODUCTS // padded) + 1, padded))
    slots, taken = np.zeros(walls, np.int64), np.int64(0)
    margins, speeds, start = np.zeros(padded), np.zeros(padded), np.zeros(padded)
    scores, pushes = np.empty(outputs * m), np.zeros(outputs * m)
    velocity, shared = np.empty(len(weights)), np.empty(m, codes.dtype)
    assign(products[0], 1.0, start)

    multiply(dense, codes, weights, scores)
    margins_of(scores, labels, start)
    rejected = 0
    for _ in range(turns):
        fill_normal(state, velocity)
        multiply(dense, codes, velocity, scores)
        margins_of(scores, labels, speeds)
        assign(margins, 1.0, start)
        assign(pushes, 0.0, pushes)
        time, push, slot = 0.0, 0.0, np.int64(0)
        for _ in range(MAX_BOUNCES + 1):
            wall = _advance(margins, speeds, time, push, products, slot)
            if wall < 0:
                break
            slot = slots[wall] - 1
            if slot < 0:
                slot = taken
                _wall_products(
                    dense, columns, labels, outputs, wall, scores, shared, products[slot]
                )
                if taken < len(products) - 1:
                    taken += 1
                    slots[wall] = taken
            time = max(margins[wall], 0.0) / -speeds[wall]
            push = -2 * speeds[wall] / products[slot, wall]
            if outputs == 1:
                pushes[wall] += push if labels[wall] else -push
            else:
                k, row = wall // m, wall % m
                pushes[labels[row] * m + row] += push
                pushes[(k + (k >= labels[row])) * m + row] -= push
        add_rows(dense, codes, pushes, velocity)
        multiply(dense, codes, velocity, scores)
        if wall < 0 and margins_of(scores, labels, margins) > 0:
            assign(weights, 1.0, velocity)
            assign(start, 1.0, margins)
        else:
            rejected += 1
    return rejected
