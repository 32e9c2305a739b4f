"""Fit words and other columns apart, and weigh the two fits by how well they predict.

No fixed penalty suits both a text that decides the label and one that says nothing. So, with π for
the log of the classes' shares, a row's scores are

    a · (the words' scores - π) + b · (the other columns' scores - π) + c · π

where a, b, c ≥ 0 are fitted to cross-validated scores of the training rows. This is stacking.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax

from gdcurve.arrays import Floats, Ints
from gdcurve.models.algebra.statistics import class_counts, prior_scores
from gdcurve.models.base import Linear
from gdcurve.sampling.batch import Batch, Moments, Task
from gdcurve.sampling.columns import Columns, Rows

FOLDS = 4
ENOUGH_ROWS = 300  # once so many have been held out and scored, the other folds are skipped
PRIOR_SD = 1.0  # of the normal prior on a, b and c, whose mean is 1
NEWTON_STEPS = 8

# From a batch to its weights, (splits, outputs, width), whose scores are log-probabilities.
Fitter = Callable[[Batch], Floats]


class _Part(NamedTuple):
    """Some of a batch's columns as a batch of their own, and how to fit them."""

    batch: Batch
    origins: Ints  # (splits, width): the full batch's design column for each of its own
    fit: Fitter


def fit_with_words(batch: Batch, fit_words: Fitter, fit_columns: Fitter) -> Linear:
    """Fit a batch that has a sparse block, and return weights on all of its design columns.

    `fit_words` is given batches with nothing but words, and `fit_columns` batches with no words.
    Neither is to allow for equal priors, which is done here.
    """
    task = batch.task
    if task.features == task.sparse and not task.needs_probabilities:
        # Words alone are stacked only to calibrate their probabilities, since it takes more fits.
        weights = fit_words(batch)
    else:
        weights = np.empty((len(batch), task.outputs, batch.width))
        for splits, some in batch.parts(stacking_memory(task, batch.m)):
            weights[splits] = _stacked(some, fit_words, fit_columns)
            batch.events.update(some.events)
    if task.equal_priors:
        weights[..., batch.intercept] -= prior_scores(batch)
    return Linear(weights)


def stacking_memory(task: Task, m: int) -> int:
    """About how many numbers `fit_with_words` holds for one split, beside the solver's."""
    if not task.sparse:
        return 0
    vocabulary = min(task.sparse, m * task.stored)
    return m * (4 * task.entries + 12 * task.classes) + 4 * task.classes * vocabulary + task.sparse


def _stacked(batch: Batch, fit_words: Fitter, fit_columns: Fitter) -> Floats:
    task, prior = batch.task, prior_scores(batch)
    parts = [_word_part(batch, fit_words)]
    if task.features > task.sparse:
        parts.append(_column_part(batch, fit_columns))

    shares = np.ones((len(batch), len(parts) + 1))
    if batch.m >= task.classes + FOLDS:
        shares = _fitted_shares(*_cross_validated(batch, parts))

    weights = np.zeros((len(batch), task.outputs, batch.width))
    splits, intercepts = np.arange(len(batch))[:, None], shares[:, -1:] * prior
    for number, part in enumerate(parts):
        own = part.fit(part.batch)
        own[..., part.batch.intercept] -= prior
        own *= shares[:, number, None, None]
        weights[splits, :, part.origins] = own.mT
        intercepts += own[..., part.batch.intercept]
    weights[..., batch.intercept] = intercepts
    batch.events["unconverged"] += max(part.batch.events["unconverged"] for part in parts)
    return weights


def _word_part(batch: Batch, fit: Fitter) -> _Part:
    """The words alone. Each split numbers its own from 0, as it sees few of the table's words."""
    block, splits, words = batch.sparse(), len(batch), batch.task.sparse
    places = _columns_by_split(block, batch.m, words)
    seen = np.zeros(splits * words, bool)
    seen[places] = True
    pairs = np.flatnonzero(seen)
    split_of_pair, word_of_pair = np.divmod(pairs, words)
    numbers = (
        np.arange(len(pairs)) - np.searchsorted(pairs, words * np.arange(splits))[split_of_pair]
    )
    renumbering = np.empty(len(seen), np.int32)
    renumbering[pairs] = numbers
    rows, count = batch.labels.size, int(numbers.max(initial=0)) + 1
    own = csr_array((block.data, renumbering[places], block.indptr), (rows, count))
    columns = Columns(np.empty((rows, 0)), np.empty((rows, 0), np.uint32), (), own)
    task = replace(batch.task, numeric=count, sparse=count, levels=())

    # A split with fewer words than others has empty columns. They map to the intercept, which
    # `_stacked` writes last.
    origins = np.full((splits, count + 1), batch.intercept)
    origins[split_of_pair, numbers] = batch.intercept - words + word_of_pair
    return _Part(Batch.from_columns(columns, batch.labels, task), origins, fit)


def _column_part(batch: Batch, fit: Fitter) -> _Part:
    """The numeric and categorical columns alone."""
    rows, p = batch.labels.size, batch.intercept - batch.task.sparse
    codes = batch.codes.reshape(rows, len(batch.levels))
    columns = Columns(batch.scaled().reshape(rows, p), codes, batch.levels)
    task = replace(batch.task, numeric=p, sparse=0, stored=0, equal_priors=False)
    origins = np.tile(np.r_[:p, batch.intercept : batch.width], (len(batch), 1))
    return _Part(Batch.from_columns(columns, batch.labels, task), origins, fit)


