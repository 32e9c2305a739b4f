"""Where things are in a results folder: each dataset's folder, the groups, and a simulation."""

import hashlib
import re
from pathlib import Path

from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.results.record import GROUP_SUFFIX, RunRecord, SimulationRecord

LONGEST_NAME = 60  # At four bytes a character, this and a suffix fit in a file system's 255 bytes.
UNSAFE = r'[\\/:*?"<>|\x00-\x1f\x7f]|^\.|[. ]$'
RESERVED_ON_WINDOWS = r"(?i)^(?=(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$))"


def safe_name(name: str) -> str:
    """Return `name` as the name of a visible file or folder that any system accepts.

    A name that has to change gains a digest of itself, so that different names stay different.
    """
    safe = re.sub(RESERVED_ON_WINDOWS, "_", _without_unsafe_characters(name))
    if safe == name:
        return safe
    suffix = "-" + hashlib.sha256(name.encode()).hexdigest()[:8]
    return safe[: LONGEST_NAME - len(suffix)] + suffix


def _without_unsafe_characters(name: str) -> str:
    return re.sub(UNSAFE, "_", name[:LONGEST_NAME]) or "_"


def find_dataset(out: Path, name: str) -> Path | None:
    """Return the folder under `out` in which the dataset `name` is stored, or None."""
    # Format 1 added no digest to a name that it changed.
    for folder in out / safe_name(name), out / _without_unsafe_characters(name):
        if (folder / RunRecord.FILE).is_file():
            return folder
    return None


def dataset_folders(folder: Path) -> list[Path]:
    """Return `folder` itself if it is a dataset's, and otherwise the datasets' folders in it.

    The paper's panels come first, in its order, and then the others by name.
    """
    if (folder / RunRecord.FILE).is_file():
        return [folder]
    found = [record.parent for record in sorted(folder.glob(f"[!.]*/{RunRecord.FILE}"))]
    order = {name: place for place, name in enumerate(PANELS)}
    return sorted(found, key=lambda path: order.get(path.name, len(order)))


def group_records(folder: Path) -> list[Path]:
    """Return the paths of the groups' records in `folder`, in order of name."""
    return sorted(folder.glob(f"[!.]*{GROUP_SUFFIX}"))


def has_simulation(folder: Path) -> bool:
    """Return whether a simulation is stored in `folder` itself."""
    return (folder / SimulationRecord.FILE).is_file()
