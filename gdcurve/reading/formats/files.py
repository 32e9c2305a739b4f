"""From a file or a folder to a Sheet. The content decides the format."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from gdcurve.errors import GdcurveError, encodable
from gdcurve.reading import limits
from gdcurve.reading.formats import binary, packed, surveys
from gdcurve.reading.formats.delimited import read_delimited
from gdcurve.reading.formats.matrices import labelled
from gdcurve.reading.formats.records import read_json
from gdcurve.reading.formats.sheet import FileLayout, Sheet
from gdcurve.reading.formats.weka import read_arff

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# Windows' code pages for other scripts, whose words are runs of bytes beyond ASCII. Central
# European and Turkish ones are too like the Western one to be told from it by a few words.
_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874", "gb18030", "big5", "cp932", "cp949"]
_OPENING = 2**20  # characters from the start that are searched for a format's signature
# JSON allows no comment above it, but is recognised there so that the message can say so.
_JSON = re.compile(r'\{|\[\s*[\[{]|\[\n|(?:(?:#|//|```).*\n+)+[\[\s]*\{\s*"')
_LIBSVM = re.compile(
    r"(?:#.*\n)*(?:[-+.\deE]+[ \t]*\n)*[-+.\deE]+(?:[ \t]+(?:\d+|qid):[-+.\deE]+)+\s"
)
# Each binary format's name, the pattern that its files start with, and its reader.
_FORMATS: list[tuple[str, bytes, Callable[[bytes, FileLayout], Sheet]]] = [
    ("Parquet file", rb"PAR1\x15", binary.read_parquet),
    ("workbook or .npz file", packed.ZIP_SIGNATURE, binary.read_workbook_or_npz),
    ("workbook", rb"\xd0\xcf\x11\xe0", binary.read_workbook),
    (".npy file", rb"\x93NUMPY", binary.read_npy),
    ("Stata file", rb"<stata_dta>|[f-s][\x01\x02]\x01", surveys.read_stata),
    ("SPSS file", rb"\$FL[23]@", surveys.read_spss),
]
# What to say of the formats that are recognised but not read.
_UNREAD = {
    rb"(?:\xef\xbb\xbf)?__label__[^\s,;|]+ (?![,;|])": (
        "It is in fastText's format. Save it as CSV, with a column of labels and one of texts."
    ),
    rb"\d+(?:,\d+)+ \d+:[-.\d]+ \d+:": (
        "It is a libsvm file with several labels in a row. Save it with one label for each."
    ),
    rb"(?s).{257}ustar[\0 ]|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x1f\x8b": (
        "It is a tar, 7z, RAR or Zstandard archive, or is packed twice. Unpack it first."
    ),
    rb"ARROW1\0|\xff\xff\xff\xff": "It is an Arrow or Feather file. Save it as Parquet or CSV.",
    rb"RD[AX][23]\n|X\n\0\0\0": "It is an R data file. Save its table with write.csv.",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*": "It is a SAS file. Save it as CSV.",
    rb"\x89HDF|MATLAB \d\.\d MAT": "It is an HDF5 or MATLAB file. Save its table as CSV.",
    rb"SQLite format 3\0": "It is an SQLite database. Save one of its tables as CSV.",
    rb"\x80[\x02-\x05]": "It is a Python pickle, which is never opened. Save its table as CSV.",
}


def default_name(data: object) -> str:
    """The name for a table's results: its file's name without suffixes, if it has a file."""
    if not isinstance(data, str | Path):
        return "table"
    if str(data) == "-":
        return "stdin"
    path = Path(data).absolute()
    return Path(path.stem).stem if path.suffix in packed.SUFFIXES else path.stem


def read_frame(path: Path | str) -> pd.DataFrame:
    """A file's cells under its header. Numbers that are not plainly written stay text."""
    return read_file(path, FileLayout()).trimmed().frame


def read_file(path: Path | str, layout: FileLayout) -> Sheet:
    """A file or a folder as a sheet, not yet trimmed. The path '-' is standard input."""
    file = None if str(path) == "-" else Path(path).expanduser()
    try:
        with packed.damage_reported("file"):
            if file and file.is_dir():
                return _folder(file, layout)
            return _read(packed.unpacked(file), layout)
    except GdcurveError as error:
        source = repr(str(path)) if file else "standard input"
        raise type(error)(f"Cannot read {source}. {error}") from None


def _read(content: bytes, layout: FileLayout) -> Sheet:
    form, read = next(
        ((form, read) for form, start, read in _FORMATS if re.match(start, content)), ("", None)
    )
    if layout.sheet and not layout.is_later and not form.startswith("workbook"):
        raise GdcurveError("It is no workbook, so leave out --sheet.")
    if read:
        with packed.damage_reported(form):
            return read(content, layout)
    for start, message in _UNREAD.items():
        if re.match(start, content):
            raise GdcurveError(message)
    return _text(content, layout)


