"""What every registered model must do."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from model_tools import batch_of, blobs, scores_of
from scipy.special import softmax
from tables import source_of, table_from

from gdcurve.cli.models import models
from gdcurve.engine.experiment import Experiment
from gdcurve.errors import UsageError
from gdcurve.models.registry import MODELS, build_model
from gdcurve.sampling import columns as working

VARIANTS = [
    "naive-bayes:smoothing=0:epsilon=0",
    "naive-bayes:variance=class",
    "naive-bayes:variance=class:epsilon=0",
    "naive-bayes:numeric=poisson",
    "naive-bayes:numeric=poisson:smoothing=0",
    "lda:epsilon=0:smoothing=0",
    "bayes-net:parents=2:orderings=2",
    "least-squares:ridge=1",
    "forest:linear=0",
    "sklearn.tree.DecisionTreeClassifier:max_features=2",
]
QUICK = {"boosting": "boosting:trees=10"}
every_model = pytest.mark.parametrize("spec", [*(QUICK.get(n, n) for n in MODELS), *VARIANTS])


def columns(classes, numeric=3, rows=90):
    """Counts and two categorical columns that all tell the classes apart, and the labels."""
    generator = np.random.default_rng(classes)
    labels = np.arange(rows) % classes
    rates = 2 + 12 * (np.arange(numeric) % classes == labels[:, None])
    levels = np.where(generator.random((2, rows)) < 0.8, labels, classes)
    return pd.DataFrame(generator.poisson(rates)), pd.DataFrame(levels.T), pd.Series(labels)


def experiment(spec, numeric, categorical, labels, m, metric="error", seed=0):
    table = table_from(numeric, categorical, labels)
    mode = "discretize" if spec.startswith("bayes-net") else "standardize"
    source = source_of(table, metric, mode, bins=3)
    return Experiment(source, dict([build_model(spec)]), [m], 4, seed)


def errors(spec, numeric, categorical, labels, m, repeats=range(4), **options):
    run = experiment(spec, numeric, categorical, labels, m, **options).run
    [(losses, _)] = run((m, repeats, [spec]))
    assert np.isfinite(losses.errors).all()
    return losses.errors


@every_model
@pytest.mark.parametrize("classes", [2, 3])
def test_it_runs_on_one_row_for_each_class(spec, classes):
    result = errors(spec, *columns(classes), m=classes)
    assert (result >= 0).all() and result.mean() <= 1 - 1 / classes + 0.02


@every_model
@pytest.mark.parametrize("classes", [2, 4])
def test_it_learns(spec, classes):
    assert errors(spec, *columns(classes, numeric=4), m=48).mean() < 0.2


@every_model
def test_it_learns_despite_constant_and_duplicated_columns(spec):
    numeric, categorical, labels = columns(2)
    numeric = numeric.assign(constant=7, zero=0, copy=numeric[0])
    categorical = categorical.assign(constant="a", copy=categorical[0])
    assert errors(spec, numeric, categorical, labels, m=40).mean() < 0.2


@every_model
def test_it_can_only_guess_when_every_column_is_constant(spec):
    numeric, categorical, labels = columns(2)
    assert errors(spec, 0 * numeric + 3, 0 * categorical, labels, m=10) == pytest.approx(0.5, 0.15)


@every_model
def test_it_learns_from_more_features_than_rows(spec):
    assert errors(spec, *columns(2, numeric=40), m=16).mean() < 0.4


@every_model
def test_a_split_depends_on_its_seed_and_not_on_its_batch(spec):
    numeric, categorical, labels = columns(3)
    table = numeric, categorical, labels.sample(frac=1, random_state=0)
    together = errors(spec, *table, m=12)
    # The sampler's random numbers run on through a batch, so only later splits may not matter.
    part = range(2) if spec in ("logistic", "zero-one") else range(2, 4)
    assert errors(spec, *table, m=12, repeats=part) == pytest.approx(together[part], abs=1e-12)
    assert (errors(spec, *table, m=12) == together).all()
    assert (errors(spec, *table, m=12, seed=1) != together).any()


@every_model
def test_renaming_classes_and_levels_changes_nothing(spec):
    numeric, categorical, labels = columns(3)
    names = {0: "z", 1: "a", 2: "m", 3: "b"}
    renamed = errors(spec, numeric, categorical.map(names.get), labels.map(names), m=5)
    assert (renamed == errors(spec, numeric, categorical, labels, m=5)).all()


# Those that are left out pick one of many answers by the order of the rows.
@pytest.mark.parametrize(
    "spec", [n for n in MODELS if n not in ("perceptron", "zero-one", "forest", "boosting")]
)
def test_no_class_is_favoured_for_its_number(spec):
    features, codes, labels = blobs(3, 0 if spec == "bayes-net" else 2, (3, 2), 90, spread=0.3)
    batch, relabelled = batch_of(features, codes, labels), batch_of(features, codes, 2 - labels)
    first = softmax(scores_of(spec, batch, features, codes), axis=1)
    second = softmax(scores_of(spec, relabelled, features, codes), axis=1)
    assert first == pytest.approx(second[:, ::-1], abs=1e-3)


@every_model
def test_it_gives_probabilities_or_says_so_before_the_run(spec):
    if build_model(spec)[1].gives_probabilities():
        losses = errors(spec, *columns(3), m=60, metric="log-loss")
        # One leaf that is sure and wrong costs a lone tree 36.
        assert (losses.min() if "Tree" in spec else np.median(losses)) < np.log(3)
    else:
        with pytest.raises(UsageError, match="gives no probabilities"):
            experiment(spec, *columns(3), m=60, metric="log-loss")


@every_model
def test_it_ranks_two_classes(spec):
    assert errors(spec, *columns(2), m=40, metric="auc").mean() < 0.15


@every_model
def test_it_survives_the_trip_to_a_worker(spec):
    model = build_model(spec)[1]
    assert repr(pickle.loads(pickle.dumps(model))) == repr(model)


@pytest.mark.parametrize(
    "spec", ["lda", "qda", "least-squares", "parzen", "bayes-net", "hybrid", "forest"]
)
@pytest.mark.parametrize("m", [6, 40])
def test_working_in_small_parts_changes_nothing(spec, m, monkeypatch):
    whole = errors(spec, *columns(2), m=m, metric="auc")
    monkeypatch.setattr(working, "CELLS", 50)
    assert errors(spec, *columns(2), m=m, metric="auc") == pytest.approx(whole)


@pytest.mark.parametrize(
    ("spec", "changes", "m", "remedy"),
    [
        ("bayes-net", {}, 10, "--features discretize"),
        ("bayes-net", {"numeric": 0, "levels": (2,) * 301}, 10, "Choose fewer"),
        ("naive-bayes:numeric=poisson", {"counts": False}, 10, "needs counts"),
        ("zero-one", {}, 61, "sizes up to 60"),
        ("qda:epsilon=0", {}, 50, "epsilon above 0"),
        ("qda:epsilon=0", {"levels": ()}, 7, "epsilon above 0"),
    ],
)
def test_it_objects_to_data_that_it_cannot_take(spec, changes, m, remedy):
    task = replace(experiment("lda", *columns(2), m=10).source.task, **changes)
    assert remedy in build_model(spec)[1].objection(task, m)


@pytest.mark.parametrize(
    ("spec", "fits"), [("naive-bayes", True), ("hybrid", True), ("lda", False), ("svm", False)]
)
def test_memory_is_judged_by_the_chosen_model(spec, fits):
    small = experiment(spec, *columns(2), m=10)
    small.source.task = replace(small.source.task, numeric=25_000, classes=100)
    if fits:
        replace(small, sizes=[12_000])
        return
    with pytest.raises(UsageError, match=r"would need \d+ GB.*--sizes up to") as refusal:
        replace(small, sizes=[12_000])
    largest = int(str(refusal.value).split("up to ")[1].split()[0].replace(",", ""))
    replace(small, sizes=[largest])
    with pytest.raises(UsageError):
        replace(small, sizes=[largest + 1])


@pytest.mark.parametrize("spec", ["naive-bayes", "logistic-l2", "hybrid", "forest"])
@pytest.mark.parametrize(
    ("shape", "m"),
    [
        ({"numeric": 60}, 4_500_000),
        ({"numeric": 50_000, "classes": 200}, 5900),
        ({"numeric": 2**20, "sparse": 2**20, "stored": 200, "classes": 20}, 90_000),
    ],
)
def test_the_default_models_take_tables_at_the_limits(spec, shape, m):
    small = experiment(spec, *columns(2), m=10)
    small.source.task = replace(small.source.task, levels=(), **shape)
    assert replace(small, sizes=[m]).work_items()


def test_the_command_lists_each_model_with_its_kind_partner_and_options():
    entries = CliRunner().invoke(models).output.split("\n\n")
    for entry, (name, model) in zip(entries[:-1], MODELS.items(), strict=True):
        assert entry.startswith(f"{name} ({model.kind}")
        assert all(f" {option}=" in entry for option in model.model_fields)
        assert not model.partner or MODELS[model.partner].kind not in (model.kind, "hybrid")
        assert model.partner in entry and model.accepts in entry
