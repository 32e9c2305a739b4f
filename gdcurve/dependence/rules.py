"""A rule that a split may follow: groups, or a time."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

FEWEST_VALUES = 5  # of a column of groups or of times; fewer are kinds, such as seasons
MOST_COLUMNS = 100  # are examined; a wider table is mostly measurements
NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class SplitRule:
    """A split that is stricter than one by row."""

    option: Literal["groups", "time"]
    columns: tuple[str, ...]  # as the option would name them
    keys: np.ndarray  # each row's group or time
    reason: str = ""  # why it was guessed, as a clause; empty if the option names it
    sure: bool = True  # else the answer also gives the error without it
    gaps: int = 0  # the rows that have no value in a guessed column

    @property
    def name(self) -> str:
        return ",".join(self.columns)
