"""Measure a run's experiments on its workers, so that an interrupted run can resume."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gdcurve.engine.checkpoint import Checkpoint
from gdcurve.engine.experiment import Experiment
from gdcurve.engine.measurements import Measurements
from gdcurve.engine.runner import measure
from gdcurve.engine.workers import Workers
from gdcurve.progress import Progress

FEWER = "give fewer --repeats or smaller --sizes"


class _Part(Progress):
    """One experiment of a stage. The stage has one bar, and says once that it resumes."""

    def __init__(self, stage: Progress, *, counts_work: bool) -> None:
        self._stage, self._counts_work, self._noted = stage, counts_work, False

    def note(self, line: str) -> None:
        if self._counts_work or not self._noted:
            self._stage.note(line)
        self._noted = True

    def compiling(self) -> None:
        self._stage.compiling()

    def begin(self, name: str, total: float) -> None:
        self._stage.rename(name)

    def advance(self, work: float) -> None:
        self._stage.advance(work * self._counts_work)

    def skip(self, work: float) -> None:
        self._stage.skip(work * self._counts_work)


@dataclass
class Engine:
    workers: Workers
    progress: Progress
    private: Path | None  # where checkpoints go, if anywhere
    _checkpoints: list[Checkpoint] = field(default_factory=list)

    def begin(self, name: str, total: float) -> None:
        """Start a stage whose experiments are not known yet. The caller advances its bar."""
        self.progress.begin(name, total)
        self._part = _Part(self.progress, counts_work=False)
        self.progress.expect(0, FEWER)

    def plan(self, experiments: Sequence[Experiment]) -> None:
        """Start a stage of these experiments."""
        seconds: dict[str, float] = defaultdict(float)
        for experiment in experiments:
            for unit in experiment.units():
                for name in unit.models:
                    seconds[name] += experiment.work(unit._replace(models=(name,)))
        total = sum(seconds.values())
        self.progress.begin("", total)
        self._part = _Part(self.progress, counts_work=True)
        remedy = FEWER
        if len(seconds) > 1:
            slowest = max(seconds, key=seconds.__getitem__)
            share = seconds[slowest] / total
            remedy += f", or --models without {slowest}, which is {share:.0%} of the work"
        # A cluster's size is not known here, so only its measured pace counts.
        self.progress.expect(0 if self.workers.scheduler else total / self.workers.count, remedy)

    def measure(self, experiment: Experiment) -> Measurements:
        checkpoint = experiment.checkpoint_in(self.private) if self.private else None
        measured = measure(experiment, self.workers, self._part, checkpoint)
        self._checkpoints += [checkpoint] if checkpoint else []
        return measured

    def remove_checkpoints(self) -> None:
        """Call once the results are saved."""
        for checkpoint in self._checkpoints:
            checkpoint.remove()
