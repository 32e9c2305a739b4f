"""Where the table starts in a sheet or a text file. The header is the row with the known names."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import median_high
from typing import NamedTuple

from gdcurve.errors import GdcurveError, UsageError
from gdcurve.reading.cells import NOT_A_NUMBER, SAMPLE, cell_text
from gdcurve.reading.formats.sheet import FileLayout
from gdcurve.reading.names import loosely
from gdcurve.reading.numerals import as_numeral

COMPARED = 100  # rows and columns, which are enough to show what the rows of data are like
_REPEATS = 4  # a column of categories has, on average, at least this many rows for each

Rows = Sequence[Sequence[object]]


class Header(NamedTuple):
    names: list[str]
    start: int  # the index of the first row of data
    remarks: tuple[str, ...] = ()
    descriptions: frozenset[str] = frozenset()  # the units or questions in the rows under the names


def find_header(head: Rows, layout: FileLayout) -> Header:
    """The columns' names and the first row of data, from the first rows of a file."""
    filled = [len(row) - row.count("") for row in head]
    if not any(filled):
        raise GdcurveError("The file is empty.")
    at = _later_header(head, layout) if layout.is_later else _first_header(head, filled, layout)
    names = [cell_text(cell if layout.header else n) for n, cell in enumerate(head[at], 1)]
    remarks = []
    if above := sum(map(bool, filled[:at])):
        remarks.append(f"Skipped {above:,} {'line' if above == 1 else 'lines'} above the table.")
    start = at + 1 if layout.header else at
    descriptions: set[str] = set()
    while layout.header and start < len(head):
        cells = [cell_text(cell) for cell in head[start] if cell != ""]
        if layout.is_later:  # a row of new levels must not be taken for units
            describes = sum(cell in layout.descriptions for cell in cells) > len(cells) / 2
        else:
            describes = _describes_columns(head, start, least=1 if descriptions else 2)
        if not describes:
            break
        remarks.append(f"Skipped {', '.join(map(cell_text, head[start]))[:60]!r} under the header.")
        descriptions.update(cells)
        start += 1
    return Header(names, start, tuple(remarks), frozenset(descriptions))


def names_in(row: Sequence[object], names: Sequence[str]) -> int:
    """How many of these names are cells of the row, ignoring case and spacing."""
    return len(_loose(names).intersection(loosely(c) for c in row if len(str(c)) < SAMPLE))


@lru_cache(1)
def _loose(names: Sequence[str]) -> frozenset[str]:
    return frozenset(map(loosely, names))


def _later_header(head: Rows, layout: FileLayout) -> int:
    """The first row that has most of the training file's names, or else the first full one."""
    widest = median_high(len(row) for row in head if row)
    full = [
        i for i, row in enumerate(head) if len(row) >= widest and not str(row[0]).startswith("# ")
    ]
    counts = {}
    for index, row in enumerate(head if layout.header else ()):
        counts[index] = names_in(row, layout.names)
        if counts[index] > len(layout.names) / 2:  # no other row can have more
            break
    return max(counts, key=counts.__getitem__) if any(counts.values()) else (full or [0])[0]


def _first_header(head: Rows, filled: list[int], layout: FileLayout) -> int:
    """The row that holds the target's name, or else the first that is no title or comment."""
    comments = [bool(row) and str(row[0]).startswith("#") for row in head]
    counts = [count for count, comment in zip(filled, comments, strict=True) if not comment]
    usual = median_high(list(filter(None, counts)) or filled)
    # A title fills few cells. A first row of data may be mostly blank too, which a header is not.
    title = max(1, usual // 2) if layout.header else 1
    # A header may start with #, as in "#,name", where a comment has a space after it.
    comments = [
        c and (filled[i] != usual or "# " in str(head[i][0])) for i, c in enumerate(comments)
    ]
    wide = [i for i, n in enumerate(filled) if n > title and not comments[i]]
    if not wide:
        raise GdcurveError("It has only one column. Separate columns with commas or tabs.")
    first = wide[0]
    full = (i for i, n in enumerate(filled) if n > 1 and len(head[i]) == len(head[wide[-1]]))
    candidates = (*wide, *full) if layout.header and layout.names else ()
    naming = next((i for i in candidates if names_in(head[i], layout.names)), None)
    if naming is not None and not _is_data(head, naming, layout.names, first=naming <= first):
        return naming
    if naming == first:
        raise UsageError(
            f"Its first row, {', '.join(map(cell_text, head[first]))[:60]!r}, looks like data. "
            "Use --no-header, and the column's number for --target."
        )
    return first


def _columns(head: Rows, index: int, cells: Sequence[int]) -> list[tuple[str, list[str]]]:
    """Each filled cell among these of one row, with the values below it in its column.

    Rows that repeat this one, as a repeated header does, are skipped.
    """
    row = head[index]
    below = [r for r in head[index + 1 :][:COMPARED] if len(r) >= len(row)]
    table = [[cell_text(r[i]).casefold() for i in cells] for r in (row, *below)]
    columns = zip(table[0], *(r for r in table if r != table[0]), strict=True)
    return [
        (cell, [c for c in others if c not in NOT_A_NUMBER]) for cell, *others in columns if cell
    ]


def _is_data(head: Rows, index: int, names: Sequence[str], *, first: bool) -> bool:
    """Whether a row that has the target's name is data, and not the header.

    There are two signs: that name recurs below it as a label, and most other cells are numbers or
    recur below. The table's `first` row needs both signs, and a later row needs either.
    """
    row = head[index]
    if list(map(cell_text, row[:2])) in (["0", "1"], ["1", "2"], ["", "0"]) and first:
        return False  # the columns are numbered
    place = next(i for i, cell in enumerate(row) if names_in([cell], names))
    others = [i for i in range(len(row))[:COMPARED] if i != place]
    (name, labels), *cells = _columns(head, index, [place, *others])
    usual = sum(cell in below or all(map(as_numeral, [cell, *below[:3]])) for cell, below in cells)
    signs = name in labels, usual > len(cells) / 2
    return all(signs) if first else any(signs)


def _describes_columns(head: Rows, index: int, least: int) -> bool:
    """Whether a row under the header describes the columns, with types, units or questions.

    It does if, in most numeric or categorical columns, it has a word that is found nowhere below.
    """
    cells = _columns(head, index, range(len(head[index]))[:COMPARED])
    strange = [
        cell not in {*below, *NOT_A_NUMBER} and any(map(str.isalpha, cell)) and not as_numeral(cell)
        for cell, below in cells
        if len(below) >= _REPEATS
        and (_REPEATS * len(set(below)) <= len(below) or all(map(as_numeral, below)))
    ]
    return sum(strange) >= least and sum(strange) > len(strange) / 2
