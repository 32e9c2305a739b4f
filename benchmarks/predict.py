"""The time and memory of predicting many rows, beside a scikit-learn pipeline.

    python benchmarks/predict.py [--rows 1000000]

Time is the processor time of one thread, the least of three. Memory is the peak beyond the rows
themselves, as tracemalloc sees it. It is to stay below the size of the rows.
"""

import argparse
import time
import tracemalloc

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from gdcurve import Classifier

TRAINING_ROWS = 2000


def cases(rows):
    """Each case's name, rows and labels, our model, and the pipeline that does the same."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    numbers = rng.normal(size=(rows, 20)) + 0.2 * y[:, None]
    yield "array", numbers, y, "hybrid", make_pipeline(StandardScaler(), LogisticRegression())

    filled = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
    yield "array with gaps", np.where(numbers > 2, np.nan, numbers), y, "hybrid", filled

    measures, kinds = list("abcdef"), list("wxyz")
    frame = pd.DataFrame(numbers[:, :6], columns=measures).mask(lambda cells: cells > 2)
    for name in kinds:
        frame[name] = pd.Series(list("klmnopqr")).array.take(rng.integers(7, size=rows) + y)
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), measures),
        (OneHotEncoder(handle_unknown="ignore"), kinds),
    )
    yield "frame", frame, y, "hybrid", make_pipeline(prepare, LogisticRegression())
    yield "frame", frame, y, "forest", make_pipeline(prepare, RandomForestClassifier())

    words = np.array([f"w{k}" for k in range(2001)])[
        rng.integers(2000, size=(rows, 10)) + y[:, None]
    ]
    texts = pd.Series(list(map(" ".join, words.tolist())))
    counts = CountVectorizer(dtype=np.float64).fit_transform(texts)
    weighted = make_pipeline(TfidfTransformer(), LogisticRegression())
    yield "sparse matrix", counts, y, "hybrid", weighted
    yield "texts", texts, y, "hybrid", make_pipeline(TfidfVectorizer(), LogisticRegression())


def seconds(predict, X):
    start = time.process_time()
    predict(X)
    return time.process_time() - start


def peak_megabytes(predict, X):
    tracemalloc.start()
    predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def own_bytes(X):
    if issparse(X):
        return X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    return pd.DataFrame(X).memory_usage(deep=True).sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print("| Rows | Model | Seconds | Pipeline's | MB | Pipeline's | The rows' |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, X, y, model, pipeline in cases(arguments.rows):
        both = [
            each.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS]).predict
            for each in (Classifier(model), pipeline)
        ]
        times = [min(seconds(each, X) for _ in range(arguments.runs)) for each in both]
        sizes = [peak_megabytes(each, X) for each in both]
        sizes.append(own_bytes(X) / 1e6)
        cells = [name, model, *(f"{t:.2f}" for t in times), *(f"{s:.0f}" for s in sizes)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
