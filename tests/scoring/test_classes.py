"""Predictions counted by class: precision, recall and macro-F1, against scikit-learn."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score, precision_recall_fscore_support
from tables import draw, random_table, rows_of_splits, source_of

from gdcurve.engine.experiment import Experiment
from gdcurve.engine.runner import Runner
from gdcurve.engine.totals import Totals
from gdcurve.engine.workers import Workers
from gdcurve.models.base import Linear, Model
from gdcurve.models.naive_bayes import NaiveBayes
from gdcurve.results.csv_files import classes_table, csv_bytes, curve_table, splits_table
from gdcurve.sampling.splits import splitter_for
from gdcurve.table import Dependence

COSTS = np.array([[0, 1, 3], [6, 0, 2], [1, 9, 0]], float)


class FirstColumns(Model):
    """Whatever it is trained on, the score of class k is column k."""

    linear: bool = True

    def fit(self, batch, seeds):
        classes = batch.task.classes
        if not self.linear:
            return (lambda rows: rows.scaled()[:, :classes] for _ in seeds)
        return Linear.from_each_class(np.tile(np.eye(classes, batch.width), (len(seeds), 1, 1)))


def scored_table(class_rows, lead=1.0, **more):
    """Its columns are noisy class scores. They are rounded, so that some rows are copies."""
    rng, classes = np.random.default_rng(0), len(class_rows)
    labels = rng.permutation(np.repeat(np.arange(classes, dtype=np.int32), class_rows))
    values = (rng.normal(size=(len(labels), classes)) + lead * np.eye(classes)[labels]).round()
    table = random_table(len(labels), classes, classes=classes, **more)
    return replace(table, labels=labels, numeric=values + np.arange(classes) / 100)


def measured(table, model, sizes, repeats, metric="error", costs=None, workers=1, **more):
    source = source_of(table, metric, "none", costs=costs, **more)
    return Runner(Workers(workers)).measure(Experiment(source, {"model": model}, sizes, repeats))


def table_of_classes(run, table):
    return classes_table(run, table.classes, np.bincount(table.labels))


@pytest.mark.parametrize("linear", [True, False])
@pytest.mark.parametrize("metric", ["error", "auc", "brier", "macro-f1", "cost"])
@pytest.mark.parametrize(("groups", "test_rows"), [(None, 0), (np.arange(200) % 25, 0), (None, 90)])
def test_precision_and_recall_are_those_of_the_pooled_test_rows(metric, linear, groups, test_rows):
    table = scored_table([140, 48, 12], test_rows=test_rows)
    dependence, spared = Dependence(groups), int(metric == "macro-f1")
    costs = COSTS if metric == "cost" else None
    run = measured(
        table, FirstColumns(linear=linear), [5, 20], 11, metric, costs, dependence=dependence
    )
    given = table.numeric.argmax(axis=1)
    if costs is not None:
        given = (np.exp(table.numeric) @ costs).argmin(axis=1)
    rows = np.concatenate(
        [test for _, test in rows_of_splits(table, 20, 11, spared=spared, dependence=dependence)]
    )
    weights = splitter_for(table, dependence, spared=spared).class_weights(20)
    labels = table.labels[rows]
    precision, recall, *_ = precision_recall_fscore_support(
        labels, given[rows], sample_weight=None if weights is None else weights[labels]
    )
    ours = table_of_classes(run, table)
    assert list(ours) == ["dataset", "model", "class", "rows", "precision", "recall"]
    assert ours["rows"].tolist() == [140, 48, 12]
    assert ours["precision"].tolist() == pytest.approx(precision)
    assert ours["recall"].tolist() == pytest.approx(recall)


def test_a_class_that_is_never_predicted_has_no_precision():
    table = scored_table([50, 50])
    table = replace(table, numeric=table.numeric + [100, 0])
    ours = table_of_classes(measured(table, FirstColumns(), [20], 4), table)
    assert csv_bytes(ours).decode().splitlines()[2] == "table,model,1,50,,0"


@pytest.mark.parametrize("favourite", [-1, 0, 2])
def test_tied_classes_share_a_row_unless_one_is_the_favourite(favourite):
    labels = np.r_[0, 1, 2, np.repeat([0, 1, 2], [6, 3, 1])].astype(np.int32)
    table = replace(random_table(13, classes=3, test_rows=10), labels=labels)
    batch, evaluate, _ = draw(source_of(table, "macro-f1", favourite=favourite), 3, 1)
    losses = evaluate(Linear(np.zeros((1, 3, batch.width))))
    actual = np.array([6, 3, 1])
    chances = np.full(3, 1 / 3) if favourite < 0 else np.eye(3)[favourite]
    expected = 2 * actual * chances / (actual + 10 * chances)
    assert losses.errors == pytest.approx([1 - expected.mean()])


def test_small_test_sets_bias_each_splits_macro_f1_but_not_the_curve():
    table = scored_table([200, 10, 10, 10, 10], lead=3.0)
    given, sizes = table.numeric.argmax(axis=1), [24, 216]
    run = measured(table, FirstColumns(), sizes, 4000, "macro-f1")
    truth = 1 - f1_score(table.labels, given, average="macro")
    assert curve_table(run)["error"].tolist() == pytest.approx([truth] * 2, abs=0.01)

    ours = splits_table(run).query("m == 216")["error"]
    assert abs(ours.mean() - truth) > 0.02
    weights = splitter_for(table, spared=1).class_weights(216)[table.labels]
    theirs = [
        1 - f1_score(table.labels[test], given[test], average="macro", sample_weight=weights[test])
        for _, test in rows_of_splits(table, 216, spared=1)
    ]
    assert ours[:8].tolist() == pytest.approx(theirs)


def test_workers_and_resuming_change_no_byte(tmp_path):
    table = scored_table([140, 48, 12])
    runs = [measured(table, NaiveBayes(), [20], 1100, workers=workers) for workers in (1, 2)]
    experiment = Experiment(source_of(table, mode="none"), {"model": NaiveBayes()}, [20], 1100)
    first, *others = experiment.work_items()
    assert others
    totals = Totals(experiment, None)
    totals.add(first, experiment.run(first))
    experiment.checkpoint_in(tmp_path).write(totals.arrays, force=True)
    runs.append(Runner(Workers(1), checkpoint_folder=tmp_path).measure(experiment))
    assert len({csv_bytes(table_of_classes(run, table)) for run in runs}) == 1


@pytest.mark.parametrize(
    ("metric", "score"),
    [("balanced-error", balanced_accuracy_score), ("macro-f1", partial(f1_score, average="macro"))],
)
@pytest.mark.parametrize(
    "dependence", [Dependence(times=np.arange(400.0)), Dependence(groups=np.arange(400) // 100)]
)
def test_folds_that_lack_a_class_are_pooled_and_not_dropped(metric, score, dependence):
    table = scored_table([300, 94, 6])
    labels = table.labels.copy()
    labels[labels == 2], labels[[5, 150, 155, 210, 215]] = 0, 2
    table, tested = (
        replace(table, labels=labels),
        slice(0 if dependence.times is None else 200, 400),
    )
    run = measured(table, FirstColumns(), [50], 20, metric, dependence=dependence)
    errors = run.points["model", 50].errors
    expected = score(labels[tested], table.numeric.argmax(axis=1)[tested])
    assert len(errors) == 20 and 1 - errors.mean() == pytest.approx(expected)
