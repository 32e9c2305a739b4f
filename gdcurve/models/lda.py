"""Linear discriminant analysis: Gaussian classes that share one full covariance."""

import numpy as np
from pydantic import Field

from gdcurve.arrays import Ints
from gdcurve.models.algebra.scatter import scatter_memory, solve_scatter
from gdcurve.models.algebra.statistics import centroids, grand_mean, log_prior
from gdcurve.models.base import Linear, Model
from gdcurve.sampling.batch import Batch, Task


class Lda(Model):
    """Gaussian classes with one full covariance, by maximum likelihood."""

    kind = "generative"
    cost = "convex"
    partner = "logistic"

    smoothing: float = Field(1.0, ge=0, le=1e9, description="added to each class's count")
    epsilon: float = Field(1e-3, ge=0, le=1e9, description="added to every variance")

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        means, origin = batch.shared(centroids), batch.shared(grand_mean)
        # -(x - μ)ᵀΣ⁻¹(x - μ) / 2 is linear in x but for a term that all classes share.
        slopes = batch.m * solve_scatter(batch, means, batch.m * self.epsilon, means - origin)
        intercepts = log_prior(batch, self.smoothing) - (slopes * (means + origin)).sum(axis=2) / 2
        return Linear.from_each_class(np.insert(slopes, batch.intercept, intercepts, axis=2))

    def memory(self, task: Task, m: int) -> int:
        return super().memory(task, m) + scatter_memory(task, m)
