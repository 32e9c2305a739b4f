"""Minimise summed log-loss + ½ Σ penaltyⱼ wⱼ², by preconditioned limited-memory BFGS.

A Hessian is factored only when the steps since the last one have cost about as much as it does.
Small problems thus take plain Newton steps, and large ones finish without ever forming a Hessian.
A fit has converged only when its gradient shows that the objective is close to its minimum.
"""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats
from gdcurve.kernels import class_rows
from gdcurve.kernels.compiler import inner_loop
from gdcurve.kernels.design import Design, multiply, sum_rows
from gdcurve.kernels.hessian import (
    BLOCKS,
    CLASS_ROWS,
    COUPLED,
    DIAGONAL,
    SHARED,
    Preconditioner,
    cost_in_steps,
    factor,
    precondition,
    remove_class_mean,
    set_diagonal,
)
from gdcurve.kernels.products import dot, mix
from gdcurve.kernels.softmax import derivatives, move, residuals, separates
from gdcurve.kernels.vectors import aligned, fma, lanes, load, shaped, store, total, zeros_for

CONVERGED, SEPARATED, UNFINISHED = 0, 1, 2
HISTORY = 6  # past steps that correct the preconditioner
MOST_STEPS = 3000
FIRST_STEPS = 3  # are taken before any Hessian is formed, since easy fits are over by then
# The diagonal is set anew at these steps, as the curvature moves to the hardest rows.
DIAGONAL_STEPS = (0, 8, 30, 100, 200, 400, 800, 1600)
CLASS_ROW_STEPS = 40  # a fit that takes more moves from CLASS_ROWS to the other kinds
SLOW_STEPS = 20  # a fit that takes more moves from BLOCKS to COUPLED
FLAT_ENOUGH = 0.25  # a line search ends when this share of the slope is left
MOST_GROWTH = 4.0  # limits each try of a line search, since the curvature can be near 0
MOST_TRIES = 50
# The rows of `State.vectors`. BFGS's past steps follow, and then their changes of the gradient.
WEIGHTS, GRADIENT, DIRECTION, PAST = 0, 1, 2, 3


class Goal(NamedTuple):
    """The penalty on each slope, and the two conditions on which a fit ends."""

    penalty: float
    gap: float  # how far above its minimum the objective may be
    gain: float  # how much the last step may have gained


class State(NamedTuple):
    """A fit in progress, and its working memory."""

    targets: Floats  # (outputs, m), as are the next three
    scores: Floats
    probabilities: Floats
    change: Floats  # of the scores along the search direction; also scratch space
    penalties: Floats  # (width,)
    vectors: Floats  # (PAST + 2 HISTORY, outputs · width)
    products: Floats  # (2, HISTORY): BFGS's sᵀy and α for each past step


def allocate_state(buffers: Design, outputs: int) -> State:
    """A state that is large enough for any design that fits in `buffers`."""
    dtype, width = buffers.dense.dtype, len(buffers.centres)
    targets, scores, probabilities, change = aligned((4, outputs, buffers.dense.shape[1]), dtype)
    penalties, vectors = aligned((width,), dtype), (PAST + 2 * HISTORY, outputs * width)
    products = np.empty((2, HISTORY))
    return State(
        targets, scores, probabilities, change, penalties, aligned(vectors, dtype), products
    )


@inner_loop
def resized_for(design: Design, state: State) -> State:
    """The same memory, with vectors as long as this design needs."""
    targets, scores, probabilities, change, penalties, vectors, products = state
    shorter = shaped(vectors, len(vectors), len(scores) * len(design.centres))
    return State(targets, scores, probabilities, change, penalties, shorter, products)


