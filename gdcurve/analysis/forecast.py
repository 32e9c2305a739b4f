"""The error at a given size, and the size that reaches a given error."""

from dataclasses import dataclass

import numpy as np

from gdcurve.analysis.crossing import zeros
from gdcurve.analysis.tail import NO_EXTENSION, Tail
from gdcurve.arrays import Floats

FARTHEST = 100  # times the largest size


@dataclass(frozen=True)
class Forecast:
    """`reason` says why there is no estimate."""

    model: str
    question: str  # "forecast" or "target-error"
    given: float
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan
    reason: str | None = None
    gain: float = np.nan
    gain_low: float = np.nan
    gain_high: float = np.nan


def error_at(tail: Tail, model: str, m: int) -> Forecast:
    sizes = tail.curve.sizes
    if m < sizes[0]:
        reason = f"the smallest size measured is {sizes[0]:,.0f}"
    elif m > sizes[-1] and not tail.extension:
        reason = NO_EXTENSION[tail.state]
    elif m > FARTHEST * sizes[-1] and tail.state != "converged":
        reason = f"that is over {FARTHEST} times the largest size, and the curve has not settled"
    else:
        (estimate,), (low,), (high,) = tail.at(np.array([m], float))
        now = tail.curve.mean[-1]
        gains = now - estimate, now - high, now - low
        return Forecast(model, "forecast", m, estimate, low, high, None, *gains)
    return Forecast(model, "forecast", m, reason=reason)


def size_for(tail: Tail, model: str, target: float) -> Forecast:
    sizes = tail.curve.sizes
    if tail.extension:
        sizes = np.append(sizes, sizes[-1] * np.geomspace(1, FARTHEST, 100)[1:])
    band = tail.at(sizes)
    estimate, low, high = (_size_from_which_below(sizes, values, target) for values in band)
    if not np.isnan(estimate):
        reason = None
    elif not tail.extension:
        reason, low = f"the curve ends above it, and {NO_EXTENSION[tail.state]}", np.nan
    elif not np.isnan(low):
        reason = "the curve is not expected to get there, though it might"
    else:
        reason = f"it is out of reach, even at {FARTHEST} times the largest size"
    return Forecast(model, "target-error", target, estimate, low, high, reason)


def _size_from_which_below(sizes: Floats, values: Floats, target: float) -> float:
    if not values[-1] <= target:
        return np.nan
    crossings = zeros(sizes, values - target)
    return np.ceil(crossings[-1].round(6)) if len(crossings) else sizes[0]
