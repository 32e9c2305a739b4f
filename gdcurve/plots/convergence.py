"""How fast the curves come near their asymptotes: the rows needed, and the excess error."""

import numpy as np
from matplotlib.axes import Axes

from gdcurve.analysis import wording
from gdcurve.plots.chart import Chart, Series
from gdcurve.plots.curves import converged_look, set_sizes
from gdcurve.plots.lettering import em, lettered, width
from gdcurve.plots.style import (
    GREY,
    LEVEL,
    Key,
    Look,
    across,
    draw_level,
    draw_message,
    draw_range,
    inches,
    label_as_numbers,
    write,
)

FIT: Look = {"linewidth": 5, "alpha": 0.3, "solid_capstyle": "butt"}
WHY_NOT = {"rising": "its curve is rising", "guessing": "not shown to beat guessing"}
NOTE = 0.8  # of the font's size, for lines of figures inside the axes
MOST_NOTES = 0.4  # of the axes' height


def has_rows_needed(chart: Chart) -> bool:
    return bool(np.isfinite([series.needed for series in chart.series]).any())


def heading(chart: Chart) -> str:
    tolerances = sorted(filter(np.isfinite, (s.summary.tolerance for s in chart.series)))
    ends = " to ".join(dict.fromkeys(f"{end:.2g}" for end in tolerances[:1] + tolerances[-1:]))
    return "rows to converge" + (f": to come within {ends} of the asymptote" if ends else "")


def _rows_needed(series: Series) -> str:
    known = wording.with_interval(*series.needed, wording.rows)
    return known or WHY_NOT.get(series.state, "not determined")


def _ratios(chart: Chart) -> dict[Series, str]:
    """Each model's rows over the quickest's. A user is told only of those shown to be over 1."""
    quickest = min(chart.series, key=lambda series: np.fmin(series.needed[0], np.inf))
    ratios = {}
    for a, b, row in chart.pairs:
        ratio = np.array([row.rows_ratio, row.rows_ratio_low, row.rows_ratio_high])
        slower, ratio = (b, ratio) if a is quickest else (a, 1 / ratio[[0, 2, 1]])
        if quickest in (a, b) and (ratio[1] > 1 or (ratio[0] > 0 and not chart.is_users)):
            ratios[slower] = wording.with_interval(ratio[0], ratio[1], ratio[2], wording.times)
    return ratios


def draw_rows_needed(ax: Axes, chart: Chart) -> None:
    """A bar for each model's interval, under its figures."""
    set_sizes(ax, *chart.span, chart.size_label)
    room, ratios = inches(ax)[0], _ratios(chart)
    ax.set(ylim=(len(chart.series) - 0.6, -0.75), yticks=[])
    ax.spines["left"].set_visible(False)
    for place, series in enumerate(chart.series):
        m, low, high = series.needed
        text = f"{series.short_label}: {_rows_needed(series)}"
        text += f"; {ratios[series]} times the fewest" if series in ratios else ""
        # The words stand over the estimate, as far as the axes let them.
        half = min(width(lettered(text)) / room, 1) / 2
        centre = np.clip(across(ax, np.nanmax([m, low, 1])), half, 1 - half)
        words: Look = {"color": series.colour, "within": room, "ha": "center"}
        write(ax, text, (centre, place), (0, 0.65), xycoords=("axes fraction", "data"), **words)
        if np.isfinite([low, high]).any():
            draw_range(ax, low, high, place, upright=False, color=series.colour)
        ax.plot(m, place, label="_converged", **converged_look(series.colour, ax))


def write_rows_needed(ax: Axes, chart: Chart) -> None:
    """The same in figures alone, in the corner that falling curves leave free."""
    lines, ratios = [("rows to converge", GREY)], _ratios(chart)
    for series in chart.series:
        lines += [(_rows_needed(series), series.colour)]
    lines += [(f"ratio {ratio}", series.colour) for series, ratio in ratios.items()]
    _write_lines(ax, lines, top=True)


def draw_excess(ax: Axes, chart: Chart) -> Key:
    """The error above the asymptote on log-log axes, where a power law is a straight line."""
    key: Key = {}
    levels, rates = [], []
    for series in chart.series:
        summary, m = series.summary, series.curve.m
        excess = excess_of(series)
        if np.isfinite(excess).sum() < 2:
            why = "asymptote not determined" if np.isnan(summary.asymptote) else "within its noise"
            rates += [(f"not drawn: {why}", series.colour)]
            continue
        levels.append(excess[m >= chart.span[0]])
        ax.plot(m, excess, label=series.label, linewidth=1.7, markersize=4, **series.look)
        fitted = (m >= summary.rate_from) & (m <= summary.rate_to) & np.isfinite(excess)
        if np.isfinite(summary.rate_low) and fitted.any():
            # A least-squares line passes through the centre of its points.
            centre = np.log(m[fitted]).mean(), np.log(excess[fitted]).mean()
            ends = np.array([summary.rate_from, summary.rate_to])
            line = np.exp(centre[1] - summary.rate * (np.log(ends) - centre[0]))
            ax.plot(ends, line, color=series.colour, label="_fit", **FIT)
            key["power law, where it was fitted"] = {"color": GREY, **FIT}
            rate = f"{summary.rate:.2f} ({summary.rate_low:.2f} to {summary.rate_high:.2f})"
            rates += [(f"exponent {rate}, m = {ends[0]:,.0f}–{ends[1]:,.0f}", series.colour)]
    ax.set_ylabel(f"excess {chart.metric.label()}")
    set_sizes(ax, *chart.span, chart.size_label)
    if not levels:
        draw_message(ax, "No curve falls to a determined asymptote")
        return key
    tolerances = {series.summary.tolerance for series in chart.series}
    shown = np.hstack([*levels, *tolerances])
    ax.set(yscale="log", ylim=(np.nanmin(shown) / 1.3 / 1.3 ** len(rates), np.nanmax(shown) * 1.3))
    label_as_numbers(ax.yaxis, whole=False)
    for tolerance in filter(np.isfinite, tolerances):
        draw_level(ax, tolerance, **LEVEL)
        key["tolerance"] = LEVEL
    _write_lines(ax, rates, top=False)
    return key


def excess_of(series: Series) -> np.ndarray:
    """NaN where it is within the splits' noise, which a logarithm would magnify."""
    excess = series.curve.error - series.summary.asymptote
    return np.where(excess > np.nan_to_num(series.curve.se), excess, np.nan)


def _write_lines(ax: Axes, lines: list[tuple[str, str]], *, top: bool) -> None:
    """At the top right or the bottom left, unless they would hide too much."""
    room, height = inches(ax)
    if 1.3 * NOTE * em() * len(lines) > height * MOST_NOTES:
        return
    behind = {"facecolor": ax.get_facecolor(), "linewidth": 0, "alpha": 0.75, "pad": 0.5}
    for line, (text, colour) in enumerate(lines if top else lines[::-1]):
        shift = (-0.2, -1.1 - 1.3 * line) if top else (0.6, 0.6 + 1.3 * line)
        look: Look = {"color": colour, "ha": "right" if top else "left", "bbox": behind}
        write(
            ax, text, (top, top), shift, scale=NOTE, within=room, xycoords="axes fraction", **look
        )
