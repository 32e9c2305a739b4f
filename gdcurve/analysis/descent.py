"""`m_90`: the size at which a mean curve has made 90% of its improvement, on this table.

The improvement runs from a blind guess among the classes to the curve's own last error. It needs no
extrapolation, so even a small table has it.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from gdcurve.analysis.crossing import size_reaching
from gdcurve.analysis.uncertainty import Curve, model_curve
from gdcurve.engine.measurements import Measurements

SHARE = 0.9  # of the way down
# A curve is still falling if its last doubling of the rows covered more than this share of the way.
# If the excess error goes as 1 / m, as much again is left, and `m_90` is a sixth too small.
STILL_FALLING = 0.02


@dataclass(frozen=True)
class Descent:
    """One model's columns of summary.csv."""

    model: str
    m_90: int | None = None
    m_90_is_lower_bound: bool = False  # the curve is still falling, so the whole way is longer


def find_descents(measurements: Measurements) -> list[Descent]:
    """Return each model's descent, which is empty if it ends no better than the best guess."""
    classes = measurements.classes
    equal_shares = np.full(classes, 1 / classes)
    blind = equal_shares @ measurements.metric.guess_losses(equal_shares)
    guess = measurements.guess.value if measurements.guess else blind
    curves = {model: model_curve(measurements, model) for model in measurements.models}
    return [
        _descent(model, curve, blind, classes) if curve.mean[-1] < guess else Descent(model)
        for model, curve in curves.items()
    ]


def _descent(model: str, curve: Curve, blind: float, fewest_rows: int) -> Descent:
    """Return the descent of `curve` from the error `blind`.

    There is no `m_90` if the curve ends no lower than that, or the sizes start too late for it.
    """
    way = blind - curve.mean[-1]
    level = blind - SHARE * way
    starts_too_late = curve.sizes[0] > fewest_rows and (curve.mean <= level).all()
    if way <= 0 or starts_too_late:
        return Descent(model)
    m_90 = ceil(size_reaching(level, curve.sizes, curve.mean))
    return Descent(model, m_90, _is_falling(curve, STILL_FALLING * way))


def _is_falling(curve: Curve, least: float) -> bool:
    """Whether the last doubling lowered the curve by more than `least` and the splits' noise."""
    logs, each_size = np.log(curve.sizes), np.eye(len(curve.sizes))
    at_half = np.array([np.interp(logs[-1] - np.log(2), logs, weights) for weights in each_size])
    contrast = at_half - each_size[-1]
    noise = np.sqrt(abs(contrast @ curve.split_covariance @ contrast))
    return bool(contrast @ curve.mean > max(least, 2 * noise))


def stored_descents(summary: pd.DataFrame) -> list[Descent]:
    """Return the descents in a result's summary that have an `m_90`. Older formats have none."""
    return [
        Descent(row["model"], int(row["m_90"]), bool(row["m_90_is_lower_bound"]))
        for row in summary.to_dict("records")
        if pd.notna(row.get("m_90"))
    ]
