"""Time one run of gdcurve, from Python or as a command, and the peer's run of the same curves."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import peers

import gdcurve
from gdcurve.dependence.split import settle_split
from gdcurve.reading.load import load_dataset
from gdcurve.settings.run import TableOptions


def timed(call: Callable[[], object]) -> tuple[float, object]:
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def ours(*data, **options) -> tuple[float, pd.DataFrame]:
    """Seconds for the Python call, reading and analysis included, and its curve."""
    return timed(lambda: gdcurve.run(*data, **{"metric": "error"} | options).curve)


def command(*arguments: object, **environment: str) -> tuple[float, float]:
    """Seconds and peak megabytes of `gdcurve run`, in an empty folder."""
    defaults = "--quiet", "--out", "out", "--metric", "error"
    return process("-m", "gdcurve", "run", *defaults, *arguments, **environment)


def process(*arguments: object, **environment: str) -> tuple[float, float]:
    """The same for Python with any arguments."""
    # A child's peak starts from its parent's size, so a small go-between does the measuring.
    script = (
        "import resource, subprocess, sys, time; t = time.perf_counter();"
        "subprocess.run([sys.executable, *sys.argv[1:]], check=True, capture_output=True);"
        "print(time.perf_counter() - t, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-c", script, *map(str, arguments)]
        output = subprocess.check_output(line, cwd=folder, env=os.environ | environment)
    seconds, peak = output.split()
    return float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def flags(**options: object) -> list[str]:
    listed = {k: ",".join(map(str, v)) if isinstance(v, list) else v for k, v in options.items()}
    return [f"--{key}={value}" for key, value in listed.items() if value is not None]


def ratio(times: float) -> str:
    return f"{times:.{0 if times >= 10 else 1}f}×"


def table_of(data: object, target: str | None = "y", **options: object):
    return settle_split(load_dataset(data, TableOptions(target=target, **options))).dataset.table


def peer(table, curve: pd.DataFrame, metric: str = "error", **options: bool) -> float:
    return peers.seconds_for(
        curve, table.labels, partial(peers.problem_of, table, **options), metric
    )


def both_ways(path: Path, target: str, theirs: Callable, **options: object) -> list[str]:
    """Seconds and ratios, from Python and as a command. `theirs` times the peer for a curve."""
    seconds, curve = ours(path, target, **options)
    whole, _ = command("--data", path, *flags(target=target, **options))
    peers_seconds = theirs(curve)
    return [cell for own in (seconds, whole) for cell in (f"{own:.1f}", ratio(peers_seconds / own))]
