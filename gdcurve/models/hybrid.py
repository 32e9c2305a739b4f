"""Naive Bayes at first, and logistic regression as the rows grow in number.

The logistic part is an average of ridge fits, each weighted by its posterior probability. Nothing
is held out, so it works from one row for each class. On words it is one fit, in which naive Bayes
says how freely each word's weight may move.
"""

from dataclasses import replace

import numpy as np
from pydantic import Field
from scipy.special import softmax

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.logistic import Fits
from gdcurve.models.algebra.scatter import scatter_blocks
from gdcurve.models.algebra.statistics import (
    grand_mean,
    over_classes,
    scaled_moments,
    sums_by_class,
)
from gdcurve.models.base import Linear, Model
from gdcurve.models.logistic import decision_weights, fit_path, solver_memory
from gdcurve.models.naive_bayes import NaiveBayes, word_frequencies
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import slices

# docs/models.md says on which tables these were chosen.
USUAL_PENALTY, LOG_SPREAD = 0.3, 1.2  # of the penalty's log-normal prior
PENALTIES = USUAL_PENALTY * 3.0 ** np.arange(2, -3, -1)
LOG_PRIOR = -((np.log(PENALTIES / USUAL_PENALTY) / LOG_SPREAD) ** 2) / 2
INTERCEPT_PENALTY = 1.0
EPSILON = 3e-3  # added to every variance
SPARSE_PENALTY = 3.0
WORD_HANDOVER = 4.0  # times `handover`, in words of a text, at one training row
LARGEST_BLOCK = 512  # of the scatter matrix, whose eigenvalues cost its side cubed


class Hybrid(Model):
    """Naive Bayes, handing over to a ridge logistic regression that sets its own strength."""

    kind = "hybrid"
    cost = "several fits"

    handover: float = Field(15.0, ge=0, le=1e9, description="the m at which the parts weigh alike")

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        generative = NaiveBayes(epsilon=EPSILON).linear(batch).weights
        # Naive Bayes counts correlated columns many times over, so its confidence is tempered.
        generative /= np.sqrt(batch.task.columns)
        share = self._share_of_naive_bayes(batch)
        return Linear(share * generative + (1 - share) * _logistic_part(batch))

    def memory(self, task: Task, m: int) -> int:
        evidence = 4 * LARGEST_BLOCK * task.features + len(PENALTIES) * m * (task.outputs + 1)
        return super().memory(task, m) + solver_memory(task, m) + (0 if task.sparse else evidence)

    def _share_of_naive_bayes(self, batch: Batch) -> Floats | float:
        if not batch.task.sparse:
            return self.handover / (self.handover + batch.m)
        # Naive Bayes is more overconfident on long texts, so its share falls with their length.
        words = batch.shared(sums_by_class)[0].sum(axis=(1, 2), keepdims=True) / batch.m
        handover = WORD_HANDOVER * self.handover / batch.m**0.25
        return handover / (handover + np.maximum(words, 1))


def _logistic_part(batch: Batch) -> Floats:
    """Fit on centred and rescaled columns, and return weights for the batch's own columns."""
    means, variances = batch.shared(scaled_moments)
    centre = over_classes(batch, means)
    # Two standard deviations make a numeric column as wide as a balanced 0/1 column.
    scale = 0.5 / np.sqrt(over_classes(batch, variances + (means - centre) ** 2) + EPSILON)
    fill, old_shift, old_scale = np.split(batch.maps, 3, axis=1)
    shift = old_shift + np.divide(centre, old_scale, out=np.zeros_like(centre), where=old_scale > 0)
    scaled = replace(batch, maps=np.concatenate([fill, shift, old_scale * scale], axis=1))
    weights = _sparse_fit(scaled) if batch.task.sparse else _averaged_fits(scaled)
    batch.events.update(scaled.events)
    slopes = weights[..., : scale.shape[2]]
    slopes *= scale
    weights[..., batch.intercept] -= (slopes * centre).sum(axis=2)
    return weights


def _sparse_fit(batch: Batch) -> Floats:
    multipliers = np.ones((len(batch), batch.width))
    spread = np.ptp(word_frequencies(batch, 1.0), axis=1)
    multipliers[:, batch.intercept - batch.task.sparse : batch.intercept] = np.hypot(1, spread)
    fits = fit_path(batch, [SPARSE_PENALTY], INTERCEPT_PENALTY, multipliers=multipliers)
    return decision_weights(batch, fits)[0]


def _averaged_fits(batch: Batch) -> Floats:
    """The mean of the ridge fits at PENALTIES, each weighted by its posterior probability."""
    fits = fit_path(batch, PENALTIES.tolist(), INTERCEPT_PENALTY, keep_probabilities=True)
    posterior = softmax(_log_evidence(batch, fits) + LOG_PRIOR[:, None], axis=0)
    return np.einsum("lb,lbkj->bkj", posterior, decision_weights(batch, fits))


def _log_evidence(batch: Batch, fits: Fits) -> Floats:
    """log p(labels | penalty) by Laplace's method, but for a term that all penalties share.

    With every row given the mean curvature, the Hessian is a Kronecker product of that and the
    rows' scatter, so one spectrum serves all penalties and classes. Returns (penalties, splits).
    """
    p, labels, outputs = fits.probabilities, batch.labels[None, :, None], batch.task.outputs
    own = np.abs(p - (labels == 0)) if outputs == 1 else np.take_along_axis(p, labels, 2)
    likelihood = np.log(np.maximum(own, np.finfo(p.dtype).eps)).sum(axis=(2, 3), dtype=float)

    squares = (fits.weights**2).sum(axis=2)
    intercept = squares[..., batch.intercept]
    cost = PENALTIES[:, None] * (squares.sum(axis=2) - intercept) + INTERCEPT_PENALTY * intercept

    curvature = np.eye(outputs) * p.mean(axis=3, keepdims=True) - p @ p.mT / batch.m
    relative = np.maximum(np.linalg.eigvalsh(curvature), 0) / PENALTIES[:, None, None]
    spectrum = np.concatenate([_spectrum(part) for _, part in batch.parts(batch.m * batch.width)])
    complexity = np.log1p(relative[..., None] * spectrum[:, None]).sum(axis=(2, 3))
    return likelihood - (cost + complexity) / 2


def _spectrum(batch: Batch) -> Floats:
    """The eigenvalues of the centred rows' scatter matrix, or of their Gram matrix if smaller.

    A matrix of more than LARGEST_BLOCK rows is taken to be block diagonal.
    """
    centre, m, n = batch.shared(grand_mean), batch.m, batch.task.features
    count = -(-min(m, n) // LARGEST_BLOCK)
    if m < n:
        runs = (batch.some(slice(i, None, count)).features() - centre for i in range(count))
        blocks = [run @ run.mT for run in runs]
    else:
        tiles = ((batch.some(rows).features(), centre) for rows in slices(m, len(batch) * n))
        blocks, _ = scatter_blocks(tiles, count)
    return np.maximum(np.concatenate([np.linalg.eigvalsh(block) for block in blocks], axis=1), 0)
