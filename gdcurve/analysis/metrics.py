"""What each metric is called in a sentence, and the values that it can take."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Metric:
    noun: str
    least: float = 0.0
    most: float = 1.0


METRICS = {
    "error": Metric("error"),
    "balanced-error": Metric("balanced error"),
    "auc": Metric("1 - AUC"),
    "log-loss": Metric("log-loss", most=inf),
    "cost": Metric("mean cost", least=-inf, most=inf),
}
