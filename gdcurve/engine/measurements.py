"""What a run measured on one dataset: the input of every analysis.

A *unit* is what the table holds independent draws of: a row, a group of rows or a period of time.
Up to 4,096 units are tracked, the same ones at every point.
"""

from dataclasses import dataclass

from gdcurve.arrays import Floats, Ints
from gdcurve.findings import Finding
from gdcurve.sampling.sizes import UnitKind
from gdcurve.scoring.confusion import ClassCounts
from gdcurve.scoring.metrics import Metric
from gdcurve.scoring.source import Guess


@dataclass(frozen=True)
class Point:
    """One model at one size. Repeat i has the same random numbers for every model and size."""

    errors: Floats  # (repeats,) each split's value of the metric, less `small_test_bias`
    # Each tracked unit's mean held-out loss, centred; NaN if it was never held out. Scaled so that
    # its variance, divided by `Measurements.units`, is what the sampling of the test rows adds to
    # the metric's. Periods are in order; with groups too, they follow the groups' values.
    row_means: Floats
    train_errors: Floats  # the metric on the training rows
    # For each tracked unit, the mean of `errors` over the splits that trained on it (NaN if none
    # did), and their number. Empty where no tested unit is ever trained on.
    trained_means: Floats
    trained_counts: Floats
    separable: float | None = None  # share of training sets, for models that test it
    rejected_turns: int = 0
    repeat_numbers: Ints | None = None  # of `errors`; a test set may give the metric no value
    # The test rows of all the splits together. A user's table has them at its largest size.
    class_counts: ClassCounts | None = None
    small_test_bias: float = 0.0  # only a mean over classes has one
    features: int = 0  # that the model had, after one-hot encoding


@dataclass(frozen=True)
class Measurements:
    dataset: str
    metric: Metric
    models: tuple[str, ...]
    sizes: tuple[int, ...]  # ascending
    points: dict[tuple[str, int], Point]  # by (model, m); a model may lack the smallest sizes
    training_rows: int | None  # that a training set is drawn from, on average, if it is a table
    test_rows: int = 0  # rows set apart for testing; 0 when the remaining rows are the test set
    rows: int = 0  # that could be trained on today: the table, less a fixed test set
    classes: int = 2
    unit: UnitKind = "row"
    units: int = 0  # how many are tested on
    folds: int = 1  # with time or a few groups, repeat i is tested on fold i % folds
    one_mistake: float = 0.0  # about what one more badly predicted test row would add
    guess: Guess | None = None  # None for a population
    findings: tuple[Finding, ...] = ()  # what the models did or could not do

    @property
    def leaves_groups_out(self) -> bool:
        """Whether the groups are so few that each was left out in turn."""
        return self.unit == "group" and self.folds > 1
