"""The paper's lesson on all panels at once: which model comes down sooner, and which ends best."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdcurve.analysis import wording
from gdcurve.analysis.panel_sentences import CONVERGENCE, NO_BETTER, still_moving
from gdcurve.plots.chart import Chart, Series
from gdcurve.plots.curves import descent_style, set_size_axis
from gdcurve.plots.layout import add_legend_below, add_panels, new_figure
from gdcurve.plots.style import GREY, Style, annotate, line_styles, set_title, style_axes
from gdcurve.plots.text import SMALLER, em
from gdcurve.results.dataset import DatasetResult

ROW_HEIGHT = 2.0  # ems
END: Style = {"marker": "o", "markersize": 6, "linestyle": ""}
EXCEPTION: Style = {"color": GREY, "alpha": 0.12, "linewidth": 0}


def overview_figure(results: Sequence[DatasetResult]) -> Figure:
    """Return a figure with a row for each of `results`: each model's `m_90`, and where it ends.

    The results must have one measure, and at least one `m_90` among them.
    """
    styles = line_styles({model: kind for r in results for model, kind in r.kinds.items()})
    charts, measure = [Chart(result, styles) for result in results], results[0].measure
    figure = new_figure()
    left, right = add_panels(figure, 4.2, [ROW_HEIGHT * em() * (len(charts) + 1)] * 2, columns=2)
    figure.set_figwidth(figure.get_figwidth() + 4 * em())  # for the datasets' names

    sizes = [series.summary.m_90 for chart in charts for series in chart.series]
    size_label = f"convergence: {CONVERGENCE}"
    set_size_axis(left, np.nanmin(sizes) / 1.5, np.nanmax(sizes) * 1.5, size_label)
    style_axes(right)
    right.set_xlabel(f"{measure.shown_label} at the largest size")
    right.margins(x=0.14)
    for row, chart in enumerate(charts):
        _draw_row(left, row, {s: s.summary.m_90 for s in chart.series}, wording.rows)
        weak_models = chart.result.no_better_than_guessing
        if weak := [series.short_label for series in chart.series if series.model in weak_models]:
            where: Style = {"xycoords": ("axes fraction", "data"), "ha": "right", "va": "center"}
            text = f"{wording.with_and(weak)}: {NO_BETTER}"
            annotate(left, text, (1, row), scale=SMALLER, color=GREY, **where)
        ends = {series: measure.shown(series.curve.error[-1]) for series in chart.series}
        _draw_row(right, row, ends, wording.value)
        for series, end in ends.items():
            mark = descent_style(left, series.colour, series.summary.m_90_is_lower_bound == 1)
            left.plot(series.summary.m_90, row, label="_m_90", **mark)
            right.plot(end, row, label="_end", color=series.colour, **END)
    _name_usual_winner(left, charts, lambda series: series.summary.m_90, "is sooner")
    _name_usual_winner(right, charts, lambda series: series.curve.error[-1], "ends best")
    for ax, names in (left, [result.name for result in results]), (right, [""] * len(charts)):
        ax.set_yticks(range(len(charts)), names)
        ax.set_ylim(len(charts) - 0.5, -0.5)

    models = {s.label: {"color": s.colour, **END} for chart in charts for s in chart.series}
    marks = {f"{still_moving(measure)}, so it would take longer": descent_style(left, GREY, True)}
    caption = (
        "Each row describes one table. The improvement runs from a blind guess to where that curve "
        "ends. Shaded rows are the exceptions."
    )
    add_legend_below(figure, [models, marks], caption)
    return figure


def _draw_row(
    ax: Axes, row: int, values: dict[Series, float], show: Callable[[float], str]
) -> None:
    """Join the least and the greatest of the models' values, and write each beside its point."""
    known = sorted((s for s in values if np.isfinite(values[s])), key=lambda s: values[s])
    if not known:
        return
    least, most = known[0], known[-1]
    ax.plot([values[least], values[most]], [row, row], color=GREY, linewidth=1, alpha=0.5)
    for series, (shift, side) in {least: (-0.9, "right"), most: (0.9, "left")}.items():
        style: Style = {"color": series.colour, "ha": side, "va": "center_baseline"}
        annotate(
            ax, show(values[series]), (values[series], row), (shift, 0), scale=SMALLER, **style
        )


def _name_usual_winner(
    ax: Axes, charts: Sequence[Chart], cost: Callable[[Series], float], verb: str
) -> None:
    """Say in the title which model most often has the least `cost`, and shade the other rows."""
    winners = []
    for chart in charts:
        costs = np.array([cost(series) for series in chart.series])
        # A tie has no winner, and nor has a row in which a value is unknown.
        least = np.flatnonzero(costs == costs.min())
        winners.append(chart.series[least[0]].short_label if len(least) == 1 else None)
    counts = Counter(filter(None, winners))
    if not counts or all(len(chart.series) == 1 for chart in charts):
        return
    ((usual, count),) = counts.most_common(1)
    set_title(ax, f"{usual} {verb} on {count} of {len(charts)}", 1.2, left=True)
    for row, winner in enumerate(winners):
        if winner != usual:
            ax.axhspan(row - 0.5, row + 0.5, **EXCEPTION)
