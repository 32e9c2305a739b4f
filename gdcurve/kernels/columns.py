"""Statistics and transforms of numeric columns, over each split's own rows."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import kernel


@kernel
def describe_columns(values: Floats, rows: Ints, out: Floats) -> None:
    """Fill `out` (splits, 4, p) with mean, variance, least and greatest, skipping NaN.

    The variance is that of the column with its gaps filled by the mean.
    """
    p = values.shape[1]
    known = np.empty(p)
    for split in range(len(rows)):
        mean, variance = out[split, 0], out[split, 1]
        least, greatest = out[split, 2], out[split, 3]
        for j in range(p):
            known[j], mean[j], variance[j], least[j], greatest[j] = 0, 0, 0, np.inf, -np.inf
        for row in rows[split]:
            for j in range(p):
                value = values[row, j]
                known[j] += 1.0 if value == value else 0.0
                mean[j] += value if value == value else 0.0
                least[j] = value if value < least[j] else least[j]
                greatest[j] = value if value > greatest[j] else greatest[j]
        for j in range(p):
            mean[j] /= max(known[j], 1.0)
        for row in rows[split]:
            for j in range(p):
                gap = values[row, j] - mean[j]
                variance[j] += gap * gap if gap == gap else 0.0
        for j in range(p):
            variance[j] /= rows.shape[1]


@kernel
def gather_scaled(values: Floats, rows: Ints, maps: Floats, dense: Floats) -> None:
    """Fill `dense` (splits, m, p + 1) with (value - shift) · scale, and a column of ones.

    `maps` (splits, 3, p) holds the value that fills a gap, the shift and the scale.
    """
    p = values.shape[1]
    for split in range(len(rows)):
        fill, shift, scale = maps[split, 0], maps[split, 1], maps[split, 2]
        for i in range(rows.shape[1]):
            row = rows[split, i]
            for j in range(p):
                value = values[row, j]
                dense[split, i, j] = ((value if value == value else fill[j]) - shift[j]) * scale[j]
            dense[split, i, p] = 1.0


@kernel
def assign_bins(dense: Floats, edges: Floats, first_level: int, codes: Ints) -> None:
    """Fill the last p columns of `codes` with levels: one more for each edge below the value."""
    p, cuts = edges.shape[1:]
    first_column = codes.shape[2] - p
    for split in range(len(dense)):
        for i in range(dense.shape[1]):
            for j in range(p):
                level = first_level + j * (cuts + 1)
                for cut in range(cuts):
                    level += dense[split, i, j] > edges[split, j, cut]
                codes[split, i, first_column + j] = level
