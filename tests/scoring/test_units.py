"""The variance that the test rows give a metric, against textbook formulas."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score
from tables import random_table, source_of

from gdcurve.models.base import Linear
from gdcurve.table import Dependence


def variance_of_rule(table, metric, repeats=400, **dependence):
    """The rule is the same in every split: class 1 where the first column is above 0."""
    source = source_of(table, metric, per_split=False, dependence=Dependence(**dependence))
    batch, evaluate = source.draw(2, 0, range(repeats))
    _, shift, scale = batch.maps[0, :, 0]
    losses = evaluate(Linear(np.tile([1 / scale, shift], (repeats, 1, 1))))
    sums, counts = losses.slot_sums[:2]
    return source.influence(sums / counts).var(ddof=1) / source.sample.units


def table_with(rows, positives):
    labels = (np.arange(rows) % (rows // positives) == 1).astype(np.int32)
    values = np.random.default_rng(0).normal(size=rows) + labels - 0.5
    table = replace(random_table(rows, 1), labels=labels, numeric=values[:, None])
    return table, (values > 0) != labels


def test_error_has_the_binomial_variance():
    table, wrong = table_with(600, 60)
    assert variance_of_rule(table, "error") == pytest.approx(wrong.var(ddof=1) / 600)


@pytest.mark.parametrize(("rows", "positives"), [(600, 60), (30_000, 10)])
def test_balanced_error_adds_the_classes_variances_however_rare_one_is(rows, positives):
    table, wrong = table_with(rows, positives)
    own = [wrong[table.labels == k] for k in (0, 1)]
    expected = sum(each.var() / len(each) for each in own) / 4
    assert variance_of_rule(table, "balanced-error", 20) == pytest.approx(expected, rel=0.01)


def test_auc_has_the_jackknifes_variance():
    table, _ = table_with(300, 60)
    labels, scores = table.labels, table.numeric[:, 0]
    left_out = [roc_auc_score(np.delete(labels, i), np.delete(scores, i)) for i in range(300)]
    assert variance_of_rule(table, "auc") == pytest.approx(299 * np.var(left_out), rel=0.05)


def test_macro_f1_has_the_jackknifes_variance():
    table, _ = table_with(300, 30)
    labels, given = table.labels, table.numeric[:, 0] > 0
    left_out = [
        f1_score(np.delete(labels, i), np.delete(given, i), average="macro") for i in range(300)
    ]
    assert variance_of_rule(table, "macro-f1") == pytest.approx(299 * np.var(left_out), rel=0.03)


def clustered_variance(wrong, units):
    sums = np.bincount(units, wrong - wrong.mean())[np.unique(units)]
    return (sums**2).sum() / len(wrong) ** 2 * len(sums) / (len(sums) - 1)


def test_groups_have_the_clustered_variance():
    groups = np.unique(np.sqrt(np.arange(600)).astype(int) + 1, return_inverse=True)[1]
    table, wrong = table_with(600, 200)
    found = variance_of_rule(table, "error", groups=groups)
    assert found == pytest.approx(clustered_variance(wrong, groups))


def test_time_has_the_variance_between_stretches():
    table, wrong = table_with(600, 200)
    expected = clustered_variance(wrong[300:], np.arange(300) // 30)
    assert variance_of_rule(table, "error", times=np.arange(600.0)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "score"),
    [("macro-f1", lambda y, x: f1_score(y, x > 0, average="macro")), ("auc", roc_auc_score)],
)
def test_a_score_over_time_has_the_variance_between_periods(metric, score):
    table, _ = table_with(600, 200)
    labels, values = table.labels[300:].reshape(10, -1), table.numeric[300:].reshape(10, -1)
    scores = [score(*period) for period in zip(labels, values, strict=True)]
    found = variance_of_rule(table, metric, times=np.arange(600.0))
    assert found == pytest.approx(np.var(scores, ddof=1) / 10, 0.1)


def test_the_variances_of_groups_and_time_add():
    groups = np.arange(600) % 41
    table, wrong = table_with(600, 200)
    parts = [clustered_variance(wrong[300:], u) for u in (np.arange(300) // 30, groups[300:])]
    found = variance_of_rule(table, "error", 2000, times=np.arange(600.0), groups=groups)
    assert found == pytest.approx(sum(parts), rel=0.15)
