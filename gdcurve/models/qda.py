"""Quadratic discriminant analysis: Gaussian classes, each with its own full covariance."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pydantic import Field

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import GdcurveError
from gdcurve.models.algebra.scatter import noise_floor, scatter_blocks
from gdcurve.models.algebra.statistics import centroids, class_counts, log_prior
from gdcurve.models.base import Model, Predictor
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import Rows


class Qda(Model):
    """Gaussian classes with a full covariance each, by maximum likelihood."""

    kind = "generative"
    calibrated = False
    cost = "one at a time"
    partner = "logistic"
    python_bound = True

    smoothing: float = Field(1.0, ge=0, le=1e9, description="added to each class's count")
    epsilon: float = Field(1e-3, ge=0, le=1e9, description="added to every variance")

    def fit(self, batch: Batch, seeds: Ints) -> Iterator[Predictor]:
        priors, means = log_prior(batch, self.smoothing), batch.shared(centroids)
        ends = batch.shared(class_counts).cumsum(axis=1).astype(int)
        for split in range(len(batch)):
            classes = np.split(np.arange(batch.m), ends[split, :-1])
            gaussians = [
                _Gaussian(batch.split(split).some(rows), mean, self.epsilon)
                for rows, mean in zip(classes, means[split], strict=True)
            ]
            yield partial(_scores, gaussians, priors[split])

    def memory(self, task: Task, m: int) -> int:
        return 4 * task.features * min(m, task.classes * task.features)

    def objection(self, task: Task, largest_m: int) -> str | None:
        if not self.epsilon and (task.levels or largest_m < task.classes * (task.features + 1)):
            return (
                "needs epsilon above 0, unless all columns are numeric "
                "and each class has more training rows than there are columns."
            )
        return None


class _Gaussian:
    """One class's density, by its principal axes: a class of few rows needs no n × n matrix."""

    def __init__(self, rows: Rows, mean: Floats, epsilon: float) -> None:
        count, n = rows.m, len(mean)
        if count < n:
            features = rows.features()
            _, lengths, axes = np.linalg.svd(features - mean, full_matrices=False)
            squares, self._axes, floor = lengths**2, axes.T, noise_floor(features)
        else:
            [scatter], floor = scatter_blocks((tile.features(), mean) for tile in rows.tiles())
            squares, self._axes = np.linalg.eigh(scatter)
        self._variances = np.where(squares > floor, squares / count, 0) + epsilon
        if not self._variances.all():
            raise GdcurveError(
                "A class's covariance is singular. Use larger sizes, or epsilon above 0."
            )
        self._mean, self._epsilon, self._other_axes = mean, epsilon, n - len(squares)

    def log_density(self, features: Floats) -> Floats:
        """Each row's log-density, up to a constant. Off the principal axes the variance is ε."""
        offsets = features - self._mean
        along = (offsets @ self._axes) ** 2
        deviance = along @ (1 / self._variances) + np.log(self._variances).sum()
        if self._other_axes:
            across = np.einsum("ij,ij->i", offsets, offsets) - along.sum(axis=1)
            deviance += across / self._epsilon + self._other_axes * np.log(self._epsilon)
        return -deviance / 2


def _scores(gaussians: list[_Gaussian], priors: Floats, rows: Rows) -> Floats:
    tiles = map(Rows.features, rows.tiles())
    return priors + np.hstack([[each.log_density(tile) for each in gaussians] for tile in tiles]).T
