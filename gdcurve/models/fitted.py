"""One fit of a model, which scores any later rows. It is a batch of one training set."""

from dataclasses import dataclass

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.models.base import Linear, Model, Predictor
from gdcurve.sampling.batch import Task
from gdcurve.sampling.columns import slices
from gdcurve.sampling.features import Features, Transform
from gdcurve.sampling.splits import split_seeds


@dataclass(frozen=True, eq=False)
class Fitted:
    transform: Transform  # the scaling or the bins that the training rows gave
    fit: Linear | Predictor

    def scores(self, features: Features, rows: Ints) -> Floats:
        """The class scores (rows, classes) of a table whose columns are the training table's."""
        prepared = features.rows(self.transform, rows)
        if not isinstance(self.fit, Linear):
            # A predictor may make an array of its rows, with a column for each level.
            dense_width = 1 + prepared.maps.shape[-1] + sum(prepared.levels)
            parts = map(prepared.some, slices(len(rows), dense_width))
            return np.concatenate([self.fit(part) for part in parts])
        return for_each_class(prepared.times(self.fit.weights[0]))


def for_each_class(scores: Floats) -> Floats:
    """(..., classes) from (..., outputs). Of two classes, the one output is the second's lead."""
    return np.insert(scores, 0, 0.0, axis=-1) if scores.shape[-1] == 1 else scores


def fit_once(
    model: Model,
    features: Features,
    task: Task,
    rows: Ints,
    labels: Ints,
    seed: int = 0,
    units: Ints | None = None,
) -> Fitted:
    """Fit `model` to these rows of the table, whose `labels` hold each of the task's classes."""
    # A split's rows come in random order within each class, and the file's order must not matter.
    by_class = np.lexsort((np.random.default_rng(seed).random(len(rows)), labels))
    batch, transform = features.batch(rows[by_class][None], labels[by_class][None], task, units)
    fit = model.fit(batch, split_seeds(seed, range(1), "fit"))
    return Fitted(transform, fit if isinstance(fit, Linear) else next(iter(fit)))
