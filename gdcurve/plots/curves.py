"""The learning curves of one dataset, and what the analysis found in them, on given axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter
from numpy.typing import ArrayLike

from gdcurve.analysis import wording
from gdcurve.arrays import Floats
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.datasets.builtin.published import published_curves
from gdcurve.plots.chart import Chart, Series
from gdcurve.plots.lettering import em
from gdcurve.plots.style import (
    GREY,
    LEVEL,
    RANGE,
    Key,
    Look,
    across,
    draw_level,
    draw_range,
    inches,
    ink,
    label_as_numbers,
    tidy,
    write,
)

ASYMPTOTE: Look = {"linestyle": ":", "linewidth": 1.1}
TRAINING: Look = {"linewidth": 0.9, "alpha": 0.55}
FORECAST: Look = {"linestyle": (0, (1, 1.4)), "linewidth": 1.7}
CONVERGED: Look = {"marker": "o", "markersize": 6, "markeredgewidth": 1.4, "linestyle": ""}
CROSSING: Look = {"marker": "D", "markersize": 5, "linestyle": ""}
PUBLISHED: Look = {"markersize": 3.8, "fillstyle": "none", "linestyle": ""}
PUBLISHED_MARKERS = {"generative": ("o", "naive Bayes"), "discriminative": ("s", "logistic")}
AT_EDGE: Look = {"xycoords": ("data", "axes fraction"), "ha": "right"}
BAND: Look = {"alpha": 0.18, "linewidth": 7, "solid_capstyle": "butt"}
# A level that is not essential stretches the axis by at most this many times what is.
REACH = 1.0
MARGIN = 0.06  # of an axis's span, on each side
LIMIT_STEP = 0.8  # ems between the asymptotes' bars, beside the axes
MOST_LABELLED = 3  # more labels than this would cover each other


def draw_means(ax: Axes, m: Floats, mean: Floats, look: Look, label: str) -> None:
    marker: Look = {"marker": "o"} if len(m) == 1 else {}
    ax.plot(m, mean, label=label, linewidth=1.7, markersize=4, zorder=3, **(look | marker))


def draw_band(ax: Axes, m: Floats, low: Floats, high: Floats, colour: str) -> None:
    if len(m) == 1:
        ax.vlines(m, low, high, colour)
    else:
        ax.fill_between(m, low, high, color=colour, alpha=BAND["alpha"], linewidth=0)


def draw_noise(ax: Axes, curve: Any, colour: str) -> None:
    """Two standard errors of the mean over the splits, on each side of it."""
    draw_band(ax, curve.m, curve.error - 2 * curve.se, curve.error + 2 * curve.se, colour)


def set_sizes(ax: Axes, first: float, last: float, label: str) -> None:
    ax.set_xscale("log")
    pad = (last / first) ** 0.025 if last > first else 2
    ax.set_xlim(first / pad, last * pad)
    tidy(ax)
    label_as_numbers(ax.xaxis, whole=True)
    ax.set_xlabel(label)


def set_levels(ax: Axes, essential: Floats, wanted: Floats) -> None:
    """Show all of `essential`, and those of `wanted` that are within reach of it."""
    low, high = np.nanmin(essential), np.nanmax(essential)
    reach = REACH * max(high - low, abs(high) / 4)
    near = np.append(wanted[(wanted >= low - reach) & (wanted <= high + reach)], [low, high])
    margin = MARGIN * np.ptp(near) or 0.05
    ax.set_ylim(near.min() - margin, near.max() + margin)
    if np.abs(near).max() >= 10_000:  # costs, which in full would run into the axis's name
        ax.yaxis.set_major_formatter(EngFormatter(sep=""))


def draw_curves(ax: Axes, chart: Chart, *, overlay: bool = False) -> Key:
    """Return the legend's entries for the marks beside the models' lines."""
    for series in chart.series:
        draw_means(ax, series.curve.m, series.curve.error, series.look, series.label)
        if not has_intervals(chart):
            draw_noise(ax, series.curve, series.colour)
    ax.set_ylabel(chart.metric.label())
    key = _draw_published(ax, chart) if overlay and chart.metric.published else {}
    if chart.result.on_paper_sizes:
        _set_papers_axes(ax, chart)
        return key
    set_sizes(ax, *chart.span, chart.size_label)
    set_levels(ax, *_levels(chart))
    for draw in _draw_training, _draw_forecasts, _draw_asymptotes, _draw_converged, _draw_crossings:
        key |= draw(ax, chart)
    if chart.is_users:
        _draw_guessing(ax, chart)
    return key


def has_intervals(chart: Chart) -> bool:
    """A user asks about new rows. The paper's panels ask about the table itself."""
    return chart.is_users and bool(np.isfinite(chart.lead.curve.error_low).any())


