"""Stacking: weigh the parts of a model by how well they predict rows that they were not fitted on.

A row's scores are the sum of some terms, each times its share. The shares are at least 0, and
minimise the log-loss of held-out training rows under a normal prior.
"""

from collections.abc import Callable
from math import ceil

import numpy as np
from scipy.special import log_softmax

from gdcurve.arrays import Floats, Ints
from gdcurve.models.algebra.statistics import class_counts
from gdcurve.models.fitted import for_each_class
from gdcurve.sampling.batch import Batch, at

FOLDS = 4
ENOUGH_ROWS = 300  # once so many have been held out and scored, the other folds are skipped
NEWTON_STEPS = 8

# From the places of the rows to fit on and of those to score, as `inner_folds` gives them, to each
# term's scores of the latter, (splits × folds, rows, outputs or classes).
Terms = Callable[[Ints, Ints], list[Floats]]


def fitted_shares(batch: Batch, terms_of: Terms, means: Floats, deviations: Floats) -> Floats:
    """(splits, terms), given the prior's mean and standard deviation for each share."""
    if batch.m < batch.task.classes + FOLDS:
        return np.tile(means, (len(batch), 1))
    trained, held_out = inner_folds(batch)
    terms = np.stack(terms_of(trained, held_out), axis=1)
    if batch.units is not None:
        # A row counts for nothing if the fold's edge has left some of its unit in training.
        fits = np.arange(len(terms))[:, None]
        seen, scored = (
            at(batch.units, places) * len(fits) + fits for places in (trained, held_out)
        )
        terms *= np.isin(scored, seen, invert=True)[:, None, :, None]
    terms = for_each_class(terms).reshape(len(batch), -1, *terms.shape[1:3], batch.task.classes)
    by_split = terms.transpose(0, 2, 4, 1, 3).reshape(
        len(batch), len(means), batch.task.classes, -1
    )
    labels = at(batch.labels, held_out).reshape(len(batch), -1)
    return _least_loss(by_split, labels, means, deviations**-2)


def inner_folds(batch: Batch) -> tuple[Ints, Ints]:
    """The places in each training set of the rows to fit on and to score, (splits, folds, rows).

    Folds are runs of whole units, from the latest one back, or else equal shares of each class.
    A class's last row in that order is never held out, so every fit sees every class.
    """
    counts, splits = batch.shared(class_counts).astype(int), np.arange(len(batch))[:, None]
    ends, keys = counts.cumsum(axis=1), batch.units
    if keys is None:
        within_class = np.arange(batch.m) - at(ends - counts, batch.labels)
        keys = (within_class + 0.5) / at(counts, batch.labels)
    is_kept = np.zeros(keys.shape, bool)
    is_kept[splits, at(np.lexsort((keys, batch.labels)), ends - 1)] = True
    order, size = np.lexsort((keys, is_kept)), (batch.m - batch.task.classes) // FOLDS
    runs = np.arange(size * min(FOLDS, ceil(ENOUGH_ROWS / size))).reshape(-1, size)
    others = [np.delete(np.arange(batch.m), run) for run in runs]
    return np.sort(order[:, others]), order[:, runs]


def _least_loss(terms: Floats, labels: Ints, centres: Floats, precisions: Floats) -> Floats:
    """The shares of `terms` (splits, terms, classes, rows) that have the least penalised log-loss.

    This is Newton's method, with a step that is halved after each one that fails to help.
    """
    splits, count = terms.shape[:2]
    # Measured from the row's own class, that class scores 0 whatever the shares are.
    terms = terms - np.take_along_axis(terms, labels[:, None, None], axis=2)
    flat = terms.reshape(splits, count, -1)

    def evaluate(shares: Floats) -> tuple[Floats, Floats]:
        logs = log_softmax(np.einsum("st,stkr->skr", shares, terms), axis=1)
        loss = -np.take_along_axis(logs, labels[:, None], axis=1).sum(axis=(1, 2))
        return loss + (shares - centres) ** 2 @ precisions / 2, np.exp(logs)

    shares, step = np.tile(centres / 2, (splits, 1)), np.ones(splits)
    least, probabilities = evaluate(shares)
    for _ in range(NEWTON_STEPS):
        weighted = terms * probabilities[:, None]
        means = weighted.sum(axis=2)
        gradient = means.sum(axis=2) + (shares - centres) * precisions
        hessian = weighted.reshape(flat.shape) @ flat.mT - means @ means.mT
        # A share that is at 0, and would go below it, takes no part in the step.
        free = (shares > 0) | (gradient < 0)
        hessian = hessian * free[:, None] * free[:, :, None] + np.diag(precisions)
        direction = (np.linalg.pinv(hessian, hermitian=True) @ gradient[..., None])[..., 0] * free
        tried = np.maximum(shares - step[:, None] * direction, 0)
        loss, new_probabilities = evaluate(tried)
        better = loss < least
        shares[better], least[better] = tried[better], loss[better]
        probabilities[better] = new_probabilities[better]
        step = np.where(better, 1, step / 2)
    return shares
