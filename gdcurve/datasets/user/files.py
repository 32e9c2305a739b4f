"""From a file to a Sheet. The content decides the format, and each format is a library's call."""

import gzip
import io
import re
import sys
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from gdcurve.datasets.user import limits
from gdcurve.datasets.user.cells import tidy
from gdcurve.datasets.user.delimited import read_delimited
from gdcurve.datasets.user.header import HEAD_ROWS, find_header, holds
from gdcurve.datasets.user.matrices import labelled
from gdcurve.datasets.user.names import Names
from gdcurve.datasets.user.numbers import decimal_mark
from gdcurve.datasets.user.sheet import Sheet, with_index
from gdcurve.datasets.user.weka import read_arff
from gdcurve.errors import GdcurveError
from gdcurve.settings.run import TableOptions

_BYTES = "bytes uncompressed"
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# Windows' code pages for other scripts, whose words are runs of bytes beyond ASCII. Central
# European and Turkish ones are too like the Western one to be told from it by a few words.
_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874", "gb18030", "big5", "cp932", "cp949"]
_OPENING = 2**20  # characters in which a format shows itself
_LIBSVM = re.compile(
    r"(?:#.*\n)*(?:[-+.\deE]+[ \t]*\n)*[-+.\deE]+(?:[ \t]+(?:\d+|qid):[-+.\deE]+)+\s"
)


def default_name(data: object) -> str:
    if not isinstance(data, str | Path):
        return "table"
    return "stdin" if str(data) == "-" else Path(Path(data).name.removesuffix(".gz")).stem


def read_frame(path: Path | str) -> pd.DataFrame:
    """A file's cells under its header. Numbers that are not plainly written stay text."""
    return read_file(path, TableOptions()).frame


def read_file(path: Path | str, options: TableOptions) -> Sheet:
    """The path '-' is standard input."""
    piped, form = str(path) == "-", "gzip file"
    try:
        content = _within_limit(sys.stdin.buffer) if piped else _content(Path(path).expanduser())
        if content.startswith(b"\x1f\x8b"):
            content = _within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)))
        form, read = next((f, read) for f, magic, read in _FORMATS if re.match(magic, content))
        if options.sheet and not form.startswith("workbook"):
            raise GdcurveError("It is no workbook, so leave out --sheet.")
        return read(content, options)
    except Exception as error:  # each library has errors of its own for a damaged file
        kind, cause = GdcurveError, f"The {form} is damaged ({tidy(error)[:200]}). Save it again."
        if isinstance(error, GdcurveError):
            kind, cause = type(error), str(error)
        elif isinstance(error, OSError) and error.filename:
            cause = f"{error.strerror}. Check the path."
        source = "standard input" if piped else repr(str(path))
        raise kind(f"Cannot read {source}. {cause}") from None


def _content(path: Path) -> bytes:
    limits.check(_BYTES, size := path.stat().st_size)
    with path.open("rb") as file:
        return file.read(size) if path.is_file() else _within_limit(file)


def _within_limit(stream: BinaryIO | gzip.GzipFile) -> bytes:
    content = io.BytesIO()
    while content.write(stream.read(2**20)):
        limits.check(_BYTES, content.tell())
    return content.getvalue()


def _encoding(content: bytes) -> str | None:
    """Judged from the first byte that is not ASCII, however far down that is."""
    import chardet

    first = 0 if content.isascii() else int(np.argmax(np.frombuffer(content, np.int8) < 0))
    sample = content[max(0, first - 256) // 4 * 4 : first + 2**18]  # UTF-32 has four-byte units
    runs = re.search(rb"[\x80-\xff]{3}|(?:[\x80-\xff].){3}", sample)
    among = _ENCODINGS + _SCRIPTS * bool(runs)
    return chardet.detect(sample, include_encodings=among)["encoding"]


def _text(content: bytes, options: TableOptions) -> Sheet:
    encoding = options.encoding or _encoding(content)
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding or "ascii")
        opening = text.read(_OPENING).lstrip("\ufeff \n")
        text.seek(0)
        if "\0" in opening:
            raise GdcurveError("It has NUL bytes, so it is no plain text. Save it as CSV in UTF-8.")
        if opening.startswith(("{", "[{", "[\n", "<!", "<?", "<html")):
            raise GdcurveError("It looks like JSON, XML or a web page. Save it as CSV.")
        if re.search(r"(?im)^\s*?@relation\s", opening):
            sheet = read_arff(text, options)
        elif _LIBSVM.match(opening):
            from sklearn.datasets import load_svmlight_file

            sheet = labelled(*load_svmlight_file(io.BytesIO(content), zero_based=True))
        else:
            lines = content.count(b"\n") + (not content.endswith((b"\n", b"\n\0")))
            sheet = read_delimited(text, lines, options)
    except (UnicodeError, LookupError):
        raise GdcurveError(
            f"It is not text in {encoding or 'a known encoding'}. "
            "Save it as CSV in UTF-8, or give its --encoding, such as cp1250."
        ) from None
    if options.encoding or str(encoding).lower().startswith(("ascii", "utf")):
        return sheet
    remark = f"Read as {encoding}. If the names look garbled, give the file's --encoding."
    return replace(sheet, remarks=(*sheet.remarks, remark))


