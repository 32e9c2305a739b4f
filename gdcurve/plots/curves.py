"""The learning curves of one dataset, and what the analysis found in them, on given axes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

from gdcurve.analysis import wording
from gdcurve.analysis.panel_sentences import still_moving
from gdcurve.arrays import Floats
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.datasets.builtin.published import published_curves
from gdcurve.plots.chart import Chart
from gdcurve.plots.style import (
    GREY,
    RANGE,
    REFERENCE_LINE,
    LegendEntries,
    Style,
    annotate,
    backdrop,
    draw_range,
    label_as_numbers,
    style_axes,
    text_colour,
    x_fraction,
)
from gdcurve.plots.text import em

ASYMPTOTE: Style = {"linestyle": ":", "linewidth": 1.1}
TRAINING: Style = {"linewidth": 0.9, "alpha": 0.55}
FORECAST: Style = {"linestyle": (0, (1, 1.4)), "linewidth": 1.7}
DESCENT: Style = {"markersize": 6, "markeredgewidth": 1.4, "linestyle": "", "zorder": 4}
CROSSING: Style = {"marker": "D", "markersize": 5, "linestyle": ""}
ASKED: Style = {"marker": "s", "markersize": 6, "linestyle": ""}
PUBLISHED: Style = {"markersize": 3.8, "fillstyle": "none", "linestyle": ""}
PUBLISHED_MARKERS = {"generative": ("o", "naive Bayes"), "discriminative": ("s", "logistic")}
AT_EDGE: Style = {"xycoords": ("data", "axes fraction"), "ha": "right"}
BAND: Style = {"alpha": 0.18, "linewidth": 7, "solid_capstyle": "butt"}
MARGIN = 0.06  # of an axis's span, on each side
ASYMPTOTE_SPACING = 0.8  # ems between the asymptotes' bars, beside the axes
MOST_LABELLED = 3  # More labels than this at one edge would cover each other.


def draw_means(ax: Axes, m: Floats, mean: Floats, style: Style, label: str) -> None:
    """Draw a mean curve, or a point if it has only one size."""
    marker: Style = {"marker": "o"} if len(m) == 1 else {}
    ax.plot(m, mean, label=label, linewidth=1.7, markersize=4, zorder=3, **(style | marker))


def draw_band(ax: Axes, m: Floats, low: Floats, high: Floats, colour: str) -> None:
    """Shade between `low` and `high`, or draw an error bar if there is only one size."""
    if len(m) == 1:
        ax.vlines(m, low, high, colour)
    else:
        ax.fill_between(m, low, high, color=colour, alpha=BAND["alpha"], linewidth=0)


def draw_standard_errors(ax: Axes, m: Floats, mean: Floats, se: Floats, colour: str) -> None:
    """Shade two standard errors of the mean over the splits, on each side of the curve."""
    draw_band(ax, m, mean - 2 * se, mean + 2 * se, colour)


def set_size_axis(ax: Axes, first: float, last: float, label: str) -> None:
    """Make the x axis a logarithmic axis of training sizes from `first` to `last`."""
    ax.set_xscale("log")
    pad = (last / first) ** 0.025 if last > first else 2
    ax.set_xlim(first / pad, last * pad)
    style_axes(ax)
    label_as_numbers(ax.xaxis, integers=True)
    ax.set_xlabel(label)


def set_y_limits(ax: Axes, essential: Floats, wanted: Floats) -> None:
    """Set the y limits to show all `essential` values, and the `wanted` ones that are near.

    Near means within the range of the essential values, or a quarter of the largest, if more.
    """
    low, high = np.nanmin(essential), np.nanmax(essential)
    reach = max(high - low, abs(high) / 4)
    near = np.append(wanted[(wanted >= low - reach) & (wanted <= high + reach)], [low, high])
    margin = MARGIN * np.ptp(near) or 0.05
    ax.set_ylim(near.min() - margin, near.max() + margin)
    if np.abs(near).max() >= 10_000:  # Large costs are labelled as 10k, to save width.
        ax.yaxis.set_major_formatter(EngFormatter(sep=""))


def draw_curves(ax: Axes, chart: Chart, *, overlay: bool = False) -> LegendEntries:
    """Draw each model's learning curve and the marks of its analysis.

    `overlay` adds the paper's published points. Return the legend's entries for the marks.
    """
    for series in chart.series:
        m, heights = series.curve.m, chart.measure.shown(series.curve.error)
        draw_means(ax, m, heights, series.style, series.label)
        if not has_intervals(chart):
            draw_standard_errors(ax, m, heights, series.curve.se, series.colour)
    ax.set_ylabel(chart.measure.shown_label)
    entries = _draw_published(ax, chart) if overlay and chart.measure.published else {}
    if chart.result.on_paper_sizes:
        _set_papers_axes(ax, chart)
        return entries
    set_size_axis(ax, *chart.size_range, chart.size_label)
    set_y_limits(ax, *map(chart.measure.shown, _errors_to_show(chart)))
    entries |= _draw_forecasts(ax, chart)
    _mark_asked_size(ax, chart)
    if chart.is_users:
        _draw_guessing(ax, chart)
    else:
        for draw in _draw_training, _draw_asymptotes, _draw_crossings, _draw_descents:
            entries |= draw(ax, chart)
    _write_values_outside(ax, chart)
    return entries


def has_intervals(chart: Chart) -> bool:
    """Whether the band is a 95% interval for new rows, as on a user's table.

    Otherwise it shows only the noise of the splits, since a panel describes its own table.
    """
    return chart.is_users and bool(np.isfinite(chart.best.curve.error_low).any())


def _set_papers_axes(ax: Axes, chart: Chart) -> None:
    """Use the paper's linear axes, widened if a curve would leave them."""
    levels = np.hstack([line.get_ydata() for line in ax.lines])
    panel, margin = PANELS[str(chart.result.panel)], MARGIN / 2 * np.ptp(levels) or 0.05
    ax.set(xlim=panel.xlim, xlabel=chart.size_label)
    style_axes(ax)
    label_as_numbers(ax.xaxis, integers=True)
    bottom, top = panel.ylim if chart.measure.published else (np.inf, -np.inf)
    ax.set_ylim(
        bottom if levels.min() >= bottom else levels.min() - margin,
        top if levels.max() <= top else levels.max() + margin,
    )


