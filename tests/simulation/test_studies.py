"""The scaling and efficiency studies, against closed forms and brute force."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gdcurve.analysis.crossing import size_reaching
from gdcurve.datasets.synthetic import Bernoulli, Gaussian
from gdcurve.simulation import simulate
from gdcurve.simulation.bounds import MODEL, ParameterSource, margin_table
from gdcurve.simulation.efficiency import efron_efficiency, ratio_of_means
from gdcurve.simulation.populations import Member
from gdcurve.simulation.scaling import growth_fits


@pytest.mark.parametrize("separation", [0.5, 2, 3, 8, 20])
def test_efrons_formula_agrees_with_a_sum_over_a_grid(separation):
    x = np.linspace(-12, 12, 4001)
    area = np.trapezoid(stats.norm.pdf(x) / np.cosh(separation * x / 2), x)
    expected = (1 + separation**2 / 4) * np.exp(-(separation**2) / 8) * area
    assert efron_efficiency(separation) == pytest.approx(expected)


def test_measured_efficiencies_are_efrons():
    options = {"features": 5, "separation": [2, 3], "sizes": 800, "repeats": 600, "jobs": 1}
    table = simulate(study="efficiency", models="lda,logistic", **options).tables["efficiency"]
    np.testing.assert_allclose(table.efron, [0.899, 0.641], atol=5e-4)
    np.testing.assert_allclose(table.efficiency, table.efron, atol=0.05)


def test_efrons_formula_is_left_out_where_it_does_not_apply():
    table = simulate(study="efficiency", sizes=20, repeats=3, jobs=1).tables["efficiency"]
    assert table.efron.isna().all()
    assert table.efficiency.notna().all()


def test_a_ratios_standard_error_is_its_spread_over_samples():
    common, own = np.random.default_rng(0).chisquare(3, (2, 1000, 200))
    ratios, errors = np.transpose(list(map(ratio_of_means, common, common + own)))
    assert errors.mean() == pytest.approx(ratios.std(), rel=0.08)
    assert np.isnan(ratio_of_means(np.zeros(3), np.zeros(3))).all()


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([0.4, 0.3, 0.1, 0.0], 8),
        ([0.1, 0.1, 0.3, 0.1], 32),
        ([0.1, 0.1, 0.1, 0.1], 2),
        ([0.4, 0.1, 0.1, 0.3], np.nan),
    ],
)
def test_the_size_needed_is_the_last_fall_through_the_level(errors, expected):
    found = size_reaching(0.2, np.array([2, 4, 16, 64]), np.array(errors))
    assert found == pytest.approx(expected, nan_ok=True)


def test_each_growth_law_recovers_its_own_kind_and_needs_three_points():
    n = np.array([8, 32, 128, 512])
    laws = {"log": 2 + 5 * np.log(n), "root": 3 * n**0.5, "short": [1, 2, np.nan, np.nan]}
    needed = pd.concat(
        pd.DataFrame({"group": "g", "model": name, "features": n, "needed": m})
        for name, m in laws.items()
    )
    fits = growth_fits(needed).set_index(["model", "law"])[["a", "b", "misfit"]]
    np.testing.assert_allclose(fits.loc["log", "logarithmic"], [2, 5, 0], atol=1e-9)
    np.testing.assert_allclose(fits.loc["root", "power"], [3, 0.5, 0], atol=1e-9)
    assert fits.loc[("root", "logarithmic"), "misfit"] > 0.1
    assert fits.loc["short"].isna().all(axis=None)


def test_the_centroids_need_what_the_high_dimensional_formula_says():
    # Their error tends to Φ(-Δ² / 2√(Δ² + 4n/m)), which can be solved for m.
    options = {"features": [32, 64, 128], "separation": 2, "repeats": 40, "jobs": 1}
    tables = simulate(study="scaling", models="nearest-centroid", **options).tables
    z = stats.norm.isf(stats.norm.sf(1) + 0.05)
    expected = 4 * np.array(options["features"]) / (4 / z**2 - 4)
    np.testing.assert_allclose(tables["scaling"].needed, expected, rtol=0.12)
    assert tables["scaling"].eval("needed_low < needed < needed_high").all()
    assert tables["scaling_fits"].query("law == 'power'").b.item() == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("population", [Gaussian(5, 2, 1.0), Bernoulli(5, 2, 1.0, 0.3)], ids=repr)
def test_the_largest_parameter_error_is_the_one_found_by_hand(population):
    seeds = np.arange(30, dtype=np.uint32)
    batch, evaluate = ParameterSource("test", population).draw(12, 0, range(len(seeds)))
    expected = []
    for split, labels in enumerate(batch.labels):
        misses, squares = [(labels.sum() + 1) / 14 - 0.5], 0
        for label in (0, 1):
            mean = np.array([1, 1, 0, 0, 0]) * (label - 0.5)
            if isinstance(population, Bernoulli):
                rows = batch.codes[split, labels == label] % 2
                misses += list((rows.sum(axis=0) + 1) / (len(rows) + 2) - stats.norm.cdf(mean))
            else:
                rows = batch.numeric()[split, labels == label]
                misses += list(rows.mean(axis=0) - mean)
                squares += rows.var(axis=0) * len(rows)
        if isinstance(population, Gaussian):
            misses += list(squares / 12 + 0.001 - 1)
        expected.append(np.abs(misses).max())
    np.testing.assert_allclose(evaluate(MODEL.fit(batch, seeds)).errors, expected)


@pytest.mark.parametrize(
    "population", [Gaussian(8, 4, 0.7, 0.3), Bernoulli(8, 4, 0.7, 0.3)], ids=repr
)
def test_g_is_the_share_of_a_sample_that_is_narrowly_right(population):
    rows = population.sample(np.random.default_rng(0), np.ones(100_000, int))
    zero, one = population.class_means()
    if isinstance(population, Bernoulli):
        terms = stats.bernoulli.logpmf(rows, one) - stats.bernoulli.logpmf(rows, zero)
    else:
        terms = stats.norm.logpdf(rows, one) - stats.norm.logpdf(rows, zero)
    log_odds = terms.sum(axis=1).round(9)
    table = margin_table([Member("test", "test", population)])
    right = (log_odds > 0) + (log_odds == 0) / 2
    counted = [(right * (log_odds <= 8 * tau)).mean() for tau in table.tau]
    np.testing.assert_allclose(table.g, counted, atol=0.006)
