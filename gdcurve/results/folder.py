"""A results folder, in which gdcurve changes only what it wrote and leaves nothing untrue.

A record *owns* the files that it lists. They are replaced together, while a stand-in record says
that they are incomplete. Figures of several datasets go when one of those datasets changes.
"""

import filecmp
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from gdcurve.atomic import writing_to
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.progress import Progress
from gdcurve.results.csv_files import read_csv
from gdcurve.results.record import (
    GROUP_SUFFIX,
    JOINED,
    REPORT,
    DamagedError,
    Group,
    Record,
    RunRecord,
    SimulationRecord,
    is_drawing,
    pictures,
)

PRIVATE, HISTORY = ".gdcurve", ".history"
COMPARISON = "comparison.csv"  # its own record: it names the datasets that it describes
CURVE_HEADER, COMPARISON_HEADER = b"dataset,model,m,repeats,", b"dataset,model,published_model,"
LONGEST_NAME = 60  # at four bytes a character, with room for a suffix in a file system's 255
UNSAFE = r'[\\/:*?"<>|\x00-\x1f\x7f]|^\.|[. ]$'
RESERVED_ON_WINDOWS = r"(?i)^(?=(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$))"

KINDS: dict[str, type[Record]] = {
    RunRecord.FILE: RunRecord,
    SimulationRecord.FILE: SimulationRecord,
}

# For each record, by its path: the content of its files and of itself, by name.
Bundles = Mapping[Path, Mapping[str, bytes]]


def safe_name(name: str) -> str:
    """`name` as a single, visible part of a path on any system. Other names give other parts."""
    part = re.sub(RESERVED_ON_WINDOWS, "_", _cleaned(name))
    if part == name:
        return part
    return f"{part[: LONGEST_NAME - 9]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _cleaned(name: str) -> str:
    return re.sub(UNSAFE, "_", name[:LONGEST_NAME]) or "_"


def find_dataset(out: Path, name: str) -> Path | None:
    """The folder of a stored dataset. Format 1 added no digest to a name that it changed."""
    folders = out / safe_name(name), out / _cleaned(name)
    return next((folder for folder in folders if (folder / RunRecord.FILE).is_file()), None)


def group_records(out: Path) -> list[Path]:
    return sorted(out.glob(f"[!.]*{GROUP_SUFFIX}"))


def is_link(path: Path) -> bool:
    """Also true of a junction on Windows."""
    return path.is_symlink() or path.resolve() != path.parent.resolve() / path.name


def owned(record: Path) -> set[Path]:
    """The record and the files beside it that gdcurve wrote; nothing if it is not gdcurve's."""
    if record.is_symlink() or not record.is_file():
        return set()
    kind = KINDS.get(record.name, Group)
    names = kind.possible_files(record.name)
    if record.name == COMPARISON:
        if not _starts(record, COMPARISON_HEADER):
            return set()
        names = pictures(record.stem)
    else:
        try:
            listed = Record.read(record).files
            names &= set(listed or kind.read(record).unlisted_files(record.name))
        except DamagedError:  # it is gdcurve's if the curves beside it are
            curves = "curves.csv" if kind is Group else "curve.csv"
            if not _starts(record.with_name(curves), CURVE_HEADER):
                return set()
    paths = (record.with_name(name) for name in names)
    return {record, *(path for path in paths if path.is_file() and not path.is_symlink())}


def _starts(path: Path, header: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(header)) == header


def _outdated(out: Path, planned: Mapping[Path, Collection[str]]) -> list[Path]:
    """The comparisons and groups that these changes would make untrue, or take a file from."""
    folders = [record.parent for record in planned if record.name == RunRecord.FILE]
    joined = {r.with_name(name) for r in planned for name in planned[r] if name in JOINED.values()}
    changed = {folder.name.casefold() for folder in folders}
    found = [folder / COMPARISON for folder in folders]
    for path in [out / COMPARISON, *group_records(out)] if folders else []:
        try:
            names = (
                read_csv(path)["dataset"] if path.name == COMPARISON else Group.read(path).datasets
            )
        except (GdcurveError, KeyError):
            names = None
        if names is None or changed & {safe_name(str(name)).casefold() for name in names}:
            found.append(path)
    found += [path for path in group_records(out) if joined & owned(path)]
    return [path for path in dict.fromkeys(found) if owned(path) and path not in planned]


def prepare(out: Path, planned: Mapping[Path, Collection[str]], inputs: Collection[Path]) -> Path:
    """Check, before any work, that these records and files can be written; return `PRIVATE`."""
    with writing_to(out):
        _check(out, planned, _outdated(out, planned), inputs)
        private = _private(out)
        for folder in {out, *(record.parent for record in planned)}:
            if folder.exists():
                tempfile.TemporaryFile(dir=folder).close()
    return private


def _check(
    out: Path,
    planned: Mapping[Path, Collection[str]],
    retired: Collection[Path],
    inputs: Collection[Path],
) -> None:
    outgoing = {path for record in (*planned, *retired) for path in owned(record)}
    for path in outgoing:
        if any(given.exists() and path.samefile(given) for given in inputs):
            raise UsageError(f"The results would replace the input {path}. Choose another --out.")
    for record, names in planned.items():
        folder = record.parent
        if folder != out and (is_link(folder) or folder.is_file()):
            raise _not_ours(folder)
        for path in (folder / name for name in sorted({record.name, *names})):
            if os.path.lexists(path) and path not in outgoing:
                raise _not_ours(path)
    for folder in out / PRIVATE, out / HISTORY:
        if is_link(folder) or folder.is_file():
            raise _not_ours(folder)
    for path in (out / PRIVATE).glob("*"):
        with suppress(FileNotFoundError):  # another run's temporary file
            if is_link(path) or (path.name == "lock" and path.stat().st_nlink > 1):
                raise _not_ours(path)


