"""Sums over the sparse block of each split's training rows, `numbers` (splits, m)."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.columns import Stored
from gdcurve.kernels.compiler import kernel


@kernel
def count_texts(table: Stored, numbers: Ints, out: Floats) -> None:
    """Add to `out` (splits, words) the number of rows in which each word is not 0."""
    for split in range(len(numbers)):
        for row in numbers[split]:
            for entry in range(table.starts[row], table.starts[row + 1]):
                out[split, table.indices[entry]] += table.data[entry] > 0


@kernel
def text_lengths(table: Stored, numbers: Ints, factors: Floats, out: Floats) -> None:
    """Write to `out` (splits, m) each row's Euclidean length, with each word times its factor."""
    for split in range(len(numbers)):
        for i in range(numbers.shape[1]):
            row, squares = numbers[split, i], 0.0
            for entry in range(table.starts[row], table.starts[row + 1]):
                squares += (table.data[entry] * factors[split, table.indices[entry]]) ** 2
            out[split, i] = np.sqrt(squares)
