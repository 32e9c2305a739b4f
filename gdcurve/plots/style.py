"""The look that all figures share. Nothing here touches matplotlib's global settings."""

import warnings
from collections.abc import Mapping
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

# Okabe and Ito's colours, with indigo in place of their yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#332288")
GREY = "#5F5F5F"
DASHES = {"generative": "-", "discriminative": "--", "hybrid": "-."}
USUAL_COLOURS = {"naive-bayes": COLOURS[0], "logistic": COLOURS[1]}
plain: dict[str, Any] = {"parse_math": False, "usetex": False}  # keeps a name such as $x$ as text


def line_styles(kinds: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """Each model's colour and dashes; also a marker once the colours run out."""
    usual: dict[str, str] = {}
    for model in sorted(
        kinds, key=len
    ):  # a model's options do not change its colour, if it is free
        colour = USUAL_COLOURS.get(model.partition(":")[0])
        if colour and colour not in usual.values():
            usual[model] = colour
    spare = [colour for colour in COLOURS if colour not in usual.values()]
    looks = cycle([(c, "") for c in spare] + [(c, marker) for marker in "s^D" for c in COLOURS])
    styles = {}
    for model, kind in kinds.items():
        colour, marker = (usual[model], "") if model in usual else next(looks)
        styles[model] = {"color": colour, "linestyle": DASHES[kind], "marker": marker}
    return styles


def new_figure(width: float, height: float, **options: Any) -> Figure:
    """A figure of that many inches, which pyplot does not know of."""
    return Figure(figsize=(width, height), facecolor="white", **options)


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E4E4E4", linewidth=0.6)
    ax.set_axisbelow(True)
    ax.tick_params(labelsize=9, length=3)


def label_as_numbers(axis: Axis, *, whole: bool) -> None:
    """Ticks such as 20 and 1,000 in place of powers of ten. Call after the limits are set."""
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        steps = (1,) if high > 2000 * low else (1, 3) if high > 100 * low else (1, 2, 5)
        axis.set_major_locator(
            LogLocator(subs=steps, numticks=20) if high > 5 * low else MaxNLocator(4)
        )
        axis.set_minor_locator(NullLocator())
    elif whole:
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.0f}" if whole else f"{x:g}"))


def save_figure(figure: Figure, stem: Path) -> list[Path]:
    """Write STEM.png and STEM.pdf, the latter with TrueType fonts and no date."""
    png, pdf = (stem.with_name(stem.name + suffix) for suffix in (".png", ".pdf"))
    with mpl.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # a name may use a glyph that the font lacks
        figure.savefig(png, dpi=150, pil_kwargs={"compress_level": 4})
        figure.savefig(pdf, metadata={"CreationDate": None})
    return [png, pdf]
