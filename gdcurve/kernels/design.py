"""One training set's design matrix X, laid out for fast products.

Common columns, which many rows use, are stored densely, and the first is the column of ones. Rare
columns are stored as a list of their non-zero entries, and a rare word or level that no training
row has gets no column. Weights are flat (outputs, width) and scores are (outputs, m), both padded.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.columns import Stored
from gdcurve.kernels.compiler import inner_loop
from gdcurve.kernels.products import add_dots, add_entries, clear, dot, mix, product
from gdcurve.kernels.vectors import aligned, lanes, load, padded_length, shaped, store

RARE = 1 / 8  # a column that fewer of the rows use is rare: an entry costs eight dense cells
FEWEST_RARE = 16  # columns; fewer are not worth a second way of storing them
SAMPLED_ROWS = 2000  # enough to tell the rare numeric columns from the common ones
TILE_ROWS = 16  # rows that are transposed together, while they are in the cache
ABSENT = 2**32 - 1  # places are unsigned, which spares each look-up a test for a negative index


class Layout(NamedTuple):
    """Where the table's design columns go in X."""

    table: Stored  # with its rare numeric columns and levels moved into the sparse block
    level_columns: Ints  # the categorical column that each common level belongs to
    places: Ints  # each design column's place in X; ABSENT until a training row has it
    origins: Ints  # the design column at each place in X
    common: int  # how many columns are dense: the ones, then numbers, words and levels
    fixed: int  # how many have the same place in every split: the dense and rare numeric ones


class Design(NamedTuple):
    """X itself: its dense columns, and the (row, column, value) of each other entry."""

    dense: Floats  # (common, m)
    rows: Ints  # in rising order
    columns: Ints
    values: Floats
    centres: Floats  # (width,) subtracted from every cell of a rare column, the zeros too
    m: int
    width: int


class TrainingSets(NamedTuple):
    """A batch of training sets."""

    numbers: Ints  # (splits, m) uint32: rows of the table
    labels: Ints
    maps: Floats  # (splits, 3, p): fill, shift and scale
    multipliers: Floats  # (splits, width): each design column is multiplied by this, after `maps`
    row_scales: Floats  # (splits, m): each row's entries in the sparse block are multiplied by this
    layout: Layout