def _text(content: bytes, layout: FileLayout) -> Sheet:
    with _decoding(content, layout) as (text, remarks):
        opening = text.read(_OPENING).lstrip("\ufeff \t\n")
        text.seek(0)
        if "\0" in opening:
            raise GdcurveError("It has NUL bytes, so it is no plain text. Save it as CSV in UTF-8.")
        if opening.startswith(("<!", "<?", "<html")):
            raise GdcurveError("It looks like XML or a web page. Save it as CSV.")
        if _JSON.match(opening):
            sheet = read_json(text.read(), allow_one_row=layout.is_later)
        elif re.search(r"(?im)^[ \t]*@relation\s", opening):
            sheet = read_arff(text, layout)
        elif _LIBSVM.match(opening):
            sheet = _libsvm(content, layout)
        else:
            lines = content.count(b"\n") + (not content.endswith((b"\n", b"\n\0")))
            sheet = read_delimited(text, lines, layout)
    return replace(sheet, remarks=(*sheet.remarks, *remarks))


def _encoding(content: bytes) -> str | None:
    """The likely encoding, judged from the text around the first byte that is not ASCII."""
    import chardet

    first = 0 if content.isascii() else int(np.argmax(np.frombuffer(content, np.int8) < 0))
    sample = content[max(0, first - 256) // 4 * 4 : first + 2**18]  # UTF-32 has four-byte units
    runs = re.search(rb"[\x80-\xff]{3}|(?:[\x80-\xff].){3}", sample)
    among = _ENCODINGS + _SCRIPTS if runs else _ENCODINGS
    return chardet.detect(sample, include_encodings=among)["encoding"]


@contextmanager
def _decoding(content: bytes, layout: FileLayout) -> Iterator[tuple[TextIO, list[str]]]:
    """The content as a stream of text, and a remark if its encoding is a guess."""
    encoding, remarks = layout.encoding or _encoding(content), []
    if not layout.encoding and not str(encoding).lower().startswith(("ascii", "utf")):
        remarks.append(
            f"Read as {encoding}. If the names look garbled, give the file's --encoding."
        )
    try:
        yield io.TextIOWrapper(io.BytesIO(content), encoding or "ascii"), remarks
    except (UnicodeError, LookupError):
        raise GdcurveError(
            f"It is not text in {encoding or 'a known encoding'}. "
            "Save it as CSV in UTF-8, or give its --encoding, such as cp1250."
        ) from None


def _libsvm(content: bytes, layout: FileLayout) -> Sheet:
    from sklearn.datasets import load_svmlight_file

    X, y, queries = load_svmlight_file(io.BytesIO(content), zero_based=True, query_id=True)
    if layout.sparse_width:  # the file ends at the last feature that it uses
        X.resize(len(y), layout.sparse_width)
    sheet = labelled(X, y)
    if not len(queries):
        return sheet
    if len(queries) < len(y):
        raise GdcurveError("Only some of its rows have a qid. Give one to all, or to none.")
    return replace(sheet, frame=sheet.frame.assign(qid=queries), index=("qid",), groups="qid")


def _folder(folder: Path, layout: FileLayout) -> Sheet:
    """A folder of texts for each class, as scikit-learn's `load_files` takes them.

    Later texts need no class, so they may also lie in the folder itself.
    """
    found = (path.relative_to(folder) for path in (*folder.glob("*"), *folder.glob("*/*")))
    names = sorted(n for n in found if (folder / n).is_file() and not packed.is_hidden(n))
    texts = [name for name in names if name.suffix.lower() in ("", ".txt")]
    in_classes = [name for name in texts if name.parent.name]
    texts = in_classes or (texts if layout.is_later else [])
    if len(texts) <= len(names) / 2:
        raise GdcurveError(
            "It is a folder. Name the file that holds the table, or fill the folder with a "
            "folder of .txt files for each class."
        )
    limits.check_bytes(sum((folder / name).stat().st_size for name in texts))
    contents: list[str] = []
    remarks: list[str] = []
    for name in texts:
        try:
            with _decoding((folder / name).read_bytes(), layout) as (text, guesses):
                contents.append(text.read())
        except GdcurveError as error:
            raise GdcurveError(f"In {name.as_posix()!r}: {error}") from None
        remarks = remarks or guesses
    if strays := sorted(set(names) - set(texts)):
        remarks.append(f"Skipped other files ({len(strays):,}), such as {strays[0].as_posix()!r}.")
    sheet = labelled(contents, [name.parent.name for name in texts])
    row_names = pd.Series([encodable(name.as_posix()) for name in texts], name="file")
    return replace(sheet, remarks=tuple(remarks), row_names=row_names)
