"""Naive Bayes at first, and logistic regression as the rows grow in number.

The logistic part is an average of ridge fits, each weighted by its posterior probability. That
holds no rows out, so it works from one row for each class. On words it is one fit, in which the
words that tell naive Bayes the most are penalised the least.
"""

from dataclasses import replace

import numpy as np
from pydantic import Field
from scipy.special import softmax

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.logistic import Fits
from gdcurve.models.algebra.beside_words import fit_with_words, stacking_memory
from gdcurve.models.algebra.scatter import scatter_blocks
from gdcurve.models.algebra.statistics import (
    grand_mean,
    numeric_moments,
    over_classes,
    sparse_means,
)
from gdcurve.models.algebra.words import Words, row_lengths
from gdcurve.models.base import Linear, Model
from gdcurve.models.logistic import (
    WORD_PENALTY,
    decision_weights,
    fit_path,
    fit_to_words,
    solver_memory,
)
from gdcurve.models.naive_bayes import NaiveBayes
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import slices

# docs/models.md says on which tables these were chosen.
USUAL_PENALTY, LOG_SPREAD = 0.3, 1.2  # of the penalty's log-normal prior
PENALTIES = USUAL_PENALTY * 3.0 ** np.arange(2, -3, -1)
LOG_PRIOR = -((np.log(PENALTIES / USUAL_PENALTY) / LOG_SPREAD) ** 2) / 2
INTERCEPT_PENALTY = 1.0
EPSILON = 3e-3  # added to every variance
LEAST_INFORMATION = 0.1  # is added to each word's, so that no word is left out
LARGEST_BLOCK = 512  # of the scatter matrix, whose eigenvalues cost its side cubed


class Hybrid(Model):
    """A linear model that moves from naive Bayes to logistic regression as rows are added."""

    kind = "hybrid"
    cost = "several fits"

    handover: float = Field(
        15.0, ge=0, le=1e9, description="the m, or words in a text, at which the parts weigh alike"
    )

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        if batch.task.words:
            return fit_with_words(batch, self._fit_words, self._fit_columns)
        return Linear(self._fit_columns(batch))

    def memory(self, task: Task, m: int) -> int:
        columns = task.features - task.sparse
        evidence = 4 * LARGEST_BLOCK * columns + len(PENALTIES) * m * (task.outputs + 1)
        # Both of these allow for copies of the weights, and the larger one covers the other's.
        working = max(super().memory(task, m), stacking_memory(task, m))
        return working + solver_memory(task, m) + evidence

    def _fit_columns(self, batch: Batch) -> Floats:
        generative = NaiveBayes(epsilon=EPSILON).linear(batch).weights
        # Naive Bayes counts correlated columns many times over, so its confidence is tempered.
        generative /= np.sqrt(batch.task.columns)
        share = self.handover / (self.handover + batch.m)
        return share * generative + (1 - share) * _logistic_part(batch)

    def _fit_words(self, batch: Batch) -> Floats:
        words = Words(batch)
        importance = words.idf() * np.sqrt(LEAST_INFORMATION + words.information())
        logistic = fit_to_words(words, importance, WORD_PENALTY)
        # Naive Bayes is more overconfident on long texts, and does worse with many classes.
        length = np.maximum(words.words_in_a_text(), 1)
        share = self.handover**2 / (self.handover**2 + (batch.task.classes - 1) * length**2)
        ratios = words.log_ratios * (share[words.splits] / words.units)[:, None]
        logistic[..., : batch.intercept] *= 1 - share[:, None, None]
        return logistic + Linear.from_each_class(words.on_columns(ratios)).weights


def _logistic_part(batch: Batch) -> Floats:
    """Fit on rescaled columns, and return weights for the batch's own. Dense ones are centred."""
    means, variances = batch.shared(numeric_moments)
    centre, p = over_classes(batch, means), batch.maps.shape[2]
    scale = 1 / _widths(batch, centre, over_classes(batch, variances + (means - centre) ** 2))
    multipliers = np.ones((len(batch), batch.width))
    multipliers[:, p : batch.intercept] = scale[:, 0, p:]
    centre, scale = centre[..., :p], scale[..., :p]
    fill, old_shift, old_scale = np.split(batch.maps, 3, axis=1)
    shift = old_shift + np.divide(centre, old_scale, out=np.zeros_like(centre), where=old_scale > 0)
    scaled = replace(batch, maps=np.concatenate([fill, shift, old_scale * scale], axis=1))
    weights = _averaged_fits(scaled, multipliers)
    batch.events.update(scaled.events)
    slopes = weights[..., :p]
    slopes *= scale
    weights[..., batch.intercept] -= (slopes * centre).sum(axis=2)
    return weights


