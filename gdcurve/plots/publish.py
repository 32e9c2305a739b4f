"""Save results together with their drawings, and draw a folder anew."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from gdcurve.errors import UsageError
from gdcurve.plots.background import Drawer
from gdcurve.progress import Progress
from gdcurve.results.csv_files import as_stored, csv_bytes
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.folder import (
    COMPARISON,
    Bundles,
    find_dataset,
    group_records,
    is_link,
    locked,
    prepare,
    publish,
    replace_drawings,
    safe_name,
)
from gdcurve.results.loading import dataset_folders, holds_simulation, load_dataset, load_simulation
from gdcurve.results.record import (
    FORECAST,
    GROUP_SUFFIX,
    JOINED,
    REPORT,
    DamagedError,
    Group,
    Record,
    RunRecord,
    pictures,
)
from gdcurve.results.run import Run
from gdcurve.results.simulation import Simulation

Files = dict[str, bytes]


def _draw_dataset(dataset: DatasetResult, overlay: bool) -> Files:
    from gdcurve.plots import figures, rendering, report

    dataset = dataset.as_stored()
    files = rendering.render(figures.dataset_figure(dataset, overlay=overlay), "curve")
    return files | {REPORT: report.report(dataset, files["curve.png"])}


def _draw_grid(run: Run, stem: str, overlay: bool, view: str = "curves") -> Files:
    from gdcurve.plots import figures, rendering

    datasets = [dataset.as_stored() for dataset in run.datasets]
    figure = figures.grid_figure(datasets, run.as_group(), overlay=overlay, view=view)
    return rendering.render(figure, stem)


def _draw_group(run: Run, stem: str, overlay: bool) -> Files:
    files = _draw_grid(run, stem, overlay)
    if not all(dataset.on_paper_sizes for dataset in run.datasets):
        files |= _draw_grid(run, f"{stem}-excess", overlay, "convergence")
    return files


def _draw_simulation(simulation: Simulation) -> Files:
    from gdcurve.plots import rendering, theory

    files: Files = {}
    tables = {stem: as_stored(table) for stem, table in simulation.tables.items()}
    for stem, figure in theory.study_figures(replace(simulation, tables=tables)).items():
        files |= rendering.render(figure, stem)
    return files


def _bundle(path: Path, record: Record, files: Files) -> dict[Path, Files]:
    return {path: files | {path.name: record.encoded(files)}}


def _paths(bundles: Bundles) -> list[Path]:
    return sorted(record.with_name(name) for record in bundles for name in bundles[record])


def _dataset_files(dataset: DatasetResult, overlay: bool) -> Files:
    return dataset.table_files() | _draw_dataset(dataset, overlay)


@dataclass
class Publisher:
    """Saves one run in `out`. Each dataset is drawn from when it is added."""

    out: Path
    progress: Progress
    overlay: bool = False
    inputs: Collection[Path] = ()  # the run's own, which are never replaced
    drawer: Drawer = field(default_factory=Drawer)
    _started: dict[str, Callable[[], Files]] = field(default_factory=dict)

    def prepare(self, names: Iterable[str], group: str | None, *, joined: bool) -> Path:
        """Refuse before the work if a file that is sure to be written cannot be."""
        if holds_simulation(self.out):
            raise UsageError(f"{self.out} holds the results of a simulation. Choose another --out.")
        files = RunRecord.possible_files(RunRecord.FILE) - {FORECAST}
        planned = {self._dataset_record(name): files for name in names}
        if group:
            tables = set(JOINED.values() if joined else ())
            planned[self._group_record(group)] = pictures(safe_name(group)) | tables
        return prepare(self.out, planned, self.inputs)

    def add(self, dataset: DatasetResult) -> None:
        if dataset.name not in self._started:
            self._started[dataset.name] = self.drawer.start(_dataset_files, dataset, self.overlay)

    def save(self, run: Run) -> list[Path]:
        self.prepare((), None, joined=False)
        unavailable = run.group.not_recomputed if run.group else ()
        stored = [name for name in unavailable if find_dataset(self.out, name)]
        fresh = [dataset for dataset in run.datasets if dataset.name not in stored]
        bundles: dict[Path, Files] = {}
        self.progress.begin("drawing", len(fresh) + bool(run.group))
        for dataset in fresh:
            self.add(dataset)
            files = self._started[dataset.name]()
            bundles |= _bundle(self._dataset_record(dataset.name), dataset.record, files)
            self.progress.advance(1)
        with locked(self.out):
            if run.group:
                bundles |= self._group_bundle(
                    _with_stored(fresh, run.group, self.out, self.progress)
                )
            publish(self.out, bundles, self.progress, self.inputs)
        return _paths(bundles)

    def _group_bundle(self, run: Run) -> dict[Path, Files]:
        group = run.as_group()
        drawings = self.drawer.start(_draw_group, run, safe_name(group.name), self.overlay)
        joined = JOINED if group.from_config else {}
        tables = {name: csv_bytes(getattr(run, table)) for table, name in joined.items()}
        return _bundle(self._group_record(group.name), group, tables | drawings())

    def _dataset_record(self, name: str) -> Path:
        return self.out / safe_name(name) / RunRecord.FILE

    def _group_record(self, name: str) -> Path:
        return self.out / (safe_name(name) + GROUP_SUFFIX)


def _with_stored(fresh: Sequence[DatasetResult], group: Group, out: Path, edits: Progress) -> Run:
    """The whole group: the fresh results, and the stored ones of its other datasets."""
    found = {dataset.name: dataset for dataset in fresh}
    names = list(dict.fromkeys([*group.configured, *group.datasets]))
    for name in names:
        if name not in found and (folder := find_dataset(out, name)):
            found[name] = load_dataset(folder, edits, splits=False)
    names = [name for name in names if name in found or name in group.datasets]
    datasets = [replace(found[name], splits=None) for name in names if name in found]
    return Run(datasets, group.model_copy(update={"datasets": names}))


def save_simulation(simulation: Simulation, out: Path, progress: Progress) -> list[Path]:
    files = {f"{stem}.csv": csv_bytes(table) for stem, table in simulation.tables.items()}
    files |= _draw_simulation(simulation)
    bundles = _bundle(out / simulation.record.FILE, simulation.record, files)
    with locked(out):
        publish(out, bundles, progress)
    return _paths(bundles)


def save_comparison(gaps: pd.DataFrame, panels: Run, out: Path, progress: Progress) -> list[Path]:
    """The caller holds the lock, from before it read the panels."""
    path = out / COMPARISON
    bundles = {path: {path.name: csv_bytes(gaps)} | _draw_grid(panels, path.stem, overlay=True)}
    publish(out, bundles, progress)
    return _paths(bundles)


def redraw(folder: Path, progress: Progress, *, overlay: bool) -> list[Path]:
    """Draw every figure under `folder` anew from its CSVs."""
    if not (dataset_folders(folder) or holds_simulation(folder)):
        raise UsageError(f"{folder} holds no results. Name a folder that gdcurve wrote.")
    with locked(folder):
        drawings: dict[Path, Files] = {}
        found = {
            path: load_dataset(path, progress, splits=False) for path in dataset_folders(folder)
        }
        groups = {path: Group.read(path) for path in group_records(folder)}
        progress.begin("drawing", len(found) + len(groups))
        for path, dataset in found.items():
            if path == folder or not is_link(path):
                with blaming(path):
                    drawings[path / RunRecord.FILE] = _draw_dataset(dataset, overlay)
            progress.advance(1)
        for path, group in groups.items():
            members = [find_dataset(folder, name) for name in group.datasets]
            if datasets := [found[member] for member in members if member in found]:
                with blaming(folder):
                    stem = path.name.removesuffix(GROUP_SUFFIX)
                    drawings[path] = _draw_group(Run(datasets, group), stem, overlay)
            progress.advance(1)
        if holds_simulation(folder):
            simulation = load_simulation(folder, progress)
            with blaming(folder):
                drawings[folder / simulation.record.FILE] = _draw_simulation(simulation)
        return replace_drawings(folder, drawings, progress)


@contextmanager
def blaming(folder: Path) -> Iterator[None]:
    """Tables that were edited by hand may read well and still make no sense."""
    try:
        yield
    except UsageError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise DamagedError(folder / "*.csv", f"{type(error).__name__}: {error}") from None
