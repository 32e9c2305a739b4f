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
    inches,
    label_as_numbers,
    write,
)

FIT: Look = {"linewidth": 5, "alpha": 0.3, "solid_capstyle": "butt"}
WHY_NOT = {"rising": "its curve is rising", "guessing": "no better than guessing"}
NOTE = 0.8  # of the font's size, for lines of figures inside the axes


def has_rows_needed(chart: Chart) -> bool:
    return any(np.isfinite(_interval(series)).any() for series in chart.series)


def heading(chart: Chart) -> str:
    tolerances = {f"{s.summary.tolerance:.2g}" for s in chart.series} - {"nan"}
    near = f"within {tolerances.pop()} of" if len(tolerances) == 1 else "near"
    return f"rows needed to come {near} the asymptote"


def rows_needed(chart: Chart, series: Series) -> str:
    """With its interval, and as a multiple of what the quickest model needs."""
    text = wording.with_interval(*_interval(series), wording.rows)
    if not text:
        return WHY_NOT.get(series.state, "not determined")
    quickest = min(chart.series, key=lambda s: np.nan_to_num(s.summary.m_converged, nan=np.inf))
    for a, b, row in chart.pairs:
        ratio = np.array([row.rows_ratio, row.rows_ratio_low, row.rows_ratio_high])
        if {a, b} == {quickest, series} and np.isfinite(ratio[0]):
            ratio = ratio if series is b else 1 / ratio[[0, 2, 1]]
            return f"{text}; {wording.with_interval(*ratio, wording.times)} times as many"
    return text


def _interval(series: Series) -> tuple[float, float, float]:
    summary = series.summary
    return summary.m_converged, summary.m_converged_low, summary.m_converged_high


def draw_rows_needed(ax: Axes, chart: Chart) -> None:
    """A bar for each model's interval. An arrow shows that it goes on."""
    set_sizes(ax, *chart.span, chart.size_label)
    (first, last), room = ax.get_xlim(), inches(ax)[0]
    ax.set(ylim=(len(chart.series) - 0.6, -0.75), yticks=[])
    ax.spines["left"].set_visible(False)
    for place, series in enumerate(chart.series):
        m, low, high = _interval(series)
        text = f"{series.label}: {rows_needed(chart, series)}"
        # The words stand over the estimate, as far as the axes let them.
        half = min(width(lettered(text)) / room, 1) / 2
        centre = np.clip(
            across(ax, np.nan_to_num(low if np.isnan(m) else m, nan=first)), half, 1 - half
        )
        words: Look = {"color": series.colour, "within": room, "ha": "center"}
        write(ax, text, (centre, place), (0, 0.65), xycoords=("axes fraction", "data"), **words)
        if np.isfinite([low, high]).any():
            ends = np.array([np.nan_to_num(low, nan=0), np.nan_to_num(high, nan=np.inf)])
            bar = {"color": series.colour, "linewidth": 3.5, "alpha": 0.45}
            ax.plot(
                ends.clip(first, last), [place] * 2, solid_capstyle="butt", label="_range", **bar
            )
            for edge, beyond, arrow in (first, ends[0] < first, "<"), (last, ends[1] > last, ">"):
                if beyond:
                    ax.plot(edge, place, marker=arrow, ms=4.5, color=series.colour, clip_on=False)
        ax.plot(m, place, label="_converged", **converged_look(series.colour, ax))


def write_rows_needed(ax: Axes, chart: Chart) -> None:
    """The same in figures alone, in the corner that falling curves leave free."""
    lines = [(heading(chart), GREY)]
    lines += [(rows_needed(chart, series), series.colour) for series in chart.series]
    _write_lines(ax, lines, top=True)


def draw_excess(ax: Axes, chart: Chart) -> Key:
    """The error above the asymptote on log-log axes, where a power law is a straight line."""
    key: Key = {}
    levels, rates = [], []
    for series in chart.series:
        summary, m = series.summary, series.curve.m
        excess = excess_of(series)
        if np.isfinite(excess).sum() < 2:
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
            rate = summary.rate, summary.rate_low, summary.rate_high
            rates += [(f"exponent {wording.with_interval(*rate, '{:.2f}'.format)}", series.colour)]
    ax.set_ylabel(f"excess {chart.metric.label()}")
    set_sizes(ax, *chart.span, chart.size_label)
    if not levels:
        draw_message(ax, "No curve falls to a determined asymptote")
        return key
    tolerances = {series.summary.tolerance for series in chart.series}
    shown = np.hstack([*levels, *tolerances])
    ax.set(yscale="log", ylim=(np.nanmin(shown) / 1.3, np.nanmax(shown) * 1.3))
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
    """At the top right or the bottom left, unless they would fill over a third of the height."""
    room, height = inches(ax)
    if 1.3 * NOTE * em() * len(lines) > height / 3:
        return
    behind = {"facecolor": ax.get_facecolor(), "linewidth": 0, "alpha": 0.75, "pad": 0.5}
    for line, (text, colour) in enumerate(lines if top else lines[::-1]):
        shift = (-0.2, -1.1 - 1.3 * line) if top else (0.6, 0.6 + 1.3 * line)
        look: Look = {"color": colour, "ha": "right" if top else "left", "bbox": behind}
        write(
            ax, text, (top, top), shift, scale=NOTE, within=room, xycoords="axes fraction", **look
        )
