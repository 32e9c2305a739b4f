"""What every study needs: the models, and a way to measure them that can resume."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gdcurve.engine.checkpoint import Checkpoint
from gdcurve.engine.experiment import Experiment
from gdcurve.engine.measurements import Measurements
from gdcurve.engine.runner import measure
from gdcurve.engine.workers import Workers
from gdcurve.models.base import Model
from gdcurve.progress import Progress
from gdcurve.scoring.population import PopulationSource
from gdcurve.simulation.settings import Member, SimulationSettings

ROWS_PER_FEATURE, LAST_SIZES = 32, (512, 16_384)


class FirstNote(Progress):
    """For a stage of many small runs, which would each start a bar and say that they resume."""

    def __init__(self, outer: Progress) -> None:
        self._pending = [outer]

    def note(self, line: str) -> None:
        while self._pending:
            self._pending.pop().note(line)


@dataclass
class Bench:
    settings: SimulationSettings
    models: Mapping[str, Model]
    workers: Workers
    progress: Progress
    private: Path | None  # where checkpoints go, if anywhere
    _checkpoints: list[Checkpoint] = field(default_factory=list)

    def source(self, member: Member) -> PopulationSource:
        return PopulationSource(member.name, member.population, self.settings.seed)

    def sizes(self, member: Member) -> list[int]:
        """The sizes asked for, or else powers of two until m is well past the features."""
        last = np.clip(ROWS_PER_FEATURE * member.population.features, *LAST_SIZES)
        doubling = (2**power for power in range(1, int(np.ceil(np.log2(last))) + 1))
        return sorted(set(self.settings.sizes or doubling))

    def experiment(self, member: Member) -> Experiment:
        repeats, seed = self.settings.repeats, self.settings.seed
        return Experiment(self.source(member), self.models, self.sizes(member), repeats, seed)

    def curves(self) -> list[Measurements]:
        experiments = [self.experiment(member) for member in self.settings.members()]
        return [self.measure(experiment, self.progress) for experiment in experiments]

    def measure(self, experiment: Experiment, progress: Progress) -> Measurements:
        if self.private is None:
            return measure(experiment, self.workers, progress)
        self._checkpoints.append(experiment.checkpoint_in(self.private))
        return measure(experiment, self.workers, progress, self._checkpoints[-1])

    def forget_checkpoints(self) -> None:
        for checkpoint in self._checkpoints:
            checkpoint.remove()
