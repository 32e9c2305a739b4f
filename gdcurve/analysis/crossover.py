"""Which of two models is lower, where that changes, and which converges sooner."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from gdcurve.analysis.crossing import zeros
from gdcurve.analysis.summary import Summary
from gdcurve.analysis.uncertainty import ROUNDING, Curve
from gdcurve.arrays import Floats, Ints


@dataclass(frozen=True)
class Crossover:
    """The comparison of two models' curves, which is one row of crossover.csv.

    A model leads at a size where its error is significantly lower. The verdict is `a_lower` if only
    a ever leads, `b_lower` if only b does, `crosses` if both do, and `unclear` if neither does.
    """

    model_a: str
    model_b: str
    m_cross: float = np.nan
    m_cross_low: float = np.nan
    m_cross_high: float = np.nan
    verdict: str = "unclear"
    lower_after: str | None = None  # the model that is lower after a crossing
    lead_from: int | None = None  # the first and last size of the final lead
    lead_to: int | None = None
    gap: float = np.nan  # a minus b, at the largest size
    gap_low: float = np.nan
    gap_high: float = np.nan
    m_cross_table: float = np.nan  # where the mean curves last cross on this table
    rows_ratio: float = np.nan  # b's m_converged over a's
    rows_ratio_low: float = np.nan
    rows_ratio_high: float = np.nan

    @property
    def too_close_to_call(self) -> bool:
        """Whether neither model is shown to be the lower at the largest size."""
        return not (self.gap_low > 0 or self.gap_high < 0)


def pair_of(crossovers: Iterable[Crossover], one: str, other: str) -> Crossover:
    """The crossover of these two models, in whichever order it has them."""
    return next(pair for pair in crossovers if {pair.model_a, pair.model_b} == {one, other})


def find_crossover(difference: Curve, a: Summary, b: Summary) -> Crossover:
    """Compare two models, given their summaries and the paired curve of a's error minus b's."""
    sizes, gap, margin = difference.sizes, difference.mean, difference.margin()
    ratio, ratio_low, ratio_high = rows_ratio(a, b)
    apart = np.abs(gap) > ROUNDING
    found = Crossover(
        a.model,
        b.model,
        gap=gap[-1],
        gap_low=(gap - margin)[-1],
        gap_high=(gap + margin)[-1],
        m_cross_table=[np.nan, *zeros(sizes[apart], gap[apart])][-1],
        rows_ratio=ratio,
        rows_ratio_low=ratio_low,
        rows_ratio_high=ratio_high,
    )
    shown = _shown_leads(difference)
    if not len(shown):
        return found

    a_leads = gap[shown[-1]] < 0
    lead = -gap if a_leads else gap  # of the model that was last shown to be lower
    behind = shown[lead[shown] < 0]
    ahead = shown[shown > behind[-1]] if len(behind) else shown
    found = replace(found, lead_from=int(sizes[ahead[0]]), lead_to=int(sizes[ahead[-1]]))
    if not len(behind):
        low, high = _bounds_of_unseen_crossing(sizes, lead, margin, ahead[0], ahead[-1])
        verdict = "a_lower" if a_leads else "b_lower"
        return replace(found, m_cross_low=low, m_cross_high=high, verdict=verdict)

    between = slice(behind[-1], ahead[0] + 1)
    return replace(
        found,
        m_cross=zeros(sizes[between], lead[between])[-1],
        m_cross_low=zeros(sizes[between], (lead + margin)[between])[0],
        m_cross_high=zeros(sizes[between], (lead - margin)[between])[-1],
        verdict="crosses",
        lower_after=a.model if a_leads else b.model,
    )


def rows_ratio(a: Summary, b: Summary) -> tuple[float, float, float]:
    """Return b's rows to converge over a's, and the two ends of its interval.

    All three are NaN if the models' tolerances differ, since their rows then mean different things.
    """
    if a.tolerance != b.tolerance:
        return np.nan, np.nan, np.nan
    (a_low, a_rows, a_high), (b_low, b_rows, b_high) = np.log(
        np.array([(s.m_converged_low, s.m_converged, s.m_converged_high) for s in (a, b)], float)
    )
    if np.isnan(ratio := b_rows - a_rows):
        return np.nan, np.exp(b_low - a_high), np.exp(b_high - a_low)
    # Zou and Donner's rule for asymmetric intervals. Positive correlation makes it conservative.
    below, above = (
        np.hypot(b_rows - b_low, a_high - a_rows),
        np.hypot(b_high - b_rows, a_rows - a_low),
    )
    return np.exp(ratio), np.exp(ratio - below), np.exp(ratio + above)


def _shown_leads(difference: Curve) -> Ints:
    """Return the indices of the sizes at which a model leads, corrected for testing many sizes."""
    gap = difference.mean
    shown = np.abs(gap) > difference.simultaneous_margin() + ROUNDING
    if len(signs := np.unique(np.sign(gap[shown]))) == 1 and not shown.all():
        # Only one model leads so far. Test the remaining sizes, one-sided, for a lead of the other.
        shown |= -signs * gap > difference.simultaneous_margin(one_sided_at=~shown) + ROUNDING
    return np.flatnonzero(shown)


def _bounds_of_unseen_crossing(
    sizes: Floats, lead: Floats, margin: Floats, first: int, last: int
) -> tuple[float, float]:
    """Return a lower and an upper bound, or NaN, on a crossing when only one model ever leads.

    It leads from index `first` to `last`, so a crossing can only lie outside those sizes. If its
    mean is never behind before them, the crossing is later. If it stays ahead after them, earlier.
    """
    if len(sizes) == 1:
        return np.nan, np.nan
    if (lead[:first] >= 0).all():
        ends = zeros(sizes[last:], (lead - margin)[last:])
        return (ends[0] if len(ends) else sizes[-1]), np.nan
    if (lead[last:] > 0).all():
        return np.nan, zeros(sizes[: first + 1], (lead - margin)[: first + 1])[-1]
    return np.nan, np.nan
