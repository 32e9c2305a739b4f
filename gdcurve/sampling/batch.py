"""What a model is given: a description of the task, and batches of training sets."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.columns import class_moments
from gdcurve.kernels.vectors import aligned
from gdcurve.sampling.columns import Columns, Rows, slices, unscaled
from gdcurve.settings.protocol import PAPER, Protocol
from gdcurve.table import SparseKind

Derived = TypeVar("Derived")
TILE_ROWS = 16


@dataclass(frozen=True)
class Task:
    """All that is known about the data before a split is drawn."""

    classes: int
    numeric: int  # numeric columns as models see them, the sparse block's among them
    levels: tuple[int, ...]  # of each categorical column
    scored_rows: int  # how many rows a split is scored on; 0 if the error is a closed form
    needs_probabilities: bool = False  # class scores must be log-probabilities, up to a constant
    equal_priors: bool = False  # decide as if the classes were equally common
    protocol: Protocol = PAPER
    counts: bool = False  # the numeric columns, before scaling, hold whole numbers from 0 up
    sparse: int = 0  # the sparse block's columns
    sparse_kind: SparseKind = "text"
    stored: int = 0  # how many of them an average row uses
    raw: bool = False  # a user's own classifier gets the columns as they were given
    binned: int = 0  # categorical columns that each split cuts from numbers

    @property
    def features(self) -> int:
        return self.numeric + sum(self.levels)

    @property
    def words(self) -> int:
        """The sparse block's columns, if they are words or seem to be."""
        return 0 if self.sparse_kind == "numbers" else self.sparse

    @property
    def columns(self) -> int:
        """All the words count as one."""
        return self.numeric - self.words + bool(self.words) + len(self.levels)

    @property
    def entries(self) -> int:
        """How many numbers a row holds."""
        return self.numeric - self.sparse + self.stored + len(self.levels)

    @property
    def outputs(self) -> int:
        """Two classes need one score: the second's lead over the first."""
        return 1 if self.classes == 2 else self.classes


class Moments(NamedTuple):
    """Sums over each class's training rows of the numeric columns, unscaled and without gaps."""

    known: Floats  # (splits, classes, p): how many values are not missing
    sums: Floats  # (splits, classes, p): of x - origin
    squares: Floats  # (splits, classes, p): of (x - origin)²
    origin: Floats  # (splits, 1, p): a value of the column, so that a large offset cannot cancel
    least: Floats  # (splits, 1, p)
    greatest: Floats  # (splits, 1, p)

    @classmethod
    def of(cls, values: Floats, numbers: Ints, labels: Ints, classes: int) -> Self:
        splits, p = len(numbers), values.shape[1]
        moments, ranges = aligned((splits, classes, 3, p)), aligned((splits, 3, p))
        if p:
            class_moments(values, numbers, labels, aligned((TILE_ROWS, p)), moments, ranges)
        return cls(*np.moveaxis(moments[..., :p], 2, 0), *np.moveaxis(ranges[:, None, :, :p], 2, 0))


def at(values: np.ndarray, places: Ints) -> np.ndarray:
    """`values` (splits, m, ...) at `places` (splits, folds, rows): (splits × folds, rows, ...)."""
    found = values[np.arange(len(values))[:, None], places.reshape(len(values), -1)]
    return found.reshape(-1, places.shape[-1], *values.shape[2:])


@dataclass(frozen=True, eq=False)
class Batch(Rows):
    """Training sets of one size. Each has every class, and its rows are grouped by class."""

    labels: Ints  # (splits, m) int32
    task: Task
    moments: Moments
    units: Ints | None = None  # (splits, m), as `Dependence.units`; None if rows are independent
    events: Counter[str] = field(default_factory=Counter, init=False)  # a model reports here
    _derived: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_columns(
        cls, columns: Columns, labels: Ints, task: Task, units: Ints | None = None
    ) -> Self:
        """A batch whose `columns` hold just its training sets, one below the other, unscaled."""
        numbers = np.arange(labels.size).reshape(labels.shape)
        moments = Moments.of(columns.values, numbers, labels, task.classes)
        maps = unscaled(len(labels), columns.values.shape[1])
        return cls(columns, numbers, maps, labels, task, moments, units)

    def __len__(self) -> int:
        return len(self.labels)

    def parts(self, cells_a_split: int) -> Iterator[tuple[slice, "Batch"]]:
        """For fits that need much memory: as many splits at a time as fit in a working array."""
        for part in slices(len(self), cells_a_split):
            own = self.numbers[part], self.maps[part], self.labels[part]
            moments = Moments(*(each[part] for each in self.moments))
            units = None if self.units is None else self.units[part]
            yield part, Batch(self.columns, *own, self.task, moments, units)

    def at(self, places: Ints) -> "Batch":
        """A batch with a training set for each split and fold of `places` (splits, folds, rows)."""
        numbers, labels = at(self.numbers, places), at(self.labels, places)
        moments = Moments.of(self.columns.values, numbers, labels, self.task.classes)
        units = None if self.units is None else at(self.units, places)
        maps = np.repeat(self.maps, places.shape[1], axis=0)
        return Batch(self.columns, numbers, maps, labels, self.task, moments, units)

    def without_sparse(self) -> "Batch":
        """The same training sets, with only their dense and categorical columns."""
        if not self.task.sparse:
            return self
        columns = Columns(self.columns.values, self.columns.codes, self.levels)
        task = replace(self.task, numeric=columns.intercept, sparse=0, stored=0)
        return replace(self, columns=columns, task=task)

    def shared(self, derive: Callable[["Batch"], Derived]) -> Derived:
        """`derive(self)`, computed once for all the models that ask. Do not modify it."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]
