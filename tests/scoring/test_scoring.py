"""Whole splits, from preparing the features to the metric, against a scikit-learn Pipeline."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from scipy import sparse, special, stats
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from tables import draw, random_table, rows_of_splits, source_of

from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.models.base import Linear
from gdcurve.models.logistic import LogisticL2
from gdcurve.models.naive_bayes import NaiveBayes
from gdcurve.sampling.columns import Rows
from gdcurve.table import Dependence


def losses_of(model, source, m, splits=8):
    unweighted = replace(source.task.protocol, reweights_classes=False)
    source.task = replace(source.task, protocol=unweighted)  # test_rare_classes has the weights
    batch, evaluate, seeds = draw(source, m, splits)
    return evaluate(model.fit(batch, seeds))


def errors_of(model, source, m, splits=8):
    return losses_of(model, source, m, splits).errors


def pipeline_probabilities(
    table, m, scaler=StandardScaler, metric="error", on_training=False, **more
):
    X, p = np.column_stack([table.numeric, table.codes]), table.numeric.shape[1]
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), scaler()), slice(0, p)),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), slice(p, None)),
    )
    pipeline = make_pipeline(columns, LogisticRegression(solver="newton-cg", tol=1e-10))
    spared = int(metric in ("balanced-error", "macro-f1"))
    for train, test in rows_of_splits(table, m, spared=spared, **more):
        rows = train if on_training else test
        probabilities = pipeline.fit(X[train], table.labels[train]).predict_proba(X[rows])
        if metric == "balanced-error":  # it asks for the probability that most exceeds its share
            probabilities /= np.bincount(table.labels[train])
        yield table.labels[rows], probabilities


def auc(truth, probabilities):
    areas = [metrics.roc_auc_score(truth == k, probabilities[:, k]) for k in np.unique(truth)]
    return 1 - np.mean(areas)


REFERENCES = {
    "error": lambda truth, p: metrics.zero_one_loss(truth, p.argmax(axis=1)),
    "balanced-error": lambda truth, p: 1 - metrics.balanced_accuracy_score(truth, p.argmax(axis=1)),
    "log-loss": metrics.log_loss,
    "auc": auc,
    "macro-f1": lambda truth, p: 1 - metrics.f1_score(truth, p.argmax(axis=1), average="macro"),
    "brier": lambda truth, p: metrics.brier_score_loss(truth, p, labels=range(p.shape[1])),
}
SPLIT_BY = {
    "row": Dependence(),
    "fixed test": Dependence(),
    "group": Dependence(groups=np.arange(600) % 70),
    "time": Dependence(times=np.arange(600.0)),
}


@pytest.mark.parametrize("metric", REFERENCES)
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("split_by", SPLIT_BY)
def test_penalised_logistic_equals_a_pipeline(metric, classes, split_by, monkeypatch):
    monkeypatch.setattr("gdcurve.models.logistic.GAP_A_ROW", 1e-8)
    table = random_table(
        600, 3, (3, 20), classes, gaps=0.1, test_rows=50 * (split_by == "fixed test")
    )
    dependence = SPLIT_BY[split_by]
    losses = losses_of(LogisticL2(), source_of(table, metric, dependence=dependence), 30)
    for ours, on_training in [(losses.errors, False), (losses.train_errors, True)]:
        splits = pipeline_probabilities(
            table, 30, metric=metric, on_training=on_training, dependence=dependence
        )
        assert ours == pytest.approx([REFERENCES[metric](*split) for split in splits], abs=1e-4)


def test_rescaling_for_each_split_equals_a_pipeline(monkeypatch):
    monkeypatch.setattr("gdcurve.models.logistic.GAP_A_ROW", 1e-8)
    table = random_table(150, 4, (3,), gaps=0.1)
    expected = [metrics.log_loss(*s) for s in pipeline_probabilities(table, 30, MinMaxScaler)]
    source = source_of(table, "log-loss", "rescale")
    assert errors_of(LogisticL2(), source, 30) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_costs_choose_the_class_of_least_expected_cost(classes):
    table = random_table(150, 3, (3,), classes, signal=0.4)
    costs = np.array([[0, 1, 3], [6, -1, 2], [1, 9, 0]], float)[:classes, :classes].copy()
    splits = pipeline_probabilities(table, 40)
    expected = [costs[truth, (p @ costs).argmin(axis=1)].mean() for truth, p in splits]
    assert errors_of(LogisticL2(), source_of(table, "cost", costs=costs), 40) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_mixed_naive_bayes_equals_its_definition(classes):
    table = random_table(150, 3, (3, 7), classes)
    levels, expected = table.codes.max(axis=0) + 1, []
    for train, test in rows_of_splits(table, 20):
        x, y = StandardScaler().fit(table.numeric[train]).transform(table.numeric), table.labels
        means = np.array([x[train][y[train] == k].mean(axis=0) for k in range(classes)])
        spread = np.sqrt(((x[train] - means[y[train]]) ** 2).mean(axis=0) + 0.001)
        prior = (np.bincount(y[train]) + 1) / (20 + classes)
        discrete = CategoricalNB(class_prior=prior, min_categories=levels)
        joint = discrete.fit(table.codes[train], y[train]).predict_joint_log_proba(
            table.codes[test]
        )
        joint += stats.norm.logpdf(x[test][:, None], means, spread).sum(axis=2)
        expected.append(metrics.log_loss(y[test], special.softmax(joint, axis=1)))
    assert errors_of(NaiveBayes(), source_of(table, "log-loss"), 20) == pytest.approx(expected)


@pytest.mark.parametrize("per_split", [True, False])
def test_discretizing_cuts_at_the_quantiles_of_the_right_rows(per_split):
    table, expected = random_table(150, 3, (3,)), []
    for train, test in rows_of_splits(table, 41):
        basis = table.numeric[train] if per_split else table.numeric
        edges = np.quantile(basis, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf")
        codes = np.column_stack([table.codes, (table.numeric[:, None] > edges).sum(axis=1)])
        prior = (np.bincount(table.labels[train]) + 1) / 43
        model = CategoricalNB(class_prior=prior, min_categories=[3, 4, 4, 4])
        probabilities = model.fit(codes[train], table.labels[train]).predict_proba(codes[test])
        expected.append(metrics.log_loss(table.labels[test], probabilities))
    source = source_of(table, "log-loss", "discretize", per_split)
    assert errors_of(NaiveBayes(), source, 41) == pytest.approx(expected)


@pytest.mark.parametrize("classes", [2, 3])
def test_all_splits_bins_score_as_each_split_does_alone(classes):
    table = random_table(150, 3, (3,), classes, gaps=0.2)
    words = sparse.random_array((150, 6), density=0.3, rng=0).ceil().tocsr()
    table = replace(table, numeric=table.numeric.round(-1), sparse=words)
    batch, evaluate, seeds = draw(source_of(table, "log-loss", "discretize"), 30, 11)
    fit = NaiveBayes().fit(batch, seeds)
    each_class = np.insert(fit.weights, 0, 0, axis=1) if classes == 2 else fit.weights
    alone = [partial(Rows.times, weights=weights) for weights in each_class]
    assert evaluate(fit).errors == pytest.approx(evaluate(alone).errors)


@pytest.mark.parametrize("classes", [2, 4])
def test_auc_counts_ties_and_copies_and_only_the_classes_that_are_tested(classes):
    table = random_table(60, 0, (2, 3), classes)
    batch, evaluate, _ = draw(source_of(table, "auc"), 52)
    weights = np.random.default_rng(0).integers(2, size=(batch.task.outputs, batch.width))
    weights = weights * np.linspace(1, 2, len(weights))[:, None]
    design = np.column_stack([np.ones(60), OneHotEncoder().fit_transform(table.codes).toarray()])
    scores = design @ weights.T
    scores = np.insert(scores, 0, 0, axis=1) if classes == 2 else scores
    probabilities = special.softmax(scores, axis=1).round(12)
    expected = [auc(table.labels[t], probabilities[t]) for _, t in rows_of_splits(table, 52)]
    assert evaluate(Linear(np.tile(weights, (8, 1, 1)))).errors == pytest.approx(expected)


@pytest.mark.parametrize("favourite", [-1, 0, 1])
@pytest.mark.parametrize(("name", "m"), [("lenses", 4), ("voting", 2)])
def test_ties_agree_with_exact_arithmetic(name, m, favourite):
    table, expected, ties = load_panel(name).table, [], 0
    levels = (table.codes.max(axis=0) + 1).tolist()
    for train, test in rows_of_splits(table, m):
        wrong = 0
        for row in test:
            joint = []
            for own in (table.codes[train[table.labels[train] == k]] for k in (0, 1)):
                counts = (own == table.codes[row]).sum(axis=0).tolist()
                terms = [Fraction(c + 1, len(own) + n) for c, n in zip(counts, levels, strict=True)]
                joint.append((len(own) + 1) * np.prod(terms))
            ties += (tied := joint[0] == joint[1])
            guess = favourite if tied else int(joint[1] > joint[0])
            wrong += 0.5 if guess < 0 else guess != table.labels[row]
        expected.append(wrong / len(test))
    assert ties > 0
    assert errors_of(NaiveBayes(), source_of(table, favourite=favourite), m) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(("favourite", "expected"), [(-1, [2 / 3] * 3), (1, [1, 0, 1])])
def test_a_three_way_tie(favourite, expected):
    scorer = source_of(random_table(classes=3), favourite=favourite).metric
    losses = scorer.losses(np.zeros((3, 3, 1)), np.arange(3, dtype=np.int32))
    assert losses[:, 0] == pytest.approx(expected, abs=1e-20)


@pytest.mark.parametrize("mode", ["standardize", "rescale", "discretize"])
def test_test_rows_cannot_influence_the_training_features(mode):
    table = random_table(100, 3, gaps=0.2, test_rows=40)
    changed = table.numeric.copy()
    changed[60:] = 1e6
    batches = [
        draw(source_of(t, mode=mode), 20)[0] for t in (table, replace(table, numeric=changed))
    ]
    assert (batches[0].design() == batches[1].design()).all()


def test_a_large_offset_and_a_tiny_unit_change_nothing():
    table = random_table(150, 3)
    rounded = replace(table, numeric=table.numeric.round())
    moved = replace(table, numeric=rounded.numeric * [1, 1e-12, 1e12] + [1.7e12, 0, 0])
    ours, theirs = (errors_of(LogisticL2(), source_of(t, "log-loss"), 30) for t in (rounded, moved))
    assert ours == pytest.approx(theirs, rel=1e-4)


def test_rows_losses_are_summed_over_the_splits_that_held_them_out():
    table = random_table(80, 3, (3,))
    batch, evaluate, seeds = draw(source_of(table), 30)
    losses = evaluate(LogisticL2().fit(batch, seeds))
    sums, counts = np.zeros((2, 80))
    for (_, test), (truth, p) in zip(
        rows_of_splits(table, 30), pipeline_probabilities(table, 30), strict=True
    ):
        sums[test] += p.argmax(axis=1) != truth
        counts[test] += 1
    assert losses.slot_sums[:2] == pytest.approx(np.array([sums, counts]))


def test_the_guess_to_beat_is_the_best_one_on_the_later_rows():
    labels = np.r_[np.arange(100) % 10 == 0, np.arange(100) % 10 < 6].astype(np.int32)
    source = source_of(
        replace(random_table(200), labels=labels), dependence=Dependence(times=np.arange(200.0))
    )
    assert (source.guess.label, source.guess.value) == ("1", pytest.approx(0.4))
