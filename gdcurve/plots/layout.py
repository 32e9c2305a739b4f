"""Figures with panels and a legend, arranged by matplotlib's constrained layout."""

import math
import textwrap
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from gdcurve.plots.style import GREY, LegendEntries, Style, set_title, size_in_inches
from gdcurve.plots.text import SMALL, SMALLER, em, literal, text_width

DPI = 150
# These lengths are in ems, so that they follow the user's font size.
PANEL_MARGINS = 6, 5.4  # the width and height that a panel's ticks, labels and title take
LEGEND_LINE = 1.3  # the height of a legend's entry
LEGEND_HANDLE = 4.6  # the width of an entry without its label
LONGEST_LABEL = 26
LONGEST_LINE = 160  # characters of a caption
LEGEND_SPACING: Style = {"handlelength": 2.6, "handletextpad": 0.6, "borderpad": 0.2}


def new_figure() -> Figure:
    """Return an empty figure that pyplot does not know of."""
    figure = Figure(dpi=DPI)
    FigureCanvasAgg(figure)  # The layout and the PNG then share their measurements of text.
    return figure


def add_panels(figure: Figure, width: float, heights: list[float], columns: int = 1) -> list[Axes]:
    """Fill `figure` with a panel for each of `heights`, `columns` to a row, and return the panels.

    The figure is sized so that the panels have about that width and those heights, in inches.
    """
    row_heights = heights[::columns]
    margin_width, margin_height = (margin * em() for margin in PANEL_MARGINS)
    total_height = sum(row_heights) + len(row_heights) * margin_height
    figure.set_size_inches(columns * (width + margin_width), total_height)
    figure.set_layout_engine("constrained", w_pad=0.8 * em(), h_pad=0.6 * em(), hspace=0)
    grid = figure.add_gridspec(len(row_heights), columns, height_ratios=row_heights)
    return [figure.add_subplot(grid[index]) for index in range(len(heights))]


def add_heading(ax: Axes, title: str, sentences: str, scale: float = 1.0) -> float:
    """Put a title at the left above `ax`, with `sentences` wrapped under it.

    Return the height that the sentences take, in inches, which the figure should gain.
    """
    text = _wrapped(sentences, size_in_inches(ax)[0], SMALL)
    height = len(text["text"].splitlines()) * LEGEND_LINE * SMALL * em()
    set_title(ax, title, scale, left=True, raised=height)
    if sentences:
        place: Style = {"xy": (0, 1), "xycoords": "axes fraction", "va": "bottom"}
        ax.annotate(xytext=(0, 0.4), textcoords="offset fontsize", **place, **text)
    return height


def add_legend_below(figure: Figure, groups: list[LegendEntries], caption: str) -> None:
    """Put a caption and a legend under the panels, and enlarge the figure to hold them.

    The groups of entries stay apart, since a model may have the same name as a mark.
    """
    entries = [entry for group in groups for entry in group.items()]
    width = figure.get_figwidth() - 2 * em()
    place: dict[str, Any] = {"loc": "outside lower center"}
    owner: Axes | Figure = figure
    if len(figure.axes) == 1:  # A lone panel owns the legend, so that `ax.get_legend()` finds it.
        owner, width = figure.axes[0], width - PANEL_MARGINS[0] * em()
        axis = owner.xaxis.get_tightbbox() or owner.bbox
        pad = (owner.bbox.y0 - axis.y0) / figure.dpi / (SMALL * em()) + 1  # in font sizes
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": pad}
    widest = max((text_width(_label(label)) for label, _ in entries), default=0)
    column_width = widest + LEGEND_HANDLE * em()
    most_columns = max(1, int(width / column_width))
    rows = max(1, math.ceil(len(entries) / most_columns))
    columns = max(1, math.ceil(len(entries) / rows))
    legend = add_legend(owner, entries, ncols=columns, frameon=False, **place)
    # The caption is the legend's title, since `supxlabel` would be drawn over an outside legend.
    title = _wrapped(caption, 0.85 * width, SMALLER)
    legend.set_title(caption)
    legend.get_title().set(**title, color=GREY, multialignment="center")
    lines = rows + len(title["text"].splitlines())
    figure.set_figwidth(figure.get_figwidth() + max(0, column_width - width))
    figure.set_figheight(figure.get_figheight() + lines * LEGEND_LINE * em())


def add_legend(owner: Axes | Figure, entries: list[tuple[str, Style]], **options: Any) -> Legend:
    """Add a legend of (label, style) pairs, whose labels are shown as they are."""
    handles = [Line2D([], [], **{"markersize": 4, **style}) for _, style in entries]
    # Matplotlib may skip a label that starts with "_", so the real labels are set afterwards.
    blanks = [" "] * len(entries)
    legend = owner.legend(handles, blanks, fontsize=SMALL * em() * 72, **LEGEND_SPACING, **options)
    for text, (label, _) in zip(legend.get_texts(), entries, strict=True):
        text.set(**_label(label))
    return legend


def _wrapped(caption: str, width: float, scale: float) -> dict[str, Any]:
    """Return the properties of `caption`, broken into lines that are at most `width` inches."""
    properties, lines = literal(caption, scale), []
    paragraphs = [literal(part, scale)["text"] for part in caption.splitlines()]
    for length in range(min(len(caption), LONGEST_LINE), 0, -4):
        wrap = partial(textwrap.wrap, width=length, break_on_hyphens=False)
        lines = [line for part in paragraphs for line in wrap(part)]
        if all(text_width(properties | {"text": line}) <= width for line in lines):
            break
    return properties | {"text": "\n".join(lines)}


def _label(text: str) -> dict[str, Any]:
    return literal(text, max_width=LONGEST_LABEL * em())
