"""Where the runner gets training sets, and how a fit is judged."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from gdcurve.arrays import Floats
from gdcurve.errors import GdcurveError
from gdcurve.models.base import Fit
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.sizes import Sample
from gdcurve.scoring.confusion import ClassCounts
from gdcurve.scoring.metrics import Metric


@dataclass(frozen=True)
class Losses:
    """One model's results on one batch."""

    errors: Floats  # (splits,); NaN only where the test set gives the metric no value
    train_errors: Floats
    # (4, slots): held-out losses and their number; errors of the splits that trained on the slot's
    # rows, and their number. `scoring.units` defines a slot.
    slot_sums: Floats = field(default_factory=lambda: np.empty((4, 0)))
    class_counts: ClassCounts | None = None  # of all the splits' test rows together


@dataclass(frozen=True)
class Guess:
    """The best prediction that ignores the features."""

    value: float
    row_means: Floats  # as `Point.row_means`, so that a model is compared with it unit by unit
    label: str | None = None  # the class that it always names, if it does


Evaluator = Callable[[Fit], Losses]


class Source(Protocol):
    """A table, or a known population."""

    name: str
    metric: Metric
    guess: Guess | None
    task: Task
    sample: Sample | None  # None for a population

    @property
    def fingerprint(self) -> str:
        """A digest of everything that its results depend on."""

    def draw(
        self, m: int, seed: int, repeats: range, *, by_class: bool = False
    ) -> tuple[Batch, Evaluator]:
        """One training set for each repeat, and the function that judges fits to them.

        With `by_class`, the `Losses` of a table always have their `class_counts`.
        """

    def bias(self, m: int, mean: float, pooled: ClassCounts) -> float:
        """How far the `mean` of the splits' values lies above the value on a large test set."""

    def influence(self, slot_means: Floats) -> Floats:
        """Each tracked unit's effect on the metric (`Point.row_means`), from slots' mean losses."""

    def unit_totals(self, slot_sums: Floats) -> Floats:
        """Sums by slot, added up over the slots of each tracked unit."""


def finite(values: Floats) -> Floats:
    """A fit's weights or scores, checked, so that a failed fit is never averaged in."""
    if not np.isfinite(values).all():
        raise GdcurveError("It gave scores that are not finite numbers.")
    return values
