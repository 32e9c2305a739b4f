"""Sums and products of arrays whose rows are whole vectors. BLAS takes over where it is faster."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.blas import PLAIN, TRANSPOSED, gemm
from gdcurve.kernels.compiler import inner_loop
from gdcurve.kernels.vectors import fma, lanes, load, spread, store, total, zeros_for

BLAS_ROWS, BLAS_COLUMNS = 12, 48  # on a smaller left factor, BLAS's copying outweighs its speed
STREAMS = 24  # rows that are read side by side; the processor prefetches no more
STRETCH = 64  # vectors of a row at a time, so that five rows stay in the nearest cache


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
def product(out: Floats, left: Floats, right: Floats) -> None:
    """out = left right. `left` may have more rows and columns than that needs."""
    rows, (depth, n) = len(out), right.shape
    if rows >= BLAS_ROWS and depth >= BLAS_COLUMNS:
        gemm(PLAIN, PLAIN, n, rows, depth, 1.0, right, n, left, left.shape[1], 0.0, out, n)
        return
    streams = -(depth // (depth // -STREAMS))  # in equal parts
    for first in range(0, depth, streams):
        last = min(depth, first + streams)
        for i in range(0, n if rows > 1 else 0, lanes(out)):
            for a in range(0, rows - 1, 4):  # four rows share each load; the last may be repeated
                b, c, d = a + 1, min(a + 2, rows - 1), min(a + 3, rows - 1)
                s = t = u = v = zeros_for(out)
                if first:
                    s, t = load(out, (a, i)), load(out, (b, i))
                    u, v = load(out, (c, i)), load(out, (d, i))
                for j in range(first, last):
                    x = load(right, (j, i))
                    s, t = fma(spread(left, (a, j)), x, s), fma(spread(left, (b, j)), x, t)
                    u, v = fma(spread(left, (c, j)), x, u), fma(spread(left, (d, j)), x, v)
                store(out, (a, i), s)
                store(out, (b, i), t)
                store(out, (c, i), u)
                store(out, (d, i), v)
        a, step = rows - 1, lanes(out)
        for i in range(0, n if rows % 4 == 1 else 0, 4 * step):  # a lone row, four vectors at once
            b, c, d = (
                min(i + step, n - step),
                min(i + 2 * step, n - step),
                min(i + 3 * step, n - step),
            )
            s = t = u = v = zeros_for(out)
            if first:
                s, t = load(out, (a, i)), load(out, (a, b))
                u, v = load(out, (a, c)), load(out, (a, d))
            for j in range(first, last):
                x = spread(left, (a, j))
                s, t = fma(x, load(right, (j, i)), s), fma(x, load(right, (j, b)), t)
                u, v = fma(x, load(right, (j, c)), u), fma(x, load(right, (j, d)), v)
            store(out, (a, i), s)
            store(out, (a, b), t)
            store(out, (a, c), u)
            store(out, (a, d), v)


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
        for start in range(0, n, STRETCH * lanes(out)):
            for k in range(rows):
                s = t = u = v = zeros_for(out)
                for i in range(start, min(n, start + STRETCH * lanes(out)), lanes(out)):
                    x = load(left, (k, i))
                    s, t = fma(load(right, (a, i)), x, s), fma(load(right, (b, i)), x, t)
                    u, v = fma(load(right, (c, i)), x, u), fma(load(right, (d, i)), x, v)
                sums = out[k, a] + total(s), out[k, b] + total(t)
                others = out[k, c] + total(u), out[k, d] + total(v)
                (out[k, a], out[k, b]), (out[k, c], out[k, d]) = sums, others


@inner_loop
def add_entries(out: Floats, into: Ints, values: Floats, source: Floats, taken: Ints) -> None:
    """out[into[e]] += values[e] · source[taken[e]], for a multiple of four entries.

    Neighbouring entries share a row, and would wait for each other, so the quarters take turns.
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
