"""Interrupted, killed, crowded and distributed runs."""

import errno
import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from click.testing import CliRunner
from distributed import Client

import gdcurve
from gdcurve.cli import main
from gdcurve.engine import checkpoint
from gdcurve.engine.experiment import Experiment

LONG = ["--dataset", "liver", "--sizes", "4,8,12,16", "--repeats", "1500"]
WITH_PROCESSES = ["--dataset", "liver", "--sizes", "4,5,6,7,8,9,10,11", "--repeats", "100"]
WITH_PROCESSES += ["--models", "logistic,sklearn.tree.DecisionTreeClassifier", "--jobs", "2"]
# The command, saving after every unit and pausing there, so that a signal finds it in mid-run.
SLOWED = """
import time
from gdcurve import cli
from gdcurve.engine import checkpoint
write = checkpoint.Checkpoint.write
checkpoint.Checkpoint.write = lambda s, t, force: (write(s, t, force=True), time.sleep(0.2))
cli.main()
"""


def start(*arguments, slowed=False):
    program = ["-c", SLOWED] if slowed else ["-m", "gdcurve"]
    command = [sys.executable, *program, "run", *map(str, arguments)]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, start_new_session=True, **pipes)


def finish(process, status=0):
    _, errors = process.communicate(timeout=240)
    assert process.returncode == status, errors
    assert "Traceback" not in errors and "Warning" not in errors
    return errors


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def checkpoints(out):
    return list(Path(out).glob(".gdcurve/checkpoint-*"))


def tables(out, name="liver"):
    return {
        p.name: p.read_bytes() for p in (out / name).iterdir() if p.suffix not in (".png", ".pdf")
    }


def run_whole(arguments, out, *, resuming=False):
    """In this process, with one worker."""
    done = CliRunner().invoke(main, ["run", *arguments, "--jobs", "1", "--out", str(out)])
    assert done.exit_code == 0 and ("resuming" in done.stderr) == resuming, done.output
    return tables(out)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return run_whole(LONG, tmp_path_factory.mktemp("unbroken"))


@pytest.fixture(scope="module")
def unbroken_with_processes(tmp_path_factory):
    return run_whole(WITH_PROCESSES, tmp_path_factory.mktemp("unbroken"))


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_leaves_earlier_results_and_resumes(tmp_path, unbroken, sent, status):
    gdcurve.run("liver", sizes=[5], repeats=5, out=tmp_path)
    earlier = tables(tmp_path)
    process = start(*LONG, "--out", tmp_path, slowed=True)
    wait_for(lambda: checkpoints(tmp_path))
    os.killpg(process.pid, sent)
    finish(process, status)
    assert tables(tmp_path) == earlier
    assert run_whole(LONG, tmp_path, resuming=True) == unbroken
    assert not checkpoints(tmp_path)


def test_a_run_on_processes_resumes_after_a_dead_worker_and_after_ctrl_c(
    tmp_path, unbroken_with_processes
):
    process = start(*WITH_PROCESSES, "--out", tmp_path / "broken", slowed=True)
    wait_for(lambda: checkpoints(tmp_path / "broken"))
    children = psutil.Process(process.pid).children()
    next(child for child in children if "LokyProcess" in " ".join(child.cmdline())).kill()
    assert "worker process died" in finish(process, 1)
    [saved] = checkpoints(tmp_path / "broken")
    before = saved.read_bytes()
    process = start(*WITH_PROCESSES, "--out", tmp_path / "broken", slowed=True)
    wait_for(lambda: saved.read_bytes() != before)
    os.killpg(process.pid, signal.SIGINT)
    finish(process, 130)
    assert run_whole(WITH_PROCESSES, tmp_path / "broken", resuming=True) == unbroken_with_processes


@pytest.fixture
def units_run(monkeypatch):
    seen, run = [], Experiment.run
    monkeypatch.setattr(Experiment, "run", lambda self, unit: seen.append(unit) or run(self, unit))
    return seen


def run_on_a_full_disk(monkeypatch, *arguments, **options):
    def no_space(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(gdcurve.GdcurveError, match="No space"):
        patch.setattr("os.fsync", no_space)
        gdcurve.run(*arguments, **options)


def test_a_full_disk_loses_neither_old_results_nor_new_work(tmp_path, monkeypatch, units_run):
    gdcurve.run("liver", sizes=[5], repeats=5, out=tmp_path)
    earlier = tables(tmp_path)
    run_on_a_full_disk(monkeypatch, "liver", sizes=[9], repeats=5, out=tmp_path)
    assert tables(tmp_path) == earlier
    units_run.clear()
    resumed = gdcurve.run("liver", sizes=[9], repeats=5, out=tmp_path)
    assert not units_run
    pd.testing.assert_frame_equal(resumed.curve, gdcurve.run("liver", sizes=[9], repeats=5).curve)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"features": "rescale"},
        {"metric": "auc"},
        {"models": "logistic-l2:C=2"},
        {"repeats": 6},
        {"target": [0, 1, 1, 0] * 5},
        {"data": [[i % 7, i % 3 + (i == 9)] for i in range(20)]},
        "damage",
        "source",
    ],
)
def test_a_checkpoint_is_not_reused_after_a_change(tmp_path, monkeypatch, units_run, change):
    options = {"data": [[i % 7, i % 3] for i in range(20)], "target": [0, 1] * 10, "out": tmp_path}
    options |= {"models": "logistic-l2", "sizes": [9], "repeats": 5}
    run_on_a_full_disk(monkeypatch, **options)
    [path] = checkpoints(tmp_path)
    assert checkpoint.Checkpoint(path).read()["done"] == 1
    if change == "source":
        monkeypatch.setattr(checkpoint, "SOURCE", "after a pull")
    if change == "damage":
        path.write_bytes(path.read_bytes()[:200])
    units_run.clear()
    gdcurve.run(**options | ({} if isinstance(change, str) else change))
    assert units_run


