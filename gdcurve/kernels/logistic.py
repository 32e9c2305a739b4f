"""Logistic regression on a batch of training sets, along a path of penalties."""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import inner_loop, kernel
from gdcurve.kernels.cone import Sampler, sample_cone
from gdcurve.kernels.design import ABSENT, Design, TrainingSets, build, export, release
from gdcurve.kernels.hessian import DIAGONAL, Preconditioner
from gdcurve.kernels.plain_newton import maximise_likelihood
from gdcurve.kernels.products import clear, dot, mix
from gdcurve.kernels.softmax import move, set_targets
from gdcurve.kernels.solver import SEPARATED, WEIGHTS, Goal, State, minimise, resized_for


class PenaltyPath(NamedTuple):
    """The penalties to fit, in order. Each fit starts where the one before it ended."""

    penalties: Floats
    gains: Floats  # `Goal.gain` for each penalty
    gap: float  # `Goal.gap`
    intercept_penalty: float


class Workspace(NamedTuple):
    buffers: Design
    state: State
    preconditioner: Preconditioner


class Fits(NamedTuple):
    weights: Floats  # (penalties, splits, outputs, width)
    probabilities: Floats  # (penalties, splits, outputs, m or 0) of the training rows
    outcomes: Ints  # (penalties, splits): CONVERGED, SEPARATED or UNFINISHED
    rejected: Ints  # (splits,) how many of the sampler's trajectories were rejected


@inner_loop
def _start(design: Design, state: State, labels: Ints, at_prior: bool) -> None:
    """Set the weights to zero. With `at_prior`, the intercepts fit the classes' shares instead."""
    weights, outputs = state.vectors[WEIGHTS], len(state.scores)
    set_targets(labels, state.targets)
    clear(weights)
    mean = 0.0
    if at_prior:
        for k in range(outputs):
            count = dot(state.targets[k], state.targets[k])
            weights[k * len(design.centres)] = np.log(count)
            mean += np.log(count) / outputs if outputs > 1 else np.log(design.m - count)
    for k in range(outputs):
        weights[k * len(design.centres)] -= mean
        intercept = np.float64(weights[k * len(design.centres)])
        mix(state.change[k], intercept, design.dense[0], 0.0, design.dense[0])
    clear(state.scores)
    move(state.scores, 1.0, state.change, state.probabilities)


@inner_loop
def _draw_absent_levels(sets: TrainingSets, split: int, sampler: Sampler, out: Floats) -> None:
    """Draw a standard normal weight for each level that no training row has, and so none bounds."""
    multipliers = sets.multipliers[split]
    for j in range(sets.layout.table.intercept + 1, out.shape[1]):
        if sets.layout.places[j] == ABSENT:
            for k in range(len(out)):
                out[k, j] = sampler.generator.standard_normal() * multipliers[j]


@kernel
def fit_batch(
    sets: TrainingSets, path: PenaltyPath, sampler: Sampler | None, workspace: Workspace, fits: Fits
) -> None:
    """Fit each training set at each penalty, and write the results to `fits`.

    A penalty of 0 takes plain Newton steps. If the sampler has trajectories, a separable set gets a
    random separating hyperplane. Both need double precision: in single precision `sampler` is None,
    which keeps numba from compiling them.
    """
    for split in range(len(sets.numbers)):
        design, preconditioner = build(sets, split, workspace.buffers), workspace.preconditioner
        state, labels = resized_for(design, workspace.state), sets.labels[split]
        outputs, stop_if_separated, plain = len(state.scores), False, path.penalties[0] == 0
        outcome, kind = 0, DIAGONAL
        _start(design, state, labels, not plain)
        if sampler is not None:
            stop_if_separated = sampler.trajectories > 0
            if plain:
                outcome = maximise_likelihood(design, state, preconditioner, stop_if_separated)
        for number in range(len(path.penalties)):
            if not plain:
                for j in range(design.width):
                    state.penalties[j] = path.penalties[number] if j else path.intercept_penalty
                goal = Goal(path.penalties[number], path.gap, path.gains[number])
                outcome, kind = minimise(
                    design, state, preconditioner, kind, goal, stop_if_separated
                )
            fits.outcomes[number, split], out = outcome, fits.weights[number, split]
            if sampler is not None and outcome == SEPARATED:
                fits.rejected[split] = sample_cone(design, state, labels, sampler)
                _draw_absent_levels(sets, split, sampler, out)
            export(sets, split, design, state.vectors[WEIGHTS], out)
            for k in range(outputs):
                for i in range(fits.probabilities.shape[3]):
                    fits.probabilities[number, split, k, i] = state.probabilities[k, i]
        release(sets.layout, design)
