"""One model's asymptote, and how fast its curve approaches it."""

from dataclasses import dataclass

import numpy as np

from gdcurve.analysis.tail import Tail
from gdcurve.analysis.uncertainty import ROUNDING

RATE_SPAN = 32
FEWEST_RATE_SIZES = 3


@dataclass(frozen=True)
class Summary:
    model: str
    asymptote: float
    asymptote_low: float
    asymptote_high: float
    converged: bool
    m_converged: int | None
    rate: float
    rate_from: int | None  # the sizes that `rate` was fitted on
    rate_to: int | None
    state: str
    m_last: int  # the largest size, and the curve there
    last: float
    last_low: float
    last_high: float
    m_converged_low: int | None = None
    m_converged_high: int | None = None
    rate_low: float = np.nan
    rate_high: float = np.nan
    tolerance: float = np.nan
    beats_guessing: bool = True
    recommended: bool = False


def summarise(tail: Tail, model: str, tolerance: float) -> Summary:
    sizes, mean = tail.curve.sizes, tail.curve.mean
    (last, asymptote), (last_low, low), (last_high, high) = tail.at(np.array([sizes[-1], np.inf]))
    converged = tail.state == "converged"
    if not converged and asymptote < last and _falls_to_the_floor(tail):
        asymptote = np.nan
    outside = np.flatnonzero(np.abs(mean[:-1] - asymptote) > tolerance)
    m_converged = int(sizes[outside[-1] + 1 if len(outside) else 0]) if converged else None
    return Summary(
        model,
        asymptote,
        low,
        high,
        converged,
        m_converged,
        *_rate(tail, asymptote),
        tail.state,
        int(sizes[-1]),
        last,
        last_low,
        last_high,
        tolerance=tolerance,
    )


def _falls_to_the_floor(tail: Tail) -> bool:
    """Then the metric's least value stopped the fit, and the data gave no estimate."""
    extension = tail.extension
    return extension is not None and extension.law.drop >= extension.law.level - tail.metric.least


def _rate(tail: Tail, asymptote: float) -> tuple[float, int | None, int | None]:
    """The log-log slope of the excess, over the largest sizes at which it stands out of noise."""
    no_rate = np.nan, None, None
    if not tail.extension:
        return no_rate
    sizes, excess = tail.curve.sizes, tail.curve.mean - asymptote
    covariance = tail.curve.shape_covariance
    against_last = np.maximum(np.diag(covariance) - 2 * covariance[-1] + covariance[-1, -1], 0)
    noise = np.sqrt(against_last + tail.extension.law.drop_error**2)
    clear = np.flatnonzero(excess > 2 * noise + ROUNDING)
    if len(clear) < FEWEST_RATE_SIZES or not (excess > 3 * noise).any():
        return no_rate
    smallest = min(sizes[clear[-1]] / RATE_SPAN, sizes[clear[-FEWEST_RATE_SIZES]])
    clear = clear[sizes[clear] >= smallest]
    logs = np.log(sizes[clear])
    logs -= logs.mean()
    rate = -np.polyfit(logs, np.log(excess[clear]), 1, w=np.sqrt(np.gradient(logs)))[0]
    return (rate, int(sizes[clear[0]]), int(sizes[clear[-1]])) if rate > ROUNDING else no_rate
