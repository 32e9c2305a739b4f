"""How `logistic-l2` and `hybrid` weigh words, alone and beside other columns."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array, hstack
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from tables import draw, random_table, rows_of_splits, source_of

from gdcurve.models import logistic
from gdcurve.models.registry import build_model
from gdcurve.sampling.columns import Rows

both_models = pytest.mark.parametrize("spec", ["logistic-l2", "hybrid"])


def words_for(labels, signal, length=30, vocabulary=1000):
    """0/1 words of texts of unequal lengths. With a `signal` of 0 they ignore the labels."""
    rng = np.random.default_rng(1)
    chances = np.exp(signal * rng.normal(size=(labels.max() + 1, vocabulary)))
    chances /= np.arange(10, vocabulary + 10)
    chances /= chances.sum(axis=1, keepdims=True)
    lengths = rng.integers(length // 2, 3 * length // 2, size=(len(labels), 1))
    return csr_array(rng.poisson(lengths * chances[labels]) > 0, dtype=float)


def texts(shares, signal=0.7, rows=600):
    labels = np.random.default_rng(0).choice(len(shares), rows, p=shares).astype(np.int32)
    table = random_table(rows, 0, (), len(shares))
    return replace(table, labels=labels, sparse=words_for(labels, signal))


def fit_of(spec, table, m, metric="error", splits=6):
    batch, evaluate, seeds = draw(source_of(table, metric), m, splits)
    fit = build_model(spec)[1].fit(batch, seeds)
    assert not batch.events["unconverged"]
    return batch, fit, evaluate(fit).errors.mean()


def error_of(*arguments, **options):
    return fit_of(*arguments, **options)[2]


def probabilities(scores):
    return softmax(scores * [0, 1] if scores.shape[1] == 1 else scores, axis=1)


def expected_scores(spec, X, y, new):
    """The formulas of docs/models.md, with scikit-learn's idf and fit."""
    seen = X.any(axis=0)
    X, new, classes = X[:, seen], new[:, seen], y.max() + 1
    importance, share, bayes = TfidfTransformer().fit(X).idf_, 0, 0
    if spec == "hybrid":
        counts = np.eye(classes)[y].T @ X
        overall = (counts.sum(axis=1, keepdims=True) + 1) / (counts.sum() + classes)
        given_word = (counts + 2 * overall) / (counts.sum(axis=0) + 2)
        importance = importance * np.sqrt(0.1 + entropy(given_word, overall) / entropy(overall))
        share = 1 / (1 + (classes - 1) * (X.sum(axis=1).mean() / 15) ** 2)
        bayes = new @ np.log(given_word / overall).T
    model = LogisticRegression(C=50, tol=1e-9, max_iter=1000).fit(normalize(X * importance), y)
    slopes = new * importance @ model.coef_.T / np.linalg.norm(X * importance, axis=1).mean()
    intercepts = model.intercept_
    if classes == 2:
        slopes, intercepts = slopes * [0, 1], intercepts * [0, 1]
    return share * bayes + (1 - share) * slopes + intercepts - 0.6 * np.log(np.bincount(y))


@both_models
@pytest.mark.parametrize("shares", [(0.7, 0.3), (0.6, 0.3, 0.1)])
@pytest.mark.parametrize("metric", ["error", "balanced-error"])
def test_on_words_it_equals_its_formula_with_scikit_learns_fit(spec, shares, metric, monkeypatch):
    monkeypatch.setattr(logistic, "GAIN_A_ROW", 1e-9)
    table = texts(shares)
    batch, fit, _ = fit_of(spec, table, 80, metric, splits=2)
    X = table.sparse.toarray()
    for train, y, weights in zip(batch.numbers, batch.labels, fit.weights, strict=True):
        expected = expected_scores(spec, X[train], y, X)
        if metric == "balanced-error":
            expected -= np.log(np.bincount(y))
        found = probabilities(Rows.of_all(batch.columns).times(weights))
        assert found == pytest.approx(softmax(expected, axis=1), abs=3e-3)


@both_models
@pytest.mark.parametrize("metric", ["error", "log-loss"])
def test_words_that_no_training_row_holds_get_no_weight(spec, metric):
    table = texts((0.5, 0.5))
    [(_, test)] = rows_of_splits(table, 60, splits=1)
    giveaway = np.zeros((600, 20))
    giveaway[test] = table.labels[test, None]
    wider = replace(table, sparse=hstack([table.sparse, giveaway], "csr"))
    plain, found = (fit_of(spec, t, 60, metric, splits=1)[1].weights[0, 0] for t in (table, wider))
    assert not found[1000:-1].any()
    assert np.delete(found, np.s_[1000:-1]) == pytest.approx(plain, abs=0.01)


@both_models
def test_weights_that_the_columns_came_with_change_nothing(spec):
    table = texts((0.5, 0.3, 0.2))
    factors = 10 ** np.random.default_rng(0).uniform(-3, 3, 1000)
    weighted = replace(table, sparse=csr_array(table.sparse * factors))
    found, expected = (error_of(spec, t, 100, "log-loss") for t in (weighted, table))
    assert found == pytest.approx(expected, rel=5e-3)


@both_models
@pytest.mark.parametrize("classes", [2, 4])
def test_unrelated_text_costs_good_columns_little(spec, classes):
    table = random_table(600, 4, (3,), classes)
    with_text = replace(table, sparse=words_for(table.labels, 0))
    assert error_of(spec, with_text, 200) < error_of(spec, table, 200) + 0.015


@both_models
def test_unrelated_columns_cost_good_text_little(spec):
    table, junk = texts((0.5, 0.5), signal=0.6), random_table(600, 30, (5,), signal=0, seed=1)
    with_junk = replace(junk, labels=table.labels, sparse=table.sparse)
    assert error_of(spec, with_junk, 200) < error_of(spec, table, 200) + 0.015


@both_models
def test_text_and_columns_that_both_tell_beat_either_alone(spec):
    columns = random_table(600, 4, (), signal=0.6)
    both = replace(columns, sparse=words_for(columns.labels, 0.4))
    text = replace(both, numeric=np.empty((600, 0)), numeric_names=())
    alone = min(error_of(spec, columns, 300), error_of(spec, text, 300))
    assert error_of(spec, both, 300) < alone - 0.02


@both_models
def test_on_unrelated_text_the_probabilities_are_the_classes_shares(spec):
    table = texts((0.9, 0.1), signal=0)
    constant = replace(table, numeric=np.ones((600, 1)), numeric_names=("x",), sparse=None)
    guessing = error_of("logistic-l2", constant, 300, "log-loss")
    assert error_of(spec, table, 300, "log-loss") < guessing + 0.01


@both_models
@pytest.mark.parametrize("numeric", [0, 2])
@pytest.mark.parametrize("m", [3, 4, 7, 8, 30])
def test_it_fits_tiny_sets_of_mostly_empty_texts(spec, numeric, m):
    table = random_table(90, numeric, (), 3)
    table = replace(table, sparse=csr_array(np.eye(90, 5)))
    for metric in "error", "log-loss":
        assert np.isfinite(fit_of(spec, table, m, metric)[1].weights).all()


@both_models
def test_a_pickled_fit_scores_a_row_alone_as_among_others(spec):
    table = random_table(200, 2, (3,), 3)
    batch, fit, _ = fit_of(spec, replace(table, sparse=words_for(table.labels, 0.5)), 90, splits=1)
    [weights], rows = pickle.loads(pickle.dumps(fit)).weights, batch.split(0)
    assert rows.some(slice(5, 6)).times(weights)[0] == pytest.approx(rows.times(fit.weights[0])[5])
