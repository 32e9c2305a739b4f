"""The forest: its kernels against plain Python, and its fits against scikit-learn's."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from model_tools import batch_of, blobs, rows_of, scores_of
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from tables import source_of, table_from

from gdcurve.engine.experiment import Experiment
from gdcurve.kernels.forest import (
    LEAF,
    NODE,
    VOTE,
    Growth,
    OutOfBag,
    Training,
    Trees,
    grow,
    tree_buffers,
)
from gdcurve.models.defaults import default_models
from gdcurve.models.registry import build_model
from gdcurve.reading.formats.matrices import labelled
from gdcurve.reading.load import load_dataset
from gdcurve.settings.run import TableOptions
from gdcurve.table import Dependence

TREES_ALONE = "forest:linear=0"


def fitted(spec, batch, seed=0):
    return next(build_model(spec)[1].fit(batch, np.array([seed], np.uint32)))


def checkerboard(rows=900, noise=2):
    """No straight boundary does better than guessing."""
    numbers = np.random.default_rng(0).uniform(-1, 1, (rows, 2 + noise))
    return numbers, (numbers[:, 0] * numbers[:, 1] > 0).astype(int)


def table_of(numbers, labels, levels=None, **details):
    return table_from(numbers, levels, labels, **details)


def experiment(table, spec="forest", metric="error", mode="standardize", times=None):
    source = source_of(table, metric, mode, bins=8, dependence=Dependence(times=times))
    return Experiment(source, dict([build_model(spec)]), [10])


def errors(table, spec="forest", m=500, repeats=range(3), **options):
    [(losses, _)] = experiment(table, spec, **options).run((m, repeats, [spec]))
    return losses.errors


def one_tree(features, labels, cuts, largest_leaf):
    """Grown on all the rows."""
    rows, columns = features.shape
    training = Training(
        features.T.copy(),
        np.int32(labels),
        np.zeros(columns, bool),
        np.arange(columns),
        np.arange(rows),
    )
    roots, nodes, votes = np.empty(2, int), np.empty(2 * rows, NODE), np.empty(rows, VOTE)
    trees, growth = Trees(roots, nodes, votes), Growth(rows, cuts, largest_leaf)
    out_of_bag = OutOfBag(np.empty((0, 0)), np.empty(rows, bool))
    grow(training, growth, np.zeros(1, np.uint64), tree_buffers(rows, 2 * rows), trees, out_of_bag)
    return trees


def walk(trees, tree, row, classes):
    """The classes' shares in the leaf that one row reaches."""
    nodes, shares = trees.nodes[trees.roots[tree] :], np.zeros(classes)
    node = nodes[0]
    while node["column"] != LEAF:
        is_inside = node["low"] <= row[node["column"]] <= node["high"]
        node = nodes[node["first"] if is_inside else node["first"] + 1]
    votes = trees.votes[node["first"] : node["last"]]
    shares[votes["label"]] = votes["share"]
    return shares


@pytest.mark.parametrize("seed", range(6))
def test_with_cuts_to_spare_a_stump_is_scikit_learns(seed):
    generator = np.random.default_rng(seed)
    labels = np.sort(generator.integers(3, size=400))
    features = (generator.random((400, 5)) < generator.uniform(0.1, 0.9, (3, 5))[labels]) * 1.0
    trees = one_tree(features, labels, cuts=200, largest_leaf=399)
    expected = DecisionTreeClassifier(max_depth=1).fit(features, labels).predict_proba(features)
    assert [walk(trees, 0, row, 3) for row in features] == pytest.approx(expected, abs=1e-6)


def test_a_tree_with_the_smallest_leaves_gives_back_every_label():
    features, _, labels = blobs(4, 3, (), 200, spread=0.2)
    trees = one_tree(features, labels, cuts=3, largest_leaf=1)
    assert np.array_equal([walk(trees, 0, row, 4) for row in features], np.eye(4)[labels])


