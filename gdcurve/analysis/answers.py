"""Everything that a run's measurements say, as tables and as findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import combinations
from math import nan
from typing import Any

import pandas as pd

from gdcurve.analysis.crossover import Crossover, find_crossover
from gdcurve.analysis.extended import ExtendedCurve, extend_curve
from gdcurve.analysis.forecast import Forecast, error_at, size_for
from gdcurve.analysis.sentences import Narrator
from gdcurve.analysis.summary import Summary, best_of, summarise
from gdcurve.analysis.uncertainty import Curve, paired_curve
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
    best: str  # the model that the answer speaks of


def analyse(
    measurements: Measurements,
    protocol: Protocol = PAPER,
    *,
    tolerance: float | None = None,
    target_error: float | None = None,
    forecast: int | None = None,
) -> Answers:
    """The tables and findings for one dataset's measurements.

    Under the paper's protocol the findings tell how the models converge, and under a user's what
    to do. `target_error` asks for the rows that reach it, and `forecast` for the error at a size.
    """
    extensions = {model: extend_curve(measurements, model) for model in measurements.models}
    summaries = summarise(measurements, extensions, tolerance)
    best = best_of(summaries.values())
    differences = {pair: paired_curve(measurements, *pair) for pair in combinations(summaries, 2)}
    crossovers = [
        find_crossover(difference, summaries[a], summaries[b])
        for (a, b), difference in differences.items()
    ]

    def errors_at(m: int) -> list[Forecast]:
        return [error_at(extensions[k], summaries[k], m, measurements.rows) for k in extensions]

    asked = errors_at(forecast) if forecast is not None else []
    if target_error is not None:
        asked[:0] = [size_for(extensions[k], summaries[k], target_error) for k in extensions]
    multiples = MULTIPLES if protocol.advises else ()
    standing = [row for times in multiples for row in errors_at(times * measurements.rows)]
    narrator = Narrator(measurements, best, list(summaries.values()), crossovers)
    findings = narrator.of_table(standing, asked) if protocol.advises else narrator.of_panel(asked)
    forecasts = asked + [row for row in standing if row.given != forecast]
    return Answers(
        summary=_table(measurements.dataset, Summary, list(summaries.values())),
        crossover=_table(measurements.dataset, Crossover, crossovers),
        forecast=_table(measurements.dataset, Forecast, forecasts),
        bands=_bands(extensions, differences, best.model),
        findings=findings,
        best=best.model,
    )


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
