"""What some columns are worth: the paired difference between models that get other columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdcurve.analysis.extended import ExtendedCurve
from gdcurve.analysis.summary import Summary
from gdcurve.analysis.uncertainty import paired_curve
from gdcurve.engine.measurements import Measurements


class Lead(NamedTuple):
    """By how much one model's error is lower than another's, with its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Worth:
    model: str
    rival: str
    extra_columns: tuple[str, ...]  # if `model` gets all of the rival's columns, and these too
    today: Lead  # at the largest size
    later: Lead | None  # at the size that was asked for, if both curves can be continued


def worth_of_columns(
    measurements: Measurements,
    extensions: Mapping[str, ExtendedCurve],
    summaries: Mapping[str, Summary],
    left_out: Mapping[str, frozenset[str]],
    later_size: int,
) -> list[Worth]:
    """The first model's set of columns against each other set, each with its best model.

    `left_out` gives the columns that each model did not get.
    """
    left_out = {model: left_out.get(model, frozenset()) for model in summaries}
    best_with: dict[frozenset[str], str] = {}
    for model, columns in left_out.items():
        if summaries[model].last < summaries[best_with.setdefault(columns, model)].last:
            best_with[columns] = model
    first, *others = best_with.values()
    found = []
    for model in others:
        # The one with more columns comes first, or else the better one.
        if left_out[model] < left_out[first] or left_out[first] < left_out[model]:
            a, b = sorted([first, model], key=lambda name: len(left_out[name]))
            extra = tuple(sorted(left_out[b] - left_out[a]))
        else:
            (a, b), extra = sorted([first, model], key=lambda name: summaries[name].last), ()
        difference = paired_curve(measurements, b, a)
        lead, margin = difference.mean[-1], difference.margin()[-1]
        today = Lead(lead, lead - margin, lead + margin)
        found.append(
            Worth(a, b, extra, today, _later(today, extensions[a], extensions[b], later_size))
        )
    return found


def _later(today: Lead, own: ExtendedCurve, rival: ExtendedCurve, m: int) -> Lead | None:
    """Today's lead, plus the difference of the two gains. Their margins add in quadrature."""
    (least, gain, most), (rival_least, rival_gain, rival_most) = (
        np.ravel(curve.gains(np.array([m], float))) for curve in (own, rival)
    )
    lead, margin = today.estimate + gain - rival_gain, today.high - today.estimate
    below = np.linalg.norm([margin, gain - least, rival_most - rival_gain])
    above = np.linalg.norm([margin, most - gain, rival_gain - rival_least])
    return None if np.isnan(lead) else Lead(lead, lead - below, lead + above)
