"""Whole figures: one dataset with its answers, a grid of datasets, or one view on a user's axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdcurve.analysis.descent import stored_descents
from gdcurve.analysis.panel_sentences import headline
from gdcurve.analysis.paper import PLOTTED_CONFIG, WHY_POINTS_DIFFER
from gdcurve.analysis.wording import value, with_and, with_interval
from gdcurve.errors import UsageError
from gdcurve.plots import convergence, curves, difference
from gdcurve.plots.chart import Chart
from gdcurve.plots.layout import (
    LEGEND_LINE,
    add_heading,
    add_legend,
    add_legend_below,
    add_panels,
    new_figure,
)
from gdcurve.plots.style import (
    LegendEntries,
    annotate,
    draw_message,
    line_styles,
    set_title,
    size_in_inches,
)
from gdcurve.plots.text import em, literal
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.decision import has_decision
from gdcurve.results.record import Group

VIEWS = ("curves", "convergence", "difference")
NOISE = "Means over the splits, ± 2 standard errors."
CAPTIONS = {
    "intervals": "Lines are means over the splits. Bands are 95% intervals.",
    "convergence": "How far each curve is from its asymptote. A power law is a straight line here.",
    "difference": "A 95% band that is clear of zero shows a difference.",
}
PANEL_SHARE = 0.88, 0.75  # of matplotlib's figure size, for a lone panel
MOST_LEGEND = 0.3  # the share of the height of a user's axes that the legend may cover


def dataset_figure(result: DatasetResult, *, overlay: bool = False) -> Figure:
    """Return the figure of one dataset, which is saved as curve.png.

    Under the learning curves come the differences from the recommended model or, for a panel, the
    distance from the asymptote. `overlay` adds the published points.
    """
    chart = Chart(result, line_styles(result.kinds))
    reference = difference.reference_model(chart) if chart.is_users else None
    shows_excess = _is_continued_panel(chart) and any(
        series.has_asymptote for series in chart.series
    )
    heights = [3.6]
    if reference or shows_excess:
        heights.append(1.5 if reference else 2.0)
    figure = new_figure()
    axes = add_panels(figure, 7.2, heights)

    marks = curves.draw_curves(axes[0], chart, overlay=overlay)
    lesson = headline(stored_descents(result.summary), chart.measure)
    if chart.is_users:
        lesson = f"{result.verdict.headline}." if has_decision(result) else ""
    figure.set_figheight(figure.get_figheight() + add_heading(axes[0], result.title, lesson, 1.2))
    if reference:
        difference.draw_difference(axes[-1], chart)
        worse = "below" if chart.measure.higher_is_better else "above"
        title = f"difference from {reference.short_label} (a band {worse} zero is worse)"
        set_title(axes[-1], title, left=True)
    elif shows_excess:
        convergence.draw_excess(axes[-1], chart)
        set_title(axes[-1], "distance from the asymptote", left=True)
    for upper in axes[:-1]:
        upper.set_xlabel("")
    _widen_for_asymptotes(figure, [chart], columns=1)
    caption = _gains_sentence(chart) or _caption([chart], "curves", overlay)
    add_legend_below(figure, [_model_entries([chart]), marks], caption)
    return figure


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
    """Return a figure with one of `VIEWS` for each dataset of `group`, up to three to a row.

    A dataset that is not among `results` keeps an empty panel. `models` chooses the models and
    `labels` renames them. The panels are added to `figure` if it is given.
    """
    styles = line_styles({model: kind for r in results for model, kind in r.kinds.items()})
    charts = {result.name: Chart(result, styles, models, labels) for result in results}
    shown = [chart for chart in charts.values() if chart.series]
    count = len(group.datasets)
    columns = 2 if count == 4 else min(3, count)
    width, height = (3.5, 2.1) if count > 4 else (max(6.8 / columns, 3.6), 3.0)
    if count == 1:
        width, height = np.multiply(mpl.rcParams["figure.figsize"], PANEL_SHARE)
    figure = figure or new_figure()
    axes = add_panels(figure, width, [height] * count, columns)
    if group.title:
        figure.suptitle("").set(**literal(group.title, 1.3, max_width=figure.get_figwidth() - em()))
    marks: LegendEntries = {}
    for ax, name in zip(axes, group.datasets, strict=True):
        if (chart := charts.get(name)) in shown:
            marks |= _draw_view(ax, chart, view, overlay)
        else:
            cause = "none of these models" if chart else "not computed: the data was unavailable"
            draw_message(ax, cause)
            set_title(ax, name)
        if chart and name in group.not_recomputed:
            annotate(ax, "stored result, not recomputed", (0.02, 0.03), xycoords="axes fraction")
    if view == "curves":
        _widen_for_asymptotes(figure, shown, columns)
    add_legend_below(figure, [_model_entries(shown), marks], _caption(shown, view, overlay))
    return figure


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
    """Check the arguments of `Result.plot`, and draw one view on `ax` or a new pyplot figure.

    Return the axes. Several datasets get a panel each, and the first is returned.
    """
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
    # Here the legend lies over the curves, so it explains only as many marks as fit.
    lines = max(len(chart.series), int(MOST_LEGEND * size_in_inches(ax)[1] / (LEGEND_LINE * em())))
    entries = [*_model_entries([chart]).items(), *marks.items()][:lines]
    place = "best"
    if view == "convergence":
        place = "upper right"  # away from the notes in the opposite corner
    elif view == "curves" and _is_continued_panel(chart):
        place = "upper left" if chart.measure.higher_is_better else "lower left"
    add_legend(ax, entries, loc=place, frameon=True, edgecolor="none")
    return ax


def _draw_view(ax: Axes, chart: Chart, view: str, overlay: bool) -> LegendEntries:
    """Draw one of `VIEWS` with its title, and return the legend's entries for its marks."""
    set_title(ax, chart.result.title)
    if view != "curves":
        (difference.draw_difference if view == "difference" else convergence.draw_excess)(ax, chart)
        return {}
    marks = curves.draw_curves(ax, chart, overlay=overlay)
    if _is_continued_panel(chart):
        convergence.write_descents(ax, chart)
    return marks


