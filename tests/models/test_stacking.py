"""The folds within a training set, and the shares that they give."""

import numpy as np
import pytest
from model_tools import batch_of
from scipy.optimize import minimize
from scipy.special import log_softmax
from tables import draw, random_table, source_of

from gdcurve.models.algebra.stacking import fitted_shares, inner_folds
from gdcurve.sampling.batch import at
from gdcurve.table import Dependence

GROUPS = np.random.default_rng(0).permutation(400) // 5
TIMES = np.random.default_rng(1).permutation(400) * 1.0


def batch_under(dependence, m=160):
    return draw(source_of(random_table(400, classes=3), dependence=dependence), m, splits=3)[0]


@pytest.mark.parametrize("dependence", [Dependence(), Dependence(GROUPS), Dependence(times=TIMES)])
def test_every_fold_trains_on_every_class_and_scores_other_rows(dependence):
    batch = batch_under(dependence, m=11)
    trained, held_out = inner_folds(batch)
    assert (np.sort(np.dstack([trained, held_out])) == np.arange(11)).all()
    assert all(len(set(labels)) == 3 for labels in batch.at(trained).labels)
    assert all(len(set(rows.ravel())) == 11 - 3 for rows in held_out)


def test_the_first_fold_is_the_latest_rows():
    batch = batch_under(Dependence(times=TIMES))
    trained, held_out = (TIMES[at(batch.numbers, each[:, :1])] for each in inner_folds(batch))
    assert (held_out.min(axis=1) > np.quantile(trained, 0.9, axis=1)).all()


def test_a_term_that_only_recognises_groups_gets_no_share():
    batch = batch_under(Dependence(GROUPS))

    def terms_of(trained, held_out):
        seen, scored = (GROUPS[at(batch.numbers, places)] for places in (trained, held_out))
        is_known = np.array([np.isin(*pair) for pair in zip(scored, seen, strict=True)])
        assert 0 < is_known.mean() < 0.2  # at the folds' edges
        return [np.eye(3)[at(batch.labels, held_out)] * is_known[..., None]]

    assert not fitted_shares(batch, terms_of, np.zeros(1), np.ones(1)).any()


def test_the_shares_are_scipys_optimum_with_none_negative():
    rng = np.random.default_rng(0)
    labels = np.sort(rng.integers(3, size=203))
    batch = batch_of(np.zeros((203, 1)), np.empty((203, 0), int), labels)
    terms = rng.normal(size=(3, 203, 3)) + np.multiply.outer([2, -0.5, 0.3], np.eye(3)[labels])
    means, deviations = np.array([1, 0.5, 1]), np.array([1, 0.5, 0.1])
    [found] = fitted_shares(batch, lambda _, rows: list(terms[:, rows[0]]), means, deviations)
    scored = inner_folds(batch)[1].ravel()

    def loss(shares):
        logs = log_softmax(np.tensordot(shares, terms, 1), axis=1)
        return (((shares - means) / deviations) ** 2).sum() / 2 - logs[scored, labels[scored]].sum()

    assert found == pytest.approx(minimize(loss, [1] * 3, bounds=[(0, None)] * 3).x, abs=1e-3)
    assert found[1] == 0
