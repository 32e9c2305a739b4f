"""The download cache: a flat folder of plain files, laid out as docs/datasets.md describes."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path

from gdcurve.atomic import replacing
from gdcurve.errors import UnavailableError


def path(name: str) -> Path:
    """Where the cache keeps the file of this name, whether or not it is there."""
    return Path(os.environ.get("GDCURVE_DATA") or user_cache_path("gdcurve")).expanduser() / name


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def is_intact(name: str, sha256: str) -> bool:
    """Whether the file is there and intact. A damaged file counts as absent."""
    try:
        return digest(path(name).read_bytes()) == sha256
    except OSError:
        return False


def store(name: str, content: bytes) -> Path:
    """Write a file so that a reader sees all of it or none of it."""
    final = path(name)
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        with replacing(final) as temporary:
            temporary.write_bytes(content)
    except OSError as error:
        raise UnavailableError(
            f"Cannot write to the download cache {final.parent}: {error.strerror}. "
            "Set GDCURVE_DATA to a folder that you can write to."
        ) from None
    return final
