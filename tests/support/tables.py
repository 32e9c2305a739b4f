"""Small random tables, and sources over them."""

import numpy as np
import pandas as pd

from gdcurve.datasets.table import Table
from gdcurve.sampling.features import Features
from gdcurve.sampling.splits import split_seeds, splitter_for
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import metric_for
from gdcurve.settings.protocol import PAPER, USERS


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


def source_of(
    table, metric="error", mode="standardize", per_split=True, costs=None, favourite=-1, bins=4
):
    scorer = metric_for(metric, len(table.classes), costs, favourite)
    features = Features(table, USERS if per_split else PAPER, mode, bins)
    return TableSource(splitter_for(table, spared=scorer.spared_rows), features, scorer)


def draw(source, m, splits=8):
    """A batch, its evaluator and its seeds."""
    return *source.draw(m, 0, range(splits)), split_seeds(0, range(splits), "fit")


def rows_of_splits(table, m, splits=8, seed=0, spared=0):
    """The training and test rows of each split of `draw`."""
    splitter = splitter_for(table, spared=spared)
    drawn = splitter.draw(m, seed, range(splits))
    for train, tested in zip(drawn.training, drawn.tested.T, strict=True):
        yield train, np.setdiff1d(np.flatnonzero(tested[splitter.cells]), train)
