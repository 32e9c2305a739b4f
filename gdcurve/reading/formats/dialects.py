"""The separator and quotes of delimited text: those under which `csv` reads the best table."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gdcurve.reading.formats.header import COMPARED, names_in
from gdcurve.reading.numerals import as_numeral

# What a wrong dialect leaves in a cell: a quote at an end or after a backslash, or a separator.
# A comma does not count as a separator before a space, or in a number.
_LEFT_OVER = re.compile(r"""^["']|["']$|\\["']|[;\t|]|,(?! )""")

Dialect = dict[str, Any]


def choose_dialect(opening: list[str], names: Sequence[str]) -> Dialect:
    """The `csv` options that best read a file's first lines.

    If some separators make one of the header's `names` a cell of its own, only those are tried.
    """
    lines = [line for line in opening if not line.startswith("#")] or opening
    splits = (
        (index, found)
        for separators in ("\t;|,", " ")
        for index, line in enumerate(lines)
        if (found := [s for s in separators if s in line and names_in(line.split(s), names)])
    )
    at, separators = next(splits, (0, list("\t;|, ")))
    sample = lines[at:][:COMPARED]
    candidates = (dialect for s in separators for dialect in _candidates(s, lines))
    return max(candidates, key=lambda dialect: _merit(sample, dialect))


def split_rows(lines: Iterable[str], dialect: Dialect, *, strict: bool = False) -> Any:
    """A `csv.reader` of these lines."""
    spaced = dialect["delimiter"] == " "
    return csv.reader(
        (f"{x.strip()}\n" for x in lines) if spaced else lines, strict=strict, **dialect
    )


def _candidates(separator: str, lines: list[str]) -> Iterator[Dialect]:
    """The dialects to try with this separator. The usual quoting comes first, so it wins a tie."""
    text = "\n" + "".join(lines)
    # Skipping spaces slows pandas by a fifth.
    spaced = separator == " " or f"{separator} " in text or "\n " in text
    plain = {"delimiter": separator, "skipinitialspace": spaced}
    single = any(f"{before}'" in text for before in ("\n", separator, f"{separator} "))
    for quote in ['"', "'"] if single else ['"']:
        yield plain | {"quotechar": quote}
        if f"\\{quote}" in text or f"\\{separator}" in text:
            yield plain | {"quotechar": quote, "escapechar": "\\"}


def _merit(sample: list[str], dialect: Dialect) -> float:
    """The share of rows that have the commonest width, times the share of their cells that are
    clean. Rows of one cell, and rows with a misplaced quote, count against it."""
    reader, rows = split_rows(sample, dialect, strict=True), []
    while reader.line_num < len(sample):
        try:
            rows.append(next(reader))
        except csv.Error:
            rows.append([""])
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    cells = [cell for row in rows if len(row) == width for cell in row[:COMPARED]]
    clean = sum(not _LEFT_OVER.search(cell) or bool(as_numeral(cell)) for cell in cells)
    return count / len(rows) * (1 + clean) / (1 + len(cells))
