"""The bytes of a file or of standard input, unpacked if need be, and never more than the limit."""

import bz2
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from gdcurve.errors import GdcurveError
from gdcurve.reading import limits
from gdcurve.reading.cells import cell_text

SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
ZIP_SIGNATURE = rb"PK\x03\x04"
_COMPRESSIONS: list[tuple[str, bytes, Callable[[], Any]]] = [
    ("gzip file", rb"\x1f\x8b", partial(zlib.decompressobj, zlib.MAX_WBITS | 16)),
    ("bzip2 file", rb"BZh[1-9]1AY&SY", bz2.BZ2Decompressor),
    ("xz file", rb"\xfd7zXZ\x00", lzma.LZMADecompressor),
]
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}  # Excel's and OpenDocument's


@contextmanager
def damage_reported(form: str) -> Iterator[None]:
    """Each library has errors of its own for a damaged file. This gives them one message."""
    try:
        yield
    except GdcurveError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise GdcurveError(f"{error.strerror}. Check the path.") from None
        raise GdcurveError(
            f"The {form} is damaged ({cell_text(error)[:200]}). Save it again."
        ) from None


def unpacked(path: Path | None) -> bytes:
    """The content of a file, or of standard input for None, or of the one file that it packs."""
    with damage_reported("file"):
        content = _within_limit(sys.stdin.buffer) if path is None else _content(path)
    for form, signature, decompressor in _COMPRESSIONS:
        if re.match(signature, content):
            with damage_reported(form):
                content = _decompressed(content, decompressor)
    if re.match(ZIP_SIGNATURE, content):
        with damage_reported("zip, workbook or .npz file"):
            content = _unzipped(content)
    return content


def is_hidden(path: Path) -> bool:
    """Whether a relative path is one that a system adds by itself, such as .DS_Store."""
    return any(part.startswith((".", "__MACOSX")) for part in path.parts)


def _content(path: Path) -> bytes:
    limits.check_bytes(size := path.stat().st_size)
    with path.open("rb") as file:
        return file.read(size) if path.is_file() else _within_limit(file)


def _within_limit(stream: Any) -> bytes:
    content = io.BytesIO()
    while content.write(stream.read(2**20)):
        limits.check_bytes(content.tell())
    return content.getvalue()


def _decompressed(packed: bytes, new_decompressor: Callable[[], Any]) -> bytes:
    """Every stream in the file. `bz2.open` and `lzma.open` end quietly at a bad or padded one."""
    source, content, waiting = io.BytesIO(packed), io.BytesIO(), b""
    decompressor = None  # between streams
    while block := waiting or source.read(io.DEFAULT_BUFFER_SIZE):
        waiting = b""
        if decompressor is None and not (block := block.lstrip(b"\0")):
            continue
        decompressor = decompressor or new_decompressor()
        room = limits.LIMITS["bytes uncompressed"] - content.tell()
        content.write(decompressor.decompress(block, room + 1))
        limits.check_bytes(content.tell())
        if decompressor.eof:
            waiting, decompressor = decompressor.unused_data, None
    if decompressor is not None:
        raise EOFError("it ends in the middle of its data")
    return content.getvalue()


def _unzipped(content: bytes) -> bytes:
    """Workbooks and .npz files are zip archives too, and stay as they are."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    names = [n for n in archive.namelist() if not n.endswith("/") and not is_hidden(Path(n))]
    if _WORKBOOK_PARTS.intersection(names) or all(name.endswith(".npy") for name in names):
        return content
    if len(names) > 1:
        raise GdcurveError(
            f"It is a zip archive of {len(names):,} files, such as {names[0]!r} and {names[1]!r}. "
            "Unpack it, and name the one that holds the table."
        )
    if archive.getinfo(names[0]).flag_bits & 1:
        raise GdcurveError("It is a zip archive with a password. Unpack it first.")
    with archive.open(names[0]) as stream:
        return _within_limit(stream)
