"""Finds copies of a row or of a text, as against patterns that repeat by chance."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array
from scipy.special import exprel

from gdcurve.arrays import Bools, Floats, Ints
from gdcurve.dependence.likeness import equal_pairs, label_likeness
from gdcurve.dependence.text_copies import (
    connected,
    first_equal,
    repeats_phrase,
    text_copies,
)
from gdcurve.table import Table

_SAMPLE_ROWS = 100_000  # of a million rows with the fewest copies that count, this holds 200 pairs
FEWEST_COPIES = 0.02  # of the rows; fewer copies lower an error by under a fiftieth of itself
_TIMES_CHANCE = 10
_SAME_LABELS = 0.9  # a true copy has its original's label, where chance repeats often differ
_LARGE_LEAK = 0.15  # if they do differ: the share of repeated rows times their labels' agreement
_COMMONPLACE = 0.1, 20  # a pattern in more than this share and number of rows, such as all zeros
_BLOCK = 8  # columns taken at once; most tables show in the first block that they have no copies


def find_copies(table: Table) -> Ints | None:
    """A number for each row, from 0, shared by its copies alone. None if there are none.

    Copies are equal rows, where chance would not give so many, and rows with the same or nearly
    the same long text, whatever their other columns hold.
    """
    found = []
    if _has_copied_rows(table):
        *_, hashes = _hashes(table, slice(None))
        found.append(pd.factorize(hashes)[0])
    if table.text_names and table.sparse is not None:
        found.append(text_copies(table.sparse[:, : sum(table.word_counts)], FEWEST_COPIES))
    rows = np.arange(len(table.labels))
    links = []
    for patterns in found:
        first = first_equal(patterns)
        links.append(np.stack([rows, first])[:, (first != rows) & ~_commonplace(patterns)])
    if not any(pairs.size for pairs in links):
        return None
    return connected(np.hstack(links), len(rows))


def _commonplace(patterns: Ints) -> Bools:
    share, number = _COMMONPLACE
    return np.bincount(patterns)[patterns] > max(share * len(patterns), number)


def _has_copied_rows(table: Table) -> bool:
    total = len(table.labels)
    rows = np.sort(np.random.default_rng(0).choice(total, min(total, _SAMPLE_ROWS), replace=False))
    # If every row were a copy, this many would be seen: the original must be sampled too.
    visible = len(rows) ** 2 / total
    fewest = max(3, FEWEST_COPIES * visible)
    for hashes in _hashes(table, rows):
        if _repeats(hashes) < fewest:
            return False
    patterns = pd.factorize(hashes)[0]
    kept = ~_commonplace(patterns)
    rows, patterns = rows[kept], patterns[kept]
    if (repeats := _repeats(patterns)) < fewest:
        return False

    labels = table.labels[rows]
    order = np.random.default_rng(0).permutation(len(rows))  # the file may be sorted by label
    agreement = label_likeness(labels[order], equal_pairs(patterns[order])).value
    if agreement < _SAME_LABELS and agreement * min(1, repeats / visible) < _LARGE_LEAK:
        return False
    if table.text_names and table.sparse is not None:
        table = replace(table, sparse=table.sparse[:, ~repeats_phrase(table.sparse)])
    if _exceeds_chance(table, rows, repeats, labels):
        return True
    # Where each class is a few rows many times over, its frequencies are those of the copies, and
    # so seem to explain them. What shows such a table is that hardly any row occurs just once.
    single_rows = np.mean(_counts(patterns) == 1)
    if single_rows >= FEWEST_COPIES or agreement < _SAME_LABELS:
        return False
    return _exceeds_chance(table, rows, repeats, np.zeros_like(labels))


def _repeats(hashes: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))


def _counts(keys: np.ndarray) -> Ints:
    """For each key, how many keys are equal to it, itself included."""
    codes = pd.factorize(keys)[0]
    return np.bincount(codes)[codes]


def _exceeds_chance(table: Table, rows: Ints, repeats: int, classes: Ints) -> bool:
    """Whether columns that are independent within each class would give far fewer repeats."""
    equals = _counts(classes) - 1.0  # how many other rows are expected to equal each row
    for block in _blocks(table, rows):
        equals *= _chance_of_match(coo_array(block), classes)
        # With a Poisson number of equals, of mean λ, a row comes first with chance (1 − e^−λ)/λ.
        if repeats > _TIMES_CHANCE * np.sum(1 - exprel(-equals)):
            return True  # further columns could only lower the chance
    return False


def _chance_of_match(cells: coo_array, classes: Ints) -> Floats:
    """For each row, the product over columns of the share of its class's other rows that match."""
    others = np.maximum(np.bincount(classes) - 1, 1)

    def log_share(matches: Ints, of_class: Ints) -> Floats:
        return np.log(np.maximum(matches / others[of_class], np.finfo(float).eps))

    # Start as if every cell were zero, and then correct for the cells that are stored.
    own = classes[cells.row]
    columns, keys = pd.factorize(cells.col * np.int64(len(others)) + own)
    column_class = keys % len(others)
    if_zero = log_share(others[column_class] - np.bincount(columns), column_class)
    if_stored = log_share(_counts(_cell_hashes(cells.data, columns)) - 1, own)
    all_zero = np.bincount(column_class, if_zero, minlength=len(others))
    corrections = np.bincount(cells.row, if_stored - if_zero[columns], minlength=len(classes))
    return np.exp(all_zero[classes] + corrections)


def _blocks(table: Table, rows: Ints | slice) -> Iterator[csr_array | Floats]:
    """All the features of these rows, some columns at a time."""
    if table.sparse is not None:
        yield table.sparse[rows]
    for matrix in table.numeric, table.codes:
        for start in range(0, matrix.shape[1], _BLOCK):
            yield matrix[rows, start : start + _BLOCK].astype(np.float64)


def _hashes(table: Table, rows: Ints | slice) -> Iterator[np.ndarray]:
    """The rows' hashes over more and more columns, starting with none."""
    hashes = np.zeros(len(table.labels[rows]), np.uint64)
    yield hashes
    for block in _blocks(table, rows):
        if isinstance(block, np.ndarray):
            sums = _cell_hashes(block, np.arange(block.shape[1])).sum(axis=1)
        else:
            running = np.cumsum(_cell_hashes(block.data, block.indices))
            sums = np.diff(np.insert(running, 0, 0)[block.indptr])
        hashes = pd.util.hash_array(hashes) + sums
        yield hashes


def _cell_hashes(values: Floats, columns: Ints) -> np.ndarray:
    spread = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, as in Fibonacci hashing
    bits = values.view(np.uint64) ^ (columns.astype(np.uint64) * spread)
    return pd.util.hash_array(bits.ravel()).reshape(bits.shape)
