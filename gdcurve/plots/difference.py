"""Each model against the recommended one, with the band that the verdict rests on."""

import numpy as np
from matplotlib.axes import Axes

from gdcurve.plots.chart import Chart, Series
from gdcurve.plots.curves import draw_band, draw_means, set_levels, set_sizes
from gdcurve.plots.style import Look, draw_level, draw_message, write

MOST_BANDS = 3  # beyond that, only the closest rivals have one
AT_END: Look = {"xycoords": ("axes fraction", "data"), "ha": "right"}


def reference(chart: Chart) -> Series | None:
    """The model that the stored differences are from, if there are any."""
    if not any(np.isfinite(series.curve.gap_low).any() for series in chart.series):
        return None
    return next(s for s in chart.every.values() if np.isnan(s.curve.gap_low).all())


def draw_difference(ax: Axes, chart: Chart) -> None:
    """Both models were tested on the same rows, so these bands are narrower than their own."""
    set_sizes(ax, *chart.span, chart.size_label)
    ax.set_ylabel("difference")
    if (base := reference(chart)) is None:
        draw_message(ax, "No paired differences are stored")
        return
    draw_level(ax, 0, color=base.colour, linewidth=1.2, linestyle=base.look["linestyle"])
    rivals = sorted(set(chart.series) - {base}, key=lambda s: (s.curve.error[-1], s.model))
    write(ax, base.short_label, (1, 0), (0, 0.4), color=base.colour, **AT_END)
    essential, wanted = [[0.0]], []
    for rank, series in enumerate(rivals):
        curve = series.curve[np.isin(series.curve.m, base.curve.m)]
        gap = curve.error - base.curve.error[np.isin(base.curve.m, curve.m)]
        draw_means(ax, curve.m, gap, series.look, series.label)
        if rank < MOST_BANDS:
            draw_band(ax, curve.m, curve.gap_low, curve.gap_high, series.colour)
        shown = curve.m >= chart.span[0]
        wanted += [gap[shown], curve.gap_low[shown], curve.gap_high[shown]]
        # The verdict is read at the last size, which the early gaps must not dwarf.
        if rank == 0 or not chart.is_hopeless(series):
            essential += [gap[-1:], curve.gap_low[-1:], curve.gap_high[-1:]]
    set_levels(ax, np.hstack(essential), np.hstack(wanted))
