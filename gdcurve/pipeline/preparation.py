"""From one dataset's settings to its experiment. Whatever can be refused is refused here."""

import threading
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gdcurve.analysis.questions import target_of
from gdcurve.datasets.builtin.catalogue import CORPORA, choices, uci_id
from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.dependence.split import Split, settle_split
from gdcurve.engine.experiment import Experiment, library_versions
from gdcurve.errors import UsageError, encodable
from gdcurve.findings import Finding
from gdcurve.models.base import Model
from gdcurve.models.defaults import PANEL_MODELS, default_models
from gdcurve.models.selection import Contender, build_contenders
from gdcurve.pipeline.request import panel_of
from gdcurve.reading.report import described
from gdcurve.results.record import RunRecord
from gdcurve.sampling.features import Features
from gdcurve.sampling.sizes import choose_sizes
from gdcurve.sampling.splits import RowSplitter, splitter_for
from gdcurve.scoring.costs import read_costs
from gdcurve.scoring.decisions import FAIR
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import Metric, metric_for
from gdcurve.scoring.source import Source
from gdcurve.settings.command import repeating
from gdcurve.settings.protocol import PAPER, USERS, Protocol
from gdcurve.settings.run import RunOptions, Settings, TableOptions
from gdcurve.table import Table

DOMINANT_CLASS = 0.88  # of the rows: about nine in ten
UNRECORDED = {"name", "data", "test_data", "test", "optional", "models", "models_typed", "costs"}
_READING = threading.RLock()  # readers change the warnings' filters, which all threads share


class Prepared(NamedTuple):
    settings: Settings
    split: Split  # with the dataset, less the columns that group its rows
    contenders: dict[str, Contender]
    experiments: list[Experiment]  # one for each set of columns, all on the same splits
    record: RunRecord  # all that is known before the work
    target_error: float | None  # that was asked for, as an error or as a score
    why_measure: str  # a sentence, if the measure is not the usual one and was not asked for


def named_models(settings: Settings) -> dict[str, Contender]:
    """The models that the settings ask for, if any, by the names that results carry."""
    return build_contenders(settings.models or (), trusted=settings.models_typed)


def prepare(
    name: str, settings: Settings, named: dict[str, Contender], options: RunOptions
) -> Prepared:
    """Read the table, and settle its models, its metric, its splits and its sizes."""
    split, panel = read_table(name, settings, options.offline), panel_of(settings)
    dataset, table = split.dataset, split.dataset.table
    defaults = PANEL_MODELS if panel else default_models(dataset)
    contenders = named or build_contenders(defaults, trusted=True)
    by_columns: dict[frozenset[str], dict[str, Model]] = {}
    for key, (model, selection) in contenders.items():
        by_columns.setdefault(selection.left_out(dataset.schema), {})[key] = model

    metric = metric_of(settings, table)
    splitter = splitter_for(table, split.dependence, spared=metric.spared_rows)
    if why_measure := _why_auc(settings, table, splitter, contenders):
        settings = settings.model_copy(update={"metric": "auc"})
        metric = metric_of(settings, table)
    experiments = []
    for models in by_columns.values():
        own = contenders[next(iter(models))].selection.of(dataset)
        source = TableSource(splitter, features_of(own.table, settings), metric)
        sizes = choose_sizes(settings.sizes, panel.paper_sizes if panel else None, source)
        experiments.append(Experiment(source, models, sizes, settings.repeats, settings.seed))
    record = _record(settings, split, contenders, experiments[0].source)
    target = target_of(
        settings.target_error, settings.target_score, record.baseline, metric.measure
    )
    return Prepared(settings, split, contenders, experiments, record, target, why_measure)


