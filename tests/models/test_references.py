"""Each model against scikit-learn, scipy, a closed form or brute force."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from model_tools import batch_of, blobs, rows_of, scores_of
from scipy import optimize, stats
from scipy.special import expit, gammaln, logsumexp, softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KernelDensity, NearestCentroid

import gdcurve
from gdcurve.errors import GdcurveError
from gdcurve.models import hybrid

tall_and_wide = pytest.mark.parametrize(("classes", "rows"), [(2, 60), (3, 60), (2, 7), (3, 9)])


def posterior(spec, features, codes, labels, new=None):
    batch = batch_of(features, codes, labels, probabilities=True)
    return softmax(scores_of(spec, batch, *(new or (features, codes))), axis=1)


def one_hot(features, codes):
    return np.column_stack([features, *(np.eye(column.max() + 1)[column] for column in codes.T)])


def smoothed_prior(labels):
    return np.log(np.bincount(labels) + 1)


def no_codes(features):
    return np.empty((len(features), 0), int)


@pytest.mark.parametrize("classes", [2, 4])
def test_unregularised_lda_equals_scikit_learn(classes):
    features, codes, labels = blobs(classes, 4, (), 80)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(features, labels)
    found = posterior("lda:epsilon=0:smoothing=0", features, codes, labels)
    assert found == pytest.approx(expected.predict_proba(features))


@tall_and_wide
@pytest.mark.parametrize("spec", ["lda:epsilon=0.5", "qda:epsilon=0.5"])
def test_gaussian_models_apply_bayes_rule_to_scipys_densities(spec, classes, rows):
    features, codes, labels = blobs(classes, 6, (3, 2), rows)
    design = one_hot(features, codes)
    means = np.array([design[labels == k].mean(axis=0) for k in range(classes)])
    new, densities = (features[::-1] / 2, codes), []
    for k, mean in enumerate(means):
        residuals = (design - means[labels])[(labels == k) | spec.startswith("lda")]
        covariance = residuals.T @ residuals / len(residuals) + 0.5 * np.eye(len(mean))
        densities.append(stats.multivariate_normal(mean, covariance).logpdf(one_hot(*new)))
    expected = softmax(np.transpose(densities) + smoothed_prior(labels), axis=1)
    assert posterior(spec, features, codes, labels, new) == pytest.approx(expected)


@pytest.mark.parametrize("rows", [7, 60])
def test_ldas_posterior_is_a_sigmoid_of_a_linear_function(rows):
    features, codes, labels = blobs(2, 6, (3, 2), rows)
    design = one_hot(features, codes)
    means = np.array([design[labels == k].mean(axis=0) for k in range(2)])
    covariance = np.cov((design - means[labels]).T, bias=True)
    slope = np.linalg.pinv(covariance, rtol=1e-10) @ (means[1] - means[0])
    log_odds = (design - means.mean(axis=0)) @ slope + np.log(labels.mean() / (1 - labels.mean()))
    found = posterior("lda:epsilon=0:smoothing=0", features, codes, labels)
    assert found[:, 1] == pytest.approx(expit(log_odds))


def test_a_singular_qda_fit_stops_the_run():
    with pytest.raises(GdcurveError, match=r"failed at m = 18.*singular"):
        gdcurve.run("pima", models="qda:epsilon=0", sizes=[18], repeats=9, jobs=1)


@pytest.mark.parametrize(("spec", "right"), [("qda", 45), ("lda", 54)])
def test_the_pokemon_teaching_example(real_files, spec, right):
    frame = pd.read_csv(real_files / "pokemon.csv").query("`Type 1` in ('Water', 'Normal')")
    features = frame[["HP", "Attack", "Defense", "Sp. Atk", "Sp. Def", "Speed"]].to_numpy(float)
    labels, early = (frame["Type 1"] == "Normal").to_numpy(int), (frame["#"] < 400).to_numpy()
    assert np.bincount(labels[early]).tolist() == [79, 61] and (~early).sum() == 70
    training, test = ((features[rows], no_codes(features[rows])) for rows in (early, ~early))
    found = posterior(f"{spec}:epsilon=0:smoothing=0", *training, labels[early], test)
    assert (found.argmax(axis=1) == labels[~early]).sum() == right


@pytest.mark.parametrize("spec", ["naive-bayes:smoothing=0", "logistic"])
def test_both_halves_of_the_pair_give_two_thirds_on_four_rows(spec):
    found = posterior(spec, np.empty((4, 0)), np.array([[0], [0], [0], [1]]), np.r_[0, 0, 1, 1])
    assert found[0, 0] == pytest.approx(2 / 3, abs=1e-5)


def test_no_smoothing_is_the_limit_of_little_smoothing():
    features, codes, labels = blobs(3, 0, (4, 4, 3), 9)
    everything = np.indices((4, 4, 3)).reshape(3, -1).T
    new = np.empty((len(everything), 0)), everything
    limit = posterior("naive-bayes:smoothing=1e-12", features, codes, labels, new)
    found = posterior("naive-bayes:smoothing=0", features, codes, labels, new)
    assert found == pytest.approx(limit, abs=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_variance_for_each_class_equals_scikit_learn(classes):
    features, codes, labels = blobs(classes, 4, (), 50)
    expected = GaussianNB(var_smoothing=0).fit(features, labels).predict_proba(features)
    found = posterior("naive-bayes:variance=class:smoothing=0:epsilon=0", features, codes, labels)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("smoothing", [0, 1])
def test_poisson_counts_equal_scipy_whatever_the_scaling(smoothing):
    labels = np.arange(30) // 10
    counts = np.random.default_rng(0).poisson(np.outer(labels + 1, [0.5, 3, 400])).astype(float)
    counts[labels == 0, 0] = 0
    rates = np.array([(counts[labels == k].sum(axis=0) + smoothing) / 10 for k in range(3)])
    expected = softmax(stats.poisson.logpmf(counts[:, None], rates).sum(axis=2), axis=1)
    shift, scale = np.r_[counts.mean(axis=0), 9], np.r_[1 / counts.std(axis=0), 0]
    counts = np.column_stack([counts, np.full(30, 9)])
    maps, scaled = np.stack([shift, shift, scale])[None], (counts - shift) * scale
    batch = replace(batch_of(counts, no_codes(counts), labels), maps=maps)
    spec = f"naive-bayes:numeric=poisson:smoothing={smoothing}"
    found = softmax(scores_of(spec, batch, scaled, no_codes(scaled)), axis=1)
    assert np.log(found + 1e-200) == pytest.approx(np.log(expected + 1e-200), abs=1e-6)


def test_nearest_centroid_equals_scikit_learn():
    features, codes, labels = blobs(3, 3, (3,), 80)
    design = one_hot(features, codes)
    found = scores_of("nearest-centroid", batch_of(features, codes, labels), features, codes)
    assert (found.argmax(axis=1) == NearestCentroid().fit(design, labels).predict(design)).all()


@tall_and_wide
@pytest.mark.parametrize("ridge", [0, 2])
def test_least_squares_equals_scikit_learn(classes, rows, ridge):
    features, codes, labels = blobs(classes, 6, (3, 2), rows)
    regression = Ridge(ridge) if ridge else LinearRegression()
    regression.fit(one_hot(features, codes), np.eye(classes)[labels])
    expected = softmax(regression.predict(one_hot(features[::-1], codes)), axis=1)
    new = features[::-1], codes
    found = posterior(f"least-squares:ridge={ridge}", features, codes, labels, new)
    assert found == pytest.approx(expected)


def test_parzen_equals_scikit_learns_kernel_density():
    features, codes, labels = blobs(3, 3, (3,), 50)
    scale = np.sqrt(features.var(axis=0) + 1e-3)
    design, new = one_hot(features / scale, codes), one_hot(features[::-1] / scale, codes)
    kernel = KernelDensity(bandwidth=1.5 * 50 ** (-1 / 8))
    densities = [kernel.fit(design[labels == k]).score_samples(new) for k in range(3)]
    expected = softmax(np.transpose(densities) + smoothed_prior(labels), axis=1)
    found = posterior("parzen:bandwidth=1.5", features, codes, labels, (features[::-1], codes))
    assert found == pytest.approx(expected)


def k2_log_joint(codes, labels, order, most, new):
    """The network's definition, with dictionaries and gamma functions."""

    def counts(chosen):
        return Counter(zip(labels, *codes[:, chosen].T, strict=True))

    def marginal(child, parents):
        r = codes[:, child].max() + 1
        cells = sum(gammaln(n + 1) for n in counts([*parents, child]).values())
        return round(cells + sum(gammaln(r) - gammaln(n + r) for n in counts(parents).values()), 8)

    joint = np.tile(smoothed_prior(labels), (len(new), 1))
    for place, child in enumerate(order):
        parents = []
        for _ in range(most):
            more = [[*parents, other] for other in order[:place] if other not in parents]
            parents = max([parents, *more], key=lambda option: marginal(child, option))
        cells, contexts = counts([*parents, child]), counts(parents)
        for i, k in np.ndindex(joint.shape):
            key = (k, *new[i, parents])
            total = contexts[key] + codes[:, child].max() + 1
            joint[i, k] += np.log((cells[*key, new[i, child]] + 1) / total)
    return joint


