"""`Classifier` and `result.classifier()`: what is shipped is what was measured."""

import pickle
import subprocess
import sys
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import metrics
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gdcurve
from gdcurve import Classifier
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.datasets.downloads.fetch import source_file
from gdcurve.models.registry import MODELS
from gdcurve.settings.command import FIT_OPTIONS

TRAINED, CLASSES = 150, ["pear", "fig", "apple"]
COSTS = pd.DataFrame([[0, 1.1, 1.7], [4.3, 0, 2.1], [8.9, 3.7, 0]], CLASSES, CLASSES)
# The last two depend on the order of the rows where words are beside other columns.
RANDOM = {"forest", "perceptron", "hybrid", "logistic-l2"}
OWN_OPTIONS = {"bayes-net": {"features": "discretize", "drop": ["note"]}}


@cache
def _mixed(classes, rows):
    rng = np.random.default_rng(classes)
    shares = np.array([0.55, 0.3, 0.15])[:classes]
    y = rng.choice(classes, rows, p=shares / shares.sum())
    frame = pd.DataFrame(
        {
            "size": 1000 + 30 * (rng.normal(size=rows) + 0.8 * y),
            "age": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows) - 0.5 * y),
            "colour": np.array(["red", "green", "blue", None])[
                (y + rng.integers(3, size=rows)) % 4
            ],
            "note": [" ".join(f"w{w}" for w in rng.integers(12, size=6) + k) for k in y],
            "vector": list(rng.normal(size=(rows, 2)) + 0.3 * y[:, None]),
        }
    )
    frame.loc[TRAINED::14, "colour"] = "mauve"
    frame.loc[TRAINED::5, "note"] += " novel"
    return frame, pd.Series(np.array(CLASSES)[y])


def mixed(classes=3, rows=400):
    """Training and later rows with every kind of column, gaps, a new level and a new word."""
    X, y = _mixed(classes, rows)
    return X[:TRAINED], y[:TRAINED], X[TRAINED:], y[TRAINED:]


def measured(model, X, y, later, truth, **options):
    """The errors of a run's splits, each trained on all the training rows."""
    options |= {"models": [model], "sizes": [len(y)], "jobs": 1}
    repeats = 8 if model in RANDOM else 1
    return gdcurve.run(X, y, test=(later, truth), repeats=repeats, **options).splits["error"]


def loss_of(fitted, later, truth):
    predicted = fitted.predict(later)
    if fitted.costs is not None:
        return COSTS.stack()[list(zip(truth, predicted, strict=True))].mean()
    if fitted.metric == "balanced-error":
        return 1 - metrics.balanced_accuracy_score(truth, predicted)
    if fitted.metric == "log-loss":
        return metrics.log_loss(truth, fitted.predict_proba(later))
    if fitted.metric == "auc":
        return 1 - metrics.get_scorer("roc_auc")(fitted, later, truth)
    return np.mean(predicted != truth)


RULES = {
    "error": (3, {}),
    "balanced": (3, {"metric": "balanced-error"}),
    "auc": (2, {"metric": "auc"}),
    "costs": (3, {"costs": COSTS}),
    "log-loss": (2, {"metric": "log-loss"}),
}


def quick(model):
    """The model under options that make it quick, and that leave no ties for a run to share."""
    return {"boosting": "boosting:trees=5", "knn": "knn:k=1"}.get(model, model)


@pytest.mark.parametrize(
    ("model", "rule"),
    [
        *product(sorted(MODELS.keys() - {"zero-one"}), ["error", "balanced", "costs"]),
        *product(["naive-bayes", "logistic-l1", "svm", "forest"], ["auc", "log-loss"]),
    ],
)
def test_a_classifier_has_the_error_that_a_run_measures(model, rule):
    classes, options = RULES[rule]
    options = options | OWN_OPTIONS.get(model, {})
    X, y, later, truth = mixed(classes)
    classifier = Classifier(quick(model), **options)
    if rule in ("costs", "log-loss") and not hasattr(classifier, "predict_proba"):
        with pytest.raises(gdcurve.UsageError, match="gives no probabilities"):
            classifier.fit(X, y)
        return
    errors = measured(quick(model), X, y, later, truth, **options)
    allowed = 1e-3 + 4 * errors.std(ddof=0)
    assert loss_of(classifier.fit(X, y), later, truth) == pytest.approx(errors.mean(), abs=allowed)


