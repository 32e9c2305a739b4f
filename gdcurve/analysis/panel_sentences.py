"""What a panel shows, in plain words: which model is sooner, and which ends best."""

from collections.abc import Sequence
from math import isnan

from gdcurve.analysis.crossover import Crossover, pair_of
from gdcurve.analysis.descent import Descent
from gdcurve.analysis.summary import NO_ASYMPTOTE, Summary, best_of
from gdcurve.analysis.wording import rows, shown_level, value, with_and, with_interval
from gdcurve.engine.measurements import Measurements
from gdcurve.findings import Finding
from gdcurve.measure import Measure

CONVERGENCE = "rows for 90% of the improvement"
NO_BETTER = "no better than guessing"
PAPERS_LOGISTIC = (
    "logistic is the paper's: it has no penalty, and on separable rows it is a random separating "
    "hyperplane. For scikit-learn's, add logistic-l2 to --models."
)


def panel_findings(
    run: Measurements,
    descents: Sequence[Descent],
    summaries: Sequence[Summary],
    crossovers: Sequence[Crossover],
) -> list[Finding]:
    """Return a panel's answer, and what its logistic regression is."""
    measure = run.metric.measure
    answers = [headline(descents, measure), _guessing(run, summaries), *_levels(measure, summaries)]
    answers += [_crossing(summaries, crossovers), _worsening(summaries)]
    findings = [Finding("answer", text) for text in answers if text]
    sampled = (model for (model, _), point in run.points.items() if point.separable is not None)
    if any(model.partition(":")[0] == "logistic" for model in sampled):
        findings.append(Finding("recipe", PAPERS_LOGISTIC))
    return findings


def headline(descents: Sequence[Descent], measure: Measure) -> str:
    """Return the sentence that gives each model's `m_90`, the soonest first. It may be empty."""
    clauses: list[str] = []
    for descent in soonest_first(descents):
        size = rows(descent.m_90 or 0)
        mark = f" ({still_moving(measure)})" if descent.m_90_is_lower_bound else ""
        if clauses:
            clauses.append(f"{descent.model} in {size}{mark}")
        else:
            clauses.append(f"{descent.model} makes 90% of its improvement in {size} rows{mark}")
    if len(clauses) > 1:
        clauses[-1] = f"and {clauses[-1]}"
    return f"Convergence: {', '.join(clauses)}." if clauses else ""


def soonest_first(descents: Sequence[Descent]) -> list[Descent]:
    """Return the descents that have an `m_90`, in its order."""
    return sorted((each for each in descents if each.m_90), key=lambda each: each.m_90 or 0)


def still_moving(measure: Measure) -> str:
    """Return the words for a curve whose `m_90` is a lower bound."""
    return "still rising" if measure.higher_is_better else "still falling"


def _levels(measure: Measure, summaries: Sequence[Summary]) -> list[str]:
    """Return each model's level at the largest size, and then its asymptote or that one's range."""
    label = measure.shown_label
    lasts = [f"{each.model} {value(measure.shown(each.last))}" for each in summaries]
    limits = [
        f"{each.model} {level}"
        for each in summaries
        if (level := shown_level(measure, each.asymptote, each.asymptote_low, each.asymptote_high))
    ]
    at_last = f"{label[0].upper()}{label[1:]} at {summaries[0].m_last:,} rows: {', '.join(lasts)}."
    why_not = NO_ASYMPTOTE.get(best_of(summaries).state, NO_ASYMPTOTE["stops short"])
    return [at_last, f"Asymptotic {label}: {', '.join(limits) or f'unknown, since {why_not}'}."]


def _crossing(summaries: Sequence[Summary], crossovers: Sequence[Crossover]) -> str:
    """Say where the curves of the best model and of the next one cross."""
    best = best_of(summaries)
    if not (others := [summary for summary in summaries if summary is not best]):
        return ""
    rival = min(others, key=lambda summary: summary.last)
    pair = pair_of(crossovers, best.model, rival.model)
    curves = "The curves" if len(others) == 1 else f"The curves of {best.model} and {rival.model}"
    if isnan(pair.m_cross_table):
        return f"{curves} do not cross by {best.m_last:,} rows."
    here = f"{curves} last cross at about {rows(pair.m_cross_table)} rows"
    if pair.verdict != "crosses":
        return f"{here}, but may not on a fresh sample."
    between = with_interval(None, pair.m_cross_low, pair.m_cross_high, rows)
    return f"{here} ({between} on a fresh sample)."


def _guessing(run: Measurements, summaries: Sequence[Summary]) -> str:
    weak = [each.model for each in summaries if run.guess and each.last >= run.guess.value]
    if not weak or not run.guess:
        return ""
    guess = "guessing" if run.guess.label is None else "always naming the commonest class"
    level = value(run.metric.measure.shown(run.guess.value))
    return f"{with_and(weak)} end{'s' if len(weak) == 1 else ''} no better than {guess} ({level})."


def _worsening(summaries: Sequence[Summary]) -> str:
    worse = [summary.model for summary in summaries if summary.state == "rising"]
    return f"At the largest sizes, more rows make {with_and(worse)} worse." if worse else ""