def _columns_by_split(block: csr_array, m: int, width: int) -> Ints:
    """Each entry's column, if each split of m rows is given `width` columns of its own."""
    entries = np.diff(block.indptr[::m])
    return block.indices + np.repeat(width * np.arange(len(entries)), entries)


def _folds(batch: Batch) -> Iterator[tuple[Ints, Ints]]:
    """For each fold, the places in each training set of the rows to fit on and of those to score.

    A class's first row is never held out, so every fit sees every class. Its other rows are cut
    into runs, which keeps most of a group's rows in one fold.
    """
    counts = class_counts(batch)
    starts = np.take_along_axis(counts.cumsum(axis=1) - counts, batch.labels, axis=1)
    through_class = (np.arange(batch.m) - starts) / np.take_along_axis(counts, batch.labels, axis=1)
    order = np.argsort(through_class, axis=1, kind="stable")
    for held_out in np.array_split(np.arange(batch.task.classes, batch.m), FOLDS):
        yield np.sort(np.delete(order, held_out, axis=1), axis=1), order[:, held_out]
        if held_out[-1] - batch.task.classes >= ENOUGH_ROWS:
            return


def _some_rows(batch: Batch, places: Ints) -> Batch:
    numbers, labels = (np.take_along_axis(a, places, axis=1) for a in (batch.numbers, batch.labels))
    moments = Moments.of(batch.columns.values, numbers, labels, batch.task.classes)
    return Batch(batch.columns, numbers, batch.maps, labels, batch.task, moments)


def _scores(rows: Rows, weights: Floats) -> Floats:
    """(splits, rows, outputs), for rows that have only words or no words."""
    if rows.columns.sparse is None:
        return rows.times(weights)
    block, (splits, outputs, width) = rows.sparse(), weights.shape
    columns = _columns_by_split(block, rows.m, width)  # so that one product serves all splits
    apart = csr_array((block.data, columns, block.indptr), (splits * rows.m, splits * width))
    scores = apart @ weights.mT.reshape(-1, outputs)
    return scores.reshape(splits, rows.m, outputs) + weights[:, None, :, rows.intercept]


def _cross_validated(batch: Batch, parts: list[_Part]) -> tuple[Floats, Ints]:
    """The terms of the held-out rows' scores, (splits, terms, classes, rows), and their labels."""
    terms, labels = [], []
    for trained, held_out in _folds(batch):
        scores = []
        for part, _, fit in parts:
            training = _some_rows(part, trained)
            prior = prior_scores(training)[:, None]
            scores.append(_scores(_some_rows(part, held_out), fit(training)) - prior)
        terms.append(np.stack([*scores, np.broadcast_to(prior, scores[0].shape)], axis=1).mT)
        labels.append(np.take_along_axis(batch.labels, held_out, axis=1))
    stacked = np.concatenate(terms, axis=3)
    if batch.task.outputs == 1:  # The first of two classes scores 0.
        stacked = np.concatenate([np.zeros_like(stacked), stacked], axis=2)
    return stacked, np.concatenate(labels, axis=1)


def _fitted_shares(terms: Floats, labels: Ints) -> Floats:
    """(splits, terms): the multiples of the terms, none negative, of least penalised log-loss.

    This is Newton's method, with a step that is halved after each one that fails to help.
    """
    splits, count = terms.shape[:2]
    # Measured from the row's own class, that class scores 0 whatever the shares are.
    terms = terms - np.take_along_axis(terms, labels[:, None, None], axis=2)
    flat = terms.reshape(splits, count, -1)

    def evaluate(shares: Floats) -> tuple[Floats, Floats]:
        logs = log_softmax(np.einsum("st,stkr->skr", shares, terms), axis=1)
        loss = -np.take_along_axis(logs, labels[:, None], axis=1).sum(axis=(1, 2))
        return loss + ((shares - 1) ** 2).sum(axis=1) / (2 * PRIOR_SD**2), np.exp(logs)

    shares, step = np.full((splits, count), 0.5), np.ones(splits)
    least, probabilities = evaluate(shares)
    for _ in range(NEWTON_STEPS):
        weighted = terms * probabilities[:, None]
        means = weighted.sum(axis=2)
        gradient = means.sum(axis=2) + (shares - 1) / PRIOR_SD**2
        hessian = weighted.reshape(flat.shape) @ flat.mT - means @ means.mT
        # A share that is at 0, and would go below it, takes no part in the step.
        free = (shares > 0) | (gradient < 0)
        hessian = hessian * free[:, None] * free[:, :, None] + np.eye(count) / PRIOR_SD**2
        direction = (np.linalg.pinv(hessian) @ gradient[..., None])[..., 0] * free
        tried = np.maximum(shares - step[:, None] * direction, 0)
        loss, new_probabilities = evaluate(tried)
        better = loss < least
        shares[better], least[better] = tried[better], loss[better]
        probabilities[better] = new_probabilities[better]
        step = np.where(better, 1, step / 2)
    return shares
