"""Finds copies of a row or of a text, as against patterns that repeat by chance."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

from gdcurve.arrays import Bools, Floats, Ints
from gdcurve.dependence.likeness import equal_pairs, label_likeness
from gdcurve.dependence.rules import NEARLY_ALL
from gdcurve.dependence.text_copies import connected, first_equal, text_copies
from gdcurve.table import Table

_SAMPLE_ROWS = 100_000  # of a million rows with the fewest copies that count, this holds 200 pairs
FEWEST_COPIES = 0.02  # of the rows; fewer copies lower an error by under a fiftieth of itself
_TIMES_CHANCE = 10
_LARGE_LEAK = 0.15  # if repeated rows often differ in label: their share times their agreement
_COMMONPLACE = 0.1, 20  # a pattern in more than this share and number of rows, such as all zeros
_BLOCK = 8  # columns taken at once; most tables show in the first block that they have no copies


def find_copies(table: Table) -> Ints | None:
    """A number for each row, from 0, shared by its copies alone. None if there are none.

    Copies are equal rows, where chance would not give so many, and rows with the same or nearly
    the same long text, whatever their other columns hold.
    """
    rows, found = np.arange(len(table.labels)), []
    if _has_copied_rows(table):
        *_, hashes = _hashes(table, rows)
        found.append(pd.factorize(hashes)[0])
    if table.text_names and table.sparse is not None:
        found.append(text_copies(table.sparse[:, : sum(table.word_counts)], FEWEST_COPIES))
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
    # In random order, since the file may be sorted by label.
    rows = np.random.default_rng(0).choice(total, min(total, _SAMPLE_ROWS), replace=False)
    # If every row were a copy, this many would be seen: the original must be sampled too.
    visible = len(rows) ** 2 / total
    fewest = max(3, FEWEST_COPIES * visible)
    for hashes in _hashes(table, rows):
        if _repeats(hashes) < fewest:
            return False
    patterns = pd.factorize(hashes)[0]
    kept = ~_commonplace(patterns)
    rows, patterns, labels = rows[kept], patterns[kept], table.labels[rows[kept]]
    if (repeats := _repeats(patterns)) < fewest:
        return False
    agreement = label_likeness(labels, equal_pairs(patterns)).value
    if agreement < NEARLY_ALL and agreement * min(1, repeats / visible) < _LARGE_LEAK:
        return False
    # If nearly every row is a copy, each class's frequencies make the copies look like chance.
    # So the classes are pooled.
    repeated = np.mean(np.bincount(patterns)[patterns] > 1)
    if agreement >= NEARLY_ALL and repeated > 1 - FEWEST_COPIES:
        labels = np.zeros_like(labels)
    order = np.argsort(labels, kind="stable")
    real, shuffled = (_hashes(table, rows[order], within) for within in (None, labels[order]))
    by_chance = (np.isin(own, other).mean() for own, other in zip(real, shuffled, strict=True))
    return any(_TIMES_CHANCE * share < repeated for share in by_chance)


def _repeats(hashes: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))


def _hashes(table: Table, rows: Ints, shuffled_within: Ints | None = None) -> Iterator[np.ndarray]:
    """The rows' hashes over more and more columns, starting with none.

    Given the rows' classes, which must be sorted, each column is first rotated within each class
    by a random amount. That shows how many rows would have an equal if the columns were
    independent.
    """
    rng, hashes = np.random.default_rng(0), np.zeros(len(rows), np.uint64)
    yield hashes
    for cells in map(coo_array, _blocks(table, rows)):
        keys = rng.integers(2**62, size=cells.shape[1])[cells.col]  # one for each column
        places = cells.row
        if shuffled_within is not None:
            classes, sizes = shuffled_within[places], np.bincount(shuffled_within)
            places = (np.cumsum(sizes) - sizes)[classes] + (places + keys) % sizes[classes]
        np.add.at(hashes, places, pd.util.hash_array(cells.data.view(np.int64) ^ keys))
        yield hashes


def _blocks(table: Table, rows: Ints) -> Iterator[csr_array | Floats]:
    """All the features of these rows, some columns at a time."""
    if table.sparse is not None:
        yield table.sparse[rows]
    for matrix in table.numeric, table.codes:
        for start in range(0, matrix.shape[1], _BLOCK):
            yield matrix[rows, start : start + _BLOCK].astype(np.float64)