def _draw_published(ax: Axes, chart: Chart) -> LegendEntries:
    entries, published = {}, published_curves()
    for kind, rows in published[published["dataset"] == chart.result.panel].groupby("kind"):
        marker, name = PUBLISHED_MARKERS[kind]
        style = {"color": text_colour(), "marker": marker, **PUBLISHED}
        entries[f"published {name}"] = style
        ax.plot(rows["m"].to_numpy(), rows["error"].to_numpy(), markeredgewidth=0.7, **style)
    return dict(reversed(entries.items()))


def _errors_to_show(chart: Chart) -> tuple[Floats, Floats]:
    """Return the errors that the y axis must show, and those that it shows if they are near."""
    asked = chart.result.record.settings.forecast
    essential: list[ArrayLike] = [each.error[0] for _, each in chart.outlooks if each.m == asked]
    wanted: list[ArrayLike] = [chart.result.record.baseline if chart.is_users else np.nan]
    for series in chart.series:
        curve, summary = series.curve[series.curve.m >= chart.size_range[0]], series.summary
        errors = np.append(curve.error, series.forecast.estimate)
        if series is chart.best or not chart.is_users:
            essential += [errors]
        elif not chart.is_hopeless(series):
            essential += [errors[len(curve) - 1 :]]
        if series is chart.best and has_intervals(chart):
            essential += [curve.error_low[-1:], curve.error_high[-1:], series.forecast.low]
        wanted += [errors]
        if not chart.is_users:
            limits = [summary.asymptote, summary.asymptote_low, summary.asymptote_high]
            wanted += [curve.train_error[-1:], limits]
    return np.hstack(essential), np.hstack(wanted)


