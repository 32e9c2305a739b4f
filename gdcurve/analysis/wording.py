"""Numbers and their intervals as text, for sentences and for tables."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from gdcurve.measure import Measure


def value(number: float) -> str:
    """A value of a metric, to three decimals."""
    number = _as_stored(number)
    return f"{number:z.3f}" if abs(number) < 100 else f"{number:,.0f}"


def rows(m: float) -> str:
    """An estimated size, to two significant figures."""
    return f"{float(f'{_as_stored(m):.2g}'):,.0f}"


def with_interval(estimate: Any, low: Any, high: Any, show: Callable[[float], str] = value) -> str:
    """Such as "0.12 (0.10 to 0.14)". Any of the three may be missing, and is then left out."""
    if pd.isna(low):
        interval = "" if pd.isna(high) else f"at most {show(high)}"
    else:
        interval = f"at least {show(low)}" if pd.isna(high) else f"{show(low)} to {show(high)}"
    if pd.isna(estimate) or interval == f"at most {show(estimate)}":
        return interval
    exact = interval in ("", f"{show(estimate)} to {show(estimate)}")
    return show(estimate) if exact else f"{show(estimate)} ({interval})"


def shown_level(
    measure: Measure, error: Any, low: Any, high: Any, show: Callable[[float], str] = value
) -> str:
    """A stored error and its interval as people report them, such as an AUC in place of 1 − AUC."""
    error, low, high = (None if pd.isna(end) else measure.shown(end) for end in (error, low, high))
    if measure.higher_is_better:
        low, high = high, low
    return with_interval(error, low, high, show)


def with_and(items: Sequence[str]) -> str:
    """The items as in "a, b and c"."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def _as_stored(number: float) -> float:
    """With the digits that a CSV file keeps, so that a loaded result prints as a fresh one."""
    return float(f"{number:.7g}")
