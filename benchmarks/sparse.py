"""Flags, amounts, signed values and one-hot columns, beside scikit-learn's logistic regression.

python benchmarks/sparse.py [--seed 1] [--corpora CORPUS.csv ...]

Each synthetic table has 1,500 rows to train on and 4,000 to test on. With a long tail, the columns'
frequencies follow Zipf's law. A corpus has the columns `text` and `target`, and is given as a
matrix of word counts.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

import gdcurve

KINDS, WIDTHS = ("flags", "amounts", "signed", "one-hot"), (50, 99, 100, 500, 2000)
TRAINED, TESTED = 1500, 4000
ENTRIES = 5  # in a row, for each 100 columns, up to 200 columns
PEER = "scikit-learn"


def matrix(kind: str, width: int, long_tail: bool, rng: np.random.Generator) -> np.ndarray:
    rows, entries = TRAINED + TESTED, ENTRIES * min(width, 200) // 100
    parts = np.array_split(np.arange(width), entries if kind == "one-hot" else 1)
    X = np.zeros((rows, width))
    for columns in parts:
        shares = 1 / np.arange(1, len(columns) + 1) if long_tail else np.ones(len(columns))
        shares /= shares.sum()
        if kind == "one-hot":
            X[np.arange(rows), rng.choice(columns, rows, p=shares)] = 1
        else:
            X[:] = rng.poisson(entries * shares, X.shape) > 0
    if kind == "amounts":
        return X * rng.lognormal(3, 0.7, X.shape)
    return X * rng.normal(size=X.shape) if kind == "signed" else X


def errors(X: csr_array, y: np.ndarray) -> pd.Series:
    """Of the default models and the peer, all trained on the first rows."""
    (training, labels), test = (X[:TRAINED], y[:TRAINED]), (X[TRAINED:], y[TRAINED:])
    options = {"sizes": [TRAINED], "repeats": 1, "groups": "none", "time": "none", "jobs": 1}
    curve = gdcurve.run(training, labels, test=test, metric="error", **options).curve
    found = curve.set_index("model")["error"]
    peer = LogisticRegression(solver="newton-cg").fit(training, labels)
    return pd.concat([found, pd.Series({"best default": found.min(), PEER: 1 - peer.score(*test)})])


def synthetic(seed: int) -> pd.DataFrame:
    found = {}
    for long_tail, kind, width in product((False, True), KINDS, WIDTHS):
        rng = np.random.default_rng([seed, width])
        X = matrix(kind, width, long_tail, rng)
        # How many entries a row has matters, as it does for risks and for spending.
        lead = X @ rng.normal(0.5, 1, width)
        y = rng.random(len(X)) < expit(2.5 * (lead - np.quantile(lead, 0.6)) / lead.std())
        found[long_tail, kind, width] = errors(csr_array(X), y)
    return pd.DataFrame(found).T.rename_axis(["long tail", "kind", "width"])


def as_counts(path: Path) -> pd.Series:
    frame = pd.read_csv(path).sample(frac=1, random_state=0)
    counts = CountVectorizer().fit_transform(frame["text"].fillna(""))
    return errors(csr_array(counts), frame["target"].to_numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the rules were chosen on 0")
    parser.add_argument("--corpora", nargs="+", type=Path, default=[])
    options = parser.parse_args()
    if options.corpora:
        print(
            pd.DataFrame({path.name: as_counts(path) for path in options.corpora})
            .T.round(3)
            .to_string()
        )
        return
    table = synthetic(options.seed)
    excess = table.sub(table[PEER], axis=0).assign(**{PEER: table[PEER]})
    print(f"Each error less {PEER}'s\n{excess.round(3).to_string()}")
    print(excess.groupby("long tail").agg(["mean", "max"]).T.round(3))


if __name__ == "__main__":
    main()
