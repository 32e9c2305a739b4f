"""Time gdcurve beside its peers, and print the tables of docs/performance.md.

    python benchmarks/speed.py [SECTION ...] [--corpus FOLDER] [--table FILE:TARGET ...]

Run it on an otherwise idle machine. Both sides use two cores.
"""

import argparse
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import predict
import timing_tables
from corpus import corpus_tables
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from stopwatch import both_ways, command, flags, ours, peer, ratio, table_of, timed
from threadpoolctl import threadpool_limits

import gdcurve
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.errors import UnavailableError
from gdcurve.models.logistic import LogisticL2
from gdcurve.reading.columns.text import WORD
from gdcurve.sampling.features import Features
from gdcurve.sampling.splits import splitter_for
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import metric_for
from gdcurve.settings.protocol import USERS

ROOT = Path(__file__).parents[1]
PAIR = ["naive-bayes", "logistic-l2"]
DEFAULTS = [*PAIR, "hybrid", "forest"]
SMALL, LARGE = [30, 60, 120, 250, 450], [700, 950, 1500, 2500]
# The solver was tuned on these, and on no other table of the corpus.
TUNED = "abalone beps cells contraceptive diamonds fishing hiva income-survey kc1 kr-vs-k letter"
TUNED += " mushroom nass-cds satimage splice sylva telco-churn titanic vote-2016"
Rows = Iterator[list[str]]


def paper(_) -> Rows:
    yield ["What", "Seconds", "Peer", "Seconds", "Ratio"]

    def row(name: str, seconds: float, other: str, theirs: float) -> list[str]:
        return [name, f"{seconds:.3g}", other, f"{theirs:.4g}", ratio(theirs / seconds)]

    times = {}
    for name in PANELS:
        try:
            seconds, curve = ours(name, sizes="paper", repeats=1000)
        except UnavailableError:
            continue
        times[name] = seconds, peer(load_panel(name).table, curve, per_split=False)
    seconds, theirs = map(sum, zip(*times.values(), strict=True))
    worst = min(times, key=lambda name: times[name][1] / times[name][0])
    yield row(f"{len(times)} panels, from Python", seconds, "`learning_curve`", theirs)
    yield row(f"{worst}, which gains least", times[worst][0], "`learning_curve`", times[worst][1])
    grid = "--config", ROOT / "configs" / "figure1.toml"
    seconds, tiny = command(*grid)[0], ("--dataset", "lenses", "--repeats", 10)
    yield row("The command, with its plots and reports", seconds, "`learning_curve`", theirs)
    yield ["`--dataset adult`", f"{command('--dataset', 'adult')[0]:.3g}", "", "", ""]
    yield ["A tiny run", f"{min(command(*tiny)[0] for _ in range(5)):.3g}", "", "", ""]
    with tempfile.TemporaryDirectory() as cache:
        first, _ = command(*tiny, NUMBA_CACHE_DIR=cache)
    yield ["The same, the first time", f"{first:.3g}", "", "", ""]


def corpus(arguments) -> Rows:
    ranges = {"m = 30 to 450": (PAIR, SMALL), "m = 700 to 2,500": (PAIR, LARGE)}
    ranges["`hybrid`, m = 450"] = ["hybrid"], SMALL[-1:]
    # The hybrid's peer needs a few rows of each class for its folds.
    ranges["`hybrid`, m = 450 to 2,500"] = ["hybrid"], SMALL[-1:] + LARGE
    ranges["`forest`, m = 30 to 2,500"] = ["forest"], SMALL + LARGE
    found = {}
    for name, path in corpus_tables(arguments.corpus):
        frame, found[name] = pd.read_csv(path), {}
        table = table_of(frame, "target")
        for label, (models, sizes) in ranges.items():
            possible = [m for m in sizes if m <= 0.9 * len(frame)]
            seconds, curve = ours(frame, "target", models=models, sizes=possible)
            found[name][label] = peer(table, curve) / seconds
        print(name, *map(ratio, found[name].values()), file=sys.stderr)
    ratios = pd.DataFrame(found).T
    tuned = ratios.index.isin(TUNED.split())
    yield ["Tables", *ranges]
    for label, part in ("not tuned on", ratios[~tuned]), ("tuned on", ratios[tuned]), ("", ratios):
        yield [f"{len(part)} {label or 'in all'}", *map(ratio, np.exp(np.log(part).mean()))]
    slowest = [name for label in ranges for name in ratios[label].nsmallest(3).index]
    for name in dict.fromkeys(slowest):
        yield [name, *map(ratio, ratios.loc[name])]