def _draw_training(ax: Axes, chart: Chart) -> LegendEntries:
    with_training = [s for s in chart.series if np.isfinite(s.curve.train_error).any()]
    for series in with_training:
        marker = "_" if len(series.curve) == 1 else ""
        style = {"color": series.colour, "marker": marker, **TRAINING}
        heights = chart.measure.shown(series.curve.train_error)
        ax.plot(series.curve.m, heights, label="_training", **style)
    return {"on the training rows": {"color": GREY, **TRAINING}} if with_training else {}


def _write_values_outside(ax: Axes, chart: Chart) -> None:
    """Give the last value of a curve that ends outside the axes, at the edge that it left by."""
    bottom, top = ax.get_ylim()
    below, above = [], []
    for series in chart.series:
        end = series.curve[-1]
        # A model that is out of sight needs no word on its training rows.
        name, height = series.short_label, chart.measure.shown(end.error)
        if bottom <= height <= top and not chart.is_users:
            name, height = "training", chart.measure.shown(end.train_error)
        if height < bottom:
            below.append((series, f"{name} {wording.value(height)} ↓"))
        elif height > top:
            above.append((series, f"{name} {wording.value(height)} ↑"))
    # The first line at each edge is kept for guessing, which lies at the worse one.
    from_bottom, from_top = (1.65, -1.15) if chart.measure.higher_is_better else (0.4, -2.4)
    for labels, edge, first, step in (below, 0, from_bottom, 1.25), (above, 1, from_top, -1.25):
        for line, (series, text) in enumerate(labels[:MOST_LABELLED]):
            at, shift = (series.curve.m[-1], edge), (-0.2, first + step * line)
            annotate(ax, text, at, shift, color=series.colour, **AT_EDGE)


def _draw_forecasts(ax: Axes, chart: Chart) -> LegendEntries:
    """Continue each curve, and draw the best model's band through both curve and forecast."""
    entries, best = {}, chart.best
    for series in chart.series:
        if len(series.forecast):
            line = series.line[:, len(series.curve) - 1 :]
            ax.plot(*line, color=series.colour, zorder=3, label="_forecast", **FORECAST)
            entries["forecast"] = {"color": GREY, **FORECAST}
    curve, forecast = best.curve, best.forecast
    if entries:
        ax.axvspan(curve.m[-1], ax.get_xlim()[1], color=GREY, alpha=0.06, linewidth=0, zorder=0)
    for m in forecast.given:
        ax.axvline(m, color=GREY, linewidth=0.5, alpha=0.5)
        if (times := m / chart.result.record.rows_today) in (2, 10):
            annotate(ax, f"{times:g}×", (m, 1), (-0.2, -1.1), **AT_EDGE)
    if has_intervals(chart):
        low = chart.measure.shown(np.append(curve.error_low, forecast.low))
        high = chart.measure.shown(np.append(curve.error_high, forecast.high))
        draw_band(ax, best.line[0], low, high, best.colour)
        entries[f"95% interval of {best.short_label}"] = {"color": best.colour, **BAND}
    return entries


def _mark_asked_size(ax: Axes, chart: Chart) -> None:
    """Mark and label the forecast that `--forecast` asked for, on the best model at that size."""
    for series, outlook in chart.outlooks:
        m, height = outlook.m, chart.measure.shown(outlook.error[0])
        if m != chart.result.record.settings.forecast or m > chart.size_range[1]:
            continue
        ax.plot(m, height, color=series.colour, zorder=5, label="_asked", **ASKED)
        text = f"{m:,} rows: {series.short_label} {wording.value(height)}"
        # No curve passes on the better side of the best one, so the label goes there.
        shift = (0, 0.9) if chart.measure.higher_is_better else (0, -1.7)
        across = x_fraction(ax, m)
        side = "left" if across < 0.2 else "right" if across > 0.8 else "center"
        annotate(ax, text, (m, height), shift, ha=side, color=series.colour, bbox=backdrop(ax))


