"""The Hessian of the summed log-loss, and solving with it. `design` describes the arrays."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.blas import LOWER, PLAIN, TRANSPOSED, dgemm, dpotrf, dtrsv
from gdcurve.kernels.compiler import inner_loop, subroutine
from gdcurve.kernels.design import add_scaled

GRAM_CHUNK = 512


@subroutine
def _weighted_gram(dense: Floats, codes: Ints, factors: Floats, gram: Floats) -> None:
    """gram = Xᵀ diag(factors) X. `gram` must come in as zeros."""
    m, p = dense.shape
    q, width = codes.shape[1], len(gram)
    scaled = np.empty((min(m, GRAM_CHUNK), p))
    for first in range(0, m, GRAM_CHUNK):
        rows = min(GRAM_CHUNK, m - first)
        chunk, chunk_codes, chunk_factors = dense[first:], codes[first:], factors[first:]
        for i in range(rows):
            factor = chunk_factors[i]
            for j in range(p):
                scaled[i, j] = factor * chunk[i, j]
            for column in range(q):
                level = chunk_codes[i, column]
                for j in range(p):
                    gram[level, j] += scaled[i, j]
                for earlier in range(column + 1):
                    gram[level, chunk_codes[i, earlier]] += factor
        dgemm(PLAIN, TRANSPOSED, p, p, rows, 1.0, scaled, p, chunk, p, 1.0, gram, width)
    for row in range(p, width):
        for j in range(row):
            gram[j, row] += gram[row, j]
            gram[row, j] = gram[j, row]


@subroutine
def _add_pairs(dense: Floats, codes: Ints, probabilities: Floats, hessian: Floats) -> None:
    """The upper triangle of softmax's Hessian.

    Each pair of classes (a, b) adds Xᵀ diag(pₐ p_b) X to its two diagonal blocks and takes it from
    its off-diagonal one. One matrix product serves all the pairs.
    """
    m, p = dense.shape
    outputs = len(probabilities) // m
    width = len(hessian) // outputs
    pairs, dense_cells = outputs * (outputs - 1) // 2, p * (p + 1) // 2
    grams = np.zeros((width * (width + 1) // 2, pairs))  # the lower triangle, row by row
    chunk = max(8, min(m, 32_768 // (pairs + dense_cells)))
    factors, products = np.empty((chunk, pairs)), np.empty((chunk, dense_cells))
    own = np.empty(outputs)
    for first in range(0, m, chunk):
        rows = min(chunk, m - first)
        for i in range(rows):
            for k in range(outputs):
                own[k] = probabilities[k * m + first + i]
            _outer(own, np.int64(0), factors[i])
            _outer(dense[first + i], np.int64(1), products[i])
            _add_levels(dense[first + i], codes[first + i], factors[i], grams)
        shape = pairs, dense_cells, rows
        dgemm(
            PLAIN, TRANSPOSED, *shape, 1.0, factors, pairs, products, dense_cells, 1.0, grams, pairs
        )
    for row in range(width):
        for j in range(width):
            cell, pair = max(row, j) * (max(row, j) + 1) // 2 + min(row, j), 0
            for b in range(outputs):
                total = 0.0
                for a in range(b):
                    total += grams[cell, pair]
                    hessian[a * width + row, a * width + j] += grams[cell, pair]
                    hessian[a * width + row, b * width + j] = -grams[cell, pair]
                    pair += 1
                hessian[b * width + row, b * width + j] += total


@inner_loop
def _outer(vector: Floats, diagonal: np.int64, out: Floats) -> None:
    """The lower triangle of vector vectorᵀ, row by row, with its diagonal (1) or without (0)."""
    cell = np.uint64(0)
    for row in range(len(vector)):
        factor, length = vector[row], np.uint64(row + diagonal)
        for j in range(length):
            out[cell + j] = factor * vector[j]
        cell += length


@inner_loop
def _add_levels(dense: Floats, codes: Ints, factors: Floats, grams: Floats) -> None:
    """One row's terms in the cells of `grams` that involve a level."""
    for column in range(len(codes)):
        level = np.int64(codes[column])
        for j in range(len(dense)):
            add_scaled(grams[level * (level + 1) // 2 + j], dense[j], factors)
        for earlier in range(column + 1):
            other = np.int64(codes[earlier])
            high, low = max(level, other), min(level, other)
            add_scaled(grams[high * (high + 1) // 2 + low], 1.0, factors)


@subroutine
def factor_hessian(
    dense: Floats, codes: Ints, probabilities: Floats, penalties: Floats, hessian: Floats
) -> bool:
    """The Cholesky factor of the penalised Hessian, in place. False if rounding prevents it."""
    m, size = len(dense), len(penalties)
    for row in range(size):
        for j in range(size):
            hessian[row, j] = 0.0
    if len(probabilities) == m:
        curvature = np.empty(m)
        for i in range(m):
            curvature[i] = probabilities[i] * (1 - probabilities[i])
        _weighted_gram(dense, codes, curvature, hessian)
    else:
        _add_pairs(dense, codes, probabilities, hessian)
    for j in range(size):
        # A free intercept gets a floor, since softmax determines it only up to a common shift.
        hessian[j, j] += (penalties[j] or 1e-7) + 1e-15 * max(m, 100) * hessian[j, j]
    failed = np.empty(1, np.int32)
    dpotrf(LOWER, size, hessian, size, failed)
    return bool(failed[0] == 0)


@inner_loop
def solve(factor: Floats, vector: Floats) -> None:
    """Multiply `vector` by the inverse Hessian, in place."""
    size = len(vector)
    dtrsv(LOWER, PLAIN, PLAIN, size, factor, size, vector, 1)
    dtrsv(LOWER, TRANSPOSED, PLAIN, size, factor, size, vector, 1)
