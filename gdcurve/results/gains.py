"""Which model a stored result expects to be best with more rows, and what it would gain."""

from math import nan
from typing import NamedTuple

import pandas as pd

from gdcurve.results.dataset import DatasetResult

Interval = tuple[float, float, float]  # an estimate and the two ends of its 95% interval


class StoredOutlook(NamedTuple):
    """What to expect with `m` training rows."""

    m: int
    model: str  # the one that would be best at that size
    error: Interval  # that model's
    gain: Interval  # over today's best model; NaN unless `m` is more rows than there are today


def outlooks(result: DatasetResult) -> list[StoredOutlook]:
    """Return what to expect at each size that has a forecast, from the smallest size up.

    Where the result does not say which model would be best, the forecast is that of today's best.
    """
    best, found = result.verdict.model, {}
    for row in result.forecast.to_dict("records"):
        if row["question"] != "forecast" or pd.isna(row["estimate"]):
            continue
        m = int(row["given"])
        if pd.notna(row.get("overall_gain")):
            gain = row["overall_gain"], row["overall_gain_low"], row["overall_gain_high"]
        elif row["model"] == best and m not in found:
            gain = row.get("gain", nan), row.get("gain_low", nan), row.get("gain_high", nan)
        else:
            continue
        if m <= result.record.rows_today:
            gain = nan, nan, nan
        found[m] = StoredOutlook(m, row["model"], (row["estimate"], row["low"], row["high"]), gain)
    return sorted(found.values())
