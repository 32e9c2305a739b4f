"""The training-set sizes of a curve, and how many splits each one gets by default."""

from collections.abc import Sequence

import numpy as np

from gdcurve.errors import UsageError
from gdcurve.scoring.source import Source

LARGEST_SHARE = 0.9
GROWTH = 1.5
MOST_STEPS = 20
REPEAT_CHOICES = (1000, 500, 300, 200, 100, 50, 30)
SECONDS_A_POINT = 0.6


def choose_sizes(
    wanted: str | Sequence[int], paper: Sequence[int] | None, source: Source
) -> tuple[int, ...]:
    rows, least = source.training_rows or 0, source.task.classes
    most = rows if source.test_rows else rows - 1
    if most < least:
        raise UsageError(f"{source.name} has one row for each class, which leaves none to test on.")
    if wanted == "paper":
        if paper is None:
            raise UsageError(f"The paper has no sizes for {source.name}. Use auto, or list them.")
        return tuple(paper)
    if isinstance(wanted, str):
        return _continued(paper or (least,), min(int(LARGEST_SHARE * rows), most))
    for m in wanted or (0,):
        if not least <= m <= most:
            and_test = "" if source.test_rows else " and leaves a row to test on"
            raise UsageError(
                f"Size {m:,} is impossible for {source.name}: use {least} to {most:,}. A training "
                f"set holds every class{and_test}."
            )
    return tuple(sorted(set(wanted)))


def _continued(start: Sequence[int], largest: int) -> tuple[int, ...]:
    if largest <= start[-1]:
        return tuple(start)
    steps = np.log(largest / start[-1]) / np.log(GROWTH)
    # A whole curve of a small table still needs enough points to show its shape.
    steps = min(max(np.ceil(steps), 13 - len(start)), MOST_STEPS)
    more = np.geomspace(start[-1], largest, int(steps) + 1).round().astype(int)
    return tuple(sorted({*start, *more.tolist()}))


def default_repeats(seconds_a_split: float) -> int:
    affordable = (n for n in REPEAT_CHOICES if n * seconds_a_split <= SECONDS_A_POINT)
    return next(affordable, REPEAT_CHOICES[-1])