def dependent_levels():
    features, codes, labels = blobs(3, 0, (3, 2, 3), 120)
    codes[:, 2] = np.where(np.arange(120) % 9, (codes[:, 0] + codes[:, 1]) % 3, codes[:, 2])
    everything = np.indices((3, 2, 3)).reshape(3, -1).T
    return features, codes, labels, (np.empty((len(everything), 0)), everything)


@pytest.mark.parametrize("parents", [0, 1, 2])
def test_bayes_net_equals_its_definition(parents):
    features, codes, labels, new = dependent_levels()
    expected = softmax(k2_log_joint(codes, labels, [0, 1, 2], parents, new[1]), axis=1)
    found = posterior(f"bayes-net:parents={parents}", features, codes, labels, new)
    assert found == pytest.approx(expected)
    naive = posterior("naive-bayes", features, codes, labels, new)
    assert np.allclose(found, naive) == (parents == 0)


def test_many_random_orderings_approach_the_mean_over_all():
    features, codes, labels, new = dependent_levels()
    joints = [k2_log_joint(codes, labels, order, 2, new[1]) for order in permutations(range(3))]
    expected = softmax(logsumexp(joints, axis=0), axis=1)
    found = posterior("bayes-net:parents=2:orderings=300", features, codes, labels, new)
    assert np.abs(found - expected).max() < 0.02 < np.abs(softmax(joints[0], 1) - expected).max()


