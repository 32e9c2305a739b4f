"""Logistic regression on a batch of training sets, along a path of penalties."""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import inner_loop, kernel
from gdcurve.kernels.cone import Sampler, sample_cone
from gdcurve.kernels.design import ABSENT, Design, Sets, build, export, release
from gdcurve.kernels.hessian import DIAGONAL, Preconditioner
from gdcurve.kernels.plain_newton import maximise_likelihood
from gdcurve.kernels.products import clear, dot, mix
from gdcurve.kernels.softmax import move, set_targets
from gdcurve.kernels.solver import SEPARATED, WEIGHTS, Goal, State, fitted_to, minimise


class Path(NamedTuple):
    """Each fit starts where the one before it ended."""

    penalties: Floats
    gains: Floats  # for each penalty, as in `Goal`
    gap: float
    intercept_penalty: float


class Memory(NamedTuple):
    room: Design
    state: State
    preconditioner: Preconditioner


class Fits(NamedTuple):
    weights: Floats  # (penalties, splits, outputs, width)
    probabilities: Floats  # (penalties, splits, outputs, m or 0) of the training rows
    outcomes: Ints  # (penalties, splits)
    rejected: Ints  # (splits,) turns of the sampler


@inner_loop
def _start(design: Design, state: State, labels: Ints, at_prior: bool) -> None:
    """From weights of zero, but for an intercept that fits the classes' shares if `at_prior`."""
    weights, outputs = state.vectors[WEIGHTS], len(state.scores)
    set_targets(labels, state.targets)
    clear(weights)
    mean = 0.0
    for k in range(outputs if at_prior else 0):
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
def _draw_absent_levels(sets: Sets, split: int, sampler: Sampler, out: Floats) -> None:
    """No training row bounds the weight of a level that none has."""
    stretch = sets.stretch[split % len(sets.stretch)]
    for j in range(sets.layout.table.intercept + 1, out.shape[1]):
        for k in range(len(out) if sets.layout.places[j] == ABSENT else 0):
            out[k, j] = sampler.generator.standard_normal() * stretch[j]


@kernel
def fit_batch(sets: Sets, path: Path, sampler: Sampler | None, memory: Memory, fits: Fits) -> None:
    """Separable sets are sampled if the sampler has turns. A penalty of 0 takes plain Newton steps.

    Both need double precision. In single precision, `sampler` is None and they are not compiled.
    """
    for split in range(len(sets.numbers)):
        design, work = build(sets, split, memory.room), memory.preconditioner
        state, labels, kind = (
            fitted_to(design, memory.state),
            sets.labels[split],
            DIAGONAL,
        )
        outputs, separating, plain = len(state.scores), False, path.penalties[0] == 0
        outcome = 0
        _start(design, state, labels, not plain)
        if sampler is not None:
            separating = sampler.turns > 0
            if plain:
                outcome = maximise_likelihood(design, state, work, separating)
        for number in range(len(path.penalties)):
            if not plain:
                for j in range(design.width):
                    state.penalties[j] = path.penalties[number] if j else path.intercept_penalty
                goal = Goal(path.penalties[number], path.gap, path.gains[number])
                outcome, kind = minimise(design, state, work, kind, goal, separating)
            fits.outcomes[number, split], out = outcome, fits.weights[number, split]
            if sampler is not None and outcome == SEPARATED:
                fits.rejected[split] = sample_cone(design, state, labels, sampler)
                _draw_absent_levels(sets, split, sampler, out)
            export(sets, split, design, state.vectors[WEIGHTS], out)
            for k in range(outputs):
                for i in range(fits.probabilities.shape[3]):
                    fits.probabilities[number, split, k, i] = state.probabilities[k, i]
        release(sets.layout, design)
