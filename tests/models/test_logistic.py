"""Logistic regression against scikit-learn, a linear programme and rejection sampling."""

from dataclasses import replace

import numpy as np
import pytest
from model_tools import batch_of
from scipy import optimize, special, stats
from sklearn.linear_model import LogisticRegression
from tables import draw, random_table, source_of

from gdcurve.datasets.builtin.panels import load_panel
from gdcurve.models import logistic
from gdcurve.models.logistic import RIDGE, Logistic, LogisticL2, fit_path


def panel_batch(name, m, splits):
    batch, _, seeds = draw(
        source_of(load_panel(name).table, mode="rescale", per_split=False), m, splits
    )
    return batch, seeds


def repeated(points, labels, times):
    """One training set, many times over."""
    no_codes = np.empty((len(labels), 0), int)
    return batch_of(np.array(points), no_codes, np.array(labels), times=times)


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
def test_the_ridge_fit_equals_scikit_learns(name, m, monkeypatch):
    monkeypatch.setattr(logistic, "GAIN_A_ROW", 1e-9)
    batch, _ = panel_batch(name, m, 4)
    [fitted] = fit_path(batch, [RIDGE], RIDGE).weights
    for design, labels, weights in zip(batch.design(), batch.labels, fitted, strict=True):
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
        assert gradient @ np.linalg.solve(hessian, gradient) / 2 < 1e-6


def with_rare_columns(table):
    """Most numeric columns become 0 in most rows, which has them stored apart."""
    kept = np.random.default_rng(0).random(table.numeric.shape) < 0.05
    kept[:, :2] = True
    return replace(table, numeric=table.numeric * kept)


TABLES = {
    "narrow": lambda classes: random_table(400, 3, (4,), classes, gaps=0.1),
    "wide": lambda classes: random_table(400, 300, (5,), classes, signal=0.1),
    "many levels": lambda classes: random_table(400, 2, (3, 60, 25), classes),
    "rare numbers": lambda classes: with_rare_columns(random_table(400, 25, (30,), classes)),
}


@pytest.mark.parametrize("shape", TABLES)
@pytest.mark.parametrize(("classes", "m"), [(2, 25), (2, 350), (3, 130), (5, 350), (14, 256)])
@pytest.mark.parametrize("C", [1.0, 1e3])  # single and double precision
def test_the_penalised_fit_reaches_scikit_learns_least_objective(shape, classes, m, C):
    batch, _, seeds = draw(source_of(TABLES[shape](classes)), m, 2)
    weights = LogisticL2(C=C).fit(batch, seeds).weights[1]
    features, labels = batch.features()[1], batch.labels[1]
    reference = LogisticRegression(C=C, solver="newton-cg", tol=1e-9).fit(features, labels)

    def objective(slopes, intercepts):
        scores = features @ slopes.T + intercepts
        logs = special.log_softmax(scores if classes > 2 else scores * [0, 1], axis=1)
        return (slopes**2).sum() / (2 * C) - logs[np.arange(m), labels].sum()

    ours = objective(np.delete(weights, batch.intercept, 1), weights[:, batch.intercept])
    assert ours - objective(reference.coef_, reference.intercept_) < 5e-5 * m / C**0.7
    assert not batch.events["unconverged"]


@pytest.mark.parametrize(("shape", "classes"), [("rare numbers", 2), ("many levels", 3)])
def test_plain_steps_are_those_of_the_textbook(shape, classes):
    """One wrong cell of the Hessian would change the path, and so where it stops."""
    table = TABLES[shape](classes)
    noise = np.random.default_rng(0).permutation(table.labels)
    batch, _, _ = draw(source_of(replace(table, labels=noise)), 399, 1)
    design, outputs = batch.design()[0], batch.task.outputs
    targets, weights = np.eye(classes)[batch.labels[0]], np.zeros((outputs, batch.width))
    loss = np.inf
    while True:
        scores = design @ weights.T
        p = special.softmax(scores if classes > 2 else scores * [0, 1], axis=1)
        loss, before = -special.xlogy(targets, p).sum(), loss
        if before - loss < 1e-3:
            break
        q = p[:, -outputs:]
        curvature = q[:, :, None] * (np.eye(outputs) - q[:, None])
        hessian = np.einsum("iab,ij,ik->ajbk", curvature, design, design, optimize=True)
        hessian = hessian.reshape(weights.size, -1) + 1e-10 * np.eye(weights.size)
        gradient = (q - targets[:, -outputs:]).T @ design
        weights -= np.linalg.solve(hessian, gradient.ravel()).reshape(weights.shape)
    found = design @ fit_path(batch, [0.0], 0.0).weights[0, 0].T
    centred = scores - scores.mean(axis=1, keepdims=True) * (classes > 2)
    assert found == pytest.approx(centred, abs=0.01)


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
        (np.random.default_rng(1).normal(size=(2, 260)) / 16, [0, 1]),
    ],
)
def test_the_sampler_equals_rejection_sampling(points, labels):
    batch = repeated(points, labels, 3000)
    fit = Logistic().fit(batch, np.arange(3000, dtype=np.uint32))
    assert fit.separable.all()
    assert_matches_rejection_sampling(batch.design()[0], batch.labels[0], fit.weights)


@pytest.mark.parametrize("levels", [3, 30])  # stored whole, and apart
def test_the_sampler_equals_rejection_sampling_with_levels_that_no_row_has(levels):
    codes, labels = np.array([[0, 0], [1, 0], [1, 1]]), np.array([0, 1, 1])
    batch = batch_of(np.empty((3, 0)), codes, labels, times=3000, levels=(levels, 2))
    fit = Logistic().fit(batch, np.arange(3000, dtype=np.uint32))
    assert_matches_rejection_sampling(batch.design()[0], labels, fit.weights)


@pytest.mark.parametrize("gap", [1e-2, 1e-4, 1e-6, 0.0])
def test_opposite_labels_close_together_end_in_bounded_work(gap):
    batch = repeated([[0.0], [0.5], [0.5 + gap], [1.0]], [0, 0, 1, 1], 3)
    fit = Logistic().fit(batch, np.arange(3, dtype=np.uint32))
    scores = batch.times(fit.weights)[..., 0]
    assert (scores[:, 0] < 0).all() and (scores[:, 3] > 0).all()
    assert ((scores[:, 1] < 0) & (scores[:, 2] > 0))[fit.separable].all()
    assert fit.separable.all() if gap == 1e-2 else gap > 0 or not fit.separable.any()


def test_a_turn_with_too_many_bounces_is_rejected_whole():
    batch = repeated([[0.5], [0.5 + 1e-6]], [0, 1], 1)
    short, long = (fit_path(batch, [0.0], 0.0, trajectories=turns) for turns in (1, 3))
    assert (short.rejected, long.rejected) == (1, 3)
    assert (short.weights == long.weights).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_many_equal_rows_converge_despite_rounding(classes):
    table = random_table(200_001, 0, (2, 2, 2, 2), classes)
    batch, _, seeds = draw(source_of(table), 200_000, 1)
    design, labels = batch.design()[0], batch.labels[0]
    scores = design @ Logistic().fit(batch, seeds).weights[0].T
    p = special.softmax(scores if classes > 2 else scores * [0, 1], axis=1)
    assert np.abs((p - np.eye(classes)[labels]).T @ design).max() < 0.5
