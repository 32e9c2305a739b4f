"""The training-set sizes of a curve, and how many splits each one gets by default."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Protocol

import numpy as np

from gdcurve.errors import UsageError
from gdcurve.sampling.batch import Task

LARGEST_SHARE = 0.9  # of the rows; the rest is the smallest test set
GROWTH = 1.5  # from one size to the next
STEPS = 12, 20  # a small table still needs enough to show a shape, and a large one no more
HOLE = 2.0  # a larger ratio between two of the paper's sizes shows on a logarithmic axis
# Pairs of repeats and seconds. A point gets the first number that takes no more than its seconds.
REPEATS = ((1000, 0.12), (500, 0.1), (300, 0.1), (200, 0.1), (100, 0.15), (50, 0.2), (30, 6.0))
FEWEST_REPEATS = 10
# Up to this m, a panel keeps the paper's 1,000 repeats unless they take more than these seconds.
PAPER_SIZES, PAPER_SECONDS = 400, 0.5
# A forest runs by default though its splits are dear, so it gets far fewer of them.
FOREST_REPEATS, FEWEST_FOREST_REPEATS = (300, 150, 100, 50, 30, 20, 10), 5
FOREST_SECONDS, FOREST_SECONDS_IF_LARGE = 0.1, 0.6
STEADY_SIZE = 500  # smaller training sets differ too much for so few splits
LARGE_SHARE = 0.8  # of the rows that a training set is drawn from

# What a table holds independent draws of. A distinct row stands for its copies too.
UnitKind = Literal["row", "distinct row", "group", "period"]


@dataclass(frozen=True)
class Sample:
    """What a table's splits are drawn from, and tested on."""

    rows: int  # that could be trained on today: the table, less a fixed test set
    pool: int  # the rows that one training set is drawn from, on average
    largest: int  # the greatest m
    test_rows: int  # that are set apart for testing; 0 if each split tests on the rest
    unit: UnitKind
    units: int  # how many are tested on
    folds: int  # repeat i is tested on fold i % folds
    one_mistake: float  # about what one more badly predicted test row would add


class Sampled(Protocol):
    name: str
    task: Task
    sample: Sample | None


def choose_sizes(
    wanted: str | Sequence[int], paper: Sequence[int] | None, source: Sampled
) -> tuple[int, ...]:
    """The sizes that `wanted` stands for, in order. `paper` is the paper's grid, if it has one."""
    assert source.sample is not None
    least, most = source.task.classes, source.sample.largest
    if wanted == "paper":
        if paper is None:
            raise UsageError(f"The paper has no sizes for {source.name}. Use auto, or list them.")
        wanted = paper
    elif isinstance(wanted, str):
        largest = min(int(LARGEST_SHARE * source.sample.rows), most)
        wanted = _filled(_continued(paper or (least,), largest))
    for m in wanted or (0,):
        if not least <= m <= most:
            raise UsageError(
                f"Size {m:,} is impossible for {source.name}: use {least} to {most:,}. A training "
                f"set holds every class{_also_needed(source.sample)}."
            )
    return tuple(sorted(set(wanted)))


def _also_needed(sample: Sample) -> str:
    if sample.unit == "period":
        return ", and only rows before the first cut in time"
    has_test_file = sample.test_rows and sample.folds == 1
    return "" if has_test_file else f" and leaves a {sample.unit} to test on"


def _continued(start: Sequence[int], largest: int) -> list[int]:
    """The sizes `start`, and then ever larger ones up to `largest`."""
    if largest <= start[-1]:
        return list(start)
    steps = np.ceil(np.log(largest / start[-1]) / np.log(GROWTH))
    steps = np.clip(steps, STEPS[0] + 1 - len(start), STEPS[1])
    return [*start, *_between(start[-1], largest, int(steps))]


def _filled(sizes: list[int]) -> list[int]:
    """The sizes, with more in between wherever one is far from the next."""
    holes = [(a, b) for a, b in pairwise(sizes) if b > HOLE * a]
    steps = [round(np.log(b / a) / np.log(GROWTH)) for a, b in holes]
    return sizes + [m for hole, n in zip(holes, steps, strict=True) for m in _between(*hole, n)]


def _between(first: int, last: int, steps: int) -> list[int]:
    return np.geomspace(first, last, steps + 1).round().astype(int).tolist()


def default_repeats(seconds_a_split: float, task: Task, m: int) -> int:
    as_the_paper = (
        [(1000, PAPER_SECONDS)] if m <= PAPER_SIZES and task.protocol.keeps_papers_repeats else []
    )
    return next(
        (n for n, seconds in (*as_the_paper, *REPEATS) if n * seconds_a_split <= seconds),
        FEWEST_REPEATS,
    )


def default_forest_repeats(seconds_a_split: float, sample: Sample | None, m: int) -> int:
    """As many as fit in a size's seconds. Groups and periods of time get at least ten."""
    by_row = sample is not None and sample.unit == "row"
    # The answer rests on the largest sizes, whose small test sets make each split noisy.
    is_large = sample is not None and m > LARGE_SHARE * sample.pool
    seconds = FOREST_SECONDS_IF_LARGE if is_large else FOREST_SECONDS
    is_steady = by_row and m >= STEADY_SIZE and not is_large
    fewest = FEWEST_FOREST_REPEATS if is_steady else FEWEST_REPEATS
    return next((n for n in FOREST_REPEATS if n * seconds_a_split <= seconds), fewest)
