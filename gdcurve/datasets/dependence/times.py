"""Finds the column of dates, if any, along which neighbouring rows are alike."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints
from gdcurve.datasets.dependence.sample import (
    ALIKE,
    Pairs,
    RowSample,
    Suspect,
    name_words,
    pairs_apart,
)
from gdcurve.datasets.user.dates import moments

_TIME_WORDS = {
    *("date", "datetime", "datum", "day", "epoch", "fecha", "month", "period", "quarter"),
    *("t", "time", "timestamp", "ts", "week", "year", "yr"),
}
_FEWEST = 20  # different times; the later half is cut into ten stretches
_FILLED = 0.9  # a date with more gaps is that of an event, such as leaving, and not the row's
_FAR = 0.05  # of the times: a slow trend has hardly moved, while a short memory has faded
_FOLLOWS = 0.5  # the likeness of a column between neighbours in time
_RESTATES = 0.95  # the same between far rows, for a column such as months since signing up
_TREND = 0.3  # the labels' likeness at which a slow trend alone changes the answer
_FIRST_DATE = pd.Timestamp("1600").as_unit("s").timestamp()  # a clock time alone is read as earlier


def find_time(sample: RowSample, features: Collection[str], groups: Ints | None) -> Suspect | None:
    found = [each for name in sample.codes if (each := _judge(sample, name, features, groups))]
    return max(found, key=lambda each: each[0])[1] if found else None


def names_time(name: str) -> bool:
    return not _TIME_WORDS.isdisjoint(name_words(name))


def _judge(
    sample: RowSample, name: str, features: Collection[str], groups: Ints | None
) -> tuple[tuple[float, ...], Suspect] | None:
    """A key that ranks the column, and the verdict."""
    codes, dated = sample.codes[name], name in sample.dated
    if not (dated or (sample.is_number(name) and names_time(name))):
        return None
    if codes.max() + 1 < _FEWEST or np.mean(codes >= 0) < _FILLED:
        return None
    times = moments(sample.cells[name])
    steps = np.diff(times[np.argsort(sample.rows)])
    in_order = not (steps < 0).any() or not (steps > 0).any()
    if not (in_order or (times > _FIRST_DATE).any()):
        return None

    def unrelated(pairs: Pairs, rows: Ints) -> Pairs:
        if groups is None:
            return pairs
        return pairs.where(groups[rows[pairs.first]] != groups[rows[pairs.second]])

    near = unrelated(pairs_apart(codes, 1), sample.rows)
    far = unrelated(pairs_apart(codes, max(2, round(_FAR * codes.max()))), sample.rows)
    closest = sample
    if in_order and sample.share < 1:  # a sample has few true neighbours, but the file has them
        closest, near = sample.with_next_rows(name)
        near = unrelated(near, closest.rows)
    labels = closest.label_likeness(near)
    if not labels.exceeds(ALIKE):
        return None
    others = [key for key in sample.codes if key in features and key != name]
    follow = closest.column_likeness(near).reindex(others) >= _FOLLOWS
    series = follow.sum() > max(1, len(others) / 2)
    restated = (sample.column_likeness(far).reindex(others) >= _RESTATES).any()
    if not ((series and (dated or in_order)) or (dated and not restated)):
        return None
    sure = (series and in_order) or labels.exceeds(ALIKE, sample.label_likeness(far).value)
    if not (sure or labels.value >= _TREND):
        return None
    reason = f"rows that are close in {name} have like labels"
    return (sure, in_order, labels.value), Suspect(name, sure, reason)
