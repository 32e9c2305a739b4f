"""Which files in a results folder are gdcurve's, and which of them a change would make untrue."""

from collections.abc import Collection, Mapping
from pathlib import Path

from gdcurve.errors import GdcurveError
from gdcurve.results.csv_files import read_csv
from gdcurve.results.folder import group_records, safe_name
from gdcurve.results.record import (
    JOINED,
    DamagedError,
    Group,
    Record,
    RunRecord,
    SimulationRecord,
    pictures,
)

# A comparison has no JSON record. Its table serves as one, since it names the datasets compared.
COMPARISON = "comparison.csv"
COMPARISON_HEADER = b"dataset,model,published_model,"
CURVE_HEADER = b"dataset,model,m,repeats,"
RECORD_TYPES: dict[str, type[Record]] = {
    RunRecord.FILE: RunRecord,
    SimulationRecord.FILE: SimulationRecord,
}

# For the path of each record that is to be written, the names of the files to go beside it.
Planned = Mapping[Path, Collection[str]]


def owned_files(record: Path) -> set[Path]:
    """Return the record and the files beside it that gdcurve wrote.

    The set is empty if the record is missing or is not gdcurve's. A link is never owned.
    """
    if not _is_regular_file(record) or (names := _owned_names(record)) is None:
        return set()
    return {record, *filter(_is_regular_file, map(record.with_name, names))}


def _owned_names(record: Path) -> set[str] | None:
    """Return the names of the files that a record owns, or None if it is not gdcurve's."""
    if record.name == COMPARISON:
        return pictures(record.stem) if _has_header(record, COMPARISON_HEADER) else None
    record_type = RECORD_TYPES.get(record.name, Group)
    possible = record_type.possible_files(record.name)
    try:
        # It is read as a bare `Record` first, because an interrupted run leaves only that.
        claimed = Record.read(record).files or record_type.read(record).implied_files(record.name)
    except DamagedError:
        # A damaged record is taken to be gdcurve's if the curves beside it are.
        curves = record.with_name("curves.csv" if record_type is Group else "curve.csv")
        return possible if _has_header(curves, CURVE_HEADER) else None
    return possible & set(claimed)


def _is_regular_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _has_header(path: Path, header: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(header)) == header


def outdated_records(out: Path, planned: Planned) -> list[Path]:
    """Return the comparisons and groups in `out` that must go if `planned` is written.

    They either describe a dataset that changes, or own a table that another group takes over.
    """
    folders = [record.parent for record in planned if record.name == RunRecord.FILE]
    joined_tables = {
        record.with_name(name)
        for record, names in planned.items()
        for name in names
        if name in JOINED.values()
    }
    groups = group_records(out)
    found = [folder / COMPARISON for folder in folders]
    if folders:
        found += [path for path in (out / COMPARISON, *groups) if _describes_any(path, folders)]
    found += [path for path in groups if joined_tables & owned_files(path)]
    return [path for path in dict.fromkeys(found) if owned_files(path) and path not in planned]


def _describes_any(record: Path, folders: Collection[Path]) -> bool:
    """Return whether a comparison or a group covers the dataset in any of the folders."""
    try:
        if record.name == COMPARISON:
            datasets = list(read_csv(record)["dataset"])
        else:
            datasets = Group.read(record).datasets
    except (GdcurveError, KeyError):
        return True  # It cannot be read, so it cannot be shown to stay true.
    # Some file systems ignore the case of letters.
    described = {safe_name(str(name)).casefold() for name in datasets}
    return any(folder.name.casefold() in described for folder in folders)
