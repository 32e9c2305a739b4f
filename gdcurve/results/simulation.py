"""A simulation's results."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from gdcurve.results.record import SimulationRecord
from gdcurve.results.text import describe_simulation


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """A study's record and its tables, whose columns docs/theory.md defines."""

    record: SimulationRecord
    tables: dict[str, pd.DataFrame]  # by the stem of each one's file
    paths: list[Path] = field(default_factory=list)  # of the files written

    @property
    def curve(self) -> pd.DataFrame:
        return self.tables["curve"]

    def __repr__(self) -> str:
        return describe_simulation(self.tables)
