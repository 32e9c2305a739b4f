"""Everything that a run's measurements say, as tables and as sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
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

DTYPES: dict[Any, str] = {float: "float64", bool: "bool", int: "Int64", int | None: "Int64"}


@dataclass(frozen=True, eq=False)
class Answers:
    """docs/intervals.md defines every column."""

    summary: pd.DataFrame  # a row for each model
    crossover: pd.DataFrame  # a row for each pair
    forecast: pd.DataFrame  # a row for each model and question asked
    sentences: tuple[str, ...]


def analyse(
    measurements: Measurements,
    *,
    tolerance: float = 0.01,
    target_error: float | None = None,
    forecast: int | None = None,
) -> Answers:
    """Asymptotes, rates and crossovers with 95% intervals, and the forecasts asked for."""
    tails = {model: fit_tail(measurements, model, tolerance) for model in measurements.models}
    summaries = [summarise(tail, model, tolerance) for model, tail in tails.items()]
    crossovers = [
        find_crossover(paired_curve(measurements, a, b), a, b)
        for a, b in combinations(measurements.models, 2)
    ]
    forecasts = []
    if target_error is not None:
        forecasts += [size_for(tail, model, target_error) for model, tail in tails.items()]
    if forecast is not None:
        forecasts += [error_at(tail, model, forecast) for model, tail in tails.items()]
    return Answers(
        summary=_table(measurements.dataset, Summary, summaries),
        crossover=_table(measurements.dataset, Crossover, crossovers),
        forecast=_table(measurements.dataset, Forecast, forecasts),
        sentences=describe(measurements.metric, tolerance, summaries, crossovers, forecasts),
    )


def _table(dataset: str, record: type, rows: Sequence[object]) -> pd.DataFrame:
    columns = {"dataset": pd.Series([dataset] * len(rows), dtype=str)}
    for field in fields(record):
        values = [getattr(row, field.name) for row in rows]
        columns[field.name] = pd.Series(values, dtype=DTYPES.get(field.type, str))
    return pd.DataFrame(columns)
