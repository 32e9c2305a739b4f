"""Textbook Newton's method with no penalty, which the paper's discrete curves agree with.

Where the likelihood's maximum is at infinity, the answer depends on the optimiser's path. This one
takes full steps and stops when they gain little, so it cannot share the faster `solver`.
"""

import numpy as np

from gdcurve.kernels.compiler import inner_loop
from gdcurve.kernels.design import Design, multiply
from gdcurve.kernels.hessian import COUPLED, SHARED, Preconditioner, factor, precondition
from gdcurve.kernels.products import mix
from gdcurve.kernels.softmax import move, separates
from gdcurve.kernels.solver import (
    CONVERGED,
    DIRECTION,
    MOST_TRIES,
    SEPARATED,
    UNFINISHED,
    WEIGHTS,
    State,
    find_gradient,
)
from gdcurve.kernels.vectors import shaped

LEAST_GAIN = 1e-3
MOST_STEPS = 100
TINY = 1e-200  # a product of probabilities is folded into the sum of logarithms at this size


@inner_loop
def _log_loss(state: State, m: int) -> float:
    loss, product = 0.0, 1.0
    for i in range(m):
        own = 0.0  # the probability of the row's own class
        if len(state.scores) == 1:
            own = (1 - state.targets[0, i]) * (1 - state.probabilities[0, i])
        for k in range(len(state.scores)):
            own += state.targets[k, i] * state.probabilities[k, i]
        product *= own
        if product < TINY:
            loss, product = loss - np.log(product), 1.0
    return loss - np.log(product)


@inner_loop
def maximise_likelihood(
    design: Design, state: State, preconditioner: Preconditioner, stop_if_separated: bool
) -> int:
    """Fit the weights in `state`, which start at zero. Returns an outcome, as `minimise` does."""
    vectors, outputs = state.vectors, len(state.scores)
    weights, newton_step, kind = (
        vectors[WEIGHTS],
        vectors[DIRECTION],
        COUPLED if outputs > 1 else SHARED,
    )
    loss = _log_loss(state, design.m)
    for _ in range(MOST_STEPS):
        find_gradient(design, state, weights, newton_step)
        if not factor(design, state.probabilities, state.penalties, kind, preconditioner):
            break
        precondition(
            preconditioner, kind, design.width, shaped(newton_step, outputs, len(design.centres))
        )
        multiply(design, newton_step, state.change)
        step, before = 0.0, loss
        for halvings in range(MOST_TRIES):
            move(state.scores, step - 0.5**halvings, state.change, state.probabilities)
            step, loss = 0.5**halvings, _log_loss(state, design.m)
            if loss <= before:
                break
        mix(weights, 1.0, weights, -step, newton_step)
        if stop_if_separated and separates(state.scores, state.targets, design.m, state.change):
            return SEPARATED
        if before - loss < LEAST_GAIN:
            return CONVERGED
    return UNFINISHED
