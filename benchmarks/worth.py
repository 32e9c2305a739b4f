"""Does the interval for the worth of a column cover the truth? Draw tables and count.

python benchmarks/worth.py [--tables 200]

A table has 400 rows, a tenth of them events, and four columns of a known population. A fifth column
is either useful or pure noise. `logistic-l2` runs with it and without it.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from measuring import curves
from populations import Gaussian

from gdcurve.analysis.extended import extend_curve
from gdcurve.analysis.summary import summarise
from gdcurve.analysis.worth import worth_of_columns
from gdcurve.engine.measurements import Measurements

MODEL, ROWS, EVENTS, POPULATION_ROWS = "logistic-l2", 400, 0.1, 100_000
SIZES = 45, 90, 180, 360
SHIFTS = {"useful": 0.7, "noise": 0.0}  # of the fifth column, between the classes
LEFT_OUT = {"with": frozenset(), "without": frozenset({"4"})}


def measured(
    shift: float, rows: int, metric: str, seed: int, sizes: tuple[int, ...], repeats: int
) -> Measurements:
    rng = np.random.default_rng([seed, rows])
    table = Gaussian((0.7,) * 4 + (shift,)).table((rng.random(rows) < EVENTS).astype(int), rng)
    points = {}
    for name, columns in LEFT_OUT.items():
        names = table.numeric_names[: len(table.numeric_names) - len(columns)]
        own = replace(table, numeric=table.numeric[:, : len(names)].copy(), numeric_names=names)
        run = curves(own, [MODEL], sizes, metric=metric, repeats=repeats)
        points |= {(name, m): run.points[MODEL, m] for m in sizes}
    return replace(run, models=tuple(LEFT_OUT), points=points)


def shares(shift: float, metric: str, tables: int) -> dict[str, float]:
    sizes = SIZES[-1], 10 * ROWS
    truth = measured(shift, POPULATION_ROWS, metric, 0, sizes, 200).points
    today, later = (
        truth["without", m].errors.mean() - truth["with", m].errors.mean() for m in sizes
    )
    found = []
    for seed in range(tables):
        run = measured(shift, ROWS, metric, seed, SIZES, 100)
        extensions = {name: extend_curve(run, name) for name in run.models}
        summaries = summarise(run, extensions, None)
        [worth] = worth_of_columns(run, extensions, summaries, LEFT_OUT, 10 * ROWS)
        found.append(
            {
                "covered": worth.today.low <= today <= worth.today.high,
                "covered at ten times": worth.later.low <= later <= worth.later.high,
                "shown to help": worth.today.low > 0,
                "width": worth.today.high - worth.today.low,
            }
        )
    return {"truth": today, **pd.DataFrame(found).mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200, help="for each line of the results")
    tables = parser.parse_args().tables
    lines = {
        (column, metric): shares(shift, metric, tables)
        for column, shift in SHIFTS.items()
        for metric in ("error", "auc")
    }
    print(pd.DataFrame(lines).T.round(4).to_string())


if __name__ == "__main__":
    main()