def _why_auc(
    settings: Settings, table: Table, splitter: RowSplitter, contenders: dict[str, Contender]
) -> str:
    """A sentence, if no measure is asked for and one class is too common for the error to tell."""
    shares = np.bincount(table.labels) / len(table.labels)
    is_chosen = settings.metric or settings.costs is not None or settings.target_error is not None
    have_probabilities = all(each.model.gives_probabilities() for each in contenders.values())
    has_auc = np.count_nonzero(splitter.test_shares) > 1 and (
        len(shares) == 2 or have_probabilities
    )
    if panel_of(settings) or is_chosen or not has_auc or shares.max() < DOMINANT_CLASS:
        return ""
    commonest = f'"{table.classes[shares.argmax()]}" has {shares.max():.1%} of the rows'
    return f"{commonest}, so the measure is AUC, unless you give --metric error."


def protocol_of(settings: Settings) -> Protocol:
    return PAPER if panel_of(settings) else USERS


def features_of(table: Table, settings: Settings) -> Features:
    """The table's columns, to be prepared as the settings say."""
    return Features(table, protocol_of(settings), settings.features, settings.bins)


def read_table(name: str, settings: Settings, offline: bool, *, for_one_fit: bool = False) -> Split:
    """The dataset and how its rows are split. For one fit, only the features are settled."""
    if "bins" in settings.model_fields_set and settings.features != "discretize":
        raise UsageError("--bins needs --features discretize.")
    if panel_of(settings):
        return Split(load_panel(name, offline=offline, complete_rows=settings.complete_rows))
    from gdcurve.datasets.builtin.corpora import load_corpus
    from gdcurve.datasets.downloads.uci import load_uci
    from gdcurve.reading.load import load_dataset

    keep_raw, test = settings.features == "none", settings.test_data
    with _READING:
        if settings.data is not None:
            _refuse_built_in(settings.data)
            dataset = load_dataset(settings.data, settings, name=name, test=test, keep_raw=keep_raw)
        elif name in CORPORA:
            dataset = load_corpus(name, settings, keep_raw=keep_raw)
        else:
            number = uci_id(str(settings.name)) or 0
            dataset = load_uci(number, settings, offline=offline, test=test, keep_raw=keep_raw)
        return settle_split(dataset, for_one_fit=for_one_fit)


def _refuse_built_in(data: object) -> None:
    if isinstance(data, str) and data.casefold() in choices() and not Path(data).exists():
        raise UsageError(f"There is no file {data!r}. For the built-in one, give --dataset {data}.")


def account_of(settings: Settings, split: Split) -> tuple[dict[str, Any], list[Finding]]:
    """How a user's table was read and split: a record for run.json, and findings for people."""
    if panel_of(settings):
        return {}, []
    record, findings = described(split.dataset)
    return record | {"split": split.record}, [*findings, *split.findings]


def metric_of(settings: Settings, table: Table) -> Metric:
    """The metric that the settings ask for, with its decision rule, for the table's classes."""
    favourite = FAIR
    if settings.ties == "positive":
        if table.positive is None:
            raise UsageError("--ties positive needs a positive class: name it with --positive.")
        favourite = table.positive
    costs = None if settings.costs is None else read_costs(settings.costs, table.classes)
    return metric_for(settings.metric or "error", len(table.classes), costs, favourite)


def _record(
    settings: Settings, split: Split, contenders: dict[str, Contender], source: Source
) -> RunRecord:
    panel, table = panel_of(settings), split.dataset.table
    reading, findings = account_of(settings, split)
    assert source.guess is not None
    unused = set(TableOptions.model_fields if panel else ())
    recorded = settings.model_dump(mode="json", exclude=UNRECORDED | unused)
    recorded["metric"] = settings.metric or "error"
    recorded["models"] = list(contenders)
    recorded["features"] = settings.features or protocol_of(settings).features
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
            "kinds": {name: model.kind for name, (model, _) in contenders.items()},
            "fingerprint": table.fingerprint(split.dependence),
            "rows": len(table.labels),
            "classes": table.classes,
            "baseline": source.guess.value,
            "reading": reading,
            "libraries": library_versions(),
            "findings": [Finding(f.topic, encodable(f.text), f.warning) for f in findings],
        }
    )
