"""From one dataset's settings to an experiment that is ready to run, and its record."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gdcurve.datasets.builtin.catalogue import PANELS, uci_id
from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.datasets.downloads.fetch import fetch_uci
from gdcurve.datasets.table import Table
from gdcurve.datasets.user import load_table
from gdcurve.engine.experiment import Experiment, library_versions
from gdcurve.errors import UsageError
from gdcurve.models.base import Model
from gdcurve.models.registry import build_model
from gdcurve.sampling.sizes import choose_sizes
from gdcurve.scoring.costs import read_costs
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import METRICS, Cost, Metric
from gdcurve.settings.run import Settings, TableOptions

PANEL_MODELS = ("naive-bayes", "logistic")
TABLE_MODELS = ("naive-bayes", "logistic-l2", "hybrid")


@dataclass(frozen=True)
class Prepared:
    settings: Settings
    experiment: Experiment
    notes: tuple[str, ...]
    record: dict[str, Any]


def build_models(settings: Settings) -> dict[str, Model]:
    models: dict[str, Model] = {}
    for spec in settings.models or (PANEL_MODELS if settings.is_panel else TABLE_MODELS):
        name, model = build_model(spec, trusted=settings.models_typed)
        if name in models and isinstance(spec, str):
            raise UsageError(f"The model {name!r} is listed twice.")
        # Different objects can have the same short name.
        models[f"{name} #{len(models) + 1}" if name in models else name] = model
    return models


def prepare(settings: Settings, models: dict[str, Model], *, offline: bool) -> Prepared:
    table = _load(settings, offline)
    panel = PANELS[table.name] if settings.is_panel else None
    mode = settings.features or ("rescale" if panel else "standardize")
    if "bins" in settings.model_fields_set and mode != "discretize":
        raise UsageError("--bins needs --features discretize.")
    metric = _metric(settings, table)
    source = TableSource(table, metric, mode, settings.bins, per_split=panel is None)
    sizes = choose_sizes(settings.sizes, panel.paper_sizes if panel else None, source)
    recorded = settings.model_dump(
        mode="json",
        exclude={"name", "data", "test_data", "optional", "models", "models_typed", "costs"}
        | (set(TableOptions.model_fields) if panel else set()),
    )
    recorded |= {"models": list(models), "features": mode, "metric": metric.name}
    if isinstance(settings.data, str | Path):
        recorded["data"] = str(settings.data)
    if settings.costs is not None:
        recorded["costs"] = metric.costs.tolist()
    record = {
        "dataset": table.name,
        "title": panel.title if panel else table.name,
        "panel": panel and panel.name,
        "settings": recorded,
        "kinds": {name: model.kind for name, model in models.items()},
        "fingerprint": source.table_fingerprint,
        "rows": len(table.labels),
        "classes": list(table.classes),
        "baseline": source.baseline,
        "reading": dict(table.reading),
        "libraries": library_versions(),
    }
    experiment = Experiment(source, models, sizes, settings.repeats, settings.seed)
    return Prepared(settings, experiment, tuple(f.text for f in table.findings), record)


def _load(settings: Settings, offline: bool) -> Table:
    if settings.is_panel:
        return load_panel(str(settings.name), offline=offline, complete_rows=settings.complete_rows)
    data, name = settings.data, settings.name
    if data is None and (number := uci_id(str(name))) is not None:
        data, target = fetch_uci(number, offline=offline)
        settings = settings.model_copy(update={"target": settings.target or target})
        name = f"uci-{number}"
    return load_table(data, settings, name=name, test=settings.test_data)


def _metric(settings: Settings, table: Table) -> Metric:
    favourite = -1
    if settings.ties == "positive":
        if table.positive is None:
            raise UsageError("--ties positive needs a positive class: name it with --positive.")
        favourite = table.positive
    if settings.costs is None:
        return METRICS[settings.metric](1 - np.eye(len(table.classes)), favourite)
    return Cost(read_costs(settings.costs, table.classes), favourite)
