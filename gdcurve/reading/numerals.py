"""Numbers as people write them: 1,234.5, 1.234,5, (12), $3, 4.5%, 7 kg and >20."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from gdcurve.reading.cells import cell_text

_CURRENCY = r"[a-z]{0,2}\$|[£¥\u20a0-\u20bf]|(?:usd|eur|gbp|chf)(?![a-z])"
_NUMERAL = re.compile(
    rf"(?P<bound>[<>≤≥~=]*) ?(?P<sign>[-+(]?) ?(?P<currency>{_CURRENCY}|) ?(?P<inner_sign>[-+(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]{0,400}\d)?\.?)(?P<exponent>(?:e[-+]?\d{1,4})?)"
    rf" ?(?P<unit>{_CURRENCY}|%|)(?P<words>(?:[^\d,;|]|(?<=m)[23]){{0,40}})"
)
_TYPOGRAPHIC = str.maketrans("\u2212\u2013\u2019", "--'")
# The digits that are valid under each decimal mark. Groups of two are India's lakhs.
_WRITTEN_WITH = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|(?:[,' ]\d{3})+))(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


class Numeral(NamedTuple):
    """A cell that holds a number, in its parts."""

    text: str
    negative: bool
    digits: str
    power: int  # of ten, from an exponent or a percent sign
    currency: str
    rest: str  # such as > or weeks
    marks: str  # the decimal marks under which the digits are valid

    @property
    def unclear_mark(self) -> str:
        """The point or comma that could mark decimals or thousands, as in 1,234. Else empty."""
        return "".join(mark for mark in ".," if mark in self.digits and self.marks == ".,")

    def value(self, decimal: str | None) -> float:
        """The number. `decimal` is the mark to assume if the digits allow either."""
        mark = decimal if decimal and decimal in self.marks else self.marks[0]
        size = float(f"{self.digits.translate(_TO_PLAIN[mark])}e{self.power}")
        return -size if self.negative else size


def as_numeral(cell: object) -> Numeral | None:
    """The parts of a cell that starts with a number and holds no other. Otherwise None."""
    text = cell_text(cell)
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHIC)
    if not (match := _NUMERAL.fullmatch(plain.lower())):
        return None
    signs, words = match["sign"] + match["inner_sign"], match["words"].strip()
    if words == "-" or (signs == "(" and words.endswith(")")):  # as accountants write a minus
        signs, words = signs + words[-1], words[:-1]
    marks = "".join(m for m, valid in _WRITTEN_WITH.items() if valid.fullmatch(match["digits"]))
    if not marks or signs not in ("", "+", "-", "()"):
        return None
    return Numeral(
        text=text,
        negative=signs in ("-", "()"),
        digits=match["digits"],
        power=int(match["exponent"][1:] or 0) - (2 if match["unit"] == "%" else 0),
        currency=match["currency"] + match["unit"].removeprefix("%"),
        rest=match["bound"] + words,
        marks=marks,
    )


def proven_marks(numerals: Iterable[Numeral | None]) -> set[str]:
    """The decimal marks that some of these prove, as 0.5 and 12,5 do and 1,234 does not."""
    return {numeral.marks for numeral in numerals if numeral} & set(".,")


def decimal_mark(cells: Iterable[object]) -> str | None:
    """The mark that these cells prove, if any. The point wins if they prove both."""
    return max(proven_marks(map(as_numeral, set(map(cell_text, cells)))), default=None)
