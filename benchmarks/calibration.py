"""Do the intervals cover the truth? Draw tables from known populations and count.

python benchmarks/calibration.py [--tables 200] [--repeats 100] [--seed 2] [--keep FOLDER]
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import cached, curves
from populations import Bernoulli, Gaussian, grouped_table, series_table
from scipy.special import ndtri

from gdcurve.arrays import Floats
from gdcurve.datasets.table import Table
from gdcurve.engine.measurements import Measurements

MODELS = ("naive-bayes", "logistic")
DEPENDENT_MODELS = ("naive-bayes", "logistic-l2")
ROWS = (200, 2000)
GROUPS = (20, 50, 200)
CORRELATIONS = (0.9, 0.98)
POPULATION_ROWS = 100_000
POPULATION_SIZES = np.geomspace(4, 40_000, 29).round().astype(int).tolist()

Family = Gaussian | Bernoulli
FAMILIES: dict[str, Family] = {
    "gaussian-10": Gaussian((1.2,) * 4 + (0.5,) * 6, 0.3),
    "bernoulli-13": Bernoulli(9, 0.7, 4),
    "gaussian-40": Gaussian((0.8,) * 10 + (0.25,) * 30, 0.1),
    "four-classes": Gaussian((1.6,) * 3 + (0.4,) * 7, 0.3, classes=4),
}
Maker = Callable[[np.random.Generator], Table]


def drawn(family: Family, rows: int, rng: np.random.Generator) -> Table:
    return family.table(rng.integers(family.classes, size=rows), rng)


@dataclass(frozen=True)
class Sampler:
    tables: int
    repeats: int
    seed: int
    keep: Path | None = None

    def runs(self, name: str, make: Maker, models: Sequence[str]) -> Iterator[Measurements]:
        def run(number: int) -> Measurements:
            table = make(np.random.default_rng([self.seed, number]))
            return curves(table, models, repeats=self.repeats, seed=number)

        for number in range(self.tables):
            key = f"{name}-{self.repeats}-{self.seed}-{number}"
            yield cached(self.keep, key, partial(run, number))

    def rivals(self, model: str, gap: float, rows: int) -> Iterator[Measurements]:
        """One model on two independent sets of 5 features, with Bayes errors 0.2 and 0.2 + gap."""

        def side(name: str, error: float) -> Iterator[Measurements]:
            def make(rng: np.random.Generator) -> Table:
                family = Gaussian((-2 * ndtri(error) / np.sqrt(5),) * 5)
                return family.table(rng.integers(2, size=rows), rng.spawn(2)["ab".index(name)])

            return self.runs(f"rival-{name}-{model}-{error:g}-{rows}", make, [model])

        for a, b in zip(side("a", 0.2), side("b", 0.2 + gap), strict=True):
            points = {
                (k, m): run.points[model, m] for k, run in (("a", a), ("b", b)) for m in a.sizes
            }
            yield replace(a, models=("a", "b"), points=points)

    def true_curves(self, name: str, make: Maker, models: Sequence[str]) -> dict[str, Floats]:
        """At POPULATION_SIZES, from a table so large that it stands for the population."""

        def means() -> dict[str, Floats]:
            points = curves(make(np.random.default_rng(0)), models, POPULATION_SIZES).points
            return {
                k: np.array([points[k, m].errors.mean() for m in POPULATION_SIZES]) for k in models
            }

        return cached(self.keep, f"{name}-truth", means)
