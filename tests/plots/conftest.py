"""Results with invented numbers in closed form, so that a test knows where each mark belongs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gdcurve
from gdcurve.measure import MEASURES

NB, LR = "naive-bayes", "logistic"
SIZES = 2 * 2 ** np.arange(11)  # to 2,048
ROWS = 2400


def with_invented_tables(result):
    """Naive Bayes is 0.2 + 0.4 / m and logistic regression 0.1 + 0.6 / √m."""
    laws = {NB: 0.2 + 0.4 / SIZES, LR: 0.1 + 0.6 / np.sqrt(SIZES)}
    curves = []
    for model, error in laws.items():
        gap = error - laws[LR] if model == NB else np.nan
        columns = {"m": SIZES, "repeats": 100, "error": error, "std": 0.005, "se": 0.0005}
        columns |= {"train_error": error - 0.03, "error_low": error - 0.02}
        columns |= {"error_high": error + 0.025, "gap_low": gap - 0.007, "gap_high": gap + 0.008}
        curves.append(pd.DataFrame({"model": model, "metric": "error", **columns}))
    summary = {
        "model": [NB, LR],
        "state": ["converged", "falling"],
        "recommended": [False, True],
        "beats_guessing": True,
        "tolerance": 0.01,
        "m_last": 2048,
        "m_90": [16, 128],
        "m_90_is_lower_bound": [False, True],
        "last": [laws[NB][-1], laws[LR][-1]],
        "last_low": [0.18, 0.093],
        "last_high": [0.225, 0.138],
        "asymptote": [0.2, 0.1],
        "asymptote_low": [0.18, 0.08],
        "asymptote_high": [0.22, 0.13],
        "m_converged": [40, 3600],
        "m_converged_low": [25, 900],
        "m_converged_high": [70, 20000],
    }
    crossover = {"model_a": NB, "model_b": LR, "verdict": "crosses", "m_cross_table": 28.0}
    crossover |= {"m_cross": 28.0, "m_cross_low": 20.0, "m_cross_high": 45.0}
    crossover |= {"gap": 0.087, "gap_low": 0.08, "gap_high": 0.095}
    forecast = pd.DataFrame(
        [
            (LR, "forecast", 2 * ROWS, 0.109, 0.088, 0.135, 0.003, 0.001, 0.006),
            (LR, "forecast", 10 * ROWS, 0.104, 0.081, 0.132, 0.008, 0.002, 0.015),
            (LR, "target-error", 0.11, 3600, 900, 20000, np.nan, np.nan, np.nan),
        ],
        columns=[
            "model",
            "question",
            "given",
            "estimate",
            "low",
            "high",
            "gain",
            "gain_low",
            "gain_high",
        ],
    )
    return replace(
        result,
        record=result.record.model_copy(update={"verdict": None}),  # the tables give it
        curve=pd.concat(curves, ignore_index=True),
        summary=pd.DataFrame(summary),
        crossover=pd.DataFrame([crossover]),
        forecast=forecast if result.panel is None else forecast.iloc[:0],
    )


@pytest.fixture(scope="session")
def users():
    """A user's table, on which guessing has an error of 0.3."""
    X = np.random.default_rng(0).normal(size=(ROWS, 2))
    y = np.arange(ROWS) % 10 < 3
    (result,) = gdcurve.run(X, y, models=[NB, LR], sizes=[20], repeats=2).datasets
    return with_invented_tables(result)


@pytest.fixture(scope="session")
def scored(users):
    """The same numbers, as 1 − AUC."""
    record = users.record.model_copy(update={"measure": MEASURES["auc"], "baseline": 0.5})
    return replace(users, record=record)


@pytest.fixture(scope="session")
def overtaken(users):
    """With `--forecast 9000`, listed first. From that size on, naive Bayes would be the best."""
    columns = ["model", "given", "estimate", "low", "high", "overall_gain"]
    rows = [
        (LR, 9000, 0.106, 0.08, 0.13, np.nan),
        (NB, 9000, 0.09, 0.07, 0.11, 0.022),
        (NB, 2 * ROWS, 0.15, 0.13, 0.17, np.nan),
        (LR, 2 * ROWS, 0.109, 0.088, 0.135, 0.003),
    ]
    forecast = pd.DataFrame(rows, columns=columns).assign(question="forecast", gain=0.5)
    forecast["overall_gain_low"] = forecast["overall_gain"] - 0.002
    forecast["overall_gain_high"] = forecast["overall_gain"] + 0.004
    settings = users.record.settings.model_copy(update={"forecast": 9000})
    record = users.record.model_copy(update={"settings": settings})
    return replace(users, record=record, forecast=forecast)


@pytest.fixture(scope="session")
def panel():
    (result,) = gdcurve.run("pima", sizes=[20], repeats=2).datasets
    return with_invented_tables(result)
