"""Numbers as people write them: 1,234.5, 1.234,5, (12), $3, 4.5% and 7 kg."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.user.cells import (
    NOT_A_NUMBER,
    cell_text,
    distinct_cells,
    fold_label,
    row_name,
)
from gdcurve.errors import GdcurveError

_CURRENCY = r"(?:[a-z]{0,2}\$|[£¥\u20a0-\u20bf]|usd|eur|gbp|chf)"
_NUMBER = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<currency>{_CURRENCY}?) ?(?P<inner_sign>[-+(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>(?:e[-+]?\d+)?)"
    rf" ?(?P<unit>{_CURRENCY}|%|(?:°|[^\W\d_])(?:[^\W\d_]|/){{0,11}}[23]?|)(?P<close>[-)]?)"
)
_NO_VALUE = NOT_A_NUMBER | {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity")}
_TYPOGRAPHIC = str.maketrans("\u2212\u2013\u2019", "--'")
# The digits that are valid under each decimal mark. Groups of two are India's lakhs.
_WRITTEN_WITH = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|(?:[,' ]\d{3})+))(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_NO_WORDS = pd.Series([], dtype=object)
FEW_VALUES = 10  # up to this many, 3G and 4G, or 2 and 3+, are more likely levels than numbers


class Written(NamedTuple):
    text: str
    number: str  # the sign, the digits and any exponent
    digits: str
    unit: str
    marks: str  # the decimal marks under which the digits are valid


class NumberFormat(NamedTuple):
    """How a column of the training rows writes its numbers."""

    decimal: str | None = None  # None if nothing showed it
    units: frozenset[str] = frozenset()

    def read(self, cells: pd.Series, decimal: str | None) -> Floats:
        """Later rows' numbers. `decimal` is their file's mark, if it is not the training file's."""
        return read_numbers(cells, None, self._replace(decimal=decimal or self.decimal)).checked()


class Numbers(NamedTuple):
    name: object  # of the column
    values: Floats  # (rows,) NaN where the cell is missing or a word
    words: pd.Series  # the cells that are neither numbers nor missing
    format: NumberFormat
    problem: str | None = None  # why the numbers cannot be trusted, if so
    coded: bool = False  # whether the letters after the digits make codes, as against units

    def checked(self, remedy: str = "") -> Floats:
        """The values. If a cell is a word or is ambiguous, an error that ends with `remedy`."""
        problem = self.problem
        if len(self.words):
            row, word = next(iter(self.words.items()))
            others = len(self.words) - 1
            more = f" (and {others:,} more are not numbers)" if others else ""
            problem = (
                f"should hold numbers, but {row_name(row)} has {cell_text(word)[:40]!r}{more}. "
            )
            problem += "Correct or empty such cells"
        if problem:
            raise GdcurveError(f"Column {self.name!r} {problem}{remedy}.")
        return self.values


def parse_numbers(column: pd.Series, decimal: str | None = None) -> Floats:
    """The column as floats, with NaN for a gap. A cell that is no number raises an error."""
    return read_numbers(column, decimal).checked()


def read_numbers(
    column: pd.Series, decimal: str | None, known: NumberFormat | None = None
) -> Numbers:
    """The cells that are numbers, and those that are not.

    `decimal` is the table's mark, for a column that shows none. Later rows are read in the `known`
    format of the training rows, unless their own cells prove another decimal mark.
    """
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "iuf":
        return Numbers(column.name, column.to_numpy(np.float64), _NO_WORDS, NumberFormat(decimal))
    codes, cells = distinct_cells(column)
    values, is_word = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    written: dict[int, Written] = {}
    for index, cell in enumerate(cells):
        if isinstance(cell, Real | Decimal) and not isinstance(cell, bool):
            values[index] = float(Decimal(cell) if isinstance(cell, int) else cell)  # no overflow
        elif parts := as_number(cell):
            written[index] = parts
        else:
            is_word[index] = fold_label(cell) not in _NO_VALUE
    coded = _are_codes(written, np.bincount(codes))
    units = {parts.unit for parts in written.values()}
    if known is not None:
        units = set(known.units)
    elif len(written) <= FEW_VALUES or len(units) > FEW_VALUES:
        units = set()
    for index, parts in list(written.items()):
        if parts.unit not in units and not re.fullmatch(f"{_CURRENCY}|%|", parts.unit):
            is_word[index] = True
            del written[index]
    mark, problem = _column_mark(written.values(), decimal, known.decimal if known else None)
    for index, parts in written.items():
        plain = _TO_PLAIN[mark if mark and mark in parts.marks else parts.marks[0]]
        values[index] = float(parts.number.translate(plain))
    problem = problem or _mixed_units(written.values())
    found = NumberFormat(mark, frozenset(units))
    return Numbers(column.name, values[codes], column[is_word[codes]], found, problem, coded)


