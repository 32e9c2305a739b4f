"""Measure curves: cut the work into units, run them, and add their results up in order."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gdcurve.engine.checkpoint import Checkpoint
from gdcurve.engine.measurements import Measurements, Point
from gdcurve.engine.workers import Workers
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.kernels.compiler import announcing
from gdcurve.models.base import Linear, Model
from gdcurve.progress import SILENT, Progress
from gdcurve.sampling.sizes import default_repeats
from gdcurve.sampling.splits import split_seeds
from gdcurve.scoring.source import Losses, Source

LIBRARIES = ("gdcurve", "numpy", "scipy", "numba", "pandas", "scikit-learn", "matplotlib")
BLOCK_CELLS = 1 << 21
BLOCK_SPLITS = 250
BLOCK_SECONDS = 0.15

Outcome = tuple[Losses, float, int]  # with the separable sets (NaN if untested) and rejected turns


class Unit(NamedTuple):
    m: int
    repeats: range
    models: tuple[str, ...]


@dataclass(frozen=True)
class Experiment:
    source: Source
    models: Mapping[str, Model]  # by the name that results carry
    sizes: Sequence[int]
    repeats: int | None = None  # None for each model's default at each size
    seed: int = 0

    def __post_init__(self) -> None:
        task = self.source.task
        for name, model in self.models.items():
            objection = model.objection(task, max(self.sizes))
            if task.needs_probabilities and not model.gives_probabilities():
                metric = self.source.metric.name
                objection = f"gives no probabilities, which the metric {metric} needs here."
            if objection:
                raise UsageError(f"On {self.source.name}, {name} {objection}")

    def repeats_of(self, model: Model, m: int) -> int:
        return self.repeats or default_repeats(model.seconds(self.source.task, m))

    def units(self) -> list[Unit]:
        """A model's blocks depend on the table's shape, m and that model alone.

        Models with the same blocks share their training sets. Large sizes go first, to end level.
        """
        task, units = self.source.task, []
        for m in sorted(self.sizes, reverse=True):
            cells = m * (task.columns + task.classes) + task.classes * task.features
            alike: dict[tuple[int, int], list[str]] = {}
            for name, model in self.models.items():
                most = min(
                    BLOCK_CELLS // cells, BLOCK_SECONDS / model.seconds(task, m), BLOCK_SPLITS
                )
                alike.setdefault((self.repeats_of(model, m), max(1, int(most))), []).append(name)
            for (repeats, most), names in alike.items():
                blocks = -(-repeats // most)
                ends = [repeats * block // blocks for block in range(blocks + 1)]
                units += [Unit(m, range(*pair), tuple(names)) for pair in pairwise(ends)]
        return units

    def work(self, unit: Unit) -> float:
        task = self.source.task
        return len(unit.repeats) * sum(self.models[n].seconds(task, unit.m) for n in unit.models)

    def run_unit(self, unit: Unit) -> list[Outcome]:
        """A pure function of the unit: an outcome for each of its models."""
        m, repeats, names = unit
        batch, evaluate = self.source.draw(m, split_seeds(self.seed, m, repeats))
        outcomes = []
        for name in names:
            model = self.models[name]
            try:
                fit = model.fit(batch, split_seeds(self.seed, m, repeats, model.stream))
                losses = evaluate(fit)
            except GdcurveError as error:
                raise GdcurveError(f"{name} failed at m = {m:,}. {error}") from error
            if isinstance(fit, Linear) and fit.separable is not None:
                outcomes.append((losses, float(fit.separable.sum()), fit.rejected_turns))
            else:
                outcomes.append((losses, np.nan, 0))
        return outcomes

    def checkpoint_in(self, folder: Path) -> Checkpoint:
        identity = self.source.fingerprint, list(self.models.values()), list(self.sizes)
        text = repr((identity, self.repeats, self.seed, self.units(), library_versions()))
        return Checkpoint(
            folder / f"checkpoint-{hashlib.sha256(text.encode()).hexdigest()[:32]}.npz"
        )


def library_versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def measure(
    experiment: Experiment,
    workers: Workers,
    progress: Progress = SILENT,
    checkpoint: Checkpoint | None = None,
) -> Measurements:
    units = experiment.units()
    totals = (checkpoint and checkpoint.read()) or {"done": np.zeros((), int)}
    done = int(totals["done"])
    progress.begin(experiment.source.name, sum(map(experiment.work, units)))
    if done:
        progress.note(f"{experiment.source.name}: resuming, {done / len(units):.0%} already done.")
        progress.advance(sum(map(experiment.work, units[:done])))
    python_bound = any(model.python_bound for model in experiment.models.values())
    with announcing(progress.compiling):
        if python_bound and not workers.scheduler:
            # Compile here and not in each process, and fail early if the least size is too small.
            experiment.run_unit(Unit(min(experiment.sizes), range(1), tuple(experiment.models)))
        calls = ((unit,) for unit in units[done:])
        with closing(workers.map(experiment.run_unit, calls, python_bound=python_bound)) as results:
            for outcomes, unit in zip(results, units[done:], strict=True):
                _add(totals, experiment, unit, outcomes)
                progress.advance(experiment.work(unit))
                if checkpoint:
                    checkpoint.write(totals, force=bool(totals["done"] == len(units)))
    return _measurements(totals, experiment)


def _add(totals: dict, experiment: Experiment, unit: Unit, outcomes: list[Outcome]) -> None:
    size = list(experiment.sizes).index(unit.m)
    for name, (losses, separable, rejected) in zip(unit.models, outcomes, strict=True):
        model = list(experiment.models).index(name)
        if "errors" not in totals:
            shape = len(experiment.models), len(experiment.sizes)
            most = max(each.repeats.stop for each in experiment.units())
            totals["errors"] = np.full((*shape, most), np.nan)
            totals["train"] = np.full((*shape, most), np.nan)
            totals["rows"] = np.zeros((*shape, 4, len(losses.row_sums)))
            totals["counts"] = np.zeros((*shape, 2))
        totals["errors"][model, size, unit.repeats.start : unit.repeats.stop] = losses.errors
        totals["train"][model, size, unit.repeats.start : unit.repeats.stop] = losses.train_errors
        totals["rows"][model, size, :2] += losses.row_sums, losses.row_counts
        totals["rows"][model, size, 2:] += losses.trained_sums, losses.trained_counts
        totals["counts"][model, size] += separable, rejected
    totals["done"] += 1


def _measurements(totals: dict, experiment: Experiment) -> Measurements:
    source, points = experiment.source, {}
    # AUC has no value on a test set of one class, whatever the model.
    has_values = np.isfinite(totals["errors"]).any(axis=2).all(axis=0)
    sizes = {m: size for size, m in enumerate(experiment.sizes) if has_values[size]}
    if not sizes:
        raise GdcurveError("No test set held two classes, so AUC has no value. Use smaller sizes.")
    for index, (name, model) in enumerate(experiment.models.items()):
        for m, size in sizes.items():
            errors = totals["errors"][index, size]
            sums, counts, trained_sums, trained = totals["rows"][index, size]
            separable, rejected = totals["counts"][index, size]
            means = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
            numbers = np.flatnonzero(np.isfinite(errors))
            points[name, m] = Point(
                errors=errors[numbers],
                row_means=source.row_influence(means),
                row_counts=counts,
                train_errors=totals["train"][index, size, numbers],
                trained_means=np.where(trained > 0, trained_sums / np.maximum(trained, 1), np.nan),
                trained_counts=trained,
                separable=None
                if np.isnan(separable)
                else separable / experiment.repeats_of(model, m),
                rejected_turns=int(rejected),
                repeat_numbers=numbers,
            )
    return Measurements(
        dataset=source.name,
        metric=source.metric,
        models=tuple(experiment.models),
        sizes=tuple(sizes),
        points=points,
        features=source.task.features,
        training_rows=source.training_rows,
        test_rows=source.test_rows,
        rows=source.training_rows or 0,
        classes=source.task.classes,
        units=source.test_rows or source.training_rows or 0,
        guess=source.guess,
    )
