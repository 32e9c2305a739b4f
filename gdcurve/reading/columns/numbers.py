"""A column of numbers. A cell is its number, if it has one, and the rest, which is a category.

So >20 is 20 and ">", 3 weeks is 3 and "weeks", and F is a gap and "f". If the rest is the same in
every cell, as a unit is, it gives no feature.
"""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import GdcurveError
from gdcurve.reading.cells import NOT_A_NUMBER, cell_text, distinct_cells, fold_label, row_name
from gdcurve.reading.columns.base import Column, Values
from gdcurve.reading.columns.categories import TRUTH
from gdcurve.reading.numerals import Numeral, as_numeral, proven_marks

_EXTREME = 2.0**100  # far beyond this or its inverse, powers of a value overflow or vanish
_NINES = [sign * (10**digits - 1) for sign in (-1, 1) for digits in range(2, 9)]


@dataclass(frozen=True)
class Number(Column):
    decimal: str | None = None  # the decimal mark
    marks: str = ""  # those of the point and the comma that the training cells use, in any role
    currency: str | None = None  # the commonest sign, which is no part of the rest
    rests: tuple[str, ...] = ("",)  # in order of first appearance
    is_binary: bool = False  # all are 0 or 1, so that a later True or yes is 1
    exponent: int = 0

    @classmethod
    def learn(cls, cells: pd.Series, decimal: str | None = None) -> tuple[Self, Values]:
        """`decimal` is the table's mark, for a column that shows none."""
        if cells.dtype.kind in "iuf":
            numbers = _floats(cells)
            has_fractions = cells.dtype.kind == "f" and (np.floor(numbers) < numbers).any()
            column = cls(decimal, (decimal or ".") if has_fractions else "")
            values = Values(numbers, [numbers])
        else:
            rows, distinct = distinct_cells(cells)
            numerals = list(map(as_numeral, distinct))
            column = cls._of_numerals(cells.name, list(filter(None, numerals)), decimal)
            numbers, rests = column._parts(distinct, numerals, column.decimal)
            column = replace(column, rests=tuple(dict.fromkeys(r for r in rests if r is not None)))
            codes = column._codes(rests)[rows]
            values = replace(
                column._values(numbers[rows], codes),
                unseen=int(np.count_nonzero(np.bincount(codes) == 1)),
                notes=column._notes(cells.name, distinct, numbers, rests),
            )
        [numbers] = values.numbers
        low, high = span_of(numbers)
        column = replace(column, is_binary=(low, high) == (0, 1) and not column.marks)
        if code := _gap_code(numbers, low, high):
            note = "Far from the other numbers: {}. If that stands for a gap, empty those cells."
            values = replace(values, notes=[*values.notes, (note, f"{code:.0f} in {cells.name}")])
        if exponent := exponent_for(low, high):
            values = replace(values, numbers=[np.ldexp(numbers, -exponent)])
        return replace(column, exponent=exponent), values

    def read(self, cells: pd.Series) -> Values:
        if cells.dtype.kind in "iuf":
            numbers = _floats(cells)
            values = Values(numbers, [numbers])
            if len(self.rests) > 1:
                values = self._values(numbers, self._codes(["", None])[1 * np.isnan(numbers)])
        else:
            rows, distinct = distinct_cells(cells)
            numerals = list(map(as_numeral, distinct))
            written = [n for cell, n in zip(distinct, numerals, strict=True) if type(cell) is str]
            numbers, rests = self._parts(distinct, numerals, self._later_mark(cells.name, written))
            values = self._values(numbers[rows], self._codes(rests)[rows])
        if self.exponent:  # dividing by a power of two rounds nothing
            values = replace(values, numbers=[np.ldexp(values.numbers[0], -self.exponent)])
        return values

    def number_names(self, name: str) -> list[str]:
        return [name]

    def level_names(self, name: str) -> dict[str, tuple[str, ...]]:
        return {f"{name} (rest)": self.rests} if len(self.rests) > 1 else {}

    @classmethod
    def _of_numerals(cls, name: object, numerals: list[Numeral], decimal: str | None) -> Self:
        marks = "".join(m for m in ".," if any(m in numeral.digits for numeral in numerals))
        signs = Counter(numeral.currency for numeral in numerals if numeral.currency)
        currency = max(sorted(signs), key=signs.__getitem__, default=None)
        return cls(_training_mark(name, numerals, decimal), marks, currency)

    def _later_mark(self, name: object, numerals: list[Numeral | None]) -> str | None:
        """The decimal mark for later cells such as 1,234, which could be read in two ways.

        A point or a comma means what it meant in the training cells. If they had none, the other
        later cells must show it. They never overrule the training cells, so that one more row
        cannot change how another is read.
        """
        marks = proven_marks(numerals)
        unclear = {n.unclear_mark: n for n in numerals if n and n.unclear_mark}
        if unclear.keys() & set(self.marks):
            marks.add(self.decimal or ".")
        if unclear and len(marks) != 1:
            raise _in_doubt(name, next(iter(unclear.values())))
        return max(marks, default=None)

    def _parts(
        self, cells: list[object], numerals: list[Numeral | None], decimal: str | None
    ) -> tuple[Floats, list[str | None]]:
        """Each cell's number and its rest. The rest of a gap is None."""
        numbers = np.full(len(cells), np.nan)
        rests: list[str | None] = []
        for index, (cell, numeral) in enumerate(zip(cells, numerals, strict=True)):
            if numeral:
                numbers[index] = numeral.value(decimal if isinstance(cell, str) else ".")
                is_usual = self.currency in (None, numeral.currency)
                rests.append(numeral.rest if is_usual else numeral.currency + numeral.rest)
            elif (word := fold_label(cell)) in TRUTH and self.is_binary:
                numbers[index] = TRUTH[word]
                rests.append("")
            else:
                rests.append(None if word in NOT_A_NUMBER else word)
        return numbers, rests

    def _codes(self, rests: list[str | None]) -> Ints:
        """A gap, and a number with no rest, count as the first level unless '' is one."""
        code_of: dict[str | None, int] = {rest: code for code, rest in enumerate(self.rests)}
        code_of[None] = code_of.get("", 0)
        code_of.setdefault("", 0 if len(self.rests) == 1 else len(self.rests))
        return np.array([code_of.get(rest, len(self.rests)) for rest in rests], np.int32)

    def _values(self, numbers: Floats, codes: Ints) -> Values:
        unseen = int(np.count_nonzero(codes == len(self.rests)))
        return Values(numbers, [numbers], [codes] if len(self.rests) > 1 else [], unseen=unseen)

    def _notes(
        self, name: object, cells: list[object], numbers: Floats, rests: list[str | None]
    ) -> list[tuple[str, str]]:
        """An example of a cell that is more than a plain number."""
        for cell, number, rest in zip(cells, numbers, rests, strict=True):
            if len(self.rests) > 1 and rest:
                note = "Read as a number, and a category for the rest of the cell: {}."
                return [(note, f"{name} (such as {cell_text(cell)[:40]!r})")]
            if len(self.rests) == 1 and rest is not None and not _spells(cell, number):
                return [("Read {}.", f"{cell_text(cell)!r} as {number:.12g} in {name}")]
        return []


