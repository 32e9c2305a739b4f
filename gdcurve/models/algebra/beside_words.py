"""Fit words and other columns apart, and weigh the two fits by how well they predict.

No fixed penalty suits both a text that decides the label and one that says nothing. So, with π for
the log of the classes' shares, a row's scores are

    a · (the words' scores - π) + b · (the other columns' scores - π) + c · π

where a, b and c are fitted by stacking.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gdcurve.arrays import Floats, Ints
from gdcurve.models.algebra.stacking import fitted_shares
from gdcurve.models.algebra.statistics import prior_scores
from gdcurve.models.base import Linear
from gdcurve.sampling.batch import Batch, Task
from gdcurve.sampling.columns import Columns, columns_by_split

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

    def held_out_terms(trained: Ints, held_out: Ints) -> list[Floats]:
        trainings = [part.batch.at(trained) for part in parts]
        prior = prior_scores(trainings[0])[:, None]
        scores = [
            part.batch.at(held_out).times(part.fit(training)) - prior
            for part, training in zip(parts, trainings, strict=True)
        ]
        return [*scores, np.broadcast_to(prior, scores[0].shape)]

    ones = np.ones(len(parts) + 1)
    shares = fitted_shares(batch, held_out_terms, means=ones, deviations=ones)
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
    places = columns_by_split(block, batch.m, words)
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
    return _Part(Batch.from_columns(columns, batch.labels, task, batch.units), origins, fit)


def _column_part(batch: Batch, fit: Fitter) -> _Part:
    """The numeric and categorical columns alone."""
    own = batch.without_sparse()
    origins = np.tile(np.r_[: own.intercept, batch.intercept : batch.width], (len(batch), 1))
    return _Part(replace(own, task=replace(own.task, equal_priors=False)), origins, fit)
