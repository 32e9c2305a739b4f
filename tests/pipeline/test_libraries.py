"""scikit-learn's settings, a cluster's nested tasks, Accelerate's threads and numba's cache."""

import os
import subprocess
import sys
from contextlib import nullcontext
from threading import get_ident
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import sklearn
from distributed import LocalCluster
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import gdcurve
from gdcurve.engine import workers
from gdcurve.models.registry import build_model

SMALL = {"sizes": [10, 30], "repeats": 3}


@pytest.fixture(scope="module")
def scheduler():
    """Two workers, since with one joblib would send no nested task to the cluster."""
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def test_models_with_tasks_of_their_own_run_on_a_cluster(scheduler, tmp_path):
    models = "knn,forest:trees=3,sklearn.ensemble.BaggingClassifier:n_jobs=2"
    command = [sys.executable, "-m", "gdcurve", "run", "--dataset", "liver", "--models", models]
    sizes = "10,15,20,25,30,35,40,45"  # enough units that some wait while one is being fitted
    command += ["--sizes", sizes, "--repeats", "3", "--scheduler", scheduler, "--out", tmp_path]
    subprocess.run(command, check=True, capture_output=True, timeout=240)
    local = gdcurve.run("liver", models=models, sizes=sizes, repeats=3, jobs=1).curve["error"]
    assert gdcurve.load(tmp_path).curve["error"].tolist() == pytest.approx(local.tolist())


@pytest.mark.parametrize("where", ["thread", "processes", "cluster"])
def test_the_callers_settings_of_scikit_learn_reach_the_workers(where, request):
    options = {"jobs": 1 if where == "thread" else 2, **SMALL}
    if where == "cluster":
        options["scheduler"] = request.getfixturevalue("scheduler")
    needs_frame = FunctionTransformer(lambda frame: frame.iloc[:, :2])
    options["models"] = [make_pipeline(StandardScaler(), needs_frame, GaussianNB())]
    with sklearn.config_context(transform_output="pandas"):
        assert len(gdcurve.run("liver", **options).curve) == 2
    with pytest.raises(gdcurve.GdcurveError, match="iloc"):  # the workers have not kept them
        gdcurve.run("liver", **options)


def test_a_checkpoint_tells_settings_of_scikit_learn_apart():
    with sklearn.config_context(transform_output="pandas"):
        _, with_frames = build_model(GaussianNB())
    assert repr(with_frames) != repr(build_model(GaussianNB())[1])


def test_raw_gaps_are_refused_by_a_model_that_cannot_take_them():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 2)), columns=["a", "b"])
    frame["y"] = frame["a"] + rng.normal(0, 0.5, 80) > 0
    frame.loc[::5, "b"] = np.nan
    options = {"features": "none", "jobs": 1, **SMALL}
    with pytest.raises(gdcurve.GdcurveError, match="contains NaN"):
        gdcurve.run(frame, "y", models=[GaussianNB()], **options)
    filling = [make_pipeline(SimpleImputer(), GaussianNB()), "svm"]
    result = gdcurve.run(frame, "y", models=filling, **options)
    assert (result.summary["last"] < 0.35).all()
    assert "Missing numbers, left as gaps for your own classifier" in str(result)


def test_the_command_limits_accelerate_before_numpy_starts():
    script = (
        "import atexit, os, sys; from gdcurve.cli import main;"
        "atexit.register(lambda: print(os.environ['VECLIB_MAXIMUM_THREADS']));"
        "assert 'numpy' not in sys.modules; main(['--help'])"
    )
    environment = os.environ | {"VECLIB_MAXIMUM_THREADS": "8"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.split()[-1] == "1"


def test_worker_processes_start_with_accelerate_limited(monkeypatch):
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "8")
    calls = [("VECLIB_MAXIMUM_THREADS",)] * 2
    assert list(workers.Workers(2).map(os.getenv, calls, python_bound=True)) == ["1", "1"]
    assert os.environ["VECLIB_MAXIMUM_THREADS"] == "8"


def test_on_macos_accelerate_is_limited_on_worker_threads_alone(monkeypatch):
    modes = {}
    accelerate = SimpleNamespace(BLASSetThreading=lambda mode: modes.update({get_ident(): mode}))
    monkeypatch.setattr(workers, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(workers, "ctypes", SimpleNamespace(CDLL=lambda _: accelerate))
    assert modes.get(workers.Workers().call(get_ident)) == 1 and get_ident() not in modes
    del accelerate.BLASSetThreading  # as before macOS 15
    assert workers.Workers().call(int, "3") == 3


KERNEL = """
from gdcurve.kernels.compiler import kernel

@kernel
def doubled(x):
    return 2 * x

print(doubled(3), doubled(0.5), sum(doubled.stats.cache_hits.values()))
"""


def run_kernel(folder, **environment):
    """Its two answers, and how many of its two versions came from the cache."""
    if not (script := folder / "script.py").exists():
        script.write_text(KERNEL)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")} | environment
    return subprocess.check_output([sys.executable, script], env=environment, text=True).strip()


def test_a_damaged_file_in_the_kernels_cache_is_compiled_again(tmp_path):
    assert run_kernel(tmp_path) == "6 1.0 0"
    for pattern, share in ("*.nbi", 0), ("*.nbi", 0.5), ("*.1.nbc", 0), ("*.1.nbc", 0.9):
        [path] = tmp_path.rglob(pattern)
        os.truncate(path, int(share * path.stat().st_size))
        assert run_kernel(tmp_path) == "6 1.0 0"
    assert run_kernel(tmp_path) == "6 1.0 2"


def test_each_kind_of_processor_has_its_own_folder_of_kernels(tmp_path):
    run_kernel(tmp_path, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    run_kernel(tmp_path, NUMBA_CPU_FEATURES="")
    run_kernel(tmp_path)
    names = [folder.name for folder in (tmp_path / "cache").iterdir()]
    assert len(names) == 3 and any(name.startswith("generic-") for name in names)


@pytest.mark.parametrize(
    ("options", "starts"), [({}, False), ({"jobs": 2}, True), ({"repeats": 50_000}, True)]
)
def test_processes_start_only_for_a_long_job_or_when_asked_for(options, starts, monkeypatch):
    def started(*_):
        raise InterruptedError

    monkeypatch.setattr(workers.joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(workers.Workers, "_in_processes", started)
    with pytest.raises(InterruptedError) if starts else nullcontext():
        gdcurve.run("pima", models="knn", **SMALL | options)
