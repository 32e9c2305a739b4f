"""What a panel shows, in plain words: which model is sooner, and which ends best."""

from collections.abc import Sequence
from math import isnan
from typing import Any

from gdcurve.analysis.crossover import Crossover, pair_of
from gdcurve.analysis.descent import Descent
from gdcurve.analysis.summary import NO_ASYMPTOTE, Summary, best_of, short_of_guessing
from gdcurve.analysis.wording import rows, value, with_and, with_interval
from gdcurve.engine.measurements import Measurements
from gdcurve.findings import Finding
from gdcurve.measure import Measure

WIDEST_SHOWN = 10  # Rows to converge whose interval spans this factor or more tell nothing.


def panel_findings(
    run: Measurements,
    descents: Sequence[Descent],
    summaries: Sequence[Summary],
    crossovers: Sequence[Crossover],
) -> list[Finding]:
    """Return a panel's answer, its details, and what its logistic regression is."""
    measure = run.metric.measure
    answers = [headline(descents, measure), _meaning(descents, measure)]
    answers.append(_ending(measure, summaries, crossovers))
    details = [*map(_converging, summaries), _guessing(run, summaries), _worsening(summaries)]
    if reason := NO_ASYMPTOTE.get(best_of(summaries).state):
        details.append(f"No asymptote is given: {reason}.")
    findings = [Finding("answer", text) for text in answers]
    findings += [Finding("detail", text) for text in details]
    findings.append(Finding("recipe", _what_logistic_is(run)))
    return [finding for finding in findings if finding.text]


def headline(descents: Sequence[Descent], measure: Measure) -> str:
    """Return the sentence that gives each model's `m_90`, the soonest first. It may be empty."""
    clauses: list[str] = []
    for descent in soonest_first(descents):
        size = rows(descent.m_90 or 0)
        mark = f" ({still_moving(measure)})" if descent.m_90_is_lower_bound else ""
        if clauses:
            clauses.append(f"{descent.model} by {size}{mark}")
        else:
            clauses.append(f"{descent.model} is {nine_tenths(measure)} by {size} rows{mark}")
    return f"{', '.join(clauses)}." if clauses else ""


def soonest_first(descents: Sequence[Descent]) -> list[Descent]:
    """Return the descents that have an `m_90`, in its order."""
    return sorted((each for each in descents if each.m_90), key=lambda each: each.m_90 or 0)


def nine_tenths(measure: Measure) -> str:
    """Return the words for reaching `m_90`. A score's curve goes up."""
    return f"nine tenths of the way {'up' if measure.higher_is_better else 'down'}"


def still_moving(measure: Measure) -> str:
    """Return the words for a curve whose `m_90` is a lower bound."""
    return "still rising" if measure.higher_is_better else "still falling"


def rows_to_converge(summary: Any) -> str:
    """Return the rows to converge with their interval, or nothing if that is open or too wide.

    `summary` is a model's `Summary`, or its row of summary.csv.
    """
    low, high = summary.m_converged_low, summary.m_converged_high
    if low and high and high < WIDEST_SHOWN * low:
        return with_interval(summary.m_converged, low, high, rows)
    return ""


def _meaning(descents: Sequence[Descent], measure: Measure) -> str:
    if not soonest_first(descents):
        return ""
    meaning = "That is on this table, from a blind guess to where each curve ends."
    if any(descent.m_90_is_lower_bound for descent in descents):
        meaning += f" A curve that is {still_moving(measure)} would take longer, given more rows."
    return meaning


def _ending(measure: Measure, summaries: Sequence[Summary], crossovers: Sequence[Crossover]) -> str:
    """Compare the best model with the next at the largest size, and say where they cross."""
    best = best_of(summaries)
    level = f"{measure.shown_label} {value(measure.shown(best.last))}"
    ending = f"At {best.m_last:,} rows {best.model} has {level}"
    others = [summary for summary in summaries if summary is not best]
    if not others:
        return f"{ending}."
    rival = min(others, key=lambda summary: summary.last)
    pair = pair_of(crossovers, best.model, rival.model)
    ending += f" and {rival.model} {value(measure.shown(rival.last))}"
    if pair.too_close_to_call:
        ending += ", too close to call"
    if isnan(pair.m_cross_table):
        return f"{ending}. The curves do not cross."
    here = f"{ending}. The curves last cross at about {rows(pair.m_cross_table)} rows on this table"
    if pair.verdict != "crosses":
        return f"{here}; that they would on a fresh sample is not shown."
    between = with_interval(None, pair.m_cross_low, pair.m_cross_high, rows)
    return f"{here}, and would cross on a fresh sample too, at {between}."


def _converging(summary: Summary) -> str:
    needed = rows_to_converge(summary)
    if not needed:
        return ""
    return (
        f"On a fresh sample, {summary.model} needs {needed} rows to come within "
        f"{summary.tolerance:.2g} of its asymptote."
    )


def _guessing(run: Measurements, summaries: Sequence[Summary]) -> str:
    weak = [each.model for each in short_of_guessing(summaries)]
    if not weak or not run.guess:
        return ""
    level = value(run.metric.measure.shown(run.guess.value))
    return f"Not shown to beat the best guess without features, {level}: {with_and(weak)}."


def _worsening(summaries: Sequence[Summary]) -> str:
    worse = [summary.model for summary in summaries if summary.state == "rising"]
    return f"At the largest sizes, more rows make {with_and(worse)} worse." if worse else ""


def _what_logistic_is(run: Measurements) -> str:
    """Warn that the paper's logistic regression is not the one that most libraries fit."""
    sampled = [model for (model, _), point in run.points.items() if point.separable is not None]
    if not any(model.partition(":")[0] == "logistic" for model in sampled):
        return ""
    return (
        "logistic is the paper's: it has no penalty, and where the training rows are separable it "
        "is a random separating hyperplane. scikit-learn's default has a penalty, as logistic-l2 "
        "does, and so differs most with few rows. To see both: "
        f"gdcurve run --dataset {run.dataset} --models naive-bayes,logistic,logistic-l2"
    )
