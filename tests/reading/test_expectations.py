"""The check on new rows: a column that is not what it was gets a warning, and fresh rows none."""

import numpy as np
import pandas as pd
import pytest

import gdcurve
from gdcurve import Classifier, GdcurveWarning


def calls(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "minutes": rng.gamma(3, 2, rows),
            "age": np.where(rng.random(rows) < 0.2, np.nan, rng.integers(18, 90, rows)),
            "plan": rng.choice(["basic", "plus"], rows),
            "town": [f"town {chr(97 + n % 26)}{n // 26}" for n in rng.zipf(1.5, rows) % 500],
        }
    )
    return frame.assign(y=frame["minutes"] + 3 * rng.normal(size=rows) > 6)


CHANGES = [
    ({"minutes": lambda f: 60 * f["minutes"]}, "'minutes' lies outside its usual range.* 50 of 50"),
    ({"minutes": lambda f: f["minutes"] / 60}, "'minutes' lies outside its usual range"),
    ({"age": np.nan}, "'age' is empty or unreadable in 50 of 50 rows"),
    ({"plan": None}, "'plan' is empty or unreadable in 50 of 50 rows"),
    ({"plan": ["gold", "plus"] * 25}, "'plan' has values unseen in training in 25 of 50 rows"),
    ({"minutes": "5 hours"}, "'minutes' has values unseen in training in 50 of 50 rows"),
]


@pytest.mark.parametrize(("change", "warning"), CHANGES)
def test_a_changed_column_is_named_and_counted(change, warning):
    training, later = calls(300), calls(50, seed=1).assign(**change)
    with pytest.warns(GdcurveWarning, match=f"In the new data, {warning}") as caught:
        Classifier("naive-bayes").fit(training, "y").predict(later)
    assert len(caught) == 1
    with pytest.warns(GdcurveWarning, match=f"In the test set, {warning}"):
        gdcurve.run(training, "y", test=later, models="naive-bayes", sizes=[50], repeats=2, jobs=1)


def test_an_array_in_another_unit_is_named_by_its_place():
    X = np.random.default_rng(0).normal(5, size=(200, 3))
    fitted = Classifier("logistic-l2").fit(X, np.arange(200) % 2)
    with pytest.warns(GdcurveWarning, match="'1' lies outside"):
        fitted.predict(X * [1, 60, 1])


@pytest.mark.parametrize("training_rows", [40, 1000])
@pytest.mark.parametrize("rows", [1, 20, 2000])
def test_fresh_rows_set_nothing_off(training_rows, rows, recwarn):
    for seed in range(15):
        fitted = Classifier("naive-bayes", groups="none").fit(calls(training_rows, seed), "y")
        fitted.predict(calls(rows, seed + 100))
    assert not recwarn
