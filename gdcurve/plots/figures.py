"""Whole figures: one dataset with its excess error, or a grid of datasets."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.datasets.builtin.published import published_curves
from gdcurve.plots import curves
from gdcurve.plots.style import GREY, label_as_numbers, line_styles, new_figure, plain
from gdcurve.results.dataset import DatasetResult, Group

BANDS = "Lines are means over random splits; bands are ± 2 standard errors of those means."
BASELINE_LABELS = {"error": "always the commonest class", "cost": "always the cheapest class"}
Key = dict[str, dict[str, Any]]  # a legend: each label's line


def draw_panel(
    ax: Axes,
    result: DatasetResult,
    kinds: Mapping[str, str],
    *,
    overlay: bool,
    answers: bool = True,
) -> Key:
    """Draw a dataset's curves; return the legend's entries for the marks beside them."""
    key: Key = {}
    curves.draw_curves(ax, result.curve, kinds, log=False if result.on_paper_sizes else None)
    if answers and result.summary["asymptote"].notna().any():
        curves.draw_asymptotes(ax, result.summary, kinds)
        key["estimated asymptote"] = {"color": GREY, **curves.ASYMPTOTE}
    if answers and (result.crossover["verdict"] == "crosses").any():
        curves.draw_crossovers(ax, result.curve, result.crossover)
        key["crossover"] = curves.CROSSOVER
    if result.panel is None:
        ax.plot(
            [0, 1],
            [result.record["baseline"]] * 2,
            transform=ax.get_yaxis_transform(),
            **curves.BASELINE,
        )
        key[BASELINE_LABELS.get(result.metric, "guessing without the features")] = curves.BASELINE
    elif overlay and result.metric == "error":
        curves.draw_published(ax, published_curves().query("dataset == @result.panel"))
        for kind, name in ("generative", "naive Bayes"), ("discriminative", "logistic"):
            marker = curves.PUBLISHED_MARKERS[kind]
            key[f"published {name}"] = {"color": "black", "marker": marker, **curves.PUBLISHED}
    _set_limits(ax, result)
    _set_title(ax, result.title)
    return key


def _set_limits(ax: Axes, result: DatasetResult) -> None:
    """Show every line, on the paper's axes where the run is the paper's."""
    levels = np.hstack([np.asarray(line.get_ydata(), float) for line in ax.lines])
    low, high = levels.min(), levels.max()
    margin = 0.05 * (high - low) or 0.05
    if result.panel and result.on_paper_sizes and result.metric == "error":
        panel = PANELS[result.panel]
        ax.set_xlim(panel.xlim)
        label_as_numbers(ax.xaxis, whole=True)
        bottom, top = panel.ylim
        ax.set_ylim(
            bottom if low >= bottom else low - margin / 2, top if high <= top else high + margin / 2
        )
    else:
        ax.set_ylim(low - margin, high + margin)


def _set_title(ax: Axes, title: str) -> None:
    # A fixed height spares matplotlib a slow search for one.
    ax.set_title(title if len(title) <= 52 else title[:51] + "…", fontsize=10, y=1.0, **plain)


def add_legend(holder: Axes | Figure, kinds: Mapping[str, str], key: Key, **place: Any) -> None:
    entries = {**line_styles(kinds), **key}
    handles = [Line2D([], [], **{"markersize": 4, **style}) for style in entries.values()]
    legend = holder.legend(
        handles, ["."] * len(handles), frameon=False, fontsize=9, handlelength=2.6, **place
    )
    for text, label in zip(legend.get_texts(), entries, strict=True):
        text.set(text=textwrap.shorten(label, 200)[:90], **plain)


def dataset_figure(result: DatasetResult, *, overlay: bool = False) -> Figure:
    figure = new_figure(11, 4.2)
    left, right = figure.subplots(1, 2, width_ratios=(1.25, 1))
    key = draw_panel(left, result, result.kinds, overlay=overlay)
    curves.draw_excess(right, result.curve, result.summary, result.kinds)
    _set_title(right, "convergence")
    _finish(figure, 1, result.kinds, key, None, BANDS)
    return figure


def grid_figure(
    results: Sequence[DatasetResult],
    group: Group,
    *,
    overlay: bool = False,
    excess: bool = False,
    figure: Figure | None = None,
) -> Figure:
    """A panel for each dataset of `group`, three to a row."""
    columns = min(3, len(group.datasets)) if len(group.datasets) != 4 else 2
    rows = math.ceil(len(group.datasets) / columns)
    figure = figure or new_figure(1, 1)
    figure.set_size_inches(max(4.0 * columns, 7.5), (2.75 if rows > 1 else 3.8) * rows)
    kinds = {model: kind for result in results for model, kind in result.kinds.items()}
    by_name = {result.name: result for result in results}
    key: Key = {}
    for place, name in enumerate(group.datasets, start=1):
        ax, result = figure.add_subplot(rows, columns, place), by_name.get(name)
        if result is None:
            curves.draw_message(ax, "not computed:\nthe data was unavailable")
            _set_title(ax, name)
            continue
        if excess:
            curves.draw_excess(ax, result.curve, result.summary, kinds)
            _set_title(ax, result.title)
        else:  # the paper's sizes stop too early to place an asymptote
            key |= draw_panel(ax, result, kinds, overlay=overlay, answers=not result.on_paper_sizes)
        if name in group.not_recomputed:
            where: dict[str, Any] = {"transform": ax.transAxes, "ha": "right", "va": "top"}
            ax.text(0.98, 0.96, "stored result, not recomputed", color=GREY, fontsize=9, **where)
    caption = "A power law is a straight line here, of slope −rate." if excess else BANDS
    _finish(figure, rows, kinds, key, group.title, caption)
    return figure


def _finish(
    figure: Figure, rows: int, kinds: Mapping[str, str], key: Key, title: str | None, caption: str
) -> None:
    """Add the title, legend and caption. Margins are fixed, since fitting them doubles the time."""
    width, height = figure.get_size_inches()
    labels = [*kinds, *key]
    widest = 0.75 + 0.068 * min(max(map(len, labels)), 90)
    fits_in_a_row = sum(0.75 + 0.068 * len(label) for label in labels) < width
    columns = len(labels) if fits_in_a_row else max(1, int(width / widest))
    above, below = 0.75 if title else 0.35, 0.9 + 0.21 * math.ceil(len(labels) / columns)
    panel_height = height / rows - 0.7
    height += above + below - 0.7
    figure.set_size_inches(width, height)
    figure.subplots_adjust(
        left=0.8 / width,
        right=1 - 0.3 / width,
        top=1 - above / height,
        bottom=below / height,
        wspace=0.3,
        hspace=0.75 / panel_height,
    )
    if title:
        figure.suptitle(title, y=1 - 0.15 / height, fontsize=13, **plain)
    add_legend(
        figure, kinds, key, loc="lower center", ncols=columns, bbox_to_anchor=(0.5, 0.2 / height)
    )
    figure.text(0.5, 0.09 / height, caption, ha="center", fontsize=8, color=GREY)
