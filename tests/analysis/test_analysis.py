"""Answers for curves whose truth is known by construction."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gdcurve.analysis.answers import analyse
from gdcurve.analysis.uncertainty import model_curve, paired_curve
from gdcurve.engine.measurements import Measurements, Point
from gdcurve.scoring.metrics import METRICS

SIZES = tuple(np.geomspace(4, 4000, 18).round().astype(int).tolist())


def measured(curves, sizes=SIZES, *, repeats=200, noise=0.002, rows=None, spread=0.3, **fields):
    """Measurements of the given functions of m, on a table of `rows` or on a population."""
    rng, points = np.random.default_rng(0), {}
    for model, curve in curves.items():
        row_means = spread * rng.standard_normal(min(rows or 0, 4096))
        for m in sizes:
            errors = curve(m) + noise * rng.standard_normal(repeats)
            points[model, m] = Point(errors, curve(m) + row_means, np.ones_like(row_means))
    fields = {"metric": "error", "features": 2, "training_rows": rows} | fields
    fields["metric"] = METRICS[fields["metric"]](1 - np.eye(2))
    return Measurements("made", models=tuple(curves), sizes=tuple(sizes), points=points, **fields)


def summary_of(curve, *args, **kwargs):
    return analyse(measured({"a": curve}, *args, **kwargs)).summary.iloc[0]


def crossover_of(a, b, *args, **kwargs):
    return analyse(measured({"a": a, "b": b}, *args, **kwargs)).crossover.iloc[0]


def quick(m):
    return 0.2 + 0.4 / m


def slow(m):
    return 0.1 + 0.8 / np.sqrt(m)


QUICK_MEETS_SLOW = (4 + np.sqrt(12)) ** 2


@pytest.mark.parametrize("exponent", [0.5, 0.75, 1, 1.5])
def test_an_exact_power_law_is_recovered(exponent):
    row = summary_of(lambda m: 0.15 + 0.5 * (m / 4) ** -exponent, noise=0)
    assert row.asymptote == pytest.approx(0.15, abs=5e-4)
    assert row.rate == pytest.approx(exponent, abs=0.05)


@pytest.mark.parametrize("exponent", [0.4, 0.5, 1, 2])
@pytest.mark.parametrize("sizes", [SIZES[:9], SIZES, (4, 5, 6, 900), (4, 898, 899, 900)])
def test_the_interval_holds_the_asymptote_of_a_noisy_power_law(exponent, sizes):
    row = summary_of(lambda m: 0.15 + 0.5 * (m / 4) ** -exponent, sizes, noise=0.01)
    assert row.asymptote_low <= 0.15 <= row.asymptote_high


@pytest.mark.parametrize("tolerance", [0.002, 0.01, 0.05])
def test_m_converged_is_the_first_size_within_the_tolerance(tolerance):
    row = analyse(measured({"a": quick}, noise=0), tolerance=tolerance).summary.iloc[0]
    assert row.converged
    assert row.m_converged == next(m for m in SIZES if 0.4 / m <= tolerance)


def test_a_curve_that_is_still_falling_has_not_converged():
    answers = analyse(measured({"a": slow}, SIZES[:9]))
    row = answers.summary.iloc[0]
    assert not row.converged and pd.isna(row.m_converged)
    assert row.asymptote_low < 0.1 and row.asymptote_high > slow(SIZES[8])
    assert "still falling" in answers.sentences[0]


def test_a_flat_curve_has_no_rate():
    for noise in 0, 0.02:
        row = summary_of(lambda m: 0.3, noise=noise)
        assert np.isnan(row.rate)
        assert row.asymptote == pytest.approx(0.3, abs=0.005)


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        (measured({"a": lambda m: 0.1 + 0.02 * np.log(m)}, rows=5000), "rising"),
        (measured({"a": quick}, [50]), "4 sizes"),
        (measured({"a": quick}, [50, 51, 52, 53, 54]), "twice the smallest"),
        (measured({"a": quick}, repeats=1, rows=5000), "one repeat"),
    ],
)
def test_what_cannot_be_continued_gets_empty_cells_and_a_reason(run, reason):
    answers = analyse(run, target_error=0.01, forecast=10_000)
    cells = ["asymptote", "asymptote_low", "asymptote_high", "m_converged", "rate"]
    assert answers.summary[cells].isna().all(axis=None)
    assert not answers.summary.converged.any()
    assert answers.forecast[["estimate", "low", "high"]].isna().all(axis=None)
    assert [reason in sentence for sentence in answers.sentences] == [True] * 3


def test_a_plateau_is_not_trusted_while_training_sets_are_separable_or_small():
    run = measured({"a": lambda m: 0.3}, SIZES[:9], features=20)
    separable = {key: replace(point, separable=0.5) for key, point in run.points.items()}
    assert analyse(run).summary.converged[0]
    for early in replace(run, points=separable), replace(run, features=60):
        row = analyse(early).summary.iloc[0]
        assert row.state == "unsettled"
        assert row.asymptote_low < analyse(run).summary.asymptote_low[0] - 0.005


def test_a_hump_delays_convergence_and_leaves_the_asymptote():
    row = summary_of(lambda m: quick(m) + 0.08 * np.exp(-4 * np.log(m / 150) ** 2))
    assert row.asymptote == pytest.approx(0.2, abs=0.002)
    assert row.m_converged > 250


def test_a_crossing_is_found_and_names_the_later_model():
    for a, b, after in (quick, slow, "b"), (slow, quick, "a"):
        row = crossover_of(a, b, rows=20_000)
        assert (row.verdict, row.lower_after) == ("crosses", after)
        assert row.m_cross == pytest.approx(QUICK_MEETS_SLOW, rel=0.03)
        assert row.m_cross_low < QUICK_MEETS_SLOW < row.m_cross_high


def test_the_last_supported_crossing_counts():
    def gap(m):
        return -0.05 if m < 20 else 0.05 if m < 200 else -0.05 if m < 2000 else 0.001

    row = crossover_of(lambda m: 0.3 + gap(m), lambda m: 0.3, rows=20_000)
    assert row.lower_after == "a"
    assert 155 < row.m_cross < 233


def test_a_lead_without_a_crossing_only_bounds_one():
    row = crossover_of(quick, lambda m: quick(m) + 0.05, rows=20_000)
    assert (row.verdict, row.m_cross_low) == ("a_lower", SIZES[-1])
    assert np.isnan([row.m_cross, row.m_cross_high]).all()
    late = crossover_of(lambda m: 0.299 if m < 100 else 0.4, lambda m: 0.3, rows=20_000)
    assert late.verdict == "b_lower" and np.isnan(late.m_cross_low)
    assert 69 < late.m_cross_high < 103


def test_more_repeats_cannot_make_up_for_a_small_table():
    pair = quick, lambda m: quick(m) + 0.02, SIZES[:9]
    assert crossover_of(*pair, repeats=20_000, rows=200).verdict == "unclear"
    assert crossover_of(*pair, repeats=20, rows=200_000).verdict == "a_lower"


def test_on_a_population_the_interval_is_a_paired_t_interval_on_the_common_repeats():
    run = measured({"a": quick, "b": slow}, [50], repeats=12)
    a, b = run.points["a", 50], run.points["b", 50]
    run.points["b", 50] = replace(b, errors=b.errors[:7])
    row = analyse(run).crossover.iloc[0]
    expected = stats.ttest_rel(a.errors[:7], b.errors[:7]).confidence_interval()
    assert (row.gap_low, row.gap_high) == pytest.approx(tuple(expected))


def test_independent_sizes_get_sidaks_band():
    curve = paired_curve(measured({"a": quick, "b": quick}, repeats=5000), "a", "b")
    sidak = stats.norm.ppf((1 + 0.95 ** (1 / len(SIZES))) / 2)
    assert curve.simultaneous_margin() / np.sqrt(curve.variance) == pytest.approx(sidak, rel=0.02)


def test_a_fixed_test_set_counts_its_own_rows():
    run = measured({"a": quick}, noise=0, rows=400, training_rows=SIZES[-1], test_rows=400)
    expected = stats.sem(run.points["a", SIZES[-1]].row_means)
    assert np.sqrt(model_curve(run, "a").variance[-1]) == pytest.approx(expected, rel=0.05)


def test_no_mistakes_in_a_table_is_not_certainty():
    row = summary_of(lambda m: 0.0, SIZES[:9], noise=0, rows=150, spread=0)
    assert row.asymptote_high == pytest.approx(3 / 150, rel=0.05)


@pytest.mark.parametrize("m", [4, 77, 4000, 16_000, 300_000])
def test_forecast(m):
    row = analyse(measured({"a": slow}, rows=50_000), forecast=m).forecast.iloc[0]
    assert row.estimate == pytest.approx(slow(m), abs=0.004)
    assert row.low < slow(m) < row.high


@pytest.mark.parametrize("m", [30, 1000, 9000])
def test_target_error(m):
    row = analyse(measured({"a": slow}, rows=50_000), target_error=slow(m)).forecast.iloc[0]
    assert row.estimate == pytest.approx(m, rel=0.2)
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
    row = analyse(measured({"a": slow}, SIZES[:12]), **question).forecast.iloc[0]
    assert np.isnan(row.estimate) and reason in row.reason


def test_costs_and_log_loss_are_not_held_between_0_and_1():
    cost = measured({"a": lambda m: -40 + 90 / m}, metric="cost", rows=5000)
    log_loss = measured({"a": lambda m: 1.7 + 9 / m}, metric="log-loss", rows=5000)
    for run, truth, noun in (cost, -40, "mean cost"), (log_loss, 1.7, "log-loss"):
        answers = analyse(run)
        assert answers.summary.asymptote[0] == pytest.approx(truth, abs=0.005)
        assert noun in answers.sentences[0]


def test_the_columns_exist_without_rows():
    answers = analyse(measured({"a": quick}))
    summary = "dataset model asymptote asymptote_low asymptote_high converged m_converged rate"
    crossover = "dataset model_a model_b m_cross m_cross_low m_cross_high verdict"
    assert " ".join(answers.summary.columns).startswith(summary)
    assert " ".join(answers.crossover.columns).startswith(crossover)
    assert answers.crossover.empty and answers.forecast.empty
    assert answers.summary.m_converged.dtype == "Int64"


def test_many_models_change_no_summary_and_share_their_sentences():
    others = {f"worse{i}": lambda m, i=i: 0.6 + i / 50 for i in range(6)}
    run = measured({"slow": slow, "quick": quick} | others, rows=20_000)
    answers, alone = analyse(run), analyse(replace(run, models=("slow",)))
    pd.testing.assert_frame_equal(answers.summary[:1], alone.summary, check_exact=True)
    assert len(answers.crossover) == 28 and len(answers.sentences) == 10
    assert answers.sentences[:2] == (
        "At 4,000 rows slow has the lowest error.",
        "Lower at smaller sizes: quick up to about 56 rows.",
    )
