"""A logistic fit is at the optimum whatever the columns' scales, or the run says that it is not."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special
from scipy.sparse import csr_array
from tables import draw, random_table, source_of

import gdcurve
from gdcurve.models import logistic
from gdcurve.models.logistic import GAP_A_ROW, RIDGE, LogisticL2, fit_path

ROWS = 300


def objective(design, labels, penalties, weights):
    scores = design @ weights.T
    logs = special.log_softmax(scores * [0, 1] if len(weights) == 1 else scores, axis=1)
    return (penalties * weights**2).sum() / 2 - logs[np.arange(len(labels)), labels].sum()


def least_objective(design, labels, penalties):
    """Newton's method on columns of unit length, for as long as any step lowers the objective."""
    lengths = np.sqrt((design**2).sum(axis=0) + penalties)
    design, penalties = design / lengths, penalties / lengths**2
    classes = labels.max() + 1
    outputs = 1 if classes == 2 else classes
    weights = np.zeros((outputs, design.shape[1]))
    least = objective(design, labels, penalties, weights)
    for _ in range(200):
        scores = design @ weights.T
        p = special.expit(scores) if outputs == 1 else special.softmax(scores, axis=1)
        gradient = (p - np.eye(classes)[labels, -outputs:]).T @ design + penalties * weights
        curvature = p[:, :, None] * (np.eye(outputs) - p[:, None])
        blocks = [[design.T * c @ design for c in row] for row in curvature.transpose(1, 2, 0)]
        hessian = np.block(blocks) + np.diag(np.tile(penalties, outputs))
        hessian += np.diag(1e-13 * hessian.diagonal())
        step = np.linalg.solve(hessian, gradient.ravel()).reshape(weights.shape)
        tries = [weights - step / 2**halvings for halvings in range(20)]
        values = [objective(design, labels, penalties, each) for each in tries]
        if min(values) >= least:
            break
        weights, least = tries[np.argmin(values)], min(values)
    return least


def rescaled_table(seed, storage):
    """Filled and rare columns that all bear on the label, some multiplied by up to 10⁹."""
    rng = np.random.default_rng(seed)
    classes, width = rng.choice([2, 2, 4]), rng.choice([6, 40])
    values = rng.lognormal(size=(ROWS, width))
    values *= rng.random((ROWS, width)) < rng.choice([0.04, 0.3, 1], width)
    scores = (values - values.mean(axis=0)) @ rng.normal(size=(width, classes)) / np.sqrt(width)
    labels = np.argmax(scores + rng.gumbel(size=scores.shape), axis=1).astype(np.int32)
    values *= 10.0 ** (rng.integers(-3, 10, width) * (rng.random(width) < rng.choice([0.2, 1])))
    table = replace(random_table(ROWS, 0, (), classes), labels=labels)
    if storage == "dense":
        return replace(table, numeric=values)
    return replace(table, sparse=csr_array(values))


def gap_of(batch, weights, penalty, intercept_penalty):
    """How far the first split's objective is above its minimum."""
    design, labels = batch.design()[0], batch.labels[0]
    penalties = np.full(batch.width, penalty)
    penalties[batch.intercept] = intercept_penalty
    least = least_objective(design, labels, penalties)
    return objective(design, labels, penalties, weights) - least


@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize(
    "penalties", [(1.0, 0.0), (3.0, 1.0), (RIDGE, RIDGE)], ids=["l2", "hybrid", "logistic"]
)
def test_rescaled_columns_reach_the_optimum_or_say_that_they_do_not(storage, penalties):
    for seed in range(10):
        batch, _, _ = draw(source_of(rescaled_table(seed, storage), mode="none"), ROWS - 10, 1)
        weights = fit_path(batch, penalties[:1], penalties[1]).weights[0, 0]
        if batch.events["unconverged"]:
            # Giving up is allowed only where rounding hides the evidence.
            assert penalties[0] == RIDGE and batch.task.classes > 2 and batch.design().max() > 1e9
        else:
            assert abs(gap_of(batch, weights, *penalties)) < GAP_A_ROW * batch.m, seed


@pytest.mark.parametrize("storage", ["dense", "sparse"])
def test_rescaled_columns_reach_the_optimum_with_no_room_for_a_hessian(storage, monkeypatch):
    """As on a wide table, where the diagonal is the only preconditioner."""
    monkeypatch.setattr(logistic, "MOST_CELLS", 1)
    for seed in range(10):
        batch, _, _ = draw(source_of(rescaled_table(seed, storage), mode="none"), ROWS - 10, 1)
        weights = fit_path(batch, [1.0], 0.0).weights[0, 0]
        assert not batch.events["unconverged"] or batch.task.classes > 2, seed
        if not batch.events["unconverged"]:
            assert abs(gap_of(batch, weights, 1.0, 0.0)) < GAP_A_ROW * batch.m, seed


def with_hard_columns(kind, classes):
    """Rare 0/1 columns, and two that decide the label in a way that short steps miss."""
    rng = np.random.default_rng(classes)
    table = random_table(ROWS, 0, (), classes)
    signal, noise = table.labels + rng.normal(size=ROWS), rng.normal(size=ROWS)
    start = 1.7e9 + 1e7 * noise
    columns = {
        "timestamp": [1.7e12 + 1e4 * signal, noise],
        "start and end": [start, start + 1e3 * signal],
        "outliers": [np.where(np.arange(ROWS) % 50 == 0, 1e8 * table.labels, signal), noise],
    }[kind]
    rare = rng.random((ROWS, 150)) < 0.03
    return replace(table, numeric=np.column_stack([*columns, rare]))


@pytest.mark.parametrize("kind", ["timestamp", "start and end", "outliers"])
@pytest.mark.parametrize("classes", [2, 3])
def test_large_columns_beside_rare_ones_reach_the_optimum(kind, classes):
    batch, _, seeds = draw(source_of(with_hard_columns(kind, classes), mode="none"), ROWS - 10, 1)
    weights = LogisticL2().fit(batch, seeds).weights[0]
    assert not batch.events["unconverged"]
    design, labels = batch.design()[0], batch.labels[0]
    penalties = np.where(np.arange(batch.width) == batch.intercept, 0.0, 1.0)
    ours = objective(design, labels, penalties, weights)
    design[:, :2] -= np.median(design[:, :2], axis=0)  # which the free intercept makes up for
    assert ours - least_objective(design, labels, penalties) < GAP_A_ROW * batch.m


def test_one_fit_that_does_not_converge_is_told(monkeypatch):
    def first_fit_fails(sets, path, sampler, memory, fits):
        fit_batch(sets, path, sampler, memory, fits)
        if not failed:
            failed.append(sets.numbers.shape[1])
            fits.outcomes[0, 0] = logistic.UNFINISHED

    failed, fit_batch, table = [], logistic.fit_batch, random_table()
    options = {"models": "logistic-l2", "sizes": [20, 40], "repeats": 20, "jobs": 1}
    assert "converge," not in str(gdcurve.run(table.numeric, table.labels, **options))
    monkeypatch.setattr(logistic, "fit_batch", first_fit_fails)
    with pytest.warns(match="1 of logistic-l2's 40 fits did not converge") as caught:
        gdcurve.run(table.numeric, table.labels, **options)
    assert f"1 of the 20 at m = {failed[0]}" in str(caught[0].message)


def test_a_gap_that_cannot_be_shown_is_not_called_converged(monkeypatch):
    monkeypatch.setattr(logistic, "GAP_A_ROW", 1e-30)
    batch, _, seeds = draw(source_of(random_table()), 60, 3)
    LogisticL2().fit(batch, seeds)
    assert batch.events["unconverged"] == 3
