"""Each part of a point's variance, against a closed form or scipy."""

from dataclasses import replace

import numpy as np
import pytest
from made_curves import SIZES, measured, point, quick, run_of, slow
from scipy import stats

from gdcurve.analysis.uncertainty import model_curve, paired_curve
from gdcurve.scoring.source import Guess


def variance_of(run):
    return np.diag(model_curve(run, "a").covariance)[-1]


def additive(effects, m, repeats, *, losses=None, own_noise=0.0, seed=0):
    """A split's error is the mean effect of its training rows, plus its other rows' mean loss."""
    rng, rows = np.random.default_rng(seed), len(effects)
    losses = np.zeros(rows) if losses is None else losses
    trained = rng.permuted(np.tile(np.arange(rows) < m, (repeats, 1)), axis=1)
    errors = trained @ effects / m + ~trained @ losses / (rows - m)
    errors += own_noise * rng.standard_normal(repeats)
    counts = trained.sum(axis=0)
    return point(errors, losses, 0, errors @ trained / np.where(counts, counts, np.nan), counts)


def normals(count, seed=1):
    return stats.zscore(np.random.default_rng(seed).standard_normal(count), ddof=1)


def test_on_a_population_the_interval_is_a_paired_t_interval_on_the_common_repeats():
    run = measured({"a": quick, "b": slow}, [50], repeats=12)
    a, b = run.points["a", 50], run.points["b", 50]
    run.points["b", 50] = replace(b, errors=b.errors[:7])
    gap = paired_curve(run, "a", "b")
    expected = stats.ttest_rel(a.errors[:7], b.errors[:7]).confidence_interval()
    assert gap.mean + [-1, 1] * gap.margin() == pytest.approx(tuple(expected))


def test_repeats_are_paired_by_their_numbers():
    errors, kept = normals(20), np.arange(0, 20, 2)
    gapped = replace(point(errors[kept] + 0.1), repeat_numbers=kept)
    gap = paired_curve(run_of({("a", 5): point(errors), ("b", 5): gapped}), "a", "b")
    assert (gap.mean[0], gap.margin()[0]) == pytest.approx((-0.1, 0))


def test_independent_sizes_get_sidaks_band():
    curve = paired_curve(measured({"a": quick, "b": quick}, repeats=5000), "a", "b")
    ratio = stats.norm.ppf((1 + 0.95 ** (1 / len(SIZES))) / 2) / stats.norm.ppf(0.975)
    assert curve.simultaneous_margin() / curve.margin() == pytest.approx(ratio, rel=0.02)
    ratio = stats.norm.ppf(0.95 ** (1 / 9)) / stats.norm.ppf(0.975)
    one_sided = curve.simultaneous_margin(one_sided_at=np.arange(len(SIZES)) < 9)
    assert one_sided / curve.margin() == pytest.approx(ratio, rel=0.02)


def test_sizes_that_share_their_splits_have_a_sharper_difference():
    small, large = normals(30), normals(30) + 0.1 * normals(30, seed=2)
    curve = model_curve(run_of({("a", 5): point(small), ("a", 9): point(large)}), "a")
    low, high = stats.ttest_rel(small, large).confidence_interval()
    assert curve.margin_of(np.array([1, -1])) == pytest.approx((high - low) / 2)


@pytest.mark.parametrize("units", [8, 400])
def test_the_test_units_give_students_interval(units):
    losses = np.linspace(0, 1, units)
    run = run_of({("a", 5): point(np.zeros(9), losses)}, 10**6, units=units, unit="group")
    expected = stats.sem(losses) * stats.t.ppf(0.975, units - 1)
    assert model_curve(run, "a").margin()[0] == pytest.approx(expected, rel=1e-3)


def test_one_unit_that_carries_the_variance_leaves_few_degrees_of_freedom():
    run = run_of({("a", 5): point(np.zeros(9), np.arange(100) == 0)}, 10**6, units=100)
    assert model_curve(run, "a").freedom[0] == pytest.approx(2, abs=0.1)


def test_the_training_rows_add_the_variance_of_their_mean_effect():
    run = run_of({("a", 5): additive(normals(400), 5, 20_000)}, 400)
    assert variance_of(run) == pytest.approx(1 / 400, rel=0.05)


