"""What is shown of one dataset: which models, under which names, and at which sizes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gdcurve.plots.lettering import shortened
from gdcurve.plots.style import Look
from gdcurve.results.dataset import DatasetResult
from gdcurve.scoring.metrics import METRICS

# Earlier results, and the tables of a simulation, lack some of these columns.
CURVE = ("m", "error", "se", "train_error", "error_low", "error_high", "gap_low", "gap_high")
FORECAST = ("given", "estimate", "low", "high", "gain", "gain_low", "gain_high")
SUMMARY = (
    *("asymptote", "asymptote_low", "asymptote_high", "last", "last_low", "last_high"),
    *("m_converged", "m_converged_low", "m_converged_high", "tolerance", "recommended"),
    *("rate", "rate_low", "rate_high", "rate_from", "rate_to"),
)
PAIR = (
    *("m_cross_table", "m_cross", "m_cross_low", "m_cross_high"),
    *("rows_ratio", "rows_ratio_low", "rows_ratio_high"),
)
# Nobody chooses a model by a hundredth of their table, or by a handful of rows. A forecast for
# over a hundred times the table would leave the curves no room.
SHOWN_SPAN, FEWEST_ROWS, FEWEST_SHOWN = 100, 10, 8
SHORT_LABEL = 30  # characters

Columns = Any  # a record array: each column is an attribute, of floats with NaN for "none"


@dataclass(frozen=True, eq=False)
class Series:
    """One model's numbers and look."""

    model: str
    label: str
    look: Look
    curve: Columns
    forecast: Columns  # beyond the last size
    summary: Any  # one record
    state: str

    @property
    def colour(self) -> str:
        return self.look["color"]

    @property
    def needed(self) -> tuple[float, float, float]:
        """The rows to converge, and the ends of their interval."""
        return self.summary.m_converged, self.summary.m_converged_low, self.summary.m_converged_high

    @property
    def short_label(self) -> str:
        """For use inside a longer text, whose other words must not be cut."""
        return shortened(self.label, SHORT_LABEL)


class Chart:
    def __init__(
        self,
        result: DatasetResult,
        looks: Mapping[str, Look],
        models: Sequence[str] | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.result, self.metric = result, METRICS[result.metric]
        self.every = {series.model: series for series in _series(result, looks, labels or {})}
        self.series = [self.every[model] for model in models or self.every if model in self.every]

    @property
    def is_users(self) -> bool:
        return self.result.panel is None

    @property
    def size_label(self) -> str:
        return "training rows, m" if self.is_users else "training examples, m"

    @cached_property
    def lead(self) -> Series:
        """The recommended model, or else the one that ends lowest."""
        return min(self.series, key=lambda s: (s.summary.recommended != 1, s.curve.error[-1]))

    def is_hopeless(self, series: Series) -> bool:
        """Such a model may leave the axes, so as not to flatten the others."""
        return series.curve.error[-1] > max(
            self.result.record.baseline, 2 * self.lead.curve.error[-1]
        )

    @cached_property
    def pairs(self) -> list[tuple[Series, Series, Any]]:
        """Each pair of the models shown, with its row of crossover.csv."""
        table, shown = self.result.crossover, {series.model: series for series in self.series}
        rows = zip(table["model_a"], table["model_b"], numbers(table, PAIR), strict=True)
        return [(shown[a], shown[b], row) for a, b, row in rows if a in shown and b in shown]

    @cached_property
    def span(self) -> tuple[float, float]:
        """The first and last size shown, forecasts included."""
        sizes = np.unique(np.hstack([series.curve.m for series in self.series]))
        last = max(np.hstack([sizes, *(series.forecast.given for series in self.series)]))
        if not self.is_users or len(sizes) <= FEWEST_SHOWN:
            return sizes[0], last
        needed = [series.summary.m_converged for series in self.series]
        wanted = max(np.nanmin([sizes[-1] / SHOWN_SPAN, *np.divide(needed, 2)]), FEWEST_ROWS)
        place = np.searchsorted(sizes, wanted, side="right") - 1
        return sizes[np.clip(place, 0, len(sizes) - FEWEST_SHOWN)], last


def numbers(table: pd.DataFrame, names: Sequence[str]) -> Columns:
    """Through one array, since pandas is slow to hand out columns one by one."""
    cells = dict(zip(table, table.to_numpy(object, na_value=np.nan).T, strict=True))
    columns = [np.array(cells.get(name, [np.nan] * len(table)), float) for name in names]
    return np.rec.fromarrays(columns, dtype=[(name, float) for name in names])


def _by_model(table: pd.DataFrame, names: Sequence[str]) -> Callable[[str], Columns]:
    columns, models = numbers(table, names), np.array(table.get("model", ()), object)
    return lambda model: columns[models == model]


def _series(
    result: DatasetResult, looks: Mapping[str, Look], labels: Mapping[str, str]
) -> Iterator[Series]:
    asked = result.forecast
    forecasts = _by_model(asked[asked["question"] == "forecast"] if len(asked) else asked, FORECAST)
    curves, summaries = _by_model(result.curve, CURVE), _by_model(result.summary, SUMMARY)
    for model, state in zip(result.summary["model"], result.summary["state"], strict=True):
        curve, ahead, label = curves(model), forecasts(model), labels.get(model, model)
        shown = (ahead.given > curve.m[-1]) & (ahead.given <= SHOWN_SPAN * result.record.rows)
        ahead = ahead[shown & np.isfinite(ahead.estimate)]
        ahead = ahead[np.unique(ahead.given, return_index=True)[1]]
        yield Series(model, label, looks[model], curve, ahead, summaries(model)[0], state)
