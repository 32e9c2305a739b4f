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
    separable: Bools | None = None  # (splits,) whether a hyperplane separates the rows, if known

    @classmethod
    def from_each_class(cls, weights: Floats) -> Self:
        """From weights that give each class its own score, (splits, classes, width).

        Two classes become one output: the second's score less the first's.
        """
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
    calibrated: ClassVar[bool] = True  # false if its probabilities are known to be poor
    python_bound: ClassVar[bool] = False  # holds the interpreter lock, so workers are processes

    def fit(self, batch: Batch, seeds: Ints) -> Fit:
        """Fit each training set of the batch on its own, and return the fits in the same order.

        `seeds` is (splits,), and is the only source of randomness: the same batch and seeds give
        the same fits. One stream may serve the whole batch, so a split's random draws may depend
        on the splits before it. The engine's batches never depend on the number of workers.
        """
        raise NotImplementedError

    def gives_probabilities(self) -> bool:
        """Whether scores are log-probabilities, up to a constant, when the task needs that."""
        return True

    def objection(self, task: Task, largest_m: int) -> str | None:
        """Why this model cannot run on the task at sizes up to `largest_m`, or None if it can.

        The text follows the model's name in a sentence, and ends with the remedy.
        """
        return None

    def memory(self, task: Task, m: int) -> int:
        """About how many numbers one fit on m rows holds at once.

        The default allows for the weights and a few copies of them.
        """
        return 8 * task.classes * task.features

    def cost_class(self, task: Task) -> str:
        """The key of `cost.COST_CLASSES` that estimates this model's time on the task."""
        return self.cost
