"""The power law that continues a curve beyond its largest size M.

    error(m) = error(M) - drop * (1 - (m / M) ** -exponent)

The gap between test and training error closes as the rows grow, and how fast gives the exponent.
The drop is estimated twice: from the size of that gap, and from the trend of the test error. A
model that memorises its training rows, or has more features than rows, keeps improving for longer
than either says, so its drop is larger and its exponent smaller. Near an end of the metric's range,
the law bends so as to stay inside.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import exprel

from gdcurve.analysis.uncertainty import ROUNDING, UPPER, Curve
from gdcurve.arrays import Floats
from gdcurve.engine.measurements import Measurements
from gdcurve.scoring.metrics import Metric

FEWEST_SIZES = 4
WINDOW = 8  # the fit sees the sizes from M / WINDOW, which are six of the automatic ones
RECENCY = 2  # and weights them by this power of m, since the largest say most about what follows
USUAL_EXPONENT = 0.7  # stands in where the gap is lost in noise; regular models end at 1
EXPONENT_SPREAD = 0.3  # of real curves' exponents about that
SLOWEST = 0.6  # a gap that closes more slowly, as a memorising model's does, closes only in part
GAP_MISFIT = 0.1  # the share by which even an exactly known gap strays from a power law

# The interval's constants. docs/intervals.md says on which tables they were chosen.
EXPONENT_FACTOR = 2.0  # the exponent may be this many times smaller or larger
LEAST_SHARE = 0.6  # of the fitted drop, which comes true but for noise
DROP_MISFIT = 0.15  # the share by which the drop may be larger, however large the table
MEMORISED_MISFIT = 0.75  # the further share, for a model that makes no training error
TREND_NOISE = 0.17  # the share of the trend's margin that counts as the drop's noise


class Weights(NamedTuple):
    """The drop is scale * (gap / 2 + trend), times the persistence that the other two weigh."""

    scale: float = 0.57  # in a regular model each term equals the drop, which would give 1/2
    memorising: float = 1.0
    wide: float = 2.5


@dataclass(frozen=True)
class Law:
    anchor: float  # M
    exponent: float
    gap: float  # the part of test less training error at M that is closing
    trend: float  # the drop that fits the test errors alone; negative if they rise
    trend_margin: float  # of its 95% interval
    rising: bool  # the trend is upward, and the curve is shown to end above a recent size
    memorised: float  # 1 - training error / test error at M, from 0 to 1
    wideness: float  # 1 - M / features where features outnumber rows, as words do, and else 0
    to_best: float  # from the error at M down to the metric's best value
    to_worst: float  # and up to its worst
    level_margin: float  # of the 95% interval of the error at M
    one_mistake: float  # about what one more badly predicted test row would add
    weights: Weights = Weights()

    @property
    def persistence(self) -> float:
        """How many times as far the curve goes on falling as a regular model's would."""
        return 1 + self.weights.memorising * self.memorised**2 + self.weights.wide * self.wideness

    def gains(self, sizes: Floats) -> Floats:
        """(3, sizes): the least, the expected and the most that the error falls from M to each."""
        drops = self._drops()[:, None]
        # Keep the initial slope while varying the exponent, so the total drop is divided by the
        # same factor.
        factors = EXPONENT_FACTOR ** (np.sign(drops) * [[1], [0], [-1]])
        gains = drops / factors * (1 - self._share_left(sizes, factors))
        # The error at M is itself uncertain, and so is the most that can be gained.
        most = self.to_best + self.level_margin * np.array([[-1], [0], [1]])
        return _bent(gains, np.where(gains > 0, most, self.to_worst))

    def slowest_excess(self, sizes: Floats) -> Floats:
        """The most that the error may still be above its asymptote, at sizes from M on.

        Where the metric's range cuts the largest drop short, the curve may yet near it slowly.
        """
        largest_drop = self.gains(np.array([np.inf]))[2]
        return largest_drop * self._share_left(sizes, 1 / EXPONENT_FACTOR)

    def _share_left(self, sizes: Floats, factors: Floats | float) -> Floats:
        """The share of the drop that is still to come, with the exponent times `factors`."""
        return (sizes / self.anchor) ** -(factors * self.exponent / np.sqrt(self.persistence))

    def _drops(self) -> Floats:
        """The least, the expected and the largest drop."""
        scale = self.weights.scale * self.persistence
        from_gap, from_trend = scale * self.gap / 2, scale * self.trend
        fitted, noise = from_gap + from_trend, TREND_NOISE * self.trend_margin
        expected = fitted if self.rising else max(fitted, 0)
        misfit = expected * (DROP_MISFIT + MEMORISED_MISFIT * self.memorised)
        most = expected + np.linalg.norm([misfit, noise, from_gap - from_trend])
        # A gap that closes promises nothing unless the test error falls with it.
        least = min(LEAST_SHARE * fitted, 2 * from_trend) - noise
        if least < self.one_mistake:
            least = min(least, 0)  # the table is too coarse to show so small a fall
        return np.array([least, expected, most])