@pytest.mark.parametrize("classes", [2, 4])
def test_with_a_fixed_share_its_probabilities_are_the_leaves_and_the_hybrids(classes):
    features, codes, labels = blobs(classes, 3, (4, 2), 120)
    batch = batch_of(features[::2], codes[::2], labels[::2], levels=(4, 2))
    forest, rows = fitted("forest:trees=7:linear=0.25", batch), rows_of(features, codes, (4, 2))
    votes = [
        sum(walk(forest.trees, tree, row, classes) for tree in range(7))
        for row in np.c_[features, rows.codes]
    ]
    of_trees = (np.array(votes) / 7 + 0.05 * np.bincount(labels[::2]) / 60) / 1.05
    of_hybrid = softmax(scores_of("hybrid", batch, features, codes), axis=1)
    assert np.exp(forest(rows)) == pytest.approx(0.75 * of_trees + 0.25 * of_hybrid, abs=1e-6)


def test_by_default_its_scores_are_the_three_terms_times_their_shares():
    features, codes, labels = blobs(3, 3, (4,), 120)
    batch, rows = batch_of(features, codes, labels), rows_of(features, codes, (4,))
    forest, priors = fitted("forest", batch), np.bincount(labels) / 120
    of_trees = np.exp(fitted(TREES_ALONE, batch)(rows))
    of_hybrid = softmax(scores_of("hybrid", batch, features, codes), axis=1)
    a, b, c = forest.shares
    expected = a * np.log(of_trees / priors) + b * np.log(of_hybrid / priors + 0.05)
    assert forest(rows) == pytest.approx(expected + c * np.log(priors), abs=1e-6)


def test_it_trusts_the_part_that_predicts_held_out_rows():
    numbers, curved = checkerboard(1200, noise=18)
    none, rng = np.empty((1200, 0), int), np.random.default_rng(0)
    straight = numbers.sum(axis=1) > 0
    trees, _, _ = fitted("forest", batch_of(numbers[:, :3], none, curved)).shares
    assert trees > 1
    assert fitted("forest", batch_of(numbers, none, straight)).shares[1] > 0.9
    tossed = rng.integers(2, size=1200)
    assert fitted("forest", batch_of(numbers, none, tossed)).shares[0] < 0.45


def test_trees_that_know_a_group_by_heart_get_no_trust_for_that():
    rng, groups = np.random.default_rng(0), np.arange(1200) // 4
    numbers, labels = rng.normal(size=(300, 3))[groups], (groups >= 150).astype(int)
    batch = batch_of(numbers, np.empty((1200, 0), int), labels)
    by_group = replace(batch, units=Dependence(groups).units()[None])
    assert fitted("forest", by_group).shares[0] < 0.35 < 1 < fitted("forest", batch).shares[0]


def test_it_follows_a_curved_boundary_nearly_as_well_as_scikit_learns_forest():
    numbers, labels = checkerboard(1500)
    none = np.empty((1500, 0), int)
    peer = RandomForestClassifier(30, random_state=0).fit(numbers[:500], labels[:500])
    batch = batch_of(numbers[:500], none[:500], labels[:500])
    predicted = scores_of("forest", batch, numbers[500:], none[500:]).argmax(axis=1)
    assert np.mean(predicted == labels[500:]) > peer.score(numbers[500:], labels[500:]) - 0.03


def test_a_fit_predicts_a_row_alone_as_among_others_and_after_pickling():
    features, codes, labels = blobs(3, 3, (4,), 90)
    forest, rows = (
        fitted("forest", batch_of(features, codes, labels)),
        rows_of(features, codes, (4,)),
    )
    stored = pickle.dumps(forest)
    alone = [pickle.loads(stored)(rows.some(slice(i, i + 1)))[0] for i in range(90)]
    assert alone == pytest.approx(forest(rows), abs=1e-12)
    assert not any(value.tobytes() in stored for value in features.ravel())


@pytest.mark.parametrize("spec", ["forest", TREES_ALONE])
def test_a_split_has_the_same_bytes_in_any_block(spec):
    features, codes, labels = blobs(3, 4, (5,), 300)
    table, options = table_of(features, labels, codes), {"m": 100, "metric": "log-loss"}
    alone = [errors(table, spec, repeats=range(i, i + 1), **options)[0] for i in range(5)]
    assert errors(table, spec, repeats=range(5), **options).tolist() == alone


