"""Finds the column, if any, that says which patient, firm or other unit each row is from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints
from gdcurve.datasets.user.cells import MISSING, distinct_cells
from gdcurve.datasets.user.columns import names_identifier
from gdcurve.datasets.user.suspects import spells_label
from gdcurve.dependence.likeness import (
    ALIKE,
    STANDARD_ERRORS,
    Pairs,
    equal_pairs,
    label_likeness,
    pairs_apart,
)
from gdcurve.dependence.quick_model import FOLDS, affordable_rows, is_flattered
from gdcurve.dependence.sample import RowSample, Suspect, name_words, value_codes
from gdcurve.dependence.times import names_time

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
_MANY = 8  # values; fewer may be kinds whatever they are called
_ALIKE_ROWS = 0.3  # the other columns' mean likeness; within mere categories it is 0 to 0.2
_STRONG = 0.5  # the labels' likeness at which the quick model is asked
_NEARLY_ALL = 0.9
_LEAK = 0.05  # of error; knowing an ordinary category seldom gains that much
_ROWS_A_GROUP = 30  # that the quick model sees, so that it sees many groups


@dataclass(frozen=True)
class _Verdict:
    suspect: Suspect
    labels_alike: bool
    rank: tuple[float, ...]  # the highest is the best column to split by


def find_groups(sample: RowSample, copies: Ints | None) -> list[Suspect]:
    """The columns that group the rows, or may: the best one, and then any that rivals it."""
    judged = {name: _judge(sample, name, copies, names_unit(name)) for name in sample.codes}
    verdicts = {name: verdict for name, verdict in judged.items() if verdict}
    ranked = sorted(verdicts, key=lambda name: verdicts[name].rank, reverse=True)
    if not ranked:
        return []
    sure_units = [name for name in ranked if names_unit(name) and verdicts[name].suspect.sure]
    best = (sure_units or ranked)[0]
    telling = [name for name in sure_units if verdicts[name].labels_alike]
    for name in telling:  # keeping a school together keeps its pupils together
        if _contains(sample, name, best) and not _contains(sample, best, name):
            best = name
    rivals = [name for name in telling if not _contains(sample, best, name)]
    return [verdicts[name].suspect for name in (best, *rivals)]


def is_a_unit(sample: RowSample, name: str) -> bool:
    """Whether the column surely groups the rows, given that it is some kind of identifier."""
    verdict = _judge(sample, name, None, named=True)
    return bool(verdict and verdict.suspect.sure)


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


def _judge(sample: RowSample, name: str, copies: Ints | None, named: bool) -> _Verdict | None:
    """A column is a unit if its rows are alike, and its name or its layout says that it is one.

    Where they leave it open, the quick model measures what recognising the groups would gain.
    """
    cells, codes = sample.cells[name], sample.codes[name]
    measurement = cells.dtype.kind == "f" and bool((cells % 1 > 0).any())
    named = named and not measurement
    person = named and _noun(name) in _INDIVIDUALS
    sizes = np.bincount(codes[codes >= 0])
    fewest = (2 if names_identifier(name) else _FEWEST) if person else _MANY
    if len(sizes) < fewest or name in sample.dated or (names_time(name) and not named):
        return None
    pairs = _pairs_within(sample, name, copies, named)
    labels = label_likeness(sample.labels, pairs)
    if not len(pairs.first) or not (named or labels.exceeds(ALIKE)):
        return None
    share_label, laid_out = labels.exceeds(_NEARLY_ALL), _is_laid_out(sample, name, pairs)
    if share_label and _restates_label(sample, name, laid_out):
        return None

    columns = sample.column_likeness(pairs).drop(name, errors="ignore")
    mean_likeness = float(columns.mean()) if len(columns) else 0.0
    small = sizes @ sizes / sizes.sum() <= 2 * len(sizes)  # a category has few groups of many rows
    coded = not measurement and (named or laid_out or (small and _looks_serial(name, cells)))
    if person or (named and small):
        chance = STANDARD_ERRORS / np.sqrt(len(pairs.thinned().first))
        found = labels.exceeds(ALIKE) or (columns >= max(ALIKE, chance)).any()
        sure = len(sizes) >= _MANY
    elif coded and share_label:
        found = sure = True
    elif not labels.exceeds(ALIKE, _likeness_of_close_values(sample, name)):
        found = sure = False  # a quantity, whose close values are as alike as its equal ones
    elif coded and mean_likeness >= _ALIKE_ROWS:
        found = sure = True
    else:
        found = labels.value >= _STRONG and (small or coded) and _leaks(sample, name)
        sure = small and coded
    if not found:
        return None
    reason = f"rows with the same {name} {'share their label' if share_label else 'are alike'}"
    rank = sure, not measurement, bool(cells.notna().all()), labels.value + mean_likeness
    return _Verdict(Suspect(name, bool(sure), reason), labels.exceeds(ALIKE), rank)


def _noun(name: str) -> str:
    return " ".join(word.removesuffix("id") for word in name_words(name) if word not in _SERIALS)


def _pairs_within(sample: RowSample, name: str, copies: Ints | None, named: bool) -> Pairs:
    """Pairs of rows with the same value. There are none if too few rows share theirs to matter."""
    codes = sample.codes[name]
    if named:
        return equal_pairs(codes)
    commonest = np.bincount(codes[codes >= 0]).argmax()  # it may stand for "none", as 0 often does
    pairs = equal_pairs(np.where(codes == commonest, -1, codes))
    if copies is not None:  # copies share every value, and are kept together anyway
        pairs = pairs.where(copies[sample.rows[pairs.first]] != copies[sample.rows[pairs.second]])
    enough = len(pairs.first) >= len(codes) * sample.share / 4
    return pairs if enough else pairs.where(slice(0))


def _restates_label(sample: RowSample, name: str, laid_out: bool) -> bool:
    """Whether the column is the label in other words, or a code such as 2001WON that holds it.

    A real unit's name may hold its class too, but then the file is laid out by it.
    """
    classes = sample.table.classes
    if sample.codes[name].max() + 1 < 2 * len(classes):
        return True
    return not laid_out and spells_label(sample.cells[name], sample.labels, classes)


def _is_laid_out(sample: RowSample, name: str, pairs: Pairs) -> bool:
    """Whether the groups have one size, or each one's rows are adjacent in the file."""
    codes = sample.codes[name]
    sizes = np.bincount(codes[codes >= 0])
    of_one_size = np.bincount(sizes)[2:].max(initial=0) / len(sizes)
    first, second = (sample.rows[side] for side in pairs.thinned())
    cells = sample.columns[name].take(np.r_[first, (first + second) // 2])
    own, halfway = np.split(value_codes(cells), 2)
    return bool(max(of_one_size, np.mean(own == halfway)) >= _NEARLY_ALL)


def _looks_serial(name: str, cells: pd.Series) -> bool:
    """A weaker sign than a unit's name: nr or patid, or values such as P017."""
    last = "".join(name_words(name)[-1:])
    numbered = cells.dropna().head(_MANY).astype(str).str.fullmatch(_SERIAL_VALUE).all()
    return last in _SERIALS or last.endswith("id") or bool(numbered)


def _likeness_of_close_values(sample: RowSample, name: str) -> float:
    if not sample.is_number(name):
        return 0.0
    return label_likeness(sample.labels, pairs_apart(sample.codes[name], 1)).value


def _leaks(sample: RowSample, name: str) -> bool:
    """Whether a model that is told each row's group does much worse on groups that are new."""
    groups = group_numbers(sample.columns[name])
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(groups >= 0))
    rows = rows[pd.Series(rows).groupby(groups[rows]).cumcount() < _ROWS_A_GROUP]
    turns = rng.permutation(groups.max() + 1)[groups[rows]]
    chosen = np.argsort(turns, kind="stable")[: affordable_rows(sample.table)]
    table, own = sample.table.of_rows(rows[chosen]), turns[chosen]
    told = replace(table, codes=np.column_stack([table.codes, own]).astype(np.int32))
    folds = [(own % FOLDS != fold, own % FOLDS == fold) for fold in range(FOLDS)]
    return is_flattered(told, folds, by=_LEAK)


def _contains(sample: RowSample, outer: str, inner: str) -> bool:
    """Whether each group of `inner` lies within one of `outer`."""
    first, second = (sample.codes[outer][side] for side in equal_pairs(sample.codes[inner]))
    return bool(np.mean(first == second) >= _NEARLY_ALL)
