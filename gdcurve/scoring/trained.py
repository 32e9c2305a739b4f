"""One fit that is ready for new rows: how to encode them, score them and decide."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import softmax

from gdcurve.arrays import Floats, Ints
from gdcurve.findings import Finding
from gdcurve.kernels.tally import TIE
from gdcurve.models.base import Linear
from gdcurve.models.fitted import Fitted
from gdcurve.reading.expectations import Expectations, Oddity
from gdcurve.reading.formats.sheet import Sheet
from gdcurve.reading.schema import Schema
from gdcurve.sampling.batch import Task
from gdcurve.sampling.columns import slices
from gdcurve.sampling.features import Features
from gdcurve.scoring.decisions import FAIR, DecisionRule
from gdcurve.scoring.source import finite
from gdcurve.settings.protocol import FeatureMode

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
        self, sheet: Sheet, question: Callable[[Features], np.ndarray]
    ) -> tuple[np.ndarray, list[Finding]]:
        """A method's result for every row of a sheet that the schema opened, and any findings."""
        task, answers, odd = self.task, [], Counter[Oddity]()
        cells = task.entries + WORD_COPIES * task.stored + task.classes
        for some in slices(len(sheet.frame), cells):  # a working array's worth at a time
            rows = self.schema.read(sheet.some_rows(some))
            table = self.schema.table(rows)
            answers.append(question(Features(table, task.protocol, self.mode, self.bins)))
            odd.update(self.expectations.count(table.numeric, rows.values))
        findings = self.expectations.findings(odd, len(sheet.frame), "new data")
        return np.concatenate(answers), findings

    def scores(self, part: Features) -> Floats:
        """(rows, classes)"""
        return self._scores(self.for_decisions, part)

    def choices(self, part: Features) -> Ints:
        """Each row's predicted class. A tie goes to the rule's favourite, or else to the first."""
        [preferences] = self.rule.preferences(np.ascontiguousarray(self.scores(part).T)[None])
        tied = preferences >= preferences.max(axis=0) - TIE
        choices = tied.argmax(axis=0)
        if self.rule.favourite != FAIR:
            choices[tied[self.rule.favourite]] = self.rule.favourite
        return choices

    def probabilities(self, part: Features) -> Floats:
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
        [by_output], place = fitted.fit.weights, self.task.numeric
        weights, intercept = np.delete(by_output, place, axis=1).T, by_output[:, place]
        # The schema divides extreme numbers by a power of two.
        columns = (self.schema.columns.get(feature.column) for feature in self.schema.numeric)
        units = np.exp2([column.exponent if column else 0 for column in columns])
        if (cuts := fitted.transform.cuts) is not None:
            for name, edges in zip(numbers, cuts[0, :, 1:] * units[:, None], strict=True):
                bins = pairwise([-np.inf, *edges, np.inf])
                levels += [f"{name} in ({low:g}, {high:g}]" for low, high in bins]
            numbers = []
        else:
            _, shift, scale = fitted.transform.maps[0]
            intercept = intercept - (shift * scale) @ weights[: len(scale)]
            weights[: len(scale)] *= (scale / units)[:, None]
        names = [*numbers, *sparse, *levels, "(intercept)"]
        outputs = self.classes[-self.task.outputs :]
        return pd.DataFrame(np.vstack([weights, intercept]), names, outputs)

    def _scores(self, fitted: Fitted, part: Features) -> Floats:
        return finite(fitted.scores(part, np.arange(len(part.table.labels))))