def _not_ours(path: Path) -> UsageError:
    what = "is a link, which gdcurve does not follow" if is_link(path) else "is in the way"
    return UsageError(
        f"{path} {what}: it is no part of the results that are being replaced. "
        "Move it, or use another folder."
    )


def _private(out: Path, name: str = PRIVATE) -> Path:
    folder = out / name
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), (folder / ".gitignore").open("x") as file:
        file.write("*\n")
    return folder


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """One run at a time reads what `out` holds and changes it."""
    private = prepare(out, {}, ())
    with writing_to(out), FileLock(private / "lock"):
        yield


def publish(out: Path, bundles: Bundles, progress: Progress, inputs: Collection[Path] = ()) -> None:
    """Replace each record's files, and keep those that differ in `HISTORY`. Hold the lock."""
    earlier = {record: owned(record) for record in bundles}
    changed = {r: files for r, files in bundles.items() if _differs(earlier[r], files)}
    retired = [record for record in _outdated(out, changed) if record not in bundles]
    _check(out, bundles, retired, inputs)
    earlier = {record: owned(record) for record in retired} | earlier

    # What describes several datasets is the first to go and the last to come.
    order = sorted(earlier, key=lambda record: record.name == RunRecord.FILE)
    new = {r.with_name(name): data for r in bundles for name, data in bundles[r].items()}
    steps: list[tuple[Path, bytes | None]] = []
    for record in order:
        if record.name != COMPARISON:
            names = {path.name for path in earlier[record]} | set(bundles.get(record, ()))
            steps.append((record, Record(complete=False).encoded(dict.fromkeys(names, b""))))
        gone = sorted(earlier[record] - set(new), key=lambda path: path == record)
        steps += [(path, None) for path in gone]
    for record in (record for record in reversed(order) if record in bundles):
        paths = [record.with_name(name) for name in bundles[record]]
        paths.sort(key=lambda path: (path == record) != (record.name == COMPARISON))
        steps += [(path, new[path]) for path in paths]

    kept = {path for record in (*retired, *changed) for path in earlier[record]}
    kept |= _altered({path: new.get(path) for paths in earlier.values() for path in paths})
    _change(out, steps, kept, progress)
    if retired:
        names = {path.name for record in retired for path in earlier[record]}
        progress.note(f"These described them, and went with them: {', '.join(sorted(names))}")


def replace_drawings(out: Path, drawings: Bundles, progress: Progress) -> list[Path]:
    """Draw unchanged results anew, and keep drawings that differ in `HISTORY`. Hold the lock."""
    # A report is left out where the record does not list one, as those of format 1 do not.
    drawings = {
        record: {
            name: data
            for name, data in files.items()
            if name != REPORT or name in Record.read(record).files
        }
        for record, files in drawings.items()
    }
    _check(out, drawings, (), ())
    new = {r.with_name(name): data for r in drawings for name, data in drawings[r].items()}
    _change(out, list(new.items()), _altered(new), progress)
    return list(new)


def _differs(earlier: set[Path], files: Mapping[str, bytes]) -> bool:
    """Whether the results differ. A drawing that alone differs outdates no other file."""
    tables = [path for path in earlier if not is_drawing(path.name)]
    return not tables or any(path.read_bytes() != files.get(path.name) for path in tables)


def _altered(new: Mapping[Path, bytes | None]) -> set[Path]:
    """The files whose present content would be lost, which a user may have edited."""
    return {path for path, content in new.items() if path.exists() and path.read_bytes() != content}


def _change(
    out: Path, steps: list[tuple[Path, bytes | None]], kept: Collection[Path], progress: Progress
) -> None:
    """Copy the files `kept` to `HISTORY`, and then carry out the steps."""
    history = _keep(out, kept) if kept else None
    try:
        _carry_out(out, steps)
    except OSError:
        if history and not any(
            filecmp.cmpfiles(out, history, [p.relative_to(out) for p in kept], False)[1:]
        ):
            shutil.rmtree(history)
        raise
    if history:
        progress.note(f"Earlier files that differ from these are now in {history}")


def _keep(out: Path, paths: Collection[Path]) -> Path:
    stamp = time.strftime("%Y-%m-%dT%H-%M-%S-")
    history = Path(tempfile.mkdtemp(prefix=stamp, dir=_private(out, HISTORY)))
    for path in paths:
        (history / path.relative_to(out)).parent.mkdir(exist_ok=True)
        shutil.copy2(path, history / path.relative_to(out))
    return history


def _carry_out(out: Path, steps: list[tuple[Path, bytes | None]]) -> None:
    """Write each file, or remove it where there is no content. A failure undoes the steps."""
    staged = out / PRIVATE / "staged"
    shutil.rmtree(staged, ignore_errors=True)  # left by a run that was killed
    staged.mkdir()
    done = 0
    try:
        last: dict[Path, Path] = {}
        for number, (path, content) in enumerate(steps):
            if (before := last.get(path, path)).exists():
                shutil.copy2(before, staged / f"{number}.old")
            last[path] = staged / f"{number}.new"
            if content is not None:
                with last[path].open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            path.parent.mkdir(exist_ok=True)
        # From here on nothing needs space on the disk.
        for path, _ in steps:
            done += 1
            _move(staged / f"{done - 1}.new", path)
    except BaseException:
        for number in reversed(range(done)):
            try:
                _move(staged / f"{number}.old", steps[number][0])
            except OSError:  # the step that failed may well fail again
                if number < done - 1:
                    break
        raise
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _move(source: Path, target: Path) -> None:
    """Make `target` what `source` is, which may be absent."""
    if source.exists():
        source.replace(target)
    else:
        target.unlink(missing_ok=True)
