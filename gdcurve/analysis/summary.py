"""Where one model's curve ends, and how many rows it needs to come near that."""

from dataclasses import dataclass, replace

import numpy as np

from gdcurve.analysis.crossing import size_reaching
from gdcurve.analysis.law import FEWEST_SIZES
from gdcurve.analysis.tail import Band, Tail
from gdcurve.analysis.uncertainty import ROUNDING, model_curve
from gdcurve.engine.measurements import Measurements

NEAR = 0.01  # of the dearest mistake: the default tolerance, where there is enough to gain
NEAR_SHARE = 0.2  # of the gain over guessing, so that near means four fifths of the way
LARGEST_NEAR_SHARE = 0.5  # whatever the user's tolerance, near the asymptote is not near guessing
WIDEST_POINT = 10  # times NEAR: an asymptote with a wider interval is given as a range alone
SHORTEST_SHARE = 0.2  # of the rows: sizes that stop short of it say nothing of the table's limit
RATE_SPAN = 32  # wide enough for a slope, and narrow enough to leave the first rows out
NO_ASYMPTOTE = {
    "too few sizes": f"it takes {FEWEST_SIZES} sizes or more, the largest twice the smallest",
    "one repeat": "there are too few repeats to measure their noise",
    "rising": "the curve is rising at its largest sizes",
    "stops short": "the sizes stop far short of the table, which --sizes auto would use",
}


@dataclass(frozen=True)
class Summary:
    model: str
    asymptote: float = np.nan
    asymptote_low: float = np.nan
    asymptote_high: float = np.nan
    converged: bool = False
    m_converged: int | None = None
    rate: float = np.nan
    rate_from: int | None = None  # the sizes that `rate` was fitted on
    rate_to: int | None = None
    state: str = "unsettled"
    m_last: int = 0  # the largest size, and the curve there
    last: float = np.nan
    last_low: float = np.nan
    last_high: float = np.nan
    m_converged_low: int | None = None
    m_converged_high: int | None = None
    rate_low: float = np.nan
    rate_high: float = np.nan
    tolerance: float = np.nan
    beats_guessing: bool = True
    recommended: bool = False


def summarise(
    measurements: Measurements, model: str, tail: Tail, tolerance: float | None
) -> Summary:
    largest, guess = tail.curve.sizes[-1], measurements.guess
    (last_low, low), (last, asymptote), (last_high, high) = tail.errors(np.array([largest, np.inf]))
    lead = model_curve(measurements, model, less_guess=True)
    beats_guessing = not guess or bool(lead.mean[-1] + lead.margin()[-1] < -ROUNDING)
    summary = Summary(
        model,
        m_last=int(largest),
        last=last,
        last_low=last_low,
        last_high=last_high,
        beats_guessing=beats_guessing,
    )
    if tail.flaw or tail.rises():
        return replace(summary, state=tail.flaw or "rising")
    if largest < SHORTEST_SHARE * measurements.rows:
        return replace(summary, state="stops short")

    near = NEAR * np.ptp(measurements.metric.costs, axis=1).max()
    (least,), (drop,), (most,) = tail.gains(np.array([np.inf]))
    # The step from the last point to the limit must be known about as well as that point.
    known_step = (most - least) / 2 <= max(tail.curve.margin()[-1], near)
    determined = known_step and high - low <= WIDEST_POINT * near
    summary = replace(
        summary,
        asymptote=asymptote if determined else np.nan,
        asymptote_low=low,
        asymptote_high=high,
        state="falling" if least > ROUNDING else "unsettled",
    )
    to_gain = guess.value - min(asymptote, last) if guess else np.inf
    if not beats_guessing:
        return replace(summary, state="guessing")
    tolerance = min(tolerance or min(near, NEAR_SHARE * to_gain), LARGEST_NEAR_SHARE * to_gain)
    excesses = tail.excesses()
    first, needed, final = (size_reaching(tolerance, tail.sizes, end) for end in excesses)
    converged = max(abs(drop), most / 2, -least / 2, measurements.one_mistake) <= tolerance
    summary = replace(
        summary,
        converged=bool(converged),
        state="converged" if converged else summary.state,
        tolerance=tolerance,
        m_converged=whole(needed) if known_step else None,
        # A curve may be near its asymptote before the first size, or only after the farthest.
        m_converged_low=None if first == tail.sizes[0] else whole(np.fmin(first, tail.sizes[-1])),
        m_converged_high=whole(final),
    )
    return _with_rate(summary, tail, excesses) if determined else summary


def whole(m: float) -> int | None:
    return None if np.isnan(m) else int(np.ceil(np.round(m, 6)))


def _with_rate(summary: Summary, tail: Tail, excesses: Band) -> Summary:
    """The log-log slope of the excess, over the largest sizes at which it is shown to be there."""
    curve = tail.curve
    low, excess, _ = np.array(excesses)[:, : len(curve.sizes)]
    clear = low > np.abs(excess) / 2 + ROUNDING
    clear &= curve.sizes >= curve.sizes[clear].max(initial=0) / RATE_SPAN
    if clear.sum() < FEWEST_SIZES:
        return summary
    logs = np.log(curve.sizes[clear])
    spacing = np.gradient(logs)
    centred = logs - np.average(logs, weights=spacing)
    slope = -spacing * centred / (spacing @ centred**2)
    drops = np.array(tail.gains(np.array([np.inf])))
    steep, rate, flat = np.log(excess[clear] + drops - drops[1]) @ slope
    change = np.zeros(len(clear))  # of the rate, with each size's mean
    change[clear] = slope / excess[clear]
    change[-1] -= change.sum()
    noise = curve.margin_of(change)
    rate_low, rate_high = rate - np.hypot(noise, flat - rate), rate + np.hypot(noise, steep - rate)
    if not rate_low > 0:
        return summary
    first, last = curve.sizes[clear][[0, -1]].astype(int).tolist()
    return replace(
        summary, rate=rate, rate_low=rate_low, rate_high=rate_high, rate_from=first, rate_to=last
    )
