"""A curve's value at any size: interpolated where it was measured, and continued beyond."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gdcurve.analysis.metrics import METRICS, Metric
from gdcurve.analysis.noise import Curve, model_curve
from gdcurve.arrays import Floats
from gdcurve.measurements import Measurements

FEWEST_SIZES = 4
LEAST_SPAN = 2.0
EXPONENTS = 2 ** np.linspace(-2, 1, 25)
USUAL_EXPONENT = 0.7
EXPONENT_SPREAD = 0.5  # of its logarithm
EFFECTIVE_POINTS = 3
WEIGHT_POWER = 1.0
WINDOW = 32
SLOW = 0.6
SETTLED_ROWS_A_FEATURE = 2
EXCESS_A_FEATURE = 1.5
Z = 1.96

State = Literal["too few sizes", "one repeat", "rising", "falling", "level", "converged"]


class Band(NamedTuple):
    estimate: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class PowerLaw:
    """level - drop * (1 - (m / largest size) ** -exponent)."""

    level: float
    drop: float
    drop_error: float
    exponent: float


@dataclass(frozen=True, eq=False)
class Tail:
    curve: Curve
    metric: Metric
    state: State
    law: PowerLaw
    most_drop: float
    most_rise: float

    @property
    def extends(self) -> bool:
        """Whether anything can be said about sizes above the largest."""
        return self.state in ("falling", "level", "converged")

    def at(self, sizes: Floats) -> Band:
        """NaN below the smallest size, and above the largest unless the curve `extends`."""
        curve, law = self.curve, self.law
        measured = np.log(curve.sizes)
        estimate = np.interp(np.log(sizes), measured, curve.mean, left=np.nan)
        margin = np.interp(np.log(sizes), measured, curve.margin())
        covered = 1 - np.maximum(sizes / curve.sizes[-1], 1) ** -law.exponent
        fall = max(law.drop, 0) * covered
        beyond = sizes > curve.sizes[-1]
        estimate[beyond] = law.level - fall[beyond] if self.extends else np.nan
        low = estimate - np.hypot(margin, self.most_drop * covered - fall)
        high = estimate + np.hypot(margin, self.most_rise * covered + fall)
        return Band(*np.clip([estimate, low, high], self.metric.least, self.metric.most))


def fit_tail(measurements: Measurements, model: str, tolerance: float) -> Tail:
    curve, metric = model_curve(measurements, model), METRICS[measurements.metric]
    sizes = curve.sizes
    if len(sizes) < FEWEST_SIZES or sizes[-1] < LEAST_SPAN * sizes[0]:
        return Tail(curve, metric, "too few sizes", PowerLaw(np.nan, 0, 0, 1), 0, 0)
    if np.isnan(curve.variance).any():
        return Tail(curve, metric, "one repeat", PowerLaw(np.nan, 0, 0, 1), 0, 0)
    law = fit_power_law(curve)
    most_drop = max(law.drop, 0) / SLOW + Z * law.drop_error
    most_rise = max(Z * law.drop_error - law.drop, 0)
    state: State = "level"
    if abs(law.drop) <= tolerance:
        state = "converged"
    elif abs(law.drop) > Z * law.drop_error:
        state = "falling" if law.drop > 0 else "rising"
    return Tail(curve, metric, state, law, most_drop, most_rise)


def fit_power_law(curve: Curve) -> PowerLaw:
    relative = curve.sizes / curve.sizes[-1]
    weights = relative**WEIGHT_POWER * np.gradient(np.log(relative))
    weights[: min(np.searchsorted(relative, 1 / WINDOW), len(relative) - FEWEST_SIZES)] = 0
    shapes = relative ** -EXPONENTS[:, None] - 1
    above = curve.mean - curve.mean[-1]
    drops = (shapes * weights) @ above / (shapes**2 @ weights)
    misfit = (above - drops[:, None] * shapes) ** 2 @ weights
    prior = (np.log(EXPONENTS / USUAL_EXPONENT) / EXPONENT_SPREAD) ** 2
    best = np.argmin(EFFECTIVE_POINTS * np.log(misfit + 1e-300) + prior)
    contrast = shapes[best] * weights / (shapes[best] ** 2 @ weights)
    contrast[-1] -= contrast.sum()
    error = np.sqrt(max(contrast @ curve.shape_covariance @ contrast, 0))
    return PowerLaw(curve.mean[-1], drops[best], error, EXPONENTS[best])
