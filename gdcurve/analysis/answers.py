"""Everything that a run's measurements say, as tables and as sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations
from typing import Any

import pandas as pd

from gdcurve.analysis.crossover import Crossover, find_crossover
from gdcurve.analysis.forecast import Forecast, error_at, size_for
from gdcurve.analysis.sentences import describe
from gdcurve.analysis.summary import Summary, summarise
from gdcurve.analysis.tail import fit_tail
from gdcurve.analysis.uncertainty import paired_curve
from gdcurve.engine.measurements import Measurements
from gdcurve.findings import Finding

DTYPES: dict[Any, str] = {float: "float64", bool: "bool", int: "Int64", int | None: "Int64"}


@dataclass(frozen=True, eq=False)
class Answers:
    """docs/intervals.md defines every column."""

    summary: pd.DataFrame  # a row for each model
    crossover: pd.DataFrame  # a row for each pair
    forecast: pd.DataFrame  # a row for each model and question asked
    bands: pd.DataFrame  # a row for each model and size
    findings: tuple[Finding, ...]

    @property
    def sentences(self) -> tuple[str, ...]:
        return tuple(finding.text for finding in self.findings)


def analyse(
    measurements: Measurements,
    *,
    tolerance: float | None = None,
    target_error: float | None = None,
    forecast: int | None = None,
    panel: bool = True,
) -> Answers:
    """Asymptotes, rates and crossovers with 95% intervals, and the forecasts asked for."""
    tolerance = tolerance or 0.01
    tails = {model: fit_tail(measurements, model, tolerance) for model in measurements.models}
    summaries = [summarise(tail, model, tolerance) for model, tail in tails.items()]
    best = min(summaries, key=lambda summary: summary.last)
    summaries = [replace(summary, recommended=summary is best) for summary in summaries]
    crossovers = [
        find_crossover(paired_curve(measurements, a, b), a, b)
        for a, b in combinations(measurements.models, 2)
    ]
    forecasts = []
    if target_error is not None:
        forecasts += [size_for(tail, model, target_error) for model, tail in tails.items()]
    if forecast is not None:
        forecasts += [error_at(tail, model, forecast) for model, tail in tails.items()]
    sentences = describe(measurements.metric, tolerance, summaries, crossovers, forecasts)
    for times in () if panel else (2, 10):
        forecasts += [error_at(t, model, times * measurements.rows) for model, t in tails.items()]
    bands = [
        (model, int(m), low, high)
        for model, tail in tails.items()
        for m, _, low, high in zip(tail.curve.sizes, *tail.at(tail.curve.sizes), strict=True)
    ]
    return Answers(
        summary=_table(measurements.dataset, Summary, summaries),
        crossover=_table(measurements.dataset, Crossover, crossovers),
        forecast=_table(measurements.dataset, Forecast, forecasts),
        bands=pd.DataFrame(bands, columns=["model", "m", "error_low", "error_high"]),
        findings=tuple(Finding("answer", text) for text in sentences),
    )


def _table(dataset: str, record: type, rows: Sequence[object]) -> pd.DataFrame:
    columns = {"dataset": pd.Series([dataset] * len(rows), dtype=str)}
    for field in fields(record):
        values = [getattr(row, field.name) for row in rows]
        columns[field.name] = pd.Series(values, dtype=DTYPES.get(field.type, str))
    return pd.DataFrame(columns)