def _workbook(content: bytes, options: TableOptions) -> Sheet:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if options.sheet:
        names = [book.sheet_names[Names(book.sheet_names).find(options.sheet, "--sheet")]]
    merges = b"opendocument" not in content[:100]  # calamine cannot list them in that format
    sheet = max(
        (book.get_sheet_by_name(name, load_merged_cells=merges) for name in names),
        key=lambda sheet: (
            any(holds(row, options.target) for row in sheet.to_python(nrows=HEAD_ROWS // 10)),
            sheet.height * sheet.width,
        ),
    )
    limits.check_shape(sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    rows = [row[sheet.start[1] :] for row in rows] if sheet.start else []
    columns, start, remarks = find_header(rows[:HEAD_ROWS], options)
    if len(book.sheet_names) > 1:
        remarks = (f"Read the sheet {sheet.name!r}, of {len(book.sheet_names)}.", *remarks)
    return of_frame(pd.DataFrame(rows[start:], columns=columns), remarks)


def _zip(content: bytes, options: TableOptions) -> Sheet:
    members = {m.filename: m.file_size for m in zipfile.ZipFile(io.BytesIO(content)).infolist()}
    limits.check(_BYTES, sum(members.values()))
    if not all(name.endswith(".npy") for name in members):
        return _workbook(content, options)
    if not {"X.npy", "y.npy"} <= set(members):
        raise GdcurveError("It needs arrays named X and y: numpy.savez(file, X=X, y=y).")
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        try:
            X, y = arrays["X"], arrays["y"]
        except ValueError:
            raise GdcurveError(
                "Its arrays hold Python objects, which are never unpickled. "
                "Save X as numbers, and y as numbers or y.astype(str)."
            ) from None
    return labelled(X, y)


def _parquet(content: bytes, options: TableOptions) -> Sheet:
    try:
        import pyarrow.parquet
    except ImportError:
        raise GdcurveError("Parquet needs the extra `parquet`: pip install pyarrow.") from None
    file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    frame = file.read().to_pandas(ignore_metadata=True)
    # Only pandas' notes in the file say which numbers are categories, or were a nameless index.
    for note in (file.schema_arrow.pandas_metadata or {}).get("columns", ()):
        if note["pandas_type"] == "categorical" and note["field_name"] in frame:
            frame = frame.astype({note["field_name"]: "category"})
        if note["name"] is None and not note["pandas_type"].startswith("date"):
            frame = frame.drop(columns=note["field_name"], errors="ignore")
    return of_frame(frame.rename(columns={"__index_level_0__": "index"}))


def of_frame(frame: pd.DataFrame, remarks: tuple[str, ...] = ()) -> Sheet:
    # Text first: true numbers say nothing of how the text beside them was typed.
    cells = frame.iloc[:40, :100].to_numpy(object).ravel()
    decimal = decimal_mark(cell for cell in cells if isinstance(cell, str)) or decimal_mark(cells)
    return with_index(Sheet(frame, remarks, decimal)).trimmed()


_FORMATS: list[tuple[str, bytes, Callable[[bytes, TableOptions], Sheet]]] = [
    ("Parquet file", rb"PAR1\x15", _parquet),
    ("workbook or .npz file", rb"PK\x03\x04", _zip),
    ("workbook", rb"\xd0\xcf\x11\xe0", _workbook),
    (
        "Stata file",
        rb"<stata_dta>|[f-s][\x01\x02]\x01",
        lambda c, _: Sheet(pd.read_stata(io.BytesIO(c))),
    ),
    ("file", rb"", _text),
]
