"""Lay out a figure.

Panels have their size in inches, and the space for text follows the font's size. Everything is
placed once, by arithmetic: matplotlib's own layouts draw the whole figure again to measure it.
"""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from gdcurve.plots.lettering import SMALL, em, lettered, width
from gdcurve.plots.style import GREY, Key, Look

# In ems: what a panel needs on each side for its ticks, labels and title.
LEFT, RIGHT, ABOVE, BELOW = 6.2, 1.6, 2.2, 3.4
LINE = 1.45 * SMALL  # a line of a legend or a caption
HANDLE, HANDLE_PAD, COLUMN_GAP = 2.6, 0.6, 1.6  # a legend's entry, in its own ems
LONGEST_LABEL = 26  # ems
CAPTION = 0.8  # of the font's size


class Page:
    """Rows of panels, added from the top down; then `finish` adds the legend and the caption."""

    def __init__(
        self,
        panel_width: float,
        columns: int = 1,
        *,
        title: str | None = None,
        right: float = 0,
        figure: Figure | None = None,
    ) -> None:
        """`right` is further room beside each panel, in ems."""
        self.figure = figure or Figure()
        self.figure.set_layout_engine("none")
        self._panel_width, self._columns = panel_width, columns
        self._step = panel_width + (LEFT + RIGHT + right) * em()
        self._width = self._step * columns
        self.figure.set_size_inches(self._width, 1)
        self._tops: list[tuple[Axes, int, float, float]] = []
        self._title, self._height = title, (2.6 if title else 0.3) * em()

    def row(self, height: float, count: int = 1, *, below: float = BELOW) -> list[Axes]:
        """Panels that are `height` inches tall, with `below` ems under them."""
        top = self._height + ABOVE * em()
        self._height = top + height + below * em()
        box = 0, 0, self._panel_width / self._width, height
        axes = [self.figure.add_axes(box) for _ in range(count)]
        self._tops += [(ax, column, top, height) for column, ax in enumerate(axes)]
        return axes

    def grid(self, height: float, count: int) -> list[Axes]:
        starts = range(0, count, self._columns)
        return [ax for i in starts for ax in self.row(height, min(self._columns, count - i))]

    def finish(self, keys: Sequence[Key], *captions: str) -> Figure:
        """Each of `keys` is a legend with lines of its own."""
        figure, room = self.figure, self._width - 2 * em()
        lines = []
        for caption in filter(None, captions):
            excess = width(lettered(caption, CAPTION)) / room
            lines += (
                textwrap.wrap(caption, int(len(caption) / excess) - 4) if excess > 1 else [caption]
            )
        legends = [(key, legend_columns(key, room)) for key in keys if key]
        heights = [LINE * math.ceil(len(key) / columns) + 0.5 for key, columns in legends]
        total = self._height + (sum(heights) + LINE * len(lines) + 1.2) * em()
        figure.set_size_inches(self._width, total)
        top = total - self._height - 0.4 * em()
        for (key, columns), height in zip(legends, heights, strict=True):
            place = {
                "loc": "upper center",
                "bbox_to_anchor": (0.5, top / total),
                "borderaxespad": 0,
            }
            # A lone panel owns the first legend, so that `ax.get_legend()` finds it.
            holder = figure.axes[0] if len(figure.axes) == 1 and key is keys[0] else figure
            add_legend(holder, key, ncols=columns, bbox_transform=figure.transFigure, **place)
            top -= height * em()
        for number, line in enumerate(lines, start=1):
            self._write(line, CAPTION, (top - number * LINE * em()) / total, color=GREY)
        if self._title:
            self._write(self._title, 1.3, 1 - 2 * em() / total)
        for ax, column, top, height in self._tops:
            left, base = LEFT * em() + column * self._step, total - top - height
            box = np.array([left, base, self._panel_width, height])
            ax.set_position(tuple(box / [self._width, total, self._width, total]))
            # Left to itself, a label measures every tick to find its place.
            ax.xaxis.set_label_coords(0.5, -2 * em() / height)
            ax.yaxis.set_label_coords(-4.6 * em() / self._panel_width, 0.5)
        return figure

    def _write(self, text: str, scale: float, height: float, **look: Any) -> None:
        letters = lettered(text, scale, within=self._width)
        self.figure.text(0.5, height, letters.pop("text"), ha="center", **letters, **look)


def legend_columns(key: Key, room: float) -> int:
    """The columns with which the legend takes the fewest lines within `room` inches."""
    entry = (HANDLE + HANDLE_PAD + COLUMN_GAP) * SMALL * em()
    widths = np.array([width(_label(label)) + entry for label in key])
    for lines in range(1, len(key)):
        columns = np.array_split(widths, math.ceil(len(key) / lines))  # as matplotlib fills them
        if sum(column.max() for column in columns) <= room:
            return len(columns)
    return 1


def add_legend(holder: Axes | Figure, key: Key, **place: Any) -> Legend:
    handles = [Line2D([], [], **{"markersize": 4, **look}) for look in key.values()]
    spacing: Look = {"handlelength": HANDLE, "handletextpad": HANDLE_PAD, "labelspacing": 0.45}
    spacing |= {"borderpad": 0.2}
    spacing |= {"columnspacing": COLUMN_GAP, "fontsize": SMALL * em() * 72, "frameon": False}
    legend = holder.legend(handles, ["."] * len(key), **(spacing | place))
    for text, label in zip(legend.get_texts(), key, strict=True):
        text.set(**_label(label))
    return legend


def _label(text: str) -> Look:
    return lettered(text, within=LONGEST_LABEL * em())
