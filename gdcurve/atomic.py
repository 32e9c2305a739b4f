"""Write one file so that a reader sees all of it or none of it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gdcurve.errors import GdcurveError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block succeeds."""
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise GdcurveError(
            f"Cannot write to {folder}: {cause}. Earlier results are whole; "
            "make it writable, free some space or choose another --out."
        ) from None
