"""Where the runner gets training sets, and how a fit is judged."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import GdcurveError
from gdcurve.models.base import Fit
from gdcurve.sampling.batch import Batch, Task
from gdcurve.scoring.metrics import Metric


@dataclass(frozen=True)
class Losses:
    """One model's results on one batch."""

    errors: Floats  # (splits,); NaN only where the test set gives the metric no value
    row_sums: Floats = field(default_factory=lambda: np.empty(0))  # of the tracked rows
    row_counts: Floats = field(default_factory=lambda: np.empty(0))
    trained_sums: Floats = field(default_factory=lambda: np.empty(0))
    trained_counts: Floats = field(default_factory=lambda: np.empty(0))
    train_errors: Floats | float = np.nan


@dataclass(frozen=True)
class Guess:
    """The best prediction that ignores the features."""

    value: float
    row_means: Floats  # as a point's, for a paired comparison
    label: str | None = None  # the class that it always names, if it does


Evaluator = Callable[[Fit], Losses]


class Source(Protocol):
    """A table, or a known population."""

    name: str
    metric: Metric
    guess: Guess | None
    task: Task
    training_rows: int | None  # None when there is no limit
    test_rows: int  # of a fixed test set
    fingerprint: str  # of everything that its results depend on

    def draw(self, m: int, seeds: Ints) -> tuple[Batch, Evaluator]:
        """One training set for each seed, and the function that judges fits to them."""

    def row_influence(self, row_means: Floats) -> Floats:
        """The tracked rows' mean losses, as `Point.row_means` defines them."""


def finite(values: Floats) -> Floats:
    """A fit's weights or scores, checked, so that a failed fit is never averaged in."""
    if not np.isfinite(values).all():
        raise GdcurveError("It gave scores that are not finite numbers.")
    return values
