"""Sufficient statistics of a batch of training sets.

Call those that take only a batch through `batch.shared`, so that all models share one result.
"""

import numpy as np

from gdcurve.arrays import Floats
from gdcurve.kernels.columns import class_sums
from gdcurve.sampling.batch import Batch

FLAT = 1e-11  # a variance below this share of the mean square is a rounding error


def class_counts(batch: Batch) -> Floats:
    """(splits, classes): the number of training rows in each class."""
    cells = batch.labels + batch.task.classes * np.arange(len(batch))[:, None]
    return np.bincount(cells.ravel()).reshape(len(batch), -1).astype(float)


def sums_by_class(batch: Batch) -> tuple[Floats, Floats]:
    """Each class's column sums, (splits, classes, columns): the sparse block's, and the levels'."""
    shape, table = (len(batch), batch.task.classes), batch.columns.stored
    block, levels = np.zeros((*shape, batch.task.sparse)), np.zeros((*shape, sum(batch.levels)))
    if block.size or levels.size:
        class_sums(table, batch.numbers, batch.labels, block, levels)
    return block, levels


def scaled_moments(batch: Batch) -> tuple[Floats, Floats]:
    """Each class's mean and variance of the scaled numeric columns, each (splits, classes, p)."""
    known, sums, squares, origin, _, _ = batch.moments
    rows = batch.shared(class_counts)[..., None]
    fill, shift, scale = np.moveaxis(batch.maps, 1, 0)[:, :, None]
    gaps, filler = rows - known, fill - origin
    offsets = (sums + gaps * filler) / rows
    squares = (squares + gaps * filler**2) / rows
    return (offsets + (origin - shift)) * scale, _variances(offsets, squares) * scale * scale


def numeric_moments(batch: Batch) -> tuple[Floats, Floats]:
    """As `scaled_moments`, followed by those of the sparse block unless it holds words."""
    means, variances = batch.shared(scaled_moments)
    if batch.task.words == batch.task.sparse:
        return means, variances
    own = batch.shared(sums_by_class)[0] / batch.shared(class_counts)[..., None]
    own_variances = _variances(own, sparse_means(batch, batch.columns.squared_entries))
    return np.dstack([means, own]), np.dstack([variances, own_variances])


def sparse_means(batch: Batch, entries: Floats) -> Floats:
    """(splits, classes, columns): each class's means, if the sparse block had these entries."""
    sums, levels = (np.zeros_like(each) for each in batch.shared(sums_by_class))
    table = batch.columns.stored._replace(data=entries)
    class_sums(table, batch.numbers, batch.labels, sums, levels)
    return sums / batch.shared(class_counts)[..., None]


def _variances(means: Floats, mean_squares: Floats) -> Floats:
    variances = mean_squares - means**2
    return np.where(variances > FLAT * mean_squares, variances, 0)


def over_classes(batch: Batch, by_class: Floats) -> Floats:
    """Turn means within each class, (splits, classes, n), into overall means, (splits, 1, n)."""
    return batch.shared(class_counts)[:, None] @ by_class / batch.m


def log_prior(batch: Batch, smoothing: float) -> Floats:
    """(splits, classes): the log of (count + smoothing) / (m + smoothing · classes).

    If the task asks for equal priors, it is the log of 1 / classes.
    """
    if batch.task.equal_priors:
        return np.full((len(batch), batch.task.classes), -np.log(batch.task.classes))
    total = batch.m + smoothing * batch.task.classes
    return np.log((batch.shared(class_counts) + smoothing) / total)


def prior_scores(batch: Batch) -> Floats:
    """(splits, outputs): the scores that give each class its share of the training rows."""
    logs = np.log(batch.shared(class_counts) / batch.m)
    return np.diff(logs) if batch.task.outputs == 1 else logs


def centroids(batch: Batch) -> Floats:
    """(splits, classes, features): each class's mean, with a 0/1 column for each level."""
    shares = (sums / batch.shared(class_counts)[..., None] for sums in batch.shared(sums_by_class))
    return np.concatenate([batch.shared(scaled_moments)[0], *shares], axis=2)


def grand_mean(batch: Batch) -> Floats:
    """(splits, 1, features): the mean of all training rows."""
    return over_classes(batch, batch.shared(centroids))
