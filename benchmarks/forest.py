"""The forest and the best default model, beside scikit-learn's random forest and boosting.

    python benchmarks/forest.py CORPUS_FOLDER [--splits 2] [--cache FOLDER]

All models get the same splits, and are scored on up to 2,000 other rows. Speed is the processor
time of one thread for fitting and scoring, so `speed.py` has the comparison of whole curves.
The forest's constants were chosen on every other table, starting with the first.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from corpus import corpus_tables
from measuring import cached
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from threadpoolctl import threadpool_limits

from gdcurve.models.base import Linear
from gdcurve.models.defaults import LINEAR_MODELS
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

SIZES = (300, 2500)
LARGEST_SHARE = 0.7  # of a table's rows
SCORED_ROWS = 2000
FAR_ABOVE = 0.02
FORESTS = ("forest", "forest:linear=0")
PEERS = {
    "random forest": RandomForestClassifier(random_state=0),
    "boosting": HistGradientBoostingClassifier(early_stopping=False),
}


def predictions(model: str, batch: Batch, rows: Rows, seed: int) -> np.ndarray:
    if model in PEERS:
        fitted = PEERS[model].fit(batch.split(0).features(), batch.labels[0])
        return fitted.predict(rows.features())
    fit = build_model(model)[1].fit(batch, np.array([seed], np.uint32))
    scores = rows.times(fit.weights[0]) if isinstance(fit, Linear) else next(iter(fit))(rows)
    return scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(axis=1)


def trials(table: Table, models: list[str], splits: int) -> list[dict]:
    """Each model's error and seconds, for each size and split."""
    metric = metric_for("error", len(table.classes))
    source = TableSource(splitter_for(table), Features(table, USERS), metric)
    found = []
    for size in SIZES:
        m = min(size, int(LARGEST_SHARE * len(table.labels)))
        for split in range(splits):
            batch, _ = source.draw(m, 0, range(split, split + 1))
            others = np.setdiff1d(np.arange(len(table.labels)), batch.numbers)
            scored = np.random.default_rng(split).permutation(others)[:SCORED_ROWS]
            rows = Rows(batch.columns, scored, batch.maps[0])
            for model in models:
                started = time.process_time()
                error = np.mean(predictions(model, batch, rows, split) != table.labels[scored])
                seconds = time.process_time() - started
                found.append({"size": size, "model": model, "error": error, "seconds": seconds})
    return found


def report(title: str, results: pd.DataFrame) -> None:
    by_table = results.groupby(["table", "model"])
    errors, seconds = by_table["error"].mean().unstack(), by_table["seconds"].min().unstack()
    for forest in FORESTS:
        excess = errors[[*LINEAR_MODELS, forest]].min(axis=1) - errors[list(PEERS)].min(axis=1)
        speed = np.exp(np.log(seconds["random forest"] / seconds[forest]).mean())
        print(
            f"| {title} | `{forest}` | {(errors[forest] - errors['random forest']).mean():+.4f} "
            f"| {speed:.0f}× | {excess.mean():+.4f} "
            f"| {', '.join(excess.index[excess > FAR_ABOVE]) or 'none'} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--splits", type=int, default=2)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' results")
    arguments = parser.parse_args()
    found = []
    for place, (name, path) in enumerate(corpus_tables(arguments.corpus)):
        table = load_dataset(path, TableOptions(target="target", groups="none", time="none")).table
        run_peers = partial(trials, table, list(PEERS), arguments.splits)
        with threadpool_limits(1):
            own = trials(table, [*LINEAR_MODELS, *FORESTS], arguments.splits)
            peers = cached(arguments.cache, f"{name}-{arguments.splits}", run_peers)
        half = "held out" if place % 2 else "chosen on"
        found += [trial | {"table": name, "half": half} for trial in own + peers]
    print(
        "| Tables | Forest | Error less the random forest's | Speed "
        f"| Best default less the better peer | Over {FAR_ABOVE} above it |"
    )
    print("|---|---|--:|--:|--:|---|")
    for size, results in pd.DataFrame(found).groupby("size"):
        for half, own_results in results.groupby("half"):
            report(f"{half}, m up to {size:,}", own_results)
        report(f"all, m up to {size:,}", results)


if __name__ == "__main__":
    main()