def as_number(cell: object) -> Written | None:
    """The parts of a cell that is written as a number, or None for any other cell."""
    text = cell_text(cell)
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHIC)
    if not (match := _NUMBER.fullmatch(plain.lower())):
        return None
    signs = match["sign"] + match["inner_sign"] + match["close"]
    marks = "".join(m for m, valid in _WRITTEN_WITH.items() if valid.fullmatch(match["digits"]))
    if not marks or signs not in ("", "+", "-", "()"):
        return None
    sign = "-" if signs in ("-", "()") else ""
    number = sign + match["digits"] + match["exponent"]
    return Written(text, number, match["digits"], match["currency"] + match["unit"], marks)


def decimal_mark(cells: Iterable[object]) -> str | None:
    """The mark that some cell proves, as 0.5 and 12,5 do and 1,234 does not."""
    proven = {parts.marks for parts in map(as_number, set(map(cell_text, cells))) if parts}
    return next((mark for mark in ".," if mark in proven), None)


def _column_mark(
    written: Collection[Written], table_mark: str | None, training_mark: str | None
) -> tuple[str | None, str | None]:
    """The column's decimal mark, and a complaint if its cells allow two readings."""
    proven = {parts.marks for parts in written if len(parts.marks) == 1}
    unclear = [p for p in written if len(p.marks) == 2 and ("." in p.digits or "," in p.digits)]
    if len(proven) == 1 or not unclear:
        return max(proven, default=table_mark), None
    if training_mark and not proven:
        return training_mark, None
    used, other = ",." if "," in unclear[0].digits else ".,"
    bare = [len(parts.digits) for parts in written if parts.digits.strip("0").isdigit()]
    if not proven:
        if max(bare, default=0) > 3:  # thousands are not marked here
            return used, None
        if table_mark or not bare:  # with a mark in every value, a wrong reading only rescales
            return table_mark or ".", None
        if any(parts.digits.endswith("0") for parts in unclear):
            return other, None  # nobody writes 950 beside 1.200 for one and a fifth
        if used == ".":
            return used, None
    return ".", (
        f"has {unclear[0].text!r}, in which {used!r} could mark decimals or thousands. "
        "Save it with decimal points and no thousands separators"
    )


def _are_codes(written: dict[int, Written], counts: Ints) -> bool:
    """Whether digits with letters after them are codes, as against quantities with units.

    `counts` has the number of rows of each distinct cell, and `written` those that are number-like.
    """
    if not all(parts.number.isdigit() for parts in written.values()):
        return False
    # Codes such as 136A occur among plain ones. One alone may be a typo, and all may be amperes.
    lettered = [index for index, parts in written.items() if parts.unit == "a"]
    if 1 < counts[lettered].sum() < counts.sum() / 2:
        return True
    # 2001WON and 1987LOST have digits of one width, which quantities in two units do not.
    widths = {len(parts.digits) for parts in written.values()}
    endings = {parts.unit for parts in written.values() if parts.unit.isalpha()}
    return len(widths) == 1 and min(widths) >= 4 and len(endings) > 1


def _mixed_units(written: Iterable[Written]) -> str | None:
    examples = {parts.unit: parts.text for parts in written if parts.digits.strip("0.,")}
    if any(re.fullmatch(_CURRENCY, unit) for unit in examples):
        examples.pop("", None)  # 5 beside $5 is five dollars, but 5 beside 5% or 5k is unclear
    both = " and ".join(map(repr, list(examples.values())[:2]))
    return (
        f"mixes units, as in {both}. Write its numbers in one unit" if len(examples) > 1 else None
    )
