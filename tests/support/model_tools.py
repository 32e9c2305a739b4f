"""Fit a model to plain arrays, and read its scores."""

import numpy as np

from gdcurve.models.base import Linear
from gdcurve.models.registry import build_model
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import Columns, Rows


def blobs(classes, numeric, levels, rows, spread=1.0):
    """Correlated numeric columns, categorical columns with every level present, and labels."""
    generator = np.random.default_rng([classes, numeric, rows])
    labels = np.sort(np.r_[np.arange(classes), generator.integers(classes, size=rows - classes)])
    mixing = np.eye(numeric) + generator.normal(size=(classes, numeric, numeric)) / 3
    features = np.einsum("ij,ijk->ik", generator.normal(size=(rows, numeric)), mixing[labels])
    features += spread * generator.normal(size=(classes, numeric))[labels]
    codes = np.zeros((rows, len(levels)), int)
    for column, count in enumerate(levels):
        codes[:, column] = (generator.integers(count, size=rows) * generator.random(rows)) + labels
        codes[:, column] %= count
        codes[generator.permutation(rows)[:count], column] = np.arange(count)
    return features, codes, labels


def rows_of(features, codes, levels):
    starts = np.cumsum(levels) - levels
    values, numbered = np.array(features, float, order="C"), np.uint32(codes + starts)
    return Rows.of_all(Columns(values, np.ascontiguousarray(numbered), levels))


def batch_of(features, codes, labels, probabilities=False, times=1, levels=None):
    """One training set, unscaled, as often as asked."""
    levels = levels or tuple((codes.max(axis=0) + 1).tolist())
    order = np.tile(np.argsort(labels, kind="stable"), times)
    columns = rows_of(features[order], codes[order], levels).columns
    task = Task(int(labels.max()) + 1, features.shape[1], levels, len(labels), probabilities)
    return Batch.from_columns(columns, np.int32(labels[order]).reshape(times, -1), task)


def scores_of(spec, batch, features, codes, seed=0):
    """(rows, classes)"""
    fit = build_model(spec)[1].fit(batch, np.array([seed], np.uint32))
    rows = rows_of(features, codes, batch.levels)
    if not isinstance(fit, Linear):
        return next(iter(fit))(rows)
    scores = rows.design() @ fit.weights[0].T
    return np.outer(scores, [0, 1]) if scores.shape[1] == 1 else scores
