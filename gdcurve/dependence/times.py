"""Finds the time, if any, that the split should follow: a column, or else the rows' order."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.dependence.likeness import (
    ALIKE,
    PLAINLY_ALIKE,
    Likeness,
    Pairs,
    label_likeness,
    pairs_apart,
)
from gdcurve.dependence.quick_model import FOLDS, affordable_rows, is_flattered
from gdcurve.dependence.rules import FEWEST_VALUES, MOST_COLUMNS, NEARLY_ALL, SplitRule
from gdcurve.errors import GdcurveError
from gdcurve.reading.cells import SAMPLE
from gdcurve.reading.columns.dates import REMEDY, Date
from gdcurve.reading.dataset import Dataset
from gdcurve.reading.giveaways import giveaways
from gdcurve.reading.names import name_words
from gdcurve.reading.roles import FILE_ORDER
from gdcurve.sampling.folds import cuts_in_time, folds_of
from gdcurve.table import Table

_NAMES_TIME = re.compile(
    r"\b(?:date|datetime|datum|day|epoch|fecha|month|period|quarter|season|t|time|timestamp|trend"
    r"|ts|wave|week|year|yr)\d*\b"
)
_NAMES_BIRTH = re.compile(r"\b(?:birth\w*|born|dob)\b")  # which gives an age, and not a time
_YEARS = 1600, 2200
_SERIES_SHARE = 1 / 3  # of the numeric features, which move gradually in a series
_FADING = 0.2  # of the labels' likeness in a series, between neighbours and distant rows
_FAR = 0.05  # of the times: a slow trend has hardly moved, while a short memory has faded


def names_time(name: str) -> bool:
    return bool(_NAMES_TIME.search(name_words(name)))


def times_of(dataset: Dataset, name: str) -> Floats:
    """A number for each row that puts it in order of time, or NaN if it has none."""
    if (column := dataset.source.columns.get(name)) is None:
        return np.arange(len(dataset.table.labels), dtype=float)  # it is FILE_ORDER
    keys = dataset.keys(name)
    if isinstance(column, Date) and column.doubt and keys.isna().all():
        raise GdcurveError(
            f"The dates in {name!r} {column.doubt}. {REMEDY} Or split by row with --time none."
        )
    if getattr(keys.dtype, "ordered", False):
        return np.where(keys.isna(), np.nan, keys.cat.codes)
    keys = keys.astype(object) if keys.dtype == "category" else keys
    return pd.to_numeric(keys, errors="coerce").to_numpy(np.float64, na_value=np.nan)


def find_time(dataset: Dataset, names: list[str], groups: Ints | None) -> SplitRule | None:
    """The finest of these columns along which labels are alike, or the error is worse forward."""
    table = dataset.table
    found = {name: dataset.keys(name) for name in names if _may_be_time(dataset, name, groups)}
    finest = {name: (_is_in_order(keys), keys.nunique()) for name, keys in found.items()}
    for name in sorted(finest, key=finest.__getitem__, reverse=True):
        times = times_of(dataset, name)
        near, far = _likeness_in_time(table, times, groups)
        if near.exceeds(ALIKE, far) or (_is_in_order(found[name]) and near.exceeds(PLAINLY_ALIKE)):
            reason, sure = f"rows that are close in {name} have similar labels", True
        elif groups is None and _is_worse_forward(dataset, times):  # else new groups explain it
            reason, sure = f"a model does worse on a later {name} than on random rows", False
        else:
            continue
        gaps = np.isnan(times)
        times = np.where(gaps, np.nanmax(times), times)  # so that they are never trained on
        return SplitRule("time", (name,), times, reason, sure, int(gaps.sum()))
    return None


def find_order(dataset: Dataset) -> SplitRule | None:
    """The rows' order as the time, or else blocks of the file as groups, if neighbours are alike.

    They are alike in a file that was merely sorted too. But in a series that fades with distance,
    and the numbers move gradually too.
    """
    table, times = dataset.table, times_of(dataset, FILE_ORDER)
    near, far = _likeness_in_time(table, times, None)
    if near.exceeds(PLAINLY_ALIKE) and near.value - far >= _FADING and _moves_gradually(table):
        with suppress(GdcurveError):  # some class comes only late, as in a file sorted by class
            folds_of(table, times)
            return SplitRule(
                "time", (FILE_ORDER,), times, "neighbouring rows are alike", sure=False
            )
    if not near.exceeds(ALIKE):
        return None
    by_class = pd.Series(table.labels).groupby(table.labels)
    blocks = by_class.cumcount() * FOLDS // by_class.transform("size")
    return SplitRule("groups", (FILE_ORDER,), blocks.to_numpy(), sure=False)


def _moves_gradually(table: Table) -> bool:
    """Whether many numeric features keep changing, and yet have a rank autocorrelation over 1/2."""
    ranks = pd.DataFrame(table.numeric[:SAMPLE, :MOST_COLUMNS]).rank()
    steps = ranks.diff()
    gradual = ((steps**2).mean() < ranks.var()) & (steps.abs().median() > 0)
    return bool(gradual.mean() >= _SERIES_SHARE)


def _may_be_time(dataset: Dataset, name: str, groups: Ints | None) -> bool:
    """Dates may come in any order. So may years, unless they only number each group's rows.

    Other numbers under a name such as `time` may be durations, unless the file is in their order.
    """
    is_date = isinstance(dataset.source.columns[name], Date)
    if not (is_date or names_time(name)) or _NAMES_BIRTH.search(name_words(name)):
        return False
    keys = dataset.keys(name)
    # A date with many gaps is that of an event, such as leaving, and not the row's own.
    if keys.dtype.kind not in "iuf" or keys.notna().mean() < NEARLY_ALL:
        return False
    are_years = _YEARS[0] <= keys.min() and keys.max() <= _YEARS[1] and groups is None
    return keys.nunique() >= FEWEST_VALUES and (is_date or are_years or _is_in_order(keys))


def _is_in_order(keys: pd.Series) -> bool:
    keys = keys.dropna()
    return keys.is_monotonic_increasing or keys.is_monotonic_decreasing


def _likeness_in_time(table: Table, times: Floats, groups: Ints | None) -> tuple[Likeness, float]:
    """That of the labels of rows at neighbouring times, and that of rows at distant ones."""
    rows = np.random.default_rng(0).permutation(len(times))  # a sample would have few neighbours
    ranks = pd.factorize(times[rows], sort=True)[0]
    steps = 1, 1 + max(1, round(_FAR * ranks.max()))
    near, far = (Pairs(*rows[np.array(pairs_apart(ranks, step))]) for step in steps)
    if groups is not None:  # rows of one group are alike anyway
        near, far = (p.where(groups[p.first] != groups[p.second]) for p in (near, far))
    return label_likeness(table.labels, near), label_likeness(table.labels, far).value


def _is_worse_forward(dataset: Dataset, times: Floats) -> bool:
    with suppress(GdcurveError):  # leave out what gives the label away, unless nothing else is left
        dataset = dataset.without(giveaways(dataset.schema, dataset.source.training), "")
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(times)))
    rows = rows[: affordable_rows(dataset.table)]
    periods = np.searchsorted(cuts_in_time(times[rows], FOLDS), times[rows], side="right")
    folds = [(periods < period, periods == period) for period in range(1, periods.max() + 1)]
    return is_flattered(sample := dataset.table.of_rows(rows), sample, folds)
