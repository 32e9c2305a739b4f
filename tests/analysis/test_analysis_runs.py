"""Answers for curves that the runner measured."""

import re
import runpy
from functools import partial
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from tables import source_of, table_from

from gdcurve.analysis.answers import analyse
from gdcurve.analysis.law import Weights
from gdcurve.engine.experiment import Experiment
from gdcurve.engine.runner import Runner
from gdcurve.engine.workers import Workers
from gdcurve.models.registry import build_model
from gdcurve.settings.protocol import PAPER, USERS

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return lambda name: SimpleNamespace(**runpy.run_path(str(BENCHMARKS / f"{name}.py")))


@pytest.mark.parametrize("metric", ["error", "balanced-error", "log-loss", "auc", "cost"])
@pytest.mark.parametrize("test_rows", [0, 6])
@pytest.mark.parametrize("repeats", [1, 2, 40])
def test_a_tiny_table_gives_ordered_intervals_and_whole_sentences(metric, test_rows, repeats):
    labels = pd.Series(np.arange(20 + test_rows) % 2)
    values = pd.DataFrame(np.random.default_rng(0).normal(labels, size=(3, len(labels))).T)
    table = table_from(values, None, labels, test_rows=test_rows)
    costs = np.array([[-3.0, 1], [20, 0]]) if metric == "cost" else None
    source = source_of(table, metric, costs=costs)
    models = dict(map(build_model, ["naive-bayes", "lda"]))
    sizes = [2, 3, 7, 8, 15, source.sample.largest]
    run = Runner(Workers(1)).measure(Experiment(source, models, sizes, repeats))

    for protocol in PAPER, USERS:
        answers = analyse(run, protocol, target_error=0.25, forecast=100)
        for table in answers.summary, answers.crossover, answers.forecast:
            table = table.rename(columns={"low": "estimate_low", "high": "estimate_high"})
            for column in table.filter(regex="_low$").columns.str.removesuffix("_low"):
                ends = [f"{column}_low", column, f"{column}_high"]
                for low, value, high in table[ends].to_numpy(float, na_value=np.nan):
                    assert not (low > value or value > high or np.isinf([low, value, high]).any())
        assert not answers.summary.converged.any()
        for found in answers.findings:
            assert found.text.endswith(".") and not re.search(r"\b(nan|inf|None)\b", found.text)


def test_intervals_cover_a_population_that_is_still_falling(benchmark):
    calibration = benchmark("calibration")
    family = calibration.FAMILIES["gaussian-40"]
    make = partial(calibration.drawn, family, 200)
    runs = calibration.Sampler(tables=20, repeats=30, seed=0).runs("", make, calibration.MODELS)
    summaries = calibration.answers_of(runs)[0].groupby("model")
    for model, truth in zip(calibration.MODELS, family.asymptotes(), strict=True):
        found = calibration.asymptote_coverage(summaries.get_group(model), truth)
        assert found["asymptote"] >= 0.9 and found["its width"] < 0.25
    assert not summaries.get_group("logistic").converged.any()


@pytest.mark.parametrize("kind", ["groups", "series"])
def test_intervals_cover_on_dependent_rows(benchmark, kind):
    calibration = benchmark("calibration")
    make = {
        "groups": partial(calibration.grouped_table, 50),
        "series": partial(calibration.series_table, 1000, 0.95),
    }[kind]
    runs = calibration.Sampler(tables=30, repeats=30, seed=0).runs("", make, ["naive-bayes"])
    summaries = calibration.answers_of(runs)[0]
    assert calibration.covered(summaries, "last", summaries["last"].mean()) >= 0.85
    assert calibration.covered(summaries, "asymptote", calibration.DEPENDENT_ASYMPTOTE) >= 0.85


def test_equal_models_are_rarely_told_apart_and_a_gap_is_found(benchmark):
    calibration = benchmark("calibration")
    equal = calibration.Sampler(tables=40, repeats=50, seed=0).rivals("naive-bayes", 0, 200)
    assert calibration.verdict_shares(equal)["decided"] <= 0.1
    apart = calibration.Sampler(tables=10, repeats=30, seed=0).rivals("naive-bayes", 0.05, 2000)
    assert calibration.verdict_shares(apart)["a_lower"] >= 0.8


def test_pilots_of_a_real_table_foresee_the_gain_from_ten_times_the_rows(benchmark):
    forecast = benchmark("forecast")
    path = files("gdcurve.datasets.builtin") / "snapshots" / "optdigits.csv.gz"
    frame = pd.read_csv(path)
    frame = frame.iloc[:, :-1].assign(target=frame.iloc[:, -1] % 2)
    trial = forecast.trial(frame, forecast.Case("lda"), 500, held_out=True)
    for question in forecast.questions({"optdigits": trial}):
        low, gain, high = question.gains(Weights())
        assert (low < question.truth).all() and (question.truth < high).all()
        assert gain == pytest.approx(question.truth, rel=0.8)
