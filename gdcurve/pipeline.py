"""Take a request through every stage: check it all, then measure, analyse and save each dataset."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gdcurve.analysis.answers import analyse
from gdcurve.analysis.order import order_finding
from gdcurve.analysis.paper import gaps_to_paper
from gdcurve.datasets.builtin import catalogue
from gdcurve.datasets.builtin.catalogue import CORPORA, PANELS, Panel, uci_id
from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.datasets.table import Table
from gdcurve.engine.experiment import Experiment, library_versions
from gdcurve.engine.measurements import Measurements
from gdcurve.engine.resumable import Engine
from gdcurve.engine.runner import measure
from gdcurve.engine.workers import Workers, as_a_guest
from gdcurve.errors import GdcurveError, UnavailableError, UsageError, encodable
from gdcurve.findings import Finding
from gdcurve.kernels.compiler import announcing
from gdcurve.models.base import Model
from gdcurve.models.registry import build_models
from gdcurve.plots.background import Drawer
from gdcurve.plots.publish import Publisher, blaming, save_comparison
from gdcurve.progress import Progress
from gdcurve.results import folder
from gdcurve.results.csv_files import curve_table, splits_table
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.loading import dataset_folders, load_dataset, load_run
from gdcurve.results.record import Group, RunRecord
from gdcurve.results.run import Run
from gdcurve.sampling.sizes import choose_sizes
from gdcurve.sampling.splits import LeaveOneGroupOut
from gdcurve.scoring.costs import read_costs
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import METRICS, Cost, Metric
from gdcurve.settings.command import repeating
from gdcurve.settings.layers import Layer
from gdcurve.settings.request import Request
from gdcurve.settings.run import Settings, TableOptions

PANEL_MODELS = ("naive-bayes", "logistic")
TABLE_MODELS = ("naive-bayes", "logistic-l2", "hybrid")
ORDER_REPEATS = 10  # two for each block of the file
UNRECORDED = {"name", "data", "test_data", "test", "optional", "models", "models_typed", "costs"}
_READING = threading.RLock()  # readers change the warnings' filters, which all threads share


class Completed(NamedTuple):
    run: Run | None  # None if no dataset was computed
    paths: list[Path]
    failures: list[str]


class Prepared(NamedTuple):
    settings: Settings
    experiment: Experiment
    record: RunRecord  # all that is known before the work
    table: Table


def execute(request: Request, progress: Progress, drawer: Drawer) -> Completed:
    """A wrong setting stops the run before it starts; one dataset's failure stops only itself."""
    with as_a_guest(), announcing(progress.compiling):
        return _Execution(request, progress).carry_out(drawer)


class _Execution:
    def __init__(self, request: Request, progress: Progress) -> None:
        self._request, self._progress, self._out = request, progress, request.options.out
        self._names = [_result_name(dict(settings)) for settings in request.datasets]
        self._unavailable: list[str] = []
        self._failures: list[str] = []

    def carry_out(self, drawer: Drawer) -> Completed:
        request, options, progress = self._request, self._request.options, self._progress
        ready = self._prepare_all()
        publisher = private = None
        if self._out and ready:
            given = [value for s in request.datasets for value in (s.data, s.test, s.costs)]
            inputs = [Path(path) for path in given if isinstance(path, str | Path)]
            publisher = Publisher(self._out, progress, options.overlay, inputs, drawer)
            private = publisher.prepare(ready, request.group, joined=request.config is not None)
        for name, prepared in ready.items():
            for finding in prepared.record.findings:
                progress.note(f"{name}: " * (len(ready) > 1) + finding.text)
        workers = Workers(options.jobs, options.scheduler)
        engine = Engine(workers, progress, private)
        engine.plan([prepared.experiment for prepared in ready.values()])
        results = {}
        for name, prepared in ready.items():
            with self._failing_alone(name):
                results[name] = _analysed(prepared, engine.measure(prepared.experiment), workers)
                if publisher:
                    publisher.add(results[name])
        run = self._assemble(results) if results else None
        paths = publisher.save(run) if publisher and run else []
        if not self._failures:  # else the same command should not have to repeat the others
            engine.remove_checkpoints()
        return Completed(run, paths, self._failures)

    def _prepare_all(self) -> dict[str, Prepared]:
        datasets, ready = self._request.datasets, {}
        _check_together(datasets, self._names)
        models = [_models(settings) for settings in datasets]
        for settings, name, own_models in zip(datasets, self._names, models, strict=True):
            with self._failing_alone(name):
                try:
                    table = _load(settings, name, self._request.options.offline)
                    ready[name] = _prepare(settings, table, own_models)
                except UnavailableError as error:
                    self._unavailable.append(name)
                    if not settings.optional or len(datasets) == 1:
                        raise
                    self._progress.note(str(error))
        return ready

    @contextmanager
    def _failing_alone(self, name: str) -> Iterator[None]:
        try:
            yield
        except GdcurveError as error:
            if isinstance(error, UsageError) or len(self._names) == 1:
                raise
            self._failures.append(f"{name}: {error}")

    def _assemble(self, results: dict[str, DatasetResult]) -> Run:
        """The new results in the order asked for, with stored ones where the data is missing."""
        request = self._request
        for name in self._unavailable:
            if self._out and (stored := folder.find_dataset(self._out, name)):
                results[name] = load_dataset(stored, self._progress)
        names = [name for name in self._names if name in results or name in self._unavailable]
        group = None
        if request.group:
            group = Group(
                name=request.group,
                datasets=names,
                title=request.options.title,
                not_recomputed=self._unavailable,
                from_config=request.config is not None,
                configured=[_result_name(entry) for entry in request.configured],
            )
        return Run(tuple(results[name] for name in names if name in results), group)


