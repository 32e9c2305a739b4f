"""Write one file so that a reader sees all of it or none of it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gdcurve.errors import GdcurveError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path to write to, and move it over `path` if the block succeeds."""
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn an `OSError` in the block into an error that names the place and a remedy."""
    try:
        yield
    except OSError as error:
        path = error.filename2 or error.filename
        if isinstance(error, PermissionError) and path and Path(path).is_file():
            raise GdcurveError(
                f"Cannot replace {path}: {error.strerror}. Close any program that has it open, "
                "or make it writable, and run the same command again."
            ) from None
        raise GdcurveError(
            f"Cannot write to {folder}: {error.strerror or error}. "
            "Make it writable, free some space or choose another --out."
        ) from None
