"""One model's asymptote, and how fast its curve approaches it."""

from dataclasses import dataclass

import numpy as np

from gdcurve.analysis.tail import FEWEST_SIZES, Tail

RATE_SPAN = 32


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
    m_last: int
    last: float
    last_low: float
    last_high: float


def summarise(tail: Tail, model: str, tolerance: float) -> Summary:
    sizes, mean = tail.curve.sizes, tail.curve.mean
    (last, asymptote), (last_low, low), (last_high, high) = tail.at(np.array([sizes[-1], np.inf]))
    converged = tail.state == "converged"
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
    )


def _rate(tail: Tail, asymptote: float) -> tuple[float, int | None, int | None]:
    """The log-log slope of the excess, over the largest sizes at which it stands out of noise."""
    sizes, excess = tail.curve.sizes, tail.curve.mean - asymptote
    covariance = tail.curve.shape_covariance
    against_last = np.diag(covariance) - 2 * covariance[-1] + covariance[-1, -1]
    clear = np.flatnonzero(
        excess > 2 * np.sqrt(np.maximum(against_last, 0) + tail.law.drop_error**2)
    )
    if len(clear) < FEWEST_SIZES:
        return np.nan, None, None
    clear = clear[sizes[clear] >= min(sizes[clear[-1]] / RATE_SPAN, sizes[clear[-FEWEST_SIZES]])]
    logs = np.log(sizes[clear])
    rate = -np.polyfit(logs, np.log(excess[clear]), 1, w=np.sqrt(np.gradient(logs)))[0]
    return (rate, int(sizes[clear[0]]), int(sizes[clear[-1]])) if rate > 0 else (np.nan, None, None)