def _widths(batch: Batch, means: Floats, variances: Floats) -> Floats:
    """What each numeric column is divided by, to make it as wide as a 0/1 column.

    That is two standard deviations. A column that is mostly 0 would be inflated by that, so it is
    divided by about the size of its other entries: its variance over its mean magnitude.
    """
    _, shift, scale = np.split(batch.maps, 3, axis=1)
    magnitudes = (means[..., : scale.shape[2]] + shift * scale) * (batch.moments.least == 0)
    if batch.task.sparse:
        of_sparse = sparse_means(batch, np.abs(batch.columns.stored.data))
        magnitudes = np.dstack([magnitudes, over_classes(batch, of_sparse)])
    sizes = np.divide(variances, magnitudes, out=np.zeros_like(means), where=magnitudes > 0)
    return np.maximum(2 * np.sqrt(variances + EPSILON), sizes)


def _averaged_fits(batch: Batch, multipliers: Floats) -> Floats:
    """The mean of the ridge fits at PENALTIES, each weighted by its posterior probability."""
    fits = fit_path(
        batch,
        PENALTIES.tolist(),
        INTERCEPT_PENALTY,
        multipliers=multipliers,
        keep_probabilities=True,
    )
    posterior = softmax(_log_evidence(batch, fits, multipliers) + LOG_PRIOR[:, None], axis=0)
    return np.einsum("lb,lbkj->bkj", posterior, decision_weights(batch, fits))


def _log_evidence(batch: Batch, fits: Fits, multipliers: Floats) -> Floats:
    """log p(labels | penalty) by Laplace's method, but for a term that all penalties share.

    With every row given the mean curvature, the Hessian is a Kronecker product of that and the
    rows' scatter, so one spectrum serves all penalties and classes. Returns (penalties, splits).
    """
    p, labels, outputs = fits.probabilities, batch.labels[None, :, None], batch.task.outputs
    own = np.abs(p - (labels == 0)) if outputs == 1 else np.take_along_axis(p, labels, 2)
    likelihood = np.log(np.maximum(own, np.finfo(p.dtype).eps)).sum(axis=(2, 3), dtype=float)

    squares = (fits.weights**2).sum(axis=2) / multipliers**2
    intercept = squares[..., batch.intercept]
    cost = PENALTIES[:, None] * (squares.sum(axis=2) - intercept) + INTERCEPT_PENALTY * intercept

    curvature = np.eye(outputs) * p.mean(axis=3, keepdims=True) - p @ p.mT / batch.m
    relative = np.maximum(np.linalg.eigvalsh(curvature), 0) / PENALTIES[:, None, None]
    dense = batch.without_sparse()
    spectrum = np.concatenate([_spectrum(part) for _, part in dense.parts(dense.m * dense.width)])
    if batch.task.sparse:
        spectrum = np.hstack([spectrum, _sparse_spectrum(batch, multipliers)])
    complexity = np.log1p(relative[..., None] * spectrum[:, None]).sum(axis=(2, 3))
    return likelihood - (cost + complexity) / 2


def _spectrum(batch: Batch) -> Floats:
    """The eigenvalues of the centred rows' scatter matrix, or of their Gram matrix if smaller.

    A matrix of more than LARGEST_BLOCK rows is taken to be block diagonal.
    """
    centre, m, n = batch.shared(grand_mean), batch.m, batch.task.features
    if not (count := -(-min(m, n) // LARGEST_BLOCK)):
        return np.empty((len(batch), 0))
    if m < n:
        runs = (batch.some(slice(i, None, count)).features() - centre for i in range(count))
        blocks = [run @ run.mT for run in runs]
    else:
        tiles = ((batch.some(rows).features(), centre) for rows in slices(m, len(batch) * n))
        blocks, _ = scatter_blocks(tiles, count)
    return np.maximum(np.concatenate([np.linalg.eigvalsh(block) for block in blocks], axis=1), 0)


def _sparse_spectrum(batch: Batch, multipliers: Floats) -> Floats:
    """Sparse columns are nearly orthogonal, and so are rows: their squared lengths stand in."""
    if batch.m < batch.task.sparse:
        factors = multipliers[:, batch.maps.shape[2] :]
        return row_lengths(batch, np.ascontiguousarray(factors)) ** 2
    means, variances = batch.shared(numeric_moments)
    squares = batch.m * over_classes(batch, variances + means**2)[:, 0]
    return (squares * multipliers[:, : batch.intercept] ** 2)[:, batch.maps.shape[2] :]
