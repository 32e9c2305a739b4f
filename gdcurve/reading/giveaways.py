"""Finds the columns that give the label away.

It asks one question of each: where the column is filled, does it alone predict held-out labels
almost without fail?
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Bools, Floats, Ints
from gdcurve.reading.schema import Schema, TypedRows

_ROWS = 3000
_TOLERANCE = 0.05  # a giveaway makes at most this share of the mistakes that chance would make
_MARKED = 0.25  # of the texts, which must hold a marker
_LEAST_EVIDENCE = 10  # mistakes by chance; with fewer, an unrelated column may make none by luck


def giveaways(schema: Schema, training: TypedRows) -> list[str]:
    """The names of those columns, in the file's order."""
    # Shuffled, since ties would otherwise keep the order of a file that is sorted by label.
    rows = np.random.default_rng(0).permutation(len(training.labels))[:_ROWS]
    labels = training.labels[rows]
    shares = np.bincount(labels) / len(labels)
    numbers = list(schema.numbers_of(training))
    found = {schema.dense[j].column for j in _telling_numbers(numbers, rows, labels, shares)}
    for name in schema.columns:
        values = training.values[name]
        filled = pd.notna(values.keys[rows])
        levels = [np.where(filled, codes[rows], -1) for codes in values.codes]
        if values.words is not None:
            levels += [np.where(filled, 0, -1), _marker_words(values.words[rows], labels)]
        for codes in levels:
            own = labels[codes >= 0]
            if _is_telling(_by_level(codes[codes >= 0], own, shares), own, True, shares):
                found.add(name)
    return [name for name in schema.columns if name in found]


def _is_telling(predicted: Ints, labels: Ints, made: Bools | bool, shares: Floats) -> Bools:
    """Whether the predictions that were `made`, along the last axis, are far beyond chance."""
    mistakes = np.count_nonzero((predicted != labels) & made, axis=-1)
    by_chance = np.sum((1 - shares)[predicted] * made, axis=-1)
    return (by_chance >= _LEAST_EVIDENCE) & (mistakes <= _TOLERANCE * by_chance)


def _by_level(codes: Ints, labels: Ints, shares: Floats) -> Ints:
    """For each row, the commonest label of the other rows of its level, or else of all."""
    levels, codes = np.unique(codes, return_inverse=True)
    counts = np.zeros((len(levels), len(shares)))
    np.add.at(counts, (codes, labels), 1)
    votes = counts[codes] + counts.sum(axis=0) / (len(labels) + 1)
    votes[np.arange(len(labels)), labels] -= 1
    return votes.argmax(axis=1)


def _telling_numbers(columns: list[Floats], rows: Ints, labels: Ints, shares: Floats) -> Ints:
    """The places of the columns in which the row with the next lower number predicts each row."""
    places = np.arange(len(columns))
    most_mistakes = _TOLERANCE * len(rows)
    # More rows can only add mistakes, so a few of them clear most columns.
    for some in slice(_ROWS // 6), slice(None):
        values = np.array([columns[j][rows[some]] for j in places]).reshape(-1, len(rows[some]))
        order = np.argsort(values, axis=1, kind="stable")  # gaps come last
        made = ~np.isnan(np.take_along_axis(values, order, axis=1))[:, 1:]
        predicted, own = labels[order][:, :-1], labels[order][:, 1:]
        # The first row of each class has no row of that class before it.
        for label in range(len(shares)):
            made[np.arange(len(places)), np.argmax(labels[order] == label, axis=1) - 1] = False
        kept = np.count_nonzero((predicted != own) & made, axis=1) <= most_mistakes
        places, result = places[kept], (predicted[kept], own[kept], made[kept])
    return places[_is_telling(*result, shares)]


def _marker_words(words: csr_array, labels: Ints) -> Ints:
    """For each text, the class whose marker it holds, or -1.

    A marker is a word of nearly all of one class's rows, and of hardly any others. Text that is
    merely informative needs many words for a class, and so has none.
    """
    codes, totals = np.full(len(labels), -1), words.sum(axis=0)
    for label in np.unique(labels):
        hits = words[labels == label].sum(axis=0)
        marker = np.argmax(hits - (totals - hits))
        if hits[marker] >= (1 - _TOLERANCE) * max(totals[marker], np.sum(labels == label)):
            codes[words[:, [marker]].toarray().ravel() > 0] = label
    # One small topic of many may well have a word of its own, such as "coffee".
    return codes if np.mean(codes >= 0) >= _MARKED else np.full(len(labels), -1)
