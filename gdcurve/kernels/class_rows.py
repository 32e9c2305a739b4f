"""A preconditioner for many classes that have few rows each, as embeddings often do.

Most of the curvature in class k's weights comes from that class's own rows, Xₖ. So its block of the
Hessian is taken to be s I + Xₖᵀ Q Xₖ. The diagonal Q holds those rows' curvatures, and s stands
for the penalty and all other rows. By Woodbury's identity, the inverse is

    (I - Xₖᵀ (s Q⁻¹ + Xₖ Xₖᵀ)⁻¹ Xₖ) / s

The inner matrix is small, so it is factored anew at every step.
"""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.blas import LOWER, PLAIN, TRANSPOSED, cholesky_solve, gemm, gemv, potrf
from gdcurve.kernels.compiler import inner_loop
from gdcurve.kernels.design import Design
from gdcurve.kernels.products import dot, mix

FEWEST_CLASSES = 12  # with fewer, the other classes' rows give too much of the curvature
FEWEST_COLUMNS = 100  # a narrower Hessian is cheap to form
UNEVEN_COLUMNS = 4.0  # s I suits no design with a column's squares this many times the mean
LEAST_CURVATURE = 1e-8


class ClassRows(NamedTuple):
    starts: Ints  # (classes + 1,): class k has the rows from starts[k] up to starts[k + 1]
    grams: Floats  # flat: each class's Xₖ Xₖᵀ, one after another
    inner: Floats  # flat: one class's s Q⁻¹ + Xₖ Xₖᵀ, and then its Cholesky factor
    along_rows: Floats  # a number for each of one class's rows
    mean_square: Floats  # (1,) of X's cells
    failed: Ints  # (1,) LAPACK's status


def allocate_class_rows(buffers: Design, outputs: int) -> ClassRows:
    """Buffers for the largest class that `prepare` accepts, which has a row for each column."""
    dtype = buffers.dense.dtype
    largest = min(len(buffers.dense), buffers.m) if outputs >= FEWEST_CLASSES else 0
    grams, inner = np.empty(buffers.m * largest, dtype), np.empty(largest**2, dtype)
    starts, failed = np.zeros(outputs + 1, np.int64), np.empty(1, np.int32)
    return ClassRows(starts, grams, inner, np.empty(largest, dtype), np.empty(1), failed)


@inner_loop
def prepare(design: Design, targets: Floats, work: ClassRows) -> bool:
    """Return whether this preconditioner suits the design, and if it does, fill `work`."""
    dense, starts, classes = design.dense, work.starts, len(targets)
    width, stride = dense.shape
    if classes < FEWEST_CLASSES or width < max(FEWEST_COLUMNS, design.width):
        return False
    factoring = 0
    for k in range(classes):
        size = int(dot(targets[k], targets[k]))
        if size > width:
            return False
        starts[k + 1] = starts[k] + size
        factoring += size**3
    total = greatest = 0.0
    for j in range(1, width):
        squares = dot(dense[j], dense[j])
        total, greatest = total + squares, max(greatest, squares)
    # The factoring must cost less than one product of X with the weights.
    if factoring > design.m * width * classes or greatest > UNEVEN_COLUMNS * total / width:
        return False
    work.mean_square[0], grams = total / (design.m * width), work.grams
    for k in range(classes):
        own, size = dense[0, starts[k] :], starts[k + 1] - starts[k]
        gemm(PLAIN, TRANSPOSED, size, size, width, 1.0, own, stride, own, stride, 0.0, grams, size)
        grams = grams[size * size :]
    return True


@inner_loop
def solve(
    design: Design, probabilities: Floats, penalty: float, work: ClassRows, vector: Floats
) -> None:
    """Multiply each class's part of `vector` (classes, width) by its block's inverse, in place."""
    starts, grams, inner, along_rows, mean_square, failed = work
    (width, stride), classes = design.dense.shape, len(vector)
    curvature = 0.0  # Σ p (1 - p), over the rows and classes
    for k in range(classes):
        of_class = probabilities[k]
        curvature += dot(of_class, design.dense[0]) - dot(of_class, of_class)
    s = penalty + max(curvature, 0.0) / classes * mean_square[0]
    for k in range(classes):
        own, size = design.dense[0, starts[k] :], starts[k + 1] - starts[k]
        for cell in range(size * size):
            inner[cell] = grams[cell]
        grams = grams[size * size :]
        for i in range(size):
            p = probabilities[k, starts[k] + i]
            inner[i * size + i] += s / max(p * (1 - p), LEAST_CURVATURE)
        potrf(LOWER, size, inner, size, failed)
        if not failed[0]:
            gemv(PLAIN, size, width, 1.0, own, stride, vector[k], 1, 0.0, along_rows, 1)
            cholesky_solve(inner, size, size, along_rows)
            gemv(TRANSPOSED, size, width, -1.0, own, stride, along_rows, 1, 1.0, vector[k], 1)
        mix(vector[k], 1 / s, vector[k], 0.0, vector[k])
