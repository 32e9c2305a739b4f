"""Cut a batch into parts, for fits that need much more memory than the training rows take."""

from collections.abc import Iterator
from dataclasses import replace

from gdcurve.sampling.batch import Batch

CELLS = 1 << 21  # numbers in one working array


def slices(length: int, cells_each: int) -> Iterator[slice]:
    """Cover `length` items, as many at a time as fit in a working array, and at least one."""
    step = max(1, CELLS // max(1, cells_each))
    return (slice(first, first + step) for first in range(0, length, step))


def part_of(batch: Batch, splits: slice) -> Batch:
    return replace(
        batch,
        dense=batch.dense[splits],
        codes=batch.codes[splits],
        labels=batch.labels[splits],
        maps=None if batch.maps is None else batch.maps[splits],
    )
