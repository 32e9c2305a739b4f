"""The interface of a model: it fits a batch of training sets, and the fit yields class scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict

from gdcurve.arrays import Bools, Floats, Ints
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import Rows

Kind = Literal["generative", "discriminative", "hybrid"]

# One split's fitted model: rows to scores (rows, classes). The highest score is the prediction.
Predictor = Callable[[Rows], Floats]


@dataclass(frozen=True)
class Linear:
    """Fits whose scores are linear in the design matrix. All splits are scored at once."""

    weights: Floats  # (splits, task.outputs, width)
    separable: Bools | None = None

    @classmethod
    def from_class_weights(cls, weights: Floats) -> Self:
        """From one weight vector for each class, (splits, classes, width)."""
        return cls(weights[:, 1:] - weights[:, :1] if weights.shape[1] == 2 else weights)


# Predictors are used in order and then dropped, so a generator holds one fit at a time.
Fit = Linear | Iterable[Predictor]


class Model(BaseModel):
    """A subclass's fields are its options: `name:key=value` on the command line."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    kind: ClassVar[Kind]
    cost: ClassVar[str] = "one at a time"  # a key of `cost.COST_CLASSES`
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

    def memory(self, task: Task, m: int) -> int:
        """About how many numbers one fit holds at once. As it stands: weights, and a few copies."""
        return 8 * task.classes * task.features

    def cost_class(self, task: Task) -> str:
        return self.cost
