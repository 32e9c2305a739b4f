"""The continued curve, against curves whose continuation is known."""

from dataclasses import replace
from itertools import product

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


@pytest.mark.parametrize(
    ("exponent", "sizes"),
    [
        *product([0.4, 0.5, 1], [SIZES[:9], SIZES, (4, 5, 6, 900), (4, 898, 899, 900)]),
        *product([1.5], [SIZES[:9], SIZES]),  # a fall faster than 1/m needs evenly spread sizes
    ],
)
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
    assert row.gain_low <= 0 < row.gain_high and abs(row.gain) < 0.015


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


@pytest.mark.parametrize("metric", ["error", "log-loss", "cost"])
def test_no_gain_takes_an_error_below_zero_or_closes_its_interval(metric):
    curves = {"a": lambda m: 0.05 * np.log(6000 / m)}
    run = measured(curves, noise=0, train=lambda m: 0.0, rows=4000, metric=metric)
    row = forecast_of(run, forecast=40_000)
    assert row.low == 0 < row.estimate < 0.005
    assert row.gain_low + 0.005 < row.gain < row.gain_high - 0.005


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
    assert row.gain_high == pytest.approx(analyse(run).summary.last_high[0], rel=0.01)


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
    row = analyse(run, tolerance=0.02).summary.iloc[0]
    assert row.m_converged_low < row.m_converged < row.m_converged_high / 1.2


@pytest.mark.parametrize("exponent", [0.15, 0.3])
def test_a_model_that_memorises_words_keeps_to_a_power_law_with_no_floor(exponent):
    def curve(m):
        return 0.9 * (m / 4) ** -exponent

    run = measured({"a": curve}, SIZES[:13], train=lambda m: 0.0, rows=580)
    run = replace(run, points={key: replace(p, features=3000) for key, p in run.points.items()})
    for m in 2 * 580, 8 * 580:
        row, truth = forecast_of(run, forecast=m), curve(580) - curve(m)
        assert row.gain == pytest.approx(truth, rel=0.3)
        assert truth / 3 < row.gain_low < truth < row.gain_high


def test_memorising_and_width_each_raise_the_drop_by_their_weight():
    law = extend_curve(measured({"a": slow}, noise=0), "a").law

    def drop(**measures):
        return replace(law, to_best=np.inf, **measures).gains(np.array([np.inf]))[1, 0]

    plain = drop(memorised=0, wideness=0)
    assert plain == pytest.approx(0.57 * (law.gap / 2 + law.trend))
    assert drop(memorised=0.5, wideness=0) == pytest.approx(1.25 * plain)
    assert drop(memorised=0, wideness=0.5) == pytest.approx(2.25 * plain)


def test_the_interval_is_wider_for_a_model_that_memorises():
    def relative_width(level):
        run = measured({"a": lambda m: level + 100 / m}, SIZES[-6:], noise=0, metric="log-loss")
        law = replace(extend_curve(run, "a").law, to_best=np.inf)
        low, gain, high = law.gains(np.array([32_000.0]))[:, 0]
        return (high - low) / gain

    assert relative_width(level=0.025) > 1.5 * relative_width(level=2)


def test_a_rise_is_forecast_only_where_it_is_shown():
    flat = dict.fromkeys(map(str, range(40)), lambda m: 0.3)
    run = measured(flat, SIZES[-6:], repeats=20, noise=0.02)
    unshown = [own for own in (extend_curve(run, model) for model in flat) if not own.law.rising]
    assert sum(own.law.trend < 0 for own in unshown) > 5
    for own in unshown:
        low, gain, high = own.gains(np.array([40_000.0]))
        assert low < gain < high and gain >= 0


def test_a_fall_of_less_than_one_mistake_is_not_shown():
    def least_drop(one_mistake):
        run = measured({"a": quick}, noise=0, rows=4000, one_mistake=one_mistake)
        return extend_curve(run, "a").gains(np.array([np.inf])).low[0]

    assert least_drop(one_mistake=1e-6) > 0 == least_drop(one_mistake=1 / 4000)
