"""The columns that are learnt from, as numbers, level codes and words, and notes on their cells."""

from collections import defaultdict

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.user import limits, suspects
from gdcurve.datasets.user.cells import Levels, fold_label, tidy
from gdcurve.datasets.user.columns import CATEGORICAL, FREE_TEXT, NUMERIC, TEXT, read_column
from gdcurve.datasets.user.numbers import parse_numbers
from gdcurve.datasets.user.report import some
from gdcurve.datasets.user.sheet import Sheet, joined
from gdcurve.errors import GdcurveError
from gdcurve.settings.run import TableOptions

_EXTREME = 2.0**100  # far beyond this or its inverse, powers of a value overflow or vanish
_EXAMINED_CELLS = 50


class FeatureColumns:
    """`sheets` are the training rows, which decide each column's kind, and any test rows.
    `told` is what options say of a column: its kind, why it is left out, or '' for "use it"."""

    def __init__(self, sheets: list[Sheet], told: dict[str, str], options: TableOptions) -> None:
        self.numeric: dict[str, Floats] = {}
        self.levels: dict[str, Ints] = {}
        self._notes: dict[str, list[str]] = defaultdict(list)  # the examples for each sentence
        self._sheets, self._options, training = sheets, options, sheets[0]
        kinds = {name: self._add(name, cells, told) for name, cells in training.frame.items()}
        if not {NUMERIC, CATEGORICAL, TEXT} & set(kinds.values()) and training.sparse is None:
            kinds |= {name: TEXT for name, kind in kinds.items() if kind == FREE_TEXT}
        self.texts = {name: joined(sheets, name) for name, kind in kinds.items() if kind == TEXT}
        self.left_out = {n: k for n, k in kinds.items() if k not in (NUMERIC, CATEGORICAL, TEXT)}
        for name in (name for name, kind in self.left_out.items() if kind == FREE_TEXT):
            self._notes["To learn from the words in {}, use --text."].append(name)
        counts = {name: int(codes.max()) + 1 for name, codes in self.levels.items()}
        widest = f"Most are levels of {max(counts, key=counts.__getitem__)!r}. " if counts else ""
        remedy = f"{widest}Choose fewer columns with --columns or --drop."
        limits.check("dense features", len(self.numeric) + sum(counts.values()), remedy)

    def remarks(self) -> list[str]:
        return [note.format(some(examples, 3)) for note, examples in self._notes.items()]

    def _add(self, name: str, cells: pd.Series, told: dict[str, str]) -> str:
        sheet, kind, values = self._sheets[0], told.get(name), None
        if not kind and sheet.all_features and cells.dtype.kind in "iuf":
            kind, values = NUMERIC, cells.to_numpy()  # a view, so that an array is copied once
        elif not kind:
            chosen = name in told or sheet.all_features
            kind, values = read_column(cells, name, sheet.decimal, chosen=chosen)
        if values is not None:
            self._add_numbers(name, cells, values)
        return self._add_levels(name, cells) if kind == CATEGORICAL else kind

    def _add_levels(self, name: str, cells: pd.Series) -> str:
        levels = Levels.of(joined(self._sheets, name, needed=False), self._options.letter_case)
        if not np.ptp(levels.codes[: len(cells)]):
            return "constant" if levels.keys[levels.codes[0]] else "empty"
        for test in self._sheets[1:]:
            test.column(name)
        self.levels[name] = levels.codes
        if levels.merged:
            self._notes["Read {}."].append(f"{levels.merged[0]} in {name}")
        if levels.apart:
            self._notes["Kept apart: {}."].append(f"{', '.join(levels.apart[:3])} in {name}")
        return CATEGORICAL

    def _add_numbers(self, name: str, cells: pd.Series, values: Floats) -> None:
        for test in self._sheets[1:]:
            column = test.column(name)
            try:
                values = np.r_[values, parse_numbers(column, test.decimal)]
            except GdcurveError as error:
                raise GdcurveError(f"In the test set: {error}") from None
        pairs = (
            zip(cells[:_EXAMINED_CELLS], values, strict=False) if cells.dtype.kind == "O" else ()
        )
        for cell, value in pairs:
            if np.isfinite(value) and fold_label(cell) != fold_label(value):
                self._notes["Read {}."].append(f"{tidy(cell)!r} as {value:.12g} in {name}")
                break
        if code := suspects.gap_code(values):
            note = "Far from the other numbers: {}. If that stands for a gap, empty those cells."
            self._notes[note].append(f"{code:.0f} in {name}")
        if not self._options.header and suspects.may_identify(values):
            self._notes["May be an identifier, and then belongs in --drop: column {}."].append(name)
        size = float(np.abs(values[np.isfinite(values)]).max(initial=0))
        if size and not 1 / _EXTREME < size < _EXTREME:
            values = np.ldexp(values, -np.frexp(size)[1])  # which rounds nothing
            self._notes["Too large or small to square, and so rescaled: {}."].append(name)
        self.numeric[name] = values
