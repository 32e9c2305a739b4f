"""On pure noise, every metric's curve is that of guessing, however rare a class is."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import brier_score_loss, f1_score
from tables import random_table, source_of

from gdcurve.engine.experiment import Experiment
from gdcurve.engine.runner import Runner
from gdcurve.engine.workers import Workers
from gdcurve.models.registry import build_model


def rare_table(rows, positives, signal=0.0, seed=0):
    labels = (np.arange(rows) % (rows // positives) == 1).astype(np.int32)
    values = np.random.default_rng(seed).normal(size=(rows, 3))
    values[:, 0] += signal * labels
    return replace(random_table(rows, 3), labels=labels, numeric=values)


def means(source, spec, sizes, repeats):
    experiment = Experiment(source, {spec: build_model(spec)[1]}, sizes, repeats)
    points = Runner(Workers(1)).measure(experiment).points
    return np.array([points[spec, m].errors.mean() for m in sizes])


@pytest.mark.parametrize("metric", ["balanced-error", "auc"])
def test_noise_scores_a_half_at_every_size(metric):
    sources = [source_of(rare_table(500, 5, seed=seed), metric) for seed in range(80)]
    curves = np.array([means(source, "logistic-l2", (20, 200, 450), 30) for source in sources])
    assert (np.abs(curves.mean(axis=0) - 0.5) < 3 * stats.sem(curves)).all()
    assert sources[0].guess.value == 0.5


def test_always_naming_the_common_class_errs_by_the_rare_share():
    source = source_of(rare_table(500, 5))
    assert source.guess.value == 0.01
    assert means(source, "logistic-l2:C=1e-6", (5, 50, 300), 3000) == pytest.approx(0.01, rel=0.04)


def test_guessing_has_the_log_loss_of_the_class_shares():
    source = source_of(rare_table(500, 50), "log-loss")
    assert source.guess.value == pytest.approx(stats.entropy([0.9, 0.1]))


@pytest.mark.parametrize("classes", [2, 3])
def test_guessing_has_the_brier_score_of_the_class_shares(classes):
    table = random_table(classes=classes)
    shares = np.tile(np.bincount(table.labels) / 120, (120, 1))
    expected = brier_score_loss(table.labels, shares)
    assert source_of(table, "brier").guess.value == pytest.approx(expected)


def test_no_random_guess_has_a_better_macro_f1_than_the_baseline():
    table = rare_table(500, 50)
    # Each row is given both classes, weighted by the chance of each.
    labels, given = np.repeat(table.labels, 2), np.tile([0, 1], 500)
    scores = [
        f1_score(labels, given, average="macro", sample_weight=np.tile([1 - chance, chance], 500))
        for chance in np.linspace(0, 1, 21)
    ]
    assert source_of(table, "macro-f1").guess.value == pytest.approx(1 - max(scores))


@pytest.mark.parametrize(
    "spec",
    [
        "naive-bayes",
        "lda",
        "logistic",
        "logistic-l2",
        "hybrid",
        "sklearn.naive_bayes.GaussianNB",
        "sklearn.linear_model.LogisticRegression",
        "sklearn.linear_model.LogisticRegression:class_weight=balanced",
    ],
)
def test_a_model_with_probabilities_decides_as_balanced_error_asks(spec):
    source = source_of(rare_table(8000, 500, signal=1.0), "balanced-error")
    assert means(source, spec, (2000,), 4) == pytest.approx(stats.norm.cdf(-0.5), abs=0.025)
