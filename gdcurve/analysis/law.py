"""The power law that continues a curve beyond its largest size M.

    error(m) = error(M) - drop * (1 - (m / M) ** -exponent)

The gap between test and training error closes as the rows grow, and how fast gives the exponent.
The drop is estimated twice: from the size of that gap, and from the trend of the test error.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdcurve.analysis.uncertainty import ROUNDING, Curve
from gdcurve.arrays import Floats

FEWEST_SIZES = 4
WINDOW = 8  # the fit sees the sizes from M / WINDOW, which are six of the automatic ones
RECENCY = 3  # and weights them by this power of m, since the largest say most about what follows
USUAL_EXPONENT = 0.7  # stands in where the gap is lost in noise; regular models end at 1
EXPONENT_SPREAD = 0.3  # of real curves' exponents about that
SLOWEST = 0.6  # a gap that closes more slowly, as a memorising model's does, closes only in part
GAP_MISFIT = 0.1  # the share by which even an exactly known gap strays from a power law
EXPONENT_FACTOR = 1.5  # the interval allows an exponent this many times smaller or larger


class Weights(NamedTuple):
    """benchmarks/forecast.py fits these, and scores each table with a fit to the others."""

    drop: float = 0.36  # of gap + trend; a regular model's gap is twice its drop, which gives 1/3
    relative_error: float = 0.55  # of the estimated drop, however large the table


@dataclass(frozen=True)
class Law:
    anchor: float  # M
    exponent: float
    gap: float  # the part of test less training error at M that is closing
    trend: float  # the drop that fits the test errors alone; negative if they rise
    trend_margin: float  # of its 95% interval
    largest_gains: (
        Floats  # (3, 1): the least, expected and most gain that the metric's range allows
    )
    weights: Weights = Weights()

    def gains(self, sizes: Floats) -> Floats:
        """(3, sizes): the least, the expected and the most that the error falls from M to each."""
        misfit = self.weights.relative_error * (self.gap + abs(self.trend))
        margin = np.linalg.norm([misfit, self.gap - self.trend, self.trend_margin])
        drops = self.weights.drop * (self.gap + self.trend + np.array([[-margin], [0], [margin]]))
        # Keep the initial slope while varying the exponent, so the total drop is divided by the
        # same factor.
        factors = EXPONENT_FACTOR ** (np.sign(drops) * [[1], [0], [-1]])
        progress = 1 - (sizes / self.anchor) ** -(self.exponent * factors)
        return np.minimum(drops / factors * progress, self.largest_gains)

    def slowest_excess(self, sizes: Floats) -> Floats:
        """The most that the error may still be above its asymptote, at sizes from M on.

        Where the metric's range cuts the largest drop short, the curve may yet near it slowly.
        """
        largest_drop = self.gains(np.array([np.inf]))[2]
        return largest_drop * (sizes / self.anchor) ** -(self.exponent / EXPONENT_FACTOR)


def window_of(sizes: Floats) -> Floats:
    """Each size's share of the window's span in log m."""
    start = min(int(np.searchsorted(sizes, sizes[-1] / WINDOW)), len(sizes) - FEWEST_SIZES)
    weights = np.zeros(len(sizes))
    weights[start:] = np.gradient(np.log(sizes[start:]))
    return weights / weights.sum()


def slope_contrast(x: Floats, weights: Floats) -> Floats:
    """Its product with any y is the slope of y in x, by weighted least squares."""
    centred = x - np.average(x, weights=weights)
    return weights * centred / (weights @ centred**2)


def fit_law(curve: Curve, train: Floats, least: float, one_mistake: float) -> Law:
    """The law for a curve, given its mean training errors and the metric's least value."""
    window, relative = window_of(curve.sizes), curve.sizes / curve.sizes[-1]
    gaps = curve.mean - train
    noise = np.diag(curve.split_covariance) + one_mistake**2 + ROUNDING**2
    closing = _closing_exponent(np.log(relative), gaps, noise, window)
    exponent, weights = max(closing, SLOWEST), window * relative**RECENCY
    gap = max(weights @ gaps / (weights @ relative**-closing), 0)
    contrast = slope_contrast(relative**-exponent, weights)
    return Law(
        anchor=curve.sizes[-1],
        exponent=exponent,
        gap=gap * closing / exponent,
        trend=float(contrast @ curve.mean),
        trend_margin=float(curve.margin_of(contrast)),
        largest_gains=curve.mean[-1] - least + np.array([[0], [0], [curve.margin()[-1]]]),
    )


def _closing_exponent(logs: Floats, gaps: Floats, noise: Floats, weights: Floats) -> float:
    """Minus the slope of log gap in log m, drawn to the usual one so far as the gaps are noisy."""
    gaps = np.maximum(gaps, ROUNDING**2)
    precision = FEWEST_SIZES * weights / (noise / gaps**2 + GAP_MISFIT**2)
    centred = logs - np.average(logs, weights=precision)
    evidence = -(precision * centred) @ np.log(gaps) + USUAL_EXPONENT / EXPONENT_SPREAD**2
    exponent = evidence / (precision @ centred**2 + EXPONENT_SPREAD**-2)
    return float(np.clip(exponent, 0, 1))
