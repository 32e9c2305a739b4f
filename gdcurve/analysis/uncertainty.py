"""A measured curve with its uncertainty, from the splits and from the table being a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, stdtrit

from gdcurve.arrays import Floats
from gdcurve.engine.measurements import Measurements, Point

CONFIDENCE = 0.95
DRAWS = 4000
ROUNDING = 1e-12  # differences below this come from arithmetic, not from the data
UNSEEN_ROWS = 1.5  # two of these make the rule of three: no mistake in N rows allows a rate of 3/N
LARGEST_VARYING_SHARE = 0.9
ROLE_CORRELATION = 0.5  # a row that is easy to predict also tends to be good to train on


@dataclass(frozen=True, eq=False)
class Curve:
    """One model's curve, or the paired difference of two. Every array runs over the sizes."""

    sizes: Floats
    mean: Floats
    split_variance: Floats  # the part that more repeats remove
    shape_covariance: Floats  # (sizes, sizes), of the splits and the test rows
    variance: Floats  # all of it; NaN with one repeat
    freedom: Floats
    resolution: float  # what one more mistake in the table would add

    def margin(self, probability: float = (1 + CONFIDENCE) / 2) -> Floats:
        """Half the width of each size's own interval."""
        return stdtrit(self.freedom, probability) * np.sqrt(self.variance)

    def simultaneous_margin(self) -> Floats:
        """Half the width of a band that holds the whole curve at once."""
        deviation = np.sqrt(np.nan_to_num(self.variance))
        own = np.maximum(deviation**2 - np.diag(self.shape_covariance), 0)
        noise = _normal_draws(self.shape_covariance + np.diag(own))
        scores = np.divide(noise, deviation, out=np.zeros_like(noise), where=deviation > 0)
        worst = np.quantile(np.abs(scores).max(axis=1), CONFIDENCE)
        return self.margin(max(ndtr(worst), (1 + CONFIDENCE) / 2))


def model_curve(measurements: Measurements, model: str) -> Curve:
    points = [measurements.points[model, m] for m in measurements.sizes]
    return _curve(
        measurements,
        [point.errors for point in points],
        np.array([point.row_means for point in points]),
        _mistake(measurements, points),
    )


def paired_curve(measurements: Measurements, a: str, b: str) -> Curve:
    """Model a minus model b, on the repeats that both ran."""
    pairs = [(measurements.points[a, m], measurements.points[b, m]) for m in measurements.sizes]
    return _curve(
        measurements,
        [p.errors[: len(q.errors)] - q.errors[: len(p.errors)] for p, q in pairs],
        np.array([p.row_means - q.row_means for p, q in pairs]),
        _mistake(measurements, [point for pair in pairs for point in pair]),
    )


def _mistake(measurements: Measurements, points: Sequence[Point]) -> float:
    """The loss of one badly predicted row. Costs come in the user's own units."""
    if not measurements.metric.own_units:
        return 1.0
    return max(np.abs(point.errors).max() for point in points)


def _curve(
    measurements: Measurements, errors: Sequence[Floats], row_means: Floats, mistake: float
) -> Curve:
    sizes = np.array(measurements.sizes, float)
    repeats = np.array([len(values) for values in errors])
    spread = np.array([values.var(ddof=1) if len(values) > 1 else np.nan for values in errors])
    splits = spread / repeats
    shape_covariance = np.diag(np.nan_to_num(splits))
    from_spread, from_rows, rows_freedom, resolution = splits, np.zeros_like(sizes), 1, 0.0
    if measurements.training_rows:
        scored = measurements.test_rows or measurements.training_rows
        test_covariance = _row_covariance(row_means) / scored
        shape_covariance += test_covariance
        resolution = mistake / scored
        from_rows = np.diag(test_covariance) + (UNSEEN_ROWS * resolution) ** 2
        share = sizes / measurements.training_rows
        if measurements.test_rows:
            from_spread = splits + _training_variance_on_fixed_test(spread, share)
        else:
            # Splits also differ in their test rows, which `from_rows` has already counted.
            counted = share**2 * np.diag(test_covariance)
            training = np.maximum(spread * share * (1 - share) - counted, 0)
            both = 2 * ROLE_CORRELATION * np.sqrt(training * np.diag(test_covariance))
            from_spread = splits + training + both
        rows_freedom = max(scored - 1, 1)
    variance = from_spread + from_rows
    # Welch and Satterthwaite's degrees of freedom, which matter with few repeats or few rows.
    part = np.divide(from_spread, variance, out=np.ones_like(sizes), where=variance > 0)
    freedom = 1 / (part**2 / np.maximum(repeats - 1, 1) + (1 - part) ** 2 / rows_freedom)
    mean = np.array([values.mean() for values in errors])
    return Curve(
        sizes, mean, np.nan_to_num(splits), shape_covariance, variance, freedom, resolution
    )


def _row_covariance(row_means: Floats) -> Floats:
    """Between sizes, over the rows. A row that was never held out counts at neither size."""
    known = np.isfinite(row_means)
    counts = known.sum(axis=1, keepdims=True)
    centres = np.where(known, row_means, 0).sum(axis=1, keepdims=True) / np.maximum(counts, 1)
    scaled = np.where(known, row_means - centres, 0) / np.sqrt(np.maximum(counts - 1, 1))
    return scaled @ scaled.T


def _training_variance_on_fixed_test(spread: Floats, share: Floats) -> Floats:
    """Training sets that take nearly every row hardly differ, so a smaller size stands in."""
    varying = share <= LARGEST_VARYING_SHARE
    variance = spread * share / (1 - np.minimum(share, LARGEST_VARYING_SHARE))
    if varying.any():
        variance[~varying] = np.maximum(variance[~varying], variance[varying][-1])
    return variance


def _normal_draws(covariance: Floats) -> Floats:
    """Always the same draws. The symmetric root does not depend on the eigenvectors' signs."""
    values, vectors = np.linalg.eigh(covariance)
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    return _standard_draws(len(root)) @ root


@lru_cache(maxsize=1)
def _standard_draws(sizes: int) -> Floats:
    return np.random.default_rng(0).standard_normal((DRAWS, sizes))
