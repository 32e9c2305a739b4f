"""Naive Bayes: columns are independent given the class.

The functions are the estimates of the paper's Section 2, for any number of classes. Arrays are
(splits, classes, columns).
"""

from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import UsageError
from gdcurve.models.algebra.statistics import (
    FLAT,
    class_counts,
    log_prior,
    numeric_moments,
    over_classes,
    scaled_moments,
    sums_by_class,
)
from gdcurve.models.base import Fit, Linear, Model
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import Rows

# In place of log 0. As in the limit l → 0, the classes with the fewest zero counts win, and the
# other factors decide among them.
LOG_ZERO = -1e4

Terms = tuple[Floats, Floats]  # a log-density as slope · x + constant


def level_frequencies(batch: Batch, smoothing: float) -> Floats:
    """log p(xᵢ = v | y) = log (#{xᵢ = v, y} + l) - log (#{y} + l · levels of xᵢ)

    l is `smoothing`. Returns (splits, classes, levels of all columns).
    """
    levels = np.repeat(batch.levels, np.array(batch.levels, int))
    totals = batch.shared(class_counts)[..., None] + smoothing * levels
    return _log(batch.shared(sums_by_class)[1] + smoothing) - np.log(totals)


def shared_gaussians(batch: Batch, means: Floats, variances: Floats, epsilon: float) -> Terms:
    """xᵢ | y is normal with mean μᵢ|y, and σᵢ² = the mean of (xᵢ - μᵢ|y)² over all rows, + ε.

    -(x - μ)² / 2σ² is x μ / σ² - μ² / 2σ², but for a term that all classes share.
    """
    slopes = means * _precisions(over_classes(batch, variances) + epsilon)
    return slopes, -slopes * means / 2


def word_frequencies(batch: Batch, smoothing: float) -> Floats:
    """Multinomial: log p(w | y) = log (#{w, y} + l) - log (#{words, y} + l · vocabulary).

    The vocabulary is the training rows' own, and any other word says nothing.
    """
    counts = batch.shared(sums_by_class)[0]
    seen = counts.any(axis=1, keepdims=True)
    totals = counts.sum(axis=2, keepdims=True) + smoothing * seen.sum(axis=2, keepdims=True)
    return (_log(counts + smoothing) - np.log(np.where(totals > 0, totals, 1))) * seen


def poisson_rates(batch: Batch, smoothing: float) -> Terms:
    """Not in the paper: x log λ - λ, with λ = (Σx + l) / #{y} for the unscaled counts x."""
    shift, scale = batch.maps[:, 1:2], batch.maps[:, 2:3]
    kept = scale > 0  # a constant column has been scaled to 0, so its counts are lost
    unit = np.divide(1, scale, out=np.zeros_like(scale), where=kept)
    rows = batch.shared(class_counts)[..., None]
    means = batch.shared(scaled_moments)[0] * unit + shift
    sums = np.where(means > FLAT * (unit + shift), means * rows, 0)
    log_rates = _log(sums + smoothing) - np.log(rows)
    return log_rates * unit, kept * (log_rates * shift - np.exp(log_rates))


def class_gaussians(means: Floats, variances: Floats, epsilon: float) -> tuple[Terms, Floats]:
    """Not in the paper: each class has its own σ². Also returns 1 / σ², the factor of -x² / 2."""
    precisions = _precisions(variances + epsilon)
    logs = np.log(precisions, out=np.zeros_like(precisions), where=precisions > 0)
    return (means * precisions, (logs - means**2 * precisions) / 2), precisions


class NaiveBayes(Model):
    """A model that takes each column or word as separate evidence, and adds it up."""

    kind = "generative"
    partner = "logistic"
    calibrated = False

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
        terms, precisions = class_gaussians(*batch.shared(numeric_moments), self.epsilon)
        weights = self._joint_weights(batch, *terms)
        return (partial(_quadratic_scores, *fit) for fit in zip(weights, precisions, strict=True))

    def linear(self, batch: Batch) -> Linear:
        """Fit with shared variances or Poisson counts, under which the log-odds are linear."""
        if self.numeric == "poisson":
            terms = poisson_rates(batch, self.smoothing)
        else:
            terms = shared_gaussians(batch, *batch.shared(numeric_moments), self.epsilon)
        return Linear.from_each_class(self._joint_weights(batch, *terms))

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
        return self.variance == "shared" or task.numeric == task.words

    def _joint_weights(self, batch: Batch, slopes: Floats, constants: Floats) -> Floats:
        """(splits, classes, width): log p(x, y) as a linear function of the design matrix."""
        is_multinomial = slopes.shape[2] < batch.intercept  # the sparse block has no slopes yet
        words = [word_frequencies(batch, self.smoothing)] if is_multinomial else []
        intercepts = log_prior(batch, self.smoothing) + constants.sum(axis=2)
        levels = level_frequencies(batch, self.smoothing)
        return np.concatenate([slopes, *words, intercepts[..., None], levels], axis=2)


def _precisions(variances: Floats) -> Floats:
    """1 / σ². It is 0, which leaves the column out, where any class has no variance."""
    spread = (variances > 0).all(axis=1, keepdims=True)
    return np.divide(1, variances, out=np.zeros_like(variances), where=spread)


def _log(counts: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(counts), LOG_ZERO)


def _quadratic_scores(weights: Floats, precisions: Floats, rows: Rows) -> Floats:
    dense, sparse = np.split(precisions.T / 2, [rows.maps.shape[-1]])
    scores = rows.times(weights) - rows.scaled() ** 2 @ dense
    return scores - rows.sparse().power(2) @ sparse if len(sparse) else scores
