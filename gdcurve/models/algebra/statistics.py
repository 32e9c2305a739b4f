"""Sufficient statistics of a batch, for the generative models. Ask through `batch.shared`."""

import numpy as np

from gdcurve.arrays import Floats
from gdcurve.sampling.batch import Batch


def membership(batch: Batch) -> Floats:
    """(splits, classes, m): 1 where the row is of the class."""
    return (batch.labels[:, None, :] == np.arange(batch.task.classes)[:, None]).astype(float)


def class_counts(batch: Batch) -> Floats:
    """(splits, classes)"""
    return batch.shared(membership).sum(axis=2)


def class_means(batch: Batch) -> Floats:
    """(splits, classes, numeric)"""
    sums = batch.shared(membership) @ batch.dense
    return sums[..., :-1] / sums[..., -1:]


def class_squares(batch: Batch) -> Floats:
    """(splits, classes, numeric): the mean of x²."""
    return batch.shared(membership) @ batch.numeric**2 / batch.shared(class_counts)[..., None]


def level_counts(batch: Batch) -> Floats:
    """(splits, classes, levels): the rows of each class that have each level."""
    shape = len(batch), batch.task.classes, sum(batch.levels)
    cells = (np.arange(len(batch))[:, None] * shape[1] + batch.labels) * shape[2]
    counts = np.bincount((cells[..., None] + batch.codes).ravel(), minlength=np.prod(shape))
    return counts.reshape(shape).astype(float)


def log_prior(batch: Batch, smoothing: float) -> Floats:
    """(splits, classes): log of (count + l) / (m + l · classes); or equal, if the task asks."""
    if batch.task.equal_priors:
        return np.full((len(batch), batch.task.classes), -np.log(batch.task.classes))
    total = batch.m + smoothing * batch.task.classes
    return np.log((batch.shared(class_counts) + smoothing) / total)


def centroids(batch: Batch) -> Floats:
    """(splits, classes, features): each class's mean, with a 0/1 column for each level."""
    shares = batch.shared(level_counts) / batch.shared(class_counts)[..., None]
    return np.concatenate([batch.shared(class_means), shares], axis=2)


def grand_mean(batch: Batch) -> Floats:
    """(splits, 1, features)"""
    return batch.shared(class_counts)[:, None] @ batch.shared(centroids) / batch.m
