"""Finds the column, if any, that says which patient, firm or other unit each row is from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints
from gdcurve.datasets.dependence.sample import (
    ALIKE,
    STANDARD_ERRORS,
    RowSample,
    Suspect,
    equal_pairs,
    name_words,
    pairs_apart,
)
from gdcurve.datasets.dependence.times import names_time
from gdcurve.datasets.user.cells import MISSING, distinct_cells
from gdcurve.datasets.user.columns import names_identifier

_INDIVIDUALS = {
    *("account", "animal", "author", "client", "customer", "device", "donor", "employee"),
    *("individual", "mouse", "participant", "patient", "person", "player", "pupil", "respondent"),
    *("speaker", "student", "subject", "user", "volunteer", "writer"),
}
# These name a unit, or something else: school may be years of it, and family its size.
_MAYBE_UNITS = {"child", "family", "firm", "hospital", "household", "machine", "school", "session"}
_SERIALS = {"code", "id", "key", "name", "no", "nr", "num", "number"}
_SERIAL_VALUE = r"[A-Za-z]+[-_ ]?\d+"
_FEWEST = 5  # values; fewer are kinds, such as inpatient and outpatient
_MANY = 10  # values; fewer may be kinds whatever they are called
_ALIKE_ROWS = 0.3  # the other columns' mean likeness; within mere categories it is 0 to 0.2
_STRONG = 0.5  # a likeness at which a model gains much by recognising the group
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class _Signs:
    """What the rows that share a value have in common."""

    labels: float  # their likeness, or 0 if chance explains it
    columns: float  # the other columns' mean likeness
    own_columns: float  # the part of it that rows with close values lack
    any_column: bool  # some other column is more alike than chance
    tag: bool  # equal values are alike and close ones are not, unlike a quantity's
    small: bool  # many groups of a few rows, where a category has a few of many rows
    laid_out: bool  # the groups have one size, or each one's rows are adjacent in the file


def find_groups(sample: RowSample, copies: Ints | None) -> list[Suspect]:
    """The columns that group the rows, or may: the best one, and any that rivals it."""
    judged = {name: found for name in sample.codes if (found := _judge(sample, name, copies))}
    ranked = sorted(judged, key=lambda name: judged[name][0], reverse=True)
    if not ranked:
        return []
    named = [name for name in ranked if judged[name][1].sure and names_unit(name)]
    best = (named or ranked)[0]
    for name in named:  # keeping a school together keeps its pupils together
        if judged[name][2] and _holds(sample, name, best) and not _holds(sample, best, name):
            best = name
    rivals = [n for n in named if judged[n][2] and not _holds(sample, best, n)]
    return [judged[name][1] for name in (best, *rivals)]


def names_unit(name: str) -> bool:
    """Such as patient, Subject No or visit_id."""
    return names_identifier(name) or _noun(name) in _INDIVIDUALS | _MAYBE_UNITS


def group_numbers(column: pd.Series) -> Ints:
    """Each row's group, whatever its case and spacing. A gap is -1."""
    if column.dtype.kind != "O":
        return pd.factorize(column)[0]
    codes, cells = distinct_cells(column)
    keys = pd.Series(cells, dtype=str).str.strip().str.lower().str.removesuffix(".0")
    return pd.factorize(keys.mask(keys.isin(MISSING)))[0][codes]


def _noun(name: str) -> str:
    return " ".join(word.removesuffix("id") for word in name_words(name) if word not in _SERIALS)


def _looks_serial(name: str, cells: pd.Series) -> bool:
    """A weaker sign than a unit's name: nr or patid, or values such as P017."""
    last = "".join(name_words(name)[-1:])
    numbered = cells.head(_MANY).astype(str).str.fullmatch(_SERIAL_VALUE).all()
    return last in _SERIALS or last.endswith("id") or bool(numbered)