def expand(name: str) -> tuple[str, ...]:
    """The datasets that a name stands for."""
    return (name,) if uci_id(name) else catalogue.expand(name)


def _panel(settings: Settings) -> Panel | None:
    return PANELS.get(str(settings.name)) if settings.data is None else None


def _result_name(entry: Layer) -> str:
    name, data = entry.get("name"), entry.get("data")
    if data is None:
        return f"uci-{number}" if (number := uci_id(str(name))) else str(name)
    from gdcurve.datasets.user.files import default_name

    return encodable(name or (default_name(data) if isinstance(data, str | Path) else "table"))


def _check_together(datasets: Sequence[Settings], names: Sequence[str]) -> None:
    folders = [folder.safe_name(name).casefold() for name in names]
    for name, part, settings in zip(names, folders, datasets, strict=True):
        if folders.count(part) > 1:
            raise UsageError(f"Two datasets would share the folder {name!r}. Rename one.")
        if settings.complete_rows and not _panel(settings):
            raise UsageError("--complete-rows is for the paper's panels; other gaps are filled.")
    for key in (*TableOptions.model_fields, "test_data") if all(map(_panel, datasets)) else ():
        if any(key in settings.model_fields_set for settings in datasets):
            raise UsageError(f"`{key}` is for --data and uci:ID; the paper's panels are fixed.")


def _models(settings: Settings) -> dict[str, Model]:
    specs = settings.models or (PANEL_MODELS if _panel(settings) else TABLE_MODELS)
    return build_models(specs, trusted=settings.models_typed)


def _load(settings: Settings, name: str, offline: bool) -> Table:
    if _panel(settings):
        return load_panel(name, offline=offline, complete_rows=settings.complete_rows)
    from gdcurve.datasets.builtin.corpora import load_corpus
    from gdcurve.datasets.downloads.uci import load_uci
    from gdcurve.datasets.user import load_table
    from gdcurve.dependence import with_dependence

    with _READING:
        if settings.data is not None:
            table = load_table(settings.data, settings, name=name, test=settings.test_data)
        elif name in CORPORA:
            table = load_corpus(name, settings)
        else:
            number = uci_id(str(settings.name)) or 0
            table = load_uci(number, settings, offline=offline, test=settings.test_data)
        return with_dependence(table)


