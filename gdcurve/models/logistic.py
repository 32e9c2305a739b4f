"""Logistic regression; softmax regression when there are several classes."""

from collections.abc import Callable
from functools import partial

import numpy as np
from pydantic import Field

from gdcurve.arrays import Ints
from gdcurve.errors import GdcurveError
from gdcurve.kernels.logistic import fit_batch
from gdcurve.kernels.newton import FAILED, SEPARATED
from gdcurve.models.algebra.parts import part_of, slices
from gdcurve.models.algebra.span import Span, is_wide
from gdcurve.models.base import Linear, Model
from gdcurve.sampling.batch import Batch

RIDGE = 1e-6  # picks one answer where the likelihood's maximum is at infinity


class Logistic(Model):
    """Maximum likelihood; on separable rows, a separating hyperplane drawn at random."""

    kind = "discriminative"
    cost = "sampled"
    partner = "naive-bayes"

    turns: int = Field(10, ge=1, le=10_000, description="quarter turns of the sampler")
    ridge: bool = Field(True, description="false for plain Newton steps, with no ridge of 1e-6")
    drop_first: bool = Field(False, description="no column for the first level of each column")

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        # A sampled hyperplane's scale is arbitrary, so it gives no probabilities.
        turns = 0 if batch.task.needs_probabilities else self.turns
        penalty = RIDGE if self.ridge else 0.0
        fit = partial(fit_logistic, penalty=penalty, intercept_penalty=penalty, turns=turns)
        if self.drop_first and batch.levels:
            fit = partial(_without_first_levels, fit)
        fitted = fit(batch, seeds)
        if fitted.separable is not None:
            batch.events.update(checked=len(batch), separable=int(fitted.separable.sum()))
        return fitted.for_task(batch)


class LogisticL2(Model):
    """Least summed log-loss + ‖w‖² / 2C, with a free intercept."""

    kind = "discriminative"
    cost = "convex"
    partner = "naive-bayes"

    C: float = Field(1.0, ge=1e-6, le=1e6, description="the inverse of the penalty's strength")

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        return Linear(fit_logistic(batch, seeds, 1 / self.C, 0.0).weights).for_task(batch)


def _without_first_levels(
    fit: Callable[[Batch, Ints], Linear], batch: Batch, seeds: Ints
) -> Linear:
    """Fit with the other levels written out as 0/1 columns, a few splits at a time."""
    firsts = batch.intercept + 1 + np.cumsum([0, *batch.levels[:-1]])
    kept = [*np.delete(np.arange(batch.width), [batch.intercept, *firsts]), batch.intercept]
    fits = []
    for part in slices(len(batch), batch.m * batch.width):
        dense = part_of(batch, part).design().take(kept, axis=2)
        no_codes = np.empty((*dense.shape[:2], 0), np.uint32)
        fits.append(fit(Batch(dense, no_codes, (), batch.labels[part], batch.task), seeds[part]))
    weights = np.zeros((len(batch), batch.task.outputs, batch.width))
    weights[..., kept] = np.concatenate([part.weights for part in fits])
    tested = [part.separable for part in fits if part.separable is not None]
    separable = np.concatenate(tested) if tested else None
    return Linear(weights, separable)


def fit_logistic(
    batch: Batch,
    seeds: Ints,
    penalty: float,
    intercept_penalty: float,
    *,
    turns: int = 0,
) -> Linear:
    """Minimise summed log-loss + ½ penalty ‖w‖², or sample separable sets if `turns` > 0.

    A penalty of 0 takes plain Newton steps.
    """
    splits, outputs = len(batch), batch.task.outputs
    span = batch.shared(Span) if is_wide(batch) else None
    dense, codes, width = batch.dense, batch.codes, batch.width
    if span:
        dense, codes, width = span.dense, np.empty((splits, batch.m, 0), np.uint32), batch.m + 1
    weights = np.zeros((splits, outputs, width))
    outcomes, rejected = np.zeros((2, splits), np.int64)
    problem = dense, codes, batch.labels, float(penalty), float(intercept_penalty)
    fit_batch(*problem, penalty == 0 or None, turns, seeds, weights, outcomes, rejected)
    if (outcomes == FAILED).any():
        raise GdcurveError("Newton's method did not converge.")
    batch.events["rejected"] += int(rejected.sum())
    sampled = outcomes == SEPARATED
    if span:
        in_span, weights = weights, np.zeros((splits, outputs, batch.width))
        for split, outside in enumerate(weights):
            if sampled[split]:
                np.random.default_rng(seeds[split]).standard_normal(out=outside)
            weights[split] = span.lift(split, in_span[split], outside)
    return Linear(weights, sampled if turns else None)
