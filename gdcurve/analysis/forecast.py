"""The error at a given size and what it gains on today's, and the size that reaches an error."""

from dataclasses import dataclass

import numpy as np

from gdcurve.analysis.crossing import size_reaching
from gdcurve.analysis.summary import NO_ASYMPTOTE, Summary
from gdcurve.analysis.tail import FARTHEST, Tail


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
    gain: float = np.nan  # the error with all of today's rows, less that at `given` rows
    gain_low: float = np.nan
    gain_high: float = np.nan


def error_at(tail: Tail, summary: Summary, m: int, today: int) -> Forecast:
    sizes = tail.curve.sizes
    if m < sizes[0]:
        reason = f"the smallest size measured is {sizes[0]:,.0f}"
    elif m > sizes[-1] and tail.flaw:
        reason = NO_ASYMPTOTE[tail.flaw]
    elif m > FARTHEST * sizes[-1] and not summary.converged:
        reason = f"that is over {FARTHEST} times the largest size, and the curve has not settled"
    else:
        (low,), (estimate,), (high,) = tail.errors(np.array([m], float))
        then, now = np.array(tail.gains(np.array([m, max(today, sizes[-1])], float))).T
        # Two sizes beyond the largest share one law. A measured size errs apart from it.
        ends = then - (now if m > sizes[-1] else now[::-1])
        gain = ends[1], ends.min(), ends.max()
        return Forecast(summary.model, "forecast", m, estimate, low, high, None, *gain)
    return Forecast(summary.model, "forecast", m, reason=reason)


def size_for(tail: Tail, summary: Summary, target: float) -> Forecast:
    reached = [size_reaching(target, tail.sizes, errors) for errors in tail.errors(tail.sizes)]
    low, estimate, high = np.ceil(np.round(reached, 6))
    if not np.isnan(estimate):
        reason = None
    elif tail.flaw:
        reason, low = f"the curve ends above it, and {NO_ASYMPTOTE[tail.flaw]}", np.nan
    elif not np.isnan(low):
        reason = "the curve is not expected to get there, though it might"
    else:
        reason = f"it is out of reach, even at {FARTHEST} times the largest size"
    return Forecast(summary.model, "target-error", target, estimate, low, high, reason)
