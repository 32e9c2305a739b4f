"""A run's totals so far, kept on disk so that an interrupted run can resume."""

import hashlib
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gdcurve.atomic import replacing, writing_to

LEAST_INTERVAL = 1.0  # seconds
WORK_PER_WRITE = 30  # so that saving takes about 3% of a run at most
# Read at import: a pull during a run changes the files, but not the code that is running.
SOURCE = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("[!.]*.py")))
).hexdigest()


@dataclass
class Checkpoint:
    """`path` must be named for everything that the totals depend on, but gdcurve's own code."""

    path: Path
    _due: float = field(default_factory=lambda: time.monotonic() + LEAST_INTERVAL)

    def read(self) -> dict[str, np.ndarray] | None:
        """None if it is absent, damaged or from other code: the work is then done again."""
        try:
            with self.path.open("rb") as file, np.load(file) as stored:
                totals = dict(stored)
            return totals if str(totals.pop("seal")) == _seal(totals) else None
        except Exception:  # zipfile and numpy fail on damage in a dozen ways
            return None

    def write(self, totals: dict, *, force: bool = False) -> None:
        started = time.monotonic()
        if force or started >= self._due:
            with (
                writing_to(self.path.parents[1]),
                replacing(self.path) as temporary,
                temporary.open("wb") as file,
            ):
                np.savez(file, seal=_seal(totals), **totals)
            spent = time.monotonic() - started
            self._due = started + max(LEAST_INTERVAL, WORK_PER_WRITE * spent)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


def _seal(totals: dict) -> str:
    """The zip's checksums guard each array's content; this guards their names and shapes."""
    shapes = sorted((name, np.shape(array)) for name, array in totals.items())
    return hashlib.sha256(repr((SOURCE, shapes)).encode()).hexdigest()
