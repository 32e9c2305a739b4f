"""What must not change an answer, through the public interface and for the default models."""

import json
import tempfile
import warnings
from decimal import Decimal
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import gdcurve
from gdcurve import Classifier

MODELS = ["naive-bayes", "logistic-l2", "hybrid", "forest"]
QUICK = {"sizes": [120], "repeats": 8, "jobs": 1}
SEEDS = st.integers(0, 1000)


def table(seed, rows=200):
    """Amounts that repeat, as those of a unit would, beside a category and a number with gaps."""
    rng = np.random.default_rng(seed)
    fee, age = rng.integers(8, 60, rows) / 4 + 1000, rng.normal(40, 10, rows).round(1)
    plan = rng.choice(["basic", "plus", "family"], rows)
    lead = (fee - fee.mean()) / 3 + (age - 40) / 10 + (plan == "plus") + rng.normal(size=rows)
    age[rng.random(rows) < 0.05] = np.nan
    return pd.DataFrame({"fee": fee, "plan": plan, "age": age}), np.where(lead > 0, "goes", "stays")


def with_fee(write):
    return lambda X: X.assign(fee=X["fee"].map(write))


DRESSES = {
    "dollars": with_fee("${:,.2f}".format),
    "euros": with_fee(lambda fee: f"{fee:,.2f} €".translate(str.maketrans(",.", ".,"))),
    "percent": with_fee(lambda fee: f"{100 * fee:.0f}%"),
    "quotes": with_fee(str),
    "Decimal": with_fee(Decimal),
    "objects": lambda X: X.astype(object),
    "nullable": lambda X: X.convert_dtypes(),
    "Arrow": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "sparse column": lambda X: X.astype({"fee": "Sparse[float]"}),
}


def errors(X, y, **options):
    return gdcurve.run(X, y, **QUICK | options).curve.set_index("model")["error"]


def probabilities(model, X, y, later):
    return Classifier(model).fit(X, y).predict_proba(later)


@pytest.mark.parametrize("dress", DRESSES.values(), ids=DRESSES)
@settings(max_examples=2)
@given(seed=SEEDS)
def test_a_numbers_dress_changes_nothing(dress, seed):
    X, y = table(seed)
    plain = errors(X, y)
    assert sorted(plain.index) == sorted(MODELS)
    pd.testing.assert_series_equal(errors(dress(X), y), plain, check_exact=True)
    for model in MODELS:
        expected = probabilities(model, X, y, X)
        np.testing.assert_allclose(probabilities(model, dress(X), y, X), expected)
        np.testing.assert_allclose(probabilities(model, X, y, dress(X)), expected)


@settings(max_examples=3)
@given(seed=SEEDS)
def test_numbers_in_quotes_in_a_json_file_change_nothing(seed):
    X, y = table(seed)
    records = DRESSES["quotes"](X).assign(y=y).astype(object).replace(np.nan, None)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "table.json")).write_text(json.dumps(records.to_dict("records")))
        pd.testing.assert_series_equal(errors(path, "y"), errors(X, y), check_exact=True)


@pytest.mark.parametrize("width", [6, 150])
@settings(max_examples=2)
@given(seed=SEEDS)
def test_sparse_or_dense_changes_nothing(width, seed):
    rng = np.random.default_rng(seed)
    X = rng.exponential(size=(200, width)) * (rng.random((200, width)) < 4 / width)
    y = X @ rng.normal(size=width) + rng.normal(size=200) > 0
    pd.testing.assert_series_equal(errors(csr_array(X), y), errors(X, y), check_exact=True)
    for model in MODELS:
        expected = probabilities(model, X, y, X)
        np.testing.assert_allclose(probabilities(model, csr_array(X), y, X), expected)
        np.testing.assert_allclose(probabilities(model, X, y, csr_array(X)), expected)