@pytest.mark.parametrize("model", ["logistic", "zero-one"])
def test_a_random_hyperplane_is_within_the_runs_spread(model):
    X, y, later, truth = mixed(2)
    X, y = X[:30], y[:30]
    options = {"test": (later, truth), "sizes": [30], "repeats": 20, "jobs": 1}
    errors = gdcurve.run(X, y, models=[model], **options).splits["error"]
    fitted = Classifier(model).fit(X, y)
    assert fitted.score(X, y) == 1
    assert abs(loss_of(fitted, later, truth) - errors.mean()) < 4 * errors.std()


@pytest.mark.parametrize("columns", [["note"], ["size", "age", "colour", "vector"]])
@pytest.mark.parametrize("model", ["logistic-l2", "hybrid"])
def test_words_alone_or_other_columns_alone_give_the_runs_error_exactly(model, columns):
    X, y, later, truth = mixed()
    errors = measured(model, X, y, later, truth, columns=columns)
    assert 1 - Classifier(model, columns=columns).fit(X, y).score(later, truth) == pytest.approx(
        errors.mean()
    )


def test_on_separable_rows_logistic_has_the_probabilities_that_log_loss_measures():
    X, y, later, _ = mixed(2)
    plain, asked = (
        Classifier("logistic", metric=m).fit(X[:30], y[:30]) for m in (None, "log-loss")
    )
    np.testing.assert_array_equal(plain.predict_proba(later), asked.predict_proba(later))


@pytest.mark.parametrize("model", ["logistic-l1", "boosting:trees=5", "knn"])
def test_scikit_learns_models_give_their_own_probabilities_under_any_metric(model):
    X, y, later, _ = mixed()
    plain, asked = (Classifier(model, metric=m).fit(X, y) for m in (None, "log-loss"))
    np.testing.assert_allclose(plain.predict_proba(later), asked.predict_proba(later))


def test_ridge_logistic_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3)) * [1, 10, 100] + 50
    y = np.where(X[:, 0] - X[:, 1] / 10 + rng.normal(size=200) > 45, 10, 9)
    y[0] = 10  # so that the first class to appear is not the lowest
    ours = Classifier("logistic-l2").fit(X, y)
    theirs = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10)).fit(X, y)
    assert ours.classes_.tolist() == [9, 10] and ours.predict(X).dtype == y.dtype
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=2e-3)
    slopes = theirs[1].coef_[0] / theirs[0].scale_
    np.testing.assert_allclose(ours.weights_[10][:3], slopes, rtol=0.02, atol=1e-5)


def test_equal_priors_divide_the_probabilities_by_the_classes_shares():
    X, y, later, _ = mixed()
    plain, balanced = (Classifier("lda:smoothing=0", metric=m) for m in (None, "balanced-error"))
    expected = plain.fit(X, y).predict_proba(later) / y.value_counts().sort_index().to_numpy()
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(balanced.fit(X, y).predict_proba(later), expected, atol=1e-9)


@pytest.mark.parametrize("features", ["standardize", "discretize"])
def test_the_weights_add_up_to_a_rows_score(features):
    X, y, *_ = mixed()
    fitted = Classifier("hybrid", features=features, bins=2 if features == "discretize" else None)
    weights = fitted.fit(X, y).weights_
    row = {"size": 1e4, "age": 9.0, "colour": "mauve", "note": "w3 novel", "vector": [7.0, 8.0]}
    values = {"size": 1e4, "age": 9, "vector[0]": 7, "vector[1]": 8}
    if features == "discretize":
        values = {name: 1 for name in weights.index if name.endswith(", inf]")}
    values |= {"colour=(unseen)": 1, "note: w3": 1, "(intercept)": 1}
    expected = pd.Series(values) @ weights.loc[list(values)]
    assert list(weights) == sorted(CLASSES)
    np.testing.assert_allclose(fitted.decision_function(pd.DataFrame([row]))[0], expected)
    assert not hasattr(Classifier("qda").fit(X, y), "weights_")


