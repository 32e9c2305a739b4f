"""The error at a given size and what it gains on today's, and the size that reaches an error."""

from dataclasses import dataclass

import numpy as np

from gdcurve.analysis.crossing import size_reaching
from gdcurve.analysis.extended import FARTHEST, ExtendedCurve
from gdcurve.analysis.summary import NO_ASYMPTOTE, Summary, rounded_up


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


def error_at(extended: ExtendedCurve, summary: Summary, m: int, today: int) -> Forecast:
    """The error at m rows, and its gain on the error at `today` rows."""
    sizes = extended.curve.sizes
    if m < sizes[0]:
        reason = f"the smallest size measured is {sizes[0]:,.0f}"
    elif m > sizes[-1] and extended.why_no_law:
        reason = NO_ASYMPTOTE[extended.why_no_law]
    elif m > FARTHEST * sizes[-1] and not summary.converged:
        reason = f"that is over {FARTHEST} times the largest size, and the curve has not settled"
    else:
        (low,), (estimate,), (high,) = extended.errors(np.array([m], float))
        then, now = np.array(extended.gains(np.array([m, max(today, sizes[-1])], float))).T
        # Two sizes beyond the largest share one law, so like ends of their intervals pair up.
        # A measured size is independent of the law, so there the opposite ends pair up.
        ends = then - (now if m > sizes[-1] else now[::-1])
        gain = ends[1], ends.min(), ends.max()
        return Forecast(summary.model, "forecast", m, estimate, low, high, None, *gain)
    return Forecast(summary.model, "forecast", m, reason=reason)


def size_for(extended: ExtendedCurve, summary: Summary, target: float) -> Forecast:
    """The size from which the error stays at or below `target`."""
    sizes = extended.sizes
    reached = [rounded_up(size_reaching(target, sizes, end)) for end in extended.errors(sizes)]
    low, estimate, high = np.array(reached, float)
    if not np.isnan(estimate):
        reason = None
    elif extended.why_no_law:
        reason, low = f"the curve ends above it, and {NO_ASYMPTOTE[extended.why_no_law]}", np.nan
    elif not np.isnan(low):
        reason = "the curve is not expected to get there, though it might"
    else:
        reason = f"it is out of reach, even at {FARTHEST} times the largest size"
    return Forecast(summary.model, "target-error", target, estimate, low, high, reason)
