"""Synthetic tables of awkward shapes, for timing."""

import numpy as np
import pandas as pd


def _mixture(rows: int, columns: int, classes: int, distance: float, seed: int) -> pd.DataFrame:
    """Correlated Gaussian classes in arbitrary units, with means about `distance` apart."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=rows)
    means = rng.normal(size=(classes, columns)) * distance / np.sqrt(2 * columns)
    values = rng.normal(size=(rows, columns))
    values += means[labels]
    values += 0.5 * rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns))
    values *= rng.uniform(0.5, 20, columns)
    return pd.DataFrame(values, copy=False).add_prefix("x").assign(y=labels)


def tall(seed: int) -> pd.DataFrame:
    return _mixture(1_000_000, 20, 2, 2.0, seed)


def wide(seed: int) -> pd.DataFrame:
    return _mixture(300, 3000, 2, 6.0, seed)


def ten_classes(seed: int) -> pd.DataFrame:
    return _mixture(5000, 20, 10, 3.0, seed)


def many_levels(seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed + 1)
    frame = _mixture(20_000, 8, 2, 1.5, seed)
    shares = rng.dirichlet(np.full(500, 2.0), size=2)
    levels = np.where(frame["y"], *(rng.choice(500, len(frame), p=p) for p in shares))
    return frame.assign(town=[f"town{level}" for level in levels])


def mixed(seed: int) -> pd.DataFrame:
    """An ordinary table: 3,000 rows, eight numeric and four categorical columns."""
    frame = _mixture(3000, 12, 2, 2.0, seed)
    for name in frame.columns[8:12]:
        frame[name] = pd.qcut(frame[name], 4, labels=list("abcd")).astype(str)
    return frame


SHAPES = {
    "tall, 1,000,000 × 20": tall,
    "wide, 300 × 3,000": wide,
    "ten classes, 5,000 × 20": ten_classes,
    "500 levels, 20,000 × 9": many_levels,
}
