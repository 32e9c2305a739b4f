"""Measure a table as a user's run does, and keep the measurements between runs of a benchmark."""

import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from populations import DrawnTable

from gdcurve.analysis.law import window_of
from gdcurve.engine.experiment import Experiment
from gdcurve.engine.measurements import Measurements
from gdcurve.engine.runner import Runner
from gdcurve.engine.workers import Workers
from gdcurve.models.registry import build_model
from gdcurve.sampling.features import Features
from gdcurve.sampling.sizes import choose_sizes
from gdcurve.sampling.splits import splitter_for
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import metric_for
from gdcurve.settings.protocol import USERS
from gdcurve.table import INDEPENDENT, Table

T = TypeVar("T")


def curves(
    table: Table,
    models: Sequence[str],
    sizes: str | Sequence[int] = "auto",
    *,
    metric: str = "error",
    repeats: int | None = None,
    seed: int = 0,
    recent: bool = False,
) -> Measurements:
    """`recent` keeps only the sizes that a forecast reads."""
    scorer = metric_for(metric, len(table.classes))
    dependence = table.dependence if isinstance(table, DrawnTable) else INDEPENDENT
    splitter = splitter_for(table, dependence, spared=scorer.spared_rows)
    source = TableSource(splitter, Features(table, USERS), scorer)
    chosen = choose_sizes(sizes, None, source)
    if recent:
        chosen = chosen[-np.count_nonzero(window_of(np.array(chosen, float))) :]
    built = dict(map(build_model, models))
    return Runner(Workers(1)).measure(Experiment(source, built, chosen, repeats, seed))


def cached(folder: Path | None, name: str, compute: Callable[[], T]) -> T:
    """Only for a folder of your own, since a pickle can run code."""
    if folder is None:
        return compute()
    path = folder / f"{name.replace(':', '-')}.pickle"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(pickle.dumps(compute()))
        path.with_suffix(".part").replace(path)
    return pickle.loads(path.read_bytes())
