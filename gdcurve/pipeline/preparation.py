"""From one dataset's settings to its experiment. Whatever can be refused is refused here."""

import threading
from pathlib import Path
from typing import NamedTuple

from gdcurve.datasets.builtin.catalogue import CORPORA, uci_id
from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.datasets.table import Table
from gdcurve.engine.experiment import Experiment, library_versions
from gdcurve.errors import UsageError, encodable
from gdcurve.findings import Finding
from gdcurve.models.base import Model
from gdcurve.models.defaults import PANEL_MODELS, default_models
from gdcurve.models.registry import build_models
from gdcurve.pipeline.request import panel_of
from gdcurve.results.record import RunRecord
from gdcurve.sampling.features import Features
from gdcurve.sampling.sizes import choose_sizes
from gdcurve.sampling.splits import splitter_for
from gdcurve.scoring.costs import read_costs
from gdcurve.scoring.decisions import FAIR
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import Metric, metric_for
from gdcurve.settings.command import repeating
from gdcurve.settings.protocol import PAPER, USERS
from gdcurve.settings.run import RunOptions, Settings, TableOptions

UNRECORDED = {"name", "data", "test_data", "test", "optional", "models", "models_typed", "costs"}
_READING = threading.RLock()  # readers change the warnings' filters, which all threads share


class Prepared(NamedTuple):
    settings: Settings
    features: Features  # with the table
    experiment: Experiment
    record: RunRecord  # all that is known before the work


def named_models(settings: Settings) -> dict[str, Model]:
    """The models that the settings ask for, if any, by the names that results carry."""
    return build_models(settings.models or (), trusted=settings.models_typed)


def prepare(
    name: str, settings: Settings, models: dict[str, Model], options: RunOptions
) -> Prepared:
    """Read the table, and settle its features, its metric, its splits and its sizes."""
    table, panel = _read(name, settings, options.offline), panel_of(settings)
    protocol = PAPER if panel else USERS
    mode = settings.features or protocol.features
    if "bins" in settings.model_fields_set and mode != "discretize":
        raise UsageError("--bins needs --features discretize.")
    features, metric = Features(table, protocol, mode, settings.bins), _metric(settings, table)
    source = TableSource(splitter_for(table, spared=metric.spared_rows), features, metric)
    sizes = choose_sizes(settings.sizes, panel.paper_sizes if panel else None, source)
    models = models or build_models(PANEL_MODELS if panel else default_models(table), trusted=True)
    experiment = Experiment(source, models, sizes, settings.repeats, settings.seed)
    return Prepared(settings, features, experiment, _record(settings, features, experiment))


def _read(name: str, settings: Settings, offline: bool) -> Table:
    if panel_of(settings):
        return load_panel(name, offline=offline, complete_rows=settings.complete_rows)
    from gdcurve.datasets.builtin.corpora import load_corpus
    from gdcurve.datasets.downloads.uci import load_uci
    from gdcurve.datasets.user import load_table
    from gdcurve.dependence import with_dependence

    keep_raw, test = settings.features == "none", settings.test_data
    with _READING:
        if settings.data is not None:
            table = load_table(settings.data, settings, name=name, test=test, keep_raw=keep_raw)
        elif name in CORPORA:
            table = load_corpus(name, settings, keep_raw=keep_raw)
        else:
            number = uci_id(str(settings.name)) or 0
            table = load_uci(number, settings, offline=offline, test=test, keep_raw=keep_raw)
        return with_dependence(table)


def _metric(settings: Settings, table: Table) -> Metric:
    favourite = FAIR
    if settings.ties == "positive":
        if table.positive is None:
            raise UsageError("--ties positive needs a positive class: name it with --positive.")
        favourite = table.positive
    costs = None if settings.costs is None else read_costs(settings.costs, table.classes)
    return metric_for(settings.metric, len(table.classes), costs, favourite)


def _record(settings: Settings, features: Features, experiment: Experiment) -> RunRecord:
    table, panel, source = features.table, panel_of(settings), experiment.source
    assert source.guess is not None
    unused = set(TableOptions.model_fields if panel else ())
    recorded = settings.model_dump(mode="json", exclude=UNRECORDED | unused)
    recorded["models"] = list(experiment.models)
    recorded["features"] = features.mode
    recorded["metric"] = source.metric.measure.name
    if not panel:
        for key in "data", "test":
            path = getattr(settings, key)
            recorded[key] = encodable(str(path)) if isinstance(path, str | Path) else None
    if settings.costs is not None:
        recorded["costs"] = source.metric.costs.tolist()
    return RunRecord.model_validate(
        {
            "dataset": table.name,
            "title": panel.title if panel else table.name,
            "panel": panel and panel.name,
            "command": repeating(settings),
            "settings": recorded,
            "measure": source.metric.measure,
            "kinds": {name: model.kind for name, model in experiment.models.items()},
            "fingerprint": table.fingerprint(),
            "rows": len(table.labels),
            "classes": table.classes,
            "baseline": source.guess.value,
            "reading": table.reading,
            "libraries": library_versions(),
            "findings": [Finding(f.topic, encodable(f.text), f.warning) for f in table.findings],
        }
    )
