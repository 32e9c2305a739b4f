"""The margins of a confusion matrix, and the precision, recall and F1 that follow from them."""

from typing import NamedTuple, Self

import numpy as np

from gdcurve.arrays import Floats, Ints


class ClassCounts(NamedTuple):
    """Rows counted by class, each as (classes, ...). A tied row is shared between its classes."""

    actual: Floats  # rows of the class
    predicted: Floats  # rows that were given the class
    hits: Floats  # rows that are both

    @classmethod
    def of(cls, predictions: Floats, labels: Ints, class_weights: Floats) -> Self:
        """From how often each row was given each class, (rows, classes)."""
        weights, classes = class_weights[labels], len(class_weights)
        hits = predictions[np.arange(len(labels)), labels]
        return cls(
            actual=np.bincount(labels, weights * predictions.sum(axis=1), classes).astype(float),
            predicted=weights @ predictions,
            hits=np.bincount(labels, weights * hits, classes).astype(float),
        )

    def precision(self) -> Floats:
        """NaN for a class that was never predicted."""
        return _ratio(self.hits, self.predicted)

    def recall(self) -> Floats:
        """NaN for a class that has no rows."""
        return _ratio(self.hits, self.actual)

    def f1(self) -> Floats:
        """NaN for a class that has no rows and was never predicted."""
        return _ratio(2 * self.hits, self.actual + self.predicted)


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.full(whole.shape, np.nan), where=whole > 0)
