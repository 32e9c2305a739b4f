"""The forest and the best default model, beside CatBoost and scikit-learn's trees.

    python benchmarks/forest.py CORPUS_FOLDER [--splits 6] [--cache FOLDER]

All models get the same splits, and are scored on up to 2,000 other rows. The peers are slow, so
they get the first two splits. Speed is the processor time of one thread for fitting and scoring,
so `speed.py` has the comparison of whole curves.
The forest's constants were chosen on every other table, starting with the first.
"""

import argparse
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from corpus import corpus_tables
from measuring import cached
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from gdcurve.models.base import Linear
from gdcurve.models.defaults import LINEAR_MODELS
from gdcurve.models.fitted import for_each_class
from gdcurve.models.registry import build_model
from gdcurve.reading.load import load_dataset
from gdcurve.sampling.batch import Batch
from gdcurve.sampling.columns import Rows
from gdcurve.sampling.features import Features
from gdcurve.sampling.splits import splitter_for
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import metric_for
from gdcurve.settings.protocol import USERS
from gdcurve.settings.run import TableOptions
from gdcurve.table import Table

SIZES = (150, 500, 2500)
LARGEST_SHARE = 0.7  # of a table's rows
SCORED_ROWS, PEERS_SPLITS = 2000, 2
OVERCONFIDENT = 0.05  # the gap between a fit's mean confidence and its accuracy
DEFAULTS, FIXED_SHARE = [*LINEAR_MODELS, "forest"], "forest:linear=0.35"
SCIKIT_LEARN = {
    "random forest": RandomForestClassifier(random_state=0),
    "boosting": HistGradientBoostingClassifier(early_stopping=False),
}
PEERS = [*SCIKIT_LEARN, "CatBoost"]
LOSSES = ["error", "1 - AUC", "log-loss"]


def for_catboost(rows: Rows) -> pd.DataFrame:
    """The numbers as they were given, with their gaps, and then the categories."""
    numbers = np.hstack([rows.columns.values[rows.numbers], rows.sparse().toarray()])
    return pd.DataFrame(numbers).add_prefix("x").join(pd.DataFrame(rows.codes).add_prefix("c"))


def probabilities(model: str, batch: Batch, rows: Rows, seed: int) -> np.ndarray:
    training, labels = batch.split(0), batch.labels[0]
    if model in SCIKIT_LEARN:
        return SCIKIT_LEARN[model].fit(training.features(), labels).predict_proba(rows.features())
    if model == "CatBoost":
        frame = for_catboost(training)
        peer = CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
        peer.fit(frame, labels, cat_features=list(frame.filter(like="c")))
        return peer.predict_proba(for_catboost(rows))
    fit = build_model(model)[1].fit(batch, np.array([seed], np.uint32))
    if isinstance(fit, Linear):
        return softmax(for_each_class(rows.times(fit.weights[0])), axis=1)
    return softmax(next(iter(fit))(rows), axis=1)


def judged(chances: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    right = chances.argmax(axis=1) == labels
    aucs = [roc_auc_score(labels == k, chances[:, k]) for k in np.unique(labels)]
    return {
        "error": 1 - right.mean(),
        "1 - AUC": 1 - np.mean(aucs),
        "log-loss": log_loss(labels, chances, labels=range(chances.shape[1])),
        "off": abs(chances.max(axis=1).mean() - right.mean()) > OVERCONFIDENT,
    }


def trials(table: Table, models: list[str], splits: int) -> list[dict]:
    """Each model's losses and seconds, for each size and split."""
    metric = metric_for("log-loss", len(table.classes))
    source = TableSource(splitter_for(table), Features(table, USERS), metric)
    found = []
    for size, split in product(SIZES, range(splits)):
        m = min(size, int(LARGEST_SHARE * len(table.labels)))
        batch, _ = source.draw(m, 0, range(split, split + 1))
        others = np.setdiff1d(np.arange(len(table.labels)), batch.numbers)
        scored = np.random.default_rng(split).permutation(others)[:SCORED_ROWS]
        rows = Rows(batch.columns, scored, batch.maps[0])
        for model in models:
            started = time.process_time()
            chances = probabilities(model, batch, rows, split)
            trial = {"size": size, "split": split, "model": model}
            trial["seconds"] = time.process_time() - started
            found.append(trial | judged(chances, table.labels[scored]))
    return found


def against_fixed_share(results: pd.DataFrame) -> pd.Series:
    means = results.groupby("model")[[*LOSSES, "off"]].mean()
    seconds = results.groupby(["table", "size", "model"])["seconds"].min().unstack()
    ratios = np.exp(np.log(seconds.div(seconds["forest"], axis=0)).mean())
    figures = {
        "confidence off": means.loc["forest", "off"],
        "with the fixed share": means.loc[FIXED_SHARE, "off"],
        "time over the fixed share's": 1 / ratios[FIXED_SHARE],
        "random forest's time over ours": ratios["random forest"],
    }
    return pd.concat([(means.loc["forest"] - means.loc[FIXED_SHARE])[LOSSES], pd.Series(figures)])


def against_peers(results: pd.DataFrame) -> pd.DataFrame:
    """The best default's losses less each peer's. The best is chosen on the other splits."""
    results, figures = results.set_index(["table", "size", "model"]), {}
    for loss in LOSSES:
        shared, others = (
            part[loss].groupby(level=[0, 1, 2]).mean().unstack()
            for _, part in results.groupby(results["split"] >= PEERS_SPLITS)
        )
        chosen = others[DEFAULTS].idxmin(axis=1)
        best = pd.Series({case: shared.loc[case, model] for case, model in chosen.items()})
        figures[loss] = -shared[PEERS].sub(best.to_numpy(), axis=0).mean()
    return pd.DataFrame(figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--splits", type=int, default=6)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' results")
    arguments = parser.parse_args()
    found = []
    for place, (name, path) in enumerate(corpus_tables(arguments.corpus)):
        table = load_dataset(path, TableOptions(target="target")).table
        with threadpool_limits(1):
            own = trials(table, [*DEFAULTS, FIXED_SHARE], arguments.splits)
            peers = cached(arguments.cache, name, partial(trials, table, PEERS, PEERS_SPLITS))
        half = "held out" if place % 2 else "chosen on"
        found += [trial | {"table": name, "half": half} for trial in own + peers]
    results = pd.DataFrame(found)
    parts = {"all": results} | dict(list(results.groupby("half")))
    parts |= {f"m = {size:,}": part for size, part in results.groupby("size")}
    print("The forest less the one with a fixed share")
    print(
        pd.DataFrame({k: against_fixed_share(part) for k, part in parts.items()})
        .round(4)
        .to_string()
    )
    print("\nThe best default less each peer")
    print(pd.concat({k: against_peers(part) for k, part in parts.items()}).round(4).to_string())


if __name__ == "__main__":
    main()
