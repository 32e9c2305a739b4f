"""Known populations to draw tables from, for the calibration."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import multivariate_normal

from gdcurve.arrays import Floats, Ints
from gdcurve.table import INDEPENDENT, Dependence, Table

DEPENDENT_FEATURES = 5


@dataclass(frozen=True, eq=False)
class DrawnTable(Table):
    dependence: Dependence = INDEPENDENT


def _table(values: Floats, labels: Ints, **dependence: np.ndarray) -> DrawnTable:
    numbered, classes = pd.factorize(labels)
    return DrawnTable(
        name="drawn",
        classes=tuple(map(str, classes)),
        labels=numbered.astype(np.int32),
        numeric=np.ascontiguousarray(values),
        numeric_names=tuple(map(str, range(values.shape[1]))),
        codes=np.empty((len(labels), 0), np.int32),
        dependence=Dependence(**dependence),
    )


@dataclass(frozen=True)
class Gaussian:
    """Equally likely classes with unit variances and one common correlation.

    Class 0 is at the origin and class 1 at `shift`. Each further class turns `shift` by 3 places.
    """

    shift: tuple[float, ...]
    correlation: float = 0.0
    classes: int = 2

    @property
    def covariance(self) -> Floats:
        return self.correlation + (1 - self.correlation) * np.eye(len(self.shift))

    @property
    def centres(self) -> Floats:
        return np.array([np.roll(self.shift, 3 * k - 3) * (k > 0) for k in range(self.classes)])

    def table(self, labels: Ints, rng: np.random.Generator) -> Table:
        noise = rng.multivariate_normal(np.zeros(len(self.shift)), self.covariance, len(labels))
        return _table(noise + self.centres[labels], labels)

    def asymptotes(self) -> list[float]:
        """Naive Bayes ends at the nearest centre, and logistic regression at the Bayes rule."""
        errors = []
        for precision in np.eye(len(self.shift)), np.linalg.inv(self.covariance):
            right = []
            for k, centre in enumerate(self.centres):
                others = np.delete(self.centres, k, axis=0) - centre
                normals = others @ precision
                limits, spread = (
                    (normals * others).sum(1) / 2,
                    normals @ self.covariance @ normals.T,
                )
                right.append(multivariate_normal(cov=spread, seed=0).cdf(limits))
            errors.append(1 - np.mean(right))
        return errors


@dataclass(frozen=True)
class Bernoulli:
    """Independent bits that match the class with one probability. The first is repeated."""

    bits: int
    match: float
    copies: int
    classes: int = 2

    def table(self, labels: Ints, rng: np.random.Generator) -> Table:
        bits = labels[:, None] ^ (rng.random((len(labels), self.bits)) > self.match)
        values = bits[:, [0] * self.copies + list(range(self.bits))]
        return replace(
            _table(np.empty((len(labels), 0)), labels),
            codes=np.ascontiguousarray(values ^ values[0], np.int32),
            categorical_names=tuple(map(str, range(values.shape[1]))),
            levels=(2,) * values.shape[1],
        )

    def asymptotes(self) -> list[float]:
        """Both models end as a vote of the bits, but naive Bayes counts every copy."""
        matches = (np.arange(2**self.bits)[:, None] >> np.arange(self.bits)) & 1
        chances = np.where(matches, self.match, 1 - self.match).prod(axis=1)
        votes = (2 * matches - 1).sum(axis=1)
        leads = votes + self.copies * (2 * matches[:, 0] - 1), votes
        return [chances @ ((1 - np.sign(lead)) / 2) for lead in leads]


def grouped_table(groups: int, rng: np.random.Generator) -> Table:
    """Log-normal sizes, about 14 rows a group. A group owns half the variance of everything."""
    group = np.repeat(
        np.arange(groups), np.ceil(rng.lognormal(np.log(10), 0.8, groups)).astype(int)
    )
    shared = rng.standard_normal((groups, DEPENDENT_FEATURES + 1))[group]
    return _labelled((shared + rng.standard_normal(shared.shape)) / np.sqrt(2), groups=group)


def series_table(rows: int, correlation: float, rng: np.random.Generator) -> Table:
    """The features and the label's noise are stationary autoregressions of order 1."""
    shocks = rng.standard_normal((rows, DEPENDENT_FEATURES + 1))
    shocks[1:] *= np.sqrt(1 - correlation**2)
    values = lfilter([1], [1, -correlation], shocks, axis=0)
    return _labelled(values, times=np.arange(rows, dtype=float))


def _labelled(normals: Floats, **details: np.ndarray) -> Table:
    """The last column is noise that no model sees. It makes the Bayes error a quarter."""
    features, noise = normals[:, :-1], normals[:, -1]
    labels = features.sum(axis=1) / np.sqrt(DEPENDENT_FEATURES) + noise > 0
    return _table(features, labels.astype(int), **details)
