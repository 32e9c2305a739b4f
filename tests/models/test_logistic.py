"""Logistic regression against scikit-learn, a linear programme and rejection sampling."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn.linear_model import LogisticRegression
from tables import draw, random_table, source_of

from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.models.algebra.span import is_wide
from gdcurve.models.logistic import RIDGE, Logistic, LogisticL2, fit_logistic
from gdcurve.sampling.batch import Batch, Task


def panel_batch(name, m, splits):
    batch, _, seeds = draw(source_of(load_panel(name), mode="rescale", per_split=False), m, splits)
    return batch, seeds


def repeated(points, labels, times):
    """One training set, many times over."""
    dense = np.column_stack([points, np.ones(len(points))])
    task = Task(max(labels) + 1, dense.shape[1] - 1, (), 0)
    codes = np.empty((times, len(labels), 0), np.uint32)
    tiled = np.tile(np.array(labels, np.int32), (times, 1))
    return Batch(np.tile(dense, (times, 1, 1)), codes, (), tiled, task)


def walls(design, labels, outputs):
    """A row for each inequality that separating weights, flattened, must meet."""
    if outputs == 1:
        return design * np.where(labels, 1, -1)[:, None]
    unit = np.eye(outputs)
    pairs = [(x, y, k) for x, y in zip(design, labels, strict=True) for k in range(outputs)]
    return np.array([np.kron(unit[y] - unit[k], x) for x, y, k in pairs if k != y])


def widest_margin(normals):
    rows, width = normals.shape
    bounds = [(-1, 1)] * width + [(None, None)]
    constraints = np.column_stack([-normals, np.ones(rows)])
    return -optimize.linprog(
        np.r_[np.zeros(width), -1], constraints, np.zeros(rows), bounds=bounds
    ).fun


@pytest.mark.parametrize(
    ("name", "m"), [("pima", 59), ("adult-discrete", 200), ("breast-cancer", 100), ("sonar", 200)]
)
def test_the_ridge_fit_equals_scikit_learns(name, m):
    batch, seeds = panel_batch(name, m, 4)
    fit = fit_logistic(batch, seeds, RIDGE, RIDGE)
    for design, labels, weights in zip(batch.design(), batch.labels, fit.weights, strict=True):
        reference = LogisticRegression(
            C=1e6, fit_intercept=False, solver="newton-cholesky", tol=1e-13, max_iter=500
        ).fit(design, labels)
        assert weights == pytest.approx(reference.coef_, rel=1e-3, abs=5e-3)


@pytest.mark.parametrize("classes", [3, 6])
def test_the_softmax_fit_is_at_the_least_objective(classes):
    batch, _, seeds = draw(source_of(random_table(300, 3, (4, 9), classes)), 150)
    fit = Logistic().fit(batch, seeds)
    assert not fit.separable.any()
    for design, labels, weights in zip(batch.design(), batch.labels, fit.weights, strict=True):
        p = special.softmax(design @ weights.T, axis=1)
        gradient = ((p - np.eye(classes)[labels]).T @ design + RIDGE * weights).ravel()
        terms = (
            np.kron(np.diag(q) - np.outer(q, q), np.outer(x, x))
            for q, x in zip(p, design, strict=True)
        )
        hessian = sum(terms) + RIDGE * np.eye(weights.size)
        assert gradient @ np.linalg.solve(hessian, gradient) / 2 < 1e-11


@pytest.mark.parametrize("classes", [2, 3])
def test_wide_data_gives_the_same_fit_through_its_span(classes):
    batch, _, seeds = draw(source_of(random_table(60, 300, (5,), classes, signal=0.1)), 25, 3)
    assert is_wide(batch)
    fit = LogisticL2().fit(batch, seeds)
    for split, weights in enumerate(fit.weights):
        reference = LogisticRegression(solver="newton-cg", tol=1e-10)
        reference.fit(batch.features()[split], batch.labels[split])
        assert np.delete(weights, batch.intercept, 1) == pytest.approx(reference.coef_, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "m"), [("pima", 20), ("adult-continuous", 15), ("adult-discrete", 62), ("boston", 59)]
)
def test_separability_agrees_with_a_linear_programme(name, m):
    batch, seeds = panel_batch(name, m, 60)
    fit = Logistic().fit(batch, seeds)
    assert 0 < fit.separable.mean() < 1
    for split, design in enumerate(batch.design()):
        normals = walls(design, batch.labels[split], 1)
        if fit.separable[split]:
            assert (normals @ fit.weights[split].ravel() > 0).all()
        else:
            assert widest_margin(normals) < 0.002


def assert_matches_rejection_sampling(design, labels, weights):
    normals = walls(design, labels, weights.shape[1])
    rng = np.random.default_rng(0)
    proposals = rng.normal(size=(8_000_000 // normals.shape[1], normals.shape[1]))
    accepted = proposals[(proposals @ normals.T > 0).all(axis=1)]
    assert len(accepted) > 1000
    directions = np.vstack([normals, rng.normal(size=(6, normals.shape[1]))])
    ours, theirs = weights.reshape(len(weights), -1) @ directions.T, accepted @ directions.T
    assert stats.ks_2samp(ours, theirs).pvalue.min() > 0.01 / len(directions)


@pytest.mark.parametrize(
    ("points", "labels"),
    [
        ([[0.2], [0.5]], [0, 1]),
        ([[0.1, 0.9], [0.3, 0.2], [0.1, 0.9], [0.8, 0.7], [0.9, 0.1]], [0, 0, 0, 1, 1]),
        ([[-1.0, 0.0], [-1.0, 0.5], [1.0, 1.0], [1.0, -1.0]], [0, 0, 1, 2]),
        (np.random.default_rng(1).normal(size=(2, 260)) / 16, [0, 1]),  # through the span
    ],
)
def test_the_sampler_equals_rejection_sampling(points, labels):
    batch = repeated(points, labels, 3000)
    fit = Logistic().fit(batch, np.arange(3000, dtype=np.uint32))
    assert fit.separable.all()
    assert_matches_rejection_sampling(batch.dense[0], batch.labels[0], fit.weights)


def test_the_sampler_equals_rejection_sampling_with_a_level_that_no_row_has():
    codes = np.tile(np.array([[0, 3], [1, 3], [1, 4]], np.uint32), (3000, 1, 1))
    labels = np.tile(np.array([0, 1, 1], np.int32), (3000, 1))
    batch = Batch(np.ones((3000, 3, 1)), codes, (3, 2), labels, Task(2, 0, (3, 2), 0))
    fit = Logistic().fit(batch, np.arange(3000, dtype=np.uint32))
    assert_matches_rejection_sampling(batch.design()[0], labels[0], fit.weights)


@pytest.mark.parametrize("gap", [1e-2, 1e-4, 1e-6, 0.0])
def test_opposite_labels_close_together_end_in_bounded_work(gap):
    batch = repeated([[0.0], [0.5], [0.5 + gap], [1.0]], [0, 0, 1, 1], 3)
    fit = Logistic().fit(batch, np.arange(3, dtype=np.uint32))
    scores = fit.scores(batch)[:, 0]
    assert (scores[:, 0] < 0).all() and (scores[:, 3] > 0).all()
    assert ((scores[:, 1] < 0) & (scores[:, 2] > 0))[fit.separable].all()
    assert fit.separable.all() if gap == 1e-2 else gap > 0 or not fit.separable.any()


def test_a_turn_with_too_many_bounces_is_rejected_whole():
    from numba import njit

    from gdcurve.kernels.cone import sample_cone

    batch = repeated([[0.5], [0.5 + 1e-6]], [0, 1], 1)
    start = np.array([1.0, -0.5 - 5e-7])
    weights = start.copy()
    sample = njit(sample_cone.py_func, error_model="numpy")
    assert (
        sample(
            batch.dense[0], batch.codes[0], batch.labels[0], 1, 3, np.ones(1, np.uint64), weights
        )
        == 3
    )
    assert (weights == start).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_many_equal_rows_converge_despite_rounding(classes):
    table = random_table(200_001, 0, (2, 2, 2, 2), classes)
    batch, _, seeds = draw(source_of(table), 200_000, 1)
    design, labels = batch.design()[0], batch.labels[0]
    scores = design @ Logistic().fit(batch, seeds).weights[0].T
    p = special.softmax(scores if classes > 2 else scores * [0, 1], axis=1)
    assert np.abs((p - np.eye(classes)[labels]).T @ design).max() < 0.01
