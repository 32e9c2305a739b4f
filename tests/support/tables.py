"""Small random tables, and sources over them."""

import numpy as np
import pandas as pd

from gdcurve.sampling.features import Features
from gdcurve.sampling.splits import split_seeds, splitter_for
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import metric_for
from gdcurve.settings.protocol import PAPER, USERS
from gdcurve.table import INDEPENDENT, Table


def table_from(numeric, categorical, labels, **more):
    """A table of columns that are already numbers or categories. Either may be None."""
    numeric, categorical = (pd.DataFrame(x, range(len(labels))) for x in (numeric, categorical))
    numbered, classes = pd.factorize(pd.Series(labels))
    codes = np.empty(categorical.shape, np.int32)
    for index, (_, column) in enumerate(categorical.items()):
        codes[:, index] = pd.factorize(column, use_na_sentinel=False)[0]
    return Table(
        name="table",
        classes=tuple(map(str, classes)),
        labels=numbered.astype(np.int32),
        numeric=np.array(numeric, np.float64, order="C"),
        numeric_names=tuple(map(str, numeric)),
        codes=codes,
        categorical_names=tuple(map(str, categorical)),
        levels=tuple((codes.max(axis=0) + 1).tolist()),
        **more,
    )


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
    return table_from(values, columns, labels, **more)


def source_of(
    table,
    metric="error",
    mode="standardize",
    per_split=True,
    costs=None,
    favourite=-1,
    bins=4,
    dependence=INDEPENDENT,
):
    scorer = metric_for(metric, len(table.classes), costs, favourite)
    features = Features(table, USERS if per_split else PAPER, mode, bins)
    return TableSource(splitter_for(table, dependence, spared=scorer.spared_rows), features, scorer)


def draw(source, m, splits=8):
    """A batch, its evaluator and its seeds."""
    return *source.draw(m, 0, range(splits)), split_seeds(0, range(splits), "fit")


def rows_of_splits(table, m, splits=8, seed=0, spared=0, dependence=INDEPENDENT):
    """The training and test rows of each split of `draw`."""
    splitter = splitter_for(table, dependence, spared=spared)
    drawn = splitter.draw(m, seed, range(splits))
    for train, tested in zip(drawn.training, drawn.tested.T, strict=True):
        yield train, np.setdiff1d(np.flatnonzero(tested[splitter.cells]), train)