def _draw_asymptotes(ax: Axes, chart: Chart) -> LegendEntries:
    """Draw each asymptote's range as a bar beside the axes, with a point if it is determined."""
    with_range = [s for s in chart.series if np.isfinite(s.summary.asymptote_low)]
    (bottom, top), step = ax.get_ylim(), ASYMPTOTE_SPACING * em()
    inches = ax.figure.dpi_scale_trans
    for place, series in enumerate(with_range, start=1):
        summary, shown = series.summary, chart.measure.shown
        height, ends = shown(summary.asymptote), (summary.asymptote_low, summary.asymptote_high)
        beside = ax.get_yaxis_transform() + ScaledTranslation(place * step, 0, inches)
        style: Style = {"color": series.colour, "transform": beside}
        low, high = sorted(map(shown, ends))
        draw_range(ax, low, high, 1, **style)
        if bottom <= height <= top:
            ax.plot(1, height, "o", ms=4.5, label="_asymptote", clip_on=False, **style)
            ax.axhline(height, color=series.colour, **ASYMPTOTE)
    if not with_range:
        return {}
    middle = ax.transAxes + ScaledTranslation((len(with_range) + 1) / 2 * step, 0, inches)
    annotate(ax, "∞", (1, 1), (0, 0.3), scale=1.2, xycoords=middle, ha="center", in_layout=True)
    return {"asymptote and its range": {"color": GREY, "marker": "o", **RANGE}}


def descent_style(ax: Axes, colour: str, is_lower_bound: bool) -> Style:
    """Return the style of the mark at `m_90`: a circle, or an arrowhead if it would lie later."""
    marker = ">" if is_lower_bound else "o"
    return {"color": colour, "marker": marker, "markerfacecolor": ax.get_facecolor(), **DESCENT}


def _draw_descents(ax: Axes, chart: Chart) -> LegendEntries:
    entries, name = {}, "90% of the improvement"
    for series in chart.series:
        m, is_lower_bound = series.summary.m_90, series.summary.m_90_is_lower_bound == 1
        if np.isfinite(m):
            style = descent_style(ax, series.colour, is_lower_bound)
            ax.plot(m, series.height_at(m), label="_m_90", **style)
            label = f"{name}, {still_moving(chart.measure)}" if is_lower_bound else name
            entries[label] = style | {"color": GREY}
    return dict(sorted(entries.items()))


def _draw_crossings(ax: Axes, chart: Chart) -> LegendEntries:
    """Mark where the best model's curve last crosses another, here and on a fresh sample."""
    entries, (bottom, top) = {}, ax.get_ylim()
    for a, b, row in chart.pairs:
        # Where the two sizes are equal, the second mark replaces the first.
        marks = {row.m_cross_table: ("on this table", "none")}
        marks[row.m_cross] = "on fresh samples too", "full"
        for m, (where, fill) in marks.items():
            y = a.height_at(m)
            if chart.best in (a, b) and m >= chart.size_range[0] and bottom < y < top:
                style = {"color": text_colour(), "fillstyle": fill, **CROSSING}
                entries[f"crossing, {where}"] = style
                ax.plot(m, y, zorder=4, label="_crossing", **style)
                if len(chart.pairs) == 1 and m == np.nanmax(list(marks)):
                    side = "right" if x_fraction(ax, m) > 0.8 else "left"
                    text = f"m ≈ {wording.rows(m)}"
                    annotate(ax, text, (m, y), (0, 0.9), ha=side, color=text_colour())
    return dict(sorted(entries.items()))


def _draw_guessing(ax: Axes, chart: Chart) -> None:
    """Draw and label the level of guessing, or give its value if it lies outside the axes."""
    level, (bottom, top) = chart.measure.shown(chart.result.record.baseline), ax.get_ylim()
    text, last = f"guessing: {wording.value(level)}", chart.best.curve.m[-1]
    ax.axhline(level, label="_guessing", **REFERENCE_LINE)
    if level > top:
        annotate(ax, f"{text} ↑", (last, 1), (-0.2, -1.1), **AT_EDGE)
    elif level < bottom:
        annotate(ax, f"{text} ↓", (last, 0), (-0.2, 0.4), **AT_EDGE)
    else:
        under = level > top - 0.1 * (top - bottom)
        annotate(ax, text, (last, level), (-0.2, -1.15 if under else 0.4), ha="right")
