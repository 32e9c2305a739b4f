"""The gain across models, for curves whose continuation is known."""

from dataclasses import replace

import numpy as np
import pytest
from made_curves import SIZES, measured

from gdcurve.analysis.extended import extend_curve
from gdcurve.analysis.outlook import outlook_at
from gdcurve.analysis.summary import summarise

ROWS = SIZES[-1]


def flat(m):
    return 0.2


def falling(today, drop):
    return lambda m: today - drop + drop * (m / ROWS) ** -0.75


def run_of(curves, spread=0.02, **options):
    return measured(curves, SIZES[-6:], rows=ROWS, spread=spread, **options)


def outlook_of(run, m=10 * ROWS):
    extensions = {model: extend_curve(run, model) for model in run.models}
    return outlook_at(run, extensions, summarise(run, extensions, None), m)


def test_the_gain_is_that_of_the_model_that_overtakes():
    late = falling(0.22, 0.06)
    run = run_of({"early": flat, "late": late})
    outlook, truth = outlook_of(run), 0.2 - late(10 * ROWS)
    (forecast,) = extend_curve(run, "late").errors(np.array([10.0 * ROWS])).estimate
    assert outlook.model == "late" and not outlook.too_small_to_tell
    assert outlook.gain == pytest.approx(0.2 - forecast, abs=0.001)
    assert outlook.low < truth < outlook.high


def test_a_model_that_stays_far_behind_changes_nothing():
    curves = {"best": falling(0.2, 0.02)}
    alone = outlook_of(run_of(curves))
    assert outlook_of(run_of(curves | {"behind": falling(0.5, 0.01)})) == alone


def test_a_slight_lead_is_not_worth_naming():
    outlook = outlook_of(run_of({"early": flat, "late": falling(0.205, 0.008)}))
    assert outlook.model == "early" and 0.001 < outlook.gain < 0.005


def test_doubt_about_which_model_leads_widens_the_interval():
    curves = {"early": flat, "late": falling(0.26, 0.04)}
    sure, unsure = (outlook_of(run_of(curves, spread)) for spread in (0.02, 1.5))
    assert sure.gain == pytest.approx(0, abs=0.001) and sure.gain == pytest.approx(unsure.gain)
    assert sure.high < 0.01 and not sure.too_small_to_tell
    assert unsure.high > 0.03 and unsure.too_small_to_tell


def test_models_that_have_all_converged_gain_nothing_whichever_leads():
    outlook = outlook_of(run_of({"a": flat, "b": flat}, spread=1.5))
    assert -0.002 < outlook.low < outlook.high < 0.002


def test_the_gain_is_no_more_than_the_error_that_is_left():
    run = run_of({"perfect": lambda m: 0.0, "b": falling(0.05, 0.05)}, spread=1.5)
    extensions = {model: extend_curve(run, model) for model in run.models}
    assert outlook_of(run).high <= summarise(run, extensions, None)["perfect"].last_high


def test_no_more_rows_gain_nothing():
    outlook = outlook_of(run_of({"a": flat, "b": falling(0.21, 0.05)}, spread=1.5), ROWS)
    assert (outlook.low, outlook.gain, outlook.high) == pytest.approx((0, 0, 0))


def test_a_little_gain_is_in_the_units_of_the_costs():
    curves = {"early": flat, "late": falling(0.26, 0.04)}
    for spread, too_small in (0.02, False), (1.5, True):
        outlook = outlook_of(run_of(curves, spread, metric="cost", scale=1000))
        assert outlook.too_small_to_tell == too_small


def test_a_model_with_too_few_sizes_is_left_out():
    run = run_of({"a": flat, "b": falling(0.22, 0.06)})
    points = {(k, m): point for (k, m), point in run.points.items() if k == "a" or m > 2000}
    assert outlook_of(replace(run, points=points)) == outlook_of(run_of({"a": flat}))


@pytest.mark.parametrize(
    ("options", "m", "reason"), [({"repeats": 1}, ROWS, "repeats"), ({}, 10**7, "100 times")]
)
def test_what_cannot_be_forecast_has_a_reason(options, m, reason):
    outlook = outlook_of(run_of({"a": falling(0.2, 0.05)}, **options), m)
    assert reason in outlook.reason and np.isnan(outlook.gain) and not outlook.too_small_to_tell
