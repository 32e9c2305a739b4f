"""Time gdcurve beside scikit-learn, and print the tables of docs/performance.md.

    python benchmarks/speed.py [SECTION ...] [--table FILE:TARGET ...]

Run it on an otherwise idle machine. Both sides use two cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
import peers
import timing_tables
from sklearn.ensemble import RandomForestClassifier

import gdcurve
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.datasets.user import load_table
from gdcurve.errors import UnavailableError
from gdcurve.models.logistic import Logistic
from gdcurve.models.registry import MODELS
from gdcurve.pipeline import PANEL_MODELS, TABLE_MODELS
from gdcurve.settings.run import TableOptions

ROOT = Path(__file__).parents[1]
FOREST = "sklearn.ensemble.RandomForestClassifier:n_estimators=20"
Rows = Iterator[list[str]]


def timed(call: Callable[[], object]) -> tuple[float, object]:
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def ours(*data, **options) -> tuple[float, dict[int, int]]:
    """Seconds for the Python call, reading and analysis included, and the repeats of each size."""
    seconds, result = timed(lambda: gdcurve.run(*data, **{"jobs": peers.JOBS, **options}))
    return seconds, result.curve.groupby("m")["repeats"].min().to_dict()


def process(*arguments: object, **environment: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a fresh Python process, in an empty folder."""
    # A child's peak starts from its parent's size, so a small go-between does the measuring.
    script = (
        "import resource, subprocess, sys, time; t = time.perf_counter();"
        "subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - t, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-c", script, *map(str, arguments)]
        seconds, peak = subprocess.check_output(
            line, cwd=folder, env=os.environ | environment
        ).split()
    return float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def command(*arguments: object, **environment: str) -> tuple[float, float]:
    return process(
        "-m", "gdcurve", "run", "--quiet", "--jobs", peers.JOBS, *arguments, **environment
    )


def ratio(peer: float, seconds: float) -> str:
    return f"{peer / seconds:.{0 if peer >= 10 * seconds else 1}f}×"


def job(frame, models, repeats, target="y", features="standardize", metric="error") -> peers.Job:
    table = load_table(frame, TableOptions(target=target))
    estimators = [peers.ESTIMATORS.get(name) or RandomForestClassifier(20) for name in models]
    return peers.Job(table, estimators, repeats, features, metric)


def paper(_) -> Rows:
    yield ["Panel", "gdcurve, s", "`learning_curve`, s", "Ratio", "Lean loop, s", "Ratio"]

    def row(name: str, seconds: float, full: float, lean: float) -> list[str]:
        return [
            name,
            f"{seconds:.2f}",
            f"{full:.0f}",
            ratio(full, seconds),
            f"{lean:.0f}",
            ratio(lean, seconds),
        ]

    times = []
    for name in PANELS:
        try:
            table = load_panel(name)
        except UnavailableError:
            continue
        seconds, repeats = ours(name, sizes="paper", repeats=1000)
        work = peers.Job(table, [peers.ESTIMATORS[model] for model in PANEL_MODELS], repeats)
        times.append((seconds, peers.learning_curve_seconds(work), peers.lean_loop_seconds(work)))
        yield row(name, *times[-1])
    seconds, full, lean = map(sum, zip(*times, strict=True))
    yield row(f"**All {len(times)}, from Python**", seconds, full, lean)
    seconds, peak = command("--config", ROOT / "configs" / "figure1.toml")
    yield row(f"**The command, with its files and plots** ({peak:.0f} MB)", seconds, full, lean)


def tables(arguments) -> Rows:
    yield ["Table", "Sizes", "gdcurve, s", "× `learning_curve`", "× lean loop", "Both, no sampler"]
    for name, make in timing_tables.SHAPES.items():
        frame = make(arguments.seed)
        sizes = list(ours(frame, "y", models="nearest-centroid", repeats=1)[1])
        for part in [m for m in sizes if m <= 1000], [m for m in sizes if m > 1000]:
            if part:
                seconds, repeats = ours(frame, "y", sizes=part)
                work = job(frame, TABLE_MODELS, repeats)
                times = peers.learning_curve_seconds(work), peers.lean_loop_seconds(work)
                bare = without_sampler(frame, part, seconds) if part[0] <= 1000 else seconds
                both = ", ".join(ratio(peer, bare) for peer in times)
                span = f"{part[0]:,} to {part[-1]:,}"
                yield [name, span, f"{seconds:.1f}", *(ratio(t, seconds) for t in times), both]


def without_sampler(frame, sizes: list[int], seconds: float) -> float:
    """The time at no turns, from those at one turn and at the usual number."""
    one_turn = [model.replace("logistic", "logistic:turns=1") for model in PANEL_MODELS]
    short, _ = ours(frame, "y", sizes=sizes, models=[*one_turn, "logistic-l2"])
    return short - (seconds - short) / (Logistic().turns - 1)


