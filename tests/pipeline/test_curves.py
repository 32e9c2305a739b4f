"""Whole curves: known values, and what may and may not change them."""

import numpy as np
import pandas as pd
import pytest
from tables import random_table, source_of

import gdcurve
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.engine.experiment import Experiment
from gdcurve.models.logistic import Logistic

# From an independent implementation, on 1,000 other splits: m, then (mean, standard error) of
# naive Bayes and of logistic regression, then the share of separable training sets.
INDEPENDENT = {
    "pima": [
        (2, (0.405, 0.004), (0.466, 0.004), 1.00),
        (11, (0.319, 0.002), (0.372, 0.002), 1.00),
        (59, (0.263, 0.001), (0.268, 0.001), 0.00),
    ],
    "optdigits-2-3": [
        (2, (0.153, 0.003), (0.384, 0.004), 1.00),
        (26, (0.028, 0.001), (0.111, 0.002), 1.00),
    ],
    "adult-discrete": [
        (62, (0.225, 0.001), (0.274, 0.001), 0.27),
        (382, (0.208, 0.001), (0.203, 0.001), 0.00),
    ],
    "voting": [
        (8, (0.107, 0.001), (0.224, 0.003), 1.00),
        (70, (0.094, 0.001), (0.075, 0.001), 1.00),
    ],
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_curves_agree_with_an_independent_implementation(name):
    sizes = [m for m, *_ in INDEPENDENT[name]]
    curve = gdcurve.run(name, sizes=sizes, repeats=1000).curve.set_index(["model", "m"])
    for m, *values, separable in INDEPENDENT[name]:
        for model, (mean, se) in zip(["naive-bayes", "logistic"], values, strict=True):
            ours = curve.loc[model, m]
            assert ours["error"] == pytest.approx(mean, abs=3 * np.hypot(se, ours["se"]))
        share = curve.loc["logistic", m]["separable"]
        noise = 3 * np.sqrt(2 * share * (1 - share) / 1000) + 0.005  # theirs is rounded
        assert share == pytest.approx(separable, abs=noise)


def test_adding_a_size_a_model_or_repeats_changes_nothing_else():
    few = gdcurve.run("liver", sizes=[10], models="logistic", repeats=260).splits
    many = gdcurve.run("liver", sizes=[5, 10, 40], models="lda,logistic", repeats=600).splits
    same = many.query("model == 'logistic' and m == 10 and repeat < 260")
    assert same["error"].tolist() == few["error"].tolist()


@pytest.mark.parametrize("name", ["lenses", "promoters", "lymphography", "sonar", "liver"])
def test_every_possible_size_has_a_value(name):
    sizes = range(2, PANELS[name].rows)
    splits = gdcurve.run(name, sizes=sizes, repeats=3).splits
    assert len(splits) == 2 * 3 * len(sizes)
    assert splits["error"].between(0, 1).all()


@pytest.mark.parametrize("name", [name for name in PANELS if name != "sick"])
def test_the_papers_sizes_get_the_papers_thousand_splits_by_default(name):
    source = source_of(load_panel(name).table, mode="rescale", per_split=False)
    experiment = Experiment(source, {"logistic": Logistic()}, PANELS[name].paper_sizes)
    assert {experiment.repeats_of("logistic", m) for m in experiment.sizes} == {1000}


def test_auto_sizes_continue_the_papers_grid_to_nine_tenths_of_the_rows():
    sizes = gdcurve.run("pima", repeats=1, models="naive-bayes").curve["m"].tolist()
    assert sizes[:21] == sorted([3, *range(2, 60, 3)])  # from 2 to 5 is a hole on a log axis
    assert sizes[-1] == int(0.9 * 768)


@pytest.mark.parametrize("metric", ["error", "balanced-error", "log-loss", "auc"])
def test_twenty_sorted_rows_with_gaps_and_a_class_of_two(metric):
    table = random_table(20, 2, (6,), gaps=0.2)
    frame = pd.DataFrame(table.numeric).assign(kind=np.array(list("uvwxyz"))[table.codes[:, 0]])
    labels = ["a"] * 10 + ["b"] * 8 + ["c"] * 2
    curve = gdcurve.run(frame, labels, metric=metric, repeats=40).curve
    # Balanced error keeps a row of each class for the test set.
    assert (curve["m"].min(), curve["m"].max()) == (3, 17 if metric == "balanced-error" else 18)
    assert np.isfinite(curve["error"]).all()
    # AUC has no value on a test set of one class, and such splits are left out for every model.
    assert (curve.groupby("m")["repeats"].nunique() == 1).all()
    assert (curve["repeats"].min() < 40) == (metric == "auc")


def test_renaming_the_classes_changes_no_number():
    table = random_table(60, 2, classes=3)
    first, second = (
        gdcurve.run(table.numeric, np.array(names)[table.labels], repeats=20).curve
        for names in (["a", "b", "c"], ["z", "y", "x"])
    )
    pd.testing.assert_frame_equal(first, second)
