"""Statistics and transforms of a table's columns, over each split's own rows."""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import inner_loop, kernel
from gdcurve.kernels.vectors import fma, lanes, load, maximum, minimum, store, where

KNOWN, SUM, SQUARES = range(3)  # of `class_moments`
ORIGIN, LEAST, GREATEST = range(3)


class Stored(NamedTuple):
    """A table's columns. Its design matrix is `values`, the sparse block, ones, then the levels."""

    values: Floats  # (rows, p); NaN where missing
    codes: Ints  # (rows, q) uint32: levels, numbered on from one column to the next
    starts: Ints  # the sparse block, as compressed rows
    indices: Ints
    data: Floats
    intercept: int  # the place of the column of ones


@inner_loop
def gather(values: Floats, rows: Ints, out: Floats) -> None:
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for j in range(values.shape[1]):
            out[i, j] = values[row, j]


@kernel
def class_moments(
    values: Floats, numbers: Ints, labels: Ints, tile: Floats, moments: Floats, ranges: Floats
) -> None:
    """Fill `moments` (splits, classes, 3, p) and `ranges` (splits, 3, p), skipping NaN.

    Sums are of x less an origin, the column's first value, so that a large offset cannot cancel.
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
        origin, known = load(ranges, (0, j)), load(moments, (0, j))
        least, sums = load(ranges, (1, j)), load(moments, (1, j))
        most, squares = load(ranges, (2, j)), load(moments, (2, j))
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
    """Add up the sparse block and the levels' 0/1 columns, into (splits, classes, columns)."""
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
    """Fill the last p columns of `codes` with levels: one more for each edge below the value.

    `cuts` (splits, p, bins) holds the value that fills a gap, and then the edges.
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