def _judge(
    sample: RowSample, name: str, copies: Ints | None
) -> tuple[tuple[float, ...], Suspect, bool] | None:
    """A key that ranks the column, the verdict, and whether its groups share their labels."""
    values, cells = sample.codes[name].max() + 1, sample.cells[name]
    measured = cells.dtype.kind == "f" and bool((cells % 1 > 0).any())
    named = names_unit(name) and not measured
    person = named and _noun(name) in _INDIVIDUALS
    fewest = (2 if names_identifier(name) else _FEWEST) if person else _MANY
    if values < fewest or (names_time(name) and not named):
        return None
    if (signs := _signs(sample, name, copies, named=named)) is None:
        return None
    alike = signs.columns >= _ALIKE_ROWS
    if person or (named and signs.small):
        found, sure = bool(signs.labels or signs.any_column), values >= _MANY
    elif not signs.labels or not (named or signs.tag):
        return None
    elif measured:  # such as a patient's age to the day, in a table that has lost its ids
        found, sure = alike and signs.small and signs.labels >= _STRONG, False
    else:
        serial = signs.small and _looks_serial(name, cells.dropna())
        sure = (alike and (named or signs.laid_out or serial)) or (
            serial and signs.labels >= _STRONG
        )
        found = sure or (signs.labels >= _STRONG and (signs.small or signs.laid_out))
        found |= signs.small and signs.own_columns >= _STRONG
        found |= signs.labels >= _NEARLY_ALL and (named or alike)
    if not found:
        return None
    reason = "share their label" if signs.labels >= _NEARLY_ALL else "are alike"
    suspect = Suspect(name, sure, f"rows with the same {name} {reason}")
    whole = bool(cells.notna().all())
    return (sure, not measured, whole, signs.labels + signs.columns), suspect, signs.labels > 0


def _signs(sample: RowSample, name: str, copies: Ints | None, *, named: bool) -> _Signs | None:
    codes = sample.codes[name]
    sizes = np.bincount(codes[codes >= 0])
    if not named:  # the commonest value may stand for "none", as 0 often does
        codes = np.where(codes == sizes.argmax(), -1, codes)
    pairs = equal_pairs(codes)
    if copies is not None and not named:  # copies share every value, and are kept together anyway
        pairs = pairs.where(copies[sample.rows[pairs.first]] != copies[sample.rows[pairs.second]])
    labels = sample.label_likeness(pairs)
    if not len(pairs.first) or not (named or labels.exceeds(ALIKE)):
        return None
    columns = sample.column_likeness(pairs).drop(name, errors="ignore")
    mean = float(columns.mean()) if len(columns) else 0.0
    tag, own = True, mean
    if sample.is_number(name) and not named:
        close = pairs_apart(codes, 1)
        close_labels = sample.label_likeness(close).value
        own -= sample.column_likeness(close).drop(name, errors="ignore").mean()
        tag = labels.exceeds(close_labels, close_labels) or own >= _ALIKE_ROWS
    chance = STANDARD_ERRORS / np.sqrt(min(len(pairs.first), sample.COLUMN_PAIRS))
    shared = len(pairs.first) >= len(codes) * sample.share / 4
    usual = np.bincount(sizes)[2:].max(initial=0) / len(sizes)
    return _Signs(
        labels=labels.value * labels.exceeds(ALIKE),
        columns=mean,
        own_columns=own,
        any_column=bool((columns >= max(ALIKE, chance)).any()),
        tag=bool(tag and shared),
        small=sizes @ sizes / sizes.sum() <= 2 * len(sizes),
        laid_out=usual >= _NEARLY_ALL or sample.adjacent(name, pairs) >= _NEARLY_ALL,
    )


def _holds(sample: RowSample, outer: str, inner: str) -> bool:
    """Whether each group of `inner` lies within one of `outer`."""
    first, second = (sample.codes[outer][side] for side in equal_pairs(sample.codes[inner]))
    return bool(np.mean(first == second) >= _NEARLY_ALL)
