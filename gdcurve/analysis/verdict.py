"""Which model to use. It is decided once and stored, and every view of a result shows it."""

from dataclasses import dataclass
from typing import Literal, Self

import pandas as pd

from gdcurve.analysis.summary import NO_ASYMPTOTE


@dataclass(frozen=True)
class Verdict:
    """It is `guessing` if no model is shown to beat that, and `undecided` with no interval."""

    kind: Literal["recommended", "guessing", "undecided"]
    model: str  # the recommended one, or else the one that ends lowest
    too_close: tuple[str, ...] = ()  # the others that beat guessing and are not shown to be worse
    is_alone: bool = False  # no other model was run

    @classmethod
    def of(cls, summary: pd.DataFrame, crossover: pd.DataFrame) -> Self:
        """From a run's two tables. Those of earlier formats lack some columns."""
        models = {row["model"]: row for row in summary.to_dict("records")}
        best = min(
            models, key=lambda name: (not models[name].get("recommended"), models[name]["last"])
        )
        if not models[best].get("recommended"):
            is_known = "recommended" in summary and pd.notna(models[best]["last_low"])
            return cls("guessing" if is_known else "undecided", best, is_alone=len(models) == 1)
        ties = crossover[~((crossover["gap_low"] > 0) | (crossover["gap_high"] < 0))]
        pairs = list(map(set, zip(ties["model_a"], ties["model_b"], strict=True)))
        close = [
            name for name, row in models.items() if row["beats_guessing"] and {name, best} in pairs
        ]
        return cls("recommended", best, tuple(close), len(models) == 1)

    @property
    def headline(self) -> str:
        """The verdict in a few words, with no full stop."""
        if self.kind == "undecided":
            return f"No verdict, since {NO_ASYMPTOTE['one repeat']}"
        if self.kind == "recommended":
            return f"{self.model} beats guessing" if self.is_alone else f"Use {self.model}"
        subject = f"{self.model} is not" if self.is_alone else "No model is"
        return f"{subject} shown to beat guessing"
