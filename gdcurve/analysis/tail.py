"""A curve's value at any size: interpolated where it was measured, and continued beyond."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gdcurve.analysis.power_law import FEWEST_SIZES, PowerLaw, fit_power_law
from gdcurve.analysis.uncertainty import ROUNDING, Curve, model_curve
from gdcurve.arrays import Floats
from gdcurve.engine.measurements import Measurements
from gdcurve.scoring.metrics import Metric

DOUBT = 2.5  # standard errors of the drop, which leave out the training rows' part
SETTLED_ROWS_A_FEATURE = 3
SETTLED_SEPARABLE_SHARE = 0.05
EXCESS_A_FEATURE = 1.5  # a linear model's excess is about this * features / m of its error

State = Literal["converged", "falling", "unsettled", "rising", "too few sizes", "one repeat"]
NO_EXTENSION = {
    "too few sizes": f"it takes {FEWEST_SIZES} sizes or more, the largest twice the smallest",
    "one repeat": "one repeat gives no measure of the noise",
    "rising": "the curve is rising at its largest sizes",
}


class Band(NamedTuple):
    estimate: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Extension:
    """How far a curve is expected to fall after its largest size, and how far it might move."""

    law: PowerLaw
    drop: float
    most_drop: float
    most_rise: float


@dataclass(frozen=True, eq=False)
class Tail:
    curve: Curve
    metric: Metric
    state: State
    extension: Extension | None = None  # NO_EXTENSION says why there is none

    def at(self, sizes: Floats) -> Band:
        """With 95% intervals. NaN at sizes about which nothing can be said."""
        logs, measured = np.log(sizes), np.log(self.curve.sizes)
        estimate = np.interp(logs, measured, self.curve.mean, left=np.nan, right=np.nan)
        below = np.interp(logs, measured, self.curve.margin())
        above = below.copy()
        if extension := self.extension:
            beyond = sizes > extension.law.anchor
            progress = extension.law.progress(sizes[beyond])
            estimate[beyond] = extension.law.level - extension.drop * progress
            further = (extension.most_drop - extension.drop) * progress
            below[beyond] = np.hypot(below[beyond], further)
            above[beyond] = np.hypot(above[beyond], extension.most_rise * progress)
            above[beyond] += extension.drop * progress  # it may fall no further at all
        band = [estimate, estimate - below, estimate + above]
        return Band(*np.clip(band, self.metric.least, self.metric.most))


def fit_tail(measurements: Measurements, model: str, tolerance: float) -> Tail:
    curve, metric = model_curve(measurements, model), measurements.metric
    if len(curve.sizes) < FEWEST_SIZES or curve.sizes[-1] < 2 * curve.sizes[0]:
        return Tail(curve, metric, "too few sizes")
    if np.isnan(curve.variance).any():
        return Tail(curve, metric, "one repeat")

    law = fit_power_law(curve, measurements.features, metric.least)
    doubt = DOUBT * law.drop_error + ROUNDING
    if law.drop < -doubt and _has_risen(curve, tolerance):
        return Tail(curve, metric, "rising")

    # Only the part of the drop that stands out of its own noise is expected.
    drop = law.drop - law.drop_error**2 / law.drop if law.drop > law.drop_error else 0.0
    slow_drop = law.drop * law.stretch
    room = law.level - metric.least
    most_drop = min(max(slow_drop, 0) + doubt, room)
    most_rise = max(doubt - slow_drop, 0)
    unseen = min(EXCESS_A_FEATURE * measurements.features / law.anchor, 1) * abs(law.level)
    converged = (
        abs(curve.mean[-1] - law.level + drop) <= tolerance
        and curve.resolution <= tolerance
        and max(most_drop, most_rise) <= 2 * tolerance
        and (unseen <= tolerance or not _may_be_a_false_plateau(measurements, model))
    )
    state: State = "converged"
    if not converged:
        state = "falling" if law.drop > doubt else "unsettled"
        most_drop = max(most_drop, unseen)
    return Tail(curve, metric, state, Extension(law, drop, most_drop, most_rise))


def _has_risen(curve: Curve, tolerance: float) -> bool:
    """Above its start, or far above its lowest point. A table's own quirks cause small rises."""
    mean, margin = curve.mean, curve.margin()
    over_start = mean[-1] - mean[0] > max(margin[-1], tolerance)
    return over_start or mean[-1] - margin[-1] > (mean + margin).min() + tolerance


def _may_be_a_false_plateau(measurements: Measurements, model: str) -> bool:
    """A curve can pause, or rise, where training sets stop being separable, and then fall again."""
    largest = measurements.sizes[-1]
    return largest < SETTLED_ROWS_A_FEATURE * measurements.features or any(
        (measurements.points[model, m].separable or 0) > SETTLED_SEPARABLE_SHARE
        for m in measurements.sizes
        if 2 * m >= largest
    )
