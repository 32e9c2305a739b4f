"""Naive Bayes at first, and logistic regression as the rows grow in number.

The logistic part is an average of ridge fits, each weighted by its posterior probability. Nothing
is held out, so it works from one row for each class.
"""

from dataclasses import replace

import numpy as np
from pydantic import Field
from scipy.special import log_softmax, softmax

from gdcurve.arrays import Floats, Ints
from gdcurve.models.algebra.scatter import scatter_spectrum
from gdcurve.models.algebra.statistics import centroids, grand_mean
from gdcurve.models.base import Linear, Model
from gdcurve.models.logistic import fit_logistic
from gdcurve.models.naive_bayes import NaiveBayes
from gdcurve.sampling.batch import Batch

PENALTIES = 0.3 * 3.0 ** np.arange(-2, 3)
LOG_PRIOR = -((np.log(PENALTIES / 0.3) / 1.2) ** 2) / 2  # log-normal
INTERCEPT_PENALTY = 1.0
EPSILON = 3e-3


class Hybrid(Model):
    """Naive Bayes, handing over to a ridge logistic regression that sets its own strength."""

    kind = "hybrid"
    cost = "several fits"

    handover: float = Field(15.0, ge=0, le=1e9, description="the m at which the parts weigh alike")

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        generative = NaiveBayes(epsilon=EPSILON).linear(batch).weights
        # Naive Bayes counts correlated columns many times over, so its confidence is tempered.
        generative = generative / np.sqrt(batch.task.columns)
        share = self.handover / (self.handover + batch.m)
        discriminative = Linear(_averaged_logistic(batch, seeds)).for_task(batch).weights
        return Linear(share * generative + (1 - share) * discriminative)


def _averaged_logistic(batch: Batch, seeds: Ints) -> Floats:
    # Two standard deviations make a numeric column as wide as a balanced 0/1 column.
    shift = batch.numeric.mean(axis=1, keepdims=True)
    scale = 0.5 / np.sqrt(batch.numeric.var(axis=1, keepdims=True) + EPSILON)
    dense = np.concatenate([(batch.numeric - shift) * scale, batch.dense[..., -1:]], axis=2)
    scaled = replace(batch, dense=dense, maps=None)

    centres = np.broadcast_to(scaled.shared(grand_mean), scaled.shared(centroids).shape)
    spectrum = scatter_spectrum(scaled, centres)
    fits = [fit_logistic(scaled, seeds, penalty, INTERCEPT_PENALTY) for penalty in PENALTIES]
    evidence = [
        _log_evidence(scaled, fit, penalty, spectrum)
        for fit, penalty in zip(fits, PENALTIES, strict=True)
    ]
    posterior = softmax(np.transpose(evidence) + LOG_PRIOR, axis=1)
    weights = np.einsum("bl,lbkj->bkj", posterior, [fit.weights for fit in fits])

    slopes = weights[..., : batch.intercept]
    slopes *= scale
    weights[..., batch.intercept] -= (slopes * shift).sum(axis=2)
    return weights


def _log_evidence(batch: Batch, fit: Linear, penalty: float, spectrum: Floats) -> Floats:
    """log p(labels | penalty) by Laplace's method, but for a term that all penalties share.

    With every row given the mean curvature, the Hessian is a Kronecker product of that and the
    rows' scatter, so one `spectrum` serves all penalties and classes.
    """
    scores, outputs = fit.scores(batch), batch.task.outputs
    if outputs == 1:
        scores = np.concatenate([np.zeros_like(scores), scores], axis=1)
    log_probabilities = log_softmax(scores, axis=1)
    likelihood = np.take_along_axis(log_probabilities, batch.labels[:, None], 1).sum(axis=(1, 2))

    squares = (fit.weights**2).sum(axis=1)
    intercept = squares[:, batch.intercept]
    cost = penalty * (squares.sum(axis=1) - intercept) + INTERCEPT_PENALTY * intercept

    p = np.exp(log_probabilities[:, -outputs:])
    curvature = np.eye(outputs) * p.mean(axis=2, keepdims=True) - p @ p.mT / batch.m
    eigenvalues = np.linalg.eigvalsh(curvature)[..., None] * spectrum[:, None]
    return likelihood - (cost + np.log1p(eigenvalues / penalty).sum(axis=(1, 2))) / 2
