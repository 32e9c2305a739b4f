"""The figures of `gdcurve simulate`, drawn from its tables."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from gdcurve.plots.curves import ASYMPTOTE, BASELINE, draw_asymptotes, draw_curves, draw_message
from gdcurve.plots.figures import Key, add_legend
from gdcurve.plots.style import GREY, label_as_numbers, line_styles, new_figure, plain, tidy

Kinds = Mapping[str, str]
MARKERS = "osD^v<>P"
POINTS: dict[str, Any] = {"linestyle": "", "markersize": 4.5}
LAWS: Key = {
    "power": {"linestyle": "-", "linewidth": 1.2},
    "logarithmic": {"linestyle": ":", "linewidth": 1.5},
}
BARS = "Bars are ± 2 standard errors."


def study_figures(
    settings: Mapping[str, Any], kinds: Kinds, read: Callable[[str], pd.DataFrame]
) -> dict[str, Figure]:
    """The figures by file stem. `read` gives a table by its stem."""
    if settings["study"] == "efficiency":
        return {"efficiency": efficiency_figure(read("efficiency"))}
    if settings["study"] == "scaling":
        tolerance = settings["tolerance"]
        return {
            "scaling": scaling_figure(read("scaling"), read("scaling_fits"), kinds, tolerance),
            "lemma3": parameter_figure(read("lemma3")),
            "theorem4": margin_figure(read("theorem4")),
        }
    return {"curve": curve_figure(read("curve"), read("asymptotes"), kinds)}


def curve_figure(curve: pd.DataFrame, asymptotes: pd.DataFrame, kinds: Kinds) -> Figure:
    figure = _figure("Bands are ± 2 standard errors of the mean over training sets.")
    for ax, rows in _panels(figure, asymptotes, "dataset"):
        first = rows.iloc[0]
        draw_curves(ax, curve[curve["dataset"] == first["dataset"]], kinds)
        ax.axhline(first["bayes_error"], **BASELINE)
        draw_asymptotes(ax, rows, kinds)
        facts = "n = {features:g}, Δ = {separation:.3g}, ρ = {correlation:g}".format(**first)
        ax.title.set_text(f"{ax.get_title()}\n{facts}, Bayes error {first['bayes_error']:.3g}")
    key: Key = {"Bayes error": BASELINE}
    if asymptotes["asymptote"].notna().any():
        key["exact asymptote"] = {"color": GREY, **ASYMPTOTE}
    return _with_legend(figure, kinds, key)


def scaling_figure(
    needed: pd.DataFrame, fits: pd.DataFrame, kinds: Kinds, tolerance: float
) -> Figure:
    figure = _figure(
        f"Examples that bring the mean error within {tolerance:g} of its limit. {BARS}"
    )
    looks = {
        model: {**POINTS, "color": style["color"], "marker": MARKERS[place % len(MARKERS)]}
        for place, (model, style) in enumerate(line_styles(kinds).items())
    }
    for ax, rows in _panels(figure, needed, "group"):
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
    return _with_legend(figure, {}, looks | {k: {"color": GREY, **v} for k, v in laws.items()})


def _draw_fits(ax: Axes, n: np.ndarray, fits: pd.DataFrame, looks: Key) -> None:
    for fit in fits.itertuples():
        m = fit.a * n**fit.b if fit.law == "power" else fit.a + fit.b * np.log(n)
        ax.plot(n, np.where(m > 0, m, np.nan), color=looks[fit.model]["color"], **LAWS[fit.law])
    powers = fits[fits["law"] == "power"].sort_values("b", ascending=False)
    for line, fit in enumerate(powers.itertuples()):
        place: dict[str, Any] = {"xytext": (6, -14 - 14 * line), "textcoords": "offset points"}
        text = f"$n^{{{fit.b:.2f}}}$ misses by {fit.misfit:.0%}"
        colour = looks[fit.model]["color"]
        ax.annotate(text, (0, 1), xycoords="axes fraction", color=colour, fontsize=9, **place)


def parameter_figure(errors: pd.DataFrame) -> Figure:
    figure = _figure("Lemma 3: naive Bayes's largest parameter error, averaged over training sets.")
    key = _by_features(errors, {**POINTS, "marker": "o"})
    for ax, rows in _panels(figure, errors, "group"):
        for n, points in rows.groupby("features"):
            ax.plot(points["scale"], points["parameter_error"], **key[f"n = {n:g}"])
        ax.set(xlabel=r"$\sqrt{\log n \,/\, m}$", ylabel="largest parameter error")
        if len(rows := rows[rows["scale"] > 0]):
            slope = (rows["parameter_error"] / rows["scale"]).median()
            ax.plot([0, rows["scale"].max()], [0, slope * rows["scale"].max()], **BASELINE)
            ax.text(0.04, 0.92, f"slope {slope:.1f}", transform=ax.transAxes, color=GREY)
        ax.set(xlim=(0, None), ylim=(0, None))
    return _with_legend(figure, {}, key | {"median ratio": BASELINE})


def margin_figure(margins: pd.DataFrame) -> Figure:
    figure = _figure(
        "Theorem 4: the chance that naive Bayes, in the limit, is right by log-odds under τn."
    )
    key = _by_features(margins, {"linewidth": 1.6})
    for ax, rows in _panels(figure, margins, "group"):
        for n, points in rows.groupby("features"):
            ax.plot(points["tau"], points["g"], **key[f"n = {n:g}"])
        ax.set(xscale="log", xlabel="τ", ylabel="G(τ)", ylim=(-0.02, 1.02))
        label_as_numbers(ax.xaxis, whole=False)
    return _with_legend(figure, {}, key)


def efficiency_figure(efficiency: pd.DataFrame) -> Figure:
    figure = _figure(f"The inverse ratio of the mean errors above the Bayes error. {BARS}")
    sizes = sorted(efficiency["m"].unique())
    key: Key = {}
    efficiency["panel"] = efficiency["group"].astype(str) + efficiency["features"].map(
        ", n = {:g}".format
    )
    for ax, rows in _panels(figure, efficiency, "panel"):
        if len(known := rows.dropna(subset="efron").drop_duplicates("separation")):
            key["Efron's formula"] = {"color": "black", "linewidth": 1.2, "marker": "_"}
            ax.plot(known["separation"], known["efron"], **key["Efron's formula"])
        for place, (m, colour) in enumerate(zip(sizes, _shades(len(sizes)), strict=True)):
            look = {**POINTS, "color": colour, "marker": MARKERS[place % len(MARKERS)]}
            points, key[f"m = {m:,}"] = rows[rows["m"] == m], look
            x, y, margin = points["separation"], points["efficiency"], 2 * points["se"]
            ax.vlines(x, y - margin, y + margin, colour)
            ax.plot(x, y, **look)
        label = "efficiency of {model_b} relative to {model_a}".format(**rows.iloc[0])
        ax.set_ylabel(label, wrap=True, **plain)
        ax.set(xlabel="Mahalanobis distance, Δ", ylim=(0, None))
    return _with_legend(figure, {}, key)


def _figure(caption: str) -> Figure:
    figure = new_figure(1, 1, layout=ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.06))
    figure.suptitle(caption, fontsize=9, color=GREY)
    return figure


def _panels(figure: Figure, table: pd.DataFrame, by: str) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """Titled axes for each value of the column `by`, and its rows."""
    groups = table.groupby(by, sort=False)
    columns = 2 if len(groups) == 4 else max(min(3, len(groups)), math.isqrt(len(groups)))
    rows = math.ceil(len(groups) / columns)
    figure.set_size_inches(max(4.0 * columns, 7.0), 0.9 + (3.1 if columns > 1 else 3.9) * rows)
    for place, (name, part) in enumerate(groups, start=1):
        ax = figure.add_subplot(rows, columns, place)
        ax.set_title(str(name)[:50], fontsize=10, **plain)
        tidy(ax)
        yield ax, part


def _with_legend(figure: Figure, kinds: Kinds, key: Key) -> Figure:
    labels = [*kinds, *key]
    widest = 0.7 + 0.065 * min(max(map(len, labels)), 90)
    lines = math.ceil(len(labels) / max(1, int(figure.get_figwidth() / widest)))
    figure.set_figheight(figure.get_figheight() + 0.2 * (lines - 1))
    add_legend(figure, kinds, key, loc="outside lower center", ncols=math.ceil(len(labels) / lines))
    return figure


def _by_features(table: pd.DataFrame, look: dict[str, Any]) -> Key:
    counts = sorted(table["features"].unique())
    shades = zip(counts, _shades(len(counts)), strict=True)
    return {f"n = {n:g}": {**look, "color": colour} for n, colour in shades}


def _shades(count: int) -> list[Any]:
    """Colours for ordered values, from light to dark."""
    return [tuple(shade) for shade in mpl.colormaps["viridis"](np.linspace(0, 0.85, count))[::-1]]


def _thinned(ticks: np.ndarray) -> np.ndarray:
    return ticks[:: math.ceil(len(ticks) / 8)]
