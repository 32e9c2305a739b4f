"""How soon the curves come down: each one's `m_90`, and its distance from its asymptote."""

import numpy as np
from matplotlib.axes import Axes

from gdcurve.analysis.panel_sentences import CONVERGENCE
from gdcurve.plots.chart import Chart, Series
from gdcurve.plots.curves import set_size_axis
from gdcurve.plots.style import (
    GREY,
    Style,
    annotate,
    backdrop,
    draw_message,
    label_as_numbers,
    size_in_inches,
)
from gdcurve.plots.text import SMALLER, em

MOST_NOTES = 0.45  # the share of a panel's height that the notes in a corner may cover


def write_descents(ax: Axes, chart: Chart) -> None:
    """Write each model's `m_90` in the right-hand corner that the curves leave free."""
    texts = {series: chart.convergence_of(series) for series in chart.series}
    if lines := [(f"{s.short_label} {text}", s.colour) for s, text in texts.items() if text]:
        heading = f"convergence: {CONVERGENCE}", GREY
        _write_in_corner(ax, [heading, *lines], top=not chart.measure.higher_is_better, right=True)


def draw_excess(ax: Axes, chart: Chart) -> None:
    """Draw the error minus its asymptote on log-log axes, where a power law is a straight line."""
    drawn, notes = [], []
    determined = [series for series in chart.series if series.has_asymptote]
    if not determined:
        notes += [("from the last points: no asymptote is determined", GREY)]
    for series in chart.series:
        m, excess = series.curve.m, _excess_of(series)
        if np.isfinite(excess).sum() < 2:
            notes += [("not drawn: within its noise", series.colour)]
            continue
        if determined and not series.has_asymptote:
            notes += [("from its last point: asymptote not determined", series.colour)]
        drawn.append(excess[m >= chart.size_range[0]])
        ax.plot(m, excess, label=series.label, linewidth=1.7, markersize=4, **series.style)
    noun = chart.measure.shown_label
    ax.set_ylabel(f"{noun} still to gain" if chart.measure.higher_is_better else f"excess {noun}")
    set_size_axis(ax, *chart.size_range, chart.size_label)
    if not drawn:
        draw_message(ax, "Every curve is flat within its noise")
        return
    shown = np.hstack(drawn)
    ax.set(yscale="log", ylim=(np.nanmin(shown) / 1.3 / 1.3 ** len(notes), np.nanmax(shown) * 1.3))
    label_as_numbers(ax.yaxis, integers=False)
    _write_in_corner(ax, notes, top=False, right=False)


def _excess_of(series: Series) -> np.ndarray:
    """Return the error at each size, minus its asymptote or else its last error.

    It is NaN where it is under one standard error, since a logarithm would magnify that noise.
    """
    error = series.curve.error
    excess = error - (series.summary.asymptote if series.has_asymptote else error[-1])
    return np.where(excess > np.nan_to_num(series.curve.se), excess, np.nan)


def _write_in_corner(ax: Axes, lines: list[tuple[str, str]], *, top: bool, right: bool) -> None:
    """Write (text, colour) lines in a corner, unless they would hide too much."""
    width, height = size_in_inches(ax)
    if 1.3 * SMALLER * em() * len(lines) > height * MOST_NOTES:
        return
    for line, (text, colour) in enumerate(lines if top else lines[::-1]):
        shift = -0.2 if right else 0.6, -1.1 - 1.3 * line if top else 0.6 + 1.3 * line
        style: Style = {"color": colour, "ha": "right" if right else "left", "bbox": backdrop(ax)}
        style["xycoords"] = "axes fraction"
        annotate(ax, text, (right, top), shift, scale=SMALLER, max_width=width, **style)
