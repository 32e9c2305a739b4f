"""Which rows are copies of each other, and which are only alike."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from read_tables import load_table
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer
from tables import table_from

import gdcurve
from gdcurve.dependence.copies import find_copies
from gdcurve.settings.run import TableOptions

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def table_of(labels, numeric=None, categorical=None, sparse=None, texts=None):
    words = {}
    if texts is not None:
        counter = CountVectorizer(token_pattern=r"\w+|[^\w\s]", binary=True, dtype=np.float64)
        sparse = counter.fit_transform(texts).sorted_indices()
        words = {"text_names": ("text",), "word_counts": (sparse.shape[1],)}
    sparse = None if sparse is None else csr_array(sparse, dtype=np.float64)
    return table_from(numeric, categorical, labels, sparse=sparse, **words)


def in_each_storage(matrix, labels):
    half = matrix.shape[1] // 2
    yield table_of(labels, numeric=matrix)
    yield table_of(labels, categorical=matrix)
    yield table_of(labels, sparse=matrix)
    yield table_of(labels, numeric=matrix[:, :half], sparse=matrix[:, half:])


def are_the_copies(found, originals):
    return pd.factorize(found)[0].tolist() == pd.factorize(np.asarray(originals))[0].tolist()


def sentences(rng, count, length, vocabulary=5000):
    """Words follow Zipf's law."""
    shares = 1 / np.arange(1, vocabulary + 1)
    drawn = rng.choice(vocabulary, (count, length), p=shares / shares.sum())
    return [" ".join(f"w{word}" for word in row) for row in drawn]


def reposted(rng, text, accounts=10**6):
    return f"RT @user{rng.integers(accounts)}: {text} https://example.org/{rng.integers(10**9):x}"


def tosses(rng, count):
    return rng.integers(2, size=count)


def test_copies_of_a_row_are_found_and_numbered_from_zero(rng):
    rows = rng.permutation(np.r_[0:400, 0:40, 0:10])
    values = rng.normal(size=(400, 4))
    values[::7, 1] = np.nan
    found = find_copies(table_of(tosses(rng, 400)[rows], values[rows]))
    assert are_the_copies(found, rows) and set(found) == set(range(400))


def test_a_table_of_nothing_but_copies(rng):
    rows = np.tile(np.arange(30), 4)
    table = table_of(tosses(rng, 30)[rows], rng.normal(size=(30, 4))[rows])
    assert are_the_copies(find_copies(table), rows)


def test_rows_that_differ_only_in_which_column_holds_a_value_are_no_copies():
    rows = np.tile(np.arange(24), 2)
    for table in in_each_storage(np.tile(np.eye(24), 5)[rows], rows % 2):
        assert are_the_copies(find_copies(table), rows)


def test_copies_are_found_however_the_columns_are_stored(rng):
    rows = np.r_[0:300, 0:30]
    matrix, labels = (rng.random((300, 200)) < 0.05)[rows] * 1.0, tosses(rng, 300)[rows]
    assert all(are_the_copies(find_copies(t), rows) for t in in_each_storage(matrix, labels))
    assert all(find_copies(t) is None for t in in_each_storage(matrix[:, :12], labels))