def only_numbers(cells: pd.Series, column: Number) -> Floats:
    """The cells' numbers, where a category for the rest would be of no use, as in a target."""
    values = replace(column, rests=("",), exponent=0).read(cells)
    [numbers] = values.numbers
    for row in np.flatnonzero(np.isnan(numbers)) if values.unseen else ():
        if fold_label(cell := cells.iloc[row]) not in NOT_A_NUMBER:
            raise GdcurveError(
                f"Column {cells.name!r} should hold numbers, but {row_name(cells.index[row])} has "
                f"{cell_text(cell)[:40]!r}. Correct or empty such cells."
            )
    if len(column.rests) > 1:
        first, second = (repr(rest or "none") for rest in column.rests[:2])
        raise GdcurveError(
            f"Column {cells.name!r} mixes units, such as {first} and {second}. "
            "Write its numbers in one unit."
        )
    return numbers


def span_of(numbers: Floats) -> tuple[float, float]:
    """The least and the greatest finite number, or NaN for both if there is none."""
    low, high = np.fmin.reduce(numbers, None), np.fmax.reduce(numbers, None)
    if np.isinf(low) or np.isinf(high):
        return span_of(np.where(np.isinf(numbers), np.nan, numbers))
    return float(low), float(high)


def exponent_for(low: float, high: float) -> int:
    """The power of two that brings extreme numbers near 1. It is 0 for ordinary ones."""
    size = max(-low, high)
    return int(np.frexp(size)[1]) if size >= _EXTREME or size <= 1 / _EXTREME else 0


def _floats(cells: pd.Series) -> Floats:
    return cells.to_numpy(np.float64, na_value=np.nan)


def _spells(cell: object, number: float) -> bool:
    """Whether Python would read the cell as this number."""
    with suppress(ValueError):
        return float(str(cell)) == number
    return False


def _training_mark(name: object, numerals: Collection[Numeral], table: str | None) -> str | None:
    """The column's decimal mark. It raises an error if the cells allow two readings."""
    proven, unclear = proven_marks(numerals), [n for n in numerals if n.unclear_mark]
    if len(proven) == 1 or not unclear:
        return max(proven, default=table)
    used = unclear[0].unclear_mark
    bare = [numeral.digits for numeral in numerals if numeral.digits.strip("0").isdigit()]
    if not proven:
        if any(len(digits) > 3 for digits in bare):  # thousands are not marked here
            return used
        if table or not bare:  # with a mark in every value, a wrong reading only rescales
            return table or "."
        if any(numeral.digits.endswith("0") for numeral in unclear):
            return ".,".replace(used, "")  # nobody writes 950 beside 1.200 for one and a fifth
        if used == ".":
            return used
    raise _in_doubt(name, unclear[0])


def _in_doubt(name: object, numeral: Numeral) -> GdcurveError:
    return GdcurveError(
        f"Column {name!r} has {numeral.text!r}, in which {numeral.unclear_mark!r} could mark "
        "decimals or thousands. Save it with commas between the columns, with decimal points, and "
        "with no thousands separators."
    )


def _gap_code(numbers: Floats, low: float, high: float) -> float | None:
    """A number such as -999 that is further from all the others than they are from each other."""
    for end in {low, high}.intersection(_NINES):
        others = numbers[np.isfinite(numbers) & (numbers != end)]
        if len(others) and np.abs(others - end).min() > np.ptp(others) > 0:
            return end
    return None
