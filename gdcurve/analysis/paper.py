"""How far curves lie from those of the paper's Figure 1."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.datasets.builtin.published import REPEATS, published_curves

OVERALL = "overall"
WHY_POINTS_DIFFER = (
    "We follow the paper's text, but its points imply nearest centroids and logistic regression "
    "with no ridge. To match them:"
)
PLOTTED_CONFIG = "gdcurve run --config configs/figure1-as-plotted.toml --overlay"
MOST_PANELS = 2  # that get a command each, as the two of adult do


def gaps_to_paper(curve: pd.DataFrame, kinds: Mapping[str, str]) -> pd.DataFrame:
    """A row for each curve that shares sizes with a published one, and a last row for them all.

    A model is held against the published curve of its kind. `noise_floor` is the mean gap that two
    honest runs would show: E|N(0, s² / our repeats + s² / the paper's)|.
    """
    points = curve.assign(kind=curve["model"].map(kinds)).merge(
        published_curves(), on=["dataset", "kind", "m"], suffixes=("", "_published")
    )
    if points.empty:
        return pd.DataFrame()
    points["signed"] = points["error"] - points["error_published"]
    points["floor"] = points["std"] * np.sqrt(2 / np.pi * (1 / points["repeats"] + 1 / REPEATS))
    rows = [
        {
            "dataset": dataset,
            "model": model,
            "published_model": own["model_published"].iloc[0],
            **_gaps(own),
            "same_ends_lower": _same_ends_lower(own, points[points["dataset"] == dataset]),
        }
        for (dataset, model), own in points.groupby(["dataset", "model"], sort=False)
    ]
    table = pd.DataFrame([*rows, {"dataset": OVERALL, **_gaps(points)}])
    return table.astype({"same_ends_lower": "boolean"})


def _gaps(points: pd.DataFrame) -> dict[str, float]:
    gaps = points["signed"].abs()
    return {
        "points": len(points),
        "mean_gap": gaps.mean(),
        "largest_gap": gaps.max(),
        "m_largest_gap": points.loc[gaps.idxmax(), "m"],
        "mean_signed_gap": points["signed"].mean(),
        "noise_floor": points["floor"].mean(),
    }


def _same_ends_lower(own: pd.DataFrame, panel: pd.DataFrame) -> bool | None:
    """At the last shared size, is the order against the first rival of the other kind the same?"""
    last = own.loc[own["m"].idxmax()]
    rivals = panel[(panel["kind"] != last["kind"]) & (panel["m"] == last["m"])]
    if rivals.empty:
        return None
    lower = last[["error", "error_published"]] < rivals.iloc[0][["error", "error_published"]]
    return bool(lower["error"] == lower["error_published"])


def matching_commands(panels: Sequence[str]) -> list[str]:
    """The commands that run these panels as the paper plots them, and need no config."""
    if len(panels) > MOST_PANELS:
        return [PLOTTED_CONFIG]
    generative = {"continuous": "nearest-centroid", "discrete": "naive-bayes"}
    return [
        f"gdcurve run --dataset {name} --sizes paper --overlay --ties positive --complete-rows "
        f"--models {generative[PANELS[name].kind]},logistic=logistic:ridge=false:drop_first=true"
        for name in panels
    ]
