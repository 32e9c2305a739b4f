"""One training set's design matrix X, laid out for fast products.

Columns that most rows use are stored whole, and the first is the column of ones. Of the rare ones,
only the entries that are not zero are stored, and a word or level that no row has gets no column.
Weights are flat (outputs, width), and scores are (outputs, m), each padded to whole vectors.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.columns import Stored
from gdcurve.kernels.compiler import inner_loop
from gdcurve.kernels.products import add_dots, add_entries, clear, dot, mix, product
from gdcurve.kernels.vectors import aligned, lanes, load, shaped, store, whole

RARE = 1 / 8  # of the rows; a stored entry costs as much as eight cells of a whole column
FEWEST_RARE = 16  # columns; fewer are not worth a second way of storing them
SAMPLED_ROWS = 2000  # enough to tell the rare numeric columns from the common ones
TILE_ROWS = 16  # that are turned into columns together, while they are in the cache
ABSENT = 2**32 - 1  # places are unsigned, which spares each look-up a test for a negative index


class Layout(NamedTuple):
    """Where the table's design columns go in X."""

    table: Stored  # its sparse block is by design column, with the rare numbers and levels too
    level_columns: Ints  # the categorical column of each common level; they end the common ones
    places: Ints  # for each design column; ABSENT until a training row has it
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

    numbers: Ints  # (splits, m) uint32: rows of the table
    labels: Ints
    maps: Floats  # (splits, 3, p): fill, shift and scale
    stretch: Floats  # (splits or 1, width): a further factor for each design column
    layout: Layout


