"""Measures curves: runs an experiment's work on the workers, and adds up the outcomes in order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from gdcurve.engine.checkpoint import Checkpoint
from gdcurve.engine.experiment import Experiment, WorkItem
from gdcurve.engine.measurements import Measurements
from gdcurve.engine.totals import Totals
from gdcurve.engine.workers import Workers, as_a_guest
from gdcurve.kernels.compiler import announcing
from gdcurve.progress import SILENT, Progress
from gdcurve.settings.run import RunOptions

FEWER = "give fewer --repeats or smaller --sizes"
WORTH_PROCESSES = 4  # estimated seconds of work; less does not repay their start and imports


@dataclass
class Runner:
    workers: Workers
    progress: Progress = SILENT
    checkpoint_folder: Path | None = None  # with one, an interrupted run can resume
    _planned_seconds: float = 0.0
    _checkpoints: list[Checkpoint] = field(default_factory=list)
    _resumed: set[str] = field(default_factory=set)

    def plan(self, experiments: Sequence[Experiment]) -> None:
        """Start a progress bar for these experiments, and say so if they will take long."""
        seconds: dict[str, float] = defaultdict(float)
        for experiment in experiments:
            for item in experiment.work_items():
                for name in item.models:
                    seconds[name] += experiment.seconds(item._replace(models=(name,)))
        total, remedy = sum(seconds.values()), FEWER
        self._planned_seconds = total
        if len(seconds) > 1:
            slowest = max(seconds, key=seconds.__getitem__)
            share = seconds[slowest] / total
            remedy += f", or --models without {slowest}, which is {share:.0%} of the work"
        # A cluster's size is not known here, so only its measured pace counts.
        expected = 0 if self.workers.scheduler else total / self.workers.count
        self.progress.begin("", total)
        self.progress.expect(expected, remedy)

    def measure(self, experiment: Experiment) -> Measurements:
        """Run all of the experiment, or what its checkpoint leaves to do."""
        name, items = experiment.source.name, experiment.work_items()
        checkpoint = None
        if self.checkpoint_folder:
            checkpoint = experiment.checkpoint_in(self.checkpoint_folder)
            self._checkpoints.append(checkpoint)
        totals = Totals(experiment, checkpoint.read() if checkpoint else None)
        done, to_do = items[: totals.done], items[totals.done :]
        self.progress.rename(name)
        if done:
            if name not in self._resumed:  # a simulation runs many experiments under one name
                self.progress.note(f"{name}: resuming, {len(done) / len(items):.0%} already done.")
            self._resumed.add(name)
            self.progress.skip(sum(map(experiment.seconds, done)))

        python_bound = any(model.python_bound for model in experiment.models.values())
        workers = self.workers
        if python_bound and workers.jobs is None:
            seconds = max(self._planned_seconds, sum(map(experiment.seconds, to_do)))
            if seconds < WORTH_PROCESSES:
                workers = replace(workers, jobs=1)
        if python_bound and not workers.scheduler and workers.count > 1 and to_do:
            # Compile the kernels here, and not in each process.
            smallest = WorkItem(min(experiment.sizes), range(1), tuple(experiment.models))
            workers.call(experiment.run, smallest)
        calls = ((item,) for item in to_do)
        with closing(workers.map(experiment.run, calls, python_bound=python_bound)) as results:
            for outcomes, item in zip(results, to_do, strict=True):
                totals.add(item, outcomes)
                self.progress.advance(experiment.seconds(item))
                if checkpoint:
                    checkpoint.write(totals.arrays, force=totals.done == len(items))
        return totals.measurements()

    def remove_checkpoints(self) -> None:
        """Call this once the results are saved."""
        for checkpoint in self._checkpoints:
            checkpoint.remove()


@contextmanager
def running(options: RunOptions, progress: Progress) -> Iterator[Runner]:
    """The runner for one command or call. Linear algebra keeps to one thread until it ends."""
    with as_a_guest(), announcing(progress.compiling):
        yield Runner(Workers(options.jobs, options.scheduler), progress)
