"""Minimise summed log-loss + ½ Σ penaltyⱼ wⱼ² by Newton's method with a line search.

A Hessian is factored only when the steps since the last one have cost about as much as it does.
In between, limited-memory BFGS corrects the old one. Small problems thus take plain Newton steps,
and large, easy ones finish before they pay for a Hessian at all.
"""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import inner_loop, subroutine
from gdcurve.kernels.design import add_rows, add_scaled, assign, dot, margins_of, multiply
from gdcurve.kernels.hessian import factor_hessian, solve
from gdcurve.kernels.softmax import probabilities_at, targets_of

CONVERGED, SEPARATED, FAILED = 0, 1, 2
GAP_A_ROW = 1e-13  # how far above its least value the objective may end
CLEAR_MARGIN = 1e-6  # a lead in score that rounding cannot have made
MEMORY = 8
MAX_HESSIANS = 300


@inner_loop
def _steps_for_hessian(m: int, p: int, q: int, outputs: int, size: int) -> tuple[int, int]:
    """When to factor the first Hessian, and how often after that, from costs in rough nanoseconds.

    It affects the speed, not the answer.
    """
    step = 500 + outputs * m * (0.25 * p + 1.2 * q + 5) + 5 * size
    if outputs == 1:
        gram = 0.07 * p * p + p + q * (0.6 * p + 0.7 * q + 2)
    else:
        pairs, cells = outputs * outputs / 2, p * p / 2
        gram = cells * (0.6 + 0.05 * pairs) + q * (p + q / 2) * (3 + 0.15 * pairs)
    hessian = m * gram + size * size * (3 + 0.012 * size)
    wait_first, wait_again = (0.7, 0.5) if outputs == 1 else (1.2, 1.2)  # found by timing
    first, period = wait_first * hessian / step, wait_again * hessian / (step + 0.3 * size * size)
    return min(int(first) + 1, 100), min(int(period) + 1, 60)


@inner_loop
def _line_search(
    scores: Floats,
    change: Floats,
    targets: Floats,
    slope: float,
    penalty_slope: float,
    penalty_curvature: float,
    probabilities: Floats,
    scratch: Floats,
) -> float:
    """A step at which the slope has nearly vanished, by secants; leaves its probabilities."""
    low, low_slope, high, high_slope = 0.0, slope, np.inf, 0.0
    step = 1.0
    for attempt in range(60):
        probabilities_at(scores, step, change, probabilities, scratch)
        now = penalty_slope + step * penalty_curvature
        for j in range(len(scores)):
            now += (probabilities[j] - targets[j]) * change[j]
        if 0.25 * slope <= now <= -0.05 * slope or attempt == 59:
            break
        if now < 0:
            low, low_slope = step, now
        else:
            high, high_slope = step, now
        if high == np.inf:
            step *= min(slope / (slope - now), 4.0) if now > slope else 4.0
            step *= 1.25
        else:
            step = low + (high - low) * min(max(low_slope / (low_slope - high_slope), 0.1), 0.9)
    return step


@subroutine
def _inverse_diagonal(dense: Floats, codes: Ints, penalties: Floats, outputs: int) -> Floats:
    """One over the Hessian's diagonal at zero weights."""
    width = len(penalties) // outputs
    squares = np.zeros(width)
    for i in range(len(dense)):
        for j in range(dense.shape[1]):
            squares[j] += dense[i, j] * dense[i, j]
        for column in range(codes.shape[1]):
            squares[codes[i, column]] += 1.0
    inverse = np.empty(len(penalties))
    for k in range(outputs):
        for j in range(width):
            inverse[k * width + j] = 1 / (squares[j] / max(4, outputs) + penalties[j])
    return inverse


