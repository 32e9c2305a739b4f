"""Chooses the groups and the time that a split follows, from the options and from the search."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gdcurve.arrays import Bools, Ints
from gdcurve.dependence.groups import Nominee, contains, groups_matter, names_unit, nominate_groups
from gdcurve.dependence.rules import MOST_COLUMNS, SplitRule
from gdcurve.dependence.times import find_order, find_time, names_time, times_of
from gdcurve.errors import GdcurveError
from gdcurve.reading.columns.dates import Date
from gdcurve.reading.columns.durations import Duration
from gdcurve.reading.columns.numbers import Number
from gdcurve.reading.columns.text import Text
from gdcurve.reading.columns.vectors import Vectors
from gdcurve.reading.dataset import Dataset
from gdcurve.reading.names import name_words

_MOST_MEASURED = 3  # nominees for the groups


class Choice(NamedTuple):
    groups: SplitRule | None = None
    time: SplitRule | None = None
    rival: SplitRule | None = None  # other groups, which may give another error


def group_nominees(dataset: Dataset, copies: Ints | None) -> list[Nominee]:
    columns = dataset.source.columns
    names = [
        name
        for name in _examined(dataset)
        if not isinstance(columns[name], Date | Duration)
        and (names_unit(name) or not names_time(name))
    ]
    return nominate_groups(dataset, names, copies)


def choose(dataset: Dataset, nominees: list[Nominee]) -> Choice:
    """Groups that are marked as such are followed if their rows are alike, or if it matters.

    A column with one sign is more likely a category, so it is only a rival to the split by row.
    It is not even that under a split by time, which explains why rows with one temperature, say,
    are alike.
    """
    roles = dataset.source.roles
    groups, rival = _plain_groups([n.rule for n in nominees if n.is_marked and n.likeness])
    if roles.groups:
        groups = _named_groups(dataset, roles.groups)
    elif not groups:
        found = next((n for n in nominees[:_MOST_MEASURED] if groups_matter(dataset, n.rule)), None)
        if found:
            groups, rival = (found.rule, None) if found.is_marked else (None, found.rule)
    if roles.time is not None or dataset.table.test_rows:
        time = _named_time(dataset, *roles.time) if roles.time else None
    else:
        time = find_time(dataset, _examined(dataset), groups.keys if groups else None)
        if roles.groups is None and not (groups or time or rival):
            order = find_order(dataset)
            time, rival = (order, None) if order and order.option == "time" else (None, order)
    return Choice(groups, time, None if time and not groups else rival)


def _examined(dataset: Dataset) -> list[str]:
    """The columns that are searched, with telling names first, and then those that are no numbers.

    An array's columns are all measurements, and so are the numbers in a vector. People's names are
    read as text, and may be groups, but other text is only searched for copies.
    """
    roles, columns = dataset.source.roles, dataset.source.columns
    names = [
        name
        for name, column in (() if dataset.schema.form.is_array else columns.items())
        if name not in (*(roles.groups or ()), *(roles.time or ()))
        and not isinstance(column, Vectors)
        and (not isinstance(column, Text) or names_unit(name) or "name" in name_words(name).split())
    ]

    def unlikeliness(name: str) -> tuple[bool, bool]:
        return not (names_unit(name) or names_time(name)), isinstance(columns[name], Number)

    return sorted(names, key=unlikeliness)[:MOST_COLUMNS]


def _plain_groups(rules: list[SplitRule]) -> tuple[SplitRule | None, SplitRule | None]:
    """The likeliest of these groups, and any sure ones that cut across them."""
    if not rules:
        return None, None
    best, others = rules[0], [rule for rule in rules[1:] if rule.sure]
    for rule in others:  # keeping a school together keeps its pupils together
        if contains(rule, best) and not contains(best, rule):
            best = rule
    return best, next((rule for rule in others if not contains(best, rule)), None)


def _named_groups(dataset: Dataset, names: tuple[str, ...]) -> SplitRule:
    """Each combination of the columns' values is a group."""
    groups = np.zeros(len(dataset.table.labels), np.int64)
    for name in names:
        numbers = pd.factorize(dataset.keys(name))[0]
        _refuse_gaps(name, numbers < 0, "groups", "no value")
        groups = pd.factorize(groups * (numbers.max() + 1) + numbers)[0]
    return SplitRule("groups", names, groups)


def _named_time(dataset: Dataset, name: str) -> SplitRule:
    times = times_of(dataset, name)
    _refuse_gaps(name, ~np.isfinite(times), "time", "no date or number")
    return SplitRule("time", (name,), times)


def _refuse_gaps(name: str, gaps: Bools, option: str, lack: str) -> None:
    if count := int(gaps.sum()):
        raise GdcurveError(
            f"The --{option} column {name!r} has {lack} in {count:,} "
            f"{'row' if count == 1 else 'rows'}, first in labelled row {gaps.argmax() + 1:,}.\n"
            f"Fill or remove those rows, or split by row with --{option} none."
        )