def _is_continued_panel(chart: Chart) -> bool:
    """Whether this is one of the paper's panels at sizes of our own. The paper's stay plain."""
    return not (chart.is_users or chart.result.on_paper_sizes)


def _model_entries(charts: Sequence[Chart]) -> LegendEntries:
    return {series.label: series.style for chart in charts for series in chart.series}


def _gains_sentence(chart: Chart) -> str:
    """Say what more rows would gain over today's best model, or nothing if there is no forecast.

    A gain is known far better than the band around the curve suggests, so it is given in words.
    """
    gains = []
    for series, outlook in chart.outlooks:
        gain, low, high = outlook.gain
        if np.isfinite(gain):
            amount = with_interval(None if value(gain) == value(0) else gain, low, high)
            change = "" if series is chart.best else f" with {series.short_label}"
            gains.append(f"{amount or 'nothing'} at {outlook.m:,} rows{change}")
    return f"The gain over {chart.best.short_label} today is {with_and(gains)}." if gains else ""


def _widen_for_asymptotes(figure: Figure, charts: Sequence[Chart], columns: int) -> None:
    """Add the width of the bars beside each panel, which with many models would crowd it out."""
    bars = max((len(c.series) for c in charts if _is_continued_panel(c)), default=0)
    figure.set_figwidth(figure.get_figwidth() + columns * bars * curves.ASYMPTOTE_SPACING * em())


def _caption(charts: Sequence[Chart], view: str, overlay: bool) -> str:
    if overlay and any(chart.result.misses_published_points for chart in charts):
        return f"{NOISE}\n{WHY_POINTS_DIFFER}\n{PLOTTED_CONFIG}"
    if view == "curves" and any(map(curves.has_intervals, charts)):
        return CAPTIONS["intervals"]
    return CAPTIONS.get(view, NOISE)
