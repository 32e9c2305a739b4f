"""Where each model's curve ends, and how many rows it needs to come near that."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from gdcurve.analysis.crossing import size_reaching
from gdcurve.analysis.extended import ExtendedCurve
from gdcurve.analysis.law import FEWEST_SIZES
from gdcurve.analysis.uncertainty import ROUNDING, model_curve, paired_curve
from gdcurve.engine.measurements import Measurements

NEAR = 0.01  # of the dearest mistake: the default tolerance, where there is enough to gain
NEAR_SHARE = 0.2  # of the gain over guessing, so that near means four fifths of the way
LARGEST_NEAR_SHARE = 0.5  # whatever the user's tolerance, near the asymptote is not near guessing
WIDEST_POINT = 10  # times NEAR: an asymptote with a wider interval is given as a range alone
SHORTEST_SHARE = 0.2  # of the rows: sizes that stop short of it say nothing of the table's limit
LIMIT = np.array([np.inf])
NO_ASYMPTOTE = {
    "too few sizes": f"it takes {FEWEST_SIZES} sizes or more, the largest twice the smallest",
    "one repeat": "there are too few repeats to measure their noise",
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
    state: str = "unsettled"
    m_last: int = 0  # the largest size, and the curve there
    last: float = np.nan
    last_low: float = np.nan
    last_high: float = np.nan
    m_converged_low: int | None = None
    m_converged_high: int | None = None
    tolerance: float = np.nan
    beats_guessing: bool = True
    recommended: bool = False


def summarise(
    measurements: Measurements,
    extensions: Mapping[str, ExtendedCurve],
    tolerance: float | None,
    uncalibrated: Collection[str] = (),
) -> dict[str, Summary]:
    """Each model's row of summary.csv. Without a `tolerance`, one is chosen for the table.

    An `uncalibrated` model is not recommended over another that is too close to call.
    """
    near = NEAR * measurements.metric.dearest_mistake
    ends = {
        model: _end(measurements, model, extended, near) for model, extended in extensions.items()
    }
    best = best_of(ends.values())
    if best.model in uncalibrated:
        others = (
            end for end in ends.values() if end.beats_guessing and end.model not in uncalibrated
        )
        gaps = ((end, paired_curve(measurements, end.model, best.model)) for end in others)
        best = best_of([end for end, gap in gaps if gap.mean[-1] <= gap.margin()[-1]] or [best])
    ends[best.model] = replace(best, recommended=best.beats_guessing)
    # One tolerance for the table, so that the models' rows to converge can be compared.
    tolerance = tolerance or min(near, NEAR_SHARE * _to_gain(measurements, extensions[best.model]))
    return {k: _approach(measurements, end, extensions[k], tolerance) for k, end in ends.items()}


def best_of(summaries: Iterable[Summary]) -> Summary:
    """The recommended one, or else the lowest, among those that beat guessing if any do."""
    return min(
        summaries, key=lambda each: (not each.recommended, not each.beats_guessing, each.last)
    )


def _to_gain(measurements: Measurements, extended: ExtendedCurve) -> float:
    """How far the model's asymptote is below the error of guessing."""
    guess = measurements.guess
    return guess.value - extended.errors(LIMIT).estimate[0] if guess else np.inf


def _end(measurements: Measurements, model: str, extended: ExtendedCurve, near: float) -> Summary:
    """A summary of the curve at its largest size, and in the limit."""
    largest = extended.curve.sizes[-1]
    (last_low, low), (last, asymptote), (last_high, high) = extended.errors(
        np.append(largest, LIMIT)
    )
    lead = model_curve(measurements, model, less_guess=True)
    summary = Summary(
        model,
        m_last=int(largest),
        last=last,
        last_low=last_low,
        last_high=last_high,
        beats_guessing=not measurements.guess or bool((lead.mean + lead.margin())[-1] < -ROUNDING),
    )
    if extended.law is None:
        return replace(summary, state=extended.why_no_law)
    rising = extended.law.rising
    if largest < SHORTEST_SHARE * measurements.rows:
        return replace(summary, state="rising" if rising else "stops short")

    (least,), _, (most,) = extended.gains(LIMIT)
    # An asymptote is given only if the drop to it is known about as well as the last point.
    known_step = (most - least) / 2 <= max(extended.curve.margin()[-1], near)
    determined = known_step and high - low <= WIDEST_POINT * near and not rising
    state = "falling" if least > ROUNDING else "unsettled"
    return replace(
        summary,
        asymptote=asymptote if determined else np.nan,
        asymptote_low=low,
        asymptote_high=high,
        state="rising" if rising else state if summary.beats_guessing else "guessing",
    )


def _approach(
    measurements: Measurements, summary: Summary, extended: ExtendedCurve, tolerance: float
) -> Summary:
    """Add the rows that it takes to converge, if the asymptote is better than guessing."""
    tolerance = np.minimum(tolerance, LARGEST_NEAR_SHARE * _to_gain(measurements, extended))
    if np.isnan(summary.asymptote_low) or not summary.beats_guessing or not tolerance > 0:
        return summary
    low, excess, high = extended.excesses()
    # A single size can show that the curve is still far, so that end needs a simultaneous band.
    least, _, most = extended.excesses(simultaneous=True)
    distances = np.maximum(least, -most), np.abs(excess), np.maximum(high, -low)
    first, needed, final = (size_reaching(tolerance, extended.sizes, end) for end in distances)
    at_last = len(extended.curve.sizes) - 1
    left = max(distances[1][at_last], distances[2][at_last] / 2, measurements.one_mistake)
    converged = bool(left <= tolerance) and summary.state != "rising"
    return replace(
        summary,
        converged=converged,
        state="converged" if converged else summary.state,
        tolerance=tolerance,
        m_converged=None if np.isnan(final) else rounded_up(needed),
        # A curve may be near its asymptote before the first size, or only after the farthest.
        m_converged_low=None
        if first == extended.sizes[0]
        else int(np.fmin(first, extended.sizes[-1])),
        m_converged_high=rounded_up(final),
    )


def rounded_up(m: float) -> int | None:
    """A size as a number of rows, or None for NaN."""
    return None if np.isnan(m) else int(np.ceil(np.round(m, 6)))
