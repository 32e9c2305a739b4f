"""The power law that continues a curve beyond its largest size M.

    error(m) = error(M) - drop * (1 - (m / M) ** -exponent)

The gap between test and training error closes as the rows grow, and its pace gives the exponent.
The gap's size and the curve's own fall each estimate the drop.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdcurve.analysis.uncertainty import ROUNDING, Curve
from gdcurve.arrays import Floats

FEWEST_SIZES = 4
WINDOW = 8  # the fit sees the sizes from M / WINDOW, which are six of the automatic ones
USUAL_EXPONENT = 0.7  # stands in where the gap is lost in noise; regular models end at 1
EXPONENT_SPREAD = 0.3  # of real curves' exponents about that
EXPONENT_RANGE = 0.05, 1.0  # above 0, so that the drop is finite; no regular model beats 1
GAP_MISFIT = 0.1  # the share by which even an exactly known gap strays from a power law
PACE_DOUBT = 1.5  # the interval allows an exponent this many times smaller or larger


class Weights(NamedTuple):
    """benchmarks/forecast.py fits these, and scores each table with a fit to the others."""

    gap: float = 0.33  # in the drop
    fall: float = 0.42
    doubt: float = 0.3  # the share of the drop that is in doubt, however large the table


FITTED = Weights()


@dataclass(frozen=True)
class Law:
    anchor: float  # M
    exponent: float
    gap: float  # test less training error at M, smoothed
    fall: float  # the drop that fits the test errors alone; negative if they rise
    fall_margin: float  # of its 95% interval
    room: float  # from the error at M down to the metric's least value
    weights: Weights = FITTED

    def gains(self, sizes: Floats) -> Floats:
        """(3, sizes): the least, the expected and the most that the error falls from M to each."""
        from_gap, from_fall = self.weights.gap * self.gap, self.weights.fall * self.fall
        drop = from_gap + from_fall
        doubt = np.hypot(
            self.weights.doubt * (from_gap + abs(from_fall)), self.weights.fall * self.fall_margin
        )
        drops = drop + np.array([[-doubt], [0], [doubt]])
        # As steep a start at another pace ends that much nearer or farther.
        paces = PACE_DOUBT ** (np.sign(drops) * [[1], [0], [-1]])
        progress = 1 - (sizes / self.anchor) ** -(self.exponent * paces)
        return np.minimum(drops / paces * progress, self.room * progress**0)


def window_of(sizes: Floats) -> Floats:
    """Each size's weight in the fit: its share of the window's span in log m."""
    start = min(int(np.searchsorted(sizes, sizes[-1] / WINDOW)), len(sizes) - FEWEST_SIZES)
    weights = np.zeros(len(sizes))
    weights[start:] = np.gradient(np.log(sizes[start:]))
    return weights / weights.sum()


def fit_law(curve: Curve, train: Floats, least: float, one_mistake: float) -> Law:
    """`train` is the mean training error at each size."""
    weights, relative = window_of(curve.sizes), curve.sizes / curve.sizes[-1]
    gaps = curve.mean - train
    noise = np.diag(curve.split_covariance) + one_mistake**2 + ROUNDING**2
    exponent = _closing_exponent(np.log(relative), gaps, noise, weights)
    shape = relative**-exponent
    weights = weights * relative  # the largest sizes say most about what follows them
    centred = shape - np.average(shape, weights=weights)
    contrast = weights * centred / (weights @ centred**2)
    return Law(
        anchor=curve.sizes[-1],
        exponent=exponent,
        gap=max(weights @ gaps / (weights @ shape), 0),
        fall=contrast @ curve.mean,
        fall_margin=float(curve.margin_of(contrast)),
        room=curve.mean[-1] - least,
    )


def _closing_exponent(logs: Floats, gaps: Floats, noise: Floats, weights: Floats) -> float:
    """Minus the slope of log gap in log m, drawn to the usual one so far as the gaps are noisy."""
    gaps = np.maximum(gaps, ROUNDING**2)
    precision = FEWEST_SIZES * weights / (noise / gaps**2 + GAP_MISFIT**2)
    centred = logs - np.average(logs, weights=precision)
    evidence = -(precision * centred) @ np.log(gaps) + USUAL_EXPONENT / EXPONENT_SPREAD**2
    exponent = evidence / (precision @ centred**2 + EXPONENT_SPREAD**-2)
    return float(np.clip(exponent, *EXPONENT_RANGE))
