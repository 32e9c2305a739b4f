"""Words, other sparse columns and raw columns, against scikit-learn's pipelines."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, hstack
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import draw, random_table, rows_of_splits, source_of

import gdcurve
from gdcurve.models.registry import MODELS, build_model


def sentences(classes=2, rows=150):
    rng = np.random.default_rng(classes)
    labels = np.arange(rows) % classes
    chances = rng.gamma(1, size=(classes, 300)) / np.arange(1, 301)
    chances /= chances.sum(axis=1, keepdims=True)
    texts = [" ".join(f"w{w}" for w in rng.choice(300, 12, p=chances[k])) for k in labels]
    return np.array(texts, object), labels


def text_table(classes=2, numeric=0, levels=()):
    texts, labels = sentences(classes)
    words = csr_array(CountVectorizer(binary=True, dtype=float).fit_transform(texts))
    table = random_table(len(labels), numeric, levels, classes)
    return replace(table, labels=np.int32(labels), sparse=words), texts


def errors_of(spec, table, m, metric="error", **options):
    batch, evaluate, seeds = draw(source_of(table, metric, **options), m)
    return evaluate(build_model(spec)[1].fit(batch, seeds)).errors


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("spec", ["naive-bayes", "sklearn.naive_bayes.MultinomialNB"])
def test_on_words_it_equals_scikit_learns_pipeline_split_by_split(spec, classes):
    table, texts = text_table(classes)
    expected = []
    for train, test in rows_of_splits(table, 40):
        prior = (np.bincount(table.labels[train]) + (spec == "naive-bayes")).astype(float)
        model = MultinomialNB(class_prior=prior / prior.sum())
        fitted = make_pipeline(CountVectorizer(binary=True), model)
        fitted.fit(texts[train], table.labels[train])
        expected.append(log_loss(table.labels[test], fitted.predict_proba(texts[test])))
    found = errors_of(spec, table, 40, "log-loss", per_split=False)
    assert found == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("spec", [name for name in MODELS if name != "bayes-net"])
def test_a_word_of_the_test_rows_alone_changes_no_prediction(spec):
    table, _ = text_table(numeric=1, levels=(3,))
    [(_, test)] = rows_of_splits(table, 30, splits=1)
    giveaway = np.zeros((len(table.labels), 40))
    giveaway[test] = table.labels[test, None]
    results = []
    for words in table.sparse, hstack([table.sparse, giveaway], "csr"):
        batch, evaluate, seeds = draw(source_of(replace(table, sparse=words), "auc"), 30, 1)
        fit = build_model(spec)[1].fit(batch, seeds)
        results.append(evaluate(fit).errors)
    if spec in ("logistic", "zero-one"):  # a wider table shifts the sampler's random numbers
        assert not fit.weights[..., batch.intercept - 40 : batch.intercept].any()
    else:
        assert results[0] == pytest.approx(results[1], abs=1e-9)


@pytest.mark.parametrize("spec", ["lda", "qda", "knn"])
def test_beyond_the_text_models_counts_are_unscaled_numbers(spec):
    dense = random_table(150, 30, (3,), 3)
    values = np.random.default_rng(0).gamma(dense.labels[:, None] + 1, size=(150, 30))
    values[np.random.default_rng(1).random(values.shape) > np.geomspace(0.9, 0.05, 30)] = 0
    sparse = replace(dense, numeric=np.empty((150, 0)), sparse=csr_array(values))
    dense = replace(dense, numeric=values)
    found, expected = (errors_of(spec, t, 140, "log-loss", mode="none") for t in (sparse, dense))
    assert found == pytest.approx(expected, rel=2e-3)


def test_words_go_beside_binned_numbers():
    table, _ = text_table(numeric=2)
    constant = replace(table, numeric=np.ones((150, 2)))
    alone = errors_of("logistic-l2", replace(table, numeric=np.empty((150, 0))), 60, "log-loss")
    found = errors_of("logistic-l2", constant, 60, "log-loss", mode="discretize")
    assert found.mean() == pytest.approx(alone.mean(), abs=0.01) and alone.mean() < 0.5


def test_with_no_features_a_pipeline_gets_the_columns_by_name():
    texts, labels = sentences()
    frame = pd.DataFrame({"review": texts, "price": np.arange(150) * 7 % 31 + labels, "y": labels})
    words = CountVectorizer(binary=True)
    both = make_column_transformer((words, "review"), (StandardScaler(), ["price"]))
    for columns, steps in (["review"], words), (["review", "price"], both):
        pipeline = make_pipeline(steps, LogisticRegression(tol=1e-9))
        options = {"sizes": [40], "repeats": 3, "jobs": 1, "text": "review", "metric": "log-loss"}
        data = frame[[*columns, "y"]]
        theirs = gdcurve.run(data, "y", models=[pipeline], features="none", **options)
        ours = gdcurve.run(data, "y", models=[pipeline[-1]], **options)
        assert theirs.splits["error"].to_numpy() == pytest.approx(ours.splits["error"], rel=2e-3)


def test_a_model_loses_the_sizes_that_it_cannot_fit():
    table = random_table(100, 20)
    model = make_pipeline(PCA(12), LogisticRegression())
    options = {"models": [model, "lda"], "sizes": [5, 10, 30], "repeats": 2, "jobs": 1}
    result = gdcurve.run(table.numeric, table.labels, **options)
    assert result.curve["m"].tolist() == [30, 5, 10, 30]
    assert "could not be fitted up to m = 10" in str(result)
