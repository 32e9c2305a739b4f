"""The answer for a user's table in plain words: which model to use, and what more rows gain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isnan

from gdcurve.analysis.outlook import Outlook
from gdcurve.analysis.summary import Summary
from gdcurve.analysis.uncertainty import model_curve
from gdcurve.analysis.verdict import Verdict
from gdcurve.analysis.wording import shown_level, value, with_and, with_interval
from gdcurve.analysis.worth import Lead, Worth
from gdcurve.engine.measurements import Measurements
from gdcurve.measure import Measure

RARE_MISTAKE = 0.02  # a metric that one row moves by this much rests on a class of 25 rows or fewer
MORE_ROWS = {"group": "rows, from new groups,", "distinct row": "rows, not just more copies,"}
MOST_COLUMNS_NAMED = 4


@dataclass(frozen=True)
class Adviser:
    run: Measurements
    verdict: Verdict
    best: Summary  # of the verdict's model
    why_measure: str = ""  # a sentence, if the measure was chosen for the user

    def opening(self) -> str:
        """The table's size, and how well guessing does."""
        run, measure = self.run, self._measure
        size = f"{run.rows:,} rows"
        if run.test_rows and run.folds == 1:
            size += f" and {run.test_rows:,} to test on"
        elif run.unit == "group":
            size += f" in {run.units:,} groups"
        elif run.unit == "distinct row":
            size += f" ({run.units:,} without copies)"
        opening = f"{run.dataset}: {size}, {run.classes:,} classes. {self.why_measure}".strip()
        if not run.guess:
            return opening
        guessing = "Guessing" if run.guess.label is None else f'Guessing "{run.guess.label}"'
        article = "an" if measure.shown_label[0].lower() in "aeiou" else "a"
        level = value(measure.shown(run.guess.value))
        return f"{opening} {guessing} has {article} {measure.shown_label} of {level}."

    def decision(self) -> str:
        """The verdict, with its model's level and those that are as good."""
        best, measure = self.best, self._measure
        level = shown_level(measure, best.last, best.last_low, best.last_high)
        if measure.higher_is_better:
            level = f"{measure.shown_label} {level}"
        if 2 * best.m_last < self.run.rows or self.run.folds > 1:
            level += f" at {best.m_last:,} rows"
        verdict = self.verdict
        if verdict.kind == "recommended":
            tie = f" {_are(verdict.too_close)} too close to call." if verdict.too_close else ""
            return f"{verdict.headline}: {level}.{tie}"
        sentence = f"{verdict.headline}; the best is {best.model}, {level}."
        if verdict.is_alone:
            sentence = f"{verdict.headline}: {level}."
        if verdict.kind == "undecided":
            return sentence
        difference = model_curve(self.run, best.model, less_guess=True)
        lead, margin = -difference.mean[-1], difference.margin()[-1]
        sentence += (
            f" Its lead over guessing is {with_interval(lead, lead - margin, lead + margin)}."
        )
        return sentence if measure.name == "auc" else f"{sentence} --metric auc may tell more."

    def gains(self, twice: Outlook, tenfold: Outlook) -> str:
        """What twice and ten times the rows would gain, with the best model at each size."""
        if twice.reason:
            return f"No forecast for more rows: {twice.reason}."
        more = MORE_ROWS.get(self.run.unit, "rows")
        if tenfold.reason:
            return f"Twice the {more} {self._effect(twice, self.best.model, 'that')}."
        if tenfold.too_small_to_tell:
            return (
                "The table is too small to tell what more rows would gain: at ten times as many, "
                f"anything from {value(tenfold.low)} to {value(tenfold.high)}."
            )
        if value(tenfold.gain) == value(0):
            most = f": it would gain {value(tenfold.high)} at most"
            most = "" if value(tenfold.high) == value(0) else most
            return f"Even ten times the {more} would hardly change that{most}."
        first = f"Twice the {more} {self._effect(twice, self.best.model, 'that')}"
        if twice.model != self.best.model:
            first = (
                f"At twice the {more.rstrip(',')}, {self._effect(twice, self.best.model, 'that')}"
            )
        if tenfold.model != twice.model:
            return f"{first}. At ten times, {self._effect(tenfold, twice.model, 'it')}."
        if value(twice.gain) == value(0) or twice.gain * tenfold.gain < 0:
            return f"{first}. Ten times {self._effect(tenfold, twice.model, 'it')}."
        return f"{first}; ten times, by {_size_of_change(tenfold.gain, tenfold.low, tenfold.high)}."

    def gain_at(self, outlook: Outlook) -> str:
        """The same for a size that the user asked about, which is above today's."""
        size = f"{outlook.m:,} rows"
        if outlook.too_small_to_tell:
            return (
                f"The table is too small to tell what {size} would gain: anything from "
                f"{value(outlook.low)} to {value(outlook.high)}."
            )
        effect = self._effect(outlook, self.best.model, f"today's {self._measure.shown_label}")
        return f"{size} {effect}." if outlook.model == self.best.model else f"At {size}, {effect}."

    def worth(self, worth: Worth) -> str:
        """What one set of columns gains over another, today and with ten times the rows."""
        measure, columns = self._measure, worth.extra_columns
        better = "higher" if measure.higher_is_better else "lower"
        if isnan(worth.today.low):
            return ""
        if not columns:
            verdict = "is better than" if worth.today.low > 0 else "is not shown to be better than"
            opening = f"{worth.model} {verdict} {worth.rival}: its {measure.shown_label} is"
        else:
            names = with_and(columns)
            if len(columns) > MOST_COLUMNS_NAMED:
                names = f"The {len(columns):,} columns that {worth.rival} lacks"
            verdict = "shown" if worth.today.low > 0 else "not shown"
            opening = (
                f"{names} {'is' if len(columns) == 1 else 'are'} {verdict} to help: "
                f"against {worth.rival}, the {measure.shown_label} of {worth.model} is"
            )
        worse = "lower" if measure.higher_is_better else "higher"

        def difference(lead: Lead) -> str:
            return f"{better if lead.estimate >= 0 else worse} by {_size_of_change(*lead)}"

        sentence = f"{opening} {difference(worth.today)}."
        if worth.later is None:
            return sentence
        return f"{sentence} At ten times the rows it would be {difference(worth.later)}."

    def details(self) -> Iterator[str]:
        """What limits the answer."""
        run = self.run
        if self.best.state == "rising":
            yield f"{self.best.model} is getting worse at the largest sizes."
        if run.metric.spared_rows and run.one_mistake >= RARE_MISTAKE:
            yield (
                f"The rarest class has so few rows that one of them can move the "
                f"{self._measure.shown_label} by {value(run.one_mistake)}. More rows of that class "
                "would tell most."
            )
        if run.leaves_groups_out:
            yield (
                f"Each of the {run.units} groups was left out in turn. So few say little about the "
                "next one, and the intervals allow for that."
            )
        if run.unit == "period":
            yield "The forecasts take later rows to be like these. They cannot foresee a drift."

    @property
    def _measure(self) -> Measure:
        return self.run.metric.measure

    def _effect(self, outlook: Outlook, earlier_model: str, level: str) -> str:
        """Such as "would lower that by 0.02", after the model's name if it has changed."""
        improves = outlook.gain >= 0
        verb = "raise" if improves == self._measure.higher_is_better else "lower"
        change = f"{verb} {level} by {_size_of_change(outlook.gain, outlook.low, outlook.high)}"
        if value(outlook.gain) == value(0):
            change = f"hardly change {level}"
        if outlook.model == earlier_model:
            return f"would {change}"
        return f"{outlook.model} may be best, and would {change}"


def _size_of_change(change: float, low: float, high: float) -> str:
    if change >= 0:
        return with_interval(change, low, high)
    return with_interval(-change, -high, -low)


def _are(models: Sequence[str]) -> str:
    return f"{with_and(models)} {'is' if len(models) == 1 else 'are'}"
