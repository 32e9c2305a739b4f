"""Nearest centroid: class means only, with no variances and no prior."""

import numpy as np

from gdcurve.arrays import Ints
from gdcurve.models.algebra.statistics import centroids
from gdcurve.models.base import Linear, Model
from gdcurve.sampling.batch import Batch


class NearestCentroid(Model):
    """The class whose mean is nearest."""

    kind = "generative"
    cost = "counting"
    partner = "logistic"

    def fit(self, batch: Batch, seeds: Ints) -> Linear:
        means = batch.shared(centroids)
        # -‖x - μ‖² / 2 = μ·x - ‖μ‖² / 2, but for a term that all classes share.
        intercepts = -(means**2).sum(axis=2) / 2
        return Linear.from_each_class(np.insert(means, batch.intercept, intercepts, axis=2))

    def gives_probabilities(self) -> bool:
        return False
