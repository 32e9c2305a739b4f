"""The figures of `gdcurve simulate`, drawn from its tables."""

import math
from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdcurve.analysis.wording import value, with_and
from gdcurve.measure import MEASURES
from gdcurve.plots.chart import float_columns
from gdcurve.plots.curves import ASYMPTOTE, draw_means, draw_standard_errors, set_size_axis
from gdcurve.plots.layout import add_heading, add_legend_below, add_panels, new_figure
from gdcurve.plots.style import (
    GREY,
    REFERENCE_LINE,
    LegendEntries,
    Style,
    annotate,
    draw_message,
    label_as_numbers,
    line_styles,
    set_title,
    style_axes,
    text_colour,
)
from gdcurve.results.simulation import Simulation

Kinds = Mapping[str, str]
MARKERS = "osD^v<>P"
POINTS: Style = {"linestyle": "", "markersize": 4.5}
GUIDES: LegendEntries = {
    "growth as n": {"color": GREY, "linestyle": "--", "linewidth": 1.0},
    "growth as log n": {"color": GREY, "linestyle": ":", "linewidth": 1.4},
}
ABOUT = 0.8  # Growth by this share of n's own counts as growth as n.
BARS = "Bars are ± 2 standard errors."


def study_figures(simulation: Simulation) -> dict[str, Figure]:
    """Return the figures of a simulation, each under its file's name without the suffix."""
    tables, settings, kinds = simulation.tables, simulation.record.settings, simulation.record.kinds
    if settings.study == "efficiency":
        return {"efficiency": efficiency_figure(tables["efficiency"])}
    if settings.study == "scaling":
        needed = tables["scaling"].merge(tables["asymptotes"][["dataset", "model", "bayes_error"]])
        return {
            "scaling": scaling_figure(needed, kinds, settings.tolerance),
            "lemma3": parameter_figure(tables["lemma3"]),
            "theorem4": margin_figure(tables["theorem4"]),
        }
    return {"curve": curve_figure(tables["curve"], tables["asymptotes"], kinds)}


def curve_figure(curve: pd.DataFrame, asymptotes: pd.DataFrame, kinds: Kinds) -> Figure:
    """Plot each population's learning curves, with its Bayes error and exact asymptotes."""
    figure, panels = _panels(asymptotes, "dataset")
    styles, entries = line_styles(kinds), {"Bayes error": REFERENCE_LINE}
    for ax, rows in panels:
        first = rows.iloc[0]
        dataset_curve = curve[curve["dataset"] == first["dataset"]]
        for model, points in dataset_curve.groupby("model", sort=False):
            line = float_columns(points, ("m", "error", "se"))
            draw_means(ax, line.m, line.error, styles[model], model)
            draw_standard_errors(ax, line.m, line.error, line.se, styles[model]["color"])
        ax.axhline(first["bayes_error"], **REFERENCE_LINE)
        for row in rows.dropna(subset="asymptote").itertuples():
            ax.axhline(row.asymptote, color=styles[row.model]["color"], **ASYMPTOTE)
            entries["exact asymptote"] = {"color": GREY, **ASYMPTOTE}
        sizes = dataset_curve["m"]
        set_size_axis(ax, sizes.min(), sizes.max(), "training examples, m")
        ax.set_ylabel(MEASURES[dataset_curve["metric"].iloc[0]].label)
        facts = "n = {features:g}, Δ = {separation:.3g}, ρ = {correlation:g}".format(**first)
        for line, text in enumerate([facts, f"Bayes error {first['bayes_error']:.3g}"]):
            annotate(ax, text, (1, 1), (0, -1.2 - 1.3 * line), xycoords="axes fraction", ha="right")
    caption = "Bands are ± 2 standard errors of the mean over training sets."
    add_legend_below(figure, [styles, entries], caption)
    return figure


