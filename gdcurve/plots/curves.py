"""Draw one dataset's curves, and what the analysis found in them, on given axes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gdcurve.plots.style import GREY, label_as_numbers, line_styles, tidy
from gdcurve.scoring.metrics import METRICS

SIZE_LABEL = "training examples, m"
ASYMPTOTE: dict[str, Any] = {"linestyle": ":", "linewidth": 1.1}
BASELINE: dict[str, Any] = {"color": GREY, "linestyle": (0, (8, 3)), "linewidth": 0.8}
CROSSOVER: dict[str, Any] = {"color": "black", "marker": "D", "markersize": 5, "linestyle": ""}
PUBLISHED: dict[str, Any] = {"markersize": 3.8, "fillstyle": "none", "linestyle": ""}
PUBLISHED_MARKERS = {"generative": "o", "discriminative": "s"}


def draw_curves(
    ax: Axes, curve: pd.DataFrame, kinds: Mapping[str, str], *, log: bool | None = None
) -> None:
    """Each model's mean, in a band of two standard errors. `kinds` may name other models too."""
    styles = line_styles(kinds)
    for model, rows in curve.groupby("model", sort=False):
        style, band = styles[model], 2 * rows["se"]
        if len(rows) == 1:
            style = {**style, "marker": "o"}
            ax.vlines(rows["m"], rows["error"] - band, rows["error"] + band, style["color"])
        low, high = (rows["error"] - band).to_numpy(), (rows["error"] + band).to_numpy()
        sizes = rows["m"].to_numpy()
        ax.fill_between(sizes, low, high, color=style["color"], alpha=0.22, linewidth=0)
        ax.plot(sizes, rows["error"].to_numpy(), label=model, linewidth=1.7, markersize=4, **style)
    if _spans_decades(curve["m"]) if log is None else log:
        ax.set_xscale("log")
    tidy(ax)
    label_as_numbers(ax.xaxis, whole=True)
    ax.set_xlabel(SIZE_LABEL)
    ax.set_ylabel(METRICS[curve["metric"].iloc[0]].label())


def _spans_decades(sizes: pd.Series) -> bool:
    return bool(sizes.max() >= 30 * sizes.min())


def draw_asymptotes(ax: Axes, summary: pd.DataFrame, kinds: Mapping[str, str]) -> None:
    styles = line_styles(kinds)
    for row in summary.dropna(subset="asymptote").itertuples():
        colour = styles[row.model]["color"]
        ax.plot(
            [0, 1],
            [row.asymptote] * 2,
            color=colour,
            transform=ax.get_yaxis_transform(),
            **ASYMPTOTE,
        )


def draw_crossovers(ax: Axes, curve: pd.DataFrame, crossover: pd.DataFrame) -> None:
    """Mark each supported crossing, with its interval as far as the measured sizes reach."""
    crossings = crossover[crossover["verdict"] == "crosses"].dropna(subset="m_cross")
    for row in crossings.itertuples():
        rows = curve[curve["model"] == row.model_a]
        level = np.interp(np.log(row.m_cross), np.log(rows["m"]), rows["error"])
        ax.plot(row.m_cross, level, zorder=4, **CROSSOVER)
        if len(crossings) > 3:
            continue  # intervals and labels would cover each other
        low = rows["m"].min() if pd.isna(row.m_cross_low) else row.m_cross_low
        high = rows["m"].max() if pd.isna(row.m_cross_high) else row.m_cross_high
        ax.plot([low, high], [level] * 2, color="black", linewidth=0.9, zorder=4, scalex=False)
        if len(crossings) == 1:
            place: dict[str, Any] = {"xytext": (3, 8), "textcoords": "offset points"}
            ax.annotate(f"m ≈ {row.m_cross:,.0f}", (row.m_cross, level), fontsize=8.5, **place)


def draw_published(ax: Axes, published: pd.DataFrame) -> None:
    for kind, rows in published.groupby("kind"):
        marker = PUBLISHED_MARKERS[kind]
        ax.plot(rows["m"], rows["error"], marker=marker, color="black", mew=0.7, **PUBLISHED)


def draw_excess(
    ax: Axes, curve: pd.DataFrame, summary: pd.DataFrame, kinds: Mapping[str, str]
) -> None:
    """The error above the asymptote on log-log axes, where a power law is a line of slope -rate."""
    styles, fitted, drawn = line_styles(kinds), summary.set_index("model"), []
    for model, rows in curve.groupby("model", sort=False):
        excess = rows["error"] - fitted.loc[model, "asymptote"]
        excess = excess.where(excess > rows["se"].fillna(0))  # below that, a logarithm shows noise
        if excess.count() > 1:
            style = {**styles[model], "marker": styles[model]["marker"] or "."}
            ax.plot(rows["m"].to_numpy(), excess.to_numpy(), linewidth=1.5, markersize=4, **style)
            drawn.append(model)
    tidy(ax)
    ax.set_xlabel(SIZE_LABEL)
    ax.set_ylabel(f"{METRICS[curve['metric'].iloc[0]].label()} above the asymptote")
    if not drawn:
        draw_message(ax, "No falling curve with a known asymptote")
        return
    ax.set_xscale("log")
    ax.set_yscale("log")
    label_as_numbers(ax.xaxis, whole=True)
    label_as_numbers(ax.yaxis, whole=False)
    for line, (model, rate) in enumerate(fitted.loc[drawn[::-1], "rate"].dropna().items()):
        place: dict[str, Any] = {"xytext": (6, 6 + 11 * line), "textcoords": "offset points"}
        colour = styles[model]["color"]
        ax.annotate(
            f"rate {rate:.2f}", (0, 0), xycoords="axes fraction", color=colour, fontsize=9, **place
        )


def draw_message(ax: Axes, text: str) -> None:
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", color=GREY)
    ax.set_xticks([])
    ax.set_yticks([])
