"""The library leaves its host's process as it found it."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_info, threadpool_limits

import gdcurve
from gdcurve.engine.workers import Workers, as_a_guest

EXAMPLE = Path(__file__).parents[2] / "data" / "example.csv"


def thread_counts():
    return {library["filepath"]: library["num_threads"] for library in threadpool_info()}


def state():
    legacy = np.random.get_state()  # noqa: NPY002
    return list(warnings.filters), thread_counts(), legacy[1].tobytes(), legacy[2:]


@pytest.fixture(autouse=True)
def two_threads_that_any_thread_may_change():
    with ThreadPoolExecutor(1) as pool:
        limit = pool.submit(threadpool_limits, 2).result()
    yield
    with limit:
        pass


def test_calls_from_several_threads_give_the_same_curves_and_leave_nothing_behind():
    def run(seed):
        models = ["logistic", "knn", DecisionTreeClassifier(splitter="random")]
        options = {"models": models, "sizes": [8, 30], "repeats": 6, "seed": seed, "jobs": 1}
        return gdcurve.run(EXAMPLE, "Churn", **options).curve

    alone = [run(seed) for seed in range(4)]
    before = state()
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(run, range(4)))
        assert state() == before
    assert all(ours.equals(theirs) for ours, theirs in zip(alone, together, strict=True))


def test_the_thread_limit_lasts_until_the_last_run_ends():
    entered, may_end = Event(), Event()

    def longer():
        with as_a_guest():
            entered.set()
            may_end.wait(60)
            return Workers().call(thread_counts)

    with ThreadPoolExecutor(1) as pool:
        before = thread_counts()
        with as_a_guest():
            inside = pool.submit(longer)
            entered.wait(60)
        may_end.set()
        assert set(inside.result().values()) == {1}
        assert thread_counts() == before and 2 in before.values()


FORKING = """
import os, signal, gdcurve
print("once", flush=True)
def errors(jobs):
    options = dict(models="knn", sizes=[20, 300], repeats=2, jobs=jobs)
    return gdcurve.run("optdigits-0-1", **options).curve["error"].tolist()
expected = errors(1)
assert errors(2) == expected
if not (child := os.fork()):
    signal.alarm(100)
    os._exit(errors(1) != expected or errors(2) != expected)
assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_script_needs_no_main_guard_and_its_forked_child_can_run(tmp_path):
    (script := tmp_path / "script.py").write_text(FORKING)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stdout, done.stderr) == (0, "once\n", "")
