"""Statistics and transforms of a table's columns, over each split's own rows."""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import allocating_kernel, inner_loop, kernel
from gdcurve.kernels.vectors import (
    broadcast,
    fma,
    lanes,
    load,
    maximum,
    minimum,
    store,
    where,
    zeros_for,
)

KNOWN, SUM, SQUARES = range(3)  # the rows of `moments` in `class_moments`
ORIGIN, LEAST, GREATEST = range(3)  # the rows of `ranges`


class Stored(NamedTuple):
    """A table's columns as plain arrays, which kernels can take.

    The design matrix is `values`, the sparse block, a column of ones, then a 0/1 column a level.
    """

    values: Floats  # (rows, p); NaN where missing
    codes: Ints  # (rows, q) uint32: levels, numbered on from one column to the next
    starts: Ints  # with `indices` and `data`, the sparse block in CSR form
    indices: Ints
    data: Floats
    intercept: int  # the place of the column of ones


@inner_loop
def gather(values: Floats, rows: Ints, out: Floats) -> None:
    """Copy `values[rows]` into the top left corner of `out`."""
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for j in range(values.shape[1]):
            out[i, j] = values[row, j]


@kernel
def class_moments(
    values: Floats, numbers: Ints, labels: Ints, tile: Floats, moments: Floats, ranges: Floats
) -> None:
    """Each class's count, sum and sum of squares in each column of `values`, skipping NaN.

    `numbers` (splits, m) holds the training rows and `labels` their classes. `tile` is scratch
    space for a few rows. The results go to `moments` (splits, classes, 3, p), which must start as
    zeros, and `ranges` (splits, 3, p). Sums are of x less an origin, the column's first known
    value, so that a large offset cannot cancel their digits.
    """
    m = numbers.shape[1]
    for split in range(len(numbers)):
        rows, own = numbers[split], ranges[split]
        for j in range(values.shape[1]):
            i = 0
            while i < m - 1 and np.isnan(values[rows[i], j]):
                i += 1
            first = 0.0 if np.isnan(values[rows[i], j]) else values[rows[i], j]
            own[ORIGIN, j] = own[LEAST, j] = own[GREATEST, j] = first
        start = 0
        while start < m:
            end, label = start + 1, labels[split, start]
            while end < min(m, start + len(tile)) and labels[split, end] == label:
                end += 1
            gather(values, rows[start:end], tile)
            _add_moments(tile, end - start, moments[split, label], own)
            start = end


@inner_loop
def _add_moments(tile: Floats, rows: int, moments: Floats, ranges: Floats) -> None:
    for j in range(0, tile.shape[1], lanes(tile)):
        origin, known = load(ranges, (ORIGIN, j)), load(moments, (KNOWN, j))
        least, sums = load(ranges, (LEAST, j)), load(moments, (SUM, j))
        most, squares = load(ranges, (GREATEST, j)), load(moments, (SQUARES, j))
        for i in range(rows):
            x = load(tile, (i, j))
            offset = where(x == x, x - origin, 0.0)
            known, sums, squares = known + (x == x), sums + offset, fma(offset, offset, squares)
            least, most = minimum(x, least), maximum(x, most)
        store(moments, (KNOWN, j), known)
        store(moments, (SUM, j), sums)
        store(moments, (SQUARES, j), squares)
        store(ranges, (LEAST, j), least)
        store(ranges, (GREATEST, j), most)


@kernel
def class_sums(table: Stored, numbers: Ints, labels: Ints, block: Floats, levels: Floats) -> None:
    """Sum each class's training rows, `numbers` (splits, m), over the sparse and 0/1 columns.

    The sums are added to `block` and `levels`, each (splits, classes, columns).
    """
    for split in range(len(numbers)):
        for i in range(numbers.shape[1]):
            row, label = np.uint64(numbers[split, i]), np.uint64(labels[split, i])
            counts, codes = levels[split, label], table.codes[row]
            for column in range(len(codes)):
                counts[codes[column]] += 1
            for e in range(table.starts[row], table.starts[row + np.uint64(1)]):
                block[split, label, table.indices[e]] += table.data[e]


@kernel
def assign_bins(values: Floats, numbers: Ints, cuts: Floats, first_level: int, codes: Ints) -> None:
    """Cut the rows `numbers` (splits, m) of `values` into bins, and write the bins as levels.

    `cuts` (splits, p, bins) holds the value that fills a gap, and then the bins' edges. The levels
    are numbered on from `first_level`, and go to the last p columns of `codes` (splits, m, any).
    """
    p, bins = cuts.shape[1:]
    first_column = codes.shape[2] - p
    for split in range(len(numbers)):
        for i in range(numbers.shape[1]):
            for j in range(p):
                value, level = values[numbers[split, i], j], first_level + j * bins
                value = value if value == value else cuts[split, j, 0]
                for edge in range(1, bins):
                    level += value > cuts[split, j, edge]
                codes[split, i, first_column + j] = level


@allocating_kernel
def add_bin_weights(values: Floats, cuts: Floats, weights: Floats, scores: Floats) -> None:
    """Add to `scores` (rows, outputs, splits) the weights of the bins that `values` fall in.

    `cuts` (p, bins, splits) are as in `assign_bins`, and `weights` is (p, bins, outputs, splits).
    Splits are in whole vectors, so that one comparison serves several of them.
    """
    splits = scores.shape[2]
    bins = np.empty(splits)
    for j in range(len(cuts)):
        own_cuts, own_weights = cuts[j], weights[j]
        for i in range(len(values)):
            for b in range(0, splits, lanes(bins)):
                value, passed = broadcast(values, (i, j)), zeros_for(bins)
                value = where(value == value, value, load(own_cuts, (0, b)))
                for edge in range(1, len(own_cuts)):
                    passed += value > load(own_cuts, (edge, b))
                store(bins, b, passed)
            for k in range(scores.shape[1]):
                for split in range(splits):
                    scores[i, k, split] += own_weights[np.uint32(bins[split]), k, split]