@pytest.mark.parametrize("model", ["hybrid", "forest", "knn:k=2", "qda"])
def test_a_row_predicts_the_same_alone_as_among_others(model, monkeypatch):
    X, y, later, _ = mixed()
    fitted = Classifier(model).fit(X, y)
    together = fitted.predict(later), fitted.predict_proba(later)
    assert [fitted.predict(later[i : i + 1])[0] for i in range(15)] == list(together[0][:15])
    monkeypatch.setattr("gdcurve.sampling.columns.CELLS", 2000)
    np.testing.assert_allclose(fitted.predict_proba(later), together[1], atol=1e-12)


@pytest.mark.parametrize("scale", [1, 1e200])
def test_plain_numbers_with_gaps_score_as_encoded_ones_do(scale):
    X, y, *_ = mixed()
    X = (X[["size", "age"]] * scale).astype({"age": "Float64"})
    fitted = Classifier().fit(X, y)
    X.iloc[-1, 0] = np.inf
    assert X["age"].isna().any()
    np.testing.assert_allclose(fitted.predict_proba(X), fitted.predict_proba(X.astype(object)))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_sparse_matrix_scores_the_same_beside_a_row_that_must_be_encoded(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=200)
    X = rng.poisson(0.03, (200, 300)) * rng.random((200, 300))
    X[:, 5], X[:, 9], X[0, 20] = 0, 5 + y + rng.random(200), -1  # empty, filled and signed
    X[np.arange(200), 30 + y] += rng.random(200) < 0.3
    fitted = Classifier().fit(csr_array(X), y)
    with_signed_row = fitted.decision_function(csr_array(X))
    np.testing.assert_allclose(fitted.decision_function(csr_array(X[1:])), with_signed_row[1:])
    np.testing.assert_allclose(fitted.decision_function(X), with_signed_row)


def test_a_tie_goes_to_the_first_class_or_the_positive_one():
    X, y = pd.DataFrame({"level": list("abab") * 3}), list("yynn") * 3
    assert set(Classifier("naive-bayes").fit(X, y).predict(X)) == {"n"}
    assert set(Classifier("naive-bayes", positive="y", ties="positive").fit(X, y).predict(X)) == {
        "y"
    }


@pytest.mark.parametrize("model", sorted(MODELS.keys() - {"zero-one"}))
def test_a_pickle_holds_no_rows_unless_the_model_is_made_of_them(model):
    X, y = _mixed(2, 400)
    marked = X.assign(size=X["size"].mask(X.index == 9, 1001.23456789))
    options = OWN_OPTIONS.get(model, {})
    once, twice = (
        Classifier(quick(model), **options, groups="none").fit(pd.concat([marked] * n), [*y] * n)
        for n in (1, 2)
    )
    stored = pickle.dumps(once)
    np.testing.assert_array_equal(pickle.loads(stored).predict(X), once.predict(X))
    grows = len(pickle.dumps(twice)) - len(stored) > len(y)
    if model not in ("forest", "boosting"):  # more rows give trees more leaves
        assert grows == (model in ("knn", "parzen"))
    assert (np.float64(1001.23456789).tobytes() in stored) == (model == "parzen")


def test_a_users_pipeline_gets_the_new_rows_as_they_are_and_keeps_no_texts():
    X, y, later, _ = mixed()
    theirs = make_pipeline(CountVectorizer(), MultinomialNB())
    ours = Classifier(theirs, features="none").fit(X["note"], y)
    expected = theirs.fit(X["note"], y).predict_proba(later["note"])
    np.testing.assert_allclose(ours.predict_proba(later["note"].tolist()), expected)
    assert X["note"][3].encode() not in pickle.dumps(ours)


