"""A curve at any size: interpolated where it was measured, and continued beyond."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gdcurve.analysis.law import FEWEST_SIZES, Law, fit_law, range_of, window_of
from gdcurve.analysis.uncertainty import Curve, model_curve, sizes_of
from gdcurve.arrays import Floats
from gdcurve.engine.measurements import Measurements
from gdcurve.scoring.metrics import Metric

FARTHEST = 100  # times the largest size: nothing is said of sizes beyond, unless it has converged
STEPS_BEYOND = 100  # sizes up to there, between which a straight line is as good as the law


class Band(NamedTuple):
    """Estimates with their 95% intervals. NaN where nothing can be said."""

    low: Floats
    estimate: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class ExtendedCurve:
    curve: Curve
    metric: Metric
    law: Law | None = None
    why_no_law: str = ""  # a key of `summary.NO_ASYMPTOTE`, if there is no law

    @property
    def sizes(self) -> Floats:
        """The sizes that were measured, and then a grid of those that the law reaches."""
        beyond = np.geomspace(1, FARTHEST, STEPS_BEYOND)[1:] if self.law else np.empty(0)
        return np.append(self.curve.sizes, self.curve.sizes[-1] * beyond)

    def gains(self, sizes: Floats) -> Band:
        """The error at the largest size, less that at each of `sizes`.

        Both errors come from the same table, so most of its sampling error cancels.
        """
        curve, contrasts = self.curve, self.curve.from_last
        gains = self._between(sizes, contrasts @ curve.mean)
        band = gains + np.outer([-1, 0, 1], self._between(sizes, curve.margin_of(contrasts)))
        band[1] = gains  # one repeat gives no margin
        if self.law:
            beyond = sizes > self.law.anchor
            band[:, beyond] = self.law.gains(sizes[beyond])
        return Band(*band)

    def errors(self, sizes: Floats) -> Band:
        """The error at each of `sizes`, kept within the metric's range."""
        curve, (least, gain, most) = self.curve, self.gains(sizes)
        estimate, beyond = curve.mean[-1] - gain, sizes > curve.sizes[-1]
        margin = self._between(np.minimum(sizes, curve.sizes[-1]), curve.margin())
        low = estimate - np.hypot(margin, beyond * (most - gain))
        high = estimate + np.hypot(margin, beyond * (gain - least))
        return Band(*np.clip([low, estimate, high], *range_of(self.metric)))

    def excesses(self, *, simultaneous: bool = False) -> Band:
        """How far the curve is above its asymptote, at `sizes`."""
        gains, drops = np.array(self.gains(self.sizes)), np.array(self.gains(np.array([np.inf])))
        excesses, measured = drops - gains, slice(len(self.curve.sizes))
        # Beyond the largest size, the drop and the gain come from one law, and vary together.
        # Before it the gain is measured, so their two margins add in quadrature.
        margin = (gains[2] - gains[1])[measured]
        if simultaneous:
            covariance = self.curve.from_last @ self.curve.covariance @ self.curve.from_last.T
            covariance += np.diag(np.maximum(-np.diag(covariance), 0))  # rounding may cross 0
            margin = replace(self.curve, covariance=covariance).simultaneous_margin()
        for end, sign in (0, -1), (2, 1):
            both = np.hypot(margin, drops[end] - drops[1])
            excesses[end, measured] = excesses[1, measured] + sign * both
        low, high = excesses.min(axis=0), excesses.max(axis=0)
        if self.law:
            beyond = slice(measured.stop, None)
            high[beyond] = np.maximum(high[beyond], self.law.slowest_excess(self.sizes[beyond]))
        return Band(low, excesses[1], high)

    def _between(self, sizes: Floats, values: Floats) -> Floats:
        return np.interp(np.log(sizes), np.log(self.curve.sizes), values, np.nan, np.nan)


def extend_curve(measurements: Measurements, model: str) -> ExtendedCurve:
    """One model's curve, with a law for larger sizes if there are enough sizes and repeats."""
    curve, metric = model_curve(measurements, model), measurements.metric
    if len(curve.sizes) < FEWEST_SIZES or curve.sizes[-1] < 2 * curve.sizes[0]:
        return ExtendedCurve(curve, metric, why_no_law="too few sizes")
    if np.isnan(curve.freedom[window_of(curve.sizes) > 0]).any():
        return ExtendedCurve(curve, metric, why_no_law="one repeat")
    points = [measurements.points[model, m] for m in sizes_of(measurements, model)]
    train = np.array([point.train_errors.mean() for point in points])
    return ExtendedCurve(curve, metric, fit_law(curve, train, points[-1].features, measurements))
