"""Save results together with their drawings, and draw a folder anew."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from gdcurve.errors import UsageError
from gdcurve.progress import Progress
from gdcurve.results.csv_files import csv_bytes
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.folder import (
    COMPARISON,
    Bundles,
    find_dataset,
    group_records,
    is_link,
    locked,
    publish,
    replace_drawings,
    safe_name,
)
from gdcurve.results.loading import dataset_folders, holds_simulation, load_dataset, load_simulation
from gdcurve.results.record import (
    GROUP_SUFFIX,
    JOINED,
    DamagedError,
    Group,
    Record,
    RunRecord,
)
from gdcurve.results.run import Run
from gdcurve.results.simulation import Simulation

Files = dict[str, bytes]


def _drawn(draw: Callable[[Path], list[Path]]) -> Files:
    with TemporaryDirectory() as folder:
        return {path.name: path.read_bytes() for path in draw(Path(folder))}


def draw_dataset(dataset: DatasetResult, overlay: bool) -> Files:
    from gdcurve.plots.files import write_dataset

    return _drawn(lambda folder: write_dataset(dataset, folder, overlay=overlay))


def draw_grid(run: Run, stem: str, overlay: bool, view: str = "curves") -> Files:
    from gdcurve.plots.files import write_grid

    group = run.as_group()
    return _drawn(lambda f: write_grid(run.datasets, group, f / stem, overlay=overlay, view=view))


def _draw_group(run: Run, stem: str, overlay: bool) -> Files:
    files = draw_grid(run, stem, overlay)
    if not all(dataset.on_paper_sizes for dataset in run.datasets):
        files |= draw_grid(run, f"{stem}-excess", overlay, "convergence")
    return files


def _draw_simulation(simulation: Simulation) -> Files:
    from gdcurve.plots.files import write_study

    settings, kinds, tables = (
        simulation.record["settings"],
        simulation.record.kinds,
        simulation.tables,
    )
    return _drawn(lambda folder: write_study(settings, kinds, lambda t: tables[t].copy(), folder))


def _bundle(path: Path, record: Record, files: Files) -> dict[Path, Files]:
    return {path: files | {path.name: record.encoded(files)}}


def _paths(bundles: Bundles) -> list[Path]:
    return sorted(record.with_name(name) for record in bundles for name in bundles[record])


def dataset_record(out: Path, name: str) -> Path:
    return out / safe_name(name) / RunRecord.FILE


def group_record(out: Path, name: str) -> Path:
    return out / (safe_name(name) + GROUP_SUFFIX)


def check_holds_no_simulation(out: Path) -> None:
    if holds_simulation(out):
        raise UsageError(f"{out} holds the results of a simulation. Choose another --out.")


def save_run(
    run: Run, out: Path, progress: Progress, *, overlay: bool, inputs: Collection[Path] = ()
) -> list[Path]:
    check_holds_no_simulation(out)
    group, bundles = run.group, {}
    kept = [name for name in (group.not_recomputed if group else ()) if find_dataset(out, name)]
    fresh = [dataset for dataset in run.datasets if dataset.name not in kept]
    progress.begin("drawing", len(fresh) + bool(group))
    for dataset in fresh:
        files = dataset.table_files() | draw_dataset(dataset, overlay)
        bundles |= _bundle(dataset_record(out, dataset.name), dataset.record, files)
        progress.advance(1)
    with locked(out):
        if group:
            bundles |= _group_bundle(_with_stored(fresh, group, out, progress), out, overlay)
        publish(out, bundles, progress, inputs)
    return _paths(bundles)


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


def _group_bundle(run: Run, out: Path, overlay: bool) -> dict[Path, Files]:
    group = run.as_group()
    files = _draw_group(run, safe_name(group.name), overlay)
    for table, name in JOINED.items() if group.from_config else ():
        files[name] = csv_bytes(getattr(run, table))
    return _bundle(group_record(out, group.name), group, files)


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
    bundles = {path: {path.name: csv_bytes(gaps)} | draw_grid(panels, path.stem, overlay=True)}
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
                    drawings[path / RunRecord.FILE] = draw_dataset(dataset, overlay)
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
        return replace_drawings(folder, drawings)


@contextmanager
def blaming(folder: Path) -> Iterator[None]:
    """Tables that were edited by hand may read well and still make no sense."""
    try:
        yield
    except UsageError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise DamagedError(folder / "*.csv", f"{type(error).__name__}: {error}") from None
