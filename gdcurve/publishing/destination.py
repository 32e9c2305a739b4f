"""Check that results can be written to a folder without harming anything in it, and lock it."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from gdcurve.atomic import writing_to
from gdcurve.errors import UsageError
from gdcurve.publishing.ownership import Planned, outdated_records, owned_files

WORK_FOLDER = ".gdcurve"  # for the lock, checkpoints, and files that are being written
HISTORY_FOLDER = ".history"  # for copies of the files that were replaced


def prepare_folder(out: Path, planned: Planned, inputs: Collection[Path] = ()) -> Path:
    """Create `out`, check that `planned` can be written there, and return its work folder."""
    with writing_to(out):
        check_replaceable(out, planned, outdated_records(out, planned), inputs)
        work_folder = make_ignored_folder(out / WORK_FOLDER)
        for folder in {out, *(record.parent for record in planned)}:
            if folder.exists():
                tempfile.TemporaryFile(dir=folder).close()  # This fails if it is read-only.
    return work_folder


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Keep other runs from changing `out` until the block ends."""
    work_folder = prepare_folder(out, {})
    with writing_to(out), FileLock(work_folder / "lock"):
        yield


def check_replaceable(
    out: Path, planned: Planned, outdated: Collection[Path] = (), inputs: Collection[Path] = ()
) -> None:
    """Raise a `UsageError` if a user's file or link would be touched.

    The change writes the `planned` files and removes the `outdated` records with theirs. It may
    not replace any of the run's `inputs`, even one that gdcurve wrote.
    """
    replaced = {path for record in (*planned, *outdated) for path in owned_files(record)}
    for path in replaced:
        if any(given.exists() and path.samefile(given) for given in inputs):
            raise UsageError(f"The results would replace the input {path}. Choose another --out.")
    subfolders = {record.parent for record in planned} - {out}
    for folder in (*sorted(subfolders), out / WORK_FOLDER, out / HISTORY_FOLDER):
        if is_link(folder) or folder.is_file():
            raise _in_the_way(folder)
    for record, names in planned.items():
        for path in map(record.with_name, sorted({record.name, *names})):
            if os.path.lexists(path) and path not in replaced:
                raise _in_the_way(path)
    for path in (out / WORK_FOLDER).glob("*"):
        with suppress(FileNotFoundError):  # Another run may have just removed a temporary file.
            # Taking the lock empties its file, so that file must not be a hard link either.
            if is_link(path) or (path.name == "lock" and path.stat().st_nlink > 1):
                raise _in_the_way(path)


def _in_the_way(path: Path) -> UsageError:
    what = "is a link, which gdcurve does not follow" if is_link(path) else "is in the way"
    return UsageError(
        f"{path} {what}: it is no part of the results that are being replaced. "
        "Move it, or use another folder."
    )


def is_link(path: Path) -> bool:
    """Return whether `path` is a symbolic link or, on Windows, a junction."""
    return path.is_symlink() or path.resolve() != path.parent.resolve() / path.name


def make_ignored_folder(folder: Path) -> Path:
    """Create `folder` if it is missing, tell git to ignore it, and return it."""
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), (folder / ".gitignore").open("x") as file:
        file.write("*\n")
    return folder
