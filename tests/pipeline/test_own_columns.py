"""Models that name their own columns, and what the answer says that those are worth."""

import numpy as np
import pandas as pd
import pytest

import gdcurve

QUICK = {"sizes": [20, 50, 120, 300], "repeats": 20}


@pytest.fixture(scope="module")
def trial():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 4)), columns=["age", "assay", "CT scan", "noise"])
    died = frame["age"] + 2 * frame["assay"] + rng.normal(size=400) > 1
    return frame.assign(ward=rng.choice(list("abc"), 400), id=range(400), died=died)


def errors(result, model):
    return result.splits.query("model == @model")["error"].tolist()


@pytest.mark.parametrize("name", ["hybrid", "sklearn.naive_bayes.GaussianNB"])
@pytest.mark.parametrize("choice", ["drop=(Assay, ct_scan)", "columns=[age,noise,ward]"])
def test_a_model_gets_its_columns_on_the_same_splits_and_changes_no_other(trial, name, choice):
    options = QUICK | {"jobs": 1}
    both = gdcurve.run(trial, "died", models=f"all={name},cheap={name}:{choice}", **options)
    alone = gdcurve.run(trial, "died", models={"all": name}, **options)
    cut = gdcurve.run(trial, "died", models={"cheap": name}, drop=["assay", "CT scan"], **options)
    assert errors(both, "all") == errors(alone, "all")
    assert errors(both, "cheap") == errors(cut, "cheap")


def test_the_answer_says_whether_columns_help(trial):
    models = "all=hybrid,cheap=hybrid:drop=assay,quiet=hybrid:drop=noise"
    result = gdcurve.run(trial, "died", models=models, metric="auc", **QUICK)
    gap = result.crossover.set_index("model_b").loc["cheap"]
    told = f"higher by {-gap.gap:.3f} ({-gap.gap_high:.3f} to {-gap.gap_low:.3f}). At ten times"
    assert f"assay is shown to help: against cheap, the AUC of all is {told}" in str(result)
    assert "noise is not shown to help" in str(result)
    assert "only of the models that you named" in str(result)


@pytest.mark.parametrize("metric", ["error", "auc"])
def test_models_that_agree_on_every_row_differ_by_exactly_nothing(trial, metric):
    pair = gdcurve.run(trial, "died", models="a=hybrid,b=hybrid", metric=metric, **QUICK).crossover
    assert pair[["gap_low", "gap", "gap_high"]].to_numpy().tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ("drop=asay", "Did you mean 'assay'"),
        ("columns=id", r"no model gets \(identifier\)"),
        ("columns=age:drop=age", "no column to learn from"),
    ],
)
def test_a_wrong_choice_of_columns_is_named(trial, choice, cause):
    with pytest.raises(gdcurve.UsageError, match=cause):
        gdcurve.run(trial, "died", models=f"hybrid:{choice}", **QUICK)
