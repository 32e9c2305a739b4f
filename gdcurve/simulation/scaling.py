"""How many examples a model needs to come near its asymptote, as the features grow in number."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gdcurve.analysis.crossing import size_reaching
from gdcurve.arrays import Floats
from gdcurve.engine.resumable import Engine
from gdcurve.errors import UsageError
from gdcurve.models.base import Model
from gdcurve.results.csv_files import curve_table
from gdcurve.settings.simulation import MOST_CELLS, SimulationSettings
from gdcurve.simulation.populations import Member

STANDARD_ERRORS = 2
LARGEST_SIZE = 1 << 16
MOST_REPEATS, FEWEST_REPEATS = 1000, 10
CELLS_A_POINT = 1 << 22


def scaling_tables(
    engine: Engine,
    settings: SimulationSettings,
    members: list[Member],
    models: Mapping[str, Model],
    asymptotes: pd.DataFrame,
) -> dict[str, pd.DataFrame]:
    if len(unknown := asymptotes[asymptotes.asymptote.isna()]):
        raise UsageError(
            f"A scaling study needs an exact asymptote, which {unknown.model.iloc[0]} lacks. Use "
            "naive-bayes, nearest-centroid, lda, logistic or logistic-l2."
        )
    by_name = {member.name: member for member in members}
    engine.begin("examples needed", asymptotes.features.sum())
    curves, rows = [], []
    for row in asymptotes.to_dict("records"):
        level = row["asymptote"] + settings.tolerance
        model = {row["model"]: models[row["model"]]}
        curve = _curve_down_to(level, engine, settings, by_name[row["dataset"]], model)
        margin = STANDARD_ERRORS * curve.se.fillna(0).to_numpy()
        sizes, errors = curve.m.to_numpy(), curve.error.to_numpy()
        rows.append(
            {key: row[key] for key in ("dataset", "group", "model", "features")}
            | {
                "needed": size_reaching(level, sizes, errors),
                "needed_low": size_reaching(level, sizes, errors - margin),
                "needed_high": size_reaching(level, sizes, errors + margin),
            }
        )
        curves.append(curve)
        engine.progress.advance(row["features"])
    needed = pd.DataFrame(rows)
    return {
        "curve": pd.concat(curves, ignore_index=True),
        "scaling": needed,
        "scaling_fits": growth_fits(needed),
    }


def repeats_at(m: int, features: int, repeats: int | None) -> int:
    """By default, fewer repeats for larger training sets, whose results vary less."""
    return repeats or min(max(CELLS_A_POINT // (m * (features + 32)), FEWEST_REPEATS), MOST_REPEATS)


def _curve_down_to(
    level: float,
    engine: Engine,
    settings: SimulationSettings,
    member: Member,
    model: Mapping[str, Model],
) -> pd.DataFrame:
    """One model's curve, at sizes that grow by √2 until its error is clearly under `level`."""
    n = member.population.features
    steps = int(2 * np.log2(min(LARGEST_SIZE, MOST_CELLS // n)))
    sizes = sorted(set(settings.sizes or (round(2 ** (i / 2)) for i in range(2, steps + 1))))
    whole = member.experiment(settings, model)
    points = []
    for m in sizes:
        step = replace(whole, sizes=[m], repeats=repeats_at(m, n, settings.repeats))
        points.append(point := curve_table(engine.measure(step)))
        if (point.error + STANDARD_ERRORS * point.se.fillna(0)).item() <= level:
            break
    return pd.concat(points)


def growth_fits(needed: pd.DataFrame) -> pd.DataFrame:
    """Fit m = a + b log n and m = a nᵇ to each group and model, both by relative error."""
    rows = []
    for (group, model), points in needed.groupby(["group", "model"], sort=False):
        points = points.dropna(subset="needed")
        logs, m = np.log(points.features.to_numpy(float)), points.needed.to_numpy()
        fits = {"logarithmic": [np.nan] * 3, "power": [np.nan] * 3}
        if len(points) > 2:
            b, a = np.polyfit(logs, m, 1, w=1 / m)
            fits["logarithmic"] = [a, b, _misfit(a + b * logs, m)]
            b, a = np.polyfit(logs, np.log(m), 1)
            fits["power"] = [np.exp(a), b, _misfit(np.exp(a + b * logs), m)]
        rows += [(group, model, law, *fit) for law, fit in fits.items()]
    return pd.DataFrame(rows, columns=["group", "model", "law", "a", "b", "misfit"])


def _misfit(fitted: Floats, measured: Floats) -> float:
    return float(np.sqrt(np.mean((fitted / measured - 1) ** 2)))
