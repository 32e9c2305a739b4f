"""The time and memory of predicting many rows, beside a scikit-learn pipeline.

This is the section `predict` of speed.py. From Python, time is the processor time of one thread,
the least of three, and memory is the peak beyond the rows themselves, as tracemalloc sees it. For
the command they are those of a whole process, which reads, fits, predicts and prints.
"""

import pickle
import tempfile
import time
import tracemalloc
from pathlib import Path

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
from stopwatch import process
from threadpoolctl import threadpool_limits

from gdcurve import Classifier

ROWS, TRAINING_ROWS, RUNS = 1_000_000, 2000, 3
# What a user would write in place of the command.
SCRIPT = """
import pickle, sys, pandas as pd
pipeline, old, new = sys.argv[1:]
old, new = pd.read_csv(old), pd.read_csv(new)
fitted = pickle.load(open(pipeline, "rb")).fit(old.drop(columns="label"), old["label"])
table = pd.DataFrame(fitted.predict_proba(new))
table.assign(prediction=table.to_numpy().argmax(axis=1)).to_csv(sys.stdout, float_format="%.7g")
"""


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


def from_python(X, y, model, pipeline):
    with threadpool_limits(1):
        both = [
            each.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS]).predict
            for each in (Classifier(model), pipeline)
        ]
        times = [min(seconds(each, X) for _ in range(RUNS)) for each in both]
        return times, [peak_megabytes(each, X) for each in both]


def as_commands(X, y, model, pipeline):
    with tempfile.TemporaryDirectory() as folder:
        old, new, saved = (Path(folder, name) for name in ("old.csv", "new.csv", "pipeline"))
        X[:TRAINING_ROWS].assign(label=y[:TRAINING_ROWS]).to_csv(old, index=False)
        X.to_csv(new, index=False, float_format="%.6g")
        saved.write_bytes(pickle.dumps(pipeline))
        flags = "--data", old, "--target", "label", "--model", model, "--new", new
        ours = process("-m", "gdcurve", "predict", *flags)
        return zip(ours, process("-c", SCRIPT, saved, old, new), strict=True)


def table():
    yield ["Rows", "Model", "Seconds", "Pipeline's", "MB", "Pipeline's", "The rows'"]
    for name, X, y, model, pipeline in cases(ROWS):
        ways = {name: from_python}
        if name == "frame":
            ways["frame, by the command"] = as_commands
        for label, measure in ways.items():
            times, sizes = measure(X, y, model, pipeline)
            megabytes = (f"{size:.0f}" for size in (*sizes, own_bytes(X) / 1e6))
            yield [label, model, *(f"{each:.2f}" for each in times), *megabytes]
