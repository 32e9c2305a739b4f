"""Tables that do not ship with the package."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from gdcurve.datasets.catalogue import Source
from gdcurve.errors import UnavailableError


def source_file(source: Source, *, offline: bool = False) -> Path:
    """The snapshot or the cached copy of a built-in table."""
    folder = Path(os.environ.get("GDCURVE_DATA") or user_cache_path("gdcurve"))
    path = source.snapshot or folder / f"{source.name}.csv"
    if not path.is_file():
        raise UnavailableError(
            f"{source.name} is not on this machine. Run `gdcurve fetch {source.name} --from FILE`."
        )
    return path
