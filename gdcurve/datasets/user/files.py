"""From a file of any supported format to its cells. The content decides, not the extension."""

import gzip
import io
import re
import sys
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import IO

import pandas as pd

from gdcurve.datasets.user import limits
from gdcurve.datasets.user.cells import tidy
from gdcurve.datasets.user.layout import (
    HEAD_ROWS,
    Source,
    first_table_row,
    numbered,
    title_remarks,
    without_margins,
)
from gdcurve.errors import GdcurveError

STANDARD_INPUT = "-"
_GZIP, _PARQUET, _ZIP, _OLD_EXCEL = b"\x1f\x8b", b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Offered more code pages, the guess takes some UTF-8 tables for Korean and French for Russian.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
_NOT_TEXT = "It is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8."
_ARFF_START = re.compile(r"^[ \t]*@relation\s", re.IGNORECASE | re.MULTILINE)
_ARFF_TYPE = r"(?im)^([ \t]*@attribute\s+(?:'[^']*'|\"[^\"]*\"|\S+)\s+){}\b.*$"


def read_frame(path: Path | str, *, header: bool = True) -> pd.DataFrame:
    """The cells of a file, or of standard input for '-'.

    Names are text, and may be empty or repeated; without a header they are '1', '2', ...
    Numbers that are not plainly written stay text: see `parse_numbers`.
    """
    return read_source(path, header=header).frame


def read_source(path: Path | str, *, header: bool) -> Source:
    try:
        source = _read(_content(path), header)
    except (GdcurveError, UnicodeError) as error:
        cause = error if isinstance(error, GdcurveError) else _NOT_TEXT
        raise GdcurveError(f"Cannot read {_shown(path)}. {cause}") from None
    return Source(without_margins(source.frame, header=header), source.remarks, source.decimal)


def default_name(path: Path | str) -> str:
    if str(path) == STANDARD_INPUT:
        return "stdin"
    return Path(re.sub(r"(?i)\.gz$", "", Path(path).name)).stem


def _shown(path: Path | str) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else repr(str(path))


def _content(path: Path | str) -> bytes:
    try:
        if str(path) == STANDARD_INPUT:
            content = _within_limit(sys.stdin.buffer)
        else:
            file = Path(path).expanduser()
            limits.check_bytes(file.stat().st_size)
            with file.open("rb") as stream:
                content = _within_limit(stream)
        if content.startswith(_GZIP):
            return _within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise GdcurveError("The gzip file is damaged or cut short. Compress it again.") from None
    except OSError as error:
        raise GdcurveError(f"{error.strerror}. Check the path.") from None
    return content


def _within_limit(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**20):
        content.write(block)
        limits.check_bytes(content.tell())
    return content.getvalue()


def _read(content: bytes, header: bool) -> Source:
    if content.startswith(_PARQUET) and content[4:5] == b"\x15":
        return _read_parquet(content)
    if content.startswith((_ZIP, _OLD_EXCEL)):
        return _read_workbook(content, header)
    text = _as_text(content)
    opening = text.read(2**16)
    text.seek(0)
    if "\0" in opening:
        raise GdcurveError("It has NUL bytes, so it is not plain text. Save it as CSV in UTF-8.")
    if _ARFF_START.search(opening):
        return _read_arff(text.read())
    if opening.lstrip().startswith(("{", "[{", "[\n", "<!", "<?", "<html")):
        raise GdcurveError("It looks like JSON, XML or a web page. Save the table as CSV.")
    from gdcurve.datasets.user.delimited import read_delimited

    lines = content.count(b"\n") + (not content.endswith((b"\n", b"\n\0")))
    return read_delimited(text, lines, header=header)


def _as_text(content: bytes) -> io.TextIOWrapper:
    from charset_normalizer import from_bytes

    guess = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if guess is None:
        raise GdcurveError(_NOT_TEXT)
    encoding = "utf_8_sig" if guess.encoding == "utf_8" else guess.encoding
    return io.TextIOWrapper(io.BytesIO(content), encoding)


def _read_parquet(content: bytes) -> Source:
    try:
        import pyarrow.parquet
    except ImportError:
        raise GdcurveError("Parquet needs the extra `parquet`: pip install pyarrow.") from None
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas(ignore_metadata=True)
    except (pyarrow.ArrowException, OSError):
        raise GdcurveError("The Parquet file is damaged or cut short. Save it again.") from None
    return Source(frame.loc[:, ~frame.columns.str.startswith("__index_level_")])


def _read_workbook(content: bytes, header: bool) -> Source:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(_ZIP):
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
            limits.check_bytes(sum(member.file_size for member in members))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = map(book.get_sheet_by_name, book.sheet_names)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except (CalamineError, zipfile.BadZipFile):
        raise GdcurveError(
            "It is a zip archive, or a workbook that is damaged or has a password. "
            "Unpack it, or save the table as CSV."
        ) from None
    limits.check_shape(sheet.height, sheet.width)
    rows = sheet.to_python()
    start = first_table_row(rows[:HEAD_ROWS], header=header)
    names = list(map(tidy, rows[start])) if header else numbered(sheet.width)
    remarks = title_remarks(rows[:start])
    if len(book.sheet_names) > 1:
        remarks = (f"Read {sheet.name!r}, the largest of {len(book.sheet_names)} sheets.", *remarks)
    return Source(pd.DataFrame(rows[start + header :], columns=names), remarks)


def _read_arff(text: str) -> Source:
    import arff

    # liac-arff refuses dates, and would cut the fraction off a value declared an integer.
    for declared, read_as in (("date", "string"), ("integer", "numeric")):
        text = re.sub(_ARFF_TYPE.format(declared), rf"\1{read_as}", text)
    limits.check_shape(text.count("\n"), len(re.findall(r"(?i)@attribute\s", text)))
    try:
        content = arff.loads(text)
    except arff.ArffException as error:  # its own str() fails on a value with a percent sign
        cause = error.message.replace("%d", str(error.line))
        raise GdcurveError(f"It is not valid ARFF. {tidy(cause)[:200]}") from None
    except ValueError:
        raise GdcurveError("It is not valid ARFF: check its @attribute lines.") from None
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    nominal = {name: "category" for name, kind in content["attributes"] if isinstance(kind, list)}
    return Source(frame.astype(nominal))
