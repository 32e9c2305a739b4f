"""The same numbers get the same model, whether they come as an array or as a sparse matrix."""

import numpy as np
import pytest
from read_tables import load_table
from scipy.sparse import csr_array
from scipy.special import expit, softmax
from sklearn.compose import make_column_transformer
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import gdcurve
from gdcurve.errors import GdcurveError
from gdcurve.models import hybrid
from gdcurve.reading.formats.matrices import labelled
from gdcurve.settings.run import TableOptions

ROWS, WORDS = 240, 300
LABELS = np.arange(ROWS) % 2
QUICK = {"sizes": [100], "repeats": 3, "jobs": 1, "metric": "log-loss"}


def word_counts(tail=0.25):
    """Every word is used. With a small `tail` most are rare, and with a large one none is."""
    rng = np.random.default_rng(0)
    rates = rng.gamma(tail, 0.05 / tail, WORDS) * rng.gamma(2, 0.5, (2, WORDS))
    counts = rng.poisson(rates[LABELS]).astype(float)
    counts[rng.integers(ROWS, size=WORDS), np.arange(WORDS)] += 1
    return counts


def measurements():
    """Six filled columns and two that are mostly zero, all positive."""
    rng = np.random.default_rng(1)
    values = rng.normal(10 + LABELS[:, None], 1, (ROWS, 8)) * np.geomspace(1, 1000, 8)
    values[:, 6:] *= rng.random((ROWS, 2)) < 0.1
    return values


def load(X, y=LABELS, test=None):
    test = None if test is None else labelled(*test)
    return load_table(labelled(X, y), TableOptions(), test=test)


def errors(X, y=LABELS, **options):
    return gdcurve.run(X, y, **QUICK | options).splits["error"].tolist()


def numbers(kind):
    """A matrix, and how many of its columns are numeric."""
    amounts = measurements()[:, 6:] * 100
    crowded = sum(np.roll(word_counts(), shift, axis=1) for shift in range(20))
    return {
        "measurements": (measurements(), 8),
        "words": (word_counts(), 0),
        "words and filled columns": (np.c_[word_counts(), measurements()[:, :3]], 3),
        "words and rare amounts": (np.c_[amounts, word_counts()], 0),
        "flags": (np.sign(word_counts(tail=9)), 0),
        "signed words": (word_counts() * np.where(np.arange(WORDS) % 3, 1, -1), 0),
        "many columns, each a third filled": (crowded, WORDS),
    }[kind]


@pytest.mark.parametrize(
    "kind",
    [
        "measurements",
        "words",
        "words and filled columns",
        "words and rare amounts",
        "flags",
        "signed words",
        "many columns, each a third filled",
    ],
)
def test_an_array_a_sparse_matrix_and_a_libsvm_file_give_one_table(kind, tmp_path):
    X, numeric = numbers(kind)
    X = X.round(3)
    dump_svmlight_file(X, LABELS, str(tmp_path / "data.svm"), zero_based=False)
    tables = load(X), load(csr_array(X)), load_table(tmp_path / "data.svm", TableOptions())
    assert len({table.fingerprint() for table in tables}) == 1
    for table in tables:
        assert len(table.numeric_names) == numeric
        assert table.reading["counts"]["columns"] == X.shape[1] - numeric


def test_the_run_says_which_columns_are_sparse_and_whether_they_seem_words():
    table = load(np.c_[measurements()[:, :2], np.zeros(ROWS), word_counts()])
    assert table.reading["numeric"] == ["0", "1"] and table.reading["empty_columns"] == ["2"]
    assert table.reading["counts"]["first"][:2] == ["3", "4"]
    assert "not scaled (300): 3, 4, " in table.said and "take them for words" in table.said
    for X in word_counts(tail=9), -word_counts():
        assert load(X).sparse_kind == "numbers" and "words" not in load(X).said


def probabilities(model, X):
    return gdcurve.Classifier(model).fit(csr_array(X), LABELS).predict_proba(csr_array(X))


@pytest.mark.parametrize("kind", ["words", "flags", "signed words"])
def test_logistic_l2_on_a_sparse_matrix_is_scikit_learns(kind, monkeypatch):
    monkeypatch.setattr("gdcurve.models.logistic.GAP_A_ROW", 1e-8)
    X, _ = numbers(kind)
    reference = LogisticRegression(tol=1e-9, max_iter=1000).fit(X, LABELS).predict_proba(X)
    found = gdcurve.Classifier("logistic-l2", metric="log-loss").fit(csr_array(X), LABELS)
    np.testing.assert_allclose(found.predict_proba(X), reference, atol=1e-3)


