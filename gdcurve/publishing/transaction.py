"""Write and remove files as one change, which is undone if it fails and keeps what it replaces."""

import filecmp
import os
import shutil
import tempfile
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from gdcurve.progress import Progress
from gdcurve.publishing.destination import HISTORY_FOLDER, WORK_FOLDER, make_ignored_folder

Step = tuple[Path, bytes | None]  # a file and its new content, or None to remove it


def apply_steps(
    out: Path, steps: Sequence[Step], to_keep: Collection[Path], progress: Progress
) -> None:
    """Copy the files `to_keep` into the history of `out`, and then take the steps in order."""
    history = _copy_to_history(out, to_keep) if to_keep else None
    staging = out / WORK_FOLDER / "staged"
    shutil.rmtree(staging, ignore_errors=True)  # A run that was killed may have left one.
    try:
        _stage(steps, staging)
        _commit(steps, staging)
    except OSError:
        # The copies are needed only if undoing the steps failed too.
        if history and _matches_history(out, history, to_keep):
            shutil.rmtree(history)
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    if history:
        progress.note(f"Earlier files that differ from these are now in {history}")


def _copy_to_history(out: Path, paths: Collection[Path]) -> Path:
    """Copy the files into a new folder that is named for the time, and return that folder."""
    stamp = time.strftime("%Y-%m-%dT%H-%M-%S-")
    history = Path(tempfile.mkdtemp(prefix=stamp, dir=make_ignored_folder(out / HISTORY_FOLDER)))
    for path in paths:
        copy = history / path.relative_to(out)
        copy.parent.mkdir(exist_ok=True)
        shutil.copy2(path, copy)
    return history


def _matches_history(out: Path, history: Path, paths: Collection[Path]) -> bool:
    names = [path.relative_to(out) for path in paths]
    equal, _, _ = filecmp.cmpfiles(out, history, names, shallow=False)
    return len(equal) == len(names)


def _stage(steps: Sequence[Step], staging: Path) -> None:
    """Store the file of step N as `N.old`, as it is before the step, and as `N.new`, after it.

    A file that does not exist at that point gets no copy. Once this is done, the steps and their
    undoing are only renames, which a full disk cannot stop.
    """
    staging.mkdir()
    latest: dict[Path, Path] = {}  # A record is written twice, so a step may follow another.
    for number, (path, content) in enumerate(steps):
        before = latest.get(path, path)
        if before.exists():
            shutil.copy2(before, staging / f"{number}.old")
        latest[path] = staging / f"{number}.new"
        if content is not None:
            with latest[path].open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        path.parent.mkdir(exist_ok=True)


def _commit(steps: Sequence[Step], staging: Path) -> None:
    """Move the staged files into place. After an error or an interrupt, move the old ones back."""
    begun = 0
    try:
        for number, (path, _) in enumerate(steps):
            begun = number + 1
            _move(staging / f"{number}.new", path)
    except BaseException:
        for number in reversed(range(begun)):
            try:
                _move(staging / f"{number}.old", steps[number][0])
            except OSError:
                # The step that failed may well fail again, and changed nothing. If an earlier one
                # cannot be undone, stop, so that the records still say that they are incomplete.
                if number < begun - 1:
                    break
        raise


def _move(source: Path, target: Path) -> None:
    """Move `source` over `target`, or remove `target` if there is no `source`."""
    if source.exists():
        source.replace(target)
    else:
        target.unlink(missing_ok=True)
