"""Everything that a run's measurements say, as tables and as findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import combinations
from typing import Any

import pandas as pd

from gdcurve.analysis.crossover import Crossover, find_crossover
from gdcurve.analysis.forecast import Forecast, error_at, size_for
from gdcurve.analysis.sentences import Narrator
from gdcurve.analysis.summary import Summary, best_of, summarise
from gdcurve.analysis.tail import Tail, fit_tail
from gdcurve.analysis.uncertainty import paired_curve
from gdcurve.engine.measurements import Measurements
from gdcurve.findings import Finding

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
    *,
    tolerance: float | None = None,
    target_error: float | None = None,
    forecast: int | None = None,
    panel: bool = True,
) -> Answers:
    """A panel's findings tell how the models converge, and a user's table's what to do."""
    tails = {model: fit_tail(measurements, model) for model in measurements.models}
    summaries = summarise(measurements, tails, tolerance)
    best = best_of(summaries.values())
    crossovers = [
        find_crossover(paired_curve(measurements, a.model, b.model), a, b)
        for a, b in combinations(summaries.values(), 2)
    ]

    def errors_at(m: int) -> list[Forecast]:
        return [error_at(tails[k], summaries[k], m, measurements.rows) for k in tails]

    asked = errors_at(forecast) if forecast is not None else []
    if target_error is not None:
        asked[:0] = [size_for(tails[k], summaries[k], target_error) for k in tails]
    multiples = () if panel else MULTIPLES
    standing = [row for times in multiples for row in errors_at(times * measurements.rows)]
    narrator = Narrator(measurements, best, list(summaries.values()), crossovers)
    findings = narrator.of_panel(asked) if panel else narrator.of_table(standing, asked)
    forecasts = asked + [row for row in standing if row.given != forecast]
    return Answers(
        summary=_table(measurements.dataset, Summary, list(summaries.values())),
        crossover=_table(measurements.dataset, Crossover, crossovers),
        forecast=_table(measurements.dataset, Forecast, forecasts),
        bands=_bands(measurements, tails, best.model),
        findings=findings,
        best=best.model,
    )


def _bands(measurements: Measurements, tails: Mapping[str, Tail], best: str) -> pd.DataFrame:
    """Each point's interval, and that of its gap to the best model."""
    frames = []
    for model, tail in tails.items():
        low, _, high = tail.errors(tail.curve.sizes)
        frame = pd.DataFrame(
            {"model": model, "error_low": low, "error_high": high}, tail.curve.sizes
        )
        gap = paired_curve(measurements, model, best)
        for column, sign in ("gap_low", -1), ("gap_high", 1):
            frame[column] = pd.Series(gap.mean + sign * gap.margin(), gap.sizes).mask(
                [model == best] * len(gap.sizes)
            )
        frames.append(frame)
    return pd.concat(frames).reset_index(names="m").astype({"m": int})


def _table(dataset: str, record: type, rows: Sequence[object]) -> pd.DataFrame:
    columns = {"dataset": pd.Series([dataset] * len(rows), dtype=str)}
    for field in fields(record):
        values = [getattr(row, field.name) for row in rows]
        columns[field.name] = pd.Series(values, dtype=DTYPES.get(field.type, str))
    return pd.DataFrame(columns)
