"""Logistic regression; softmax regression when there are several classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.cone import GRAM_CACHE_CELLS, allocate_sampler
from gdcurve.kernels.design import TrainingSets, allocate_design
from gdcurve.kernels.hessian import MOST_CELLS, allocate_preconditioner
from gdcurve.kernels.logistic import Fits, PenaltyPath, Workspace, fit_batch
from gdcurve.kernels.solver import SEPARATED, UNFINISHED, allocate_state
from gdcurve.models.algebra.beside_words import fit_with_words, stacking_memory
from gdcurve.models.algebra.statistics import (
    over_classes,
    prior_scores,
    scaled_moments,
    sums_by_class,
)
from gdcurve.models.algebra.words import Words, row_lengths
from gdcurve.models.base import Linear, Model
from gdcurve.sampling.batch import Batch, Task

RIDGE = 1e-6  # picks one answer where the likelihood's maximum is at infinity
# A fit ends when its objective is provably within GAP_A_ROW · m of the minimum, and its last step
# gained less than GAIN_A_ROW · m. A penalty below 1 leaves flatter directions, so the second limit
# is then multiplied by penalty ** GAIN_POWER.
GAP_A_ROW = 3e-4
GAIN_A_ROW = 1e-5
GAIN_POWER = 0.7
# Single precision is used if the Hessian's condition number is below the first of these, and the
# penalty is at least the second. With a weaker one, rounding would hide the duality gap.
SINGLE_CONDITION = 2e6
SINGLE_PENALTY = 0.01
WORD_PENALTY = 0.02  # at C = 1, on texts that are scaled to length 1
# A fit on words separates its training texts by wide margins, and its intercept grows with them.
# New texts get smaller scores, so that intercept would favour the common classes. This share of the
# log prior is taken from it.
PRIOR_CORRECTION = 0.6


class Logistic(Model):
    """Maximum likelihood; on separable rows, a separating hyperplane drawn at random."""

    kind = "discriminative"
    cost = "sampled"
    calibrated = False
    partner = "naive-bayes"

    turns: int = Field(3, ge=1, le=10_000, description="steps of the chain that draws it")
    ridge: bool = Field(True, description="false for plain Newton steps, with no ridge of 1e-6")
    drop_first: bool = Field(False, description="no column for the first level of each column")

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        # A sampled hyperplane's scale is arbitrary, so it gives no probabilities.
        trajectories = 0 if batch.task.needs_probabilities else self.turns
        multipliers, words = np.ones((len(batch), batch.width)), batch.task.sparse
        if words:  # A word that no training row has must not get a random weight.
            seen = batch.shared(sums_by_class)[0].any(axis=1)
            multipliers[:, batch.intercept - words : batch.intercept] = seen
        if self.drop_first:
            multipliers[:, batch.intercept + 1 + np.cumsum([0, *batch.levels])[:-1]] = 0
        penalty = RIDGE if self.ridge else 0.0
        seed = int(seeds[0])
        fits = fit_path(
            batch, [penalty], penalty, multipliers=multipliers, trajectories=trajectories, seed=seed
        )
        [weights] = decision_weights(batch, fits)
        if not trajectories:
            return Linear(weights)
        separable, rejected = fits.outcomes[0] == SEPARATED, int(fits.rejected.sum())
        batch.events.update(checked=len(batch), separable=int(separable.sum()), rejected=rejected)
        return Linear(weights, separable)

    def memory(self, task: Task, m: int) -> int:
        hessian = 0 if self.ridge else (1 + task.outputs**2) * task.features**2
        return 2 * solver_memory(task, m) + min(m * m, GRAM_CACHE_CELLS) + hessian


class LogisticL2(Model):
    """Logistic regression with a penalty that keeps its weights small."""

    kind = "discriminative"
    cost = "convex"
    partner = "naive-bayes"

    C: float = Field(1.0, ge=1e-6, le=1e6, description="the inverse of the penalty's strength")

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        if batch.task.sparse and batch.task.sparse_kind == "text":
            return fit_with_words(batch, self._fit_words, self._fit_columns)
        return Linear(self._fit_columns(batch))

    def _fit_words(self, batch: Batch) -> Floats:
        words = Words(batch)
        return fit_to_words(words, words.idf(), WORD_PENALTY / self.C)

    def _fit_columns(self, batch: Batch) -> Floats:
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
        return decision_weights(batch, fits)[0]

    def memory(self, task: Task, m: int) -> int:
        return solver_memory(task, m) + stacking_memory(task, m)


def solver_memory(task: Task, m: int) -> int:
    """About how many doubles one fit on m rows holds. A number in single precision is half."""
    used_columns = min(task.features, m * task.entries)
    for_rows = m * (task.entries // 2 + 3 * task.outputs)
    return for_rows + task.outputs * (8 * used_columns + 3 * task.features)


def fit_to_words(words: Words, importance: Floats, penalty: float) -> Floats:
    """Ridge logistic regression on texts of length 1, with each word times its `importance`.

    Returns weights (splits, outputs, width) on the original columns. They score a later text as if
    it had the training texts' mean length, which keeps the model linear.
    """
    batch, multipliers = words.batch, words.on_columns(importance / words.units)
    multipliers[:, batch.intercept] = 1
    lengths = row_lengths(batch, multipliers)
    scales = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    [weights] = fit_path(batch, [penalty], 0.0, multipliers=multipliers, row_scales=scales).weights
    for own, own_lengths in zip(weights, lengths, strict=True):
        if own_lengths.any():
            own[:, : batch.intercept] /= own_lengths[own_lengths > 0].mean()
    weights[..., batch.intercept] -= PRIOR_CORRECTION * prior_scores(batch)
    return weights


def fit_path(
    batch: Batch,
    penalties: Sequence[float],
    intercept_penalty: float,
    *,
    multipliers: Floats | None = None,
    row_scales: Floats | None = None,
    trajectories: int = 0,
    seed: int = 0,
    keep_probabilities: bool = False,
) -> Fits:
    """Minimise summed log-loss + ½ penalty ‖w‖² + ½ intercept_penalty b², for each penalty.

    A penalty of 0 takes plain Newton steps. The fit sees each design column times its entry in
    `multipliers` (splits, width), so a larger one is penalised less and 0 leaves the column out.
    The weights that are returned apply to the columns as they were. `row_scales` (splits, m)
    multiplies the rows of a batch that has only words. With `trajectories`, a separable set gets a
    random separating hyperplane, from a chain of that length.
    """
    splits, outputs, count = len(batch), batch.task.outputs, len(penalties)
    layout = batch.columns.layout
    # The kernel writes to these two arrays, and other threads share the layout.
    layout = layout._replace(places=layout.places.copy(), origins=layout.origins.copy())
    multipliers = np.ones((splits, batch.width)) if multipliers is None else multipliers
    row_scales = np.ones((splits, batch.m)) if row_scales is None else row_scales
    numbers = batch.numbers.astype(np.uint32)
    sets = TrainingSets(numbers, batch.labels, batch.maps, multipliers, row_scales, layout)
    single = _suits_single_precision(batch, min(penalties))
    buffers = allocate_design(sets, np.float32 if single else np.float64)
    sampler = None if single else allocate_sampler(buffers, outputs, trajectories, seed)
    gains = batch.m * GAIN_A_ROW * np.minimum(penalties, 1.0) ** GAIN_POWER
    path = PenaltyPath(np.array(penalties, float), gains, batch.m * GAP_A_ROW, intercept_penalty)
    cells = MOST_CELLS if min(penalties) else (outputs * len(buffers.centres)) ** 2
    kept_rows = batch.m if keep_probabilities or batch.task.equal_priors else 0
    fits = Fits(
        np.zeros((count, splits, outputs, batch.width)),
        np.empty((count, splits, outputs, kept_rows), buffers.dense.dtype),
        np.empty((count, splits), np.int64),
        np.zeros(splits, np.int64),
    )
    preconditioner = allocate_preconditioner(buffers, outputs, cells)
    workspace = Workspace(buffers, allocate_state(buffers, outputs), preconditioner)
    fit_batch(sets, path, sampler, workspace, fits)
    batch.events["unconverged"] += int((fits.outcomes == UNFINISHED).any(axis=0).sum())
    return fits


def decision_weights(batch: Batch, fits: Fits) -> Floats:
    """The weights to predict with, (penalties, splits, outputs, width).

    They are the fitted ones, unless the task asks for equal priors. Then each intercept loses the
    log of the fit's own prior, which is the class's mean probability over the training rows. A
    sampled hyperplane has no probabilities, and stays as it is.
    """
    if not batch.task.equal_priors:
        return fits.weights
    fitted = fits.outcomes != SEPARATED
    priors = fits.probabilities.mean(axis=3, dtype=float)[fitted]
    odds = priors / (1 - priors) if batch.task.outputs == 1 else priors
    weights = fits.weights.copy()
    weights[fitted, :, batch.intercept] -= np.log(odds)
    return weights


def _suits_single_precision(batch: Batch, penalty: float) -> bool:
    if penalty < SINGLE_PENALTY:
        return False
    means, variances = batch.shared(scaled_moments)
    squares = over_classes(batch, variances + means**2).max(initial=1)
    mean_square, largest_square = batch.columns.sparse_squares
    curvature = max(batch.m * squares, batch.m * mean_square, largest_square)
    return curvature / penalty <= SINGLE_CONDITION
