"""Columns of text, arrays and sparse matrices."""

import numpy as np
import pandas as pd
import pytest
from read_tables import load_table
from scipy.sparse import coo_matrix

from gdcurve.errors import GdcurveError
from gdcurve.reading import limits
from gdcurve.reading.formats.matrices import labelled
from gdcurve.settings.run import TableOptions

REVIEWS = [f"film {n} was {('dull', 'great')[n % 2]} from start to end" for n in range(20)]
LABELS = np.arange(20) % 2


def load(X, y=LABELS, **options):
    return load_table(labelled(X, y), TableOptions(**options))


def test_sentences_are_used_alone_and_beside_other_columns():
    frame = pd.DataFrame({"id": range(20), "review": REVIEWS})
    assert load(frame).text_names == ("review",)
    assert load(frame).fingerprint() == load(REVIEWS).fingerprint()
    frame["stars"] = np.sqrt(np.arange(20))
    both = load(frame)
    assert both.fingerprint() == load(frame, text="review").fingerprint()
    assert (both.numeric_names, both.sparse.shape) == (("stars",), (20, 28))


@pytest.mark.parametrize("write", [";".join, ", ".join, list, np.array, str])
def test_tick_boxes_give_a_feature_for_each_option(write):
    options = np.array(["Bus", "Car pool", "Own car", "Train"])
    ticked = np.random.default_rng(0).random((60, 4)) < 0.5
    frame = pd.DataFrame({"travel": [write(options[row].tolist()) for row in ticked]})
    table = load(frame, np.arange(60) % 2)
    np.testing.assert_array_equal(table.numeric, ticked)
    assert "Tick boxes: travel (4 options)." in [finding.text for finding in table.findings]


def test_the_training_rows_alone_decide_how_text_is_cut():
    test = labelled(["这部电影非常好看" * 20 + " 好"] * 20, LABELS)
    training = labelled([f"{review} 好 看" for review in REVIEWS], LABELS)
    table = load_table(training, TableOptions(text=("text",)), test=test)
    assert table.sparse[20:].sum(axis=1).tolist() == [1] * 20  # cut by character, it would be 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It's good, GOOD!", ["it's", "good", ",", "!"]),
        ("फ़िल्म अच्छी है", ["फ़िल्म", "अच्छी", "है"]),
        ("这部电影非常好看 imax", [*"这部电影非常好看", "imax"]),
        ("这部 电影 非常 好看", ["这部", "电影", "非常", "好看"]),
    ],
)
def test_what_a_word_is(text, words):
    # Each word alone in a row of its own must set one column, and the text exactly those.
    texts = [text] * 20 + words
    matrix = load(texts, np.arange(len(texts)) % 2, text="text").sparse.toarray()
    assert matrix[20:].sum(axis=1).tolist() == [1] * len(words)
    assert matrix[0].tolist() == matrix[20:].sum(axis=0).tolist() == [1] * len(words)


def test_an_arrays_columns_are_all_features():
    X = np.c_[np.arange(20), 20200101 + np.arange(20), np.arange(20) // 2].astype(np.int32)
    table = load(X)
    assert table.numeric.tolist() == X.tolist() and table.groups is None


def test_float32_keeps_its_values_and_the_callers_array_is_untouched():
    X = np.random.default_rng(0).standard_normal((600, 300), dtype=np.float32)
    X[-1, -2:] = np.inf, -0.0
    before = X.tobytes()
    table = load(X, np.arange(600) % 200)  # three rows a class, and still no quantity
    np.testing.assert_array_equal(table.numeric, np.where(np.isfinite(X), X, np.nan))
    assert len(table.classes) == 200 and X.tobytes() == before


def test_a_million_sparse_features_stay_sparse(monkeypatch):
    X = coo_matrix((np.ones(200), (np.arange(200) % 20, np.arange(200) * 5_000)), (20, 10**6))
    table = load(X)
    assert (table.sparse != X.tocsr()[:, ::5_000]).nnz == 0 and table.numeric.size == 0
    monkeypatch.setitem(limits.LIMITS, "words or sparse features", 10**5)
    with pytest.raises(GdcurveError, match="1,000,000 words or sparse features"):
        load(X)
    with pytest.raises(GdcurveError, match="NaN"):
        load(X.tocsr()[:, :10] * np.nan)


def test_one_index_in_two_orders_is_refused():
    X, y = pd.DataFrame({"a": np.sqrt(np.arange(20))}), pd.Series(LABELS)
    with pytest.raises(GdcurveError, match="same index in different orders"):
        load(X, y[::-1])
    assert load(X, y.set_axis(range(100, 120))).labels.tolist() == LABELS.tolist()


class Touches:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_an_npz_file_is_never_unpickled(tmp_path):
    y = np.array([Touches(tmp_path / "touched")] * 20)
    np.savez(tmp_path / "data.npz", X=np.eye(20), y=y)
    with pytest.raises(GdcurveError, match="never unpickled"):
        load_table(tmp_path / "data.npz", TableOptions())
    assert not (tmp_path / "touched").exists()
