"""How fast the curves come near their asymptotes: the rows needed, and the excess error."""

import numpy as np
from matplotlib.axes import Axes

from gdcurve.analysis import wording
from gdcurve.analysis.crossover import stored_rows_ratio
from gdcurve.plots.chart import Chart, Series
from gdcurve.plots.curves import converged_style, set_size_axis
from gdcurve.plots.style import (
    GREY,
    REFERENCE_LINE,
    LegendEntries,
    Style,
    annotate,
    backdrop,
    draw_message,
    draw_range,
    label_as_numbers,
    size_in_inches,
    x_fraction,
)
from gdcurve.plots.text import SMALLER, em, literal, text_width

FIT: Style = {"linewidth": 5, "alpha": 0.3, "solid_capstyle": "butt"}
WHY_NOT = {"rising": "its curve is rising", "guessing": "not shown to beat guessing"}
MOST_NOTES = 0.45  # the share of a panel's height that the notes in a corner may cover


def has_rows_needed(chart: Chart) -> bool:
    """Whether any model has an estimate of its rows to converge, or a bound on them."""
    return bool(np.isfinite([series.rows_needed for series in chart.series]).any())


def heading(chart: Chart) -> str:
    """Return the title of the panel of rows to converge, which states the tolerance."""
    tolerances = sorted(filter(np.isfinite, (s.summary.tolerance for s in chart.series)))
    ends = " to ".join(dict.fromkeys(f"{end:.2g}" for end in tolerances[:1] + tolerances[-1:]))
    return "rows to converge" + (f": to come within {ends} of the asymptote" if ends else "")


def _rows_needed_text(series: Series) -> str:
    known = wording.with_interval(*series.rows_needed, wording.rows)
    return known or WHY_NOT.get(series.state, "not determined")


def _ratios(chart: Chart) -> dict[Series, str]:
    """Return as text each model's rows to converge, divided by those of the quickest model.

    On a user's table, a ratio is given only if its whole interval is above 1.
    """
    quickest = min(chart.series, key=lambda series: np.fmin(series.rows_needed[0], np.inf))
    ratios = {}
    for series in chart.series:
        ratio, low, high = stored_rows_ratio(chart.result.crossover, quickest.model, series.model)
        if low > 1 or (ratio > 0 and not chart.is_users):
            ratios[series] = wording.with_interval(ratio, low, high, wording.times)
    return ratios


def draw_rows_needed(ax: Axes, chart: Chart) -> None:
    """Draw each model's rows to converge as a point on its interval, with the numbers above."""
    set_size_axis(ax, *chart.size_range, chart.size_label)
    width, ratios = size_in_inches(ax)[0], _ratios(chart)
    ax.set(ylim=(len(chart.series) - 0.6, -0.75), yticks=[])
    ax.spines["left"].set_visible(False)
    for row, series in enumerate(chart.series):
        m, low, high = series.rows_needed
        text = f"{series.short_label}: {_rows_needed_text(series)}"
        text += f"; {ratios[series]} times the fewest" if series in ratios else ""
        # Centre the text over the estimate, but keep it inside the axes.
        half = min(text_width(literal(text)) / width, 1) / 2
        centre = np.clip(x_fraction(ax, np.nanmax([m, low, 1])), half, 1 - half)
        text_style: Style = {"color": series.colour, "max_width": width, "ha": "center"}
        text_style["xycoords"] = "axes fraction", "data"
        annotate(ax, text, (centre, row), (0, 0.65), **text_style)
        if np.isfinite([low, high]).any():
            draw_range(ax, low, high, row, vertical=False, color=series.colour)
        ax.plot(m, row, label="_converged", **converged_style(series.colour, ax))


def write_rows_needed(ax: Axes, chart: Chart) -> None:
    """Write the rows to converge in the top right corner, which falling curves leave free."""
    lines, ratios = [("rows to converge", GREY)], _ratios(chart)
    for series in chart.series:
        lines += [(_rows_needed_text(series), series.colour)]
    lines += [(f"ratio {ratio}", series.colour) for series, ratio in ratios.items()]
    _write_in_corner(ax, lines, top=True)


def draw_excess(ax: Axes, chart: Chart) -> LegendEntries:
    """Draw the error minus its asymptote on log-log axes, where a power law is a straight line.

    Return the legend's entries for the marks.
    """
    entries: LegendEntries = {}
    drawn, notes = [], []
    for series in chart.series:
        summary, m = series.summary, series.curve.m
        excess = excess_of(series)
        if np.isfinite(excess).sum() < 2:
            why = "asymptote not determined" if np.isnan(summary.asymptote) else "within its noise"
            notes += [(f"not drawn: {why}", series.colour)]
            continue
        drawn.append(excess[m >= chart.size_range[0]])
        ax.plot(m, excess, label=series.label, linewidth=1.7, markersize=4, **series.style)
        fitted = (m >= summary.rate_from) & (m <= summary.rate_to) & np.isfinite(excess)
        if np.isfinite(summary.rate_low) and fitted.any():
            # A least-squares line passes through the centre of its points.
            centre = np.log(m[fitted]).mean(), np.log(excess[fitted]).mean()
            ends = np.array([summary.rate_from, summary.rate_to])
            line = np.exp(centre[1] - summary.rate * (np.log(ends) - centre[0]))
            ax.plot(ends, line, color=series.colour, label="_fit", **FIT)
            entries["power law, where it was fitted"] = {"color": GREY, **FIT}
            rate = f"{summary.rate:.2f} ({summary.rate_low:.2f} to {summary.rate_high:.2f})"
            notes += [(f"exponent {rate}, m = {ends[0]:,.0f}–{ends[1]:,.0f}", series.colour)]
    noun = chart.measure.shown_label
    ax.set_ylabel(f"{noun} still to gain" if chart.measure.higher_is_better else f"excess {noun}")
    set_size_axis(ax, *chart.size_range, chart.size_label)
    if not drawn:
        draw_message(ax, "No curve falls to a determined asymptote")
        return entries
    tolerances = {series.summary.tolerance for series in chart.series}
    shown = np.hstack([*drawn, *tolerances])
    ax.set(yscale="log", ylim=(np.nanmin(shown) / 1.3 / 1.3 ** len(notes), np.nanmax(shown) * 1.3))
    label_as_numbers(ax.yaxis, integers=False)
    for tolerance in filter(np.isfinite, tolerances):
        ax.axhline(tolerance, **REFERENCE_LINE)
        entries["tolerance"] = REFERENCE_LINE
    _write_in_corner(ax, notes, top=False)
    return entries


def excess_of(series: Series) -> np.ndarray:
    """Return the error minus its asymptote at each size.

    It is NaN where it is under one standard error, since a logarithm would magnify that noise.
    """
    excess = series.curve.error - series.summary.asymptote
    return np.where(excess > np.nan_to_num(series.curve.se), excess, np.nan)


def _write_in_corner(ax: Axes, lines: list[tuple[str, str]], *, top: bool) -> None:
    """Write (text, colour) lines at the top right or bottom left, unless they hide too much."""
    width, height = size_in_inches(ax)
    if 1.3 * SMALLER * em() * len(lines) > height * MOST_NOTES:
        return
    for line, (text, colour) in enumerate(lines if top else lines[::-1]):
        shift = (-0.2, -1.1 - 1.3 * line) if top else (0.6, 0.6 + 1.3 * line)
        style: Style = {"color": colour, "ha": "right" if top else "left", "bbox": backdrop(ax)}
        style["xycoords"] = "axes fraction"
        annotate(ax, text, (top, top), shift, scale=SMALLER, max_width=width, **style)
