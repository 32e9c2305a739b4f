"""Save a run or a simulation: check its folder before the work, and fill it afterwards."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gdcurve.errors import UsageError
from gdcurve.progress import Progress
from gdcurve.publishing import drawings
from gdcurve.publishing.destination import locked, prepare_folder
from gdcurve.publishing.replacement import replace_results
from gdcurve.results.csv_files import csv_bytes
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.folder import dataset_folders, find_dataset, has_simulation, safe_name
from gdcurve.results.loading import load_dataset
from gdcurve.results.record import (
    CLASSES,
    FORECAST,
    GROUP_SUFFIX,
    JOINED,
    Files,
    Group,
    RunRecord,
    SimulationRecord,
    pictures,
)
from gdcurve.results.run import Run
from gdcurve.results.simulation import Simulation


@dataclass(frozen=True)
class Publisher:
    """Saves a run under `out`, with a folder for each dataset."""

    out: Path
    progress: Progress
    overlay: bool = False  # whether the figures show the published points
    inputs: Collection[Path] = ()  # the files that the run reads, which are never replaced

    def prepare(self, names: Iterable[str], group: str | None, *, joined: bool = False) -> Path:
        """Check before the work that its results can be saved, and return a folder for checkpoints.

        `names` are the datasets, and `group` names their joint figure, if they have one. `joined`
        says that the group also gets tables of all its datasets' rows, as a config's does.
        """
        if has_simulation(self.out):
            raise UsageError(f"{self.out} holds the results of a simulation. Choose another --out.")
        # Files that the run may not write, such as a forecast, are checked when it is saved.
        files = RunRecord.possible_files(RunRecord.FILE) - {FORECAST, CLASSES}
        planned = {self._dataset_record(name): files for name in names}
        if group:
            tables = set(JOINED.values()) if joined else set()
            planned[self._group_record(group)] = pictures(safe_name(group)) | tables
        return prepare_folder(self.out, planned, self.inputs)

    def save(self, run: Run) -> list[Path]:
        """Draw the run, write its tables, drawings and records, and return their paths.

        A dataset that was not recomputed keeps its stored files, and appears in the group's.
        """
        self.prepare((), None)  # `Result.save` comes here without an earlier check.
        unavailable = run.group.not_recomputed if run.group else ()
        stored = [name for name in unavailable if find_dataset(self.out, name)]
        fresh = [dataset for dataset in run.datasets if dataset.name not in stored]
        self.progress.begin("drawing", len(fresh) + (1 if run.group else 0))
        new = {}
        for dataset in fresh:
            files = dataset.table_files() | drawings.draw_dataset(dataset, self.overlay)
            files[RunRecord.FILE] = dataset.record.to_json(files)
            new[self._dataset_record(dataset.name)] = files
            self.progress.advance(1)
        with locked(self.out):
            # The group is drawn under the lock, as it may show stored results that could change.
            if run.group:
                new[self._group_record(run.group.name)] = self._group_files(fresh, run.group)
            return replace_results(self.out, new, self.progress, self.inputs)

    def _group_files(self, fresh: Sequence[DatasetResult], group: Group) -> Files:
        """Return a group's files. Stored results stand in for the datasets that are not fresh."""
        found = {dataset.name: dataset for dataset in fresh}
        names = list(dict.fromkeys([*group.configured, *group.datasets]))
        for name in names:
            if name not in found and (folder := find_dataset(self.out, name)):
                found[name] = load_dataset(folder, self.progress, splits=False)
        names = [name for name in names if name in found or name in group.datasets]
        group = group.model_copy(update={"datasets": names})
        run = Run([found[name] for name in names if name in found], group)
        files = drawings.draw_group(run, safe_name(group.name), self.overlay)
        if group.from_config:
            files |= {name: csv_bytes(getattr(run, table)) for table, name in JOINED.items()}
        return files | {self._group_record(group.name).name: group.to_json(files)}

    def _dataset_record(self, name: str) -> Path:
        return self.out / safe_name(name) / RunRecord.FILE

    def _group_record(self, name: str) -> Path:
        return self.out / (safe_name(name) + GROUP_SUFFIX)


def prepare_simulation(out: Path, record: SimulationRecord) -> Path:
    """Check before the work that a study can be saved in `out`; return a folder for checkpoints."""
    if dataset_folders(out):
        raise UsageError(f"{out} holds the results of a run. Choose another --out.")
    return prepare_folder(out, {out / record.FILE: record.implied_files(record.FILE)})


def save_simulation(simulation: Simulation, out: Path, progress: Progress) -> list[Path]:
    """Draw a simulation, write its tables, figures and record in `out`, and return their paths."""
    files = {f"{stem}.csv": csv_bytes(table) for stem, table in simulation.tables.items()}
    files |= drawings.draw_simulation(simulation)
    files[SimulationRecord.FILE] = simulation.record.to_json(files)
    with locked(out):
        return replace_results(out, {out / SimulationRecord.FILE: files}, progress)
