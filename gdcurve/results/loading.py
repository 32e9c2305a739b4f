"""Read a results folder back, and check that its files belong together."""

from pathlib import Path

from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.errors import UsageError
from gdcurve.progress import Progress
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.folder import find_dataset, group_records
from gdcurve.results.record import (
    DamagedError,
    Group,
    Record,
    RunRecord,
    SimulationRecord,
    digest,
)
from gdcurve.results.run import Run
from gdcurve.results.simulation import Simulation


def load_results(folder: Path) -> Run | Simulation:
    """One dataset's folder, a simulation's, or all the datasets in a results folder."""
    if holds_simulation(folder) and not dataset_folders(folder):
        return load_simulation(folder)
    return load_run(folder)


def load_run(folder: Path, *, edits: Progress | None = None, splits: bool = True) -> Run:
    found = {path: load_dataset(path, edits, splits=splits) for path in dataset_folders(folder)}
    if not found:
        raise UsageError(f"{folder} holds no results. Name a folder that `gdcurve run` wrote.")
    for group in [Group.read(path) for path in group_records(folder)]:
        members = [find_dataset(folder, name) for name in group.datasets]
        if set(members) >= set(found):
            return Run(tuple(found[path] for path in members if path), group)
    return Run(tuple(found.values()))


def load_dataset(
    folder: Path, edits: Progress | None = None, *, splits: bool = True
) -> DatasetResult:
    dataset = DatasetResult.read(folder, splits=splits)
    _verify(folder, dataset.record, edits)
    return dataset


def load_simulation(folder: Path, edits: Progress | None = None) -> Simulation:
    simulation = Simulation.read(folder)
    _verify(folder, simulation.record, edits)
    return simulation


def _verify(folder: Path, record: Record, edits: Progress | None) -> None:
    """A table that is not the one written is an error, unless `edits` is there to be told."""
    for name in sorted(record.possible_files("") & set(record.files)):
        path, written = folder / name, record.files[name]
        if written and path.is_file() and digest(name, path.read_bytes()) != written:
            if edits is None:
                raise DamagedError(path, "it is not the file that the record beside it describes")
            edits.note(f"{path} was changed after its run. It is used as it is now.")


def holds_simulation(folder: Path) -> bool:
    return (folder / SimulationRecord.FILE).is_file()


def dataset_folders(folder: Path) -> list[Path]:
    if (folder / RunRecord.FILE).is_file():
        return [folder]
    found = [record.parent for record in sorted(folder.glob(f"[!.]*/{RunRecord.FILE}"))]
    order = {name: place for place, name in enumerate(PANELS)}
    return sorted(found, key=lambda path: order.get(path.name, len(order)))
