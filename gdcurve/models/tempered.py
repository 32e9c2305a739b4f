"""Temperature scaling, which calibrates a linear model and changes none of its predictions."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.models.algebra.stacking import fitted_shares
from gdcurve.models.algebra.statistics import prior_scores
from gdcurve.models.base import Linear, Model
from gdcurve.sampling.batch import Batch

TINY = 1e-3  # the least factor, and the standard deviation of a share that is not to be fitted


class Tempered(Model):
    """A linear model's scores, times the one factor that best suits held-out rows."""

    inner: Model

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        def weights_of(own: Batch) -> Floats:
            fit = self.inner.fit(own, np.repeat(seeds, len(own) // len(seeds)))
            assert isinstance(fit, Linear)
            return fit.weights

        def held_out_terms(trained: Ints, held_out: Ints) -> list[Floats]:
            training = batch.at(trained)
            scores = batch.at(held_out).times(weights_of(training))
            # Scores under equal priors lack the prior that the held-out rows follow.
            lacking = batch.task.equal_priors * prior_scores(training)[:, None]
            return [scores, np.broadcast_to(lacking, scores.shape)]

        factors = fitted_shares(batch, held_out_terms, np.ones(2), np.array([1, TINY]))[:, 0]
        return Linear(weights_of(batch) * np.maximum(factors, TINY)[:, None, None])