def _set_papers_axes(ax: Axes, chart: Chart) -> None:
    """As published, widened if a curve would leave them."""
    levels = np.hstack([line.get_ydata() for line in ax.lines])
    panel, margin = PANELS[str(chart.result.panel)], MARGIN / 2 * np.ptp(levels) or 0.05
    ax.set(xlim=panel.xlim, xlabel=chart.size_label)
    tidy(ax)
    label_as_numbers(ax.xaxis, whole=True)
    bottom, top = panel.ylim if chart.metric.published else (np.inf, -np.inf)
    ax.set_ylim(
        bottom if levels.min() >= bottom else levels.min() - margin,
        top if levels.max() <= top else levels.max() + margin,
    )


def _draw_published(ax: Axes, chart: Chart) -> Key:
    key, published = {}, published_curves()
    for kind, rows in published[published["dataset"] == chart.result.panel].groupby("kind"):
        marker, name = PUBLISHED_MARKERS[kind]
        key[f"published {name}"] = look = {"color": ink(), "marker": marker, **PUBLISHED}
        ax.plot(rows["m"].to_numpy(), rows["error"].to_numpy(), markeredgewidth=0.7, **look)
    return dict(reversed(key.items()))


def _levels(chart: Chart) -> tuple[Floats, Floats]:
    """What the vertical axis must show, and what it should."""
    essential = []
    wanted: list[ArrayLike] = [chart.result.record.baseline if chart.is_users else np.nan]
    for series in chart.series:
        curve, summary = series.curve[series.curve.m >= chart.span[0]], series.summary
        errors = np.append(curve.error, series.forecast.estimate)
        if series is chart.lead or not chart.is_users:
            essential += [errors]
        elif not chart.is_hopeless(series):
            essential += [errors[len(curve) - 1 :]]
        if series is chart.lead and has_intervals(chart):
            essential += [curve.error_low[-1:], curve.error_high[-1:], series.forecast.low]
        wanted += [errors, curve.train_error[-1:]]
        wanted += [[summary.asymptote, summary.asymptote_low, summary.asymptote_high]]
    return np.hstack(essential), np.hstack(wanted)


def _draw_training(ax: Axes, chart: Chart) -> Key:
    known = [series for series in chart.series if np.isfinite(series.curve.train_error).any()]
    for series in known:
        marker = "_" if len(series.curve) == 1 else ""
        look = {"color": series.colour, "marker": marker, **TRAINING}
        ax.plot(series.curve.m, series.curve.train_error, label="_training", **look)
    bottom, top = ax.get_ylim()
    # What ends outside the axes is given in figures, at the edge that it left by.
    below = [(s, "training", s.curve.train_error[-1]) for s in known]
    above = [(s, s.short_label, s.curve.error[-1]) for s in chart.series]
    for edge, ends in enumerate([below, above]):
        outside = [end for end in ends if (end[2] > top if edge else end[2] < bottom)]
        for line, (series, name, level) in enumerate(outside[:MOST_LABELLED]):
            shift = 0, -2.4 - 1.25 * line if edge else 0.4 + 1.25 * line
            text = f"{name} {wording.value(level)} {'↓↑'[edge]}"
            write(ax, text, (series.curve.m[-1], edge), shift, color=series.colour, **AT_EDGE)
    return {"on the training rows": {"color": GREY, **TRAINING}} if known else {}


def _draw_forecasts(ax: Axes, chart: Chart) -> Key:
    """Continue each curve. The lead's band runs through the measured sizes and the forecast."""
    key, lead = {}, chart.lead
    for series in chart.series:
        if len(series.forecast):
            line = _whole_line(series)[:, len(series.curve) - 1 :]
            ax.plot(*line, color=series.colour, zorder=3, label="_forecast", **FORECAST)
            key["forecast"] = {"color": GREY, **FORECAST}
    curve, ahead = lead.curve, lead.forecast
    if key:
        ax.axvspan(curve.m[-1], ax.get_xlim()[1], color=GREY, alpha=0.06, linewidth=0, zorder=0)
    for m in ahead.given:
        ax.axvline(m, color=GREY, linewidth=0.5, alpha=0.5)
        if (times := m / chart.result.record.rows) in (2, 10):
            write(ax, f"{times:g}×", (m, 1), (-0.2, -1.1), **AT_EDGE)
    if has_intervals(chart):
        low, high = np.append(curve.error_low, ahead.low), np.append(curve.error_high, ahead.high)
        draw_band(ax, _whole_line(lead)[0], low, high, lead.colour)
        key[f"95% interval of {lead.short_label}"] = {"color": lead.colour, **BAND}
    return key