@pytest.mark.parametrize("m", [40, 200, 340])
def test_and_so_they_do_with_a_fixed_test_set(m):
    losses = 2 * normals(1000)
    errors = additive(normals(400), m, 4000).errors
    run = run_of({("a", m): point(errors, losses)}, 400, units=1000, test_rows=1000)
    assert variance_of(run) == pytest.approx(1 / 400 + 4 / 1000, rel=0.04)


def test_training_on_every_row_does_not_hide_their_luck():
    half = point(additive(normals(400), 200, 4000).errors, np.zeros(9))
    points = {("a", 200): half, ("a", 400): point(np.zeros(4000), np.zeros(9))}
    assert variance_of(run_of(points, 400, test_rows=9)) == pytest.approx(1 / 400, rel=0.07)


def test_a_row_that_is_easy_to_predict_and_good_to_train_on_counts_twice():
    losses = normals(400)
    other = normals(400, seed=2)
    other = stats.zscore(other - other @ losses / 399 * losses, ddof=1)
    effects = losses / 2 + np.sqrt(3) / 2 * other
    run = run_of({("a", 5): additive(effects, 5, 20_000, losses=losses)}, 400)
    assert variance_of(run) == pytest.approx(stats.sem(effects + losses) ** 2, rel=0.05)


def test_changing_test_rows_are_not_counted_as_training_luck_too():
    run = run_of({("a", 360): additive(np.zeros(400), 360, 4000, losses=normals(400))}, 400)
    assert variance_of(run) == pytest.approx(1 / 400, rel=0.15)


def test_a_models_own_randomness_is_not_the_tables():
    def variance(effects, own_noise):
        own = additive(effects, 10, 10_000, own_noise=own_noise)
        return variance_of(run_of({("a", 10): own}, 100, one_mistake=0))

    assert variance(np.zeros(100), np.sqrt(0.1)) < 0.02 / 100
    assert variance(normals(100), 1) == pytest.approx(variance(normals(100), 0), rel=0.2)


def test_what_differs_between_stretches_counts_once():
    levels = normals(10)
    run = run_of(
        {("a", 50): point(np.tile(levels, 5), levels)},
        10**6,
        units=10,
        folds=10,
        test_rows=500,
    )
    assert variance_of(run) == pytest.approx(stats.sem(levels) ** 2)


def test_no_mistakes_allow_three_by_the_rule_of_three():
    run = run_of({("a", 5): point(np.zeros(9), np.zeros(150))}, 150)
    exact = stats.binomtest(0, 150, alternative="less").proportion_ci().high
    assert model_curve(run, "a").margin()[0] == pytest.approx(exact, rel=0.02)


def test_a_model_is_paired_with_guessing_row_by_row():
    guessed = normals(300)
    losses = guessed + 0.2 * normals(300, seed=2)
    own = point(np.full(9, 0.25), losses)
    run = run_of({("a", 5): own}, 300, guess=Guess(0.3, guessed, None), one_mistake=0)
    lead = model_curve(run, "a", less_guess=True)
    assert lead.mean[0] == pytest.approx(-0.05)
    assert lead.covariance[0, 0] == pytest.approx(stats.sem(losses - guessed) ** 2)


def test_on_a_large_table_the_splits_noise_remains():
    errors = normals(12)
    run = run_of({("a", 5): point(errors, np.zeros(9))}, 10**9)
    assert variance_of(run) == pytest.approx(stats.sem(errors) ** 2)


def test_luck_that_two_models_share_leaves_their_difference():
    def own(noise):
        return additive(normals(100), 10, 10_000, losses=normals(100, seed=2), own_noise=noise)

    run = run_of({("a", 10): own(0), ("b", 10): own(0.3)}, 100, one_mistake=0)
    assert paired_curve(run, "a", "b").covariance[0, 0] < 0.01 * variance_of(run)


def test_few_repeats_cannot_show_that_the_training_rows_do_not_matter():
    def training_part(seed):
        own = additive(normals(400), 8, 60, seed=seed)
        return variance_of(run_of({("a", 8): own}, 400)) - stats.sem(own.errors) ** 2

    assert min(map(training_part, range(20))) > 0.3 / 400


def test_two_sizes_share_their_training_luck_as_nested_samples_do():
    points = {("a", m): additive(normals(400), m, 8000, seed=m) for m in (4, 16)}
    (small, shared), (_, large) = model_curve(run_of(points, 400), "a").covariance
    assert shared / np.sqrt(small * large) == pytest.approx(np.sqrt(4 / 16), abs=0.03)
