"""Logistic regression; softmax regression when there are several classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.cone import KEPT_PRODUCTS, sampler_for
from gdcurve.kernels.design import Sets, room_for
from gdcurve.kernels.hessian import MOST_CELLS, preconditioner_for
from gdcurve.kernels.logistic import Fits, Memory, Path, fit_batch
from gdcurve.kernels.solver import SEPARATED, UNFINISHED, state_for
from gdcurve.models.algebra.statistics import over_classes, scaled_moments, sums_by_class
from gdcurve.models.base import Linear, Model
from gdcurve.sampling.batch import Batch, Task

RIDGE = 1e-6  # picks one answer where the likelihood's maximum is at infinity
GAP_A_ROW = 3e-4  # a fit's objective is shown to be this close to its minimum
GAIN_A_ROW = 1e-5  # and its last step gained less than this, at a penalty of 1 or more
GAIN_POWER = 0.7  # a weaker penalty leaves flatter directions, so that gain shrinks as this power
SINGLE_CONDITION = 2e6  # single precision serves while the Hessian's condition stays below this
SINGLE_PENALTY = 0.01  # and while the gap is far above its rounding


class Logistic(Model):
    """Maximum likelihood; on separable rows, a separating hyperplane drawn at random."""

    kind = "discriminative"
    cost = "sampled"
    partner = "naive-bayes"

    turns: int = Field(3, ge=1, le=10_000, description="steps of the chain that draws it")
    ridge: bool = Field(True, description="false for plain Newton steps, with no ridge of 1e-6")
    drop_first: bool = Field(False, description="no column for the first level of each column")

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        # A sampled hyperplane's scale is arbitrary, so it gives no probabilities.
        turns = 0 if batch.task.needs_probabilities else self.turns
        stretch, words = np.ones((len(batch), batch.width)), batch.task.sparse
        if words:  # one that no training row has gets no random weight
            seen = batch.shared(sums_by_class)[0].any(axis=1)
            stretch[:, batch.intercept - words : batch.intercept] = seen
        if self.drop_first:
            stretch[:, batch.intercept + 1 + np.cumsum([0, *batch.levels])[:-1]] = 0
        penalty = RIDGE if self.ridge else 0.0
        fits = fit_path(batch, [penalty], penalty, stretch=stretch, turns=turns, seed=int(seeds[0]))
        sampled = fits.outcomes[0] == SEPARATED
        weights = fits.weights[0]
        weights[~sampled, :, batch.intercept] -= prior_shifts(batch, fits)[0, ~sampled]
        if turns:
            rejected = int(fits.rejected.sum())
            batch.events.update(checked=len(batch), separable=int(sampled.sum()), rejected=rejected)
        return Linear(weights, sampled if turns else None)

    def memory(self, task: Task, m: int) -> int:
        hessian = 0 if self.ridge else (1 + task.outputs**2) * task.features**2
        return 2 * solver_memory(task, m) + min(m * m, KEPT_PRODUCTS) + hessian


class LogisticL2(Model):
    """Least summed log-loss + ‖w‖² / 2C, with a free intercept."""

    kind = "discriminative"
    cost = "convex"
    partner = "naive-bayes"

    C: float = Field(1.0, ge=1e-6, le=1e6, description="the inverse of the penalty's strength")

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        # The free intercept absorbs any offset, so a column far from zero, such as a timestamp,
        # is moved to start at zero. That spares the solver a cancellation.
        _, shift, scale = np.split(batch.maps, 3, axis=1)
        offsets = np.clip(shift, batch.moments.least, batch.moments.greatest) - shift
        moved = batch
        if offsets.any():
            moved = replace(batch, maps=batch.maps + offsets * [[0], [1], [0]])
        fits = fit_path(moved, [1 / self.C], 0.0)
        batch.events["unconverged"] = moved.events["unconverged"]
        weights, p = fits.weights[0], offsets.shape[2]
        weights[..., batch.intercept] -= (weights[..., :p] * offsets * scale).sum(axis=2)
        weights[..., batch.intercept] -= prior_shifts(batch, fits)[0]
        return Linear(weights)

    def memory(self, task: Task, m: int) -> int:
        return solver_memory(task, m)


def solver_memory(task: Task, m: int) -> int:
    """The training rows and the solver's vectors in single precision, and the weights."""
    used = min(task.features, m * task.entries)
    return m * (task.entries // 2 + 3 * task.outputs) + task.outputs * (
        8 * used + 3 * task.features
    )


def fit_path(
    batch: Batch,
    penalties: Sequence[float],
    intercept_penalty: float,
    *,
    stretch: Floats | None = None,
    turns: int = 0,
    seed: int = 0,
    keep_probabilities: bool = False,
) -> Fits:
    """Minimise summed log-loss + ½ penalty ‖w‖² for each penalty; at 0, take plain steps.

    The fit sees each design column times its `stretch`. With `turns`, separable sets are sampled.
    """
    splits, outputs, count = len(batch), batch.task.outputs, len(penalties)
    layout = batch.columns.layout
    layout = layout._replace(places=layout.places.copy(), origins=layout.origins.copy())
    stretch = np.ones((1, batch.width)) if stretch is None else stretch
    numbers = batch.numbers.astype(np.uint32)
    sets = Sets(numbers, batch.labels, batch.maps, stretch, layout)
    single = _suits_single_precision(batch, min(penalties))
    room = room_for(sets, np.float32 if single else np.float64)
    sampler = None if single else sampler_for(room, outputs, turns, seed)
    gains = batch.m * GAIN_A_ROW * np.minimum(penalties, 1.0) ** GAIN_POWER
    path = Path(np.array(penalties, float), gains, batch.m * GAP_A_ROW, intercept_penalty)
    cells = MOST_CELLS if min(penalties) else (outputs * len(room.centres)) ** 2
    kept_rows = batch.m if keep_probabilities or batch.task.equal_priors else 0
    fits = Fits(
        np.zeros((count, splits, outputs, batch.width)),
        np.empty((count, splits, outputs, kept_rows), room.dense.dtype),
        np.empty((count, splits), np.int64),
        np.zeros(splits, np.int64),
    )
    memory = Memory(room, state_for(room, outputs), preconditioner_for(room, outputs, cells))
    fit_batch(sets, path, sampler, memory, fits)
    batch.events["unconverged"] += int((fits.outcomes == UNFINISHED).any(axis=0).sum())
    return fits


def prior_shifts(batch: Batch, fits: Fits) -> Floats:
    """What to take from the intercepts where the task asks for equal priors.

    That is the logarithm of the fit's own prior: a class's mean probability over the training rows.
    """
    if not batch.task.equal_priors:
        return np.zeros(fits.weights.shape[:3])
    priors = fits.probabilities.mean(axis=3, dtype=float)
    return np.log(priors / (1 - priors) if batch.task.outputs == 1 else priors)


def _suits_single_precision(batch: Batch, penalty: float) -> bool:
    if penalty < SINGLE_PENALTY:
        return False
    means, variances = batch.shared(scaled_moments)
    squares = over_classes(batch, variances + means**2).max(initial=1)
    mean_square, largest_square = batch.columns.sparse_squares
    curvature = max(batch.m * squares, batch.m * mean_square, largest_square)
    return curvature / penalty <= SINGLE_CONDITION
