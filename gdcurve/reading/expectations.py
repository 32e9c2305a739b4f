"""Checks later rows against the training rows, to catch a column that is not what it was.

A column may have far more gaps, unseen values or numbers out of range than the training rows would
explain. Then it has probably been emptied, respelt or put in another unit.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.findings import Finding
from gdcurve.reading.cells import FEW, spread_sample
from gdcurve.reading.columns.base import Values
from gdcurve.reading.dataset import Dataset
from gdcurve.reading.names import abridged
from gdcurve.reading.schema import Feature

_TAIL = 0.01  # of the training numbers, at each end, lie outside the usual range
_FALSE_ALARMS = 0.002  # the most that chance may give, for a whole table
_FAR_MORE = 0.1  # of the later rows, beyond the training rows' share
_GAPS, _UNSEEN, _OUTSIDE = "gaps", "unseen", "outside"


class Oddity(NamedTuple):
    """A kind of cell that is counted."""

    kind: str
    feature: Feature


@dataclass(frozen=True, eq=False)
class Expectations:
    """What the training rows lead one to expect."""

    numeric: list[Feature]
    low: Floats  # the usual range of each of those
    high: Floats
    rows: int
    counts: Counter[Oddity]  # in the training rows
    tests: int  # how many oddities there could be

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        table, schema = dataset.table, dataset.schema
        numbers = table.numeric[: table.training_rows]
        sample = np.sort(spread_sample(numbers), axis=0)  # gaps come last
        last = np.maximum(np.count_nonzero(~np.isnan(sample), axis=0) - 1, 0)
        tail = (_TAIL * last).astype(int)
        low, high = np.take_along_axis(sample, np.array([tail, last - tail]), axis=0)
        tests = 2 * (len(schema.numeric) + len(schema.columns))
        expected = cls(schema.numeric, low, high, len(numbers), Counter(), tests)
        values = dataset.source.training.values
        expected.counts.update(
            expected.count(numbers, {name: values[name] for name in schema.columns})
        )
        return expected

    def count(self, numbers: Floats, values: Mapping[str, Values]) -> Counter[Oddity]:
        """The odd cells of some rows, from their table's `numeric` and their columns' values."""
        counts: Counter[Oddity] = Counter()
        for kind, is_odd in (
            (_GAPS, np.isnan(numbers)),
            (_OUTSIDE, (numbers < self.low) | (numbers > self.high)),
        ):
            found = np.bincount(np.flatnonzero(is_odd) % max(1, len(self.numeric)))
            counts.update(
                {Oddity(kind, self.numeric[j]): int(found[j]) for j in found.nonzero()[0]}
            )
        for name, own in values.items():
            counts[Oddity(_UNSEEN, Feature(name, name))] = own.unseen
            if not len(own.numbers):
                counts[Oddity(_GAPS, Feature(name, name))] = int(pd.isna(own.keys).sum())
        return counts

    def findings(self, counts: Counter[Oddity], rows: int, role: str) -> list[Finding]:
        """A warning for each column that is not what it was, and a remark on other unseen cells."""
        sentences: dict[str, str] = {}
        for oddity, count in sorted(counts.items(), key=lambda o: (o[0].kind != _UNSEEN, -o[1])):
            if oddity.feature.column not in sentences and self._is_far_more(oddity, count, rows):
                sentences[oddity.feature.column] = self._sentence(oddity, count, rows)
        texts = [f"In the {role}, {sentence}" for sentence in list(sentences.values())[:FEW]]
        if len(sentences) > FEW:
            texts[-1] += f" So it is with {len(sentences) - FEW:,} more columns."
        findings = [Finding("table", text, warning=True) for text in texts]
        if unseen := [
            f"{feature.name} ({count:,})"
            for (kind, feature), count in counts.items()
            if kind == _UNSEEN and count and feature.column not in sentences
        ]:
            text = f"In the {role}, some cells are unlike any in training: {abridged(unseen)}."
            findings.append(Finding("table", text))
        return findings

    def _is_far_more(self, oddity: Oddity, count: int, rows: int) -> bool:
        """By share, and by Fisher's exact test of the later rows against the training rows."""
        # The least and the greatest training number would each be outside the others' range.
        usual = min(self.counts[oddity] + 2 * (oddity.kind == _OUTSIDE), self.rows)
        if count / rows < usual / self.rows + _FAR_MORE:
            return False
        from scipy.stats import hypergeom  # which is slow to load, and seldom needed

        chance = hypergeom.sf(count - 1, rows + self.rows, count + usual, rows)
        return bool(chance * self.tests < _FALSE_ALARMS)

    def _sentence(self, oddity: Oddity, count: int, rows: int) -> str:
        kind, feature = oddity
        share = f"in {count:,} of {rows:,} rows"
        usual = f"against {self.counts[oddity]:,} of {self.rows:,} training rows"
        if kind == _GAPS:
            return f"{feature.name!r} is empty or unreadable {share}, {usual}. Check that column."
        if kind == _UNSEEN:
            return f"{feature.name!r} has values unseen in training {share}. Check its spelling."
        place = self.numeric.index(feature)
        return (
            f"{feature.name!r} lies outside its usual range, {self.low[place]:,.6g} to "
            f"{self.high[place]:,.6g}, {share}, {usual}. Check its unit."
        )
