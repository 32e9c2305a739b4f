"""Save a figure as the bytes of a PNG and a PDF file."""

from collections.abc import Iterable
from io import BytesIO
from typing import Any

from matplotlib.figure import Figure
from matplotlib.text import Text

from gdcurve.plots.layout import DPI

FORMATS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 1}},  # Harder compression is slow and gains little.
    "pdf": {"metadata": {"CreationDate": None}},
}


def render(figure: Figure, stem: str, suffixes: Iterable[str] = FORMATS) -> dict[str, bytes]:
    """Return the contents of a file STEM.SUFFIX for each suffix, by name. None holds a date.

    The figure keeps the layout that it was saved with.
    """
    for text in figure.findobj(Text):
        text.set_usetex(False)  # A user's settings may ask for TeX, which refuses our labels.
    # `savefig` draws a figure twice if it has a layout engine, so lay it out once and remove that.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    figure.set_layout_engine("none")  # None alone would bring in the engine of the user's settings.
    files = {}
    for suffix in suffixes:
        file, options = BytesIO(), FORMATS[suffix]
        figure.savefig(file, format=suffix, dpi=DPI, facecolor="auto", transparent=False, **options)
        files[f"{stem}.{suffix}"] = file.getvalue()
    return files
