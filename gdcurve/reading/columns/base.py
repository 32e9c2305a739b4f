"""What every kind of column does: it turns any cells into typed values."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Floats, Ints

Keys: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray


@dataclass(frozen=True, eq=False)
class Values:
    """Some rows of one column."""

    keys: Keys  # a number or a name for each row, equal for equal values, and null for a gap
    numbers: Sequence[Floats] | Floats = ()  # an array for each numeric feature
    codes: Sequence[Ints] = ()  # an array for each categorical feature
    words: csr_array | None = None  # (rows, words)
    # How many cells are unlike any training cell. A training cell is compared with the others.
    unseen: int = 0
    notes: Sequence[tuple[str, str]] = ()  # on training cells: a sentence with {}, and an example


class Column(ABC):
    """What the training cells have taught. It holds no rows, and makes no guess about later ones.

    Each kind has a class method `learn`, which gives the column and the training cells' values.
    """

    exponent: int = 0  # the numeric features are divided by 2 to this power

    @abstractmethod
    def read(self, cells: pd.Series) -> Values:
        """The values of any later cells."""

    def number_names(self, name: str) -> list[str]:
        """The names of the numeric features, if the column has this name."""
        return []

    def level_names(self, name: str) -> dict[str, tuple[str, ...]]:
        """The name of each categorical feature, with its levels."""
        return {}
