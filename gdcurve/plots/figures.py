"""Whole figures: one dataset with its answers, a grid of datasets, or one view on a user's axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdcurve.analysis.wording import listed, with_interval
from gdcurve.errors import UsageError
from gdcurve.plots import convergence, curves, difference
from gdcurve.plots.chart import Chart
from gdcurve.plots.lettering import em
from gdcurve.plots.page import BELOW, LINE, Page, add_legend
from gdcurve.plots.style import Key, draw_message, inches, line_styles, set_title, write
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.record import Group

VIEWS = ("curves", "convergence", "difference")
NOISE = "Means over the splits, ± 2 standard errors."
CAPTIONS = {
    "intervals": "Lines are means over the splits. Bands, bars and brackets are 95% intervals.",
    "convergence": "The error less its asymptote. A power law is a straight line here.",
    "difference": "A 95% band that is clear of zero shows a difference.",
}
PANEL_SHARE = 0.88, 0.75  # of matplotlib's figure size, for a lone panel
MOST_LEGEND = 0.3  # of the height of a user's axes
LEGEND_PLACES = {"curves": "lower left", "convergence": "center left"}  # clear of the notes
SHARED_BELOW = 1.9  # ems under a panel whose axis is named further down
BAR_HEIGHT = 2.3  # ems for each model's rows needed


def dataset_figure(result: DatasetResult, *, overlay: bool = False) -> Figure:
    """The curves, and under them on the same sizes: why one model wins, and when each converges."""
    chart = Chart(result, line_styles(result.kinds))
    page = Page(6.8, right=_beside([chart]))
    paper = result.on_paper_sizes
    base = difference.reference(chart) if chart.is_users else None
    excess = not (paper or base) and any(
        np.isfinite(convergence.excess_of(series)).sum() > 1 for series in chart.series
    )
    needed = not paper and convergence.has_rows_needed(chart)

    (ax,) = page.row(3.6, below=SHARED_BELOW if base or excess or needed else BELOW)
    marks = curves.draw_curves(ax, chart, overlay=overlay)
    set_title(ax, result.title, 1.2, left=True)
    if needed:
        height = BAR_HEIGHT * em() * (len(chart.series) + 0.35)
        (ax,) = page.row(height, below=SHARED_BELOW if base or excess else BELOW)
        convergence.draw_rows_needed(ax, chart)
        set_title(ax, convergence.heading(chart), left=True)
    if base:
        (ax,) = page.row(1.5)
        difference.draw_difference(ax, chart)
        set_title(ax, f"difference from {base.short_label} (a band above zero is worse)", left=True)
    elif excess:
        (ax,) = page.row(2.0)
        marks |= convergence.draw_excess(ax, chart)
        set_title(ax, "excess over the asymptote", left=True)
    for upper in page.figure.axes[:-1]:
        upper.set_xlabel("")
    advised = chart.is_users and len(chart.series) > 1
    models = {
        s.label + " (recommended)" * bool(advised and s.summary.recommended == 1): s.look
        for s in chart.series
    }
    return page.finish([models, marks], _gains(chart), _caption([chart], "curves"))


def grid_figure(
    results: Sequence[DatasetResult],
    group: Group,
    *,
    view: str = "curves",
    overlay: bool = False,
    models: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    figure: Figure | None = None,
) -> Figure:
    """A panel for each dataset of `group`, three to a row."""
    looks = line_styles({model: kind for r in results for model, kind in r.kinds.items()})
    charts = {result.name: Chart(result, looks, models, labels) for result in results}
    shown = [chart for chart in charts.values() if chart.series]
    count = len(group.datasets)
    columns = 2 if count == 4 else min(3, count)
    right = _beside(shown) if view == "curves" else 0
    width, height = (3.1, 2.05) if count > 4 else (max(6.8 / columns, 3.6), 3.0)
    if count == 1:
        width, height = np.multiply(mpl.rcParams["figure.figsize"], PANEL_SHARE)
    page = Page(width, columns, title=group.title, right=right, figure=figure)
    marks: Key = {}
    for ax, name in zip(page.grid(height, count), group.datasets, strict=True):
        if (chart := charts.get(name)) in shown:
            marks |= _draw_view(ax, chart, view, overlay)
        else:
            cause = "none of these models" if chart else "not computed: the data was unavailable"
            draw_message(ax, cause)
            set_title(ax, name)
        if chart and name in group.not_recomputed:
            write(ax, "stored result, not recomputed", (0.02, 0.03), xycoords="axes fraction")
    return page.finish([_models(shown), marks], _caption(shown, view))


def plot(
    results: Sequence[DatasetResult],
    group: Group,
    ax: Axes | None = None,
    *,
    models: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    view: str = "curves",
    overlay: bool = False,
) -> Axes:
    """One view on `ax` or a new pyplot figure. Several datasets get a panel each."""
    models = [models] if isinstance(models, str) else models
    known = list(dict.fromkeys(model for result in results for model in result.kinds))
    if view not in VIEWS:
        raise UsageError(f"There is no view {view!r}. Choose from {', '.join(VIEWS)}.")
    if labels is not None and not isinstance(labels, Mapping):
        raise UsageError(f"`labels` maps models to their labels, as in {{{known[0]!r}: 'Mine'}}.")
    if unknown := [model for model in [*(models or ()), *(labels or ())] if model not in known]:
        raise UsageError(f"This result has no model {unknown[0]!r}. It has {', '.join(known)}.")
    if ax is not None and len(results) > 1:
        raise UsageError("One axes holds one dataset. Leave `ax` out, or run them one by one.")
    if ax is None:
        import matplotlib.pyplot as plt

        chosen: dict[str, Any] = {"models": models, "labels": labels, "figure": plt.figure()}
        return grid_figure(results, group, view=view, overlay=overlay, **chosen).axes[0]
    chart = Chart(results[0], line_styles(results[0].kinds), models, labels)
    marks = _draw_view(ax, chart, view, overlay)
    # Here the legend lies over the curves, so it explains only as many marks as there is room for.
    lines = max(len(chart.series), int(MOST_LEGEND * inches(ax)[1] / (LINE * em())))
    key = dict(list((_models([chart]) | marks).items())[:lines])
    place = LEGEND_PLACES[view] if _has_notes(chart, view) else "best"
    add_legend(ax, key, loc=place, frameon=True, edgecolor="none")
    return ax


def _draw_view(ax: Axes, chart: Chart, view: str, overlay: bool) -> Key:
    set_title(ax, chart.result.title)
    if view == "difference":
        difference.draw_difference(ax, chart)
        return {}
    if view == "convergence":
        marks = convergence.draw_excess(ax, chart)
    else:
        marks = curves.draw_curves(ax, chart, overlay=overlay)
    if _has_notes(chart, view) and convergence.has_rows_needed(chart):
        convergence.write_rows_needed(ax, chart)
    return marks


def _has_notes(chart: Chart, view: str) -> bool:
    """On a user's curves, guessing and the forecast have the corner. The paper's stay plain."""
    plain = chart.is_users or chart.result.on_paper_sizes
    return view == "convergence" or (view == "curves" and not plain)


def _models(charts: Sequence[Chart]) -> Key:
    return {series.label: series.look for chart in charts for series in chart.series}


def _gains(chart: Chart) -> str:
    """These are known far better than the band of the level would suggest."""
    gains = [
        f"{with_interval(row.gain, row.gain_low, row.gain_high)} at {row.given:,.0f} rows"
        for row in chart.lead.forecast
        if np.isfinite(row.gain)
    ]
    return f"{chart.lead.short_label} would gain {listed(gains)}." if gains else ""


def _beside(charts: Sequence[Chart]) -> float:
    """The ems that the asymptotes' bars take."""
    counts = [len(chart.series) for chart in charts if not chart.result.on_paper_sizes]
    return curves.LIMIT_STEP * max(counts, default=0)


def _caption(charts: Sequence[Chart], view: str) -> str:
    if view == "curves" and any(map(curves.has_intervals, charts)):
        return CAPTIONS["intervals"]
    return CAPTIONS.get(view, NOISE)
