"""Measure curves: run an experiment's units on the workers, and add their outcomes up in order."""

from contextlib import closing

from gdcurve.engine.checkpoint import Checkpoint
from gdcurve.engine.experiment import Experiment, Unit
from gdcurve.engine.measurements import Measurements
from gdcurve.engine.totals import Totals
from gdcurve.engine.workers import Workers
from gdcurve.progress import SILENT, Progress


def measure(
    experiment: Experiment,
    workers: Workers,
    progress: Progress = SILENT,
    checkpoint: Checkpoint | None = None,
) -> Measurements:
    units = experiment.units()
    totals = Totals(experiment, checkpoint.read() if checkpoint else None)
    done = totals.done
    progress.begin(experiment.source.name, sum(map(experiment.work, units)))
    if done:
        progress.note(f"{experiment.source.name}: resuming, {done / len(units):.0%} already done.")
        progress.skip(sum(map(experiment.work, units[:done])))
    python_bound = any(model.python_bound for model in experiment.models.values())
    if python_bound and not workers.scheduler and workers.count > 1 and units[done:]:
        # Compile here, and not in each process.
        first = Unit(min(experiment.sizes), range(1), tuple(experiment.models))
        workers.call(experiment.run_unit, first)
    calls = ((unit,) for unit in units[done:])
    with closing(workers.map(experiment.run_unit, calls, python_bound=python_bound)) as results:
        for outcomes, unit in zip(results, units[done:], strict=True):
            totals.add(unit, outcomes)
            progress.advance(experiment.work(unit))
            if checkpoint:
                checkpoint.write(totals.arrays, force=totals.done == len(units))
    return totals.measurements()
