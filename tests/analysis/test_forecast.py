"""The continued curve, against curves whose continuation is known."""

import numpy as np
import pytest
from made_curves import SIZES, measured, quick, slow
from scipy.stats import norm

from gdcurve.analysis.answers import analyse
from gdcurve.analysis.extended import extend_curve
from gdcurve.settings.protocol import USERS


def power_law(exponent):
    return lambda m: 0.15 + 0.5 * (m / 4) ** -exponent


def forecast_of(run, **question):
    return analyse(run, **question).forecast.iloc[0]


@pytest.mark.parametrize("exponent", [0.6, 0.75, 1])
def test_a_regular_power_law_is_recovered(exponent):
    curve = power_law(exponent)
    extended = extend_curve(measured({"a": curve}, noise=0), "a")
    excess = curve(SIZES[-1]) - 0.15
    assert extended.law.exponent == pytest.approx(exponent, abs=0.05)
    assert (extended.law.gap, extended.law.trend) == pytest.approx((2 * excess, excess), rel=0.08)
    sizes = SIZES[-1] * np.array([2, 10, np.inf])
    assert extended.gains(sizes).estimate == pytest.approx(
        curve(SIZES[-1]) - curve(sizes), rel=0.17
    )


@pytest.mark.parametrize("exponent", [0.4, 0.5, 1, 1.5])
@pytest.mark.parametrize("sizes", [SIZES[:9], SIZES, (4, 5, 6, 900), (4, 898, 899, 900)])
def test_the_interval_holds_the_asymptote_of_a_noisy_power_law(exponent, sizes):
    row = analyse(measured({"a": power_law(exponent)}, sizes, noise=0.01)).summary.iloc[0]
    assert row.asymptote_low <= 0.15 <= row.asymptote_high


def test_the_gain_is_known_far_better_than_the_level():
    row = forecast_of(measured({"a": slow}, SIZES[:15], rows=1300, spread=0.5), forecast=2600)
    assert row.gain_low < slow(1300) - slow(2600) < row.gain_high
    assert row.gain == pytest.approx(slow(1300) - slow(2600), rel=0.12)
    level = 2 * norm.ppf(0.975) * 0.5 / np.sqrt(1300)
    assert row.high - row.low == pytest.approx(level, rel=0.08)
    assert row.gain_high - row.gain_low < level / 4


def test_the_gain_counts_from_all_of_todays_rows():
    run = measured({"a": slow}, SIZES[:15], rows=2400)
    assert forecast_of(run, forecast=2400).gain == 0
    assert forecast_of(run, forecast=100).gain == pytest.approx(slow(2400) - slow(100), rel=0.03)


def test_a_gap_that_never_closes_promises_nothing():
    """One nearest neighbour on noise."""
    run = measured({"a": lambda m: 0.5}, train=lambda m: 0.0, rows=4500)
    row = forecast_of(run, forecast=45_000)
    assert row.gain_low < 0 < row.gain_high and abs(row.gain) < 0.01


def test_a_flat_curve_whose_gap_is_closing_may_still_fall():
    """Logistic regression pauses where training sets stop being separable."""
    run = measured({"a": lambda m: 0.3}, SIZES[:12], train=lambda m: 0.3 - min(40 / m, 0.3))
    row = analyse(run).summary.iloc[0]
    assert row.state == "unsettled"
    assert row.asymptote_low < 0.3 - 20 / SIZES[11] and row.asymptote_high >= 0.3


def test_noisy_splits_widen_the_gain():
    def width(noise):
        row = forecast_of(measured({"a": quick}, noise=noise, repeats=20), forecast=40_000)
        return row.gain_high - row.gain_low

    assert width(0.02) > 10 * width(0)


def test_no_gain_takes_an_error_below_zero():
    run = measured({"a": lambda m: max(0.05 * np.log(4100 / m), 0)}, noise=0, train=lambda m: 0.0)
    row = forecast_of(run, forecast=40_000)
    assert row.gain == row.gain_high == pytest.approx(0.05 * np.log(4100 / 4000))


@pytest.mark.parametrize("m", [4, 77, 4000, 16_000, 300_000])
def test_forecast(m):
    row = forecast_of(measured({"a": slow}, rows=50_000), forecast=m)
    assert row.estimate == pytest.approx(slow(m), abs=0.002)
    assert row.low < slow(m) < row.high


@pytest.mark.parametrize("m", [30, 1000, 9000])
def test_target_error(m):
    row = forecast_of(measured({"a": slow}, rows=50_000), target_error=slow(m))
    assert row.estimate == pytest.approx(m, rel=0.1)
    assert row.low <= m and not row.high < m


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ({"forecast": 2}, "smallest size"),
        ({"forecast": 10**7}, "100 times"),
        ({"target_error": 0.001}, "out of reach"),
        ({"target_error": 0.095}, "though it might"),
    ],
)
def test_a_question_that_the_data_cannot_answer_is_declined(question, reason):
    row = forecast_of(measured({"a": slow}, SIZES[:12]), **question)
    assert np.isnan(row.estimate) and reason in row.reason


def test_a_users_table_always_gets_two_and_ten_times_its_rows():
    run = measured({"a": slow}, rows=4500)
    assert analyse(run, USERS).forecast.given.tolist() == [9000, 45_000]
    assert analyse(run, USERS, forecast=9000).forecast.given.tolist() == [9000, 45_000]
    assert analyse(run).forecast.empty


def test_the_gains_interval_holds_the_scatter_that_noisy_splits_give_it():
    flat = dict.fromkeys(map(str, range(100)), lambda m: 0.3)
    run = measured(flat, SIZES[-6:], repeats=20, noise=0.02, train=lambda m: 0.31)
    gains = [extend_curve(run, model).gains(np.array([40_000.0])) for model in flat]
    assert np.mean([gain.high - gain.low for gain in gains]) > 3 * np.std(
        [gain.estimate for gain in gains]
    )


def test_a_lucky_table_may_gain_more_than_its_own_error():
    run = measured({"a": lambda m: 0.05 * np.log(4100 / m)}, train=lambda m: 0.0, rows=4000)
    row = forecast_of(run, forecast=40_000)
    assert row.gain_high == pytest.approx(analyse(run).summary.last_high[0])


def test_the_gain_of_no_more_rows_has_no_doubt():
    row = forecast_of(measured({"a": slow}, SIZES[:15], rows=2400), forecast=2400)
    assert row.gain_low == row.gain_high == 0


def test_a_rising_curve_is_not_forecast_to_pass_an_error_of_one():
    run = measured({"a": lambda m: 0.6 + 0.055 * np.log(m / 4)}, train=lambda m: 0.98, rows=4400)
    row = forecast_of(run, forecast=44_000)
    last = run.points["a", SIZES[-1]].errors.mean()
    assert row.gain < 0 and last - row.gain_low <= 1


def test_rows_to_converge_end_beyond_their_estimate_where_the_error_nears_zero():
    curves = {"a": lambda m: 0.5 * (m / 4) ** -0.35}
    run = measured(curves, train=lambda m: -0.2 * (m / 4000) ** -0.7, rows=4400)
    row = analyse(run).summary.iloc[0]
    assert row.m_converged_low < row.m_converged < row.m_converged_high / 1.2
