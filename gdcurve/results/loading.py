"""Read a results folder back, and check that its files belong together.

A table that differs from the one that its record describes is an error. Where a function is given
`edit_notes`, the table is used as it is, and a note about it goes there instead.
"""

from pathlib import Path

from gdcurve.errors import UsageError
from gdcurve.progress import Progress
from gdcurve.results.csv_files import read_csv
from gdcurve.results.dataset import REQUIRED_COLUMNS, DatasetResult
from gdcurve.results.folder import dataset_folders, find_dataset, group_records
from gdcurve.results.record import (
    CLASSES,
    FORECAST,
    SPLITS,
    STUDY_TABLES,
    DamagedError,
    Group,
    RunRecord,
    SimulationRecord,
    digest,
)
from gdcurve.results.run import Run
from gdcurve.results.simulation import Simulation


def require_datasets(folder: Path) -> list[Path]:
    """Return the datasets' folders under `folder`, or raise a `UsageError` if it has none."""
    if not (found := dataset_folders(folder)):
        raise UsageError(f"{folder} holds no results. Name a folder that `gdcurve run` wrote.")
    return found


def load_run(folder: Path, *, edit_notes: Progress | None = None, splits: bool = True) -> Run:
    """Read every dataset under `folder`. If one group covers them all, it gives their order."""
    found = {
        path: load_dataset(path, edit_notes, splits=splits) for path in require_datasets(folder)
    }
    groups = [Group.read(path) for path in group_records(folder)]
    for group in groups:
        members = [find_dataset(folder, name) for name in group.datasets]
        if set(members) >= set(found):
            return Run(tuple(found[path] for path in members if path), group)
    return Run(tuple(found.values()))


def load_dataset(
    folder: Path, edit_notes: Progress | None = None, *, splits: bool = True
) -> DatasetResult:
    """Read one dataset's folder. Each split's error, which no drawing needs, may be left unread."""
    record = RunRecord.read(folder / RunRecord.FILE)
    owned = record.files or record.implied_files(RunRecord.FILE)
    tables = {
        stem: read_csv(folder / f"{stem}.csv", columns)
        for stem, columns in REQUIRED_COLUMNS.items()
    }
    if FORECAST in owned:
        tables["forecast"] = read_csv(folder / FORECAST, ("model", "question", "given"))
    if CLASSES in owned:
        columns = "model", "class", "rows", "precision", "recall"
        tables["classes"] = read_csv(folder / CLASSES, columns)
    # The splits are large, so a folder is often shared without them.
    if splits and SPLITS in owned and (folder / SPLITS).exists():
        tables["splits"] = read_csv(folder / SPLITS, ("model", "m", "repeat", "error"))
    for stem in "curve", "summary":
        models = tables[stem]["model"]
        if models.empty or not models.isin(list(record.kinds)).all():
            raise DamagedError(folder / f"{stem}.csv", f"its models are not {record.FILE}'s")
    _verify_digests(folder, record, edit_notes)
    return DatasetResult(record, **tables)


def load_simulation(folder: Path, edit_notes: Progress | None = None) -> Simulation:
    """Read the simulation that is stored in `folder`."""
    record = SimulationRecord.read(folder / SimulationRecord.FILE)
    stems = STUDY_TABLES[record.settings.study]
    tables = {stem: read_csv(folder / f"{stem}.csv") for stem in stems}
    _verify_digests(folder, record, edit_notes)
    return Simulation(record, tables)


def _verify_digests(
    folder: Path, record: RunRecord | SimulationRecord, edit_notes: Progress | None
) -> None:
    for name in sorted(record.possible_files(record.FILE) & set(record.files)):
        path, recorded = folder / name, record.files[name]
        if recorded and path.is_file() and digest(name, path.read_bytes()) != recorded:
            if edit_notes is None:
                raise DamagedError(path, "it is not the file that the record beside it describes")
            edit_notes.note(f"{path} was changed after its run. It is used as it is now.")
