"""Turn a finished figure into a PNG and a PDF, quickly."""

from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.cbook import strip_math
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike
from PIL import Image

from gdcurve.plots.lettering import extent, outline

DPI = 150
# From the point that a text is aligned to, to the start of its baseline: in widths, and in ems.
ACROSS = {"left": 0, "center": -0.5, "right": -1}
UP = {"top": -0.76, "center_baseline": -0.38, "center": -0.26, "baseline": 0, "bottom": 0.24}


def render(figure: Figure, stem: str) -> dict[str, bytes]:
    """STEM.png and STEM.pdf, with no date in either. The figure is spent afterwards."""
    png, pdf = BytesIO(), BytesIO()
    for ax in figure.axes:
        for axis in ax.xaxis, ax.yaxis:
            ax.add_artist(FixedAxis(axis))
    figure.set_dpi(DPI)
    raster = OutlineRenderer(int(figure.bbox.width), int(figure.bbox.height), DPI)
    figure.draw(raster)
    picture = Image.fromarray(np.asarray(raster.buffer_rgba())).convert("RGB")
    picture.save(png, "png", dpi=(DPI, DPI), compress_level=1)
    FigureCanvasPdf(figure).print_pdf(pdf, metadata={"CreationDate": None})
    return {f"{stem}.png": png.getvalue(), f"{stem}.pdf": pdf.getvalue()}


class OutlineRenderer(RendererAgg):
    """Fills the kept outline of a text, where its parent would set and paint each letter anew."""

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        return tuple(length * DPI / 72 for length in extent(s, prop))

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        moved = Affine2D().scale(DPI / 72).rotate_deg(angle).translate(x, self.height - y)
        _fill(self, gc, outline(s, prop), moved)


def _fill(renderer: RendererBase, pen: GraphicsContextBase, shapes: Path, moved: Affine2D) -> None:
    pen.set_linewidth(0)
    pen.set_snap(False)
    renderer.draw_path(pen, shapes, moved, pen.get_rgb())


class FixedAxis(Artist):
    """Takes the place of an axis whose limits are final, and draws the same with a single tick.

    Matplotlib builds five artists for each tick and sets its text anew at every draw, which is over
    half the time of a figure. The same few words recur on all axes, so their outlines are kept.
    """

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self.set(zorder=axis.get_zorder(), clip_on=False)
        axis.set_visible(False)
        low, high = sorted(axis.get_view_interval())
        slack = 1e-9 * (high - low)
        places = axis.get_majorticklocs()
        formatter = axis.get_major_formatter()
        if isinstance(formatter, ScalarFormatter):  # no common factor or offset is drawn
            formatter.set_scientific(False)
            formatter.set_useOffset(False)
        labels = [strip_math(label) for label in formatter.format_ticks(list(places))]
        inside = (places >= low - slack) & (places <= high + slack)
        self._axis, self._labels = axis, np.array(labels)[inside].tolist()
        ends = np.tile([0, 1, np.nan], len(self._labels))  # NaN lifts the pen
        along_then_across = slice(None, None, 1 if axis is axis.axes.xaxis else -1)
        self._grid = np.array([np.repeat(places[inside], 3), ends])[along_then_across]

    def draw(self, renderer: RendererBase) -> None:
        tick, name, feet = self._axis.majorTicks[0], self._axis.label, self._grid[:, ::3]
        for line, points in (tick.gridline, self._grid), (tick.tick1line, feet):
            line.set_data(*points)
            line.draw(renderer)
        _draw_outlines(renderer, tick.label1, self._labels, feet.T)
        _draw_outlines(renderer, name, [name.get_text()], [name.get_position()])


def _draw_outlines(renderer: RendererBase, like: Text, texts: list[str], places: ArrayLike) -> None:
    """Each text at its place, with the font, colour and alignment of `like`."""
    font, pen = like.get_fontproperties(), renderer.new_gc()
    pen.set_foreground(like.get_color())
    across, up = ACROSS[like.get_horizontalalignment()], UP[like.get_verticalalignment()]
    for text, place in zip(texts, like.get_transform().transform(places), strict=True):
        if text:
            width = extent(text, font)[0]
            moved = Affine2D().translate(across * width, up * font.get_size_in_points())
            moved.scale(like.figure.dpi / 72).rotate_deg(like.get_rotation()).translate(*place)
            _fill(renderer, pen, outline(text, font), moved)
    pen.restore()