def jax(arguments) -> Rows:
    """Fits alone, on one thread."""
    yield ["200 × 10", "µs a fit", "Objective, above the lower of the two"]
    table = table_of(timing_tables.tall(arguments.seed)[:5000].iloc[:, -11:])
    source = TableSource(splitter_for(table), Features(table, USERS), metric_for("error", 2))
    batch, _ = source.draw(200, 0, range(1024))
    design, penalties = batch.design(), np.r_[np.ones(10), 0]
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})  # JAX takes a thread for each core that it sees
    fits = {
        "gdcurve": lambda: LogisticL2().fit(batch, np.zeros(1, int)).weights[:, 0],
        "JAX": peers.jax_newton(design, batch.labels, penalties),
    }
    objectives, seconds = {}, {}
    with threadpool_limits(1):
        for name, fit in fits.items():
            weights, seconds[name] = fit(), min(timed(fit)[0] for _ in range(5))
            margins = (2 * batch.labels - 1) * np.einsum("bij,bj->bi", design, weights)
            objectives[name] = np.logaddexp(0, -margins).sum(1) + weights**2 @ penalties / 2
    os.sched_setaffinity(0, cores)
    for name in fits:
        above = np.mean(objectives[name] - np.minimum(*objectives.values()))
        yield [name, f"{1e6 * seconds[name] / len(batch):.0f}", f"{above:.0e}"]


def text(arguments) -> Rows:
    yield ["subjectivity, from", "Python, s", "Ratio", "Command, s", "Ratio"]
    frame = pd.read_csv(ROOT / "gdcurve/datasets/builtin/snapshots/subjectivity.csv.gz")
    table, words = table_of(frame, "label"), CountVectorizer(token_pattern=WORD, binary=True)
    noise = np.random.default_rng(arguments.seed).normal(size=(len(frame), 5))
    wider = frame.join(pd.DataFrame(noise).add_prefix("x"))
    beside = make_column_transformer((words, "text"), remainder=MinMaxScaler(clip=True))

    def peer_after(first_step: object, rows: object) -> Callable:
        def problem(model: str) -> peers.Problem:
            return make_pipeline(first_step, peers.problem_of(table, model)[0]), rows

        return lambda curve: peers.seconds_for(curve, table.labels, problem)

    with tempfile.TemporaryDirectory() as folder:
        csv, svm = Path(folder, "t.csv"), Path(folder, "t.svm")
        frame.to_csv(csv, index=False)
        theirs = peer_after(words, frame["text"].tolist())
        yield ["its sentences", *both_ways(csv, "label", theirs, models=PAIR)]
        wider.to_csv(csv, index=False)
        theirs = peer_after(beside, wider.drop(columns="label"))
        yield ["those and five numbers", *both_ways(csv, "label", theirs, models=PAIR)]
        dump_svmlight_file(csr_matrix(table.sparse), table.labels, str(svm))
        yield ["a libsvm file", *both_ways(svm, None, partial(peer, table), models=PAIR)]


def embeddings(arguments) -> Rows:
    times = ["Python, s", "Ratio", "Command, s", "Ratio"]
    yield ["`logistic-l2` on", *times, "To the converged peer", "Error", "The peer's"]
    tables = {
        "10,000 × 512, 100 classes": timing_tables.embeddings(arguments.seed),
        "6,000 × 600, 80 classes": timing_tables.eighty_classes(arguments.seed),
    }
    for name, _, target in (given.rpartition(":") for given in arguments.table):
        table = table_of(Path(name), target or None)
        tables[Path(name).name] = table.numeric, table.labels
    for name, (X, y) in tables.items():
        sizes = [int(share * len(y)) for share in (0.03, 0.1, 0.3, 0.9)]
        settings = {"models": "logistic-l2", "sizes": sizes, "repeats": 10}
        table = table_of(pd.DataFrame(X).assign(y=y))
        with tempfile.TemporaryDirectory() as folder:
            np.savez(path := Path(folder, "t.npz"), X=X, y=y)
            cells = both_ways(path, None, partial(peer, table), **settings)
        # By default the peer stops far from the same fit.
        estimator, rows = peers.problem_of(table, "logistic-l2")
        converged = {"logisticregression__max_iter": 1000, "logisticregression__tol": 1e-5}
        problem = clone(estimator).set_params(**converged), rows
        seconds, curve = ours(X, y, **settings)
        theirs = peers.seconds_for(curve, y, lambda _, problem=problem: problem)
        scores = peers.test_scores(problem, y, sizes[-1:], 4, "error")
        errors = f"{curve['error'].iloc[-1]:.3f}", f"{1 - scores.mean():.3f}"
        yield [name, *cells, ratio(theirs / seconds), *errors]


