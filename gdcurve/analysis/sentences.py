"""The answers in plain words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf, isnan

from gdcurve.analysis.crossover import Crossover, rows_ratio
from gdcurve.analysis.forecast import Forecast
from gdcurve.analysis.summary import NO_ASYMPTOTE, Summary
from gdcurve.analysis.uncertainty import model_curve
from gdcurve.analysis.wording import rows, times, value, with_and, with_interval
from gdcurve.engine.measurements import Measurements
from gdcurve.findings import Finding

SMALLEST_TOLD = 0.05  # of the largest size: a user is not told of crossings at a handful of rows
RARE_MISTAKE = 0.02  # a metric that one row moves by this much rests on a class of 25 rows or fewer
MORE_ROWS = {"group": "rows, from new groups,", "distinct row": "rows, not just more copies,"}


@dataclass(frozen=True)
class Narrator:
    run: Measurements
    best: Summary  # ends lowest, among those that beat guessing if any do
    summaries: Sequence[Summary]
    crossovers: Sequence[Crossover]

    def of_table(
        self, standing: Sequence[Forecast], asked: Sequence[Forecast]
    ) -> tuple[Finding, ...]:
        own = [row for row in standing if row.model == self.best.model]
        answers = [self._opening(), self._decision(), self._gains(*own)]
        answers += [self._prediction(row) for row in asked if row.model == self.best.model]
        details = [self._prediction(row) for row in asked if row.model != self.best.model]
        details += [
            *self._leads_at_other_sizes(standing),
            self._rows_to_converge(),
            *self._limits(),
        ]
        return _findings(answers, details)

    def of_panel(self, asked: Sequence[Forecast]) -> tuple[Finding, ...]:
        answers = [self._convergence(), self._ending(), *map(self._prediction, asked)]
        rising = [s.model for s in self.summaries if s.state == "rising"]
        weak = self._unlike_guessing() if len(self.summaries) > 2 else ""  # of two, it is said
        return _findings(answers, [weak, _rising(rising)])

    @property
    def _others(self) -> list[Summary]:
        return [summary for summary in self.summaries if summary is not self.best]

    def _against_best(self, other: Summary) -> Crossover:
        pair = {other.model, self.best.model}
        return next(found for found in self.crossovers if {found.model_a, found.model_b} == pair)

    def _opening(self) -> str:
        run, noun = self.run, self.run.metric.measure.label
        size = f"{run.rows:,} rows"
        if run.test_rows and run.folds == 1:
            size += f" and {run.test_rows:,} to test on"
        elif run.unit == "group":
            size += f" in {run.units:,} groups"
        elif run.unit == "distinct row":
            size += f" ({run.units:,} without copies)"
        opening = f"{run.dataset}: {size}, {run.classes:,} classes."
        if not run.guess:
            return opening
        guessing = "Guessing" if run.guess.label is None else f'Guessing "{run.guess.label}"'
        article = "an" if noun[0] in "aeiou" else "a"
        return f"{opening} {guessing} has {article} {noun} of {value(run.guess.value)}."

    def _decision(self) -> str:
        best, level = self.best, _last(self.best)
        if 2 * best.m_last < self.run.rows or self.run.folds > 1:
            level += f" at {best.m_last:,} rows"
        if isnan(best.last_low):
            return f"{best.model} has {level}. No verdict: {NO_ASYMPTOTE['one repeat']}."
        if not best.beats_guessing:
            hint = f" Its lead over guessing is {self._lead_over_guessing(best)}."
            if self.run.metric.measure.name != "auc":
                hint += " --metric auc may tell more."
            if not self._others:
                return f"{best.model} is not shown to beat guessing: {level}.{hint}"
            return f"No model is shown to beat guessing; the lowest is {best.model}, {level}.{hint}"
        if not self._others:
            return f"{best.model} beats guessing: {level}."
        close = [
            s.model for s in self._others if s.beats_guessing and _close(self._against_best(s))
        ]
        tie = f"{_are(close)} too close to call." if close else ""
        return " ".join(filter(None, [f"Use {best.model}: {level}.", tie, self._unlike_guessing()]))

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

    def _gains(self, twice: Forecast, tenfold: Forecast) -> str:
        if twice.reason:
            return f"No forecast for more rows: {twice.reason}."
        more = MORE_ROWS.get(self.run.unit, "rows")
        if not tenfold.reason and value(tenfold.gain) == value(0):
            gain = with_interval(tenfold.gain, tenfold.gain_low, tenfold.gain_high)
            return f"Even ten times the {more} would hardly change that: the gain is {gain}."
        sign, verb = (-1, "raise") if twice.gain < 0 else (1, "lower")

        def by(row: Forecast) -> str:
            low, high = sorted([sign * row.gain_low, sign * row.gain_high])
            return with_interval(sign * row.gain, low, high)

        further = "" if tenfold.reason else f"; ten times, by {by(tenfold)}"
        return f"Twice the {more} would {verb} that by {by(twice)}{further}."

    def _leads_at_other_sizes(self, standing: Sequence[Forecast]) -> Iterator[str]:
        if not self.best.recommended:
            return
        for other in self._others:
            pair = self._against_best(other)
            told = pair.m_cross >= SMALLEST_TOLD * self.best.m_last
            if told and pair.lower_after == self.best.model:
                crossing = with_interval(pair.m_cross, pair.m_cross_low, pair.m_cross_high, rows)
                yield f"With fewer rows than about {crossing}, {other.model} is the better."
        farthest = [row for row in standing if row.given == standing[-1].given and not row.reason]
        own = next((row for row in farthest if row.model == self.best.model), None)
        lowest = min(farthest, key=lambda row: row.estimate, default=None)
        if own and lowest and lowest.estimate < own.estimate - (own.gain_high - own.gain):
            yield (
                f"With ten times the rows, {lowest.model} may be the better: about "
                f"{value(lowest.estimate)} against {value(own.estimate)}."
            )

    def _rows_to_converge(self) -> str:
        """Defines the rows to converge, and compares the best model's with the quickest one's."""
        near = [summary for summary in self.summaries if _rows(summary)]
        if not near:
            return ""
        least, most = (f"{pick(s.tolerance for s in near):.2g}" for pick in (min, max))
        within = least if least == most else f"{least} to {most}"
        meaning = f"To converge is to come within {within} of the asymptote."
        quick = _quickest(self.summaries)
        if not (ratio := rows_ratio(quick, self.best))[1] > 1:
            return meaning
        needs = with_interval(*ratio, times)
        return (
            f"{meaning} {self.best.model} needs {needs} times the rows of {quick.model} for that."
        )

    def _limits(self) -> Iterator[str]:
        yield _rising([s.model for s in self.summaries if s.state == "rising"])
        for state in dict.fromkeys(s.state for s in self.summaries):
            if state in NO_ASYMPTOTE:
                yield f"No asymptote is given: {NO_ASYMPTOTE[state]}."
        run = self.run
        if run.metric.rule.equal_priors or run.metric.spared_rows:
            yield _rests_on_few(run)
        if run.leaves_groups_out:
            yield (
                f"Each of the {run.units} groups was left out in turn. So few say little about the "
                "next one, and the intervals allow for that."
            )
        if run.unit == "period":
            yield "The forecasts take later rows to be like these. They cannot foresee a drift."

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

    def _prediction(self, row: Forecast) -> str:
        noun = self.run.metric.measure.label
        if row.question == "forecast":
            asked = f"{noun} at {row.given:,} rows"
            if row.reason:
                return f"{row.model}: no forecast of the {asked}: {row.reason}."
            level = with_interval(row.estimate, row.low, row.high)
            gain = with_interval(row.gain, row.gain_low, row.gain_high)
            gain = f", a gain of {gain}" if row.given > self.run.rows else ""
            return f"{row.model}: expected {asked} is {level}{gain}."
        asked = f"{noun} {row.given:g}"
        if row.reason:
            return f"{row.model}: no size can be given for {asked}: {row.reason}."
        interval = with_interval(None, row.low, row.high, rows)
        never = ", and possibly never" if isnan(row.high) else ""
        interval = f" ({interval}{never})" if interval else ""
        return f"{row.model} reaches {asked} at about {rows(row.estimate)} rows{interval}."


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


def _rests_on_few(run: Measurements) -> str:
    if run.one_mistake < RARE_MISTAKE:
        return ""
    return (
        f"The rarest class has so few rows that one of them can move the "
        f"{run.metric.measure.label} by {value(run.one_mistake)}. More rows of that class would "
        "tell most."
    )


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
