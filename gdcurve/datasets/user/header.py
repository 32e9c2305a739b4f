"""Where the table starts in a sheet or a text file. The header is the row that names the target."""

from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

from gdcurve.datasets.user.cells import NOT_A_NUMBER, cell_text
from gdcurve.datasets.user.names import loosely
from gdcurve.datasets.user.numbers import as_number
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.settings.run import TableOptions

HEAD_ROWS = 1000  # how far down a header is looked for
_COMPARED_ROWS, _COMPARED_COLUMNS = 100, 50  # enough to show what the rows of data are like
_REPEATS = 4  # a column of categories has, on average, at least this many rows for each

Rows = Sequence[Sequence[object]]


class NewRowOptions(TableOptions):
    """How to read a file of rows to predict for. It needs no target, and may lose no row."""

    descriptions: frozenset[str]  # as in the training file's `Header`


class Header(NamedTuple):
    names: list[str]
    start: int  # the index of the first row of data
    remarks: tuple[str, ...]
    descriptions: frozenset[str] = frozenset()  # the units or questions in the rows under the names


def find_header(head: Rows, options: TableOptions) -> Header:
    """The columns' names and the first row of data, from the first rows of a file."""
    filled = [len(row) - row.count("") for row in head]
    if not any(filled):
        raise GdcurveError("The file is empty.")
    comments = [bool(row) and str(row[0]).startswith("#") for row in head]
    counts = [count for count, comment in zip(filled, comments, strict=True) if not comment]
    usual = median_high(list(filter(None, counts)) or filled)
    # A title fills few cells. A first row of data may be mostly blank too, which a header is not.
    title = max(1, usual // 2) if options.header else 1
    is_new = isinstance(options, NewRowOptions)
    if is_new and usual == 1:  # without the target, one column may be all
        title = 0
    # A header may start with #, as in "#,name", where a comment has a space after it.
    comments = [
        c and (filled[i] != usual or "# " in str(head[i][0])) for i, c in enumerate(comments)
    ]
    wide = [i for i, n in enumerate(filled) if n > title and not comments[i]]
    if not wide:
        raise GdcurveError("It has only one column. Separate columns with commas or tabs.")
    at = wide[0]
    if is_new and not options.header and not comments[0] and len(head[0]) == len(head[at]):
        at = 0
    if options.header:
        full = (i for i, n in enumerate(filled) if n > 1 and len(head[i]) == len(head[wide[-1]]))
        naming_row = next((i for i in (*wide, *full) if has_name(head[i], options.target)), None)
        if naming_row is not None and not _is_data(
            head, naming_row, options.target, first=naming_row <= at
        ):
            at = naming_row
        elif naming_row == at:
            raise UsageError(
                f"Its first row, {', '.join(map(cell_text, head[at]))[:60]!r}, looks like data. "
                "Use --no-header, and the column's number for --target."
            )
    names = [cell_text(cell if options.header else n) for n, cell in enumerate(head[at], 1)]
    above = sum(map(bool, filled[:at]))
    remarks = []
    if above:
        remarks.append(f"Skipped {above:,} {'line' if above == 1 else 'lines'} above the table.")
    start = at + 1 if options.header else at
    descriptions: set[str] = set()
    while options.header and start < len(head):
        cells = [cell_text(cell) for cell in head[start] if cell != ""]
        if isinstance(options, NewRowOptions):  # a row of new levels must not be taken for units
            describes = 2 * sum(cell in options.descriptions for cell in cells) > len(cells)
        else:
            describes = _describes_columns(head, start, least=1 if descriptions else 2)
        if not describes:
            break
        remarks.append(f"Skipped {', '.join(map(cell_text, head[start]))[:60]!r} under the header.")
        descriptions.update(cells)
        start += 1
    return Header(names, start, tuple(remarks), frozenset(descriptions))


def has_name(row: Sequence[object], name: str | None) -> bool:
    """Whether some cell of the row is this name, ignoring case and spacing."""
    return name is not None and loosely(name) in (loosely(c) for c in row if len(str(c)) < 1000)


def _columns(head: Rows, index: int, cells: Sequence[int]) -> list[tuple[str, list[str]]]:
    """Each filled cell among these of one row, with the values below it in its column.

    Rows that repeat this one, as a repeated header does, are skipped.
    """
    row = head[index]
    below = [r for r in head[index + 1 :][:_COMPARED_ROWS] if len(r) >= len(row)]
    table = [[cell_text(r[i]).casefold() for i in cells] for r in (row, *below)]
    columns = zip(table[0], *(r for r in table if r != table[0]), strict=True)
    return [
        (cell, [c for c in others if c not in NOT_A_NUMBER]) for cell, *others in columns if cell
    ]


def _is_data(head: Rows, index: int, target: str | None, *, first: bool) -> bool:
    """Whether a row that has the target's name is data, and not the header.

    There are two signs: that name recurs below it as a label, and most other cells are numbers or
    recur below. The table's `first` row needs both signs, and a later row needs either.
    """
    row = head[index]
    if list(map(cell_text, row[:2])) in (["0", "1"], ["1", "2"], ["", "0"]) and first:
        return False  # the columns are numbered
    place = next(i for i, cell in enumerate(row) if has_name([cell], target))
    others = [i for i in range(len(row))[:_COMPARED_COLUMNS] if i != place]
    (name, labels), *cells = _columns(head, index, [place, *others])
    usual = sum(cell in below or all(map(as_number, [cell, *below[:3]])) for cell, below in cells)
    signs = name in labels, 2 * usual > len(cells)
    return all(signs) if first else any(signs)


def _describes_columns(head: Rows, index: int, least: int) -> bool:
    """Whether a row under the header describes the columns, with types, units or questions.

    It does if, in most numeric or categorical columns, it has a word that is found nowhere below.
    """
    cells = _columns(head, index, range(len(head[index]))[:_COMPARED_COLUMNS])
    strange = [
        cell not in {*below, *NOT_A_NUMBER} and any(map(str.isalpha, cell)) and not as_number(cell)
        for cell, below in cells
        if len(below) >= _REPEATS
        and (_REPEATS * len(set(below)) <= len(below) or all(map(as_number, below)))
    ]
    return sum(strange) >= least and sum(strange) > len(strange) / 2