def layout_for(table: Stored, levels: tuple[int, ...]) -> Layout:
    values, codes, starts, indices, data, intercept = table
    (rows, p), sample = values.shape, values[:: max(1, len(values) // SAMPLED_ROWS)]
    in_block = np.bincount(indices, minlength=intercept - p) / rows
    in_level = np.bincount(codes.ravel(), minlength=sum(levels)) / rows
    rare = np.concatenate([(sample != 0).mean(axis=0), in_block, [1], in_level]) < RARE
    rare &= np.count_nonzero(rare) >= FEWEST_RARE
    rank = np.where(rare, 2 + (np.arange(len(rare)) >= p), 1)
    rank[intercept] = 0
    origins = np.argsort(rank, kind="stable").astype(np.uint32)
    common, fixed = int(np.count_nonzero(rank < 2)), int(np.count_nonzero(rank < 3))
    places = np.full(len(rare), ABSENT, np.uint32)
    places[origins[:fixed]] = np.arange(fixed)

    block = csr_array((data, indices + p, starts), (rows, len(rare)))
    if fixed > common:
        row, column = np.nonzero((values != 0) & rare[:p])
        block += csr_array((values[row, column], (row, column)), block.shape)
        values = np.ascontiguousarray(values[:, ~rare[:p]])
    row, column = np.nonzero(rare[intercept + 1 :][codes])
    block += csr_array((np.ones(len(row)), (row, intercept + 1 + codes[row, column])), block.shape)
    compressed = block.indptr.astype(np.uint32), block.indices.astype(np.uint32), block.data
    level_columns = np.repeat(np.arange(len(levels)), np.array(levels, int))[~rare[intercept + 1 :]]
    table = Stored(values, codes, *compressed, intercept)
    return Layout(table, level_columns, places, origins, common, fixed)


def room_for(sets: Sets, dtype: type) -> Design:
    """Memory for the largest of the sets. `build` fills it."""
    table, layout, m = sets.layout.table, sets.layout, sets.numbers.shape[1]
    entries = int((table.starts[sets.numbers + 1] - table.starts[sets.numbers]).sum(axis=1).max())
    width = min(len(layout.places), layout.fixed + entries)
    # Rows that are a power of two apart would compete for the same few lines of the cache.
    length = whole(m, dtype) + (whole(m, dtype) % 128 == 0)
    dense = aligned((layout.common + 1, length), dtype)  # the last row is spare
    rows, columns = np.empty((2, entries + 4), np.uint32)
    values: Floats = np.empty(entries + 4, dtype)
    return Design(dense, rows, columns, values, aligned((width,), dtype), m, width)


@inner_loop
def _fill_numbers(sets: Sets, split: int, dense: Floats) -> None:
    """The common numeric columns, which follow the ones."""
    table, origins = sets.layout.table.values, sets.layout.origins
    maps, stretch = sets.maps[split], sets.stretch[split % len(sets.stretch)]
    for first in range(0, sets.numbers.shape[1], TILE_ROWS):
        tile = sets.numbers[split, first : first + TILE_ROWS]
        for column in range(table.shape[1]):
            out, j = dense[1 + column, first:], origins[1 + column]
            fill, shift, scale = maps[0, j], maps[1, j], maps[2, j] * stretch[j]
            for i in range(len(tile)):
                value = table[tile[i], column]
                out[i] = ((value if value == value else fill) - shift) * scale


@inner_loop
def _fill_levels(sets: Sets, split: int, dense: Floats) -> None:
    """The 0/1 columns of the common levels."""
    table, level_columns, _, origins, common, _ = sets.layout
    numbers, stretch = sets.numbers[split], sets.stretch[split % len(sets.stretch)]
    codes, first = dense[common], common - len(level_columns)
    for place in range(first, common):
        column, j = np.uint32(level_columns[place - first]), origins[place]
        if place == first or column != level_columns[place - first - 1]:
            for i in range(len(numbers)):
                codes[i] = table.codes[numbers[i], column] + 1  # 0 is the padding
        for i in range(0, len(codes), lanes(codes)):
            store(dense, (place, i), (load(codes, i) == j - table.intercept) * stretch[j])


@inner_loop
def _fill_entries(sets: Sets, split: int, room: Design) -> tuple[int, int]:
    """The sparse block. Returns the count of entries, and the width."""
    table, _, places, origins, common, width = sets.layout
    dense, rows, columns, values, _, m, _ = room
    maps, stretch, count = sets.maps[split], sets.stretch[split % len(sets.stretch)], 0
    for i in range(m if len(table.data) else 0):
        row = sets.numbers[split, i]
        for entry in range(table.starts[row], table.starts[row + 1]):
            j, value = table.indices[entry], table.data[entry]
            if j < maps.shape[1]:
                value = (value if value == value else maps[0, j]) * maps[2, j]
            if places[j] == ABSENT:
                places[j], origins[width] = width, j
                width += 1
            if places[j] < common:
                dense[places[j], i] = value * stretch[j]
            else:
                rows[count], columns[count], values[count] = i, places[j], value * stretch[j]
                count += 1
    return count, width


@inner_loop
def build(sets: Sets, split: int, room: Design) -> Design:
    """The split's X, in `room`. Call `release` when done with it."""
    (dense, rows, columns, values, centres, m, _), layout = room, sets.layout
    maps, stretch = sets.maps[split], sets.stretch[split % len(sets.stretch)]
    if layout.common > 1 + layout.table.values.shape[1] + len(layout.level_columns):
        clear(dense)  # for the common words
    count, width = _fill_entries(sets, split, room)
    _fill_levels(sets, split, dense)
    _fill_numbers(sets, split, dense)
    for i in range(m):
        dense[0, i] = 1
    for place in range(layout.common, layout.fixed):
        j = layout.origins[place]
        centres[place] = maps[1, j] * maps[2, j] * stretch[j]
    while count % 4:
        rows[count], columns[count], values[count] = m - 1, width - 1, 0
        count += 1
    length = width + -width % lanes(dense)
    whole_columns = shaped(dense, layout.common, dense.shape[1])
    return Design(whole_columns, rows, columns, values[:count], centres[:length], m, width)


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
    product(scores, by_output, design.dense)
    for k in range(len(scores) if design.width > len(design.dense) else 0):
        mix(scores[k], 1.0, scores[k], -dot(design.centres, by_output[k]), ones)
        add_entries(scores[k], design.rows, design.values, by_output[k], design.columns)


@inner_loop
def add_rows(design: Design, factors: Floats, out: Floats, first: int) -> None:
    """out (outputs, width) = factors X. Whole columns before `first` may be left out."""
    has_rare = design.width > len(design.dense)
    clear(out)
    add_dots(out, factors, design.dense, first)
    for k in range(len(out) if has_rare else 0):
        add_entries(out[k], design.columns, design.values, factors[k], design.rows)
        mix(out[k], 1.0, out[k], -dot(factors[k], design.dense[0]), design.centres)
