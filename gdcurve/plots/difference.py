"""Each model's difference from the recommended model, with its paired 95% interval."""

import numpy as np
from matplotlib.axes import Axes

from gdcurve.plots.chart import Chart, Series
from gdcurve.plots.curves import draw_band, draw_means, set_size_axis, set_y_limits
from gdcurve.plots.style import Style, annotate, draw_message

MOST_BANDS = 3  # Only the models closest to the reference get a band.
AT_END: Style = {"xycoords": ("axes fraction", "data"), "ha": "right"}


def reference_model(chart: Chart) -> Series | None:
    """Return the model that the stored differences are from, or None if none are stored."""
    if not any(np.isfinite(series.curve.gap_low).any() for series in chart.series):
        return None
    return next(s for s in chart.all_series.values() if np.isnan(s.curve.gap_low).all())


def draw_difference(ax: Axes, chart: Chart) -> None:
    """Draw each model's error or score minus the reference model's, with a paired 95% band.

    Both were tested on the same rows, so the band is narrower than either model's own.
    """
    set_size_axis(ax, *chart.size_range, chart.size_label)
    ax.set_ylabel("difference")
    sign = -1 if chart.measure.higher_is_better else 1
    if (reference := reference_model(chart)) is None:
        draw_message(ax, "No paired differences are stored")
        return
    ax.axhline(0, color=reference.colour, linewidth=1.2, linestyle=reference.style["linestyle"])
    others = sorted(set(chart.series) - {reference}, key=lambda s: (s.curve.error[-1], s.model))
    annotate(ax, reference.short_label, (1, 0), (0, 0.4), color=reference.colour, **AT_END)
    essential, wanted = [[0.0]], []
    for rank, series in enumerate(others):
        curve = series.curve[np.isin(series.curve.m, reference.curve.m)]
        gap = curve.error - reference.curve.error[np.isin(reference.curve.m, curve.m)]
        draw_means(ax, curve.m, sign * gap, series.style, series.label)
        if rank < MOST_BANDS:
            draw_band(ax, curve.m, sign * curve.gap_low, sign * curve.gap_high, series.colour)
        shown = curve.m >= chart.size_range[0]
        wanted += [gap[shown], curve.gap_low[shown], curve.gap_high[shown]]
        # Models are compared at the last size, so large early gaps may leave the axes.
        if rank == 0 or not chart.is_hopeless(series):
            essential += [gap[-1:], curve.gap_low[-1:], curve.gap_high[-1:]]
    set_y_limits(ax, sign * np.hstack(essential), sign * np.hstack(wanted))
