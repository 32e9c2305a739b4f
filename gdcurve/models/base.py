"""The interface of a model: it fits a batch of training sets, and the fit yields class scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy.special import softmax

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

    def for_task(self, batch: Batch) -> Self:
        """Where the task asks for equal priors, divide the probabilities by the fit's own prior.

        That is the mean probability of each class over the training rows. A sampled hyperplane has
        no probabilities, and stays.
        """
        if not batch.task.equal_priors:
            return self
        scores = self.scores(batch)
        if batch.task.outputs == 1:
            scores = np.concatenate([np.zeros_like(scores), scores], axis=1)
        priors = np.log(softmax(scores, axis=1).mean(axis=2))
        shifts = np.diff(priors) if batch.task.outputs == 1 else priors
        weights = self.weights.copy()
        fitted = slice(None) if self.separable is None else ~self.separable
        weights[fitted, :, batch.intercept] -= shifts[fitted]
        return replace(self, weights=weights)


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

    def cost_class(self, task: Task) -> str:
        return self.cost
