"""Answers for curves that the runner measured."""

import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gdcurve.analysis.answers import analyse
from gdcurve.datasets.table import Table
from gdcurve.engine.experiment import Experiment
from gdcurve.engine.runner import measure
from gdcurve.engine.workers import Workers
from gdcurve.models.registry import build_model
from gdcurve.scoring.holdout import TableSource
from gdcurve.scoring.metrics import METRICS

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture(scope="module")
def calibration():
    return runpy.run_path(str(BENCHMARKS / "calibration.py"))


@pytest.mark.parametrize("metric", ["error", "balanced-error", "log-loss", "auc", "cost"])
@pytest.mark.parametrize("test_rows", [0, 6])
@pytest.mark.parametrize("repeats", [1, 2, 40])
def test_a_tiny_table_gives_ordered_intervals_and_whole_sentences(metric, test_rows, repeats):
    labels = pd.Series(np.arange(20 + test_rows) % 2)
    values = pd.DataFrame(np.random.default_rng(0).normal(labels, size=(3, len(labels))).T)
    table = Table.from_frames("tiny", values, values.iloc[:, :0], labels, test_rows=test_rows)
    costs = np.array([[-3.0, 1], [20, 0]]) if metric == "cost" else 1 - np.eye(2)
    source = TableSource(table, METRICS[metric](costs), "standardize", 5, per_split=True)
    models = dict(map(build_model, ["naive-bayes", "lda"]))
    sizes = [2, 3, 7, 8, 15, 20 if test_rows else 19]
    run = measure(Experiment(source, models, sizes, repeats), Workers(1))

    answers = analyse(run, target_error=0.25, forecast=100)
    for low, value, high in [
        *answers.summary[["asymptote_low", "asymptote", "asymptote_high"]].to_numpy(),
        *answers.crossover[["m_cross_low", "m_cross", "m_cross_high"]].to_numpy(),
        *answers.forecast[["low", "estimate", "high"]].to_numpy(),
    ]:
        assert not (low > value or value > high or np.isinf([low, value, high]).any())
    assert not answers.summary.converged.any()
    assert len(answers.sentences) == 7
    assert not re.search(r"\b(nan|inf|None)\b", " ".join(answers.sentences))


def test_intervals_cover_the_asymptotes_of_a_population_that_is_still_falling(calibration):
    family = calibration["FAMILIES"]["gaussian-40"]
    runs = calibration["samples"](family, rows=200, tables=20, repeats=30, seed=0)
    summaries = pd.concat([analyse(run).summary for run in runs]).groupby("model")
    for model, truth in zip(runs[0].models, family.asymptotes(), strict=True):
        found = calibration["asymptote_coverage"](summaries.get_group(model), truth)
        assert found["covered"] >= 0.9 and found["width"] < 0.35
    assert not summaries.get_group("logistic").converged.any()


def test_equal_models_are_rarely_told_apart_and_a_gap_is_found(calibration):
    rivals, shares = calibration["rivals"], calibration["verdict_shares"]
    assert shares(rivals("naive-bayes", 0, 200, 40, 50, 0))["decided"] <= 0.1
    assert shares(rivals("naive-bayes", 0.05, 2000, 10, 30, 0))["a_lower"] >= 0.8


def test_a_forecast_on_a_real_panel_beats_the_last_value():
    backtest = runpy.run_path(str(BENCHMARKS / "backtest.py"))
    row = backtest["forecasts"](backtest["panel_curves"]("liver", 0)).loc["liver", "logistic"]
    assert abs(row.gdcurve - row.measured) < abs(row["last value"] - row.measured) / 2
    assert row.low < row.measured < row.high