def training_errors(spec, features, labels):
    batch = batch_of(features, no_codes(features), labels)
    return (scores_of(spec, batch, features, no_codes(features)).argmax(axis=1) != labels).sum()


@pytest.mark.parametrize("rows", [6, 14, 17, 20])
def test_zero_one_equals_a_search_over_all_lines(rows):
    features, _, labels = blobs(2, 2, (), rows, spread=0.3)
    fewest = rows
    for i, j in combinations(range(rows), 2):  # a slight turn puts these two on either side
        normal = (features[j] - features[i])[::-1] * [1, -1]
        wrong = np.delete(((features - features[i]) @ normal > 0) != labels, [i, j]).sum()
        fewest = min(fewest, wrong, rows - 2 - wrong)
    assert training_errors("zero-one", features * [1, 1000] + 5, labels) == fewest


def test_zero_one_with_three_classes_equals_a_search_over_all_intervals():
    features, _, labels = blobs(3, 1, (), 15, spread=0.5)
    ordered = labels[np.argsort(features[:, 0])]
    fewest = min(
        (np.repeat(classes, [i, j - i, 15 - j]) != ordered).sum()
        for classes in permutations(range(3))
        for i in range(16)
        for j in range(i, 16)
    )
    assert training_errors("zero-one", features, labels) == fewest > 0