def test_naive_bayes_is_multinomial_on_a_vocabulary_and_gaussian_on_other_numbers():
    X = word_counts()
    expected = MultinomialNB().fit(X, LABELS).predict_proba(X)
    np.testing.assert_allclose(probabilities("naive-bayes", X), expected, atol=1e-9)
    X = word_counts(tail=9) * np.random.default_rng(0).normal(size=(ROWS, WORDS))
    reference = GaussianNB(var_smoothing=1e-3 / X.var(axis=0).max()).fit(X, LABELS)
    found = probabilities("naive-bayes:variance=class", X)
    np.testing.assert_allclose(found, reference.predict_proba(X), atol=1e-9)
    reference.var_[:] = reference.var_.mean(axis=0)
    np.testing.assert_allclose(
        probabilities("naive-bayes", X), reference.predict_proba(X), atol=1e-9
    )


@pytest.mark.parametrize("width", [120, WORDS])
def test_the_hybrid_on_sparse_numbers_equals_its_formula(width):
    X = (word_counts(tail=9) * np.geomspace(1, 1000, WORDS))[:, :width]
    variances = X.var(axis=0)
    design = X / np.maximum(2 * np.sqrt(variances + hybrid.EPSILON), variances / X.mean(axis=0))
    lengths = (design**2).sum(axis=int(width > ROWS))
    scores, evidence = [], []
    for penalty in hybrid.PENALTIES:
        extended = np.c_[design, np.full(ROWS, np.sqrt(penalty / hybrid.INTERCEPT_PENALTY))]
        fit = LogisticRegression(C=1 / penalty, fit_intercept=False, tol=1e-9, max_iter=1000)
        p = fit.fit(extended, LABELS).predict_proba(extended)
        volume = np.log1p(p.prod(axis=1).mean() * lengths / penalty).sum()
        cost = penalty * (fit.coef_**2).sum()
        evidence.append(-log_loss(LABELS, p, normalize=False) - (cost + volume) / 2)
        scores.append(fit.decision_function(extended))
    expected = softmax(evidence + hybrid.LOG_PRIOR) @ scores
    found = probabilities("hybrid:handover=0", X)[:, 1]
    np.testing.assert_allclose(found, expit(expected), atol=5e-3)


def test_many_rare_flags_get_one_model_whether_they_are_dense_or_sparse(monkeypatch):
    X = np.sign(word_counts(tail=9))[:, :120]
    sparse = probabilities("logistic-l2", X)
    monkeypatch.setattr("gdcurve.reading.storage.FEWEST_SPARSE", 1000)
    np.testing.assert_allclose(probabilities("logistic-l2", X), sparse, atol=5e-3)


def test_the_test_rows_decide_nothing():
    X = np.c_[word_counts(), np.zeros(ROWS)]
    odd = np.full((3 * ROWS, WORDS + 1), -1e6)
    table, alone = load(X, test=(odd, np.tile(LABELS, 3))), load(X)
    assert table.reading["counts"] == alone.reading["counts"] and not table.numeric_names
    assert (table.sparse[:ROWS] != alone.sparse).nnz == 0


def test_empty_columns_cost_nothing_even_with_many_classes():
    compact, labels = csr_array(word_counts()), np.arange(ROWS) % 77
    places = np.sort(np.random.default_rng(0).choice(2**20, WORDS, replace=False))
    hashed = csr_array((compact.data, places[compact.indices], compact.indptr), (ROWS, 2**20))
    assert load(hashed, labels).sparse.shape == (ROWS, WORDS)
    assert errors(hashed, labels) == errors(compact, labels)


def test_a_column_with_gaps_is_numeric():
    X = word_counts()
    X[0, 5] = np.nan
    table = load(X)
    assert np.array_equal(table.numeric[:, 0], X[:, 5], equal_nan=True)
    assert np.array_equal(table.sparse.toarray(), np.delete(X, 5, axis=1))


def test_words_from_text_stay_words():
    texts = [f"the cat number w{row % 7} sat on mat m{row}" for row in range(ROWS)]
    table = load(texts)
    assert not table.numeric_names and table.sparse.sum() == 8 * ROWS


def test_with_no_features_a_classifier_gets_the_matrix_as_it_was_given():
    X = np.c_[np.zeros(ROWS), -word_counts(), measurements()[:, :2]]
    chosen = make_column_transformer(("passthrough", [1, 2, WORDS + 1]))
    models = [make_pipeline(chosen, LogisticRegression(tol=1e-9))]
    found = errors(csr_array(X), models=models, features="none")
    expected = errors(X[:, [1, 2, WORDS + 1]], models="logistic-l2", features="none")
    assert found == pytest.approx(expected, rel=2e-3)


def test_a_matrix_of_zeros_is_refused():
    with pytest.raises(GdcurveError, match="0 in every training row"):
        load(csr_array((ROWS, 5)))
