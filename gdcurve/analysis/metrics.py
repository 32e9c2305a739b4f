"""What each metric is called, and the values that it can take."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Metric:
    noun: str
    least: float = 0.0
    most: float = 1.0

    @property
    def label(self) -> str:
        """For an axis or a heading, with a true minus sign."""
        return self.noun.replace(" - ", " − ")


METRICS = {
    "error": Metric("error"),
    "balanced-error": Metric("balanced error"),
    "auc": Metric("1 - AUC"),
    "log-loss": Metric("log-loss", most=inf),
    "cost": Metric("mean cost", least=-inf, most=inf),
}
