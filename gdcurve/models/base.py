"""The interface of a model: it fits a batch of training sets, and the fit yields class scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from gdcurve.arrays import Bools, Floats, Ints
from gdcurve.sampling.batch import Batch, Rows, Task

Kind = Literal["generative", "discriminative", "hybrid"]

# One split's fitted model: rows to scores (rows, classes). The highest score is the prediction.
Predictor = Callable[[Rows], Floats]


@dataclass(frozen=True)
class Linear:
    """Fits whose scores are linear in the design matrix. All splits are scored at once."""

    weights: Floats  # (splits, task.outputs, width)
    separable: Bools | None = None
    rejected_turns: int = 0

    @classmethod
    def from_class_weights(cls, weights: Floats) -> Self:
        """From one weight vector for each class, (splits, classes, width)."""
        return cls(weights[:, 1:] - weights[:, :1] if weights.shape[1] == 2 else weights)

    def scores(self, batch: Rows) -> Floats:
        """Each split's scores of its own rows, (splits, outputs, rows)."""
        scores = self.weights[..., : batch.intercept + 1] @ batch.dense.transpose(0, 2, 1)
        for column in np.moveaxis(batch.codes, 2, 0):
            scores += np.take_along_axis(self.weights, batch.intercept + 1 + column[:, None], 2)
        return scores


# Predictors are used in order and then dropped, so a generator holds one fit at a time.
Fit = Linear | Iterable[Predictor]


class Model(BaseModel):
    """A subclass's fields are its options: `name:key=value` on the command line."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    kind: ClassVar[Kind]
    stream: ClassVar[str] = "fit"  # names its random numbers; a change moves its curves by noise
    partner: ClassVar[str] = ""  # the other half of its generative-discriminative pair
    accepts: ClassVar[str] = "any table"
    python_bound: ClassVar[bool] = False  # holds the interpreter lock, so workers are processes

    def fit(self, batch: Batch, seeds: Ints) -> Fit:
        """Fit each training set alone. Split i may draw randomness from seeds[i] only."""
        raise NotImplementedError

    def gives_probabilities(self) -> bool:
        """Whether scores are log-probabilities, up to a constant, when the task needs that."""
        return True

    def objection(self, task: Task, largest_m: int) -> str | None:
        """Why this model cannot run, and the remedy, as words that follow its name."""
        return None

    def seconds(self, task: Task, m: int) -> float:
        """A rough cost of one split, from shapes alone. It sets the default number of repeats."""
        terms = task.columns + 10
        scoring = task.scored_rows * task.outputs * terms * 0.06e-9
        return scoring + m * task.outputs**1.2 * terms * 40e-9


def predictor_seconds(task: Task, per_row: float) -> float:
    """The rough cost of scoring one split with a Predictor that takes `per_row` seconds a row."""
    return 4e-4 + task.scored_rows * (per_row + 5e-9 * (task.columns + task.classes))