@inner_loop
def find_gradient(design: Design, state: State, weights: Floats, gradient: Floats) -> None:
    """Write the objective's gradient at `weights`, whose probabilities `state` must hold."""
    outputs, length = len(state.scores), len(design.centres)
    residuals(state.probabilities, state.targets, state.change)
    sum_rows(design, state.change, shaped(gradient, outputs, length), 0)
    for first in range(0, len(gradient), length):
        for j in range(0, length, lanes(gradient)):
            penalised = load(state.penalties, j) * load(weights, first + j)
            store(gradient, first + j, load(gradient, first + j) + penalised)


@inner_loop
def _find_direction(
    design: Design, state: State, preconditioner: Preconditioner, kind: int, remembered: int
) -> None:
    """Set the search direction by L-BFGS's two-loop recursion, over `remembered` past steps."""
    vectors, curvatures, alphas = state.vectors, state.products[0], state.products[1]
    # CLASS_ROWS changes at every step, so older steps would correct errors that it no longer has.
    history = 1 if kind == CLASS_ROWS else HISTORY
    direction, oldest = vectors[DIRECTION], max(0, remembered - history)
    mix(direction, -1.0, vectors[GRADIENT], 0.0, vectors[GRADIENT])
    for past in range(remembered - 1, oldest - 1, -1):
        slot = past % HISTORY
        alphas[slot] = dot(vectors[PAST + slot], direction) / curvatures[slot]
        mix(direction, 1.0, direction, -alphas[slot], vectors[PAST + HISTORY + slot])
    by_output = shaped(direction, len(state.scores), len(design.centres))
    if kind == CLASS_ROWS:
        work, penalty = preconditioner.class_rows, state.penalties[1]
        class_rows.solve(design, state.probabilities, penalty, work, by_output)
        remove_class_mean(by_output)
    else:
        precondition(preconditioner, kind, design.width, by_output)
    for past in range(oldest, remembered):
        slot = past % HISTORY
        correction = (
            alphas[slot] - dot(vectors[PAST + HISTORY + slot], direction) / curvatures[slot]
        )
        mix(direction, 1.0, direction, correction, vectors[PAST + slot])


@inner_loop
def _take_step(design: Design, state: State, weights: Floats, direction: Floats) -> tuple:
    """Move to about the least objective along `direction`, by Newton's method in one variable.

    Returns the step's length, and about how much it gained.
    """
    targets, scores, probabilities, change, penalties, _, _ = state
    multiply(design, direction, change)
    along = squared = zeros_for(weights)
    for first in range(0, len(weights), len(design.centres)):
        for j in range(0, len(design.centres), lanes(weights)):
            penalised = load(penalties, j) * load(direction, first + j)
            along = fma(penalised, load(weights, first + j), along)
            squared = fma(penalised, load(direction, first + j), squared)
    step, low, high, first_slope = 0.0, 0.0, np.inf, 0.0
    for attempt in range(MOST_TRIES):
        slope, curvature = derivatives(probabilities, targets, change)
        slope, curvature = slope + total(along) + step * total(squared), curvature + total(squared)
        first_slope = first_slope if attempt else slope
        if not first_slope < 0 or abs(slope) <= -FLAT_ENOUGH * first_slope:
            break
        low, high = (step, high) if slope < 0 else (low, step)
        wanted = min(step - slope / curvature, MOST_GROWTH * max(step, 1.0))
        wanted = wanted if low < wanted < high else (low + high) / 2
        move(scores, wanted - step, change, probabilities)
        step = wanted
    mix(weights, 1.0, weights, step, direction)
    return step, -first_slope * step / 2


@inner_loop
def _next_preconditioner(design: Design, outputs: int, cells: int, steps: int) -> tuple[int, int]:
    """The most exact kind that costs no more than the steps so far, and when to factor again."""
    kind = SHARED
    if outputs > 1 and steps >= cost_in_steps(design, outputs, BLOCKS, cells):
        slow = steps > SLOW_STEPS + 2 * cost_in_steps(design, outputs, COUPLED, cells)
        kind = COUPLED if slow else BLOCKS
    wait = 2 + cost_in_steps(design, outputs, kind, cells)
    # Factoring clears BFGS's history, on which the rough SHARED kind relies, so it waits longer.
    return kind, steps + (max(wait, steps) if kind == SHARED and outputs > 1 else wait)


