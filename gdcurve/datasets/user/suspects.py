"""Columns that are kept but pointed out: leaks, codes for a gap, and identifiers without a name."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.table import Table
from gdcurve.datasets.user.cells import distinct_cells

_SAMPLE_ROWS, _SAMPLE_CELLS = 3000, 4_000_000
_TOLERANCE = 0.05  # a leak makes at most this share of an unrelated column's mistakes
_LEAST_EVIDENCE = 8  # with fewer expected mistakes, an unrelated column may make none by luck
_LUCK = 1e-5  # the chance of a false alarm, for a column whose gaps fall at random
_GAPS = ("", "na")  # R writes NA, which is otherwise a level
_NINES = [sign * (10**digits - 1) for sign in (-1, 1) for digits in range(2, 9)]


def giveaways(table: Table, encoders: Mapping[str, Any], values: Mapping[str, Any]) -> list[str]:
    """The features that give the label away, in a table of training rows.

    `encoders` and `values` hold each column's encoder and its encoded cells.
    """
    names = table.numeric_names + table.categorical_names
    count = min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(1, len(names)))
    # Shuffled, since ties would otherwise keep the order of a file that is sorted by label.
    rows = np.random.default_rng(0).permutation(table.training_rows)[:count]
    labels = table.labels[rows]
    leaks = {names[index] for index in np.flatnonzero(_sorts_labels(table, rows))}
    filled = dict(zip(table.numeric_names, ~np.isnan(table.numeric[rows].T), strict=True))
    for name in table.categorical_names:
        codes, keys = values[name][rows], encoders[name].keys
        filled[name] = np.array([key.lower() not in _GAPS for key in keys])[codes]
        # With fewer levels, rows share them, and `_sorts_labels` has found any leak already.
        if len(keys) > len(rows) / 4:
            cells = pd.Series(keys).take(codes)
            if spells_label(cells, labels, table.classes):
                leaks.add(name)
    for name in table.text_names:
        sample = values[name][rows]
        filled[name] = np.diff(sample.indptr) > 0
        if _words_mark_classes(sample, labels):
            leaks.add(name)
    leaks.update(name for name in filled if _filled_for_one_class(filled[name], labels))
    return [name for name in (*names, *table.text_names) if name in leaks]


def spells_label(column: pd.Series, labels: Ints, classes: Sequence[str]) -> bool:
    """Whether the cells hold the name of their row's class, as 2001WON does.

    `labels` has an index into `classes` for each cell. One class may go unnamed, as 2001 would.
    """
    rows = np.random.default_rng(0).permutation(len(column))[:_SAMPLE_ROWS]
    codes, cells = distinct_cells(column.iloc[rows])
    labels = np.asarray(labels)[rows]
    index = {name.casefold(): label for label, name in enumerate(classes)}
    # The longest name comes first, so that "unhappy" is not taken for "happy".
    pattern = re.compile("|".join(map(re.escape, sorted(index, key=len, reverse=True))))
    found = [set(pattern.findall(str(cell).casefold())) for cell in cells]
    spelt = np.array([index[names.pop()] if len(names) == 1 else -1 for names in found])[codes]
    if (unnamed := spelt < 0).any():
        spelt[unnamed] = np.bincount(labels[unnamed]).argmax()
    guessing = len(labels) - np.bincount(labels).max()
    return bool(guessing >= _LEAST_EVIDENCE and np.sum(spelt != labels) <= _TOLERANCE * guessing)


def _filled_for_one_class(filled: np.ndarray, labels: Ints) -> bool:
    """Whether nearly all the rows in which a column is filled are of one class, beyond chance."""
    if filled.all() or not filled.any():
        return False
    counts = np.bincount(labels[filled])
    share, total = np.mean(labels == counts.argmax()), counts.sum()
    few_others = total - counts.max() <= _TOLERANCE * total * (1 - share)
    return bool(few_others and share**total <= _LUCK)


def _words_mark_classes(words: csr_array, labels: Ints) -> bool:
    """Whether single words mark the classes: each is in the rows of one class, and in no others.

    Text that is merely informative needs many words for that. One small class among many may well
    have a word of its own, as news of cocoa does, so that is not enough.
    """
    marked, unmarked = 0, 0
    totals = words.sum(axis=0)
    for label in np.unique(labels):
        own = labels == label
        hits, size = words[own].sum(axis=0), own.sum()
        mistakes = np.min((size - hits) + (totals - hits))
        fewer = min(size, len(labels) - size)
        if fewer >= _LEAST_EVIDENCE and mistakes <= _TOLERANCE * fewer:
            marked += size
        else:
            unmarked += 1
    return marked > 0 and (unmarked <= 1 or marked >= len(labels) / 4)


def _sorts_labels(table: Table, rows: Ints) -> np.ndarray:
    """For each numeric and categorical column: sorted by it, do neighbours share their label?"""
    labels = table.labels[rows]
    chance = 1 - np.sum((np.bincount(labels) / len(rows)) ** 2)  # that two rows' labels differ
    by_numbers = _sorted_by_numbers(table.numeric, rows, labels, chance)
    return np.r_[by_numbers, _sorted_by_levels(table.codes[rows], labels, chance)]


def _sorted_by_numbers(values: Floats, rows: Ints, labels: Ints, chance: float) -> np.ndarray:
    """Whether the label seldom changes, beyond the changes from one class to the next."""
    boundaries = len(np.unique(labels)) - 1
    expected = chance * (len(rows) - 1) - boundaries
    suspects = np.full(values.shape[1], expected >= _LEAST_EVIDENCE)
    # More rows can only add changes, so a few of them clear most columns.
    for count in len(rows) // 6, len(rows):
        order = np.argsort(values[np.ix_(rows[:count], suspects)].T, axis=1, kind="stable")
        changes = np.count_nonzero(np.diff(labels[order]), axis=1) - boundaries
        suspects[suspects] = changes <= _TOLERANCE * expected
    return suspects


def _sorted_by_levels(codes: Ints, labels: Ints, chance: float) -> np.ndarray:
    """Whether the label seldom changes between rows of one level."""
    order = np.argsort(codes.T, axis=1, kind="stable")
    same_level = np.diff(np.take_along_axis(codes.T, order, axis=1)) == 0
    pairs = same_level.sum(axis=1)
    pairs[pairs < len(labels) / 2] = 0  # a column of mostly unique values predicts few rows
    changes = np.count_nonzero(np.diff(labels[order]) * same_level, axis=1)
    return (changes <= _TOLERANCE * chance * pairs) & (chance * pairs >= _LEAST_EVIDENCE)


def gap_code(values: Floats) -> float | None:
    """A number such as -999 that is further from all the others than they are from each other."""
    for end in {np.fmin.reduce(values), np.fmax.reduce(values)}.intersection(_NINES):
        others = values[np.isfinite(values) & (values != end)]
        if len(others) and np.abs(others - end).min() > np.ptp(others) > 0:
            return end
    return None


def may_identify(values: Floats) -> bool:
    """Whole numbers of five digits or more that rarely repeat."""
    sample = values[:_SAMPLE_ROWS]
    long_integers = (sample >= 1e4) & (sample % 1 == 0)
    return bool(long_integers.all()) and len(set(sample)) > 0.9 * len(sample)
