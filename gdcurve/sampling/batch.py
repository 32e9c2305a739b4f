"""What a model is given: a description of the task, and batches of prepared training sets."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from gdcurve.arrays import Floats, Ints

Derived = TypeVar("Derived")


@dataclass(frozen=True)
class Task:
    """All that is known about the data before a split is drawn."""

    classes: int
    numeric: int  # numeric columns, as models see them
    levels: tuple[int, ...]  # of each categorical column
    scored_rows: int  # how many rows a split is scored on; 0 if the error is a closed form
    needs_probabilities: bool = False  # class scores must be log-probabilities, up to a constant
    equal_priors: bool = False  # decide as if the classes were equally common
    own_table: bool = False  # a user's, not one of the paper's panels or a population
    counts: bool = False  # the numeric columns, before scaling, hold whole numbers from 0 up

    @property
    def features(self) -> int:
        return self.numeric + sum(self.levels)

    @property
    def columns(self) -> int:
        return self.numeric + len(self.levels)

    @property
    def entries(self) -> int:
        """How many numbers a row holds."""
        return self.columns

    @property
    def outputs(self) -> int:
        """Two classes need one score: the second's lead over the first."""
        return 1 if self.classes == 2 else self.classes


@dataclass(frozen=True, eq=False)
class Rows:
    """Prepared features. In a batch, each array has a leading axis of splits.

    The design matrix is the numeric columns, a column of ones, then a 0/1 column for each level.
    """

    dense: Floats  # (rows, numeric + 1): the first two parts; scaled, with no gaps
    codes: Ints  # (rows, categorical) uint32: levels, numbered on from one column to the next
    levels: tuple[int, ...]

    @property
    def numeric(self) -> Floats:
        return self.dense[..., :-1]

    @property
    def intercept(self) -> int:
        """The place of the column of ones."""
        return self.dense.shape[-1] - 1

    @property
    def width(self) -> int:
        return self.dense.shape[-1] + sum(self.levels)

    def split(self, index: int) -> "Rows":
        """One split's rows, where there is an axis of splits."""
        return Rows(self.dense[index], self.codes[index], self.levels)

    def design(self) -> Floats:
        """The design matrix, (rows, width)."""
        if not self.levels:
            return self.dense
        one_hot = np.zeros((*self.codes.shape[:-1], sum(self.levels)))
        np.put_along_axis(one_hot, self.codes, 1.0, axis=-1)
        return np.concatenate([self.dense, one_hot], axis=-1)

    def features(self) -> Floats:
        """The design matrix without its column of ones."""
        return np.delete(self.design(), self.intercept, axis=-1) if self.levels else self.numeric


@dataclass(frozen=True, eq=False)
class Batch(Rows):
    """Training sets of one size. Each has every class, and its rows are grouped by class."""

    labels: Ints  # (splits, m) int32
    task: Task
    maps: Floats | None = None  # (splits, 3, numeric): fill, shift and scale; None if unscaled
    events: Counter[str] = field(default_factory=Counter, init=False)  # a model reports here
    _derived: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def m(self) -> int:
        return self.labels.shape[1]

    def shared(self, derive: Callable[["Batch"], Derived]) -> Derived:
        """`derive(self)`, computed once for all the models that ask. Do not modify it."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]
