"""The summed log-loss of logistic and softmax regression: probabilities and curvature."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.blas import LOWER, PLAIN, TRANSPOSED, dpotrf, dtrsv
from gdcurve.kernels.compiler import subroutine
from gdcurve.kernels.design import weighted_gram

SATURATED = 40.0  # beyond this score a probability is 0 or 1 to rounding


@subroutine
def _exp(x: float) -> float:
    """exp(x) as exp(x / 256)²⁵⁶, to 1e-13: plain arithmetic vectorises, a call to libm does not."""
    x = -SATURATED if x < -SATURATED else x
    x = (SATURATED if x > SATURATED else x) * (1 / 256)
    y = 1 / 5040 + x * (1 / 40320 + x * (1 / 362880 + x * (1 / 3628800)))
    y = 1 + x * (
        1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720 + x * y)))))
    )
    for _ in range(8):
        y *= y
    return y


@subroutine
def targets_of(labels: Ints, length: int) -> Floats:
    """The labels as probabilities, flat (outputs, m)."""
    m, targets = len(labels), np.zeros(length)
    for i in range(m):
        if length == m:
            targets[i] = labels[i]
        else:
            targets[labels[i] * m + i] = 1
    return targets


@subroutine
def probabilities_at(
    scores: Floats, step: float, change: Floats, probabilities: Floats, scratch: Floats
) -> None:
    """The softmax of scores + step · change, all flat (outputs, m). `scratch` has m entries."""
    m = len(scratch)
    outputs = len(scores) // m
    if outputs == 1:
        for i in range(m):
            probabilities[i] = 1 / (1 + _exp(-(scores[i] + step * change[i])))
        return
    for j in range(len(scores)):
        probabilities[j] = scores[j] + step * change[j]
    by_class = probabilities.reshape(outputs, m)
    for i in range(m):
        scratch[i] = -np.inf
    for k in range(outputs):
        for i in range(m):
            scratch[i] = by_class[k, i] if by_class[k, i] > scratch[i] else scratch[i]
    for k in range(outputs):
        for i in range(m):
            by_class[k, i] -= scratch[i]
    for j in range(len(scores)):
        probabilities[j] = _exp(probabilities[j])
    for i in range(m):
        scratch[i] = 0.0
    for k in range(outputs):
        for i in range(m):
            scratch[i] += by_class[k, i]
    for k in range(outputs):
        for i in range(m):
            by_class[k, i] /= scratch[i]


@subroutine
def factor_hessian(
    dense: Floats, codes: Ints, probabilities: Floats, penalties: Floats, hessian: Floats
) -> bool:
    """The Cholesky factor of the penalised Hessian, in place. False if rounding prevents it.

    Each pair of classes (a, b) adds Xᵀ diag(pₐ p_b) X to its two diagonal blocks and takes it from
    its off-diagonal one.
    """
    m, size = len(dense), len(penalties)
    outputs = len(probabilities) // m
    width = size // outputs
    curvature = np.empty(m)
    hessian.fill(0.0)
    if outputs == 1:
        for i in range(m):
            curvature[i] = probabilities[i] * (1 - probabilities[i])
        weighted_gram(dense, codes, curvature, hessian)
    else:
        gram = np.empty((width, width))
        for a in range(outputs):
            for b in range(a + 1, outputs):
                of_a, of_b = probabilities[a * m :], probabilities[b * m :]
                for i in range(m):
                    curvature[i] = of_a[i] * of_b[i]
                gram.fill(0.0)
                weighted_gram(dense, codes, curvature, gram)
                left, right = np.uint64(a * width), np.uint64(b * width)
                for row in range(np.uint64(width)):
                    for j in range(np.uint64(width)):
                        hessian[left + row, left + j] += gram[row, j]
                        hessian[right + row, right + j] += gram[row, j]
                        hessian[left + row, right + j] = -gram[row, j]
    for j in range(size):
        # A free intercept gets a floor, since softmax determines it only up to a common shift.
        hessian[j, j] += (penalties[j] or 1e-7) + 1e-15 * max(m, 100) * hessian[j, j]
    failed = np.empty(1, np.int32)
    dpotrf(LOWER, size, hessian, size, failed)
    return bool(failed[0] == 0)


@subroutine
def solve(factor: Floats, vector: Floats) -> None:
    """Multiply `vector` by the inverse Hessian, in place."""
    size = len(vector)
    dtrsv(LOWER, PLAIN, PLAIN, size, factor, size, vector, 1)
    dtrsv(LOWER, TRANSPOSED, PLAIN, size, factor, size, vector, 1)
