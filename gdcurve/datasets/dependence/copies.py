"""Finds copies of a row or of a text, as against patterns that repeat by chance."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Ints
from gdcurve.datasets.dependence.sample import equal_pairs, label_likeness
from gdcurve.datasets.table import Table

_SAMPLE_ROWS = 100_000  # of a million rows with the fewest copies that count, this holds 200 pairs
FEWEST_COPIES = 0.02  # of the rows; fewer copies lower an error by under a fiftieth of itself
_TIMES_CHANCE = 10
_SAME_LABELS = 0.9  # a true copy has its original's label, where chance repeats often differ
_LARGE_LEAK = 0.15  # if they do differ: the share of repeated rows times their labels' likeness
_COMMONPLACE = 0.1, 20  # a pattern in more than this share and number of rows, such as all zeros
_BLOCK = 8  # columns hashed at once; most tables show in the first block that they have no copies


def find_copies(table: Table) -> Ints | None:
    """A number for each row, shared by its copies alone. None if there are none to speak of."""
    rows = np.arange(len(table.labels))
    if table.text_names:  # words do not fall together twice by chance
        hashes = _sparse_hashes(table.sparse)
        hashes[hashes == 0] = rows[hashes == 0]  # rows without a word
    elif _has_copies(table):
        *_, hashes = _hashes(table, slice(None))
    else:
        return None
    patterns = pd.factorize(hashes)[0]
    common = np.bincount(patterns) > max(_COMMONPLACE[0] * len(rows), _COMMONPLACE[1])
    patterns = pd.factorize(np.where(common[patterns], -1 - rows, patterns))[0]
    return patterns if patterns.max() < rows[-1] else None


def _has_copies(table: Table) -> bool:
    rng, total = np.random.default_rng(0), len(table.labels)
    rows = np.sort(rng.choice(total, min(total, _SAMPLE_ROWS), replace=False))
    share = len(rows) / total  # a copy is seen only if its original was sampled too
    for hashes in _hashes(table, rows):
        if (repeats := _repeats(hashes)) < max(3, FEWEST_COPIES * len(rows) * share):
            return False
    order = rng.permutation(len(rows))
    labels = table.labels[rows]
    agree = label_likeness(labels[order], equal_pairs(pd.factorize(hashes[order])[0])).value
    if agree < _SAME_LABELS and agree * min(1, repeats / len(rows) / share) < _LARGE_LEAK:
        return False
    by_class = rows[np.argsort(labels, kind="stable")]
    for hashes in _hashes(table, by_class, rng):
        if repeats > _TIMES_CHANCE * _repeats(hashes):
            return True
    return False


def _repeats(hashes: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))


def _hashes(
    table: Table, rows: Ints | slice, shuffle: np.random.Generator | None = None
) -> Iterator[np.ndarray]:
    """The rows' hashes over more and more columns. With `shuffle`, the rows come sorted by class,
    and each column is first shuffled within each class, which leaves only chance repeats."""
    labels = table.labels[rows]
    sizes = np.bincount(labels)
    ends = np.cumsum(sizes)
    hashes = np.zeros(len(labels), np.uint64)
    if table.sparse is not None:
        sparse = table.sparse[rows].tocoo()
        if shuffle is not None:
            own = labels[sparse.row]
            sparse.row = ends[own] - 1 - shuffle.integers(sizes[own])
        hashes = _sparse_hashes(sparse.tocsr())
    yield hashes
    salts = np.random.default_rng(0)
    for matrix in (table.numeric, table.codes):
        for start in range(0, matrix.shape[1], _BLOCK):
            block = matrix[rows, start : start + _BLOCK].astype(np.float64)
            if shuffle is not None:
                for part in np.split(block, ends[:-1]):
                    shuffle.permuted(part, axis=0, out=part)
            salt = salts.integers(2**63, size=block.shape[1], dtype=np.uint64)
            hashes = hashes + _mixed(block.view(np.uint64) ^ salt).sum(axis=1)
            yield hashes


def _sparse_hashes(matrix: csr_array) -> np.ndarray:
    cells = _mixed(matrix.data.view(np.uint64) ^ _mixed(matrix.indices))
    return np.diff(np.insert(np.cumsum(cells), 0, 0)[matrix.indptr])


def _mixed(bits: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(bits.ravel()).reshape(bits.shape)