def test_the_checkpoint_knows_every_file_of_the_source(tmp_path):
    shutil.copytree(Path(gdcurve.__file__).parent, tmp_path / "gdcurve")
    with (tmp_path / "gdcurve/models/algebra/statistics.py").open("a") as file:
        file.write("# changed")
    copy = runpy.run_path(str(tmp_path / "gdcurve/engine/checkpoint.py"))
    assert copy["SOURCE"] != checkpoint.SOURCE == runpy.run_path(checkpoint.__file__)["SOURCE"]


def test_a_checkpoint_with_any_byte_damaged_is_whole_or_unread(tmp_path):
    stored = checkpoint.Checkpoint(tmp_path / "private" / "checkpoint.npz")
    stored.path.parent.mkdir()
    stored.write({"done": np.array(3), "errors": np.arange(5.0)}, force=True)
    whole = stored.path.read_bytes()
    for place in range(0, len(whole), 3):
        stored.path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        if (totals := stored.read()) is not None:
            assert {k: v.tolist() for k, v in totals.items()} == {"done": 3, "errors": [*range(5)]}


CLASSIFIER = """
from sklearn.base import BaseEstimator, ClassifierMixin
class Own(ClassifierMixin, BaseEstimator):
    def fit(self, X, y): return self
    def predict(self, X): return [{}] * len(X)
"""


def test_a_checkpoint_is_not_reused_once_the_classifiers_code_is_mended(tmp_path, monkeypatch):
    def own(answer):
        (tmp_path / "mended.py").write_text(CLASSIFIER.format(answer))
        sys.modules.pop("mended", None)
        return {"models": [import_module("mended").Own()], "sizes": [9], "repeats": 3, "jobs": 1}

    monkeypatch.syspath_prepend(tmp_path)
    run_on_a_full_disk(monkeypatch, "pima", **own("0"), out=tmp_path / "out")
    resumed = gdcurve.run("pima", **own("0 + 1"), out=tmp_path / "out")
    assert resumed.curve.equals(gdcurve.run("pima", **own("0 + 1")).curve)


# One fit that stays in compiled code for minutes, and never looks for a signal.
STUCK = """
import hashlib, pathlib
from gdcurve import cli
from gdcurve.engine.experiment import Experiment
def run(self, unit):
    pathlib.Path("fitting").touch()
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
Experiment.run = run
cli.main()
"""


@pytest.mark.parametrize("more", ["--jobs 1", "--jobs 2 --models knn"])
def test_ctrl_c_stops_a_run_inside_one_long_fit(tmp_path, more):
    command = [sys.executable, "-c", STUCK, "run", "--dataset", "liver", *more.split()]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        try:
            wait_for((tmp_path / "fitting").exists)
            children = psutil.Process(process.pid).children()
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=2) == 130
        finally:
            process.kill()
    wait_for(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))


def test_two_runs_into_one_folder_do_not_mix(tmp_path):
    common = ["--dataset", "liver", "--sizes", "5,9", "--out", tmp_path]
    for process in [start(*common, "--repeats", repeats, "--jobs", 1) for repeats in (5, 7)]:
        finish(process)
    found = set()
    for result in map(gdcurve.load, (tmp_path, *tmp_path.glob(".history/*/liver"))):
        repeats = result.datasets[0].record["settings"]["repeats"]
        assert set(result.curve["repeats"]) == {repeats} and len(result.splits) == 4 * repeats
        found.add(repeats)
    assert found == {5, 7}


def test_a_cluster_that_loses_a_worker_gives_the_local_bytes(tmp_path, unbroken_with_processes):
    def dask(module, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.{module}", "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command += ["--scheduler-file", str(tmp_path / "scheduler.json"), *arguments]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        dask("dask_scheduler", "--port", "0")
        for name in "doomed", "spared":
            dask("dask_worker", "--nthreads", "1", "--no-nanny", "--name", name)
        client = stack.enter_context(
            Client(scheduler_file=tmp_path / "scheduler.json", timeout=120)
        )
        client.wait_for_workers(2, timeout=120)
        doomed = next(iter(client.run(os.getpid).items()))
        address = client.scheduler.address
        process = start(*WITH_PROCESSES, "--scheduler", address, "--out", tmp_path / "far")
        wait_for(lambda: client.processing().get(doomed[0]))
        os.kill(doomed[1], signal.SIGKILL)
        finish(process)
    assert tables(tmp_path / "far") == unbroken_with_processes


def test_the_first_run_announces_its_compile_and_gives_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    script = (
        "import gdcurve, gdcurve.progress as p;"
        "p.Progress.compiling = lambda _: print('compiling');"
        "X = [[i * i % 17, i % 5] for i in range(60)];"
        "r = gdcurve.run(X, [0, 1, 2] * 20, sizes=[4, 40], repeats=9, metric='log-loss');"
        "print(r.splits['error'].tolist())"
    )
    command = [sys.executable, "-c", script]
    first, second = (subprocess.check_output(command, text=True).splitlines() for _ in range(2))
    assert first[0] == "compiling"
    assert first[-1:] == second
