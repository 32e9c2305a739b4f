"""Do the intervals of macro-F1 and the Brier score cover the truth, even with a rare class?

python benchmarks/metric_calibration.py [--tables 200] [--metrics macro-f1 brier]
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from measuring import curves
from populations import Gaussian, grouped_table, series_table

from gdcurve.analysis.uncertainty import model_curve, paired_curve
from gdcurve.sampling.sizes import GROWTH
from gdcurve.table import Table

MODELS = ("naive-bayes", "logistic-l2")
REPEATS = 100
POPULATION_ROWS, POPULATION_GROUPS = 200_000, 15_000
Maker = Callable[[np.random.Generator], Table]


class Case(NamedTuple):
    make: Maker
    m: int
    # A table so large that it stands for the population. If None, the truth is the tables' mean.
    make_population: Maker | None


def independent_rows(shares: list[float], rows: int) -> Case:
    family = Gaussian((1.6,) * 3 + (0.4,) * 7, 0.3, classes=len(shares))

    def make(size: int, rng: np.random.Generator) -> Table:
        return family.table(rng.choice(len(shares), size, p=shares), rng)

    return Case(partial(make, rows), int(0.9 * rows), partial(make, POPULATION_ROWS))


CASES = {
    "two even classes, 200 rows": independent_rows([0.5, 0.5], 200),
    "a class of 2%, 500 rows": independent_rows([0.98, 0.02], 500),
    "a class of 2%, 2,000 rows": independent_rows([0.98, 0.02], 2000),
    "four classes, one of 2%, 1,000 rows": independent_rows([0.6, 0.28, 0.1, 0.02], 1000),
    "ten classes, eight of 2%, 1,000 rows": independent_rows([0.54, 0.3] + [0.02] * 8, 1000),
    "50 groups": Case(partial(grouped_table, 50), 300, partial(grouped_table, POPULATION_GROUPS)),
    "a series of 2,000 rows": Case(partial(series_table, 2000, 0.9), 900, None),
}


def estimates(table: Table, m: int, metric: str, seed: int) -> np.ndarray:
    """The mean and the margin, for each model and then for their difference."""
    sizes = [int(m / GROWTH**2), m]  # the smaller one shows how much training sets differ
    run = curves(table, MODELS, sizes, metric=metric, repeats=REPEATS, seed=seed)
    found = [*(model_curve(run, model) for model in MODELS), paired_curve(run, *MODELS)]
    return np.array([[curve.mean[-1], curve.margin()[-1]] for curve in found]).T


def coverage(case: Case, metric: str, tables: int) -> dict[str, float]:
    drawn = (case.make(np.random.default_rng([1, number])) for number in range(tables))
    found = [estimates(table, case.m, metric, seed) for seed, table in enumerate(drawn)]
    means, margins = np.stack(found, axis=1)
    truth = means.mean(axis=0)
    if case.make_population:
        truth = estimates(case.make_population(np.random.default_rng(0)), case.m, metric, 0)[0]
    covered = (np.abs(means - truth) <= margins).mean(axis=0)
    return dict(zip((*MODELS, "difference"), covered, strict=True)) | {
        "bias": (means - truth)[:, :-1].mean(),
        "spread": means[:, :-1].std(axis=0).mean(),
        "margin": np.median(margins[:, :-1]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200, help="for each line of the results")
    parser.add_argument("--metrics", nargs="+", default=["macro-f1", "brier"])
    arguments = parser.parse_args()
    for metric in arguments.metrics:
        lines = {name: coverage(case, metric, arguments.tables) for name, case in CASES.items()}
        print(metric, pd.DataFrame(lines).T.round(3).to_string(), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
