"""The colours, line styles, ticks and annotations that all figures share."""

import math
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Annotation
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from gdcurve.plots.text import SMALL, em, literal

Style = dict[str, Any]  # keyword arguments for a matplotlib line or text
LegendEntries = dict[str, Style]  # each label with the style of its line

# Okabe and Ito's colours, with indigo in place of their yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#8C510A")
GREY = "#6B6B6B"
GRID: Style = {"color": GREY, "alpha": 0.16, "linewidth": 0.6}
REFERENCE_LINE: Style = {"color": GREY, "linestyle": (0, (8, 3)), "linewidth": 0.8}
RANGE: Style = {"linewidth": 3.5, "alpha": 0.45, "solid_capstyle": "butt"}
DASHES = {"generative": "-", "discriminative": "--", "hybrid": "-."}
USUAL_COLOURS = {"naive-bayes": 0, "logistic": 1, "hybrid": 2, "logistic-l2": 1, "forest": 3}


def line_styles(kinds: Mapping[str, str]) -> dict[str, Style]:
    """Map each model to its colour and dashes, and to a marker once the colours run out.

    `kinds` maps each model to "generative", "discriminative" or "hybrid", which sets its dashes.
    """
    usual: dict[str, str] = {}
    # A model with options keeps its usual colour, unless one with a shorter name has taken it.
    for model in sorted(kinds, key=len):
        index = USUAL_COLOURS.get(model.partition(":")[0])
        if index is not None and COLOURS[index] not in usual.values():
            usual[model] = COLOURS[index]
    spare = [colour for colour in COLOURS if colour not in usual.values()]
    unused = cycle([(c, "") for c in spare] + [(c, marker) for marker in "s^v" for c in COLOURS])
    styles = {}
    for model, kind in kinds.items():
        colour, marker = (usual[model], "") if model in usual else next(unused)
        styles[model] = {"color": colour, "linestyle": DASHES[kind], "marker": marker}
    return styles


def text_colour() -> Any:
    return mpl.rcParams["text.color"]


def size_in_inches(ax: Axes) -> tuple[float, float]:
    """Return the width and height of `ax` in inches, as they are before any layout."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def x_fraction(ax: Axes, x: float) -> float:
    """Return how far across the axes `x` lies, from 0 at the left to 1 at the right."""
    return (ax.transScale + ax.transLimits).transform((x, 1))[0]


def style_axes(ax: Axes) -> None:
    """Hide the top and right spines, and put a faint grid behind the data."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(**GRID)
    ax.set_axisbelow(True)


def set_title(
    ax: Axes, title: str, scale: float = 1.0, *, left: bool = False, raised: float = 0
) -> None:
    """Show `title` as it is, centred or at the left, and shortened if it is too wide.

    It stands `raised` inches higher than usual.
    """
    pad = mpl.rcParams["axes.titlepad"] + 72 * raised
    # A given height spares matplotlib a slow search for one at every draw.
    ax.set_title("", y=1.0, pad=pad, x=0 if left else 0.5, ha="left" if left else "center")
    max_width = size_in_inches(ax)[0] + (0 if left else 2.5 * em())
    ax.title.set(**literal(title, scale, max_width=max_width))


def annotate(
    ax: Axes,
    text: str,
    at: tuple[float, float],
    shift: tuple[float, float] = (0, 0),
    *,
    scale: float = SMALL,
    max_width: float | None = None,
    **style: Any,
) -> Annotation:
    """Write `text` as it is at the point `at`, moved by `shift` times its font size."""
    letters = literal(text, scale, max_width=max_width)
    position: Style = {"xytext": shift, "textcoords": "offset fontsize", "annotation_clip": False}
    position["in_layout"] = False  # Annotations lie inside the axes, so they need no margin.
    return ax.annotate(xy=at, **{"color": GREY, "zorder": 5, **position, **letters, **style})


def backdrop(ax: Axes) -> Style:
    """Return the `bbox` of an annotation that stays legible over lines and bands."""
    return {"facecolor": ax.get_facecolor(), "linewidth": 0, "alpha": 0.75, "pad": 0.5}


def draw_message(ax: Axes, text: str) -> None:
    """Say in the middle of an empty panel why it is empty."""
    annotate(ax, text, (0.5, 0.5), xycoords="axes fraction", ha="center", va="center")
    ax.set(xticks=[], yticks=[])


def draw_range(ax: Axes, low: float, high: float, x: float, **style: Any) -> None:
    """Draw the interval from `low` to `high` as an upright bar at `x`.

    An end that is NaN or outside the axes becomes an arrow at the edge. Set the limits first.
    """
    bottom, top = ax.get_ylim()
    ends = np.clip([np.fmax(low, bottom), np.fmin(high, top)], bottom, top)
    ax.plot([x, x], ends, label="_range", clip_on=False, **RANGE, **style)
    if not low >= bottom:
        ax.plot(x, bottom, marker="v", markersize=4.5, clip_on=False, **style)
    if not high <= top:
        ax.plot(x, top, marker="^", markersize=4.5, clip_on=False, **style)


def label_as_numbers(axis: Axis, *, integers: bool) -> None:
    """Label ticks as 20 and 1,000, not as powers of ten. Set the limits first."""
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        capacity = axis.get_tick_space()  # This many labels of three digits would fit.
        choices = ((1, 2, 5), (1, 3), (1,))  # The densest ticks in a decade that fit are used.
        needed = math.log10(high / low) * (len(f"{high:,.0f}") / 3 if integers else 1)
        # Powers of ten alone have shorter labels than that, and there is room for twice as many.
        steps = next((steps for steps in choices if len(steps) * needed <= capacity), (1,))
        axis.set_major_locator(
            LogLocator(10 if needed <= 2 * capacity else 100, steps, numticks=20)
            if high > 5 * low
            else MaxNLocator(4, integer=integers, min_n_ticks=1)
        )
        axis.set_minor_locator(NullLocator())
    elif integers:
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.0f}" if integers else f"{x:g}"))
