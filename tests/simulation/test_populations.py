"""The synthetic families and their source, against brute force, scipy and scikit-learn."""

import itertools

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.linear_model import LogisticRegression

from gdcurve.datasets.synthetic import Bernoulli, Gaussian
from gdcurve.errors import GdcurveError
from gdcurve.models.base import Linear
from gdcurve.models.registry import build_model
from gdcurve.scoring.population import PopulationSource
from gdcurve.simulation.asymptotes import asymptote

POPULATIONS = [
    Gaussian(6, 3, 1.0),
    Gaussian(6, 2, 1.0, 0.5),
    Bernoulli(6, 4, 1.0),
    Bernoulli(7, 3, 1.2, 0.6),
    Bernoulli(20, 9, 0.6, 0.3),
]
each_population = pytest.mark.parametrize("population", POPULATIONS, ids=repr)


def seeds(*numbers):
    return np.array(numbers, np.uint32)


def large_sample(population, rows=200_000):
    batch, _ = PopulationSource("test", population).draw(rows, 99, range(1))
    return batch.split(0).design(), batch.labels[0]


def pattern_chance(population, pattern):
    """p(pattern | class 1), by adaptive quadrature over the part that the features share."""
    rho = population.correlation

    def given(z):
        ones = stats.norm.cdf((population.mean_gap / 2 + rho**0.5 * z) / (1 - rho) ** 0.5)
        return np.where(pattern, ones, 1 - ones).prod(axis=-1) * stats.norm.pdf(z)

    return integrate.quad_vec(given, -9, 9)[0]


def test_gaussian_moments_and_log_odds_follow_the_covariance_matrix():
    population = Gaussian(5, 2, 0.8, 0.4)
    covariance, gap = 0.6 * np.eye(5) + 0.4, population.mean_gap
    rows = population.sample(np.random.default_rng(0), np.ones(100_000, int))
    np.testing.assert_allclose(rows.mean(axis=0), [0.4, 0.4, 0, 0, 0], atol=0.015)
    np.testing.assert_allclose(np.cov(rows.T), covariance, atol=0.02)
    assert population.separation**2 == pytest.approx(gap @ np.linalg.solve(covariance, gap))
    one, zero = (stats.multivariate_normal(s * gap, covariance).logpdf(rows) for s in (0.5, -0.5))
    np.testing.assert_allclose(population.log_odds(rows), one - zero, atol=1e-10)


@pytest.mark.parametrize("correlation", [0, 0.5, 0.99])
@pytest.mark.parametrize(("features", "informative"), [(1, 1), (4, 4), (6, 2)])
def test_bernoulli_bayes_error_is_the_sum_over_all_patterns(features, informative, correlation):
    population = Bernoulli(features, informative, 0.9, correlation)
    patterns = np.array(list(itertools.product([0, 1], repeat=features)))
    one, zero = pattern_chance(population, patterns), pattern_chance(population, 1 - patterns)
    assert population.bayes_error == pytest.approx(np.minimum(one, zero).sum() / 2, abs=1e-7)


@each_population
def test_the_bayes_rule_has_the_bayes_error_on_a_sample(population):
    labels = np.arange(200_000) % 2
    log_odds = population.log_odds(population.sample(np.random.default_rng(1), labels))
    assert ((log_odds > 0) != labels).mean() == pytest.approx(population.bayes_error, abs=0.004)


@each_population
def test_a_split_depends_on_its_seed_alone_and_holds_both_classes(population):
    source = PopulationSource("test", population)
    many, one = source.draw(3, 0, range(50))[0], source.draw(3, 0, range(7, 8))[0]
    np.testing.assert_array_equal(many.design()[7], one.design()[0])
    assert {tuple(labels) for labels in many.labels} == {(0, 0, 1), (0, 1, 1)}


@each_population
@pytest.mark.parametrize("model", ["naive-bayes", "logistic"])
def test_errors_agree_with_a_large_test_set_for_both_kinds_of_fit(population, model):
    batch, evaluate = PopulationSource("test", population).draw(8, 0, range(4))
    fit = build_model(model)[1].fit(batch, seeds(5, 6, 7, 8))
    design, labels = large_sample(population)
    leads = fit.weights[:, 0] @ design.T * (2 * labels - 1)
    counted = np.where(np.abs(leads) < 1e-9, 0.5, leads < 0).mean(axis=1)
    predictors = [lambda rows, w=w: np.outer(rows.design() @ w[0], [0, 1]) for w in fit.weights]
    np.testing.assert_allclose(evaluate(fit).errors, counted, atol=0.01)
    np.testing.assert_allclose(evaluate(predictors).errors, counted, atol=0.01)


@each_population
def test_a_fit_that_always_ties_errs_half_the_time_and_one_of_nans_is_refused(population):
    batch, evaluate = PopulationSource("test", population).draw(2, 0, range(1))
    assert evaluate(Linear(np.zeros((1, 1, batch.width)))).errors == pytest.approx([0.5])
    assert evaluate([lambda rows: np.zeros((rows.m, 2))]).errors == pytest.approx([0.5])
    with pytest.raises(GdcurveError, match="not finite"):
        evaluate(Linear(np.full((1, 1, batch.width), np.nan)))


@each_population
@pytest.mark.parametrize(
    "spec", ["naive-bayes", "nearest-centroid", "lda", "lda:epsilon=2", "logistic", "logistic-l2"]
)
def test_asymptotes_are_what_the_models_reach(population, spec):
    model = build_model(spec)[1]
    batch, evaluate = PopulationSource("test", population).draw(10_000, 0, range(2))
    reached = evaluate(model.fit(batch, seeds(3, 4))).errors.mean()
    assert reached == pytest.approx(asymptote(population, model), abs=0.006)


def test_the_population_logistic_rule_is_scikit_learns_on_all_patterns():
    population = Bernoulli(7, 3, 1.2, 0.6)
    patterns = np.array(list(itertools.product([0, 1], repeat=7)))
    chances = np.tile(pattern_chance(population, patterns), 2)
    fitted = LogisticRegression(C=1e12, tol=1e-10).fit(
        np.vstack([patterns, 1 - patterns]), np.repeat([1, 0], 128), sample_weight=chances
    )
    expected = np.repeat(population.logistic_rule(), [3, 4])
    np.testing.assert_allclose(fitted.coef_[0], expected, atol=1e-5)


def test_correlation_keeps_naive_bayes_above_the_bayes_error():
    model, independent, correlated = build_model("naive-bayes")[1], *POPULATIONS[:2]
    assert asymptote(independent, model) == pytest.approx(independent.bayes_error)
    assert asymptote(correlated, model) > correlated.bayes_error + 0.03
