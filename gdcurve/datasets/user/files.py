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

from gdcurve.datasets.user import binary, limits, packed, surveys
from gdcurve.datasets.user.delimited import read_delimited
from gdcurve.datasets.user.matrices import labelled
from gdcurve.datasets.user.records import read_json
from gdcurve.datasets.user.sheet import Schema, Sheet
from gdcurve.datasets.user.weka import read_arff
from gdcurve.errors import GdcurveError
from gdcurve.settings.run import TableOptions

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
_FORMATS: list[tuple[str, bytes, Callable[[bytes, TableOptions], Sheet]]] = [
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
    return read_file(path, TableOptions()).trimmed().frame


def read_file(path: Path | str, options: TableOptions, training: Schema | None = None) -> Sheet:
    """A file or a folder as a sheet, not yet trimmed. The path '-' is standard input.

    A later file is read by the `training` input's schema.
    """
    file = None if str(path) == "-" else Path(path).expanduser()
    try:
        with packed.damage_reported("file"):
            if file and file.is_dir():
                return _folder(file, options)
            return _read(packed.unpacked(file), options, training)
    except GdcurveError as error:
        source = repr(str(path)) if file else "standard input"
        raise type(error)(f"Cannot read {source}. {error}") from None


def _read(content: bytes, options: TableOptions, training: Schema | None) -> Sheet:
    form, read = next(
        ((form, read) for form, start, read in _FORMATS if re.match(start, content)), ("", None)
    )
    if options.sheet and training is None and not form.startswith("workbook"):
        raise GdcurveError("It is no workbook, so leave out --sheet.")
    if read:
        with packed.damage_reported(form):
            return read(content, options)
    for start, message in _UNREAD.items():
        if re.match(start, content):
            raise GdcurveError(message)
    return _text(content, options, training)


def _text(content: bytes, options: TableOptions, training: Schema | None) -> Sheet:
    with _decoding(content, options) as (text, remarks):
        opening = text.read(_OPENING).lstrip("\ufeff \t\n")
        text.seek(0)
        if "\0" in opening:
            raise GdcurveError("It has NUL bytes, so it is no plain text. Save it as CSV in UTF-8.")
        if opening.startswith(("<!", "<?", "<html")):
            raise GdcurveError("It looks like XML or a web page. Save it as CSV.")
        if _JSON.match(opening):
            sheet = read_json(text.read(), allow_one_row=training is not None)
        elif re.search(r"(?im)^[ \t]*@relation\s", opening):
            sheet = read_arff(text, options, training)
        elif _LIBSVM.match(opening):
            sheet = _libsvm(content, training)
        else:
            lines = content.count(b"\n") + (not content.endswith((b"\n", b"\n\0")))
            sheet = read_delimited(text, lines, options, training)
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
def _decoding(content: bytes, options: TableOptions) -> Iterator[tuple[TextIO, list[str]]]:
    """The content as a stream of text, and a remark if its encoding is a guess."""
    encoding, remarks = options.encoding or _encoding(content), []
    if not options.encoding and not str(encoding).lower().startswith(("ascii", "utf")):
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


def _libsvm(content: bytes, training: Schema | None) -> Sheet:
    from sklearn.datasets import load_svmlight_file

    X, y, queries = load_svmlight_file(io.BytesIO(content), zero_based=True, query_id=True)
    if training and training.sparse_width:  # the file ends at the last feature that it uses
        X.resize(len(y), training.sparse_width)
    sheet = labelled(X, y)
    if not len(queries):
        return sheet
    if len(queries) < len(y):
        raise GdcurveError("Only some of its rows have a qid. Give one to all, or to none.")
    return replace(sheet, frame=sheet.frame.assign(qid=queries), index=("qid",), groups="qid")


def _folder(folder: Path, options: TableOptions) -> Sheet:
    """A folder of texts for each class, as scikit-learn's `load_files` takes them."""
    files = sorted(f for f in folder.glob("*/*") if not packed.is_hidden(f.relative_to(folder)))
    if not files or not all(f.is_file() and f.suffix.lower() in ("", ".txt") for f in files):
        raise GdcurveError(
            "It is a folder. Name the file that holds the table, or fill the folder with a "
            "folder of .txt files for each class."
        )
    limits.check_bytes(sum(file.stat().st_size for file in files))
    texts, guesses = [], []
    for file in files:
        with _decoding(file.read_bytes(), options) as (text, remarks):
            texts.append(text.read())
        guesses += remarks
    sheet = labelled(texts, [file.parent.name for file in files])
    return replace(sheet, remarks=tuple(guesses[:1]))