def files(arguments) -> Rows:
    yield ["File", "Python, s", "Command, s", "`learning_curve`, s", "Ratios", "× lean loop"]
    for given in arguments.table or [f"{ROOT / 'data' / 'example.csv'}:Churn"]:
        name, _, target = given.rpartition(":")
        path = Path(name).resolve()
        seconds, repeats = ours(path, target)
        whole, _ = command("--data", path, "--target", target)
        work = job(path, TABLE_MODELS, repeats, target)
        full, lean = peers.learning_curve_seconds(work), peers.lean_loop_seconds(work)
        both = f"{ratio(full, seconds)}, {ratio(full, whole)}"
        yield [
            path.name,
            f"{seconds:.1f}",
            f"{whole:.1f}",
            f"{full:.0f}",
            both,
            ratio(lean, seconds),
        ]


def models(arguments) -> Rows:
    yield ["Model", "Splits", "ms a split", "× `learning_curve`"]
    frame = timing_tables.mixed(arguments.seed)
    for name in *MODELS, FOREST:
        sizes = [10, 20, 40] if name == "zero-one" else [30, 100, 300, 1000]
        chosen = {"models": name, "features": "discretize" if name == "bayes-net" else None}
        ours(frame, "y", sizes=sizes[:1], repeats=2, **chosen)  # the peer's workers are warm too
        seconds, repeats = ours(frame, "y", sizes=sizes, **chosen)
        has_peer = name in peers.ESTIMATORS or name == FOREST
        # A call for each size gives the peer the same test sets: all the remaining rows.
        calls = [job(frame, [name], {m: count}) for m, count in repeats.items() if has_peer]
        full = sum(map(peers.learning_curve_seconds, calls))
        splits = sum(repeats.values())
        speed = ratio(full, seconds) if full else "no peer"
        yield [f"`{name}`", f"{splits:,}", f"{1000 * seconds / splits:.2f}", speed]


def options(arguments) -> Rows:
    yield ["Option", "gdcurve, s", "× `learning_curve`"]
    frame, sizes = timing_tables.mixed(arguments.seed), [10, 30, 100, 300, 1000]
    choices = [("metric", metric) for metric in peers.SCORING]
    for key, value in *choices, ("features", "rescale"), ("features", "discretize"):
        seconds, repeats = ours(frame, "y", sizes=sizes, **{key: value})
        full = peers.learning_curve_seconds(job(frame, TABLE_MODELS, repeats, **{key: value}))
        yield [f"`--{key} {value}`", f"{seconds:.1f}", ratio(full, seconds)]
    costs = pd.DataFrame([[0, 1], [5, 0]])
    yield ["`--costs`", f"{ours(frame, 'y', sizes=sizes, costs=costs)[0]:.1f}", "no peer"]


def scale(arguments) -> Rows:
    yield ["Command", "Seconds", "Peak MB"]
    frame = timing_tables.tall(arguments.seed)
    with tempfile.TemporaryDirectory() as folder:
        runs = {"`--dataset adult`": ["--dataset", "adult"]}
        for repeats in 1000, 10_000:
            flags = f"--dataset sonar --sizes paper --repeats {repeats}"
            runs[f"`{flags}`"] = flags.split()
        for rows in 100_000, 1_000_000:
            path = Path(folder, f"{rows}.csv")
            frame[:rows].to_csv(path, index=False, float_format="%.6g")
            runs[f"a CSV of {rows:,} × 20, all defaults"] = ["--data", path, "--target", "y"]
        for name, flags in runs.items():
            seconds, peak = command(*flags)
            yield [name, f"{seconds:.1f}", f"{peak:.0f}"]


def overheads(_) -> Rows:
    yield ["What", "Seconds", "Against", "Seconds", "Ratio"]

    def row(name: str, seconds: float, other: str, theirs: float) -> list[str]:
        return [name, f"{seconds:.3g}", other, f"{theirs:.3g}", f"{seconds / theirs:.2f}"]

    names = [name for name in PANELS if PANELS[name].source.snapshot]
    one, two = (ours(names, sizes="paper", jobs=jobs)[0] for jobs in (1, 2))
    yield row("the paper's grid, one worker", one, "two workers", two)
    calls = ("-c", "from gdcurve.cli import main; main()", "--help"), ("-c", "import click")
    helping, bare = (min(process(*call)[0] for _ in range(10)) for call in calls)
    yield row("`gdcurve --help`", helping, '`python -c "import click"`', bare)
    with tempfile.TemporaryDirectory() as empty:
        tiny = "--dataset", "lenses", "--repeats", 10
        cold, warm = (command(*tiny, NUMBA_CACHE_DIR=empty)[0] for _ in range(2))
    yield row("a tiny first run, which compiles", cold, "the same again", warm)


SECTIONS = {f.__name__: f for f in (paper, files, tables, models, options, scale, overheads)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--table", action="append", metavar="FILE:TARGET", help="for `files`")
    parser.add_argument("--seed", type=int, default=1, help="of the synthetic tables")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"unknown section {unknown.pop()}; choose from {', '.join(SECTIONS)}")
    for warm_up in {"metric": "auc"}, {"features": "discretize"}:
        ours(timing_tables.mixed(0), "y", repeats=2, **warm_up)
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}\n")
        for index, cells in enumerate(SECTIONS[name](arguments)):
            print(f"| {' | '.join(cells)} |", flush=True)
            if index == 0:
                print("|---" + "|--:" * (len(cells) - 1) + "|")


if __name__ == "__main__":
    main()