def test_it_takes_texts_sparse_matrices_and_columns_in_any_order():
    X, y, later, _ = mixed()
    texts = Classifier("naive-bayes").fit(X["note"].tolist(), y).predict_proba(later["note"])
    column = Classifier("naive-bayes:columns=note").fit(X, y).predict_proba(later[["note"]])
    np.testing.assert_allclose(texts, column)
    numbers = np.stack(X["vector"])
    dense = Classifier().fit(numbers, y).predict_proba(numbers)
    np.testing.assert_allclose(
        Classifier().fit(csr_array(numbers), y).predict_proba(numbers), dense
    )
    named = pd.DataFrame(numbers, columns=["u", "v"])
    np.testing.assert_allclose(Classifier().fit(numbers, y).predict_proba(named), dense)
    fitted = Classifier().fit(X, y)
    np.testing.assert_array_equal(fitted.predict(later.iloc[:, ::-1]), fitted.predict(later))
    np.testing.assert_array_equal(fitted.predict(later.to_numpy()), fitted.predict(later))
    with pytest.raises(ValueError, match="no column 'age'"):
        fitted.predict(later.drop(columns="age"))


def test_it_is_searched_over_and_cross_validated():
    X, y, *_ = mixed()
    grid = {"model": ["logistic-l2:C=1e-6", "logistic-l2"]}
    search = GridSearchCV(Classifier(), grid, cv=2, scoring="neg_log_loss")
    assert search.fit(X, y).best_params_ == {"model": "logistic-l2"}
    assert cross_val_score(make_pipeline(Classifier()), X, y, cv=2).min() > 0.55


def test_its_parameters_are_the_options_that_bear_on_a_fit():
    elsewhere = {"target", "complete_rows"}  # y gives the one, and the other is for panels
    assert set(Classifier().get_params()) == {"model", *FIT_OPTIONS} - elsewhere


def patients():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 5)
    y = rng.integers(2, size=40)[patient]
    return pd.DataFrame({"patient": patient * 7 % 41, "dose": rng.normal(size=200) + y}), y


def test_a_column_that_a_run_splits_by_is_no_feature():
    X, y = patients()
    result = gdcurve.run(X, y, models=["lda"], repeats=2, sizes=[50])
    assert result.datasets[0].record.reading["split"]["groups"] == "patient"
    assert Classifier().fit(X, y).columns_ == result.classifier().columns_ == ["dose"]
    assert Classifier(groups="none").fit(X, y).columns_ == ["patient", "dose"]


@pytest.mark.filterwarnings("ignore:Gives the label away")
def test_a_fit_says_when_it_leaves_out_a_doubtful_unit():
    X, y = patients()
    X = X.rename(columns={"patient": "k"})
    with pytest.warns(gdcurve.GdcurveWarning, match="'k' is not used.*keep it with --groups none"):
        assert Classifier().fit(X, y).columns_ == ["dose"]
    assert Classifier(columns=["k", "dose"]).fit(X, y).columns_ == ["k", "dose"]


def test_a_fit_warns_as_a_run_does():
    X, y, *_ = mixed()
    with pytest.warns(gdcurve.GdcurveWarning, match="Gives the label away on its own: stock"):
        Classifier("naive-bayes").fit(X.assign(stock=y + "s"), y)


@pytest.mark.parametrize(
    "classes", [["EU", "NA", "null"], ["Cat", "cat", "cat "], ["", "?", "x"], ["1", "1.0", "01"]]
)
def test_every_value_of_y_is_a_class(classes):
    X, y, later, _ = mixed()
    names = dict(zip(CLASSES, classes, strict=True))
    fitted = Classifier("naive-bayes").fit(X, y.map(names))
    assert fitted.classes_.tolist() == sorted(classes)
    expected = pd.Series(Classifier("naive-bayes").fit(X, y).predict(later)).map(names)
    assert fitted.predict(later).tolist() == expected.tolist()


@pytest.mark.filterwarnings("ignore:Gives the label away")
@pytest.mark.parametrize(
    ("options", "labels"),
    [({"positive": "a"}, list("abc")), ({"threshold": 5}, [9.5, 1.0, 2.5]), ({}, list("abb"))],
)
def test_the_score_reads_y_as_the_fit_did(options, labels):
    X, y = np.tile([[1.0], [0], [0]], (20, 1)), np.tile(labels, 20)
    fitted = Classifier("logistic-l2", **options).fit(X, y)
    assert fitted.score(X, y) == 1
    assert fitted.score(X[:3], y[[1, 1, 2]]) == pytest.approx(2 / 3)
    assert fitted.score(X[:3], y[[1, 1, 2]], sample_weight=[2, 1, 1]) == 0.5


