"""Asymptotes and rows to converge, for curves whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_curves import SIZES, measured, quick, slow
from scipy.stats import norm

from gdcurve.analysis.answers import analyse
from gdcurve.analysis.extended import extend_curve
from gdcurve.analysis.summary import summarise
from gdcurve.scoring.metrics import metric_for
from gdcurve.settings.protocol import PAPER, USERS

ASYMPTOTE = ["asymptote", "asymptote_low", "asymptote_high"]
NEEDED = ["m_converged", "m_converged_low", "m_converged_high"]


def summary_of(curve, *args, tolerance=None, **kwargs):
    return analyse(measured({"a": curve}, *args, **kwargs), tolerance=tolerance).summary.iloc[0]


@pytest.mark.parametrize("tolerance", [0.002, 0.01, 0.05])
def test_m_converged_is_where_the_curve_comes_within_the_tolerance(tolerance):
    row = summary_of(quick, tolerance=tolerance)
    assert row.converged and row.state == "converged"
    assert row.m_converged == pytest.approx(0.4 / tolerance, rel=0.13)
    assert row.m_converged_low <= 0.4 / tolerance <= row.m_converged_high


def test_a_falling_curve_converges_beyond_its_sizes():
    row = summary_of(lambda m: 0.1 + 10 / m, SIZES[6:12], noise=0)
    assert row.state == "falling" and not row.converged
    assert 200 < row.m_converged_low < 1000 < row.m_converged_high
    assert row.m_converged == pytest.approx(1000, rel=0.25)


def test_a_curve_below_its_asymptote_is_not_near_it():
    def dipping(m):
        return quick(m) - 0.05 * np.exp(-4 * np.log(m / 100) ** 2)

    assert summary_of(dipping).m_converged > 150


def test_a_hump_delays_convergence_and_leaves_the_asymptote():
    row = summary_of(lambda m: quick(m) + 0.08 * np.exp(-4 * np.log(m / 150) ** 2))
    assert row.asymptote == pytest.approx(0.2, abs=0.002)
    assert row.m_converged > 250


@pytest.mark.parametrize("noise", [0, 0.02])
def test_a_flat_curve_ends_where_it_is(noise):
    row = summary_of(lambda m: 0.3, noise=noise)
    assert row.asymptote == pytest.approx(0.3, abs=0.005)


@pytest.mark.parametrize("run", [{"sizes": SIZES[:7]}, {"sizes": SIZES[:15], "rows": 1300}])
def test_an_asymptote_that_is_not_determined_is_a_range_alone(run):
    row = summary_of(slow, spread=1.5, **run)
    assert row.asymptote_low < 0.1 < row.asymptote_high
    assert np.isnan(row.asymptote)


def test_sizes_that_stop_far_short_of_the_table_give_no_asymptote():
    row = summary_of(quick, rows=48_000)
    assert row.state == "stops short" and row[ASYMPTOTE + NEEDED].isna().all()


def test_a_rising_curve_is_called_rising():
    answers = analyse(measured({"a": lambda m: 0.3 - 0.8 / np.sqrt(m + 12)}, rows=4500))
    row = answers.summary.iloc[0]
    assert row.state == "rising" and not row.converged and np.isnan(row.asymptote)
    assert row.asymptote_low < 0.3 < row.asymptote_high
    assert "more rows make a worse" in answers.findings[-1].text


def test_noise_is_seldom_called_rising():
    flat = dict.fromkeys(map(str, range(100)), lambda m: 0.3)
    run = measured(flat, SIZES[-6:], repeats=20, noise=0.02)
    assert sum(extend_curve(run, model).law.rising for model in flat) <= 4


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        (measured({"a": quick}, [50]), "4 sizes"),
        (measured({"a": quick}, [50, 51, 52, 53, 54]), "twice the smallest"),
        (measured({"a": quick}, repeats=1, rows=5000), "too few repeats"),
    ],
)
def test_what_cannot_be_continued_gets_empty_cells_and_a_reason(run, reason):
    answers = analyse(run, target_error=0.01, forecast=10_000)
    assert answers.summary[[*ASYMPTOTE, *NEEDED]].isna().all(axis=None)
    assert answers.forecast[["estimate", "low", "high"]].isna().all(axis=None)
    # It is said of the asymptote, of the target and of the forecast.
    assert sum(reason in found.text for found in answers.findings) == 3


@pytest.mark.parametrize("tolerance", [None, 0.1])
def test_a_curve_has_not_converged_while_it_is_no_better_than_guessing(tolerance):
    def rare(m):
        return 0.034 + 0.006 * min(1, 200 / m)

    row = summary_of(rare, rows=4500, guess=0.04, spread=0.02, noise=0, tolerance=tolerance)
    share = 0.5 if tolerance else 0.2
    assert row.tolerance == pytest.approx(share * 0.006, rel=0.05)
    assert row.m_converged == pytest.approx(200 / share, rel=0.15)


def test_a_model_that_is_not_shown_to_beat_guessing_is_not_recommended_or_converged():
    margin = norm.ppf(0.975) * 0.3 / np.sqrt(4500)
    for lead, shown in (0.9 * margin, False), (1.1 * margin, True):
        row = summary_of(quick, rows=4500, guess=quick(4000) + lead)
        assert row.beats_guessing == row.recommended == row[NEEDED].notna().any() == shown
        assert (row.state == "guessing") != shown


def test_the_models_of_a_table_share_one_tolerance():
    curves = {"a": quick, "b": lambda m: quick(m) + 0.015}
    rows = analyse(measured(curves, rows=4500, guess=0.24, spread=0.05)).summary
    assert rows.tolerance.tolist() == pytest.approx([0.008, 0.008], rel=0.02)
    assert rows.recommended.tolist() == [True, False]


def test_a_table_in_which_one_mistake_outweighs_the_tolerance_never_converges():
    assert not summary_of(lambda m: 0.0, SIZES[:8], noise=0, rows=80, spread=0).converged
    assert summary_of(lambda m: 0.0, SIZES[:9], noise=0, rows=120, spread=0).converged


def test_costs_in_other_units_give_the_same_answers_in_those_units():
    def answers(scale):
        curves = {"a": lambda m: slow(m) - 1, "b": lambda m: quick(m) - 1}
        run = measured(curves, metric="cost", rows=4500, guess=-0.5, scale=scale)
        rewards = metric_for("cost", 2, -scale * np.eye(2))
        return analyse(replace(run, metric=rewards), USERS)

    one, many = answers(1), answers(1000)
    assert one.summary.asymptote[1] == pytest.approx(-0.8, abs=0.003)
    for table, scaled, same in (
        ("summary", [*ASYMPTOTE, "last_low", "tolerance"], [*NEEDED, "state"]),
        ("forecast", ["gain", "gain_low", "gain_high"], []),
    ):
        a, b = getattr(one, table), getattr(many, table)
        pd.testing.assert_frame_equal(1000 * a[scaled], b[scaled])
        pd.testing.assert_frame_equal(a[same], b[same])


def test_log_loss_is_not_held_below_1():
    row = summary_of(lambda m: 1.7 + 9 / m, metric="log-loss", rows=5000)
    assert row.asymptote == pytest.approx(1.7, abs=0.002)


def test_the_bands_hold_the_tables_luck_and_not_the_splits_spread():
    bands = analyse(measured({"a": quick, "b": slow}, rows=4500, noise=0, spread=0.5)).bands
    own, margin = bands[bands.model == "a"], norm.ppf(0.975) * 0.5 / np.sqrt(4500)
    assert (own.error_high - quick(own.m)).tolist() == pytest.approx([margin] * 18, rel=0.04)
    gap = quick(own.m) - slow(own.m)
    assert (gap - own.gap_low).tolist() == pytest.approx([np.sqrt(2) * margin] * 18, rel=0.04)
    assert bands[bands.model == "b"].gap_low.isna().all()


def test_the_columns_exist_without_rows():
    answers = analyse(measured({"a": quick}))
    summary = "dataset model asymptote asymptote_low asymptote_high converged m_converged"
    crossover = "dataset model_a model_b m_cross m_cross_low m_cross_high verdict"
    assert " ".join(answers.summary.columns).startswith(summary)
    assert " ".join(answers.crossover.columns).startswith(crossover)
    assert answers.crossover.empty and answers.forecast.empty
    assert answers.summary.m_converged.dtype == "Int64"


def test_no_point_is_given_where_the_step_to_the_limit_is_the_larger_doubt():
    row = summary_of(slow, SIZES[:15])
    assert np.isnan(row.asymptote) and row.asymptote_high - row.asymptote_low < 0.1


def test_a_curve_has_not_converged_while_it_may_have_far_to_go():
    run = measured({"a": lambda m: 0.3}, train=lambda m: 0.3 - min(100 / m, 0.3))
    row = analyse(run).summary.iloc[0]
    assert row["last"] - row.asymptote_low > 2 * row.tolerance
    assert row.m_converged < row.m_last and not row.converged


def test_a_lower_model_is_passed_over_if_it_is_not_shown_to_beat_guessing():
    run = measured({"a": quick, "b": lambda m: quick(m) + 0.001}, rows=4500, guess=0.205)
    run.points["b", 4000].row_means[:] = 0
    assert analyse(run).summary.recommended.tolist() == [False, True]


def test_the_least_rows_to_converge_allow_for_many_sizes():
    """Every size is at the edge of the tolerance, so noise alone could show one to be far."""
    curves = dict.fromkeys(map(str, range(60)), lambda m: 0.3 if m > 500 else 0.31)
    run = measured(curves, repeats=30, noise=0.01)
    for (_, m), own in run.points.items():
        if m > 500:
            own.errors[:] = 0.3
    extensions = {model: extend_curve(run, model) for model in curves}
    assert sum(bool(row.m_converged_low) for row in summarise(run, extensions, None).values()) <= 4


@pytest.mark.parametrize(("gap", "expected"), [(0.002, "calibrated"), (0.08, "poor")])
def test_poor_probabilities_lose_a_tie_and_nothing_else(gap, expected):
    curves = {"poor": quick, "calibrated": lambda m: quick(m) + gap}
    run = measured(curves, rows=4500, guess=0.5)
    for protocol, best in (USERS, expected), (PAPER, "poor"):
        answers = analyse(run, protocol, uncalibrated=["poor"])
        assert answers.verdict.model == best
        assert answers.summary.query("recommended")["model"].tolist() == [best]