@inner_loop
def _gap_bound(
    design: Design, state: State, preconditioner: Preconditioner, penalty: float
) -> float:
    """How far the objective can be above its minimum: the duality gap, Σ gradientⱼ² / 2 penaltyⱼ.

    A free intercept has no such term. Its gradient is charged instead for following the slopes,
    which shift the scores by the columns' means, and for a further change of 1 in the log-odds.
    """
    gradient, length = state.vectors[GRADIENT], len(design.centres)
    intercepts = 0.0
    for first in range(0, len(gradient), length):
        intercepts += np.float64(gradient[first]) ** 2
    slopes = max(dot(gradient, gradient) - intercepts, 0.0)
    if state.penalties[0] > 0:
        return (slopes / penalty + intercepts / state.penalties[0]) / 2
    means = preconditioner.means[:length]
    norm = np.sqrt(slopes) + np.sqrt(intercepts * dot(means, means))
    return norm**2 / (2 * penalty) + np.sqrt(intercepts)


@inner_loop
def minimise(
    design: Design,
    state: State,
    preconditioner: Preconditioner,
    kind: int,
    goal: Goal,
    stop_if_separated: bool,
) -> tuple[int, int]:
    """Improve the weights in `state` until they meet the goal, or separate the rows if asked.

    `kind` is the kind that `preconditioner` holds from an earlier fit, or else DIAGONAL. Returns
    CONVERGED, SEPARATED or UNFINISHED, and the kind that it holds afterwards.
    """
    vectors, outputs, cells = state.vectors, len(state.scores), len(preconditioner.factors)
    weights, gradient, direction = vectors[WEIGHTS], vectors[GRADIENT], vectors[DIRECTION]
    next_factoring = FIRST_STEPS + 3 * cost_in_steps(design, outputs, SHARED, cells) // 2
    if kind == DIAGONAL and class_rows.prepare(design, state.targets, preconditioner.class_rows):
        kind = CLASS_ROWS
        set_diagonal(design, state.probabilities, state.penalties, preconditioner)  # for its means
    if kind == CLASS_ROWS:
        next_factoring += CLASS_ROW_STEPS
    remembered, gain = 0, np.inf
    for steps in range(MOST_STEPS):
        find_gradient(design, state, weights, gradient)
        if (
            gain <= goal.gain
            and _gap_bound(design, state, preconditioner, goal.penalty) <= goal.gap
        ):
            return CONVERGED, kind
        slot = remembered % HISTORY
        if steps == next_factoring:
            kind, next_factoring = _next_preconditioner(design, outputs, cells, steps)
            if not factor(design, state.probabilities, state.penalties, kind, preconditioner):
                kind = DIAGONAL
                set_diagonal(design, state.probabilities, state.penalties, preconditioner)
            remembered = 0
        elif kind == DIAGONAL and steps in DIAGONAL_STEPS:
            set_diagonal(design, state.probabilities, state.penalties, preconditioner)
            remembered = 0
        elif steps:
            gradient_change = vectors[PAST + HISTORY + slot]
            mix(gradient_change, 1.0, gradient_change, 1.0, gradient)
            state.products[0, slot] = dot(vectors[PAST + slot], gradient_change)
            remembered = remembered + 1 if state.products[0, slot] > 0 else 0

        _find_direction(design, state, preconditioner, kind, remembered)
        step, gain = _take_step(design, state, weights, direction)
        if stop_if_separated and separates(state.scores, state.targets, design.m, state.change):
            return SEPARATED, kind
        slot = remembered % HISTORY
        mix(vectors[PAST + slot], step, direction, 0.0, direction)
        mix(vectors[PAST + HISTORY + slot], -1.0, gradient, 0.0, gradient)
    return UNFINISHED, kind