@pytest.mark.parametrize(
    ("spec", "loss", "penalty"),
    [
        ("logistic-l1:C=0.3", lambda z: np.logaddexp(0, -z), np.abs),
        ("svm:C=0.3", lambda z: np.maximum(1 - z, 0) ** 2, lambda w: w**2 / 2),
    ],
)
def test_penalised_models_minimise_their_objectives_with_a_free_intercept(spec, loss, penalty):
    features, codes, labels = blobs(2, 3, (), 60, spread=0.5)
    design = rows_of(features + 2, codes, ()).design()

    def objective(w):
        return loss((2 * labels - 1) * (design @ w)).sum() + penalty(w[:-1]).sum() / 0.3

    options = {"xatol": 1e-7, "fatol": 1e-9, "maxiter": 9999, "maxfev": 9999}
    best = optimize.minimize(objective, np.ones(4), method="Nelder-Mead", options=options).x
    found = scores_of(spec, batch_of(features + 2, codes, labels), features + 2, codes)
    assert found[:, 1] == pytest.approx(design @ best, abs=0.05)


def test_knn_counts_the_votes_of_the_nearest_rows_or_of_all():
    features, codes, labels = blobs(3, 2, (), 30)
    nearest = np.linalg.norm(features[:, None] - features, axis=2).argsort(axis=1)
    for k in (4, 99):
        votes = np.eye(3)[labels[nearest[:, :k]]].mean(axis=1)
        assert posterior(f"knn:k={k}", features, codes, labels) == pytest.approx(votes)


def test_the_perceptron_separates_what_can_be_separated():
    features, _, labels = blobs(2, 3, (), 40, spread=4)
    assert training_errors("perceptron", features, labels) == 0


@tall_and_wide
def test_the_hybrid_equals_its_formula_with_scikit_learns_fits(classes, rows):
    features, codes, labels = blobs(classes, 6, (3, 2), rows)
    spread = 2 * np.sqrt(features.var(axis=0) + hybrid.EPSILON)
    design = one_hot((features - features.mean(axis=0)) / spread, codes)
    scores, evidence = [], []
    for penalty in hybrid.PENALTIES:
        constant = np.full(rows, np.sqrt(penalty / hybrid.INTERCEPT_PENALTY))
        extended = np.column_stack([design, constant])
        fit = LogisticRegression(C=1 / penalty, fit_intercept=False, solver="newton-cg", tol=1e-9)
        p = fit.fit(extended, labels).predict_proba(extended)
        curvature = np.mean([np.diag(q) - np.outer(q, q) for q in p[:, -len(fit.coef_) :]], axis=0)
        hessian = np.kron(curvature, rows * np.cov(design.T, bias=True))
        volume = np.linalg.slogdet(np.eye(len(hessian)) + hessian / penalty)[1]
        likelihood = np.log(p[np.arange(rows), labels]).sum()
        evidence.append(likelihood - (penalty * (fit.coef_**2).sum() + volume) / 2)
        scores.append(np.log(p))
    logistic = np.tensordot(softmax(evidence + hybrid.LOG_PRIOR), scores, 1)
    batch = batch_of(features, codes, labels)
    generative = scores_of(f"naive-bayes:epsilon={hybrid.EPSILON}", batch, features, codes)
    expected = softmax((15 * generative / np.sqrt(8) + rows * logistic) / (15 + rows), axis=1)
    assert posterior("hybrid", features, codes, labels) == pytest.approx(expected, abs=1e-3)


def test_the_hybrid_keeps_up_with_the_better_model_at_both_ends():
    models = "naive-bayes,logistic,hybrid"
    curve = gdcurve.run("pima", models=models, sizes=[6, 600], repeats=200, jobs=1).curve
    error = curve.pivot(index="m", columns="model", values="error")
    assert error.loc[6, "hybrid"] < error.loc[6, "naive-bayes"] + 0.01 < error.loc[6, "logistic"]
    assert error.loc[600, "hybrid"] < error.loc[600, "logistic"] + 0.005
    assert error.loc[600, "hybrid"] < error.loc[600, "naive-bayes"] - 0.01
