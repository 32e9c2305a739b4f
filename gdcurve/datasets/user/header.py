"""Where the table starts in a sheet or a text file. The header is the row that names the target."""

from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

from gdcurve.datasets.user.cells import NOT_A_NUMBER, tidy
from gdcurve.datasets.user.names import loosely
from gdcurve.datasets.user.numbers import as_number
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.settings.run import TableOptions

HEAD_ROWS = 1000  # how far down a header is looked for
_COMPARED_ROWS, _COMPARED_COLUMNS = 100, 50  # enough to show what the rows of data are like
_REPEATS = 4  # a column of categories has, on average, at least this many rows for each

Rows = Sequence[Sequence[object]]


class Header(NamedTuple):
    names: list[str]
    start: int  # the index of the first row of data
    remarks: tuple[str, ...]


def find_header(head: Rows, options: TableOptions) -> Header:
    filled = [len(row) - row.count("") for row in head]
    if not any(filled):
        raise GdcurveError("The file is empty.")
    comments = [bool(row) and str(row[0]).startswith("#") for row in head]
    counts = [count for count, comment in zip(filled, comments, strict=True) if not comment]
    usual = median_high(list(filter(None, counts)) or filled)
    # A title fills few cells. A first row of data may be mostly blank too, which a header is not.
    title = max(1, usual // 2) if options.header else 1
    # A header may start with #, as in "#,name", where a comment has a space after it.
    comments = [
        c and (filled[i] != usual or "# " in str(head[i][0])) for i, c in enumerate(comments)
    ]
    wide = [i for i, n in enumerate(filled) if n > title and not comments[i]]
    if not wide:
        raise GdcurveError("It has only one column. Separate columns with commas or tabs.")
    at = wide[0]
    if options.header:
        full = (i for i, n in enumerate(filled) if n > 1 and len(head[i]) == len(head[wide[-1]]))
        holder = next((i for i in (*wide, *full) if holds(head[i], options.target)), None)
        if holder is not None and not _is_data(head, holder, options.target, first=holder <= at):
            at = holder
        elif holder == at:
            raise UsageError(
                f"Its first row, {', '.join(map(tidy, head[at]))[:60]!r}, looks like data. "
                "Use --no-header, and the column's number for --target."
            )
    names = [tidy(cell if options.header else n) for n, cell in enumerate(head[at], 1)]
    above = sum(map(bool, filled[:at]))
    remarks = [f"Skipped {above:,} line{'s' * (above > 1)} above the table."] * bool(above)
    start = at + options.header
    while options.header and _describes(head, start, least=2 if start == at + 1 else 1):
        remarks.append(f"Skipped {', '.join(map(tidy, head[start]))[:60]!r} under the header.")
        start += 1
    return Header(names, start, tuple(remarks))


def holds(row: Sequence[object], name: str | None) -> bool:
    return name is not None and loosely(name) in (loosely(c) for c in row if len(str(c)) < 1000)


def _columns(head: Rows, index: int, cells: Sequence[int]) -> list[tuple[str, list[str]]]:
    """These cells of a row, if filled, each with the cells below it. Copies of the row aside."""
    row = head[index]
    below = [r for r in head[index + 1 :][:_COMPARED_ROWS] if len(r) >= len(row)]
    table = [[tidy(r[i]).casefold() for i in cells] for r in (row, *below)]
    columns = zip(table[0], *(r for r in table if r != table[0]), strict=True)
    return [
        (cell, [c for c in others if c not in NOT_A_NUMBER]) for cell, *others in columns if cell
    ]


def _is_data(head: Rows, index: int, target: str | None, *, first: bool) -> bool:
    """Whether most cells are numbers or recur below, where the target's name is itself a value.
    Below the first row of the table, either sign is enough."""
    row = head[index]
    if list(map(tidy, row[:2])) in (["0", "1"], ["1", "2"], ["", "0"]) and first:
        return False  # the columns are numbered
    place = next(i for i, cell in enumerate(row) if holds([cell], target))
    others = [i for i in range(len(row))[:_COMPARED_COLUMNS] if i != place]
    (name, labels), *cells = _columns(head, index, [place, *others])
    usual = sum(cell in below or all(map(as_number, [cell, *below[:3]])) for cell, below in cells)
    signs = name in labels, 2 * usual > len(cells)
    return all(signs) if first else any(signs)


def _describes(head: Rows, index: int, least: int) -> bool:
    """Whether a row is more header, with types, units or questions: over most of the columns of
    numbers or categories, it has a word that is found nowhere below."""
    cells = (
        _columns(head, index, range(len(head[index]))[:_COMPARED_COLUMNS]) if head[index:] else []
    )
    strange = [
        cell not in {*below, *NOT_A_NUMBER} and any(map(str.isalpha, cell)) and not as_number(cell)
        for cell, below in cells
        if len(below) >= _REPEATS
        and (_REPEATS * len(set(below)) <= len(below) or all(map(as_number, below)))
    ]
    return sum(strange) >= least and sum(strange) > len(strange) / 2
