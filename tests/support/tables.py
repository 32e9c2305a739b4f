"""Small random tables, and sources over them."""

import numpy as np
import pandas as pd

from gdcurve.datasets.table import Table
from gdcurve.sampling.splits import Splitter, split_seeds
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import METRICS


def random_table(rows=120, numeric=3, levels=(), classes=2, signal=0.8, gaps=0.0, seed=0, **more):
    rng = np.random.default_rng(seed)
    labels = np.r_[np.arange(classes), rng.integers(classes, size=rows - classes)]
    values = rng.normal(size=(rows, numeric)) + signal * rng.normal(size=(classes, numeric))[labels]
    values = values * rng.uniform(0.1, 50, numeric) + rng.uniform(-100, 100, numeric)
    values[rng.random(values.shape) < gaps] = np.nan
    columns = {
        f"c{j}": np.where(rng.random(rows) < 0.3, labels % size, rng.integers(size, size=rows))
        for j, size in enumerate(levels)
    }
    categorical = pd.DataFrame(columns, index=range(rows))
    return Table.from_frames("random", pd.DataFrame(values), categorical, pd.Series(labels), **more)


def source_of(table, metric="error", mode="standardize", per_split=True, costs=None, favourite=-1):
    costs = 1 - np.eye(len(table.classes)) if costs is None else costs
    return TableSource(table, METRICS[metric](costs, favourite), mode, 4, per_split=per_split)


def draw(source, m, splits=8):
    """A batch, its evaluator and its seeds."""
    seeds = split_seeds(0, m, range(splits))
    return *source.draw(m, seeds), seeds


def rows_of_splits(table, m, splits=8, seed=0):
    """The training and test rows of each split of `draw`."""
    seeds = split_seeds(seed, m, range(splits))
    for train in Splitter(table.labels[: table.training_rows]).draw(m, seeds):
        everything = np.arange(len(table.labels))
        fixed = everything[table.training_rows :]
        yield train, fixed if table.test_rows else np.setdiff1d(everything, train)
