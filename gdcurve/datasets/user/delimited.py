"""CSV, TSV and other delimited text. Every row has the header's fields, or the file is refused."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TextIO

import pandas as pd

from gdcurve.datasets.user import limits
from gdcurve.datasets.user.cells import cell_text
from gdcurve.datasets.user.dialects import Dialect, choose_dialect, split_rows
from gdcurve.datasets.user.header import HEAD_ROWS, Header, find_header, has_name
from gdcurve.datasets.user.names import loosely
from gdcurve.datasets.user.numbers import decimal_mark
from gdcurve.datasets.user.sheet import Schema, Sheet
from gdcurve.errors import GdcurveError
from gdcurve.settings.run import TableOptions

# The dialect and the header are judged from this many lines, and this many characters more.
_HEAD_LINES, _HEAD_CHARACTERS = 30, 2**18
_SAMPLE_CELLS = 2000
# Naming these keeps a number column with gaps on pandas' fast path.
_GAPS = ["", "NA", "?", "NaN", "nan", "N/A", "NULL"]
_NO_MARK = "\a"  # as the decimal mark, leaves all but whole numbers as text
# Before 3.1, pandas' default parser can be one bit off.
_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)


def read_delimited(
    text: TextIO, lines: int, options: TableOptions, training: Schema | None
) -> Sheet:
    """`lines` is how many the text has. A later file is read by the `training` input's schema."""
    longest_cell = csv.field_size_limit(2**31 - 1)
    try:
        return _read(text, lines, options, training)
    finally:
        csv.field_size_limit(longest_cell)


def _read(text: TextIO, lines: int, options: TableOptions, training: Schema | None) -> Sheet:
    opening = [*islice(text, _HEAD_LINES), *text.readlines(_HEAD_CHARACTERS)][:HEAD_ROWS]
    dialect, (names, start, remarks, descriptions) = _dialect_and_header(opening, options, training)
    head = list(split_rows(opening, dialect))
    body = [row for row in head[start:] if any(row)]
    if len(names) > 1 and _has_row_names(body, len(names)):
        names, remarks = ["rownames", *names], (*remarks, "The first field of a row is its name.")
    limits.check_shape(lines - start, len(names))
    proven = decimal_mark(islice(chain.from_iterable(body), _SAMPLE_CELLS))
    suggested = "." if dialect["delimiter"] == "," else None
    if training is not None:
        suggested = training.decimal or suggested
    header_reader = split_rows(opening, dialect)
    list(islice(header_reader, start))
    above = header_reader.line_num  # a quoted cell in the header may span several lines

    def data() -> TextIO:
        text.seek(0)
        list(islice(text, above))
        return text

    # These columns are read as text: among words NA may be a level, and the labels 2.1 and 2.10
    # differ.
    columns = enumerate(zip(*body[:10], strict=False))
    words = [i for i, cells in columns if any(c[:1].isalpha() and c not in _GAPS for c in cells)]
    named = [*options.categorical, *(training.text_names if training else ())]
    if options.target and options.threshold is None:
        named.append(options.target)
    as_text = set(map(loosely, named))
    words += [i for i, name in enumerate(names) if loosely(name) in as_text]
    how: dict[str, Any] = {"decimal": proven or suggested or _NO_MARK}
    how["dtype"] = dict.fromkeys(words, str)
    how["na_values"] = {i: [""] if i in how["dtype"] else _GAPS for i in range(len(names))}
    how["skip_blank_lines"] = len(names) > 1  # with one column, a blank line is an empty cell

    frame = _parse(data(), max(map(len, [names, *body[:1]])), dialect | how)
    # pandas pads a short row, and joins the lines between two stray quotes, with no warning.
    sound = frame.shape == (lines - above, len(names)) and frame.iloc[:, -1].notna().all()
    fault, first_join = (None, 0) if sound else _examine(data(), dialect, names, above)
    tabs = dialect["delimiter"] == "\t"
    if (tabs and (fault or first_join)) or (
        first_join and len(names) > 2
    ):  # prose may hold one comma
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
    sheet = Sheet(frame, remarks, proven, suggested, needs_trimming=True, has_types=False)
    return replace(sheet, descriptions=descriptions)


def _dialect_and_header(
    opening: list[str], options: TableOptions, training: Schema | None
) -> tuple[Dialect, Header]:
    # A later file needs no target, so it alone may have a single column, and no separator.
    name = cell_text("".join(opening[:1])).strip('"')
    if training and options.header and has_name(training.names, name):
        return {"delimiter": ","}, Header([name], 1, ())
    dialect = choose_dialect(opening, options.target if options.header else None)
    return dialect, find_header(list(split_rows(opening, dialect)), options)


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