def scaling_figure(needed: pd.DataFrame, kinds: Kinds, tolerance: float) -> Figure:
    """Plot the examples needed against the number of features, beside two rates of growth."""
    figure, panels = _panels(needed, "group")
    styles = {
        model: {**POINTS, "color": style["color"], "marker": MARKERS[index % len(MARKERS)]}
        for index, (model, style) in enumerate(line_styles(kinds).items())
    }
    heading_height = 0.0
    for ax, rows in panels:
        ax.set(xlabel="features, n", ylabel="examples needed, m")
        reached = rows.dropna(subset="needed").sort_values("features", kind="stable")
        if reached.empty:
            draw_message(ax, "No model came near its asymptote")
            continue
        ax.set(xscale="log", yscale="log")
        ax.set_xlim(rows["features"].min() / 1.3, rows["features"].max() * 1.3)
        ax.set_ylim(needed["needed"].min() / 2, needed["needed"].max() * 2)
        for model, points in reached.groupby("model", sort=False):
            colour = styles[model]["color"]
            ax.vlines(points["features"], points["needed_low"], points["needed_high"], colour)
            ax.plot(points["features"], points["needed"], **styles[model])
        label_as_numbers(ax.yaxis, integers=True)
        label_as_numbers(ax.xaxis, integers=True)
        ax.set_xticks(_thinned(rows["features"].unique()))
        reached = reached[reached["features"] > 1]  # Growth as log n cannot start from log 1 = 0.
        if reached["features"].nunique() > 1:
            _draw_guides(ax, reached)
            height = add_heading(ax, str(rows["group"].iloc[0]), _what_growth_shows(reached))
            heading_height = max(heading_height, height)
    figure.set_figheight(figure.get_figheight() + heading_height * math.isqrt(len(panels)))
    caption = (
        f"Examples that bring the mean error within {tolerance:g} of its limit. {BARS} "
        "The guides start at the first points, and are not fitted."
    )
    add_legend_below(figure, [styles, GUIDES], caption)
    return figure


def _draw_guides(ax: Axes, rows: pd.DataFrame) -> None:
    """Draw growth as n from the highest of the first points, and as log n from the lowest."""
    n = np.geomspace(rows["features"].min(), rows["features"].max(), 50)
    first = rows.loc[rows["features"] == rows["features"].min(), "needed"]
    ax.plot(n, first.max() * n / n[0], zorder=1, **GUIDES["growth as n"])
    ax.plot(n, first.min() * np.log(n) / np.log(n[0]), zorder=1, **GUIDES["growth as log n"])


def _what_growth_shows(rows: pd.DataFrame) -> str:
    """Say how each model's need grows, and what the family's Bayes error leaves open."""
    fewest, most = rows.iloc[0], rows.iloc[-1]
    n, log_n = most["features"] / fewest["features"], math.log(most["features"], fewest["features"])
    rates = []
    for model, points in rows.groupby("model", sort=False):
        growth = points["needed"].iloc[-1] / points["needed"].iloc[0]
        if not set(points["features"]) >= {fewest["features"], most["features"]}:
            rates.append(f"by an unknown factor for {model}")
        elif growth <= log_n:
            rates.append(f"no faster than log n for {model}")
        elif growth < ABOUT * n:
            rates.append(f"between log n and n for {model}")
        else:
            rates.append(f"about as n or faster for {model}")
    shown = f"From end to end, the need grows {with_and(rates)}."
    first, last = value(fewest["bayes_error"]), value(most["bayes_error"])
    if first == last:
        return (
            f"{shown} This does not test the paper's log n, which needs a fixed signal in each "
            f"feature: here the Bayes error stays at {first}."
        )
    return (
        f"{shown} This does not show what features alone cost, since they also take the Bayes "
        f"error from {first} to {last}."
    )


def parameter_figure(errors: pd.DataFrame) -> Figure:
    """Plot naive Bayes's largest parameter error against √(log n / m), as in Lemma 3."""
    figure, panels = _panels(errors, "group")
    entries = _entries_by_features(errors, {**POINTS, "marker": "o"})
    for ax, rows in panels:
        for n, points in rows.groupby("features"):
            ax.plot(points["scale"], points["parameter_error"], **entries[f"n = {n:g}"])
        ax.set(xlabel="√(log n / m)", ylabel="largest parameter error")
        if len(rows := rows[rows["scale"] > 0]):
            slope = (rows["parameter_error"] / rows["scale"]).median()
            ax.plot([0, rows["scale"].max()], [0, slope * rows["scale"].max()], **REFERENCE_LINE)
            annotate(ax, f"slope {slope:.1f}", (0.04, 0.92), xycoords="axes fraction")
        ax.set(xlim=(0, None), ylim=(0, None))
    caption = "Lemma 3: naive Bayes's largest parameter error, averaged over training sets."
    add_legend_below(figure, [entries, {"median ratio": REFERENCE_LINE}], caption)
    return figure


