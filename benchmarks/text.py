"""The default models on text: beside a tf-idf SVM, and with columns or text that say nothing.

    python benchmarks/text.py CORPUS.csv ... [--tables TABLE.csv ...]

A corpus has the columns `text` and `target`, and a table has `target`. The tables get the first
corpus's texts as an unrelated column. All models see the same splits.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import gdcurve

MODELS = ["naive-bayes", "logistic-l2", "hybrid"]
PEER = {"SVM": make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())}
OPTIONS = {"metric": "error", "seed": 1, "repeats": 5, "groups": "none", "time": "none", "jobs": 1}
TEXT_SIZES, TABLE_SIZES = [300, 1500], [50, 200, 800]
NOISE_COLUMNS = 20


def errors(frame: pd.DataFrame, sizes: list[int], **options: object) -> pd.DataFrame:
    curve = gdcurve.run(frame, "target", sizes=sizes, **OPTIONS, **options).curve
    return curve.pivot(index="m", columns="model", values="error")


def on_corpus(frame: pd.DataFrame) -> pd.DataFrame:
    noise = np.random.default_rng(0).normal(size=(len(frame), NOISE_COLUMNS))
    noisy = frame.join(pd.DataFrame(noise).add_prefix("noise"))
    table = errors(frame, TEXT_SIZES, models=MODELS)[MODELS]
    table["hybrid, with noise"] = errors(noisy, TEXT_SIZES, models="hybrid")["hybrid"]
    return table.join(errors(frame, TEXT_SIZES, models=PEER, features="none"))


def on_table(frame: pd.DataFrame, texts: pd.Series) -> pd.DataFrame:
    noisy = frame.assign(note=texts.sample(len(frame), replace=True, random_state=0).to_numpy())
    runs = {"best, alone": frame, "best, with text": noisy}
    best = {key: errors(run, TABLE_SIZES, models=MODELS).min(axis=1) for key, run in runs.items()}
    return pd.DataFrame(best)


def report(tables: dict[str, pd.DataFrame]) -> None:
    table = pd.concat(tables)
    table.loc[("mean", ""), :] = table.mean()
    print(table.round(3).to_string(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--tables", nargs="+", type=Path, default=[])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", gdcurve.GdcurveWarning)
    report({path.name: on_corpus(pd.read_csv(path)) for path in arguments.corpora})
    if arguments.tables:
        texts = pd.read_csv(arguments.corpora[0])["text"]
        report({path.name: on_table(pd.read_csv(path), texts) for path in arguments.tables})


if __name__ == "__main__":
    main()
