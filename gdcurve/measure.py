"""What a curve measures: the name, label, range and direction of each metric."""

from dataclasses import dataclass
from math import inf
from typing import Any, TypeAlias

Number: TypeAlias = Any  # a float or an array


@dataclass(frozen=True)
class Measure:
    """All that a plot or a sentence needs to know about a metric.

    `label`, `least` and `most` describe the stored `error`, for which lower is always better.
    """

    name: str  # as `--metric` and curve.csv spell it
    label: str  # for an axis or a heading
    least: float  # -inf if there is no lower bound
    most: float  # inf if there is no upper bound
    higher_is_better: bool = False  # people report a score, and `error` is 1 minus that score
    published: bool = False  # the paper's curves are of this measure

    @property
    def shown_label(self) -> str:
        """What people call the number that they report: AUC, and not 1 − AUC."""
        return self.label.removeprefix("1 − ")

    def shown(self, error: Number) -> Number:
        """A stored `error` as people report it. For a score, the ends of an interval swap."""
        return 1 - error if self.higher_is_better else error


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("error", "error", 0.0, 1.0, published=True),
        Measure("balanced-error", "balanced error", 0.0, 1.0),
        Measure("log-loss", "log-loss", 0.0, inf),
        Measure("auc", "1 − AUC", 0.0, 1.0, higher_is_better=True),
        Measure("macro-f1", "1 − macro-F1", 0.0, 1.0, higher_is_better=True),
        Measure("brier", "Brier score", 0.0, 2.0),
        Measure("cost", "mean cost", -inf, inf),
    )
}