def layout_for(table: Stored, levels: tuple[int, ...]) -> Layout:
    """Sort a table's columns into common and rare. `levels` counts each categorical column's."""
    values, codes, starts, indices, data, intercept = table
    (rows, p), sample = values.shape, values[:: max(1, len(values) // SAMPLED_ROWS)]
    in_block = np.bincount(indices, minlength=intercept - p) / rows
    in_level = np.bincount(codes.ravel(), minlength=sum(levels)) / rows
    rare = np.concatenate([(sample != 0).mean(axis=0), in_block, [1], in_level]) < RARE
    rare &= np.count_nonzero(rare) >= FEWEST_RARE
    # X starts with the ones (0), the common columns (1) and the rare numeric ones (2).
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


def allocate_design(sets: TrainingSets, dtype: type) -> Design:
    """Buffers that can hold the X of any of the sets. `build` fills them."""
    table, layout, m = sets.layout.table, sets.layout, sets.numbers.shape[1]
    entries = int((table.starts[sets.numbers + 1] - table.starts[sets.numbers]).sum(axis=1).max())
    width = min(len(layout.places), layout.fixed + entries)
    # Rows that are a power of two apart would compete for the same few lines of the cache.
    length = padded_length(m, dtype) + (padded_length(m, dtype) % 128 == 0)
    dense = aligned((layout.common + 1, length), dtype)  # `_fill_levels` needs one spare row
    rows, columns = np.empty((2, entries + 4), np.uint32)
    values: Floats = np.empty(entries + 4, dtype)
    return Design(dense, rows, columns, values, aligned((width,), dtype), m, width)


@inner_loop
def _fill_numbers(sets: TrainingSets, split: int, dense: Floats) -> None:
    """Write the common numeric columns, which follow the ones."""
    table, origins = sets.layout.table.values, sets.layout.origins
    maps, multipliers = sets.maps[split], sets.multipliers[split]
    for first in range(0, sets.numbers.shape[1], TILE_ROWS):
        tile = sets.numbers[split, first : first + TILE_ROWS]
        for column in range(table.shape[1]):
            out, j = dense[1 + column, first:], origins[1 + column]
            fill, shift, scale = maps[0, j], maps[1, j], maps[2, j] * multipliers[j]
            for i in range(len(tile)):
                value = table[tile[i], column]
                out[i] = ((value if value == value else fill) - shift) * scale


@inner_loop
def _fill_levels(sets: TrainingSets, split: int, dense: Floats) -> None:
    """Write the 0/1 columns of the common levels, which are the last dense columns."""
    table, level_columns, _, origins, common, _ = sets.layout
    numbers, multipliers = sets.numbers[split], sets.multipliers[split]
    codes, first = dense[common], common - len(level_columns)
    for place in range(first, common):
        column, j = np.uint32(level_columns[place - first]), origins[place]
        if place == first or column != level_columns[place - first - 1]:
            for i in range(len(numbers)):
                codes[i] = table.codes[numbers[i], column] + 1  # 0 is the padding
        for i in range(0, len(codes), lanes(codes)):
            store(dense, (place, i), (load(codes, i) == j - table.intercept) * multipliers[j])


@inner_loop
def _fill_entries(sets: TrainingSets, split: int, buffers: Design) -> tuple[int, int]:
    """Write the sparse block, giving each new column a place. Returns X's entries and width."""
    table, _, places, origins, common, width = sets.layout
    dense, rows, columns, values, _, m, _ = buffers
    maps, multipliers, count = sets.maps[split], sets.multipliers[split], 0
    if len(table.data) == 0:
        return count, width
    for i in range(m):
        row, row_scale = sets.numbers[split, i], sets.row_scales[split, i]
        for entry in range(table.starts[row], table.starts[row + 1]):
            j, value = table.indices[entry], table.data[entry]
            if j < maps.shape[1]:
                value = (value if value == value else maps[0, j]) * maps[2, j]
            value *= multipliers[j] * row_scale
            if places[j] == ABSENT:
                places[j], origins[width] = width, j
                width += 1
            if places[j] < common:
                dense[places[j], i] = value
            else:
                rows[count], columns[count], values[count] = i, places[j], value
                count += 1
    return count, width


@inner_loop
def build(sets: TrainingSets, split: int, buffers: Design) -> Design:
    """Write the split's X into `buffers`, and return a view of it. Call `release` afterwards."""
    (dense, rows, columns, values, centres, m, _), layout = buffers, sets.layout
    maps, multipliers = sets.maps[split], sets.multipliers[split]
    if layout.common > 1 + layout.table.values.shape[1] + len(layout.level_columns):
        clear(dense)  # Common words are dense, but only their non-zero cells get written.
    count, width = _fill_entries(sets, split, buffers)
    _fill_levels(sets, split, dense)
    _fill_numbers(sets, split, dense)
    for i in range(m):
        dense[0, i] = 1
    for place in range(layout.common, layout.fixed):
        j = layout.origins[place]
        centres[place] = maps[1, j] * maps[2, j] * multipliers[j]
    while count % 4:  # `add_entries` takes four at a time
        rows[count], columns[count], values[count] = m - 1, width - 1, 0
        count += 1
    length = width + -width % lanes(dense)
    dense_columns = shaped(dense, layout.common, dense.shape[1])
    return Design(dense_columns, rows, columns, values[:count], centres[:length], m, width)


@inner_loop
def release(layout: Layout, design: Design) -> None:
    """Free the places that this split's rare words and levels took, for the next split."""
    for place in range(layout.fixed, design.width):
        layout.places[layout.origins[place]] = ABSENT


@inner_loop
def export(sets: TrainingSets, split: int, design: Design, weights: Floats, out: Floats) -> None:
    """Turn weights on X into weights on the table's design columns, in `out` (outputs, width)."""
    multipliers = sets.multipliers[split]
    for k in range(len(out)):
        for place in range(design.width):
            j = sets.layout.origins[place]
            out[k, j] = weights[k * len(design.centres) + place] * multipliers[j]


@inner_loop
def multiply(design: Design, weights: Floats, scores: Floats) -> None:
    """scores = weights Xᵀ"""
    by_output, ones = shaped(weights, len(scores), len(design.centres)), design.dense[0]
    product(scores, by_output, design.dense)
    if design.width > len(design.dense):
        for k in range(len(scores)):
            mix(scores[k], 1.0, scores[k], -dot(design.centres, by_output[k]), ones)
            add_entries(scores[k], design.rows, design.values, by_output[k], design.columns)


@inner_loop
def sum_rows(design: Design, factors: Floats, out: Floats, first: int) -> None:
    """out (outputs, width) = factors X, weighted sums of X's rows.

    The dense columns before `first` may be left out.
    """
    clear(out)
    add_dots(out, factors, design.dense, first)
    if design.width > len(design.dense):
        for k in range(len(out)):
            add_entries(out[k], design.columns, design.values, factors[k], design.rows)
            mix(out[k], 1.0, out[k], -dot(factors[k], design.dense[0]), design.centres)
