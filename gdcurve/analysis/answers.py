"""Everything that a run's measurements say, as tables and as findings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import combinations
from math import nan
from typing import Any

import pandas as pd

from gdcurve.analysis.advice import Adviser
from gdcurve.analysis.crossover import Crossover, find_crossover
from gdcurve.analysis.descent import Descent, find_descents
from gdcurve.analysis.extended import ExtendedCurve, extend_curve
from gdcurve.analysis.forecast import Forecast, error_at, size_for
from gdcurve.analysis.outlook import Outlook, outlook_at
from gdcurve.analysis.panel_sentences import panel_findings
from gdcurve.analysis.questions import forecast_sentence
from gdcurve.analysis.summary import Summary, best_of, summarise
from gdcurve.analysis.uncertainty import Curve, paired_curve
from gdcurve.analysis.verdict import Verdict
from gdcurve.analysis.wording import shown_level
from gdcurve.analysis.worth import Worth, worth_of_columns
from gdcurve.engine.measurements import Measurements
from gdcurve.findings import Finding
from gdcurve.settings.protocol import PAPER, Protocol

MULTIPLES = 2, 10  # of a user's rows, which always get a forecast
DTYPES: dict[Any, str] = {float: "float64", bool: "bool", int: "Int64", int | None: "Int64"}


@dataclass(frozen=True, eq=False)
class Answers:
    """results/README.md defines the columns, and docs/intervals.md the methods."""

    summary: pd.DataFrame  # a row for each model
    crossover: pd.DataFrame  # a row for each pair
    forecast: pd.DataFrame  # a row for each model and question
    bands: pd.DataFrame  # a row for each model and size
    findings: tuple[Finding, ...]
    verdict: Verdict


def analyse(
    measurements: Measurements,
    protocol: Protocol = PAPER,
    *,
    left_out: Mapping[str, frozenset[str]] | None = None,
    uncalibrated: Collection[str] = (),
    why_measure: str = "",
    tolerance: float | None = None,
    target_error: float | None = None,
    forecast: int | None = None,
) -> Answers:
    """The tables and findings for one dataset's measurements.

    Under the paper's protocol the findings tell how the models converge, and under a user's what
    to do. `target_error` asks for the rows that reach it, and `forecast` for the error at a size.
    `left_out` gives the columns that each model did not get, and `uncalibrated` names the
    models whose probabilities are known to be poor. `why_measure` is a sentence for the first line.
    """
    extensions = {model: extend_curve(measurements, model) for model in measurements.models}
    summaries = summarise(
        measurements, extensions, tolerance, uncalibrated if protocol.advises else ()
    )
    best = best_of(summaries.values())
    differences = {pair: paired_curve(measurements, *pair) for pair in combinations(summaries, 2)}
    crossovers = [find_crossover(difference, *pair) for pair, difference in differences.items()]
    descents, name = find_descents(measurements), measurements.dataset
    summary = _table(name, Summary, list(summaries.values())).merge(_table(name, Descent, descents))
    crossover = _table(name, Crossover, crossovers)
    verdict = Verdict.of(summary, crossover)

    today, measure = measurements.rows, measurements.metric.measure
    sizes = [] if forecast is None else [forecast]
    asked = [error_at(extensions[k], summaries[k], m, today) for m in sizes for k in extensions]
    if target_error is not None:
        asked[:0] = [size_for(extensions[k], summaries[k], target_error) for k in extensions]
    if protocol.advises:
        more = [times * today for times in MULTIPLES if times * today != forecast]
        standing = [
            error_at(extensions[k], summaries[k], m, today) for m in more for k in extensions
        ]
        outlooks = {m: outlook_at(measurements, extensions, summaries, m) for m in (*sizes, *more)}
        adviser = Adviser(measurements, verdict, best, why_measure)
        worths = worth_of_columns(
            measurements, extensions, summaries, left_out or {}, MULTIPLES[-1] * today
        )
        findings = _advice(adviser, outlooks, worths, asked)
    else:
        standing, outlooks = [], {}
        lesson = panel_findings(measurements, descents, list(summaries.values()), crossovers)
        replies = [Finding("answer", forecast_sentence(row, measure, today)) for row in asked]
        findings = (*lesson, *replies)
    return Answers(
        summary=summary,
        crossover=crossover,
        forecast=_forecast_table(name, asked + standing, outlooks),
        bands=_bands(extensions, differences, best.model),
        findings=findings,
        verdict=verdict,
    )


def _advice(
    adviser: Adviser,
    outlooks: Mapping[int, Outlook],
    worths: Sequence[Worth],
    asked: Sequence[Forecast],
) -> tuple[Finding, ...]:
    """The answer speaks of the best model. forecast.csv has what was asked of the others too."""
    today, measure = adviser.run.rows, adviser.run.metric.measure
    gains = adviser.gains(*(outlooks[times * today] for times in MULTIPLES))
    answers = [adviser.opening(), adviser.decision(), gains]
    for row in asked:
        outlook = outlooks[int(row.given)] if row.question == "forecast" else None
        if row.model != (outlook.model if outlook else adviser.best.model):
            continue
        if outlook and outlook.m > today and not row.reason:
            level = shown_level(measure, row.estimate, row.low, row.high)
            answers.append(
                f"{adviser.gain_at(outlook)} The {measure.shown_label} would then be {level}."
            )
        else:
            answers.append(forecast_sentence(row, measure, today))
    return (
        *(Finding("answer", text) for text in answers if text),
        *(Finding("remark", text) for text in map(adviser.worth, worths) if text),
        *(Finding("detail", text) for text in adviser.details()),
    )


def _forecast_table(
    dataset: str, rows: Sequence[Forecast], outlooks: Mapping[int, Outlook]
) -> pd.DataFrame:
    """At each size, the row of the model that would be best also has its gain over today's best."""
    overall: dict[tuple[str, str, float], tuple[float, float, float]]
    overall = {(o.model, "forecast", o.m): (o.gain, o.low, o.high) for o in outlooks.values()}
    gains = [overall.get((row.model, row.question, row.given), (nan, nan, nan)) for row in rows]
    columns = ["overall_gain", "overall_gain_low", "overall_gain_high"]
    return _table(dataset, Forecast, rows).join(pd.DataFrame(gains, columns=columns, dtype=float))


def _bands(
    extensions: Mapping[str, ExtendedCurve], differences: Mapping[tuple[str, str], Curve], best: str
) -> pd.DataFrame:
    """Each point's interval, and that of its gap to the best model."""
    gaps = {a: curve for (a, b), curve in differences.items() if b == best}
    gaps |= {b: curve.negated() for (a, b), curve in differences.items() if a == best}
    frames = []
    for model, extended in extensions.items():
        low, _, high = extended.errors(extended.curve.sizes)
        columns = {"model": model, "error_low": low, "error_high": high}
        frame = pd.DataFrame(columns, extended.curve.sizes).assign(gap_low=nan, gap_high=nan)
        if gap := gaps.get(model):
            frame["gap_low"] = pd.Series(gap.mean - gap.margin(), gap.sizes)
            frame["gap_high"] = pd.Series(gap.mean + gap.margin(), gap.sizes)
        frames.append(frame)
    return pd.concat(frames).reset_index(names="m").astype({"m": int})


def _table(dataset: str, record: type, rows: Sequence[object]) -> pd.DataFrame:
    columns = {"dataset": pd.Series([dataset] * len(rows), dtype=str)}
    for field in fields(record):
        values = [getattr(row, field.name) for row in rows]
        columns[field.name] = pd.Series(values, dtype=DTYPES.get(field.type, str))
    return pd.DataFrame(columns)
