"""One fit that is ready for new rows: how to encode them, score them and decide."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import softmax

from gdcurve.arrays import Floats, Ints
from gdcurve.findings import Finding
from gdcurve.kernels.tally import TIE
from gdcurve.models.base import Linear
from gdcurve.models.fitted import Fitted, for_each_class
from gdcurve.reading.columns.numbers import Number
from gdcurve.reading.expectations import Expectations, Oddity
from gdcurve.reading.formats.sheet import Sheet
from gdcurve.reading.schema import Schema
from gdcurve.sampling.batch import Task
from gdcurve.sampling.columns import CELLS, slices
from gdcurve.sampling.features import Features
from gdcurve.scoring.decisions import FAIR, DecisionRule
from gdcurve.scoring.source import finite
from gdcurve.settings.protocol import FeatureMode

# Some new rows. Plain numbers need no encoding for a linear fit, whose weights can be unscaled.
Part: TypeAlias = Features | Floats | csr_array
WORD_COPIES = 4  # cutting texts into words takes about this many numbers for each word


@dataclass(frozen=True, eq=False)
class Trained:
    """It holds no training rows, unless the model is made of them."""

    schema: Schema
    expectations: Expectations
    mode: FeatureMode
    bins: int
    task: Task
    rule: DecisionRule
    classes: np.ndarray  # the labels' values, sorted; scores and the rule are in this order
    cells: tuple[object, ...]  # the same labels, as the training table wrote them
    for_decisions: Fitted  # the fit that a run measures
    for_probabilities: Fitted | None  # usually the same one; None if the model gives none

    def answer(
        self, sheet: Sheet, question: Callable[[Part], np.ndarray]
    ) -> tuple[np.ndarray, list[Finding]]:
        """A method's result for every row of a sheet that the schema opened, and any warnings."""
        answers, odd = [], Counter[Oddity]()
        for part, counts in self._parts(sheet):
            answers.append(question(part))
            odd.update(counts)
        warnings = self.expectations.findings(odd, len(sheet.frame), "new data")
        return np.concatenate(answers), warnings

    def scores(self, part: Part) -> Floats:
        """(rows, classes)"""
        return self._scores(self.for_decisions, part)

    def choices(self, part: Part) -> Ints:
        """Each row's predicted class. A tie goes to the rule's favourite, or else to the first."""
        [preferences] = self.rule.preferences(np.ascontiguousarray(self.scores(part).T)[None])
        tied = preferences >= preferences.max(axis=0) - TIE
        choices = tied.argmax(axis=0)
        if self.rule.favourite != FAIR:
            choices[tied[self.rule.favourite]] = self.rule.favourite
        return choices

    def probabilities(self, part: Part) -> Floats:
        """(rows, classes)"""
        assert self.for_probabilities is not None
        return softmax(self._scores(self.for_probabilities, part), axis=1)

    def weights(self) -> pd.DataFrame | None:
        """A linear fit's weights in the columns' own units, then its intercept; else None.

        There is a row for each feature and a column for each class. Two classes have one column,
        for the second's lead over the first.
        """
        fitted = self.for_decisions
        if not isinstance(fitted.fit, Linear):
            return None
        numbers, sparse, levels = self.schema.feature_names()
        if (cuts := fitted.transform.cuts) is not None:
            for name, edges in zip(numbers, cuts[0, :, 1:] * self._units[:, None], strict=True):
                bins = pairwise([-np.inf, *edges, np.inf])
                levels += [f"{name} in ({low:g}, {high:g}]" for low, high in bins]
            numbers = []
        names = [*numbers, *sparse, *levels, "(intercept)"]
        outputs = self.classes[-self.task.outputs :]
        return pd.DataFrame(np.vstack(self._unscaled(fitted)), names, outputs)

    def _parts(self, sheet: Sheet) -> Iterator[tuple[Part, Counter[Oddity]]]:
        """The sheet's rows, a working array's worth at a time, with their odd cells."""
        task, schema, count = self.task, self.schema, self.expectations.count
        fits = filter(None, (self.for_decisions, self.for_probabilities))
        is_linear = all(isinstance(each.fit, Linear) for each in fits) and not task.levels
        if is_linear and self._is_plain_matrix(sheet):
            assert sheet.sparse is not None and schema.storage is not None
            yield sheet.sparse, count(sheet.sparse[:, schema.storage.numeric].toarray(), {})
            return
        is_plain = is_linear and not task.sparse and self._are_plain_numbers(sheet.frame)
        names = [feature.name for feature in schema.numeric]
        cells = task.entries + WORD_COPIES * task.stored + task.classes
        for some in map(sheet.some_rows, slices(len(sheet.frame), cells)):
            if is_plain:
                numbers = some.frame[names].to_numpy(np.float64, na_value=np.nan)
                yield self._filled(numbers), count(numbers / self._units, {})
            else:
                rows = schema.read(some)
                table = schema.table(rows)
                features = Features(table, task.protocol, self.mode, self.bins)
                yield features, count(table.numeric, rows.values)

    def _are_plain_numbers(self, frame: pd.DataFrame) -> bool:
        """Whether every feature is a column of the frame that holds only numbers and gaps."""
        columns = self.schema.columns
        if not columns or columns.keys() != self.schema.columns_of(Number).keys() & set(frame):
            return False
        return all(dtype.kind in "iuf" for dtype in set(frame.dtypes[list(columns)]))

    def _scores(self, fitted: Fitted, part: Part) -> Floats:
        if isinstance(part, Features):
            return finite(fitted.scores(part, np.arange(len(part.table.labels))))
        weights, intercept = self._unscaled(fitted)
        if isinstance(part, csr_array):
            storage, by_column = self.schema.storage, np.zeros((part.shape[1], len(intercept)))
            assert storage is not None
            places = np.r_[storage.numeric, storage.positive]
            by_column[places] = weights[: len(places)]
            weights = by_column
        return for_each_class(part @ weights + intercept)

    def _filled(self, numbers: Floats) -> Floats:
        known, fill = np.isfinite(numbers), self.for_decisions.transform.maps[0, 0]
        return numbers if known.all() else np.where(known, numbers, fill * self._units)

    def _is_plain_matrix(self, sheet: Sheet) -> bool:
        """Whether the sheet is a sparse matrix that can be multiplied by the weights as it is.

        A negative entry would count as a word of its own, and a gap would have to be filled.
        """
        if sheet.sparse is None or self.schema.columns:
            return False
        entries, weights = sheet.sparse.data, sheet.sparse_width * self.task.outputs
        return weights <= CELLS and entries.min(initial=0) == 0 and np.isfinite(entries.sum())

    def _unscaled(self, fitted: Fitted) -> tuple[Floats, Floats]:
        """A linear fit's weights (features, outputs) and intercept, for the numbers as given."""
        assert isinstance(fitted.fit, Linear)
        [by_output], place = fitted.fit.weights, self.task.numeric
        weights, intercept = np.delete(by_output, place, axis=1).T, by_output[:, place]
        if not self.task.binned:
            _, shift, scale = fitted.transform.maps[0]
            intercept = intercept - (shift * scale) @ weights[: len(scale)]
            weights[: len(scale)] *= (scale / self._units)[:, None]
        return weights, intercept

    @cached_property
    def _units(self) -> Floats:
        """What the schema divides each numeric feature by. That is 1, but for extreme numbers."""
        columns = (self.schema.columns.get(feature.column) for feature in self.schema.numeric)
        return np.exp2([column.exponent if column else 0 for column in columns])
