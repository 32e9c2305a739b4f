"""The figures of `gdcurve simulate`, drawn from its tables."""

import math
from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdcurve.plots.chart import numbers
from gdcurve.plots.curves import ASYMPTOTE, draw_means, draw_noise, set_sizes
from gdcurve.plots.page import Page
from gdcurve.plots.style import (
    GREY,
    LEVEL,
    Key,
    Look,
    draw_message,
    ink,
    label_as_numbers,
    line_styles,
    set_title,
    tidy,
    write,
)
from gdcurve.results.simulation import Simulation
from gdcurve.scoring.metrics import METRICS

Kinds = Mapping[str, str]
MARKERS = "osD^v<>P"
POINTS: Look = {"linestyle": "", "markersize": 4.5}
LAWS: Key = {
    "power": {"linestyle": "-", "linewidth": 1.2},
    "logarithmic": {"linestyle": ":", "linewidth": 1.5},
}
BARS = "Bars are ± 2 standard errors."


def study_figures(simulation: Simulation) -> dict[str, Figure]:
    """The figures by the stems of their files."""
    tables, settings, kinds = simulation.tables, simulation.record.settings, simulation.record.kinds
    if settings.study == "efficiency":
        return {"efficiency": efficiency_figure(tables["efficiency"])}
    if settings.study == "scaling":
        needed, fits = tables["scaling"], tables["scaling_fits"]
        return {
            "scaling": scaling_figure(needed, fits, kinds, settings.tolerance),
            "lemma3": parameter_figure(tables["lemma3"]),
            "theorem4": margin_figure(tables["theorem4"]),
        }
    return {"curve": curve_figure(tables["curve"], tables["asymptotes"], kinds)}


def curve_figure(curve: pd.DataFrame, asymptotes: pd.DataFrame, kinds: Kinds) -> Figure:
    page, panels = _panels(asymptotes, "dataset")
    looks, key = line_styles(kinds), {"Bayes error": LEVEL}
    for ax, rows in panels:
        first = rows.iloc[0]
        own = curve[curve["dataset"] == first["dataset"]]
        for model, points in own.groupby("model", sort=False):
            line = numbers(points, ("m", "error", "se"))
            draw_means(ax, line.m, line.error, looks[model], model)
            draw_noise(ax, line, looks[model]["color"])
        ax.axhline(first["bayes_error"], **LEVEL)
        for row in rows.dropna(subset="asymptote").itertuples():
            ax.axhline(row.asymptote, color=looks[row.model]["color"], **ASYMPTOTE)
            key["exact asymptote"] = {"color": GREY, **ASYMPTOTE}
        set_sizes(ax, own["m"].min(), own["m"].max(), "training examples, m")
        ax.set_ylabel(METRICS[own["metric"].iloc[0]].label())
        facts = "n = {features:g}, Δ = {separation:.3g}, ρ = {correlation:g}".format(**first)
        for line, text in enumerate([facts, f"Bayes error {first['bayes_error']:.3g}"]):
            write(ax, text, (1, 1), (0, -1.2 - 1.3 * line), xycoords="axes fraction", ha="right")
    caption = "Bands are ± 2 standard errors of the mean over training sets."
    return page.finish([looks, key], caption)


def scaling_figure(
    needed: pd.DataFrame, fits: pd.DataFrame, kinds: Kinds, tolerance: float
) -> Figure:
    page, panels = _panels(needed, "group")
    looks = {
        model: {**POINTS, "color": style["color"], "marker": MARKERS[place % len(MARKERS)]}
        for place, (model, style) in enumerate(line_styles(kinds).items())
    }
    for ax, rows in panels:
        ax.set(xlabel="features, n", ylabel="examples needed, m")
        if needed["needed"].isna().all():
            draw_message(ax, "No model came near its asymptote")
            continue
        ax.set(xscale="log", yscale="log")
        ax.set_xlim(rows["features"].min() / 1.3, rows["features"].max() * 1.3)
        ax.set_ylim(needed["needed"].min() / 2, needed["needed"].max() * 2)
        for model, points in rows.groupby("model", sort=False):
            colour = looks[model]["color"]
            ax.vlines(points["features"], points["needed_low"], points["needed_high"], colour)
            ax.plot(points["features"], points["needed"], **looks[model])
        n = np.geomspace(rows["features"].min(), rows["features"].max(), 100)
        _draw_fits(ax, n, fits[fits["group"] == rows["group"].iloc[0]].dropna(), looks)
        label_as_numbers(ax.yaxis, whole=True)
        label_as_numbers(ax.xaxis, whole=True)
        ax.set_xticks(_thinned(rows["features"].unique()))
    laws = {"fit of a·nᵇ": LAWS["power"], "fit of a + b·log n": LAWS["logarithmic"]}
    caption = f"Examples that bring the mean error within {tolerance:g} of its limit. {BARS}"
    return page.finish([looks, {k: {"color": GREY, **v} for k, v in laws.items()}], caption)


