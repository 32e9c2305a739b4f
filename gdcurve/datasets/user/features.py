"""Learn how to encode each column of the training rows, and note what is odd in its cells."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.datasets.user import limits, suspects
from gdcurve.datasets.user.cells import Categories, Levels, cell_text, fold_label
from gdcurve.datasets.user.columns import CATEGORICAL, NUMERIC, TEXT, VECTOR, Column, read_column
from gdcurve.datasets.user.numbers import NumberFormat
from gdcurve.datasets.user.sheet import Sheet
from gdcurve.datasets.user.text import Tokenizer, Vocabulary
from gdcurve.datasets.user.vectors import element_names, read_vectors
from gdcurve.errors import GdcurveError
from gdcurve.settings.run import TableOptions

AS_FOUND = ""  # the role of a column that an option asks for without giving its kind
_EXTREME = 2.0**100  # far beyond this or its inverse, powers of a value overflow or vanish
_EXAMINED_CELLS = 50


@dataclass(frozen=True)
class NumberColumn:
    format: NumberFormat
    exponent: int  # the values are divided by 2 to this power

    def encode(self, cells: pd.Series, decimal: str | None) -> Floats:
        return _scaled(self.format.read(cells, decimal), self.exponent)


@dataclass(frozen=True)
class VectorColumn:
    length: int
    exponent: int  # the values are divided by 2 to this power

    def encode(self, cells: pd.Series, decimal: str | None) -> Floats:
        return _scaled(read_vectors(cells, self.length), self.exponent)


ColumnEncoder: TypeAlias = NumberColumn | VectorColumn | Categories | Vocabulary


def _exponent(values: Floats) -> int:
    """The power of two that brings extreme values near 1. It is 0 for ordinary values."""
    size = float(np.abs(values).max(initial=0, where=np.isfinite(values)))
    if size == 0 or 1 / _EXTREME < size < _EXTREME:
        return 0
    return int(np.frexp(size)[1])


def _scaled(values: Floats, exponent: int) -> Floats:
    """Dividing by a power of two rounds nothing."""
    return np.ldexp(values, -exponent) if exponent else values


class FeatureColumns:
    """The training rows' columns: an encoder and the encoded values of each that is a feature.

    `roles` holds what the options say of a column: its kind, AS_FOUND, or why it is left out.
    """

    def __init__(self, sheet: Sheet, roles: dict[str, str], options: TableOptions) -> None:
        self.encoders: dict[str, ColumnEncoder] = {}
        self.values: dict[str, Any] = {}  # numbers, level codes or a sparse matrix of words
        self.left_out: dict[str, str] = {}  # the reason for each
        self.notes: dict[str, list[str]] = defaultdict(list)  # the examples for each sentence
        self._sheet, self._options = sheet, options
        for name, cells in sheet.frame.items():
            column = self._decide(name, cells, roles.get(name))
            if column.kind == CATEGORICAL:
                self._add_levels(name, cells)
            elif column.tokenizer is not None:
                self._add_words(name, cells, column.tokenizer)
            elif column.values is None:
                self.left_out[name] = column.kind
            elif column.kind == VECTOR:
                self._add_vectors(name, column.values)
            else:
                self._add_numbers(name, cells, column.values, column.format)
        self._check_width()

    def _decide(self, name: str, cells: pd.Series, role: str | None) -> Column:
        sheet = self._sheet
        if role == TEXT:
            return Column(TEXT, tokenizer=Tokenizer.for_prose(cells))
        if role:
            return Column(role)
        if sheet.all_features and cells.dtype.kind in "iuf":
            return Column(NUMERIC, cells.to_numpy())  # a view, so that an array is copied once
        chosen = role == AS_FOUND or sheet.all_features
        return read_column(cells, name, sheet.likely_decimal, chosen=chosen)

    def _add_words(self, name: str, cells: pd.Series, tokenizer: Tokenizer) -> None:
        self.encoders[name], self.values[name] = Vocabulary.learn(cells, tokenizer)
        if tokenizer.by_character:
            note = (
                "In a script without spaces, so that each character is a word: {}. "
                "To use real words, put spaces between them first."
            )
            self.notes[note].append(name)

    def _add_vectors(self, name: str, values: Floats) -> None:
        length = values.shape[1]
        if taken := self._sheet.frame.columns.intersection(element_names(name, length)).tolist():
            raise GdcurveError(f"{taken[0]!r} also names a number in {name!r}. Rename that column.")
        exponent = _exponent(values)
        self.encoders[name] = VectorColumn(length, exponent)
        self.values[name] = _scaled(values, exponent)

    def _add_levels(self, name: str, cells: pd.Series) -> None:
        levels = Levels.of(cells, self._options.letter_case)
        if len(keys := levels.categories.keys) == 1:
            self.left_out[name] = "constant" if keys[0] else "empty"
            return
        self.encoders[name], self.values[name] = levels.categories, levels.codes
        if levels.merged:
            self.notes["Read {}."].append(f"{levels.merged[0]} in {name}")
        if levels.apart:
            self.notes["Kept apart: {}."].append(f"{', '.join(levels.apart[:3])} in {name}")

    def _add_numbers(
        self, name: str, cells: pd.Series, values: Floats, number_format: NumberFormat
    ) -> None:
        if cells.dtype.kind == "O":
            for cell, value in zip(cells[:_EXAMINED_CELLS], values, strict=False):
                if np.isfinite(value) and fold_label(cell) != fold_label(value):
                    self.notes["Read {}."].append(f"{cell_text(cell)!r} as {value:.12g} in {name}")
                    break
        if code := suspects.gap_code(values):
            note = "Far from the other numbers: {}. If that stands for a gap, empty those cells."
            self.notes[note].append(f"{code:.0f} in {name}")
        if not self._options.header and suspects.may_identify(values):
            self.notes["May be an identifier, and then belongs in --drop: column {}."].append(name)
        exponent = _exponent(values)
        self.encoders[name] = NumberColumn(number_format, exponent)
        self.values[name] = _scaled(values, exponent)

    def _check_width(self) -> None:
        numbers, levels = 0, {}
        for name, encoder in self.encoders.items():
            if isinstance(encoder, Categories):
                levels[name] = len(encoder.keys)
            elif not isinstance(encoder, Vocabulary):
                numbers += self.values[name][0].size
        remedy = "Choose fewer columns with --columns or --drop."
        if levels:
            remedy = f"Most are levels of {max(levels, key=levels.__getitem__)!r}. {remedy}"
        limits.check("dense features", numbers + sum(levels.values()), remedy)
