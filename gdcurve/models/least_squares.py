"""Linear regression on a 0/1 indicator of each class."""

import numpy as np
from pydantic import Field

from gdcurve.arrays import Ints
from gdcurve.models.algebra.scatter import scatter_memory, solve_scatter
from gdcurve.models.algebra.statistics import centroids, class_counts, grand_mean
from gdcurve.models.base import Linear, Model
from gdcurve.sampling.batch import Batch, Task


class LeastSquares(Model):
    """Least squared error on class indicators; of several such fits, the shortest."""

    kind = "discriminative"
    cost = "convex"
    partner = "lda"

    ridge: float = Field(0.0, ge=0, le=1e9, description="the weight of the penalty ‖w‖²")

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        counts, means, origin = map(batch.shared, (class_counts, centroids, grand_mean))
        products = counts[..., None] * (means - origin)  # of the centred features and indicators
        slopes = solve_scatter(batch, np.broadcast_to(origin, means.shape), self.ridge, products)
        intercepts = counts / batch.m - (slopes * origin).sum(axis=2)
        return Linear.from_each_class(np.insert(slopes, batch.intercept, intercepts, axis=2))

    def gives_probabilities(self) -> bool:
        return False

    def memory(self, task: Task, m: int) -> int:
        return super().memory(task, m) + scatter_memory(task, m)
