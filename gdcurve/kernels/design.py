"""One training set's design matrix X, laid out for fast products.

Columns that most rows use are stored whole, and the first is the column of ones. Of the rare ones,
only the entries that are not zero are stored, and a word or level that no row has gets no column.
Weights are flat (outputs, width), and scores are (outputs, m), each padded to whole vectors.
"""

from typing import NamedTuple

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.columns import Stored
from gdcurve.kernels.compiler import inner_loop
from gdcurve.kernels.products import add_dots, add_entries, add_product, clear, dot, mix
from gdcurve.kernels.vectors import aligned, lanes, shaped, whole

RARE = 1 / 12  # of the rows; a stored entry costs as much as twelve cells of a whole column
FEWEST_RARE = 16  # columns; fewer are not worth a second way of storing them
ABSENT = -1


class Layout(NamedTuple):
    """Where the table's design columns go in X."""

    places: Ints  # for each of them; ABSENT until a training row has it
    origins: Ints  # the reverse
    common: int  # X's first columns, which are stored whole
    fixed: int  # those, and the rare numeric columns


class Design(NamedTuple):
    dense: Floats  # (common, m)
    rows: Ints  # of the other entries, in order
    columns: Ints
    values: Floats
    centres: Floats  # (width,) taken from every cell of a rare column, stored or not
    m: int
    width: int


class Sets(NamedTuple):
    """A batch of training sets."""

    table: Stored
    numbers: Ints  # (splits, m) rows of the table
    labels: Ints
    maps: Floats  # (splits, 3, p): fill, shift and scale
    stretch: Floats  # (splits or 1, width): a further factor for each design column
    layout: Layout


def layout_for(shares: Floats, numeric: int, intercept: int) -> Layout:
    """From the share of the table's rows in which each design column is not zero."""
    rare = shares < RARE
    rare &= np.count_nonzero(rare) >= FEWEST_RARE
    rank = np.where(rare, 2 + (np.arange(len(shares)) >= numeric), 1)
    rank[intercept] = 0
    origins = np.argsort(rank, kind="stable")
    common, fixed = np.count_nonzero(rank < 2), np.count_nonzero(rank < 3)
    places = np.full(len(shares), ABSENT)
    places[origins[:fixed]] = np.arange(fixed)
    return Layout(places, origins, int(common), int(fixed))


def room_for(sets: Sets, dtype: type) -> Design:
    """Memory for the largest of the sets. `build` fills it."""
    table, layout, m = sets.table, sets.layout, sets.numbers.shape[1]
    entries = 0
    if layout.common < len(layout.places):
        in_block = (table.starts[sets.numbers + 1] - table.starts[sets.numbers]).sum(axis=1)
        entries = m * (layout.fixed - layout.common + table.codes.shape[1]) + int(in_block.max())
    width = min(len(layout.places), layout.fixed + entries)
    # Rows that are a power of two apart would compete for the same few lines of the cache.
    length = whole(m, dtype) + (whole(m, dtype) % 128 == 0)
    dense = aligned((layout.common + 1, length), dtype)  # the last row takes what is discarded
    rows, columns = np.empty((2, entries + 4), np.uint32)
    values = np.empty(entries + 4, dtype)
    return Design(dense, rows, columns, values, aligned((width,), dtype), m, width)


@inner_loop
def build(sets: Sets, split: int, room: Design) -> Design:
    """The split's X, in `room`. Call `release` when done with it."""
    table, (places, origins, common, fixed) = sets.table, sets.layout
    dense, rows, columns, values, centres, m, _ = room
    maps, stretch = sets.maps[split], sets.stretch[split % len(sets.stretch)]
    p, count, width = table.values.shape[1], np.uint64(0), fixed
    if table.codes.shape[1] or len(table.data):
        clear(dense)
    for j in range(p):
        centres[places[j]] = maps[1, j] * maps[2, j] * stretch[j] * (places[j] >= common)
    for i in range(m):
        row = sets.numbers[split, i]
        dense[0, i] = 1
        for j in range(p):
            value, place = table.values[row, j], np.uint64(places[j])
            value = value if value == value else maps[0, j]
            if place < common:
                dense[place, i] = (value - maps[1, j]) * maps[2, j] * stretch[j]
            else:
                rows[count], columns[count] = i, place
                values[count] = value * maps[2, j] * stretch[j]
                count += np.uint64(value != 0)
        first, q = table.starts[row], table.codes.shape[1]
        for e in range(q + table.starts[row + 1] - first):
            if e < q:
                j, value = table.intercept + 1 + table.codes[row, e], 1.0
            else:
                j, value = p + table.indices[first + e - q], table.data[first + e - q]
            if places[j] == ABSENT:
                places[j], origins[width] = width, j
                width += 1
            # Written to both stores, since a branch here could not be predicted.
            dense[min(places[j], common), i] = values[count] = value * stretch[j]
            rows[count], columns[count] = i, places[j]
            count += np.uint64(places[j] >= common)
    end = np.int64(count)
    while end % 4:
        rows[end], columns[end], values[end] = m - 1, width - 1, 0
        end += 1
    length = width + -width % lanes(dense)
    whole_columns = shaped(dense, common, dense.shape[1])
    return Design(whole_columns, rows, columns, values[:end], centres[:length], m, width)


@inner_loop
def release(layout: Layout, design: Design) -> None:
    for place in range(layout.fixed, design.width):
        layout.places[layout.origins[place]] = ABSENT


@inner_loop
def export(sets: Sets, split: int, design: Design, weights: Floats, out: Floats) -> None:
    """Write weights on X into `out` (outputs, the table's design columns)."""
    stretch = sets.stretch[split % len(sets.stretch)]
    for k in range(len(out)):
        for place in range(design.width):
            j = sets.layout.origins[place]
            out[k, j] = weights[k * len(design.centres) + place] * stretch[j]


@inner_loop
def multiply(design: Design, weights: Floats, scores: Floats) -> None:
    """scores = weights Xᵀ"""
    by_output, ones = shaped(weights, len(scores), len(design.centres)), design.dense[0]
    for k in range(len(scores)):
        mix(scores[k], -dot(design.centres, by_output[k]), ones, 0.0, ones)
        add_entries(scores[k], design.rows, design.values, by_output[k], design.columns)
    add_product(scores, by_output, design.dense)


@inner_loop
def add_rows(design: Design, factors: Floats, out: Floats, first: int) -> None:
    """out (outputs, width) = factors X. Whole columns before `first` may be left out."""
    has_rare = design.width > len(design.dense)
    clear(out)
    add_dots(out, factors, design.dense, first)
    for k in range(len(out) if has_rare else 0):
        add_entries(out[k], design.columns, design.values, factors[k], design.rows)
        mix(out[k], 1.0, out[k], -dot(factors[k], design.dense[0]), design.centres)
