"""Textbook Newton's method with no penalty, which the paper's discrete curves agree with.

Where the likelihood's maximum is at infinity, the answer depends on the optimiser's path. This one
takes full steps and stops when they gain little, so it cannot share the faster solver in `newton`.
"""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import subroutine
from gdcurve.kernels.design import add_rows, add_scaled, margins_of, multiply
from gdcurve.kernels.hessian import factor_hessian, solve
from gdcurve.kernels.newton import CLEAR_MARGIN, CONVERGED, FAILED, SEPARATED
from gdcurve.kernels.softmax import probabilities_at, targets_of

DAMPING = 1e-10  # on the Hessian only, which dependent columns make singular
LEAST_GAIN = 1e-3


@subroutine
def maximise_likelihood(
    dense: Floats,
    codes: Ints,
    labels: Ints,
    stop_if_separated: bool,
    scores: Floats,
    weights: Floats,
) -> int:
    """Fit `weights`, which come in as zeros, as `newton.minimise` does."""
    size, targets = len(weights), targets_of(labels, len(scores))
    change, probabilities = np.zeros(len(scores)), np.empty(len(scores))
    residuals, scratch = np.empty(len(scores)), np.empty(len(labels))
    hessian, damping, direction = np.empty((size, size)), np.empty(size), np.zeros(size)
    damping.fill(DAMPING)
    loss = np.inf
    for _ in range(100):
        step, before = 2.0, loss
        for _ in range(60):
            step /= 2
            probabilities_at(scores, step, change, probabilities, scratch)
            loss = 0.0
            for j in range(len(scores)):
                if targets[j] or len(scores) == len(labels):
                    loss -= np.log(probabilities[j] if targets[j] else 1 - probabilities[j])
            if loss <= before:
                break
        add_scaled(weights, step, direction)
        add_scaled(scores, step, change)
        if stop_if_separated and margins_of(scores, labels, residuals) > CLEAR_MARGIN:
            return SEPARATED
        if before - loss < LEAST_GAIN:
            break
        for j in range(len(scores)):
            residuals[j] = targets[j] - probabilities[j]
        direction.fill(0.0)
        add_rows(dense, codes, residuals, direction)
        if not factor_hessian(dense, codes, probabilities, damping, hessian):
            return FAILED
        solve(hessian, direction)
        multiply(dense, codes, direction, change)
    return CONVERGED
