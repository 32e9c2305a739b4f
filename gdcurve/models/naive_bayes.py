"""Naive Bayes: columns are independent given the class."""

from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import UsageError
from gdcurve.models.algebra.scatter import FLAT
from gdcurve.models.algebra.statistics import (
    class_counts,
    class_means,
    class_squares,
    level_counts,
    log_prior,
)
from gdcurve.models.base import Fit, Linear, Model
from gdcurve.sampling.batch import Batch, Rows, Task

# In place of log 0. As in the limit l → 0, the classes with the fewest zero counts win, and the
# other factors decide among them.
LOG_ZERO = -1e4


class NaiveBayes(Model):
    """Gaussian numeric columns with one variance for all classes; smoothed level frequencies."""

    kind = "generative"
    partner = "logistic"

    smoothing: float = Field(1.0, ge=0, le=1e9, description="l, added to every count")
    epsilon: float = Field(1e-3, ge=0, le=1e9, description="added to every variance")
    variance: Literal["shared", "class"] = Field(
        "shared", description="`class` gives each class its own"
    )
    numeric: Literal["gaussian", "poisson"] = Field(
        "gaussian", description="`poisson` is for columns of counts"
    )

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.numeric == "poisson" and {"variance", "epsilon"} & self.model_fields_set:
            raise UsageError("With numeric=poisson, drop the options `variance` and `epsilon`.")
        return self

    def fit(self, batch: Batch, seeds: Ints) -> Fit:
        if self._is_linear(batch.task):
            return self.linear(batch)
        means, squares = batch.shared(class_means), batch.shared(class_squares)
        precisions = self._precisions(squares - means**2, squares)
        log_precisions = np.log(precisions, out=np.zeros_like(precisions), where=precisions > 0)
        slopes = means * precisions
        weights = self._class_weights(batch, slopes, (log_precisions - slopes * means) / 2)
        return (partial(_quadratic_scores, *fit) for fit in zip(weights, precisions, strict=True))

    def linear(self, batch: Batch) -> Linear:
        """The fit with shared variances or Poisson counts, whose posterior is logistic."""
        terms = self._poisson_terms if self.numeric == "poisson" else self._gaussian_terms
        return Linear.from_class_weights(self._class_weights(batch, *terms(batch)))

    def objection(self, task: Task, largest_m: int) -> str | None:
        if self.numeric == "poisson" and task.numeric and not task.counts:
            return (
                "needs counts, whole numbers from 0 up, in every numeric column. "
                "Leave the others out, or drop numeric=poisson."
            )
        return None

    def cost_class(self, task: Task) -> str:
        return "counting" if self._is_linear(task) else "one at a time"

    def _is_linear(self, task: Task) -> bool:
        return self.variance == "shared" or not task.numeric

    def _class_weights(self, batch: Batch, slopes: Floats, constants: Floats) -> Floats:
        """(splits, classes, width), given the two terms of each numeric column's log-density."""
        intercepts = log_prior(batch, self.smoothing) + constants.sum(axis=2)
        levels = np.repeat(batch.levels, np.array(batch.levels, int))
        totals = batch.shared(class_counts)[..., None] + self.smoothing * levels
        log_frequencies = self._log_smoothed(batch.shared(level_counts)) - np.log(totals)
        return np.concatenate([slopes, intercepts[..., None], log_frequencies], axis=2)

    def _gaussian_terms(self, batch: Batch) -> tuple[Floats, Floats]:
        """-(x - μ)² / 2σ² is linear in x but for a term that all classes share."""
        means = batch.shared(class_means)
        squares = np.einsum("bij,bij->bj", batch.numeric, batch.numeric)[:, None] / batch.m
        explained = batch.shared(class_counts)[:, None] @ means**2 / batch.m
        slopes = means * self._precisions(squares - explained, squares)
        return slopes, -slopes * means / 2

    def _poisson_terms(self, batch: Batch) -> tuple[Floats, Floats]:
        """x log λ - λ, where the count x is the scaled column times `unit`, plus `shift`."""
        shift, scale = np.zeros((1, 1, 1)), np.ones((1, 1, 1))
        if batch.maps is not None:
            shift, scale = batch.maps[:, 1:2], batch.maps[:, 2:3]
        kept = scale > 0  # a constant column has been scaled to 0, so its counts are lost
        unit = np.divide(1, scale, out=np.zeros_like(scale), where=kept)
        rows = batch.shared(class_counts)[..., None]
        means = batch.shared(class_means) * unit + shift
        sums = np.where(means > FLAT * (unit + shift), means * rows, 0)
        log_rates = self._log_smoothed(sums) - np.log(rows)
        return log_rates * unit, kept * (log_rates * shift - np.exp(log_rates))

    def _precisions(self, variances: Floats, squares: Floats) -> Floats:
        """1 / (σ² + ε); but 0, which leaves the column out, where any class has no spread."""
        variances = np.maximum(variances, 0) + self.epsilon
        spread = (variances > FLAT * squares).all(axis=1, keepdims=True)
        return np.divide(1, variances, out=np.zeros_like(variances), where=spread)

    def _log_smoothed(self, counts: Floats) -> Floats:
        counts = counts + self.smoothing
        return np.log(counts, out=np.full_like(counts, LOG_ZERO), where=counts > 0)


def _quadratic_scores(weights: Floats, precisions: Floats, rows: Rows) -> Floats:
    linear = Linear(weights[None]).scores(Rows(rows.dense[None], rows.codes[None], rows.levels))
    return linear[0].T - rows.numeric**2 @ precisions.T / 2
