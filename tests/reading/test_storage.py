"""The same numbers get the same model, whether they come as an array or as a sparse matrix."""

import numpy as np
import pytest
from read_tables import load_table
from scipy.sparse import csr_array
from sklearn.compose import make_column_transformer
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import gdcurve
from gdcurve.errors import GdcurveError
from gdcurve.reading.formats.matrices import labelled
from gdcurve.settings.run import TableOptions

ROWS, WORDS = 240, 300
LABELS = np.arange(ROWS) % 2
QUICK = {"sizes": [100], "repeats": 3, "jobs": 1, "metric": "log-loss"}


def word_counts():
    """Every word is used, and none in more than a few rows."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(1, 0.03, (2, WORDS))[LABELS]).astype(float)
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
    crowded = sum(np.roll(word_counts(), shift, axis=1) for shift in range(10))
    return {
        "measurements": (measurements(), 8),
        "words": (word_counts(), 0),
        "words and filled columns": (np.c_[word_counts(), measurements()[:, :3]], 3),
        "words and rare amounts": (np.c_[amounts, word_counts()], 2),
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


def test_the_run_says_which_columns_are_counts():
    table = load(np.c_[measurements()[:, :2], np.zeros(ROWS), word_counts()])
    assert table.reading["numeric"] == ["0", "1"] and table.reading["empty_columns"] == ["2"]
    assert table.reading["counts"]["first"][:2] == ["3", "4"]
    assert any("counts" in f.text and "(300): 3, 4, " in f.text for f in table.findings)


@pytest.mark.parametrize("kind", ["measurements", "words"])
def test_one_negative_cell_changes_no_model(kind):
    X, _ = numbers(kind)
    touched = X.copy()
    touched[np.flatnonzero(X[:, 7] == 0)[0], 7] = -1e-9
    linear = slice(9)  # any change of a value gives the forest other random cuts
    before, after = (errors(csr_array(each)) for each in (X, touched))
    assert len(after) == len(before) and after[linear] == pytest.approx(before[linear], abs=1e-3)


def test_the_test_rows_decide_nothing():
    X = np.c_[word_counts(), np.zeros(ROWS)]
    odd = np.full((3 * ROWS, WORDS + 1), -1e6)
    table, alone = load(X, test=(odd, np.tile(LABELS, 3))), load(X)
    assert table.reading["counts"] == alone.reading["counts"] and not table.numeric_names
    assert (table.sparse[:ROWS] != alone.sparse).nnz == 0


def test_signed_counts_are_multinomial_with_a_word_for_each_sign():
    X = word_counts()
    hashed = X[:, ::2] - X[:, 1::2] * (X[:, ::2] == 0)
    words = np.c_[np.maximum(hashed, 0), np.maximum(-hashed, 0)]
    train, test = slice(200), slice(200, None)
    words = words[:, words[train].any(axis=0)]
    reference = MultinomialNB().fit(words[train], LABELS[train]).predict_proba(words[test])
    options = {"test": (csr_array(hashed[test]), LABELS[test]), "sizes": [200], "repeats": 2}
    found = errors(csr_array(hashed[train]), LABELS[train], models="naive-bayes", **options)
    assert found[0] == pytest.approx(log_loss(LABELS[test], reference))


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
