"""Write files so that a crash, a full disk or a second run never leaves them half done."""

import filecmp
import os
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from gdcurve.atomic import writing_to
from gdcurve.progress import SILENT, Progress

PRIVATE, HISTORY = ".gdcurve", ".history"
PICTURES = (".png", ".pdf")


def safe_name(name: str) -> str:
    """`name` as a single, visible part of a path on any system."""
    return re.sub(r'[\\/:*?"<>|\x00-\x1f\x7f]|^\.|[. ]$', "_", name[:60]) or "_"


def prepare_folder(out: Path, names: Collection[str] = ()) -> Path:
    """Check that `out` and its subfolders `names` can be written; return its private folder."""
    for folder in (out / safe_name(name) for name in names):
        with writing_to(folder):
            if folder.exists():
                tempfile.TemporaryFile(dir=folder).close()
    with writing_to(out):
        private = _hidden_from_git(out / PRIVATE)
        tempfile.TemporaryFile(dir=out).close()
    return private


@contextmanager
def publishing(
    out: Path,
    progress: Progress = SILENT,
    *,
    superseded: Collection[str] = (),
    keep_history: bool = True,
) -> Iterator[Path]:
    """An empty folder whose files move to the same places under `out` if the block succeeds.

    One run publishes at a time. Earlier files that differ are first kept in `out/.history`. In each
    subfolder, files named in `superseded` go too, since they describe the earlier results.
    """
    private = prepare_folder(out)
    with writing_to(out), FileLock(private / "lock"):
        staged = private / "staged"
        shutil.rmtree(staged, ignore_errors=True)  # left by a run that was killed
        staged.mkdir()
        try:
            yield staged
            _swap_in(staged, out, superseded, progress if keep_history else None)
        finally:
            shutil.rmtree(staged, ignore_errors=True)


def _swap_in(
    staged: Path, out: Path, superseded: Collection[str], progress: Progress | None
) -> None:
    moves, removals, kept = [], [], []
    for folder in (*sorted(path for path in staged.iterdir() if path.is_dir()), staged):
        target = out / folder.relative_to(staged)
        # A folder's record goes in last: it is what makes the folder a result.
        files = sorted(
            (p for p in folder.iterdir() if p.is_file()), key=lambda p: p.suffix == ".json"
        )
        replaced = [(new, target / new.name) for new in files if (target / new.name).exists()]
        stale = [target / name for name in superseded if folder != staged]
        stale = [old for old in stale if old.exists() and not (folder / old.name).exists()]
        if _would_lose(replaced):
            kept += [old for _, old in replaced] + stale
            removals += stale
        moves += [(new, target / new.name) for new in files]
    for new, target in moves:
        with new.open("rb+") as file:
            os.fsync(file.fileno())
        target.parent.mkdir(exist_ok=True)
    if kept and progress:
        stamp = time.strftime("%Y-%m-%dT%H-%M-%S-")
        history = Path(tempfile.mkdtemp(prefix=stamp, dir=_hidden_from_git(out / HISTORY)))
        for old in kept:
            (history / old.relative_to(out)).parent.mkdir(exist_ok=True)
            shutil.copy2(old, history / old.relative_to(out))
        progress.note(f"Earlier results that differ from these are now in {history}")
    # From here on nothing needs space on the disk.
    for old in removals:
        old.unlink()
    for new, target in moves:
        new.replace(target)


def _would_lose(replaced: list[tuple[Path, Path]]) -> bool:
    """Pictures can be redrawn, provided that they lie beside the tables that they show."""
    tables = [(new, old) for new, old in replaced if new.suffix not in PICTURES]
    return any(not filecmp.cmp(new, old, shallow=False) for new, old in tables or replaced)


def _hidden_from_git(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
    return folder