def test_classes_that_are_a_few_sets_of_ticks_many_times_over(rng):
    ticks = np.zeros((12, 6, 40))
    for variants in ticks:
        signs = rng.choice(40, 5, replace=False)
        variants[:, signs] = 1 - np.eye(6, 5)
    rows = rng.permutation(720) % 72
    for table in in_each_storage(ticks.reshape(72, 40)[rows], rows // 6):
        assert are_the_copies(find_copies(table), rows)


def test_ticks_that_are_tossed_for_each_row_are_no_copies(rng):
    labels = rng.integers(12, size=720)
    signs = np.array([rng.permutation(40) < 5 for _ in range(12)])
    ticks = signs[labels] * (rng.random((720, 40)) < 5 / 6) * 1.0
    assert all(find_copies(table) is None for table in in_each_storage(ticks, labels))


@pytest.mark.parametrize(("columns", "levels"), [(4, 3), (3, 3), (3, 4), (2, 9)])
def test_patterns_that_repeat_by_chance_are_independent_rows(rng, columns, levels):
    codes = rng.integers(levels, size=(2000, columns))
    labels = codes[:, 0] + codes[:, 1] >= levels
    assert find_copies(table_of(labels, categorical=codes)) is None
    more = rng.integers(3, size=(2000, 3))
    assert find_copies(table_of(labels, categorical=np.c_[codes, more])) is None
    assert find_copies(table_of(labels, np.eye(levels)[codes].reshape(2000, -1))) is None


def test_a_commonplace_row_is_no_copy_and_hides_none(rng):
    values, labels = rng.normal(size=(1000, 4)), tosses(rng, 1000)
    values[:300], labels[:300] = 0, 0
    assert find_copies(table_of(labels, values)) is None
    rows = np.r_[0:1000, 900:1000]
    assert are_the_copies(find_copies(table_of(labels[rows], values[rows])), rows)


def test_copies_of_a_text_stay_together_but_empty_cells_do_not(rng):
    texts = [f"the film number {n} was fine" for n in range(50)]
    texts += [texts[3].upper(), "", ""]
    table = table_of(tosses(rng, 53), rng.normal(size=(53, 4)), texts=texts)
    assert are_the_copies(find_copies(table), [*range(50), 3, 51, 52])


def test_short_texts_are_copies_only_beyond_chance(rng):
    texts, labels = np.array(sentences(rng, 500, 3, vocabulary=40)), tosses(rng, 500)
    assert find_copies(table_of(["w0" in text.split() for text in texts], texts=texts)) is None
    texts = np.array([" ".join(map(str, rng.choice(300, 3, replace=False))) for _ in labels])
    rows = np.tile(np.arange(500), 3)
    assert are_the_copies(find_copies(table_of(labels[rows], texts=texts[rows])), rows)


@pytest.mark.parametrize(("length", "accounts"), [(16, 10**6), (20, 50), (200, 50)])
def test_a_text_posted_again_with_another_handle_and_link(rng, length, accounts):
    originals, rows = sentences(rng, 300, length), rng.permutation(900) % 300
    texts = [reposted(rng, originals[row], accounts) for row in rows]
    found = find_copies(table_of(tosses(rng, 900), rng.normal(size=(900, 2)), texts=texts))
    assert pd.Series(rows).groupby(found).nunique().max() == 1
    assert np.mean(pd.Series(found).groupby(rows).nunique() == 1) > 0.95


def test_a_long_text_with_one_word_in_thirty_changed(rng):
    originals = sentences(rng, 200, 150)
    edited = [
        " ".join([*text.split()[5:], more])
        for text, more in zip(originals, sentences(rng, 200, 5), strict=True)
    ]
    found = find_copies(table_of(tosses(rng, 400), texts=originals + edited))
    assert np.mean(found[:200] == found[200:]) > 0.95 and len(set(found[:200])) == 200


def test_tossed_labels_of_reposted_texts_cannot_be_learnt(rng):
    originals, rows = sentences(rng, 150, 16), rng.permutation(600) % 150
    texts = [reposted(rng, originals[row]) for row in rows]
    labels = (np.arange(150) % 2)[rows]
    options = {"models": "logistic-l2", "sizes": [500], "repeats": 30, "jobs": 1}
    honest = gdcurve.run(texts, labels, **options).curve["error"][0]
    leaky = gdcurve.run(texts, labels, groups="none", **options).curve["error"][0]
    assert honest == pytest.approx(0.5, abs=0.12) and leaky < 0.05


@pytest.mark.parametrize("length", [5, 12, 60])
def test_unrelated_texts_are_no_copies(rng, length):
    assert find_copies(table_of(tosses(rng, 3000), texts=sentences(rng, 3000, length))) is None


@pytest.mark.parametrize("rows", [300, 3000])
@pytest.mark.parametrize("forms", [1, 3, 10])
@pytest.mark.parametrize("length", [4, 8, 16])
def test_texts_that_fill_in_a_form_are_no_copies(rng, rows, forms, length):
    fixed, labels = sentences(rng, forms, length, vocabulary=300), np.arange(rows) % forms
    texts = [
        f"{fixed[form]} item{rng.integers(40)} to town{rng.integers(40)} order {number}"
        for number, form in enumerate(labels)
    ]
    found = find_copies(table_of(labels, texts=texts))
    if found is not None:  # long ones that are filled in almost alike, but never a whole form
        assert length == 16 and pd.Series(found).groupby(labels).nunique().min() >= 5


def test_a_chain_of_alike_texts_is_no_group_but_its_exact_copies_are(rng):
    texts = [" ".join(f"w{word}" for word in range(start, start + 30)) for start in range(1000)]
    rows = np.r_[0:1000, 500]
    found = find_copies(table_of(tosses(rng, 1001), texts=[texts[row] for row in rows]))
    assert are_the_copies(found, rows)


def test_rows_that_share_only_a_stock_phrase_are_no_copies(rng):
    stock = ["ok", "no comment", "please call me back later", "I would rather not say, thank you"]
    texts = sentences(rng, 800, 12) + stock * 50
    labels = np.r_[tosses(rng, 800), [0, 1, 0, 1] * 50]
    assert find_copies(table_of(labels, rng.normal(size=(1000, 1)), texts=texts)) is None


@pytest.mark.parametrize(("options", "words"), [(8, 1), (14, 1), (40, 2)])
def test_rows_with_the_same_ticks_are_no_copies(rng, options, words):
    names = np.array([" ".join(f"o{o}w{w}" for w in range(words)) for o in range(options)])
    ticks = rng.random((3000, options)) < 0.3
    table = table_of(ticks[:, 0], texts=[";".join(names[row]) for row in ticks])
    assert find_copies(table) is None
    ages = rng.integers(18, 70, (3000, 1)).astype(float)
    assert find_copies(replace(table, numeric=ages, numeric_names=("age",))) is None


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the real tables in ../shared are absent")
def test_of_the_corpus_only_tables_with_exact_copies_have_any():
    options = TableOptions(target="target", groups="none", time="none")
    files = CORPUS.glob("*.csv.gz")
    found = {f.name[:-7] for f in files if find_copies(load_table(f, options)) is not None}
    assert found == {"letter", "splice", "wine-quality-white", "yeast"}
