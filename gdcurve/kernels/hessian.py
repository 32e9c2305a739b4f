"""Preconditioners: four approximations of the objective's Hessian, from cheap to exact.

DIAGONAL forms no matrix. SHARED has one matrix for all outputs, at their mean curvature, which is
exact for two classes. BLOCKS has one for each output. COUPLED is the full Hessian.
A fifth kind, CLASS_ROWS, is in class_rows.py.
"""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.blas import LEFT, LOWER, PLAIN, TRANSPOSED, cholesky_solve, potrf, trsm
from gdcurve.kernels.class_rows import ClassRows, allocate_class_rows
from gdcurve.kernels.compiler import inner_loop
from gdcurve.kernels.design import Design, sum_rows
from gdcurve.kernels.products import BLAS_COLUMNS, clear, dot, mix
from gdcurve.kernels.vectors import aligned, lanes, load, shaped, store, total, zeros_for

DIAGONAL, SHARED, BLOCKS, COUPLED, CLASS_ROWS = range(5)
MOST_CELLS = 1 << 23  # of a factored Hessian; a larger one never repays its cost
NEVER = 1 << 30  # the cost in steps of a Hessian that is too large
LEAST_PENALTY = 1e-10  # keeps a free intercept, or a plain fit's dependent columns, solvable


class Preconditioner(NamedTuple):
    diagonal: Floats  # (width,) the inverse of the diagonal approximation
    means: Floats  # (width,) of the columns, with each row weighted by its curvature
    factors: Floats  # flat Cholesky factors
    gram: Floats  # flat (width, width)
    curvatures: Floats  # (m,) the second derivative of each row's loss
    weighted: Floats  # (a few columns, m) of X, times the curvatures
    failed: Ints  # (1,) LAPACK's status
    jitter: float  # the share that is added to each diagonal entry, to make up for rounding
    class_rows: ClassRows


def allocate_preconditioner(
    buffers: Design, outputs: int, cells: int = MOST_CELLS
) -> Preconditioner:
    """Buffers for any kind of preconditioner whose factors have at most `cells` numbers.

    Memory that is never written costs nothing, so a fit pays only for the kinds that it uses.
    """
    dtype, width, (common, length) = buffers.dense.dtype, len(buffers.centres), buffers.dense.shape
    cells = min(cells, (outputs * width) ** 2)
    return Preconditioner(
        aligned((width,), dtype),
        aligned((width,), dtype),
        np.empty(cells, dtype),
        np.empty(min(cells, width**2), dtype),
        aligned((length,), dtype),
        aligned((4 if common <= BLAS_COLUMNS else BLAS_COLUMNS, length), dtype),
        np.empty(1, np.int32),
        float(np.finfo(dtype).eps * (32 + np.sqrt(buffers.m))),
        allocate_class_rows(buffers, outputs),
    )


@inner_loop
def cost_in_steps(design: Design, outputs: int, kind: int, cells: int) -> int:
    """How many steps of the solver take as long as `factor` does for this kind.

    Times are counted in multiplications of a dense product. They affect speed, not the optimum.
    """
    (common, m), width, entries = design.dense.shape, design.width, len(design.values)
    size = outputs * len(design.centres) if kind == COUPLED else width
    matrices = outputs if kind == BLOCKS else 1
    grams = outputs * (outputs + 1) // 2 if kind == COUPLED else matrices
    if matrices * max(size, len(design.centres)) ** 2 > cells:
        return NEVER
    row, entry, call = 30, 12, 5000  # the softmax of a score; a rare entry; calls into libraries
    step = outputs * (2 * (m * common + entry * entries) + row * (m + width)) + call
    gram = common * (m * (common / 2 + 4) + entry * entries) + entry * entries**2 / m
    cholesky = size**2 * (size / 4 + 2 * row) + call
    return int((grams * gram + matrices * cholesky) / (step + 4 * matrices * size**2))


@inner_loop
def _set_mean_curvature(design: Design, probabilities: Floats, curvatures: Floats) -> None:
    for i in range(0, len(curvatures), lanes(curvatures)):
        sums = zeros_for(curvatures)
        for k in range(len(probabilities)):
            sums += load(probabilities, (k, i)) * (1.0 - load(probabilities, (k, i)))
        store(curvatures, i, sums * (1 / len(probabilities)) * load(design.dense, i))


@inner_loop
def set_diagonal(
    design: Design, probabilities: Floats, penalties: Floats, preconditioner: Preconditioner
) -> None:
    """Set the DIAGONAL preconditioner: that of centred columns, at the mean curvature.

    The diagonal says little about correlated columns, so each entry is replaced by its geometric
    mean with the average entry. A column whose variance is above 1 is treated as if it had been
    standardised first, so that its unit has no effect.
    """
    curvatures, n, length = (
        preconditioner.curvatures,
        len(preconditioner.curvatures),
        len(design.centres),
    )
    _set_mean_curvature(design, probabilities, curvatures)
    means, squares = preconditioner.means[:length], preconditioner.diagonal[:length]
    sum_rows(design, shaped(curvatures, 1, n), shaped(means, 1, length), 0)
    weight = np.float64(means[0])
    clear(squares)
    for j in range(len(design.dense)):
        sums = zeros_for(curvatures)
        for i in range(0, n, lanes(curvatures)):
            x = load(design.dense, (j, i))
            sums += x * x * load(curvatures, i)
        squares[j] = total(sums)
    for e in range(len(design.values)):
        squares[design.columns[e]] += design.values[e] ** 2 * curvatures[design.rows[e]]
    means[0], squares[0] = 0, 1 / (weight + penalties[0] + LEAST_PENALTY)
    typical = 0.0
    for j in range(1, design.width):
        means[j] /= weight
        spread = squares[j] - weight * (means[j] + design.centres[j]) ** 2
        squares[j] = max(0.0, spread) + penalties[j]
        typical += min(squares[j], weight + penalties[j]) / (design.width - 1)
    for j in range(1, design.width):
        squares[j] = np.sqrt(min(squares[j], weight + penalties[j]) / typical) / squares[j]


