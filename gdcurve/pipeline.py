"""Carry out a request: check everything, then measure, analyse and save each dataset."""

from dataclasses import dataclass, field
from pathlib import Path

from gdcurve.analysis.answers import analyse
from gdcurve.engine.measurements import Measurements
from gdcurve.engine.runner import measure
from gdcurve.engine.workers import Workers
from gdcurve.errors import GdcurveError, UnavailableError, UsageError
from gdcurve.kernels.compiler import announcing
from gdcurve.prepare import Prepared, build_models, prepare
from gdcurve.progress import Progress
from gdcurve.results.csv_files import curve_table, splits_table
from gdcurve.results.dataset import DatasetResult, Group
from gdcurve.results.result import Result, save, stored_result
from gdcurve.results.staging import prepare_folder, safe_name
from gdcurve.settings.request import Request
from gdcurve.settings.run import Settings


@dataclass
class Outcome:
    result: Result | None = None  # None if no dataset was computed
    paths: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def execute(request: Request, progress: Progress) -> Outcome:
    """A wrong setting stops the run before it starts; one dataset's failure stops only itself."""
    with announcing(progress.compiling):
        return _Run(request, progress).execute()


class _Run:
    def __init__(self, request: Request, progress: Progress) -> None:
        self._request, self._progress, self._out = request, progress, request.options.out
        self._workers = Workers(request.options.jobs, request.options.scheduler)
        self._outcome = Outcome()
        self._names: list[str] = []
        self._unavailable: list[str] = []

    def execute(self) -> Outcome:
        ready, out = self._prepare_all(), self._out
        private = prepare_folder(out, self._names) if out and ready else None
        results, checkpoints = {}, []
        for prepared in ready:
            name, experiment = prepared.record["dataset"], prepared.experiment
            for line in prepared.notes:
                self._progress.note(line)
            checkpoint = experiment.checkpoint_in(private) if private else None
            try:
                measured = measure(experiment, self._workers, self._progress, checkpoint)
            except UsageError:
                raise
            except GdcurveError as error:
                self._fail(name, error)
            else:
                results[name] = _analysed(prepared, measured)
                checkpoints += [checkpoint] if checkpoint else []
        if not results:
            return self._outcome
        self._outcome.result = result = self._assemble(results)
        if out:
            overlay = self._request.options.overlay
            self._outcome.paths = save(result, out, self._workers, self._progress, overlay=overlay)
            # After a failure, the same command should not have to repeat the other datasets.
            for checkpoint in [] if self._outcome.failures else checkpoints:
                checkpoint.remove()
        return self._outcome

    def _prepare_all(self) -> list[Prepared]:
        ready = []
        models = [build_models(settings) for settings in self._request.datasets]
        for settings, own_models in zip(self._request.datasets, models, strict=True):
            try:
                ready.append(prepare(settings, own_models, offline=self._request.options.offline))
                self._claim(ready[-1].record["dataset"])
            except UsageError:
                raise
            except GdcurveError as error:
                self._skip(settings, error)
        return ready

    def _claim(self, name: str) -> None:
        if safe_name(name).casefold() in [safe_name(other).casefold() for other in self._names]:
            raise UsageError(f"Two datasets would share the folder {name!r}. Rename one.")
        self._names.append(name)

    def _skip(self, settings: Settings, error: GdcurveError) -> None:
        name = str(settings.name or settings.data)
        if isinstance(error, UnavailableError):
            self._names.append(name)
            self._unavailable.append(name)
            if settings.optional and len(self._request.datasets) > 1:
                self._progress.note(f"{error}")
                return
        self._fail(name, error)

    def _fail(self, name: str, error: GdcurveError) -> None:
        if len(self._request.datasets) == 1:
            raise error
        self._outcome.failures.append(f"{name}: {error}")

    def _assemble(self, results: dict[str, DatasetResult]) -> Result:
        """The new results in the order asked for, with stored ones where the data is missing."""
        request = self._request
        for name in self._unavailable:
            if self._out and (stored := stored_result(self._out, name)):
                results[name] = stored
        names = [name for name in self._names if name in results or name in self._unavailable]
        group = None
        if request.group:
            title = request.options.title
            group = Group(request.group, names, title, self._unavailable, request.from_config)
        return Result(tuple(results[name] for name in names if name in results), group)


def _analysed(prepared: Prepared, measured: Measurements) -> DatasetResult:
    settings = prepared.settings
    answers = analyse(
        measured,
        tolerance=settings.tolerance,
        target_error=settings.target_error,
        forecast=settings.forecast,
        panel=settings.is_panel,
    )
    record = prepared.record | {
        "rejected_turns": sum(point.rejected_turns for point in measured.points.values()),
        "sentences": list(answers.sentences),
    }
    tables = answers.summary, answers.crossover, answers.forecast
    return DatasetResult(record, curve_table(measured), *tables, splits_table(measured))