def options(arguments) -> Rows:
    yield ["Option", "Python, s", "Ratio", "Command, s", "Ratio", "With `--jobs 1`, s"]
    frame = timing_tables.mixed(arguments.seed)
    table, usual = table_of(frame), {"models": PAIR, "sizes": [30, 100, 300, 1000]}
    row = np.arange(len(frame))
    added = {"site": row // 10, "wave": row % 2, "centre": row % 3, "day": row // 3}
    choices = [("metric", metric) for metric in peers.SCORING]
    choices += [("groups", groups) for groups in ("site", "site,wave", "centre")]
    choices += [("time", "day"), ("time", "file-order")]
    choices += [("features", "discretize"), ("forecast", 10_000)]
    choices += [("models", name) for name in peers.ESTIMATORS if name not in PAIR]
    choices += [("models", "hybrid,hybrid:drop=(x0,x1)"), ("models", ",".join(DEFAULTS))]
    with tempfile.TemporaryDirectory() as folder:
        for key, value in choices:
            needed = {name: added[name] for name in str(value).split(",") if name in added}
            frame.assign(**needed).to_csv(path := Path(folder, "t.csv"), index=False)
            settings = usual | {key: value}
            ours(path, "y", **settings, repeats=2, jobs=peers.JOBS)  # starts our workers too
            theirs = partial(peer, table, metric=settings.get("metric", "error"))
            cells, alone = both_ways(path, "y", theirs, **settings), ""
            if key == "models":
                seconds, _ = command("--data", path, *flags(target="y", jobs=1, **settings))
                alone = f"{seconds:.1f}"
            yield [f"`--{key} {value}`", *cells, alone]
        numbers = frame.select_dtypes(float)
        in_vectors = frame.drop(columns=numbers.columns).assign(v=numbers.to_numpy().tolist())
        for name, saved in (
            ("JSON Lines", frame),
            ("JSON Lines with vectors", in_vectors),
        ):
            saved.to_json(path := Path(folder, "t.jsonl"), orient="records", lines=True)
            yield [name, *both_ways(path, "y", partial(peer, table), **usual), ""]


def scale(arguments) -> Rows:
    yield ["The command, with defaults, on", "Seconds", "Peak MB"]
    seed = arguments.seed
    wide, classes = timing_tables.wide(seed), timing_tables.ten_classes(seed)
    one_split = flags(models="logistic", sizes=4500, repeats=1)
    runs = {
        "10,000 sentences": (None, ["--dataset", "subjectivity"]),
        "100,000 texts of 100 words": (timing_tables.documents(seed), []),
        "10,000 × 512, 100 classes": (timing_tables.embeddings(seed), []),
        "2,000 × 25,000": ((wide.drop(columns="y").to_numpy("float32"), wide["y"]), []),
        "1,000,000 × 20": (timing_tables.tall(seed), []),
        "5,000 × 512, 10 classes: one split of `logistic` at m = 4,500": (classes, one_split),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (data, more) in runs.items():
            if isinstance(data, tuple):
                np.savez(path := Path(folder, "t.npz"), X=data[0], y=data[1])
                more = ["--data", path]
            elif data is not None:
                data.to_csv(path := Path(folder, "t.csv"), index=False, float_format="%.6g")
                more = ["--data", path, "--target", "y", *more]
            seconds, peak = command(*more)
            yield [name, f"{seconds:.1f}", f"{peak:.0f}"]


SECTIONS = {f.__name__: f for f in (paper, corpus, text, embeddings, options, scale, jax)}
SECTIONS["predict"] = lambda _: predict.table()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--corpus", type=Path, default=ROOT / ".corpus", help="built if missing")
    parser.add_argument("--table", action="append", default=[], help="more embeddings")
    parser.add_argument("--seed", type=int, default=1, help="of the synthetic tables")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"unknown section {unknown.pop()}; choose from {', '.join(SECTIONS)}")
    os.environ["LOKY_MAX_CPU_COUNT"] = str(peers.JOBS)  # the cores that a default run sees
    warnings.simplefilter("ignore", gdcurve.GdcurveWarning)
    grouped = timing_tables.mixed(0).assign(site=np.arange(3000) // 10)
    ours(grouped, "y", models=[*PAIR, "logistic", "forest"], groups="site", repeats=2)  # compiles
    ours("lenses", repeats=2)
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}\n")
        for index, cells in enumerate(SECTIONS[name](arguments)):
            print(f"| {' | '.join(cells)} |", flush=True)
            if index == 0:
                print("|---" + "|--:" * (len(cells) - 1) + "|")


if __name__ == "__main__":
    main()
