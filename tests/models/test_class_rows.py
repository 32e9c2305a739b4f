"""The preconditioner for many small classes, and the fits that use it."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from tables import draw, random_table, source_of

from gdcurve.kernels import class_rows
from gdcurve.kernels.design import Design
from gdcurve.kernels.vectors import aligned, padded
from gdcurve.models.logistic import GAP_A_ROW, LogisticL2

CLASSES, WIDTH, PENALTY = 13, 110, 0.7


@numba.njit
def prepare_and_solve(design, targets, probabilities, work, vector):
    suits = class_rows.prepare(design, targets, work)
    if suits:
        class_rows.solve(design, probabilities, PENALTY, work, vector)
    return suits


def solved(rows, labels, probabilities, vector):
    """`vector` times the preconditioner's inverse, or None if it does not suit these rows."""
    none = np.empty(0, np.uint32)
    design = Design(padded(rows.T), none, none, np.empty(0), aligned((WIDTH,)), *rows.shape)
    targets, vector = padded(np.eye(CLASSES)[labels].T), padded(vector).copy()
    work = class_rows.allocate_class_rows(design, CLASSES)
    suits = prepare_and_solve(design, targets, padded(probabilities.T), work, vector)
    return vector[:, :WIDTH] if suits else None


def problem(sizes):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(CLASSES), sizes)
    rows = 0.5 * rng.normal(size=(len(labels), WIDTH))
    rows[:, 0] = 1
    probabilities = softmax(2 * rng.normal(size=(len(labels), CLASSES)), axis=1)
    return rows, labels, probabilities, rng.normal(size=(CLASSES, WIDTH))


def test_each_class_is_multiplied_by_the_inverse_of_its_block():
    rows, labels, p, vector = problem(np.arange(1, CLASSES + 1))
    curvatures = p * (1 - p)
    s = PENALTY + curvatures.sum() / CLASSES * (rows[:, 1:] ** 2).sum() / rows.size
    for k, found in enumerate(solved(rows, labels, p, vector)):
        own = rows[labels == k]
        block = s * np.eye(WIDTH) + own.T * curvatures[labels == k, k] @ own
        np.testing.assert_allclose(found, np.linalg.solve(block, vector[k]), atol=1e-10)


def test_large_classes_and_uneven_columns_are_left_to_the_other_preconditioners():
    assert solved(*problem([WIDTH + 1] + [2] * (CLASSES - 1))) is None
    assert solved(*problem(60)) is None
    rows, *rest = problem(5)
    rows[:, 7] *= 10
    assert solved(rows, *rest) is None


@pytest.mark.parametrize("C", [0.1, 1, 1000])
@pytest.mark.parametrize("m", [CLASSES + 2, 250])
def test_fits_on_correlated_embeddings_reach_scikit_learns_optimum(m, C):
    rng, table = np.random.default_rng(1), random_table(400, 0, (), CLASSES)
    latent = rng.normal(size=(400, 10)) + rng.normal(size=(CLASSES, 10))[table.labels]
    values = latent @ rng.normal(size=(10, WIDTH)) + rng.normal(size=(400, WIDTH))
    batch, _, seeds = draw(source_of(replace(table, numeric=values), mode="standardize"), m, 2)
    fits = LogisticL2(C=C).fit(batch, seeds).weights
    assert not batch.events["unconverged"]
    for design, labels, weights in zip(batch.design(), batch.labels, fits, strict=True):
        peer = LogisticRegression(C=C, solver="newton-cg", tol=1e-9).fit(design[:, :-1], labels)
        ours, theirs = (
            (w[:, :-1] ** 2).sum() / (2 * C)
            - log_softmax(design @ w.T, axis=1)[np.arange(m), labels].sum()
            for w in (weights, np.column_stack([peer.coef_, peer.intercept_]))
        )
        assert abs(ours - theirs) < GAP_A_ROW * m