@settings(max_examples=5)
@given(seed=SEEDS, columns=st.permutations(["fee", "plan", "age"]), models=st.permutations(MODELS))
def test_the_order_of_columns_and_models_changes_nothing_but_the_forests_noise(
    seed, columns, models
):
    X, y = table(seed)
    plain = errors(X, y)
    pd.testing.assert_series_equal(errors(X, y, models=models)[plain.index], plain)
    moved = errors(X[columns], y)
    for model in MODELS:
        noise = 0.03 if model == "forest" else 1e-9
        assert moved[model] == pytest.approx(plain[model], abs=noise)
        expected = probabilities(model, X, y, X)
        np.testing.assert_allclose(probabilities(model, X, y, X[columns]), expected)
        assert np.abs(probabilities(model, X[columns], y, X) - expected).mean() < noise + 1e-6


LATER = {
    "fee": ["1003.25", "$1,010.50", "1.012", "1,005", "1004,5", "other", ">1020", "", "1e30"],
    "plan": ["basic", "PLUS", "gold", "", "y", "plan", "1"],
    "age": ["31", "44.5", "1.200", "?", "45%", "True", "age"],
    "day": ["2021-03-04", "14/03/2021", "03/04/2021", "03/14/2021", "soon", ""],
    "note": ["w1 w2 w3", "W4, w5", "", "y", "这部电影非常好看"],
}
ROW = st.tuples(*map(st.sampled_from, LATER.values()))


@cache
def fitted_on_a_file(model):
    X, y = table(0)
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(400, size=200), "D")
    notes = [" ".join(f"w{word}" for word in rng.integers(30, size=6)) for _ in y]
    with tempfile.TemporaryDirectory() as folder:
        frame = X.assign(day=days.strftime("%d/%m/%Y"), note=notes, y=y)
        frame.to_csv(path := Path(folder, "old.csv"), index=False)
        return Classifier(model).fit(path, "y")


def predicted_or_none(model, rows):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", gdcurve.GdcurveWarning)
        pd.DataFrame(rows, columns=list(LATER)).to_csv(path := Path(folder, "new.csv"), index=False)
        try:
            return fitted_on_a_file(model).predict_proba(path)
        except gdcurve.UsageError as error:
            assert "In the new data: Column" in str(error)
            return None


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=60)
@given(rows=st.lists(ROW, min_size=1, max_size=3), another=ROW, first=st.booleans())
def test_another_new_row_leaves_the_others_as_they_were_or_stops(model, rows, another, first):
    before = predicted_or_none(model, rows)
    after = predicted_or_none(model, [another, *rows] if first else [*rows, another])
    if before is not None and after is not None:
        np.testing.assert_allclose(after[1:] if first else after[:-1], before, atol=1e-12)


@pytest.mark.filterwarnings("ignore::gdcurve.GdcurveWarning")
@settings(max_examples=5)
@given(seed=SEEDS, fee=st.sampled_from(["other", ">1020", "$3", ""]))
def test_another_row_of_a_test_set_adds_only_its_own_error(seed, fee):
    X, y = table(seed)
    later = X[150:].astype({"fee": str})
    odd = pd.concat([later, later[:1].assign(fee=fee, plan="gold")])
    options = {"sizes": [150], "repeats": 1}
    before = 50 * errors(X[:150], y[:150], test=(later, y[150:]), **options)
    after = 51 * errors(X[:150], y[:150], test=(odd, [*y[150:], "goes"]), **options)
    assert set((after - before).round(6)) <= {0, 1}


def patients(seed, rows=600):
    """A note betrays its patient, whose rows share their label. Only the dose says anything new."""
    rng = np.random.default_rng(seed)
    patient = np.arange(rows) // 6
    y = rng.integers(2, size=rows)[patient]
    own_words = rng.integers(3000, size=(rows, 8))[patient]
    words = np.c_[own_words, rng.integers(3000, size=(rows, 8))]
    frame = pd.DataFrame(
        {
            "patient": patient + seed * rows,
            "dose": rng.normal(size=rows) + 2 * y,
            "height": rng.normal(size=rows)[patient],
            "note": [" ".join(f"w{word}" for word in row) for row in words],
        }
    )
    return frame, y


