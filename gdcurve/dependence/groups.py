"""Nominates the columns that may say which patient, firm or other unit each row is from."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints
from gdcurve.dependence.likeness import (
    ALIKE,
    PLAINLY_ALIKE,
    equal_pairs,
    label_likeness,
    pairs_apart,
)
from gdcurve.dependence.quick_model import FOLDS, affordable_rows, is_flattered
from gdcurve.dependence.rules import FEWEST_VALUES, NEARLY_ALL, SplitRule
from gdcurve.reading.cells import spread_sample
from gdcurve.reading.columns.identifiers import Identifier
from gdcurve.reading.columns.kinds import names_identifier
from gdcurve.reading.dataset import Dataset
from gdcurve.reading.names import name_words

_NAMES_UNIT = re.compile(
    r"(?:account|animal|author|child|client|customer|device|donor|employee|family|firm|hospital"
    r"|household|individual|machine|mouse|participant|patient|person|player|pupil|respondent"
    r"|school|session|speaker|student|subject|user|volunteer|writer)"
    r"(?: ?(?:code|id|key|name|no|nr|num|number))?"
)
# A last part that holds a digit, with the sign before it and any file extension after it.
_LAST_PART = r"[-_./:#][a-z]{0,20}\d[^\W_]{0,40}(?:\.[a-z]\w{1,3})?$"
_SERIAL = r"[a-z]+[-_ ]?\d+"  # such as p017, which counts as a layout
_SAMPLED_ROWS = 20_000  # of a million rows in groups of two, this still holds 200 pairs
_FEWEST_NAMELESS = 8  # groups, where no name says that they are units
_SHARING = 0.25  # of the rows, which must repeat a value of such a column
_ROWS_A_GROUP = 30  # that the quick model sees, so that it sees many groups


class Nominee(NamedTuple):
    rule: SplitRule
    is_marked: bool  # by two of three signs: a unit's name, a layout, and many small groups
    likeness: float  # of the labels within a group; 0 unless it is beyond chance


def names_unit(name: str) -> bool:
    """Such as patient, Subject No or visit_id."""
    return names_identifier(name) or bool(_NAMES_UNIT.fullmatch(name_words(name)))


def nominate_groups(dataset: Dataset, names: list[str], copies: Ints | None) -> list[Nominee]:
    """Those of the columns that may group the rows, the likeliest first."""
    count, found = len(dataset.table.labels), []
    # In random order, so that the order of the file says nothing.
    rows = np.random.default_rng(0).choice(count, min(count, _SAMPLED_ROWS), replace=False)
    for name in names:
        keys = dataset.keys(name)
        found.append(_nominee(dataset, keys, rows, copies, names_unit(name), f"the same {name}"))
        if isinstance(dataset.source.columns[name], Identifier) and keys.dtype.kind == "O":
            for starts in _starts_of(keys):
                shared = f"the same start of {name}, such as {starts.dropna().iloc[0]!r},"
                found.append(_nominee(dataset, starts, rows, copies, True, shared))
    return sorted(
        filter(None, found),
        key=lambda n: (n.is_marked, n.likeness > 0, n.rule.sure, n.likeness),
        reverse=True,
    )


def groups_matter(dataset: Dataset, rule: SplitRule) -> bool:
    """Whether the quick model does worse on new groups, without their column, than by row."""
    groups, rng = rule.keys, np.random.default_rng(0)
    rows = rng.permutation(len(groups))
    rows = rows[pd.Series(rows).groupby(groups[rows]).cumcount() < _ROWS_A_GROUP]
    turns = rng.permutation(groups.max() + 1)[groups[rows]]
    chosen = np.argsort(turns, kind="stable")[: affordable_rows(dataset.table)]
    rows, fold_of = rows[chosen], turns[chosen] % FOLDS
    strict = dataset.without(rule.columns, rule.reason).table
    folds = [(fold_of != fold, fold_of == fold) for fold in range(FOLDS)]
    return is_flattered(dataset.table.of_rows(rows), strict.of_rows(rows), folds)


def contains(outer: SplitRule, inner: SplitRule) -> bool:
    """Whether each group of `inner` lies within one of `outer`."""
    combinations = np.unique(inner.keys * (outer.keys.max() + 1) + outer.keys)
    return bool(inner.keys.max() + 1 >= NEARLY_ALL * len(combinations))


def _nominee(
    dataset: Dataset, keys: pd.Series, rows: Ints, copies: Ints | None, named: bool, shared: str
) -> Nominee | None:
    """A unit's name nominates a column. So does a layout, or small groups, if its rows are alike.

    `rows` are a sample, and `shared` says what the rows of a group have in common.
    """
    table, name, sample = dataset.table, str(keys.name), keys.iloc[rows]
    is_measurement = sample.dtype.kind == "f" and bool((sample % 1 > 0).any())
    named = named and not is_measurement
    is_identifier = named and isinstance(dataset.source.columns[name], Identifier)
    sample = sample.astype(object) if sample.dtype == "category" else sample  # to sort by name
    ranks, labels = pd.factorize(sample, sort=True)[0], table.labels[rows]
    pairs = equal_pairs(ranks)
    if copies is not None and not named:  # copies share every value, and stay together anyway
        pairs = pairs.where(copies[rows[pairs.first]] != copies[rows[pairs.second]])
    fewest_pairs = 0 if named else _SHARING * len(rows) ** 2 / len(keys)
    if ranks.max() + 1 < (FEWEST_VALUES if named else _FEWEST_NAMELESS):
        return None
    within = label_likeness(labels, pairs)
    if len(pairs.first) <= fewest_pairs or not (named or within.exceeds(ALIKE)):
        return None
    shares_label = within.exceeds(NEARLY_ALL)
    if shares_label and ranks.max() + 1 < 2 * len(table.classes):  # it is the label in other words
        return None

    groups = pd.factorize(keys)[0]
    sizes = np.bincount(groups[groups >= 0])
    is_laid_out = not is_measurement and _is_laid_out(groups, sizes)
    is_small = sizes @ sizes / sizes.sum() <= 2 * len(sizes)  # a category has a few large groups
    if not (named or (is_laid_out and shares_label)):  # such units are often numbered by class
        # The close values of a quantity, such as age, are as alike as its equal ones.
        close = label_likeness(labels, pairs_apart(ranks, 1)).value
        marked = is_laid_out or (is_small and within.exceeds(PLAINLY_ALIKE))
        if not (marked and within.exceeds(ALIKE, close)):
            return None
    gaps = groups < 0
    groups[gaps] = len(sizes) + np.arange(gaps.sum())
    reason = f"rows with {shared} {'share their label' if shares_label else 'are alike'}"
    is_serial = spread_sample(sample.dropna()).astype(str).str.fullmatch(_SERIAL).all()
    is_marked = is_identifier or sum([named, is_laid_out or is_serial, is_small]) > 1
    sure = named and is_marked and name not in dataset.source.roles.asked
    rule = SplitRule("groups", (name,), groups, reason, sure, int(gaps.sum()))
    return Nominee(rule, is_marked, within.value * within.exceeds(ALIKE))


def _is_laid_out(groups: Ints, sizes: Ints) -> bool:
    """Whether the groups have one size, or each one's rows are adjacent in the file."""
    of_one_size = np.bincount(sizes)[2:].max(initial=0) / len(sizes)
    adjacent = np.count_nonzero(np.diff(groups[groups >= 0]) == 0) / (sizes.sum() - len(sizes))
    return bool(max(of_one_size, adjacent) >= NEARLY_ALL)


def _starts_of(identifiers: pd.Series) -> Iterator[pd.Series]:
    """The identifiers less their last parts, one at a time, as rec_P01 is of rec_P01_3."""
    starts = identifiers.astype("string")
    while spread_sample(starts).dropna().str.contains(_LAST_PART).astype(bool).mean() >= NEARLY_ALL:
        starts = starts.str.replace(_LAST_PART, "", regex=True)
        yield starts
