"""How much each word should count, judged from each split's training rows alone.

A "word" is any column of the sparse block, and a "text" is a row of it.
"""

from functools import cached_property

import numpy as np

from gdcurve.arrays import Floats
from gdcurve.kernels.words import count_texts, text_lengths
from gdcurve.models.algebra.statistics import sums_by_class
from gdcurve.sampling.batch import Batch

SMOOTHING = 2.0  # texts that are added to each word's, and shared among the classes by their size


def row_lengths(batch: Batch, factors: Floats) -> Floats:
    """(splits, m): each row's Euclidean length in the sparse block, times `factors` by column."""
    lengths = np.empty(batch.numbers.shape)
    text_lengths(batch.columns.stored, batch.numbers, factors, lengths)
    return lengths


class Words:
    """Statistics of the words in a batch that has no other columns.

    A split sees few of a table's words, so arrays have an item only for each pair of a split and a
    word that it sees. A word is measured in units of its mean where it is not 0. That leaves 0 and
    1 as they are, and undoes any weights that the columns came with, such as idf.
    """

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        texts = np.zeros((len(batch), batch.task.sparse))
        count_texts(batch.columns.stored, batch.numbers, texts)
        self.splits, self._words = np.divmod(np.flatnonzero(texts > 0), batch.task.sparse)
        self._texts = texts[self.splits, self._words]
        self._sums = batch.shared(sums_by_class)[0][self.splits, :, self._words]
        self.units = self._sums.sum(axis=1) / self._texts

    def on_columns(self, values: Floats) -> Floats:
        """Turn (pairs, …) into (splits, …, width), with 0 for unseen words and the intercept."""
        by_column = np.zeros((len(self.batch), *values.shape[1:], self.batch.width))
        by_column[self.splits, ..., self._words] = values
        return by_column

    def words_in_a_text(self) -> Floats:
        """(splits,): the mean number of different words in a training text."""
        return np.bincount(self.splits, self._texts, len(self.batch)) / self.batch.m

    def idf(self) -> Floats:
        """(pairs,): 1 + log((1 + m) / (1 + the number of texts that hold the word))."""
        return 1 + np.log((1 + self.batch.m) / (1 + self._texts))

    @cached_property
    def _class_shares(self) -> tuple[Floats, Floats]:
        """P(class | this word) and P(class | any word), each (pairs, classes)."""
        counts, splits = self._sums / self.units[:, None], len(self.batch)
        # The 1 is for a class whose texts are all empty.
        totals = 1 + np.column_stack([np.bincount(self.splits, own, splits) for own in counts.T])
        overall = (totals / totals.sum(axis=1, keepdims=True))[self.splits]
        return (counts + SMOOTHING * overall) / (self._texts[:, None] + SMOOTHING), overall

    @cached_property
    def log_ratios(self) -> Floats:
        """(pairs, classes): naive Bayes's weights, log(P(word | class) / P(word)).

        Smoothing is in proportion to the classes' sizes. Adding 1 to every count would swamp the
        words of a small class.
        """
        given_word, overall = self._class_shares
        return np.log(given_word / overall)

    def information(self) -> Floats:
        """(pairs,): how much seeing the word tells about the class.

        It is the Kullback-Leibler divergence of P(class | word) from P(class), as a share of the
        entropy of P(class).
        """
        given_word, overall = self._class_shares
        entropy = -(overall * np.log(overall)).sum(axis=1)
        return (given_word * self.log_ratios).sum(axis=1) / entropy
