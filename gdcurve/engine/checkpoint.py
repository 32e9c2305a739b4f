"""A run's totals so far, kept on disk so that an interrupted run can resume."""

import time
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gdcurve.atomic import replacing, writing_to

LEAST_INTERVAL = 1.0  # seconds


@dataclass
class Checkpoint:
    """`path` must be named for everything that the totals depend on."""

    path: Path
    _due: float = field(default_factory=lambda: time.monotonic() + LEAST_INTERVAL)

    def read(self) -> dict[str, np.ndarray] | None:
        try:
            with self.path.open("rb") as file, np.load(file) as stored:
                return dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None  # absent or damaged: the work is done again

    def write(self, totals: dict, *, force: bool = False) -> None:
        started = time.monotonic()
        if force or started >= self._due:
            with (
                writing_to(self.path.parents[1]),
                replacing(self.path) as temporary,
                temporary.open("wb") as file,
            ):
                np.savez(file, **totals)
            self._due = started + max(LEAST_INTERVAL, 30 * (time.monotonic() - started))

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
