"""The look that all figures share."""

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

from gdcurve.plots.lettering import SMALL, em, lettered

Look = dict[str, Any]  # the properties of a line
Key = dict[str, Look]  # a legend

# Okabe and Ito's colours, with indigo in place of their yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#8C510A")
GREY = "#6B6B6B"
GRID: Look = {"color": GREY, "alpha": 0.16, "linewidth": 0.6}
LEVEL: Look = {"color": GREY, "linestyle": (0, (8, 3)), "linewidth": 0.8}  # to hold curves against
RANGE: Look = {"linewidth": 3.5, "alpha": 0.45, "solid_capstyle": "butt", "clip_on": False}
DASHES = {"generative": "-", "discriminative": "--", "hybrid": "-."}
USUAL_COLOURS = {"naive-bayes": 0, "logistic": 1, "hybrid": 2, "logistic-l2": 1}


def line_styles(kinds: Mapping[str, str]) -> dict[str, Look]:
    """Each model's colour and dashes; also a marker once the colours run out."""
    usual: dict[str, str] = {}
    for model in sorted(kinds, key=len):  # options do not change a model's colour, if it is free
        place = USUAL_COLOURS.get(model.partition(":")[0])
        if place is not None and COLOURS[place] not in usual.values():
            usual[model] = COLOURS[place]
    spare = [colour for colour in COLOURS if colour not in usual.values()]
    looks = cycle([(c, "") for c in spare] + [(c, marker) for marker in "s^v" for c in COLOURS])
    styles = {}
    for model, kind in kinds.items():
        colour, marker = (usual[model], "") if model in usual else next(looks)
        styles[model] = {"color": colour, "linestyle": DASHES[kind], "marker": marker}
    return styles


def ink() -> Any:
    return mpl.rcParams["text.color"]


def inches(ax: Axes) -> tuple[float, float]:
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def across(ax: Axes, x: float) -> float:
    """How far across the axes `x` lies, from 0 to 1."""
    return (ax.transScale + ax.transLimits).transform((x, 1))[0]


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(**GRID)
    ax.set_axisbelow(True)


def set_title(ax: Axes, title: str, scale: float = 1.0, *, left: bool = False) -> None:
    # A given height spares matplotlib a slow search for one.
    ax.set_title("", y=1.0, x=0 if left else 0.5, ha="left" if left else "center")
    ax.title.set(**lettered(title, scale, within=inches(ax)[0] + (0 if left else 5 * em())))


def write(
    ax: Axes,
    text: str,
    at: tuple[float, float],
    shift: tuple[float, float] = (0, 0),
    *,
    scale: float = SMALL,
    within: float | None = None,
    **look: Any,
) -> Annotation:
    """Put `text` at a point, moved by `shift` times its own size."""
    letters = lettered(text, scale, within=within)
    place: Look = {"xytext": shift, "textcoords": "offset fontsize", "annotation_clip": False}
    return ax.annotate(xy=at, **{"color": GREY, "zorder": 5, **place, **letters, **look})


def draw_message(ax: Axes, text: str) -> None:
    write(ax, text, (0.5, 0.5), xycoords="axes fraction", ha="center", va="center")
    ax.set(xticks=[], yticks=[])


def draw_level(ax: Axes, level: float, **look: Any) -> None:
    """A line across the axes, which leaves their limits alone."""
    ax.plot([0, 1], [level] * 2, transform=ax.get_yaxis_transform(), scaley=False, **look)


def draw_range(ax: Axes, low: float, high: float, at: float, *, upright: bool, **look: Any) -> None:
    """A bar along one axis. An arrow shows that it leaves the axes, as a missing end does."""
    first, last = ax.get_ylim() if upright else ax.get_xlim()
    order, arrows = (-1, "v^") if upright else (1, "<>")
    ends = np.clip([np.fmax(low, first), np.fmin(high, last)], first, last)
    ax.plot(*np.array([ends, [at, at]])[::order], label="_range", **RANGE, **look)
    for edge, within, arrow in (first, low >= first, arrows[0]), (last, high <= last, arrows[1]):
        if not within:
            ax.plot(*[edge, at][::order], marker=arrow, markersize=4.5, clip_on=False, **look)


def label_as_numbers(axis: Axis, *, whole: bool) -> None:
    """Ticks such as 20 and 1,000 in place of powers of ten. Call after the limits are set."""
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        room = axis.get_tick_space()  # for labels of three digits
        choices = ((1, 2, 5), (1, 3), (1,))
        needed = math.log10(high / low) * (len(f"{high:,.0f}") / 3 if whole else 1)
        steps = next((steps for steps in choices if len(steps) * needed <= room), (1,))
        axis.set_major_locator(
            LogLocator(10 if needed <= 1.3 * room else 100, steps, numticks=20)
            if high > 5 * low
            else MaxNLocator(4, integer=whole, min_n_ticks=1)
        )
        axis.set_minor_locator(NullLocator())
    elif whole:
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.0f}" if whole else f"{x:g}"))
