"""Finds the column of dates, years or periods, if any, that the split should follow."""

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.user.dates import moments
from gdcurve.dependence.likeness import ALIKE, Pairs, label_likeness, pairs_apart
from gdcurve.dependence.order import FAR, SERIES_SHARE, gradual_columns, rows_apart
from gdcurve.dependence.quick_model import FOLDS, affordable_rows, is_flattered
from gdcurve.dependence.sample import RowSample, Suspect, name_words
from gdcurve.sampling.folds import cuts_in_time

_TIME_WORDS = {
    *("date", "datetime", "datum", "day", "epoch", "fecha", "month", "period", "quarter", "season"),
    *("t", "time", "timestamp", "trend", "ts", "wave", "week", "year", "yr"),
}
_BIRTH_WORDS = {"birth", "birthdate", "birthday", "born", "dob"}  # these give an age, not a time
_YEARS = 1600, 2200
_FIRST_DATE = pd.Timestamp("1600").as_unit("s").timestamp()  # a clock time alone is read as earlier
_FEWEST = 5  # different times
_FEWEST_NEIGHBOURS = 20  # different times; with fewer, there are no far ones to compare with
_FILLED = 0.9  # a date with more gaps is that of an event, such as leaving, and not the row's
_RESTATES = 0.95  # the rank correlation with time of a feature such as months since signing up
_WORSE_FORWARD = 0.015  # the least rise in error that calls for a split by time


def find_time(sample: RowSample, groups: Ints | None) -> Suspect | None:
    """The finest time column along which rows are alike, or the error is worse forward."""
    names = [name for name in sample.codes if _may_be_time(sample, name, groups is not None)]

    def preference(name: str) -> tuple[int, ...]:
        return _in_file_order(sample, name), sample.codes[name].max(), name in sample.dated

    for name in sorted(names, key=preference, reverse=True):
        if _neighbours_are_alike(sample, name, groups):
            return Suspect(name, True, f"rows that are close in {name} have like labels")
        if not _is_restated(sample, name, names) and _is_worse_forward(sample, name, groups):
            reason = f"a model does worse on a later {name} than on random rows"
            # It was measured with the column, from which a model may well learn a trend.
            return Suspect(name, True, reason, stays_a_feature=name in sample.table.numeric_names)
    return None


def names_time(name: str) -> bool:
    return not _TIME_WORDS.isdisjoint(name_words(name))


def _may_be_time(sample: RowSample, name: str, grouped: bool) -> bool:
    """Dates may come in any order. So may years, unless they only number each group's rows.

    Other numbers under a name such as `time` may be durations, unless the file is in their order.
    """
    codes, dated = sample.codes[name], name in sample.dated
    if not (dated or (sample.is_number(name) and names_time(name))):
        return False
    if codes.max() + 1 < _FEWEST or np.mean(codes >= 0) < _FILLED:
        return False
    if not _BIRTH_WORDS.isdisjoint(name_words(name)):
        return False
    earliest, latest = np.nanmin(_times(sample, name)), np.nanmax(_times(sample, name))
    years = _YEARS[0] <= earliest and latest <= _YEARS[1] and not grouped
    return bool(_in_file_order(sample, name) or (latest > _FIRST_DATE if dated else years))


def _times(sample: RowSample, name: str) -> Floats:
    return moments(sample.cells[name])


def _in_file_order(sample: RowSample, name: str) -> bool:
    steps = np.diff(_times(sample, name)[np.argsort(sample.rows)])
    return not (steps < 0).any() or not (steps > 0).any()


def _neighbours_are_alike(sample: RowSample, name: str, groups: Ints | None) -> bool:
    """Whether labels are alike over short times only, or the whole table is a series."""
    table, codes, in_order = sample.table, sample.codes[name], _in_file_order(sample, name)
    if codes.max() + 1 < _FEWEST_NEIGHBOURS:
        return False
    near, far = (
        Pairs(*sample.rows[np.array(pairs_apart(codes, steps))])
        for steps in (1, max(2, round(FAR * codes.max())))
    )
    if in_order and sample.share < 1 and codes.max() > len(codes) / 2:
        near = rows_apart(table, 1)  # a sample of such fine times has few true neighbours
    if groups is not None:  # rows of one group are alike anyway
        near, far = (p.where(groups[p.first] != groups[p.second]) for p in (near, far))
    labels = label_likeness(table.labels, near)
    if labels.exceeds(ALIKE, label_likeness(table.labels, far).value):
        return True
    if not (in_order and labels.exceeds(ALIKE)):
        return False
    gradual, _ = gradual_columns(table, near)
    # The time itself may be one of those columns.
    return bool(
        gradual.sum() - (name in table.numeric_names) >= max(2, SERIES_SHARE * len(gradual))
    )


def _is_restated(sample: RowSample, name: str, times: list[str]) -> bool:
    """A day of signing up, say, beside the months since then. New rows will not be later in it."""
    features = [key for key in sample.table.numeric_names if key in sample.codes.keys() - times]
    ranks = pd.DataFrame({key: sample.codes[key] for key in (name, *features)})
    correlations = ranks.where(ranks >= 0).head(1000).corr("spearman")[name].drop(name)
    return bool((correlations.abs() >= _RESTATES).any())


def _is_worse_forward(sample: RowSample, name: str, groups: Ints | None) -> bool:
    places = np.flatnonzero(sample.codes[name] >= 0)[: affordable_rows(sample.table)]
    rows, times = sample.rows[places], _times(sample, name)[places]
    periods = np.searchsorted(cuts_in_time(times, FOLDS), times, side="right")
    trained = tested = np.ones(len(rows), bool)
    if groups is not None:  # half of them are tested, so that knowing one helps neither split
        tested = groups[rows] % 2 == 1
        trained = ~tested
    folds = [
        (trained & (periods < period), tested & (periods == period))
        for period in range(1, periods.max() + 1)
    ]
    # A column that gives the label away flatters any split, and is pointed out for that.
    leaks = sample.table.reading["gives_label_away"]
    table = sample.table.of_rows(rows).without([key for key in leaks if key != name])
    return is_flattered(table, folds, by=_WORSE_FORWARD, pool=trained)