def margin_figure(margins: pd.DataFrame) -> Figure:
    """Plot Theorem 4's G(τ) for each number of features."""
    figure, panels = _panels(margins, "group")
    entries = _entries_by_features(margins, {"linewidth": 1.6})
    for ax, rows in panels:
        for n, points in rows.groupby("features"):
            ax.plot(points["tau"], points["g"], **entries[f"n = {n:g}"])
        ax.set(xscale="log", xlabel="τ", ylabel="G(τ)", ylim=(-0.02, 1.02))
        label_as_numbers(ax.xaxis, integers=False)
    caption = "Theorem 4: the chance that naive Bayes, in the limit, is right by log-odds under τn."
    add_legend_below(figure, [entries], caption)
    return figure


def efficiency_figure(efficiency: pd.DataFrame) -> Figure:
    """Plot the relative efficiency against the classes' distance, beside Efron's formula."""
    sizes = sorted(efficiency["m"].unique())
    entries: LegendEntries = {}
    titles = efficiency["group"].astype(str) + efficiency["features"].map(", n = {:g}".format)
    figure, panels = _panels(efficiency.assign(panel=titles), "panel")
    for ax, rows in panels:
        if len(known := rows.dropna(subset="efron").drop_duplicates("separation")):
            entries["Efron's formula"] = {"color": text_colour(), "linewidth": 1.2, "marker": "_"}
            ax.plot(known["separation"], known["efron"], **entries["Efron's formula"])
        for index, (m, colour) in enumerate(zip(sizes, _shades(len(sizes)), strict=True)):
            style = {**POINTS, "color": colour, "marker": MARKERS[index % len(MARKERS)]}
            points, entries[f"m = {m:,}"] = rows[rows["m"] == m], style
            x, y, margin = points["separation"], points["efficiency"], 2 * points["se"]
            ax.vlines(x, y - margin, y + margin, colour)
            ax.plot(x, y, **style)
        ax.set(xlabel="Mahalanobis distance, Δ", ylabel="relative efficiency", ylim=(0, None))
    pair = "The efficiency of {model_b} relative to {model_a}".format(**efficiency.iloc[0])
    caption = f"{pair}: the inverse ratio of the mean errors above the Bayes error. {BARS}"
    add_legend_below(figure, [entries], caption)
    return figure


def _panels(table: pd.DataFrame, by: str) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """Return a figure with a titled panel for each value of column `by`, and each one's rows."""
    groups = table.groupby(by, sort=False)
    columns = 2 if len(groups) == 4 else max(min(3, len(groups)), math.isqrt(len(groups)))
    figure, panels = new_figure(), []
    heights = [2.5 if columns > 1 else 3.4] * len(groups)
    axes = add_panels(figure, max(3.4, 6.2 / columns), heights, columns)
    for ax, (name, rows) in zip(axes, groups, strict=True):
        set_title(ax, str(name))
        style_axes(ax)
        panels.append((ax, rows))
    return figure, panels


def _entries_by_features(table: pd.DataFrame, style: Style) -> LegendEntries:
    """Give each number of features its own shade of `style`."""
    counts = sorted(table["features"].unique())
    shades = zip(counts, _shades(len(counts)), strict=True)
    return {f"n = {n:g}": {**style, "color": colour} for n, colour in shades}


def _shades(count: int) -> list[Any]:
    """Colours for ordered values, from light to dark."""
    return [tuple(shade) for shade in mpl.colormaps["viridis"](np.linspace(0, 0.85, count))[::-1]]


def _thinned(ticks: np.ndarray) -> np.ndarray:
    """Keep at most seven evenly spaced ticks."""
    return ticks[:: math.ceil(len(ticks) / 7)]
