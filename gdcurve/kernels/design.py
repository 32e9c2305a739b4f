"""Products with one training set's design matrix X, without forming its one-hot columns.

X is `dense` (m, p), whose last column is ones, beside one 0/1 column for each level. `codes`
(m, q) holds the columns of X in which each row has its ones. Weights are (outputs, width):
one output with two classes, otherwise one for each class.
"""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.blas import PLAIN, TRANSPOSED, dgemm, dgemv
from gdcurve.kernels.compiler import inner_loop


@inner_loop
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@inner_loop
def add_scaled(total: Floats, factor: float, term: Floats) -> None:
    for j in range(len(total)):
        total[j] += factor * term[j]


@inner_loop
def assign(target: Floats, factor: float, source: Floats) -> None:
    for j in range(len(target)):
        target[j] = factor * source[j]


@inner_loop
def multiply(dense: Floats, codes: Ints, weights: Floats, scores: Floats) -> None:
    """scores (outputs, m) = weights Xᵀ, with both arrays flat."""
    m, p = dense.shape
    outputs = len(scores) // m
    width = len(weights) // outputs
    if outputs == 1:
        dgemv(TRANSPOSED, p, m, 1.0, dense, p, weights, 1, 0.0, scores, 1)
    else:
        dgemm(TRANSPOSED, PLAIN, m, outputs, p, 1.0, dense, p, weights, width, 0.0, scores, m)
    for k in range(outputs if codes.shape[1] else 0):
        own_weights, own_scores = weights[k * width :], scores[k * m :]
        for i in range(m):
            total = 0.0
            for column in range(codes.shape[1]):
                total += own_weights[codes[i, column]]
            own_scores[i] += total


@inner_loop
def add_rows(dense: Floats, codes: Ints, factors: Floats, total: Floats) -> None:
    """total (outputs, width) += factors X, with both arrays flat."""
    m, p = dense.shape
    outputs = len(factors) // m
    width = len(total) // outputs
    if outputs == 1:
        dgemv(PLAIN, p, m, 1.0, dense, p, factors, 1, 1.0, total, 1)
    else:
        dgemm(PLAIN, PLAIN, p, outputs, m, 1.0, dense, p, factors, m, 1.0, total, width)
    for k in range(outputs if codes.shape[1] else 0):
        own_total, own_factors = total[k * width :], factors[k * m :]
        for i in range(m):
            factor = own_factors[i]
            for column in range(codes.shape[1]):
                own_total[codes[i, column]] += factor


@inner_loop
def margins_of(scores: Floats, labels: Ints, margins: Floats) -> float:
    """How far each row's own class leads each other class, as (classes - 1, m); and the least."""
    m = len(labels)
    rivals = len(scores) // m - 1
    least = np.inf
    if rivals == 0:
        for i in range(m):
            margins[i] = scores[i] if labels[i] else -scores[i]
            least = min(least, margins[i])
    for k in range(rivals):
        for i in range(m):
            rival = k + (k >= labels[i])
            margins[k * m + i] = scores[labels[i] * m + i] - scores[rival * m + i]
            least = min(least, margins[k * m + i])
    return least