@settings(max_examples=2)
@given(seed=SEEDS)
def test_the_order_of_rows_changes_nothing_beyond_noise_and_a_fit_is_what_was_measured(seed):
    (X, y), (later, truth) = patients(seed), patients(seed + 1, rows=3000)
    order = np.random.default_rng(seed).permutation(len(y))
    options = {"groups": "patient", "sizes": [480], "repeats": 12}
    by_patient, mixed = errors(X, y, **options), errors(X.iloc[order], y[order], **options)
    for model in MODELS:
        assert mixed[model] == pytest.approx(by_patient[model], abs=0.04)
        for rows in np.arange(len(y)), order:
            fitted = Classifier(model, groups="patient").fit(X.iloc[rows], y[rows])
            assert 1 - fitted.score(later, truth) == pytest.approx(by_patient[model], abs=0.06)


@pytest.mark.parametrize("model", MODELS)
def test_fitting_by_hand_gives_what_a_split_by_time_measured(model):
    X, y = patients(0, rows=1200)  # each patient's rows are a run in time
    X = X.drop(columns="patient").assign(day=np.arange(1200))
    options = {"time": "day", "groups": "none"}
    measured = errors(X, y, models=model, sizes=[600], repeats=10, **options)[model]
    order = np.random.default_rng(0).permutation(600)
    fitted = Classifier(model, **options).fit(X.iloc[order], y[order])
    assert 1 - fitted.score(X[600:], y[600:]) == pytest.approx(measured, abs=0.04)


@pytest.mark.parametrize("width", [5, 11, 99, 100, 500])
@settings(max_examples=2)
@given(seed=SEEDS, are_amounts=st.booleans())
def test_one_more_column_of_noise_moves_little_at_any_width(width, seed, are_amounts):
    rng = np.random.default_rng(seed)
    X = (rng.random((1500, width + 1)) < 0.06) * 1.0
    X *= rng.lognormal(3, 0.5, X.shape) if are_amounts else 1
    lead = X[:, :width] @ rng.normal(0.5, 1, width)
    y = lead / lead.std() + rng.normal(0, 0.5, 1500) > 0.5
    options = {"sizes": [400], "groups": "none"}
    before, after = errors(X[:, :width], y, **options), errors(X, y, **options)
    assert sorted(after.index) == sorted(MODELS)
    assert (after - before).abs().max() < 0.02


@settings(max_examples=4)
@given(seed=SEEDS, wild=st.sampled_from([1e9, -1e20, 1e37, 1e300]))
def test_one_wild_cell_moves_the_forest_little(seed, wild):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(900, 3))
    y = X[:, 0] + 0.2 * rng.normal(size=900) > 0
    spoilt = X.copy()
    spoilt[rng.integers(400), 0] = wild
    scores = [
        Classifier("forest").fit(each[:400], y[:400]).score(X[400:], y[400:])
        for each in (X, spoilt)
    ]
    assert scores[1] > scores[0] - 0.03
    options = {"models": "forest", "sizes": [810]}
    assert errors(spoilt, y, **options)["forest"] < errors(X, y, **options)["forest"] + 0.03


def test_the_order_of_models_with_other_columns_changes_no_forecast():
    X, y = patients(0)
    models = {"words": "hybrid", "plain": "hybrid:drop=note"}
    one, other = (
        gdcurve.run(X, y, models=dict(each), groups="patient", repeats=4, jobs=1).forecast
        for each in (models.items(), reversed(models.items()))
    )
    gains = [each.set_index(["model", "given"])["gain"].sort_index() for each in (one, other)]
    pd.testing.assert_series_equal(*gains)