def _draw_fits(ax: Axes, n: np.ndarray, fits: pd.DataFrame, looks: Key) -> None:
    for fit in fits.itertuples():
        m = fit.a * n**fit.b if fit.law == "power" else fit.a + fit.b * np.log(n)
        ax.plot(n, np.where(m > 0, m, np.nan), color=looks[fit.model]["color"], **LAWS[fit.law])
    powers = fits[fits["law"] == "power"].sort_values("b", ascending=False)
    for line, fit in enumerate(powers.itertuples()):
        text = f"b = {fit.b:.2f}, misses by {fit.misfit:.0%}"
        look: Look = {"xycoords": "axes fraction", "color": looks[fit.model]["color"]}
        write(ax, text, (0, 1), (0.6, -1.4 - 1.3 * line), **look)


def parameter_figure(errors: pd.DataFrame) -> Figure:
    page, panels = _panels(errors, "group")
    key = _by_features(errors, {**POINTS, "marker": "o"})
    for ax, rows in panels:
        for n, points in rows.groupby("features"):
            ax.plot(points["scale"], points["parameter_error"], **key[f"n = {n:g}"])
        ax.set(xlabel="√(log n / m)", ylabel="largest parameter error")
        if len(rows := rows[rows["scale"] > 0]):
            slope = (rows["parameter_error"] / rows["scale"]).median()
            ax.plot([0, rows["scale"].max()], [0, slope * rows["scale"].max()], **LEVEL)
            write(ax, f"slope {slope:.1f}", (0.04, 0.92), xycoords="axes fraction")
        ax.set(xlim=(0, None), ylim=(0, None))
    caption = "Lemma 3: naive Bayes's largest parameter error, averaged over training sets."
    return page.finish([key | {"median ratio": LEVEL}], caption)


def margin_figure(margins: pd.DataFrame) -> Figure:
    page, panels = _panels(margins, "group")
    key = _by_features(margins, {"linewidth": 1.6})
    for ax, rows in panels:
        for n, points in rows.groupby("features"):
            ax.plot(points["tau"], points["g"], **key[f"n = {n:g}"])
        ax.set(xscale="log", xlabel="τ", ylabel="G(τ)", ylim=(-0.02, 1.02))
        label_as_numbers(ax.xaxis, whole=False)
    caption = "Theorem 4: the chance that naive Bayes, in the limit, is right by log-odds under τn."
    return page.finish([key], caption)


def efficiency_figure(efficiency: pd.DataFrame) -> Figure:
    sizes = sorted(efficiency["m"].unique())
    key: Key = {}
    titles = efficiency["group"].astype(str) + efficiency["features"].map(", n = {:g}".format)
    page, panels = _panels(efficiency.assign(panel=titles), "panel")
    for ax, rows in panels:
        if len(known := rows.dropna(subset="efron").drop_duplicates("separation")):
            key["Efron's formula"] = {"color": ink(), "linewidth": 1.2, "marker": "_"}
            ax.plot(known["separation"], known["efron"], **key["Efron's formula"])
        for place, (m, colour) in enumerate(zip(sizes, _shades(len(sizes)), strict=True)):
            look = {**POINTS, "color": colour, "marker": MARKERS[place % len(MARKERS)]}
            points, key[f"m = {m:,}"] = rows[rows["m"] == m], look
            x, y, margin = points["separation"], points["efficiency"], 2 * points["se"]
            ax.vlines(x, y - margin, y + margin, colour)
            ax.plot(x, y, **look)
        ax.set(xlabel="Mahalanobis distance, Δ", ylabel="relative efficiency", ylim=(0, None))
    pair = "The efficiency of {model_b} relative to {model_a}".format(**efficiency.iloc[0])
    caption = f"{pair}: the inverse ratio of the mean errors above the Bayes error. {BARS}"
    return page.finish([key], caption)


def _panels(table: pd.DataFrame, by: str) -> tuple[Page, list[tuple[Axes, pd.DataFrame]]]:
    """A page with titled axes for each value of the column `by`, and the rows of each."""
    groups = table.groupby(by, sort=False)
    columns = 2 if len(groups) == 4 else max(min(3, len(groups)), math.isqrt(len(groups)))
    page, panels = Page(max(3.2, 6 / columns), columns), []
    axes = page.grid(2.5 if columns > 1 else 3.4, len(groups))
    for ax, (name, rows) in zip(axes, groups, strict=True):
        set_title(ax, str(name))
        tidy(ax)
        panels.append((ax, rows))
    return page, panels


def _by_features(table: pd.DataFrame, look: Look) -> Key:
    counts = sorted(table["features"].unique())
    shades = zip(counts, _shades(len(counts)), strict=True)
    return {f"n = {n:g}": {**look, "color": colour} for n, colour in shades}


def _shades(count: int) -> list[Any]:
    """Colours for ordered values, from light to dark."""
    return [tuple(shade) for shade in mpl.colormaps["viridis"](np.linspace(0, 0.85, count))[::-1]]


def _thinned(ticks: np.ndarray) -> np.ndarray:
    return ticks[:: math.ceil(len(ticks) / 7)]
