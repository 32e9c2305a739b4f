"""Which of two models is lower, and where that changes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from gdcurve.analysis.crossing import zeros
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


def pair_of(crossovers: Iterable[Crossover], one: str, other: str) -> Crossover:
    """The crossover of these two models, in whichever order it has them."""
    return next(pair for pair in crossovers if {pair.model_a, pair.model_b} == {one, other})


def find_crossover(difference: Curve, a: str, b: str) -> Crossover:
    """Compare two models, given the paired curve of a's error minus b's."""
    sizes, gap, margin = difference.sizes, difference.mean, difference.margin()
    apart = np.abs(gap) > ROUNDING
    found = Crossover(
        a,
        b,
        gap=gap[-1],
        gap_low=(gap - margin)[-1],
        gap_high=(gap + margin)[-1],
        m_cross_table=[np.nan, *zeros(sizes[apart], gap[apart])][-1],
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
        lower_after=a if a_leads else b,
    )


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
