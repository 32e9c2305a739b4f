"""CSV, TSV and other delimited text."""

import csv
import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TextIO

import clevercsv
import pandas as pd

from gdcurve.datasets.user import limits
from gdcurve.datasets.user.layout import (
    HEAD_ROWS,
    Source,
    first_table_row,
    is_blank,
    numbered,
    title_remarks,
)
from gdcurve.datasets.user.numbers import decimal_mark
from gdcurve.errors import GdcurveError

_SAMPLE_CHARACTERS = 4096
_SAMPLE_CELLS = 5000
# Naming these keeps a number column with gaps on pandas' fast path.
_GAPS = ["", "NA", "?", "NaN", "nan", "N/A", "NULL"]
_NO_MARK = "\a"  # as the decimal mark, leaves all but whole numbers as text
# Before 3.1, pandas' default parser can be one bit off.
_EXACT_FLOATS: dict[str, Any] = (
    {"float_precision": "round_trip"}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    else {}
)


@dataclass(frozen=True)
class _Text:
    stream: TextIO
    dialect: dict[str, Any]

    def reader(self, *, strict: bool = False) -> Any:
        self.stream.seek(0)
        lines: Iterator[str] = iter(self.stream)
        if self.dialect["delimiter"] == " ":
            lines = (line.strip() + "\n" for line in lines)
        return csv.reader(lines, strict=strict, **self.dialect)


def read_delimited(stream: io.TextIOWrapper, lines: int, *, header: bool) -> Source:
    text = _Text(stream, _dialect(stream.read(_SAMPLE_CHARACTERS)))
    reader = text.reader()
    try:
        head = list(islice(reader, HEAD_ROWS))
    except csv.Error:
        raise _open_quote("near the top of the file") from None
    start = first_table_row(head, header=header)
    body = [row for row in head[start + header :] if not all(map(is_blank, row))]
    names = [name.strip() for name in head[start]] if header else numbered(len(head[start]))
    limits.check_shape(lines - start - header, len(names))
    decimal = decimal_mark(islice(chain.from_iterable(body), _SAMPLE_CELLS))
    decimal = decimal or ("." if text.dialect["delimiter"] == "," else None)

    list(islice(text.reader(), start + header))  # leaves the stream at the first row of data
    try:
        frame = _parse(text, max(map(len, [names, *body])), body, decimal)
    except (pd.errors.ParserError, pd.errors.ParserWarning):
        _check_rows(text, start, names)
        raise GdcurveError(
            "The rows differ in their number of separators, or a quote is never closed. "
            "Save the file again as CSV."
        ) from None
    # pandas pads a short row, and joins the lines between two stray quotes, without a word.
    maybe_short = frame.iloc[:, len(names) - 1].isna().any()
    if maybe_short or frame.shape != (lines - start - header, len(names)):
        _check_rows(text, start, names)
    frame = frame.iloc[:, : len(names)]
    return Source(frame.set_axis(names, axis=1), title_remarks(head[:start]), decimal)


def _dialect(sample: str) -> dict[str, Any]:
    found = clevercsv.Detector().detect(sample.rpartition("\n")[0] or sample, delimiters=",;\t| ")
    return {
        "delimiter": (found and found.delimiter) or " ",
        "quotechar": "'" if found and found.quotechar == "'" else '"',
        "escapechar": "\\" if found and found.escapechar == "\\" else None,
        "skipinitialspace": True,
    }


def _parse(text: _Text, width: int, body: list[list[str]], decimal: str | None) -> pd.DataFrame:
    gaps = dict.fromkeys(range(width), _GAPS)
    for index, cells in enumerate(zip(*body, strict=False)):
        if any(cell[:1].isalpha() and cell not in _GAPS for cell in cells[:10]):
            gaps[index] = [""]  # among words, NA may be a level
    runs_of_spaces = {"delimiter": r"\s+"} if text.dialect["delimiter"] == " " else {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # columns are typed later
        warnings.simplefilter("error", pd.errors.ParserWarning)  # it would drop extra fields
        return pd.read_csv(
            text.stream,
            header=None,
            names=range(width),
            index_col=False,
            keep_default_na=False,
            na_values=gaps,
            decimal=decimal or _NO_MARK,
            **text.dialect | runs_of_spaces,
            **_EXACT_FLOATS,
        )


def _check_rows(text: _Text, start: int, names: list[str]) -> None:
    """Raise for the first row that is too long or too short, or that leaves a quote open."""
    width = len(names)
    named = max(index for index, name in enumerate(names) if name) + 1
    reader = text.reader(strict=True)
    for index in range(limits.MAX_ROWS + HEAD_ROWS):
        line = reader.line_num + 1
        try:
            row = next(reader, None)
        except csv.Error:
            if reader.line_num > line:
                raise _open_quote(f"on line {line:,}") from None
            continue  # quotes within one line do no harm
        if row is None:
            return
        fits = len(row) >= named and all(map(is_blank, row[width:]))
        if not fits and index > start and not all(map(is_blank, row)):
            raise GdcurveError(
                f"The rows are ragged: line {line:,} has {len(row):,} "
                f"field{'s' * (len(row) > 1)} where the table's first line has {named:,}. "
                f"Correct or delete it, and quote values that hold {text.dialect['delimiter']!r}."
            )


def _open_quote(where: str) -> GdcurveError:
    return GdcurveError(f"A quote opened {where} is not closed. Close it or remove it.")