@subroutine
def minimise(
    dense: Floats,
    codes: Ints,
    labels: Ints,
    penalties: Floats,
    penalty: float,
    stop_if_separated: bool,
    scores: Floats,
    weights: Floats,
) -> int:
    """Fit `weights` and the rows' `scores`, which both come in as zeros."""
    m, size = len(labels), len(weights)
    outputs = len(scores) // m
    targets = targets_of(labels, len(scores))
    change, probabilities = np.zeros(len(scores)), np.empty(len(scores))
    residuals, scratch = np.empty(len(scores)), np.empty(m)
    gradient, direction = np.empty(size), np.empty(size)
    moves, turns = np.empty((MEMORY, size)), np.empty((MEMORY, size))  # BFGS's s and y
    curvatures, shares = np.empty(MEMORY), np.empty(MEMORY)
    diagonal = _inverse_diagonal(dense, codes, penalties, outputs)
    hessian = np.empty((0, 0))
    due, period = _steps_for_hessian(m, dense.shape[1], codes.shape[1], outputs, size)
    gap = GAP_A_ROW * max(m, 100)
    factored, remembered, decrement = False, 0, np.inf

    probabilities_at(scores, 0.0, change, probabilities, scratch)
    for iteration in range(1, due + MAX_HESSIANS * period):
        for j in range(len(scores)):
            residuals[j] = probabilities[j] - targets[j]
        for j in range(size):
            gradient[j] = penalties[j] * weights[j]
        add_rows(dense, codes, residuals, gradient)
        if dot(gradient, gradient) <= gap * penalty:  # enough, by strong convexity
            return CONVERGED

        if iteration == due:
            due += period
            if len(hessian) == 0:
                hessian = np.empty((size, size))
            factored = factor_hessian(dense, codes, probabilities, penalties, hessian)
            remembered = 0
        elif iteration > 1:
            slot = remembered % MEMORY
            add_scaled(turns[slot], 1.0, gradient)
            curvatures[slot] = dot(moves[slot], turns[slot])
            remembered = remembered + 1 if curvatures[slot] > 0 else 0

        assign(direction, -1.0, gradient)
        oldest = max(0, remembered - MEMORY)
        for past in range(remembered - 1, oldest - 1, -1):
            slot = past % MEMORY
            shares[slot] = dot(moves[slot], direction) / curvatures[slot]
            add_scaled(direction, -shares[slot], turns[slot])
        if factored:
            solve(hessian, direction)
        else:
            scale = 1.0
            if remembered:
                slot, length = (remembered - 1) % MEMORY, 0.0
                for j in range(size):
                    length += turns[slot, j] * turns[slot, j] * diagonal[j]
                scale = curvatures[slot] / length
            for j in range(size):
                direction[j] *= scale * diagonal[j]
        for past in range(oldest, remembered):
            slot = past % MEMORY
            correction = shares[slot] - dot(turns[slot], direction) / curvatures[slot]
            add_scaled(direction, correction, moves[slot])

        slope = dot(gradient, direction)
        if factored and -slope <= gap / 1000:  # an old Hessian may overstate the curvature
            return CONVERGED
        if factored and remembered == 0:
            # Newton's decrement. In a very long sum, rounding can stop it from falling.
            if -slope <= gap or decrement <= -slope <= 1e-15 * m * m:
                return CONVERGED
            decrement = -slope

        multiply(dense, codes, direction, change)
        penalty_slope = penalty_curvature = 0.0
        for j in range(size):
            penalty_slope += penalties[j] * weights[j] * direction[j]
            penalty_curvature += penalties[j] * direction[j] * direction[j]
        step = _line_search(
            scores, change, targets, slope, penalty_slope, penalty_curvature, probabilities, scratch
        )
        add_scaled(weights, step, direction)
        add_scaled(scores, step, change)
        if stop_if_separated and margins_of(scores, labels, residuals) > CLEAR_MARGIN:
            return SEPARATED
        assign(moves[remembered % MEMORY], step, direction)
        assign(turns[remembered % MEMORY], -1.0, gradient)
    return FAILED
