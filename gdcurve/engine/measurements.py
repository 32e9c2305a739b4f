"""What a run measured on one dataset: the input of every analysis."""

from dataclasses import dataclass

from gdcurve.arrays import Floats, Ints


@dataclass(frozen=True)
class Point:
    """One model at one size. Repeat i is the same split for every model."""

    errors: Floats  # (repeats,) each split's value of the metric
    # Each row's mean held-out loss, NaN if it was never held out, for up to 4,096 rows that are
    # the same at every point. Scaled so that its variance, divided by the number of scored rows,
    # is the variance that the table's own sampling gives the metric. Empty for a population.
    row_means: Floats
    row_counts: Floats  # how many held-out losses each of those means averages
    separable: float | None = None  # share of training sets, for models that test it
    rejected_turns: int = 0
    repeat_numbers: Ints | None = None  # of `errors`; AUC skips a test set of one class


@dataclass(frozen=True)
class Measurements:
    dataset: str
    metric: str  # error, balanced-error, log-loss, auc (stored as 1 - AUC) or cost
    models: tuple[str, ...]
    sizes: tuple[int, ...]  # ascending
    points: dict[tuple[str, int], Point]  # by (model, m)
    features: int  # after one-hot encoding
    training_rows: int | None  # rows that training sets are drawn from; None for a population
    test_rows: int = 0  # rows of a fixed test set; 0 when the remaining rows are the test set