def _bent(gains: Floats, limits: Floats) -> Floats:
    """limit * (1 - exp(-gain / limit)), in size: a small gain as it is, and none over its limit."""
    return gains * exprel(-np.abs(gains) / np.maximum(limits, ROUNDING))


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


def fit_law(curve: Curve, train: Floats, features: int, measurements: Measurements) -> Law:
    """The law for one model's curve, given its mean training error at each size."""
    window, relative = window_of(curve.sizes), curve.sizes / curve.sizes[-1]
    gaps = curve.mean - train
    noise = np.diag(curve.split_covariance) + measurements.one_mistake**2 + ROUNDING**2
    closing = _closing_exponent(np.log(relative), gaps, noise, window)
    exponent, weights = max(closing, SLOWEST), window * relative**RECENCY
    gap = max(weights @ gaps / (weights @ relative**-closing), 0)
    contrast = slope_contrast(relative**-exponent, weights)
    trend = float(contrast @ curve.mean)
    best, worst = range_of(measurements.metric)
    return Law(
        anchor=curve.sizes[-1],
        exponent=exponent,
        gap=gap * closing / exponent,
        trend=trend,
        trend_margin=float(curve.margin_of(contrast)),
        rising=trend < 0 and _ends_above_a_recent_size(curve),
        memorised=min(gap / max(curve.mean[-1] - best, ROUNDING), 1),
        wideness=1 - curve.sizes[-1] / max(features, curve.sizes[-1]),
        to_best=curve.mean[-1] - best,
        to_worst=worst - curve.mean[-1],
        level_margin=curve.margin()[-1],
        one_mistake=measurements.one_mistake,
    )


def range_of(metric: Metric) -> tuple[float, float]:
    """The best and the worst value that the metric can take. A mean cost lies among the costs."""
    if np.isinf(metric.measure.least):
        return metric.costs.min(), metric.costs.max()
    return metric.measure.least, metric.measure.most


def _ends_above_a_recent_size(curve: Curve) -> bool:
    rises = curve.from_last[window_of(curve.sizes) > 0][:-1]
    margins = curve.margin_of(rises, 1 - (1 - UPPER) / len(rises))  # Bonferroni's
    return bool((rises @ curve.mean > margins + ROUNDING).any())


def _closing_exponent(logs: Floats, gaps: Floats, noise: Floats, weights: Floats) -> float:
    """Minus the slope of log gap in log m, drawn to the usual one so far as the gaps are noisy."""
    gaps = np.maximum(gaps, ROUNDING**2)
    precision = FEWEST_SIZES * weights / (noise / gaps**2 + GAP_MISFIT**2)
    centred = logs - np.average(logs, weights=precision)
    evidence = -(precision * centred) @ np.log(gaps) + USUAL_EXPONENT / EXPONENT_SPREAD**2
    exponent = evidence / (precision @ centred**2 + EXPONENT_SPREAD**-2)
    return float(np.clip(exponent, 0, 1))
