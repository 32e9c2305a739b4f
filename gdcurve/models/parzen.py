"""Parzen windows: a Gaussian kernel density for each class."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pydantic import Field

from gdcurve.arrays import Floats, Ints
from gdcurve.models.algebra.statistics import class_counts, log_prior
from gdcurve.models.base import Model, Predictor
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import Rows, slices

EPSILON = 1e-3  # keeps a kernel's width above 0 in a column that does not vary


class Parzen(Model):
    """A Gaussian kernel on every training row, as wide as Scott's rule says."""

    kind = "generative"
    calibrated = False
    cost = "pairwise"
    partner = "knn"
    python_bound = True

    bandwidth: float = Field(1.0, ge=1e-3, le=1e3, description="a multiple of Scott's width")

    def fit(self, batch: Batch, seeds: Ints) -> Iterator[Predictor]:
        width = self.bandwidth * batch.m ** (-1 / (batch.task.columns + 4))
        counts = batch.shared(class_counts).astype(int)
        for split, prior in enumerate(log_prior(batch, 1.0)):
            yield partial(_scores, batch.split(split), counts[split], prior, width)

    def memory(self, task: Task, m: int) -> int:
        return 3 * m * task.numeric


def _scores(training: Rows, counts: Ints, prior: Floats, width: float, rows: Rows) -> Floats:
    """(rows, classes): the log of each class's prior times its kernel density, up to a constant.

    Distance is in standard deviations. Two levels are as far apart as their 0/1 columns, √2.
    """
    numeric, codes = training.numeric(), training.codes
    origin, scale = numeric.mean(axis=0), 1 / np.sqrt(numeric.var(axis=0) + EPSILON)
    centres = (numeric - origin) * scale
    half_lengths = (centres**2).sum(axis=1) / 2
    starts = np.cumsum(counts) - counts
    scores = np.empty((rows.m, len(counts)))
    for tile in slices(rows.m, sum(centres.shape)):
        # -‖x - c‖² / 2, but for a term that all centres share.
        exponents = (rows.some(tile).numeric() - origin) * scale @ centres.T - half_lengths
        for column, trained in zip(rows.some(tile).codes.T, codes.T, strict=True):
            exponents += column[:, None] == trained
        exponents /= width**2
        peaks = np.maximum.reduceat(exponents, starts, axis=1)
        exponents -= np.repeat(peaks, counts, axis=1)
        sums = np.add.reduceat(np.exp(exponents, out=exponents), starts, axis=1)
        scores[tile] = peaks + np.log(sums / counts)
    return scores + prior