def _draw_asymptotes(ax: Axes, chart: Chart) -> Key:
    """Beside the axes, a bar for each range. Only a determined asymptote has a point and a line."""
    ranged = [s for s in chart.series if np.isfinite(s.summary.asymptote_low)]
    (bottom, top), step = ax.get_ylim(), LIMIT_STEP * em() / inches(ax)[0]
    for place, series in enumerate(ranged, start=1):
        summary, x = series.summary, 1 + place * step
        look: Look = {"color": series.colour, "transform": ax.get_yaxis_transform()}
        draw_range(ax, summary.asymptote_low, summary.asymptote_high, x, upright=True, **look)
        if bottom <= summary.asymptote <= top:
            ax.plot(x, summary.asymptote, "o", ms=4.5, label="_asymptote", clip_on=False, **look)
            if not chart.is_users:
                draw_level(ax, summary.asymptote, color=series.colour, **ASYMPTOTE)
    if not ranged:
        return {}
    middle = 1 + (len(ranged) + 1) / 2 * step
    write(ax, "∞", (middle, 1), (0, 0.3), scale=1.2, xycoords="axes fraction", ha="center")
    return {"asymptote and its range": {"color": GREY, "marker": "o", **RANGE}}


def converged_look(colour: str, ax: Axes) -> Look:
    return {"color": colour, "markerfacecolor": ax.get_facecolor(), **CONVERGED}


def _draw_converged(ax: Axes, chart: Chart) -> Key:
    key = {}
    for series in chart.series:
        m = series.summary.m_converged
        if m >= chart.span[0] and np.isfinite(level := _on_line(series, m)):
            ax.plot(m, level, zorder=4, label="_converged", **converged_look(series.colour, ax))
            key["converged"] = converged_look(GREY, ax)
    return key


def _draw_crossings(ax: Axes, chart: Chart) -> Key:
    """Where the lead's curve last crosses another, and where it would on a fresh sample too."""
    key, (bottom, top) = {}, ax.get_ylim()
    for a, b, row in chart.pairs:
        marks = {row.m_cross_table: ("on this table", "none")}
        marks[row.m_cross] = "on fresh samples too", "full"
        for m, (where, fill) in marks.items():
            if m >= chart.span[0] and chart.lead in (a, b) and bottom < (y := _on_line(a, m)) < top:
                key[f"crossing, {where}"] = look = {"color": ink(), "fillstyle": fill, **CROSSING}
                ax.plot(m, y, zorder=4, label="_crossing", **look)
                if len(chart.pairs) == 1 and m == np.nanmax(list(marks)):
                    place: Look = {"ha": "right" if across(ax, m) > 0.8 else "left", "color": ink()}
                    write(ax, f"m ≈ {wording.rows(m)}", (m, y), (0, 0.9), **place)
    return dict(sorted(key.items()))


def _whole_line(series: Series) -> Floats:
    """Sizes and errors: those measured, then those forecast."""
    curve, ahead = series.curve, series.forecast
    return np.hstack([[curve.m, curve.error], [ahead.given, ahead.estimate]])


def _on_line(series: Series, m: float) -> float:
    """The height of a model's line, which is straight in log m between its points."""
    sizes, errors = _whole_line(series)
    return np.interp(np.log(m), np.log(sizes), errors, left=np.nan, right=np.nan)


def _draw_guessing(ax: Axes, chart: Chart) -> None:
    level, (bottom, top) = chart.result.record.baseline, ax.get_ylim()
    text, last = f"guessing: {wording.value(level)}", chart.lead.curve.m[-1]
    draw_level(ax, level, label="_guessing", **LEVEL)
    if level > top:
        write(ax, f"{text} ↑", (last, 1), (-0.2, -1.1), **AT_EDGE)
    elif level >= bottom:
        under = level > top - 0.1 * (top - bottom)
        write(ax, text, (last, level), (-0.2, -1.15 if under else 0.4), ha="right")
