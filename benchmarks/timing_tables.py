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
    return _mixture(2000, 25_000, 2, 6.0, seed)


def ten_classes(seed: int) -> pd.DataFrame:
    return _mixture(5000, 512, 10, 4.0, seed)


def eighty_classes(seed: int) -> tuple[np.ndarray, np.ndarray]:
    frame = _mixture(6000, 600, 80, 5.0, seed)
    return frame.drop(columns="y").to_numpy(np.float32), frame["y"].to_numpy()


def embeddings(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """10,000 × 512 in 100 classes, with the falling spectrum of a network's features."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(100, size=10_000)
    latent = rng.normal(size=(10_000, 512)) + 0.22 * rng.normal(size=(100, 512))[labels]
    mixing = rng.normal(size=(512, 512)) / np.sqrt(np.arange(1, 513))[:, None]
    return (latent @ mixing).astype(np.float32), labels


def documents(seed: int) -> pd.DataFrame:
    """100,000 texts of 100 words, drawn by Zipf's law from 200,000."""
    rng = np.random.default_rng(seed)
    chances = rng.gamma(30, size=(2, 200_000)) / np.arange(1, 200_001)
    words = [rng.choice(200_000, (50_000, 100), p=row / row.sum()) for row in chances]
    texts = [" ".join(f"w{word}" for word in row) for row in np.vstack(words).tolist()]
    return pd.DataFrame({"text": texts, "y": np.arange(100_000) // 50_000})


def mixed(seed: int) -> pd.DataFrame:
    """An ordinary table: 3,000 rows, eight numeric and four categorical columns."""
    frame = _mixture(3000, 12, 2, 2.0, seed)
    for name in frame.columns[8:12]:
        frame[name] = pd.qcut(frame[name], 4, labels=list("abcd")).astype(str)
    return frame
