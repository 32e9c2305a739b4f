"""CSV, TSV and other delimited text. Every row has the header's fields, or the file is refused."""

import csv
import io
import re
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TextIO

import pandas as pd

from gdcurve.errors import GdcurveError
from gdcurve.reading import limits
from gdcurve.reading.cells import FEW, SAMPLE, cell_text
from gdcurve.reading.formats.dialects import Dialect, choose_dialect, split_rows
from gdcurve.reading.formats.header import COMPARED, Header, find_header, names_in
from gdcurve.reading.formats.sheet import FileLayout, Sheet
from gdcurve.reading.names import loosely
from gdcurve.reading.numerals import decimal_mark

_OPENING = 2**18  # characters, beyond the first lines, that show the dialect and the header
# Naming these keeps a number column with gaps on pandas' fast path.
_GAPS = ["", "NA", "?", "NaN", "nan", "N/A", "NULL"]
_WORD_OR_LONG_NUMBER = re.compile(r"[^\W\d_]|-?\d{16,}$")
_NO_MARK = "\a"  # as the decimal mark, leaves all but whole numbers as text
# Before 3.1, pandas' default parser can be one bit off.
_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)


def read_delimited(text: TextIO, lines: int, layout: FileLayout) -> Sheet:
    """`lines` is how many the text has."""
    longest_cell = csv.field_size_limit(2**31 - 1)
    try:
        return _read(text, lines, layout)
    finally:
        csv.field_size_limit(longest_cell)


def _read(text: TextIO, lines: int, layout: FileLayout) -> Sheet:
    opening = [*islice(text, COMPARED), *text.readlines(_OPENING)][:SAMPLE]
    dialect, (names, start, remarks, descriptions) = _dialect_and_header(opening, layout)
    head = list(split_rows(opening, dialect))
    body = [row for row in head[start:] if any(row)]
    if len(names) > 1 and _has_row_names(body, len(names)):
        names, remarks = ["rownames", *names], (*remarks, "The first field of a row is its name.")
    limits.check_shape(lines - start, len(names))
    proven = layout.decimal
    if not layout.is_later:
        proven = decimal_mark(islice(chain.from_iterable(body), SAMPLE))
    decimal = proven or ("." if dialect["delimiter"] == "," else None)
    header_reader = split_rows(opening, dialect)
    list(islice(header_reader, start))
    above = header_reader.line_num  # a quoted cell in the header may span several lines

    def data() -> TextIO:
        text.seek(0)
        list(islice(text, above))
        return text

    # These columns are read as text: among words NA may be a level, the labels 2.1 and 2.10 differ,
    # and one gap would turn long numbers into floats, and round them.
    columns = enumerate(zip(*body[:FEW], strict=False))
    words = [i for i, cells in columns if any(map(_WORD_OR_LONG_NUMBER.match, {*cells} - {*_GAPS}))]
    is_plain = (dialect["delimiter"], decimal) == (",", ".")  # then no point marks thousands
    as_text = set(map(loosely, layout.texts if is_plain else (*layout.texts, *layout.whole)))
    words += [i for i, name in enumerate(names) if as_text and loosely(name) in as_text]
    how: dict[str, Any] = {"decimal": decimal or _NO_MARK}
    how["dtype"] = dict.fromkeys(words, str)
    how["na_values"] = {i: [""] if i in how["dtype"] else _GAPS for i in range(len(names))}
    how["skip_blank_lines"] = len(names) > 1  # with one column, a blank line is an empty cell

    frame = _parse(data(), max(map(len, [names, *body[:1]])), dialect | how)
    # pandas pads a short row, and joins the lines between two stray quotes, with no warning.
    sound = frame.shape == (lines - above, len(names)) and frame.iloc[:, -1].notna().all()
    fault, first_join = (None, 0) if sound else _examine(data(), dialect, names, above)
    tabs = dialect["delimiter"] == "\t"
    # In a file of two columns, a line of quoted prose with one comma would pass for a whole row.
    if (tabs and (fault or first_join)) or (first_join and len(names) > 2):
        literal = dialect | {"quoting": csv.QUOTE_NONE}
        if not _examine(data(), literal, names)[0]:  # each line is a whole row
            frame, fault, first_join = _parse(data(), len(names), literal | how), None, 0
    if fault and tabs:  # columns that were lined up by eye
        aligned = re.sub("\t+", "\t", data().read())
        if not _examine(io.StringIO(aligned), dialect, names)[0]:
            frame, fault = _parse(io.StringIO(aligned), len(names), dialect | how), None
    if fault or frame.shape[1] < len(names):
        raise GdcurveError(fault or "Its rows or quotes are uneven. Save it again as CSV.")
    if first_join:
        remarks += (f"Quoted cells run over several lines, the first from line {first_join:,}.",)
    frame = frame.iloc[:, : len(names)].set_axis(names, axis=1)
    return Sheet(
        frame, remarks, decimal, needs_trimming=True, descriptions=descriptions, has_types=False
    )


def _dialect_and_header(opening: list[str], layout: FileLayout) -> tuple[Dialect, Header]:
    # A later file needs no target, so it alone may have a single column, and no separator.
    name = cell_text("".join(opening[:1])).strip('"')
    if layout.is_later and layout.header and names_in([name], layout.names):
        return {"delimiter": ","}, Header([name], 1)
    dialect = choose_dialect(opening, layout.names if layout.header else ())
    return dialect, find_header(list(split_rows(opening, dialect)), layout)


def _has_row_names(body: list[list[str]], width: int) -> bool:
    """R starts each row with its name, and leaves that column out of the header."""
    firsts = {
        row[0] for row in body if len(row) == width + 1 and not re.match(r"-?\d*\.\d", row[0])
    }
    return len(firsts) == len(body) and any(row[-1].strip() for row in body)


def _parse(text: TextIO, width: int, how: dict[str, Any]) -> pd.DataFrame:
    """The rows as pandas reads them, or an empty frame if it fails. `_examine` finds the cause."""
    how = how | {"float_precision": "round_trip"} if _OLD_PANDAS else how
    how = how | {"delimiter": r"\s+"} if how["delimiter"] == " " else how
    with suppress(pd.errors.ParserError):
        return pd.read_csv(text, names=range(width), keep_default_na=False, low_memory=False, **how)
    return pd.DataFrame()


def _examine(
    text: TextIO, dialect: Dialect, names: list[str], above: int = 0
) -> tuple[str | None, int]:
    """What is wrong with the first bad row, and the first line that a quote joins to the next."""
    named = max(index for index, name in enumerate(names) if name) + 1
    rows, first_join = split_rows(chain(text, "\n"), dialect, strict=True), 0
    while True:
        line = above + rows.line_num + 1
        try:
            row = next(rows)
        except StopIteration:
            return None, first_join
        except csv.Error:  # quotes within one line do no harm
            if above + rows.line_num > line:
                return f"A quote opened on line {line:,} is not closed. Close or remove it.", line
            continue
        if not first_join and above + rows.line_num > line:
            first_join = line
        # A blank line does no harm, and nor do empty fields beyond the header's.
        misplaced = row[len(names) :] if len(row) > named else row
        if len(row) != named and "".join(misplaced).strip():
            return (
                f"The rows are ragged: line {line:,} has {len(row):,} fields where the header has "
                f"{named:,}. Correct or delete it, and quote values that hold a separator."
            ), first_join
