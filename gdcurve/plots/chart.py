"""What is shown of one dataset: which models, under which names, and at which sizes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gdcurve.analysis import wording
from gdcurve.analysis.panel_sentences import NO_BETTER, still_moving
from gdcurve.arrays import Floats
from gdcurve.measure import Measure
from gdcurve.plots.style import Style
from gdcurve.plots.text import shortened
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.gains import StoredOutlook, outlooks

# Earlier results, and the tables of a simulation, lack some of these columns.
CURVE = ("m", "error", "se", "train_error", "error_low", "error_high", "gap_low", "gap_high")
FORECAST = ("given", "estimate", "low", "high")
SUMMARY = ("asymptote", "asymptote_low", "asymptote_high", "m_90", "m_90_is_lower_bound")
PAIR = ("m_cross_table", "m_cross")
# A user's plot runs from a hundredth of the table's rows to at most a hundred times them. Nobody
# chooses a model by fewer rows, and a farther forecast would squeeze the measured curves.
SHOWN_SPAN = 100
# It also leaves out sizes under FEWEST_ROWS, but always keeps FEWEST_SHOWN sizes.
FEWEST_ROWS, FEWEST_SHOWN = 10, 8
SHORT_LABEL = 30  # characters

Columns = Any  # a record array: each column is an attribute, of floats with NaN for "none"


@dataclass(frozen=True, eq=False)
class Series:
    """One model's rows of the result's tables, with its label and line style.

    The rows hold errors, for which lower is better. `measure.shown` gives the heights to draw.
    """

    model: str
    label: str
    style: Style
    measure: Measure
    curve: Columns
    forecast: Columns  # only at sizes beyond the curve, in order
    summary: Any  # one record

    @property
    def colour(self) -> str:
        return self.style["color"]

    @property
    def has_asymptote(self) -> bool:
        """Whether it is determined, and not just a range."""
        return bool(np.isfinite(self.summary.asymptote))

    @property
    def line(self) -> Floats:
        """Two rows, the sizes and the heights: first those measured, then those forecast."""
        errors = np.append(self.curve.error, self.forecast.estimate)
        return np.array([np.append(self.curve.m, self.forecast.given), self.measure.shown(errors)])

    def height_at(self, m: float) -> float:
        """Interpolate the line in log m, as it is drawn. It is NaN beyond the line's ends."""
        sizes, heights = self.line
        return np.interp(np.log(m), np.log(sizes), heights, left=np.nan, right=np.nan)

    @property
    def short_label(self) -> str:
        """The label cut short, for use inside a sentence whose other words must stay whole."""
        return shortened(self.label, SHORT_LABEL)


class Chart:
    """One result, ready to draw. `series` holds the chosen `models`, under their `labels`."""

    def __init__(
        self,
        result: DatasetResult,
        styles: Mapping[str, Style],
        models: Sequence[str] | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.result, self.measure = result, result.measure
        self.all_series = {
            model: _series(result, model, (labels or {}).get(model, model), styles[model])
            for model in result.summary["model"]
        }
        chosen = [model for model in models or self.all_series if model in self.all_series]
        self.series = [self.all_series[model] for model in chosen]

    @property
    def is_users(self) -> bool:
        """Whether this is a user's table, and not one of the paper's panels."""
        return self.result.panel is None

    @property
    def size_label(self) -> str:
        return "training rows, m" if self.is_users else "training examples, m"

    @cached_property
    def best(self) -> Series:
        """The verdict's model or, if that is not shown, the one that ends lowest."""
        model = self.result.verdict.model
        return min(self.series, key=lambda series: (series.model != model, series.curve.error[-1]))

    def convergence_of(self, series: Series) -> str:
        """The model's `m_90` in words. It is empty if the sizes start too late for one."""
        if np.isfinite(m_90 := series.summary.m_90):
            is_lower_bound = series.summary.m_90_is_lower_bound == 1
            return wording.rows(m_90) + (
                f" ({still_moving(self.measure)})" if is_lower_bound else ""
            )
        return NO_BETTER if series.model in self.result.no_better_than_guessing else ""

    def is_hopeless(self, series: Series) -> bool:
        """Whether a model ends above both guessing and twice the best model's error.

        Such a curve may leave the axes, so that it does not flatten the others.
        """
        limit = max(self.result.record.baseline, 2 * self.best.curve.error[-1])
        return series.curve.error[-1] > limit

    @cached_property
    def pairs(self) -> list[tuple[Series, Series, Any]]:
        """Each pair of the models shown, with its row of crossover.csv."""
        table, shown = self.result.crossover, {series.model: series for series in self.series}
        rows = zip(table["model_a"], table["model_b"], float_columns(table, PAIR), strict=True)
        return [(shown[a], shown[b], row) for a, b, row in rows if a in shown and b in shown]

    @cached_property
    def outlooks(self) -> list[tuple[Series, StoredOutlook]]:
        """What to expect at each forecast size whose best model is shown, with that model."""
        shown = {series.model: series for series in self.series}
        return [(shown[each.model], each) for each in outlooks(self.result) if each.model in shown]

    @cached_property
    def size_range(self) -> tuple[float, float]:
        """The first and last size shown, forecasts included."""
        sizes = np.unique(np.hstack([series.curve.m for series in self.series]))
        last = max(np.hstack([sizes, *(series.forecast.given for series in self.series)]))
        if not self.is_users or len(sizes) <= FEWEST_SHOWN:
            return sizes[0], last
        first = max(sizes[-1] / SHOWN_SPAN, FEWEST_ROWS)
        first = min(first, self.result.record.settings.forecast or first)
        index = np.searchsorted(sizes, first, side="right") - 1
        return sizes[np.clip(index, 0, len(sizes) - FEWEST_SHOWN)], last


def float_columns(table: pd.DataFrame, names: Sequence[str]) -> Columns:
    """Return the named columns as a record array of floats. A missing column is all NaN."""
    cells = dict(zip(table, table.to_numpy(object, copy=True, na_value=np.nan).T, strict=True))
    columns = [np.array(cells.get(name, [np.nan] * len(table)), float) for name in names]
    return np.rec.fromarrays(columns, dtype=[(name, float) for name in names])


def _rows_of(model: str, table: pd.DataFrame, names: Sequence[str]) -> Columns:
    return float_columns(table, names)[np.array(table.get("model", ()), object) == model]


def _series(result: DatasetResult, model: str, label: str, style: Style) -> Series:
    answers = result.forecast
    forecasts = answers[answers["question"] == "forecast"] if len(answers) else answers
    curve, forecast = _rows_of(model, result.curve, CURVE), _rows_of(model, forecasts, FORECAST)
    shown = (forecast.given > curve.m[-1]) & (forecast.given <= SHOWN_SPAN * result.record.rows)
    forecast = forecast[shown & np.isfinite(forecast.estimate)]
    forecast = forecast[np.unique(forecast.given, return_index=True)[1]]
    summary = _rows_of(model, result.summary, SUMMARY)[0]
    return Series(model, label, style, result.measure, curve, forecast, summary)
