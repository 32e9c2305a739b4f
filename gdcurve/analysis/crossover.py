"""Which of two models is lower, and the size at which that changes."""

from dataclasses import dataclass, replace

import numpy as np

from gdcurve.analysis.crossing import zeros
from gdcurve.analysis.uncertainty import ROUNDING, Curve
from gdcurve.arrays import Floats


@dataclass(frozen=True)
class Crossover:
    """`a_lower`: a is shown to be lower at some size, and b at none. `b_lower` is its mirror."""

    model_a: str
    model_b: str
    m_cross: float = np.nan
    m_cross_low: float = np.nan
    m_cross_high: float = np.nan
    verdict: str = "unclear"
    lower_after: str | None = None  # the model that is lower after a crossing
    lead_from: int | None = None  # the first and last size at which the last lead is shown
    lead_to: int | None = None
    gap: float = np.nan  # a minus b, at the largest size
    gap_low: float = np.nan
    gap_high: float = np.nan
    m_cross_table: float = np.nan  # where the mean curves last cross on this table
    rows_ratio: float = np.nan  # b's m_converged over a's
    rows_ratio_low: float = np.nan
    rows_ratio_high: float = np.nan


def find_crossover(difference: Curve, a: str, b: str) -> Crossover:
    sizes, gap, margin = difference.sizes, difference.mean, difference.margin()
    shown = np.flatnonzero(np.abs(gap) > difference.simultaneous_margin() + ROUNDING)
    found = Crossover(a, b, gap=gap[-1], gap_low=(gap - margin)[-1], gap_high=(gap + margin)[-1])
    if len(crossings := zeros(sizes, gap)):
        found = replace(found, m_cross_table=crossings[-1])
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


def _bounds_of_unseen_crossing(
    sizes: Floats, lead: Floats, margin: Floats, first: int, last: int
) -> tuple[float, float]:
    """A crossing cannot lie inside a lead. The side on which the sign turns gets the bound."""
    if len(sizes) == 1:
        return np.nan, np.nan
    if (lead[:first] >= 0).all():
        ends = zeros(sizes[last:], (lead - margin)[last:])
        return (ends[0] if len(ends) else sizes[-1]), np.nan
    if (lead[last:] > 0).all():
        return np.nan, zeros(sizes[: first + 1], (lead - margin)[: first + 1])[-1]
    return np.nan, np.nan
