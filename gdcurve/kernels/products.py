"""Sums and matrix products of padded arrays. BLAS takes over where it is faster."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.blas import PLAIN, TRANSPOSED, gemm
from gdcurve.kernels.compiler import inner_loop
from gdcurve.kernels.vectors import broadcast, fma, lanes, load, store, total, zeros_for

BLAS_ROWS, BLAS_COLUMNS = 12, 48  # on a smaller left factor, BLAS's copying outweighs its speed
STREAMS = 24  # rows that are read side by side; the processor prefetches no more
BLOCK_VECTORS = 64  # of a row are read at a time, so that five rows stay in the L1 cache


@inner_loop
def clear(out: Floats) -> None:
    for i in range(0, out.size, lanes(out)):
        store(out, i, 0.0)


@inner_loop
def mix(out: Floats, a: float, x: Floats, b: float, y: Floats) -> None:
    """out = a x + b y"""
    for i in range(0, out.size, lanes(out)):
        store(out, i, fma(a, load(x, i), b * load(y, i)))


@inner_loop
def dot(x: Floats, y: Floats) -> float:
    sums = zeros_for(x)
    for i in range(0, x.size, lanes(x)):
        sums = fma(load(x, i), load(y, i), sums)
    return np.float64(total(sums))


@inner_loop
def _multiply_rows_in_fours(
    out: Floats, left: Floats, right: Floats, first: int, last: int
) -> None:
    """Add the terms `first` to `last` of the product, or start it if `first` is 0.

    Four rows of `left` share each load from `right`. A final group of two or three rows repeats its
    last one, and a final single row is left to `_multiply_last_row`.
    """
    rows = len(out)
    for i in range(0, right.shape[1], lanes(out)):
        for a in range(0, rows - 1, 4):
            b, c, d = a + 1, min(a + 2, rows - 1), min(a + 3, rows - 1)
            s = t = u = v = zeros_for(out)
            if first:
                s, t = load(out, (a, i)), load(out, (b, i))
                u, v = load(out, (c, i)), load(out, (d, i))
            for j in range(first, last):
                x = load(right, (j, i))
                s, t = fma(broadcast(left, (a, j)), x, s), fma(broadcast(left, (b, j)), x, t)
                u, v = fma(broadcast(left, (c, j)), x, u), fma(broadcast(left, (d, j)), x, v)
            store(out, (a, i), s)
            store(out, (b, i), t)
            store(out, (c, i), u)
            store(out, (d, i), v)


@inner_loop
def _multiply_last_row(out: Floats, left: Floats, right: Floats, first: int, last: int) -> None:
    """The same for the last row alone, four vectors at a time so that no sum waits for another."""
    row, n, step = len(out) - 1, right.shape[1], lanes(out)
    for a in range(0, n, 4 * step):
        b, c, d = min(a + step, n - step), min(a + 2 * step, n - step), min(a + 3 * step, n - step)
        s = t = u = v = zeros_for(out)
        if first:
            s, t = load(out, (row, a)), load(out, (row, b))
            u, v = load(out, (row, c)), load(out, (row, d))
        for j in range(first, last):
            x = broadcast(left, (row, j))
            s, t = fma(x, load(right, (j, a)), s), fma(x, load(right, (j, b)), t)
            u, v = fma(x, load(right, (j, c)), u), fma(x, load(right, (j, d)), v)
        store(out, (row, a), s)
        store(out, (row, b), t)
        store(out, (row, c), u)
        store(out, (row, d), v)


@inner_loop
def product(out: Floats, left: Floats, right: Floats) -> None:
    """out = left @ right. Any surplus rows and columns of `left` are ignored."""
    rows, (depth, n) = len(out), right.shape
    if rows >= BLAS_ROWS and depth >= BLAS_COLUMNS:
        gemm(PLAIN, PLAIN, n, rows, depth, 1.0, right, n, left, left.shape[1], 0.0, out, n)
        return
    streams = -(depth // (depth // -STREAMS))  # equal parts of at most STREAMS rows
    for first in range(0, depth, streams):
        last = min(depth, first + streams)
        if rows > 1:
            _multiply_rows_in_fours(out, left, right, first, last)
        if rows % 4 == 1:
            _multiply_last_row(out, left, right, first, last)


@inner_loop
def add_dots(out: Floats, left: Floats, right: Floats, first: int) -> None:
    """out[k, j] += left[k] · right[j], for j from `first` on."""
    rows, (count, n) = len(out), right.shape
    if rows >= BLAS_ROWS and count >= BLAS_COLUMNS:
        part, into, stride = right[first], out[0, first:], out.shape[1]
        gemm(TRANSPOSED, PLAIN, count - first, rows, n, 1.0, part, n, left, n, 1.0, into, stride)
        return
    for a in range(first, count, 4):
        b, c, d = min(a + 1, count - 1), min(a + 2, count - 1), min(a + 3, count - 1)
        for start in range(0, n, BLOCK_VECTORS * lanes(out)):
            for k in range(rows):
                s = t = u = v = zeros_for(out)
                for i in range(start, min(n, start + BLOCK_VECTORS * lanes(out)), lanes(out)):
                    x = load(left, (k, i))
                    s, t = fma(load(right, (a, i)), x, s), fma(load(right, (b, i)), x, t)
                    u, v = fma(load(right, (c, i)), x, u), fma(load(right, (d, i)), x, v)
                sums = out[k, a] + total(s), out[k, b] + total(t)
                others = out[k, c] + total(u), out[k, d] + total(v)
                (out[k, a], out[k, b]), (out[k, c], out[k, d]) = sums, others


@inner_loop
def add_entries(out: Floats, into: Ints, values: Floats, source: Floats, taken: Ints) -> None:
    """out[into[e]] += values[e] · source[taken[e]], for a multiple of four entries.

    Neighbouring entries often add to the same cell, and each would wait for the one before it.
    So the four quarters of the entries are interleaved.
    """
    quarter = np.uint64(len(values) // 4)
    for a in range(quarter):
        b = np.uint64(a) + quarter
        c, d = b + quarter, b + quarter + quarter
        s, t = values[a] * source[taken[a]], values[b] * source[taken[b]]
        u, v = values[c] * source[taken[c]], values[d] * source[taken[d]]
        places = into[a], into[b], into[c], into[d]
        out[places[0]] += s
        out[places[1]] += t
        out[places[2]] += u
        out[places[3]] += v