def test_a_column_of_hundreds_of_levels_does_not_drown_the_others():
    numbers, labels = checkerboard()
    levels = np.random.default_rng(1).integers(300, size=(900, 1))
    assert errors(table_of(numbers, labels, levels)).mean() < 0.08


def test_the_order_of_levels_means_nothing_to_it():
    levels = np.random.default_rng(1).integers(6, size=(900, 2))
    table = table_of(np.empty((900, 0)), levels.sum(axis=1) % 2, levels)
    reordered = replace(table, codes=np.int32([3, 0, 5, 1, 4, 2])[table.codes])
    assert errors(table, TREES_ALONE).mean() < 0.02
    losses = (errors(t, TREES_ALONE, m=40, metric="log-loss") for t in (table, reordered))
    assert np.array_equal(*losses)


def test_it_learns_despite_gaps_a_large_offset_and_a_wild_value():
    numbers, labels = checkerboard()
    numbers[:, 0] += 1e10
    numbers[::100, 1] = 1e12
    numbers[::7, 2] = numbers[::50, 0] = np.nan
    assert errors(table_of(numbers, labels), TREES_ALONE).mean() < 0.1


def test_it_learns_from_bins():
    numbers, labels = checkerboard()
    assert errors(table_of(numbers, labels), mode="discretize").mean() < 0.1


def test_it_joins_a_word_to_an_ordinary_column_among_thousands_of_words():
    generator = np.random.default_rng(2)
    numbers, words = generator.uniform(-1, 1, (900, 1)), generator.random((900, 2000)) < 0.01
    words[:, 1234] = generator.random(900) < 0.5
    labels = np.where(words[:, 1234], np.abs(numbers[:, 0]) < 0.7, np.abs(numbers[:, 0]) > 0.7)
    table = table_of(numbers, labels, sparse=csr_array(words * 1.0))
    assert errors(table).mean() < 0.1 < 0.25 < errors(table, "hybrid").mean()


def test_words_do_not_drown_the_ordinary_columns():
    numbers, labels = checkerboard()
    words = csr_array((np.random.default_rng(2).random((900, 300)) < 0.2) * 1.0)
    assert errors(table_of(numbers, labels, sparse=words), TREES_ALONE).mean() < 0.1


def test_equal_priors_divide_the_votes_by_the_classes_shares():
    features, codes, labels = blobs(2, 2, (), 100)
    labels = np.int32(np.arange(100) >= 85)
    batch, rows = batch_of(features, codes, labels), rows_of(features, codes, ())
    balanced = replace(batch, task=replace(batch.task, equal_priors=True))
    expected = softmax(fitted(TREES_ALONE, batch)(rows) - np.log([0.85, 0.15]), axis=1)
    assert softmax(fitted(TREES_ALONE, balanced)(rows), axis=1) == pytest.approx(expected)


def test_it_gets_few_repeats_but_one_for_each_period_of_time():
    numbers, labels = checkerboard(20_000)
    by_row = experiment(table_of(numbers, labels))
    assert [by_row.repeats_of("forest", m) for m in (400, 5000, 18_000)] == [10, 5, 10]
    in_time = experiment(table_of(numbers, labels), times=np.arange(20_000.0))
    assert in_time.repeats_of("forest", 5000) == in_time.source.sample.folds == 10


def test_it_is_a_default_except_on_words_and_embeddings():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(40, 120)))
    texts = [" ".join(rng.choice(list("abcdefghijklmnop"), 6)) for _ in range(40)]

    def has_forest(frame):
        return "forest" in default_models(
            load_dataset(labelled(frame, [0, 1] * 20), TableOptions())
        )

    assert has_forest(wide.iloc[:, :5]) and has_forest((10 * wide).round())
    assert has_forest(wide.assign(kind=["a", "b", "b", "a"] * 10))
    assert has_forest(pd.DataFrame({"text": texts, "age": wide[0]}))
    assert has_forest((wide > 1.6) * 1.0)
    assert not has_forest(wide) and not has_forest(texts)
    assert not has_forest(pd.DataFrame({"vector": list(wide.to_numpy()[:, :8])}))