@inner_loop
def _weighted_gram(design: Design, preconditioner: Preconditioner, gram: Floats) -> None:
    """The upper triangle of Xᵀ diag(curvatures) X."""
    dense, rows, columns, values, centres, _, width = design
    (common, n), curvatures = dense.shape, preconditioner.curvatures
    for first in range(0, common, len(preconditioner.weighted)):
        count = min(len(preconditioner.weighted), common - first)
        for j in range(count):
            for i in range(0, n, lanes(dense)):
                store(
                    preconditioner.weighted,
                    (j, i),
                    load(dense, (first + j, i)) * load(curvatures, i),
                )
        sum_rows(design, preconditioner.weighted, shaped(gram[first], count, len(centres)), first)
    for j in range(common, width):
        mix(gram[j], -centres[j], gram[0], -gram[0, j] - centres[j] * gram[0, 0], centres)
    start = 0
    for e in range(len(values)):
        start = start if rows[start] == rows[e] else e
        weighted = curvatures[rows[e]] * values[e]
        for f in range(start, e + 1):
            gram[min(columns[e], columns[f]), max(columns[e], columns[f])] += weighted * values[f]


@inner_loop
def factor(
    design: Design,
    probabilities: Floats,
    penalties: Floats,
    kind: int,
    preconditioner: Preconditioner,
) -> bool:
    """Form the Hessian of this kind and its Cholesky factor. Returns False if rounding spoils it.

    The block for the outputs a and b is Xᵀ diag(pₐ ([a = b] - p_b)) X.
    """
    outputs = 1 if kind == SHARED else len(probabilities)
    width, length, coupled = design.width, len(design.centres), kind == COUPLED
    size = outputs * length if coupled else length
    matrices, gram = (
        shaped(preconditioner.factors, outputs * length, size),
        shaped(preconditioner.gram, length, length),
    )
    if coupled:
        clear(matrices)
    if kind == SHARED:
        _set_mean_curvature(design, probabilities, preconditioner.curvatures)
    for a in range(outputs):
        for b in range(a, outputs if coupled else a + 1):
            if kind != SHARED:
                for i in range(0, len(preconditioner.curvatures), lanes(gram)):
                    other = (1.0 if a == b else 0.0) - load(probabilities, (b, i))
                    store(preconditioner.curvatures, i, load(probabilities, (a, i)) * other)
            block = gram if coupled else shaped(matrices[a * length], length, length)
            _weighted_gram(design, preconditioner, block)
            if coupled:
                for i in range(width):
                    for j in range(width):
                        matrices[a * length + i, b * length + j] = gram[min(i, j), max(i, j)]
        for j in range(length if coupled else width):
            cell = a * length + j, a * length + j if coupled else j
            matrices[cell] += (
                max(penalties[j], LEAST_PENALTY) + preconditioner.jitter * matrices[cell]
            )
    for a in range(1 if coupled else outputs):
        potrf(LOWER, size if coupled else width, matrices[a * length], size, preconditioner.failed)
        if preconditioner.failed[0]:
            return False
    return True


@inner_loop
def precondition(preconditioner: Preconditioner, kind: int, width: int, vector: Floats) -> None:
    """Multiply `vector` (outputs, width) by the inverse of the approximate Hessian, in place."""
    outputs, length = vector.shape
    factors = preconditioner.factors
    if kind == DIAGONAL:
        for k in range(outputs):
            own, means = vector[k], preconditioner.means[:length]
            mix(own, 1.0, own, -np.float64(own[0]), means)
            for j in range(0, length, lanes(vector)):
                store(own, j, load(own, j) * load(preconditioner.diagonal, j))
            own[0] -= dot(own, means)
    elif kind == SHARED and outputs > 1:
        for way in (PLAIN, TRANSPOSED):
            trsm(LEFT, LOWER, way, PLAIN, width, outputs, 1.0, factors, length, vector, length)
    elif kind == COUPLED:
        cholesky_solve(factors, vector.size, vector.size, vector[0])
    else:
        for k in range(outputs):
            cholesky_solve(factors[k * length * length :], width, length, vector[k])
    if outputs > 1:
        remove_class_mean(vector)


@inner_loop
def remove_class_mean(vector: Floats) -> None:
    """Adding the same to every class's weights changes no probability, so a step omits that."""
    outputs, length = vector.shape
    for j in range(0, length, lanes(vector)):
        sums = zeros_for(vector)
        for k in range(outputs):
            sums += load(vector, (k, j))
        for k in range(outputs):
            store(vector, (k, j), load(vector, (k, j)) - sums * (1 / outputs))