def _prepare(settings: Settings, table: Table, models: Mapping[str, Model]) -> Prepared:
    panel = _panel(settings)
    mode = settings.features or ("rescale" if panel else "standardize")
    if "bins" in settings.model_fields_set and mode != "discretize":
        raise UsageError("--bins needs --features discretize.")
    metric = _metric(settings, table)
    source = TableSource(table, metric, mode, settings.bins, per_split=panel is None)
    sizes = choose_sizes(settings.sizes, panel.paper_sizes if panel else None, source)
    unused = set(TableOptions.model_fields if panel else ())
    recorded = settings.model_dump(mode="json", exclude=UNRECORDED | unused)
    recorded |= {"models": list(models), "features": mode, "metric": metric.name}
    for key in () if panel else ("data", "test"):
        path = getattr(settings, key)
        recorded[key] = encodable(str(path)) if isinstance(path, str | Path) else None
    if settings.costs is not None:
        recorded["costs"] = metric.costs.tolist()
    record = RunRecord.model_validate(
        {
            "dataset": table.name,
            "title": panel.title if panel else table.name,
            "panel": panel and panel.name,
            "command": repeating(settings),
            "settings": recorded,
            "kinds": {name: model.kind for name, model in models.items()},
            "fingerprint": source.table_fingerprint,
            "rows": len(table.labels),
            "classes": table.classes,
            "baseline": source.baseline,
            "reading": table.reading,
            "libraries": library_versions(),
            "findings": [Finding(f.topic, encodable(f.text), f.warning) for f in table.findings],
        }
    )
    experiment = Experiment(source, models, sizes, settings.repeats, settings.seed)
    return Prepared(settings, experiment, record, table)


def _metric(settings: Settings, table: Table) -> Metric:
    favourite = -1
    if settings.ties == "positive":
        if table.positive is None:
            raise UsageError("--ties positive needs a positive class: name it with --positive.")
        favourite = table.positive
    if settings.costs is None:
        return METRICS[settings.metric](1 - np.eye(len(table.classes)), favourite)
    return Cost(read_costs(settings.costs, table.classes), favourite)


def _analysed(prepared: Prepared, measured: Measurements, workers: Workers) -> DatasetResult:
    settings, record = prepared.settings, prepared.record
    answers = analyse(
        measured,
        tolerance=settings.tolerance,
        target_error=settings.target_error,
        forecast=settings.forecast,
        panel=record.panel is not None,
    )
    on_order = _check_order(prepared, measured, answers.best, workers)
    found = {
        "rejected_turns": sum(point.rejected_turns for point in measured.points.values()),
        "findings": (*record.findings, *measured.findings, *answers.findings, *on_order),
    }
    curve = curve_table(measured).merge(answers.bands, how="left", on=["model", "m"])
    tables = curve, answers.summary, answers.crossover, answers.forecast, splits_table(measured)
    return DatasetResult(record.model_copy(update=found), *tables)


def _check_order(
    prepared: Prepared, measured: Measurements, model: str, workers: Workers
) -> list[Finding]:
    """Where the rows' order is in doubt, score the best model on whole blocks of the file too."""
    settings, experiment, _, table = prepared
    if not table.reading.get("split", {}).get("order_in_doubt"):
        return []
    from gdcurve.dependence import blocks_of

    splitter = LeaveOneGroupOut(table, blocks_of(table))
    mode, metric = settings.features or "standardize", measured.metric
    source = TableSource(table, metric, mode, settings.bins, per_split=True, splitter=splitter)
    size = min(measured.sizes[-1], splitter.largest)
    check = Experiment(
        source, {model: experiment.models[model]}, [size], ORDER_REPEATS, settings.seed
    )
    finding = order_finding(measured, measure(check, workers))
    return [finding] if finding else []


def compare(out: Path, progress: Progress) -> tuple[pd.DataFrame, list[Path]]:
    """Hold the results in `out` against the published Figure 1; return the gaps and the paths."""
    if not dataset_folders(out):
        raise UsageError(f"{out} holds no results. Name a folder that `gdcurve run` wrote.")
    with folder.locked(out), blaming(out):
        stored = load_run(out, edits=progress, splits=False)
        panels = [d for d in stored.datasets if d.panel and d.metric == "error"]
        kinds = {model: kind for dataset in panels for model, kind in dataset.kinds.items()}
        if not panels or (gaps := gaps_to_paper(Run(panels).curve, kinds)).empty:
            raise UsageError(
                f"No curve in {out} can be compared: that needs one of the paper's panels at its "
                "sizes, the metric `error`, and a generative or discriminative model."
            )
        group = stored.as_group()
        shown = [dataset for dataset in panels if dataset.name in set(gaps["dataset"])]
        title = f"{group.title or 'gdcurve'}, with the published points"
        group = group.model_copy(update={"datasets": [d.name for d in shown], "title": title})
        return gaps, save_comparison(gaps, Run(shown, group), out, progress)
