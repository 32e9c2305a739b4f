"""An experiment, and the work items that it is cut into."""

import hashlib
from bisect import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from gdcurve.engine.checkpoint import Checkpoint
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.models.base import Model
from gdcurve.models.cost import COST_CLASSES, split_seconds
from gdcurve.sampling.batch import Task
from gdcurve.sampling.sizes import default_forest_repeats, default_repeats
from gdcurve.sampling.splits import split_seeds
from gdcurve.scoring.source import Losses, Source

LIBRARIES = ("gdcurve", "numpy", "scipy", "numba", "pandas", "scikit-learn", "matplotlib")
BLOCK_SPLITS = (512, 256, 64, 32, 16, 8, 4, 2, 1)  # few, so that models often share their blocks
BLOCK_CELLS = 1 << 21  # numbers in a block's training sets and weights
FIT_BYTES = 4e9  # for one fit, of which each worker holds one
LAST_ITEMS = 12
GOLDEN = 0.618034  # its multiples spread evenly over the item interval


class WorkItem(NamedTuple):
    """Some splits at one size, and the models to fit to them."""

    m: int
    repeats: range
    models: tuple[str, ...]


class Outcome(NamedTuple):
    """One model's part of an item: its losses and what it reported, or why it failed."""

    losses: Losses | str
    events: Counter[str]


@dataclass(frozen=True)
class Experiment:
    source: Source
    models: Mapping[str, Model]  # by the name that results carry
    sizes: Sequence[int]
    repeats: int | None = None  # None for each model's default at each size
    seed: int = 0

    def __post_init__(self) -> None:
        source, metric = self.source, self.source.metric.measure.name
        for name, model in self.models.items():
            check_model(name, model, source.task, max(self.sizes), source.name, metric)

    @cached_property
    def _cost_classes(self) -> dict[str, str]:
        return {name: model.cost_class(self.source.task) for name, model in self.models.items()}

    def _seconds(self, name: str, m: int) -> float:
        return split_seconds(self._cost_classes[name], self.source.task, m)

    def repeats_of(self, name: str, m: int) -> int:
        if self.repeats:
            return self.repeats
        if COST_CLASSES[self._cost_classes[name]].has_few_repeats:
            return default_forest_repeats(self._seconds(name, m), self.source.sample, m)
        return default_repeats(self._seconds(name, m), self.source.task, m)

    def work_items(self) -> list[WorkItem]:
        """The work, with each model's repeats at each size cut into blocks.

        The blocks depend on the table's shape, m and that model alone, so no other setting changes
        a number. Sizes and models are interleaved, so that the first items predict the run's time.
        """
        task = self.source.task
        # A table's rows stay in the table, unless each split has bins of its own.
        own_columns = task.entries if task.binned or not self.source.sample else 0
        names: dict[tuple[int, range], list[str]] = {}
        places: dict[tuple[int, range], float] = {}
        for m in sorted(self.sizes, reverse=True):
            cells = m * (task.classes + own_columns) + task.classes * task.features
            for name in self.models:
                block_seconds = COST_CLASSES[self._cost_classes[name]].block
                most = min(BLOCK_CELLS / cells, block_seconds / self._seconds(name, m))
                step = next((n for n in BLOCK_SPLITS if n <= most), 1)
                repeats = range(self.repeats_of(name, m))
                for first in repeats[::step]:
                    block = repeats[first : first + step]
                    names.setdefault((m, block), []).append(name)
                    offset = len(block) * (len(places) * GOLDEN % 1)
                    places.setdefault((m, block), (first + offset) / len(repeats))
        items = [
            WorkItem(*key, tuple(names[key])) for key in sorted(places, key=places.__getitem__)
        ]
        # The last ones go from large to small, so that the workers finish together.
        return items[:-LAST_ITEMS] + sorted(items[-LAST_ITEMS:], key=self.seconds, reverse=True)

    def seconds(self, item: WorkItem) -> float:
        """Roughly how long the item takes on one core."""
        return len(item.repeats) * sum(self._seconds(name, item.m) for name in item.models)

    def run(self, item: WorkItem) -> list[Outcome]:
        """An outcome for each of the item's models. The same item always gives the same ones."""
        m, repeats, names = item
        by_class = self.source.task.protocol.advises and m == max(self.sizes)
        batch, evaluate = self.source.draw(m, self.seed, repeats, by_class=by_class)
        seeds, outcomes = split_seeds(self.seed, repeats, "fit"), []
        for name in names:
            losses: Losses | str
            try:
                losses = evaluate(self.models[name].fit(batch, seeds))
            except GdcurveError as error:
                losses = str(error)
                if m == max(self.sizes):
                    raise GdcurveError(f"{name} failed at m = {m:,}. {error}") from error
            outcomes.append(Outcome(losses, batch.events.copy()))
            batch.events.clear()
        return outcomes

    def checkpoint_in(self, folder: Path) -> Checkpoint:
        identity = self.source.fingerprint, list(self.models.values()), list(self.sizes)
        text = repr((identity, self.repeats, self.seed, library_versions()))
        return Checkpoint(
            folder / f"checkpoint-{hashlib.sha256(text.encode()).hexdigest()[:32]}.npz"
        )


def check_model(name: str, model: Model, task: Task, m: int, dataset: str, metric: str) -> None:
    """Raise a UsageError, which uses these names, if the model cannot be fitted on m rows."""
    objection = model.objection(task, m) or _lacks_memory(model, task, m)
    if task.needs_probabilities and not model.gives_probabilities():
        objection = f"gives no probabilities, which the metric {metric} needs here."
    if objection:
        raise UsageError(f"On {dataset}, {name} {objection}")


def _lacks_memory(model: Model, task: Task, m: int) -> str | None:
    def needed(size: int) -> int:
        return 8 * model.memory(task, size) + 4 * size * task.binned

    if needed(m) <= FIT_BYTES:
        return None
    largest = bisect(range(m), FIT_BYTES, key=needed) - 1
    remedy = f"Give --sizes up to {largest:,}, or use" if largest >= task.classes else "Use"
    return (
        f"would need {needed(m) / 1e9:,.0f} GB for {task.features:,} features at m = {m:,}, and "
        f"the limit is {FIT_BYTES / 1e9:.0f} GB. {remedy} fewer features or another model."
    )


@cache  # reading the metadata takes milliseconds
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}