def test_a_result_gives_its_recommended_model_with_its_columns_and_rule():
    X, y, later, truth = mixed()
    models = {"poor": "lda:columns=age", "cheap": "lda:drop=(note,vector)"}
    options = {"metric": "balanced-error", "sizes": [TRAINED], "repeats": 2}
    result = gdcurve.run(X, y, test=(later, truth), models=models, **options)
    errors = result.curve.set_index("model")["error"]
    fitted = result.classifier()
    assert fitted.model == models["cheap"] and fitted.columns_ == ["size", "age", "colour"]
    assert loss_of(fitted, later, truth) == pytest.approx(errors["cheap"])
    assert loss_of(result.classifier("poor"), later, truth) == pytest.approx(errors["poor"])
    pd.testing.assert_frame_equal(clone(fitted).fit(X, y).weights_, fitted.weights_)
    assert result.classifier("qda").model == "qda"


@pytest.mark.parametrize(("name", "least"), [("voting", 0.88), ("pima", 0.72)])
def test_a_panels_classifier_takes_rows_of_its_source(name, least):
    result = gdcurve.run(["voting", "pima"], models=["naive-bayes"], sizes=[20], repeats=2)
    with pytest.raises(gdcurve.UsageError, match="Choose a dataset"):
        result.classifier()
    panel = PANELS[name]
    rows = pd.read_csv(source_file(panel.source, offline=True), na_values="?").dropna()
    class_of = {value: label for label, values in panel.classes.items() for value in values}
    truth = rows[panel.source.target].astype(str).map(class_of)
    assert result.classifier(dataset=name).score(rows, truth) > least


def test_a_loaded_or_pickled_result_has_no_rows_and_says_how_to_get_a_classifier(tmp_path):
    X, y, *_ = mixed()
    result = gdcurve.run(X, y, models=["lda"], sizes=[50], repeats=2, out=tmp_path)
    stored = pickle.dumps(result)
    assert np.float64(X["size"][0]).tobytes() not in stored
    for again in gdcurve.load(tmp_path), pickle.loads(stored):
        with pytest.raises(gdcurve.GdcurveError, match=r"gdcurve.Classifier\(model\)"):
            again.classifier()


@pytest.mark.parametrize(
    ("written", "values"),
    [(["10", "9"], [9, 10]), (["True", "False"], [False, True]), (["01", "x"],) * 2],
)
def test_a_csvs_labels_have_the_values_that_pandas_reads(written, values, tmp_path):
    path = tmp_path / "old.csv"
    pd.DataFrame({"x": np.sin(np.arange(20)), "label": written * 10}).to_csv(path, index=False)
    assert Classifier().fit(path, "label").classes_.tolist() == values


def test_scikit_learn_is_not_imported_before_it_is_needed():
    code = "import sys, gdcurve.api, gdcurve.cli; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("metric", ["error", "balanced-error"])
@pytest.mark.parametrize("model", ["logistic-l2", "hybrid"])
def test_a_text_models_probabilities_are_calibrated_and_agree_with_its_predictions(model, metric):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 3000, p=[0.4, 0.35, 0.25])
    words = rng.integers(300, size=(3000, 30))
    words = np.where(rng.random(words.shape) < 0.25, 3 * (words // 3) + y[:, None], words)
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    fitted = Classifier(model, metric=metric).fit(texts[:600], y[:600])
    chances, predicted = fitted.predict_proba(texts[600:]), fitted.predict(texts[600:])
    assert (chances.argmax(axis=1) == predicted).all()
    assert chances.max(axis=1).mean() == pytest.approx(np.mean(predicted == y[600:]), abs=0.04)
    expected = measured(model, texts[:600], y[:600], texts[600:], y[600:], metric=metric)
    assert loss_of(fitted, texts[600:], y[600:]) == pytest.approx(expected.mean(), abs=1e-3)
