"""A simulation's results."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pandas as pd

from gdcurve.results.csv_files import read_csv
from gdcurve.results.record import STUDY_TABLES, SimulationRecord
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

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read a simulation's folder without checking digests, which `load_simulation` adds."""
        record = SimulationRecord.read(folder / SimulationRecord.FILE)
        stems = STUDY_TABLES[record.settings.study]
        return cls(record, {stem: read_csv(folder / f"{stem}.csv") for stem in stems})
