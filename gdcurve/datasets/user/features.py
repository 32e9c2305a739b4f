"""The columns that are learnt from, as numbers, level codes and words, and notes on their cells."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Floats
from gdcurve.datasets.user import limits, suspects
from gdcurve.datasets.user.cells import Levels, fold_label, tidy
from gdcurve.datasets.user.columns import (
    CATEGORICAL,
    FEATURE_KINDS,
    NUMERIC,
    TEXT,
    VECTOR,
    Column,
    read_column,
)
from gdcurve.datasets.user.numbers import parse_numbers
from gdcurve.datasets.user.sheet import Sheet, joined
from gdcurve.datasets.user.text import Tokenizer
from gdcurve.datasets.user.vectors import element_names, read_vectors
from gdcurve.errors import GdcurveError
from gdcurve.settings.run import TableOptions

_EXTREME = 2.0**100  # far beyond this or its inverse, powers of a value overflow or vanish
_EXAMINED_CELLS = 50


class FeatureColumns:
    """`sheets` are the training rows, which decide each column's kind, and any test rows.
    `told` is what options say of a column: its kind, why it is left out, or '' for "use it"."""

    def __init__(self, sheets: list[Sheet], told: dict[str, str], options: TableOptions) -> None:
        self.numeric: dict[str, Floats] = {}
        self.vectors: dict[str, int] = {}  # their lengths; the numbers are in `numeric`
        self.levels: dict[str, Levels] = {}
        self.tokenizers: dict[str, Tokenizer] = {}
        self.words: dict[str, csr_array] = {}
        self.notes: dict[str, list[str]] = defaultdict(list)  # the examples for each sentence
        self._sheets, self._options = sheets, options
        kinds = {
            name: self._add(name, cells, self._decide(name, cells, told))
            for name, cells in sheets[0].frame.items()
        }
        self.left_out = {name: kind for name, kind in kinds.items() if kind not in FEATURE_KINDS}
        counts = {name: len(levels.keys) for name, levels in self.levels.items()}
        widest = f"Most are levels of {max(counts, key=counts.__getitem__)!r}. " if counts else ""
        remedy = f"{widest}Choose fewer columns with --columns or --drop."
        limits.check("dense features", len(self.numeric) + sum(counts.values()), remedy)

    def _decide(self, name: str, cells: pd.Series, told: dict[str, str]) -> Column:
        """How to read a column, from its training rows alone."""
        sheet = self._sheets[0]
        if told.get(name) == TEXT:
            return Column(TEXT, tokenizer=Tokenizer.for_prose(cells))
        if told.get(name):
            return Column(told[name])
        if sheet.all_features and cells.dtype.kind in "iuf":
            return Column(NUMERIC, cells.to_numpy())  # a view, so that an array is copied once
        return read_column(cells, name, sheet.decimal, chosen=name in told or sheet.all_features)

    def _add(self, name: str, cells: pd.Series, column: Column) -> str:
        """Read the training and test rows as was decided, and give the column's final kind."""
        if column.kind == CATEGORICAL:
            return self._add_levels(name, cells)
        if column.tokenizer is not None:
            self._add_words(name, column.tokenizer)
        elif column.values is not None and column.kind == VECTOR:
            self._add_vectors(name, column.values)
        elif column.values is not None:
            self._add_numbers(name, cells, column.values)
        return column.kind

    def _add_words(self, name: str, tokenizer: Tokenizer) -> None:
        self.tokenizers[name] = tokenizer
        self.words[name] = tokenizer.word_presence(joined(self._sheets, name))
        if tokenizer.by_character:
            note = (
                "In a script without spaces, so that each character is a word: {}. "
                "To use real words, put spaces between them first."
            )
            self.notes[note].append(name)

    def _add_vectors(self, name: str, values: Floats) -> None:
        length = self.vectors[name] = values.shape[1]
        values = self._with_test_rows(name, values, lambda cells, _: read_vectors(cells, length))
        names = element_names(name, length)
        if taken := self._sheets[0].frame.columns.intersection(names).tolist():
            raise GdcurveError(f"{taken[0]!r} also names a number in {name!r}. Rename that column.")
        self.numeric.update(zip(names, self._rescaled(name, values).T, strict=True))

    def _add_levels(self, name: str, cells: pd.Series) -> str:
        levels = Levels.of(joined(self._sheets, name, needed=False), self._options.letter_case)
        if not np.ptp(levels.codes[: len(cells)]):
            return "constant" if levels.keys[levels.codes[0]] else "empty"
        for test in self._sheets[1:]:
            test.column(name)
        self.levels[name] = levels
        if levels.merged:
            self.notes["Read {}."].append(f"{levels.merged[0]} in {name}")
        if levels.apart:
            self.notes["Kept apart: {}."].append(f"{', '.join(levels.apart[:3])} in {name}")
        return CATEGORICAL

    def _add_numbers(self, name: str, cells: pd.Series, values: Floats) -> None:
        values = self._with_test_rows(name, values, parse_numbers)
        pairs = (
            zip(cells[:_EXAMINED_CELLS], values, strict=False) if cells.dtype.kind == "O" else ()
        )
        for cell, value in pairs:
            if np.isfinite(value) and fold_label(cell) != fold_label(value):
                self.notes["Read {}."].append(f"{tidy(cell)!r} as {value:.12g} in {name}")
                break
        if code := suspects.gap_code(values):
            note = "Far from the other numbers: {}. If that stands for a gap, empty those cells."
            self.notes[note].append(f"{code:.0f} in {name}")
        if not self._options.header and suspects.may_identify(values):
            self.notes["May be an identifier, and then belongs in --drop: column {}."].append(name)
        self.numeric[name] = self._rescaled(name, values)

    def _with_test_rows(
        self, name: str, values: Floats, parse: Callable[[pd.Series, str | None], Floats]
    ) -> Floats:
        for test in self._sheets[1:]:
            column = test.column(name)
            try:
                values = np.concatenate([values, parse(column, test.decimal)])
            except GdcurveError as error:
                raise GdcurveError(f"In the test set: {error}") from None
        return values

    def _rescaled(self, name: str, values: Floats) -> Floats:
        size = float(np.abs(values).max(initial=0, where=np.isfinite(values)))
        if size and not 1 / _EXTREME < size < _EXTREME:
            values = np.ldexp(values, -np.frexp(size)[1])  # which rounds nothing
            self.notes["Too large or small to square, and so rescaled: {}."].append(name)
        return values
