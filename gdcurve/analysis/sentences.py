"""The answers in plain words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf, isnan

from gdcurve.analysis.crossover import Crossover, rows_ratio
from gdcurve.analysis.summary import NO_ASYMPTOTE, Summary
from gdcurve.analysis.uncertainty import model_curve
from gdcurve.analysis.wording import rows, times, value, with_and, with_interval
from gdcurve.engine.measurements import Measurements
from gdcurve.findings import Finding


@dataclass(frozen=True)
class Narrator:
    run: Measurements
    best: Summary  # ends lowest, among those that beat guessing if any do
    summaries: Sequence[Summary]
    crossovers: Sequence[Crossover]

    def of_panel(self, asked: Sequence[str]) -> tuple[Finding, ...]:
        answers = [self._convergence(), self._ending(), *asked]
        rising = [s.model for s in self.summaries if s.state == "rising"]
        weak = self._unlike_guessing() if len(self.summaries) > 2 else ""  # of two, it is said
        return _findings(answers, [weak, _rising(rising)])

    @property
    def _others(self) -> list[Summary]:
        return [summary for summary in self.summaries if summary is not self.best]

    def _against_best(self, other: Summary) -> Crossover:
        pair = {other.model, self.best.model}
        return next(found for found in self.crossovers if {found.model_a, found.model_b} == pair)

    def _unlike_guessing(self) -> str:
        weak = [s for s in self.summaries if not (s.beats_guessing or isnan(s.last_low))]
        if not weak or not self.run.guess:
            return ""
        sentence = f"{_are([s.model for s in weak])} not shown to beat guessing"
        # Guessing's error is uncertain too, so an interval below it does not decide.
        lowest = min(weak, key=lambda summary: summary.last_high)
        if lowest.last_high < self.run.guess.value:
            return f"{sentence}: the lead of {lowest.model} is {self._lead_over_guessing(lowest)}."
        return f"{sentence}."

    def _lead_over_guessing(self, summary: Summary) -> str:
        difference = model_curve(self.run, summary.model, less_guess=True)
        lead, margin = -difference.mean[-1], difference.margin()[-1]
        return with_interval(lead, lead - margin, lead + margin)

    def _convergence(self) -> str:
        pair = [self.best]
        if self._others:
            pair = sorted([_quickest(self._others), self.best], key=_needed)
        if all(s.state in NO_ASYMPTOTE for s in pair):
            return (
                f"No asymptote is given: {with_and([*{NO_ASYMPTOTE[s.state]: 0 for s in pair}])}."
            )
        if not self.best.beats_guessing:
            return "No model is shown to beat guessing, so none is said to converge."
        first, second = pair[0], pair[-1]
        if first is second or first.tolerance != second.tolerance or not all(map(_rows, pair)):
            return "; ".join(map(_converging, pair)) + "."
        ratio, low, high = rows_ratio(first, second)
        telling = low > 1 or not isnan(ratio)
        many = f": {with_interval(ratio, low, high, times)} times as many" if telling else ""
        return f"{_converging(first)}, and {second.model} {_rows(second)}{many}."

    def _ending(self) -> str:
        best, noun = self.best, self.run.metric.measure.label
        if not self._others:
            return f"At {best.m_last:,} rows its {noun} is {_last(best)}."
        rival = min(self._others, key=lambda summary: summary.last)
        pair = self._against_best(rival)
        close = ", too close to call" if _close(pair) else ""
        ending = (
            f"At {best.m_last:,} rows {best.model} has {noun} {value(best.last)} and "
            f"{rival.model} {value(rival.last)}{close}."
        )
        if isnan(pair.m_cross_table):
            return f"{ending} The curves do not cross."
        here = (
            f"{ending} The curves last cross at about {rows(pair.m_cross_table)} rows on this table"
        )
        if pair.verdict != "crosses":
            return f"{here}; that they would on a fresh sample is not shown."
        between = with_interval(None, pair.m_cross_low, pair.m_cross_high, rows)
        return f"{here}, and would cross on a fresh sample too, at {between}."


def _findings(answers: Iterable[str], details: Iterable[str]) -> tuple[Finding, ...]:
    return (
        *(Finding("answer", text) for text in answers),
        *(Finding("detail", text) for text in details if text),
    )


def _last(summary: Summary) -> str:
    return with_interval(summary.last, summary.last_low, summary.last_high)


def _are(models: Sequence[str]) -> str:
    return f"{with_and(models)} {'is' if len(models) == 1 else 'are'}"


def _close(pair: Crossover) -> bool:
    return not (pair.gap_low > 0 or pair.gap_high < 0)


def _rising(models: Sequence[str]) -> str:
    return f"The curve is rising at the largest sizes for {with_and(models)}." if models else ""


def _needed(summary: Summary) -> float:
    return summary.m_converged or summary.m_converged_high or inf


def _quickest(summaries: Sequence[Summary]) -> Summary:
    return min(summaries, key=_needed)


def _rows(s: Summary) -> str:
    return with_interval(s.m_converged, s.m_converged_low, s.m_converged_high, rows)


def _converging(summary: Summary) -> str:
    if summary.state in NO_ASYMPTOTE:
        return f"{summary.model} has no asymptote, as {NO_ASYMPTOTE[summary.state]}"
    if not summary.beats_guessing:
        return f"{summary.model} is not shown to beat guessing"
    if not _rows(summary):
        return f"it is not known when {summary.model} comes near its asymptote"
    return (
        f"{summary.model} needs {_rows(summary)} rows to come within "
        f"{summary.tolerance:.2g} of its asymptote"
    )
