"""Carries out a request: prepares every dataset, then measures each one, then saves them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gdcurve.engine.runner import Runner, running
from gdcurve.errors import GdcurveError, UnavailableError, UsageError
from gdcurve.pipeline.measurement import measure
from gdcurve.pipeline.preparation import Prepared, named_models, prepare
from gdcurve.pipeline.request import Request
from gdcurve.progress import Progress
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.folder import find_dataset
from gdcurve.results.loading import load_dataset
from gdcurve.results.record import Group
from gdcurve.results.run import Run


class Completed(NamedTuple):
    run: Run | None  # None if no dataset was computed
    paths: list[Path]  # the files that were written
    failures: list[str]  # a message for each dataset that failed
    prepared: dict[str, Prepared]  # with each dataset's table


def execute(request: Request, progress: Progress) -> Completed:
    """A wrong setting stops the run before it starts; one dataset's failure stops only itself."""
    with running(request.options, progress) as runner:
        return _Execution(request, progress).carry_out(runner)


class _Execution:
    def __init__(self, request: Request, progress: Progress) -> None:
        self._request, self._progress, self._out = request, progress, request.options.out
        self._unavailable: list[str] = []
        self._failures: list[str] = []

    def carry_out(self, runner: Runner) -> Completed:
        request, ready, publisher = self._request, self._prepare_all(), None
        if self._out and ready:
            from gdcurve.publishing import Publisher  # it loads matplotlib

            publisher = Publisher(
                self._out, self._progress, request.options.overlay, request.inputs
            )
            joined = request.config is not None
            runner.checkpoint_folder = publisher.prepare(ready, request.group, joined=joined)
        for name, prepared in ready.items():
            for finding in prepared.record.findings:
                self._progress.note(f"{name}: {finding.text}" if len(ready) > 1 else finding.text)

        runner.plan([each for prepared in ready.values() for each in prepared.experiments])
        results = {}
        for name, prepared in ready.items():
            with self._failing_alone(name):
                results[name] = measure(prepared, runner)

        run = self._assemble(results) if results else None
        paths = publisher.save(run) if publisher and run else []
        if not self._failures:  # else the same command should not have to repeat the others
            runner.remove_checkpoints()
        return Completed(run, paths, self._failures, ready)

    def _prepare_all(self) -> dict[str, Prepared]:
        datasets, ready = self._request.datasets, {}
        # A misspelt model is reported before any table is read or downloaded.
        models = {name: named_models(settings) for name, settings in datasets.items()}
        for name, settings in datasets.items():
            with self._failing_alone(name):
                try:
                    ready[name] = prepare(name, settings, models[name], self._request.options)
                except UnavailableError as error:
                    self._unavailable.append(name)
                    if not settings.optional or len(datasets) == 1:
                        raise
                    self._progress.note(f"{error} Until then, any stored result is left in place.")
        return ready

    @contextmanager
    def _failing_alone(self, name: str) -> Iterator[None]:
        try:
            yield
        except GdcurveError as error:
            if isinstance(error, UsageError) or len(self._request.datasets) == 1:
                raise
            self._failures.append(f"{name}: {error}")

    def _assemble(self, results: dict[str, DatasetResult]) -> Run:
        """The new results in the order asked for, with stored ones where the data is missing."""
        request = self._request
        for name in self._unavailable:
            if self._out and (stored := find_dataset(self._out, name)):
                results[name] = load_dataset(stored, self._progress)
        names = [name for name in request.datasets if name in results or name in self._unavailable]
        group = None
        if request.group:
            group = Group(
                name=request.group,
                datasets=names,
                title=request.options.title,
                not_recomputed=self._unavailable,
                from_config=request.config is not None,
                configured=request.configured,
            )
        return Run(tuple(results[name] for name in names if name in results), group)
