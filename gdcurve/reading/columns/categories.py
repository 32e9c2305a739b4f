"""A column of categories, whose levels may be spelt in several ways."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Literal, Self

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints
from gdcurve.reading.cells import MISSING, cell_text, distinct_cells, fold_label
from gdcurve.reading.columns.base import Column, Values
from gdcurve.reading.numerals import as_numeral

TRUTH = dict.fromkeys(("1", "true", "t", "yes", "y"), 1)
TRUTH |= dict.fromkeys(("0", "false", "f", "no", "n"), 0)
_SPELT_GAPS = MISSING | {"na", "none"}  # R writes a gap as NA, and pandas reads both as one
_TRAILING_ZEROS = re.compile(r"^(-?\d+[.,]\d(?:\d*[1-9])?)0*$")
# No word is written Aa or hId, so these are codes, such as genotypes, in which case matters.
_CASED_CODE = re.compile(r"(?:([A-Z])(?=[a-z])(?i:\1))+|[A-Za-z]?[a-z][A-Z][A-Za-z]?")

# Which spellings are one level. `ignore` and `keep` say whether letter case counts. `declared`
# levels differ in more than their spaces, and `exact` ones in anything.
Spelling = Literal["ignore", "keep", "declared", "exact"]


@dataclass(frozen=True)
class Category(Column):
    levels: tuple[str, ...]  # in order of first appearance; a gap is the level ''
    spelling: Spelling = "ignore"

    @classmethod
    def learn(cls, cells: pd.Series, spelling: Spelling | None = None) -> tuple[Self, Values]:
        rows, distinct = distinct_cells(cells)
        names = list(map(cell_text, distinct))
        if isinstance(cells.dtype, pd.CategoricalDtype) and spelling in (None, "keep"):
            spelling = "declared"
        rule = cls((), spelling or ("keep" if _has_cased_codes(names) else "ignore"))
        level_of_cell, levels = pd.factorize(np.array(list(map(rule.level, distinct)), object))
        codes, order = pd.factorize(level_of_cell[rows])
        column = replace(rule, levels=tuple(levels[order]))

        first_names = np.array(names, object)[np.unique(level_of_cell, return_index=True)[1]]
        notes = [
            ("Read {}.", f"{name!r} as {first_names[level]!r} in {cells.name}")
            for name, level in zip(names, level_of_cell, strict=True)
            if levels[level] and name != first_names[level]
        ][:1]
        if rule.spelling in ("ignore", "keep") and (alike := _lookalikes(column.levels)):
            notes.append(("Kept apart: {}.", f"{', '.join(map(repr, alike[:4]))} in {cells.name}"))
        codes = codes.astype(np.int32)
        once = int(np.count_nonzero(np.bincount(codes) == 1))
        keys = _keys(cells, levels[order], codes)
        return column, Values(keys, codes=[codes], unseen=once, notes=notes)

    def read(self, cells: pd.Series) -> Values:
        rows, distinct = distinct_cells(cells)
        codes = np.array(list(map(self._code, distinct)), np.int32)
        is_new = codes == len(self.levels)
        levels = np.array([*self.levels, ""], object)[codes]
        levels[is_new] = [self.level(cell) for cell in compress(distinct, is_new)]
        unseen = int(np.count_nonzero((is_new & (levels != ""))[rows]))
        return Values(_keys(cells, levels, rows), codes=[codes[rows]], unseen=unseen)

    def level_names(self, name: str) -> dict[str, tuple[str, ...]]:
        return {name: self.levels}

    def level(self, cell: object) -> str:
        """The level that a cell spells."""
        if self.spelling == "exact" and isinstance(cell, str):
            return repr(cell)
        if self.spelling in ("exact", "declared"):
            return cell_text(cell)
        level = fold_label(cell, keep_case=self.spelling == "keep")
        return "" if level.lower() in MISSING else level

    def codes(self, cells: pd.Series) -> Ints:
        """Each cell's index into `levels`, or `len(levels)` for a level that is new."""
        return self.read(cells).codes[0]

    def _code(self, cell: object) -> int:
        """A cell that spells no level gets the one that plainly means the same, if one does."""
        code = self._by_spelling.get(self.level(cell))
        return self._by_meaning.get(self._meaning(cell), len(self.levels)) if code is None else code

    @cached_property
    def _by_spelling(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def _by_meaning(self) -> dict[object, int]:
        meanings = list(map(self._meaning, self.levels))
        counts = Counter(meanings)
        unique = {meaning: code for code, meaning in enumerate(meanings) if counts[meaning] == 1}
        return unique | ({"": self.levels.index("")} if "" in self.levels else {})

    @cached_property
    def _is_true_or_false(self) -> bool:
        return set(map(fold_label, self.levels)) <= TRUTH.keys() | _SPELT_GAPS

    def _meaning(self, cell: object) -> object:
        """A value that is equal for NA and a blank, for True and yes, and for 45% and 0.45."""
        text = fold_label(cell, keep_case=self.spelling == "keep")
        if text.lower() in _SPELT_GAPS:
            return ""
        if self._is_true_or_false:
            return TRUTH.get(text.lower(), text)
        numeral = as_numeral(text)
        if numeral and not (numeral.rest or numeral.unclear_mark or text.isdigit()):
            return fold_label(numeral.value(None))
        return text


def _keys(cells: pd.Series, levels: np.ndarray, rows: Ints) -> pd.Categorical:
    """Each row's level, or null for a gap. `rows` are indices into `levels`."""
    if getattr(cells.dtype, "ordered", False):  # its own order may be that of time
        return cells.array
    codes, names = pd.factorize(pd.Series(levels).replace(["", "na", "NA"], None))
    return pd.Categorical.from_codes(codes[rows], pd.Index(names, object))


def _lookalikes(levels: tuple[str, ...]) -> list[str]:
    """The levels that differ from another only in case, or in zeros after a decimal fraction."""
    plain = [_TRAILING_ZEROS.sub(r"\1", level.lower()) for level in levels]
    counts = Counter(plain)
    return [level for level, own in zip(levels, plain, strict=True) if counts[own] > 1]


def _has_cased_codes(names: list[str]) -> bool:
    """Whether ignoring case would merge codes such as Aa and AA."""
    if not any(map(_CASED_CODE.fullmatch, names)):
        return False
    collides = pd.Index(map(fold_label, names)).duplicated(keep=False)
    return any(map(_CASED_CODE.fullmatch, np.array(names, object)[collides]))
