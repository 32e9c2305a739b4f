"""Turn a finished figure into a PNG and a PDF, quickly."""

from io import BytesIO

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.figure import Figure
from PIL import Image

DPI = 150


def render(figure: Figure, stem: str) -> dict[str, bytes]:
    """STEM.png and STEM.pdf, with no date in either. The figure is spent afterwards."""
    png, pdf = BytesIO(), BytesIO()
    for ax in figure.axes:
        for axis in ax.xaxis, ax.yaxis:
            ax.add_artist(FixedAxis(axis))
    figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    picture.save(png, "png", dpi=(DPI, DPI), compress_level=1)
    FigureCanvasPdf(figure).print_pdf(pdf, metadata={"CreationDate": None})
    return {f"{stem}.png": png.getvalue(), f"{stem}.pdf": pdf.getvalue()}


class FixedAxis(Artist):
    """Takes the place of an axis whose limits are final, and draws the same with a single tick.

    Matplotlib builds five artists for each tick and measures them at every draw, which is nearly
    half the time of a figure.
    """

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self.set(zorder=axis.get_zorder(), clip_on=False)
        axis.set_visible(False)
        low, high = sorted(axis.get_view_interval())
        slack = 1e-9 * (high - low)
        places = axis.get_majorticklocs()
        labels = axis.get_major_formatter().format_ticks(list(places))
        inside = (places >= low - slack) & (places <= high + slack)
        self._axis, self._tick = axis, axis.majorTicks[0]
        self._labels = list(zip(places[inside], np.array(labels)[inside], strict=True))
        ends = np.tile([0, 1, np.nan], len(self._labels))  # NaN lifts the pen
        along_then_across = slice(None, None, 1 if axis is axis.axes.xaxis else -1)
        self._grid = np.array([np.repeat(places[inside], 3), ends])[along_then_across]

    def draw(self, renderer: RendererBase) -> None:
        tick = self._tick
        for place, label in self._labels:
            tick.update_position(place)
            tick.label1.set_text(label)
            tick.label1.draw(renderer)
        tick.gridline.set_data(*self._grid)
        tick.tick1line.set_data(*self._grid[:, ::3])
        for part in tick.gridline, tick.tick1line, self._axis.label:
            part.draw(renderer)
