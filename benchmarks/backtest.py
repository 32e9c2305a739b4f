"""Forecast each panel's error at its largest size from the sizes up to a quarter of it.

python benchmarks/backtest.py [--seed 1]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from gdcurve.analysis.answers import analyse
from gdcurve.arrays import Floats
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.engine.experiment import Experiment
from gdcurve.engine.measurements import Measurements
from gdcurve.engine.runner import measure
from gdcurve.engine.workers import Workers
from gdcurve.errors import UnavailableError
from gdcurve.models.registry import build_model
from gdcurve.sampling.sizes import choose_sizes
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import METRICS

METHODS = ["last value", "unweighted power law", "gdcurve"]


def panel_curves(name: str, seed: int) -> Measurements:
    scorer = METRICS["error"](1 - np.eye(2))
    source = TableSource(load_panel(name), scorer, "rescale", 5, per_split=False)
    models = dict(map(build_model, ["naive-bayes", "logistic"]))
    sizes = choose_sizes("auto", PANELS[name].paper_sizes, source)
    return measure(Experiment(source, models, sizes, None, seed), Workers(1))


def unweighted_power_law(sizes: Floats, errors: Floats, m: int) -> float:
    """Least squares for a + b m^-c, with c on a fine grid so that no fit can get stuck."""
    fits = []
    for c in np.linspace(0.01, 3, 300):
        b, a = np.polyfit(sizes**-c, errors, 1)
        fits.append((np.sum((a + b * sizes**-c - errors) ** 2), a + b * m**-c))
    return min(fits)[1]


def forecasts(full: Measurements) -> pd.DataFrame:
    last = full.sizes[-1]
    early = replace(full, sizes=tuple(m for m in full.sizes if m <= last / 4))
    table = analyse(early, forecast=last).forecast.set_index(["dataset", "model"])
    for model in full.models:
        errors = np.array([full.points[model, m].errors.mean() for m in early.sizes])
        table.loc[(full.dataset, model), ["measured", *METHODS[:2]]] = (
            full.points[model, last].errors.mean(),
            errors[-1],
            unweighted_power_law(np.array(early.sizes, float), errors, last),
        )
    table["declined"] = table.estimate.isna()
    # Declining must not flatter the score, so it is charged the last value's error.
    table["gdcurve"] = table.estimate.fillna(table["last value"])
    return table[["measured", *METHODS, "low", "high", "declined"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed, tables = parser.parse_args().seed, []
    for name in PANELS:
        try:
            tables.append(forecasts(panel_curves(name, seed)))
        except UnavailableError as error:
            print(f"Left out {name}: {error}")
    table = pd.concat(tables)
    print(table.round(3).to_string(), "", "Mean absolute error", sep="\n")
    print(table[METHODS].sub(table.measured, axis=0).abs().mean().round(4).to_string())
    covered = table.measured.between(table.low, table.high).sum()
    print(f"{covered} of {len(table)} intervals hold the measured value.")
    print(f"Their median width is {(table.high - table.low).median():.3f}.")


if __name__ == "__main__":
    main()
