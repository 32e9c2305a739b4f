"""Numbers as people write them: 1,234.5, 1.234,5, (12), $3, 4.5% and 7 kg."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.datasets.user.cells import NOT_A_NUMBER, distinct_cells, fold_label, tidy
from gdcurve.errors import GdcurveError

_CURRENCY = r"(?:[a-z]{0,2}\$|[£¥\u20a0-\u20bf]|usd|eur|gbp|chf)"
_NUMBER = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<currency>{_CURRENCY}?) ?(?P<inner_sign>[-+(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>e[-+]?\d+)?"
    rf" ?(?P<unit>{_CURRENCY}|%|(?:°|[^\W\d_])(?:[^\W\d_]|/){{0,11}}[23]?|)(?P<close>[-)]?)"
)
_SYMBOL = re.compile(rf"{_CURRENCY}|%|")
_INFINITY = re.compile(r"[-+]?(?:inf|infinity|∞)")
_TYPOGRAPHIC = str.maketrans("\u2212\u2013\u2019", "--'")
# The digits that are valid under each decimal mark. Groups of two are India's lakhs.
_WRITTEN_WITH = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|(?:[,' ]\d{3})+))(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}
_OTHER_MARK = {".": ",", ",": "."}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
FEW_VALUES = 10  # up to this many, 3G and 4G, or 2 and 3+, are more likely levels than numbers


@dataclass(frozen=True)
class Numbers:
    values: Floats  # (rows,) NaN where the cell is missing or a word
    words: np.ndarray  # the positions of cells that are neither numbers nor missing
    distinct_words: int = 0
    doubt: str | None = None  # why the numbers cannot be trusted, if so


@dataclass(frozen=True, slots=True)
class _Written:
    text: str
    negative: bool
    digits: str
    exponent: str
    unit: str
    marks: str  # the decimal marks under which the digits are valid

    def value(self, mark: str) -> float:
        size = float(self.digits.translate(_TO_PLAIN[mark]) + self.exponent)
        return -size if self.negative else size


def parse_numbers(column: pd.Series, *, decimal: str | None = None) -> Floats:
    """A column that must hold numbers, with NaN where one is missing."""
    return checked(read_numbers(column, decimal), column)


def checked(numbers: Numbers, column: pd.Series, remedy: str = "") -> Floats:
    """The values, unless a word or a doubt stands in the way."""
    if len(numbers.words):
        first, others = numbers.words[0], len(numbers.words) - 1
        row = column.index[first]
        place = f"data row {row + 1}" if isinstance(row, int | np.integer) else f"row {row!r}"
        more = f" (and {others:,} more are not numbers)" if others else ""
        raise GdcurveError(
            f"Column {column.name!r} should hold numbers, but {place} has "
            f"{tidy(column.iloc[first])[:40]!r}{more}. Correct or empty such cells{remedy}."
        )
    if numbers.doubt:
        raise GdcurveError(f"Column {column.name!r} {numbers.doubt}{remedy}.")
    return numbers.values


def read_numbers(column: pd.Series, decimal: str | None) -> Numbers:
    """Read what can be read. `decimal` is the table's mark, for a column that shows none."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "iuf":
        return Numbers(column.to_numpy(np.float64, na_value=np.nan), np.empty(0, int))
    codes, cells = distinct_cells(column)
    values, is_word = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    written: dict[int, _Written] = {}
    for index, cell in enumerate(cells):
        if isinstance(cell, Real | Decimal) and not isinstance(cell, bool):
            values[index] = float(Decimal(cell) if isinstance(cell, int) else cell)  # no overflow
        elif parts := _split(cell):
            written[index] = parts
        elif _INFINITY.fullmatch(key := fold_label(cell)):
            values[index] = np.inf
        else:
            is_word[index] = key not in NOT_A_NUMBER
    if len(written) <= FEW_VALUES or len({parts.unit for parts in written.values()}) > FEW_VALUES:
        for index in [i for i, parts in written.items() if not _SYMBOL.fullmatch(parts.unit)]:
            is_word[index] = True
            del written[index]
    mark, doubt = _column_mark(list(written.values()), decimal)
    for index, parts in written.items():
        values[index] = parts.value(mark if mark in parts.marks else parts.marks)
    doubt = doubt or _mixed_units(written.values())
    return Numbers(values[codes], np.flatnonzero(is_word[codes]), int(is_word.sum()), doubt)


def decimal_mark(cells: Iterable[object]) -> str | None:
    """The mark that some cell proves, as 0.5 and 12,5 do and 1,234 does not."""
    proven = None
    for parts in filter(None, map(_split, cells)):
        if parts.marks == ".":
            return "."
        if parts.marks == ",":
            proven = ","
    return proven


def _split(cell: object) -> _Written | None:
    text = tidy(cell)
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHIC)
    match = _NUMBER.fullmatch(plain.lower())
    if not match:
        return None
    signs = match["sign"] + match["inner_sign"] + match["close"]
    marks = "".join(m for m, valid in _WRITTEN_WITH.items() if valid.fullmatch(match["digits"]))
    if not marks or signs not in ("", "+", "-", "()"):
        return None
    unit = match["currency"] + match["unit"]
    return _Written(
        text, signs in ("-", "()"), match["digits"], match["exponent"] or "", unit, marks
    )


def _column_mark(written: list[_Written], table_mark: str | None) -> tuple[str, str | None]:
    """The column's decimal mark, and the doubt about it if its cells allow two readings."""
    proof = {parts.marks: parts.text for parts in written if len(parts.marks) == 1}
    if len(proof) == 1:
        return next(iter(proof)), None
    unclear = [
        p for p in written if len(p.marks) == 2 and not _OTHER_MARK.keys().isdisjoint(p.digits)
    ]
    if not unclear:
        return ".", None
    example = unclear[0]
    used = "," if "," in example.digits else "."
    doubt = (
        f"has {example.text!r}, in which {used!r} could mark decimals or thousands. "
        "Save it with decimal points and no thousands separators"
    )
    if proof:
        return ".", doubt
    bare = [len(parts.digits) for parts in written if parts.digits.strip("0").isdigit()]
    if any(length > 3 for length in bare):  # thousands are not marked here
        return used, None
    if table_mark or not bare:  # with a mark in every value, a wrong reading only rescales
        return table_mark or ".", None
    if any(parts.digits.endswith("0") for parts in unclear):
        return _OTHER_MARK[used], None  # nobody writes 950 beside 1.200 for one and a fifth
    return ".", doubt if used == "," else None


def _mixed_units(written: Iterable[_Written]) -> str | None:
    examples = {parts.unit: parts.text for parts in written if parts.digits.strip("0.,")}
    if any(re.fullmatch(_CURRENCY, unit) for unit in examples):
        examples.pop("", None)  # 5 beside $5 is five dollars, but 5 beside 5% or 5k is unclear
    if len(examples) < 2:
        return None
    first, second, *_ = examples.values()
    return f"mixes units, as in {first!r} and {second!r}. Write its numbers in one unit"
