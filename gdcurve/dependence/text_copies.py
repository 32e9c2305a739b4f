"""Finds long texts that were posted again, as they were or with a few words changed.

A word weighs the log of its rarity among the different texts, so the weight of the words that two
texts share says how unlikely it is that they were written apart.
"""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

from gdcurve.arrays import Bools, Floats, Ints

_HEAVIEST_WORD = 3.0  # that of a word in one text of 20; else a new link would outweigh a sentence
_LEAST_SHARED = 6 * _HEAVIEST_WORD
_ALIKE = 0.75  # Dice's coefficient: the shared weight over the two texts' mean weight
_FEWEST_WORDS = 6  # of a text that occurs twice; each doubling of its rows asks for one more
_MANY_TEXTS = 20
_FORM_SHARE = 0.02  # more alike texts than this share and `_MANY_TEXTS` are a form, filled in
# Small samples find long texts that differ in many words, and large ones find short texts.
_SAMPLED_SHARES = np.r_[1, np.geomspace(0.6, 0.08, 19)]
_LEAST_SAMPLED = 0.7  # times log(texts), the weight that one text would match by chance


def text_copies(words: csr_array, least_share: float) -> Ints:
    """A number for each row, shared by its copies. `words` is 1 where a row has a word.

    Near copies count only if they are at least `least_share` of the different texts.
    """
    rng = np.random.default_rng(0)
    text_of_row = pd.factorize(words @ rng.random(words.shape[1]))[0]
    copies = np.bincount(text_of_row)
    texts = words[~pd.Index(text_of_row).duplicated()]
    frequencies = np.bincount(texts.indices, minlength=texts.shape[1])
    rarities = np.log(len(copies) / np.maximum(frequencies, 1))
    weights = np.minimum(rarities, _HEAVIEST_WORD) * ~_repeats_phrase(texts)

    families = connected(_alike_pairs(texts, weights, frequencies > 1, rng), len(copies))
    sizes = np.bincount(families)[families]
    # Texts that only fill in one form, or that each lead to the next, make a large family.
    has_near_copy = (sizes > 1) & (sizes <= max(_MANY_TEXTS, _FORM_SHARE * len(sizes)))
    if np.sum(1 - 1 / sizes[has_near_copy]) < least_share * len(sizes):
        has_near_copy[:] = False
    families = np.where(has_near_copy, families, len(sizes) + np.arange(len(sizes)))

    # A stock phrase is short, and a set of ticks has only words that many other rows have too.
    is_long = np.diff(texts.indptr) >= _FEWEST_WORDS + np.log2(copies / 2)
    is_unlikely = (texts @ weights >= _LEAST_SHARED) | (texts @ (frequencies == 1) > 0)
    together = has_near_copy | (is_long & is_unlikely)
    alone = -1 - np.arange(len(text_of_row))
    return pd.factorize(np.where(together[text_of_row], families[text_of_row], alone))[0]


def first_equal(keys: np.ndarray) -> Ints:
    """For each key, the place of the first one that is equal to it."""
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[codes]


def connected(pairs: Ints, count: int) -> Ints:
    """Number `count` items from 0, so that the two of each pair, in (2, pairs), share a number."""
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def _repeats_phrase(words: csr_array) -> Bools:
    """For each word, whether it is common and occurs in just the rows of an earlier word.

    Such words, as in a form or in one option of a tick box, are a single piece of evidence.
    """
    common = np.bincount(words.indices, minlength=words.shape[1]) > _MANY_TEXTS
    hashes = words.T @ np.random.default_rng(0).random(words.shape[0])
    return common & pd.Index(hashes).duplicated()


def _alike_pairs(
    texts: csr_array, weights: Floats, recurs: Bools, rng: np.random.Generator
) -> Ints:
    totals = texts @ weights
    long = np.flatnonzero(totals >= _LEAST_SHARED)
    texts, totals, weights = texts[long][:, recurs], totals[long], weights[recurs]
    first, second = _candidates(texts, weights, rng)
    shared = texts[first].multiply(texts[second]) @ weights
    alike = shared >= np.maximum(_LEAST_SHARED, _ALIKE * (totals[first] + totals[second]) / 2)
    return long[np.stack([first[alike], second[alike]])]


def _candidates(texts: csr_array, weights: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Pairs of texts that agree on a random sample of the vocabulary, in any of several samples.

    This is locality-sensitive hashing. A text's hash is the weight of its words in the sample.
    """
    count = texts.shape[0]
    unequal = weights * rng.uniform(1, 1.01, len(weights))  # so that other words give other sums
    sampled = rng.random((len(weights), len(_SAMPLED_SHARES)), np.float32) < _SAMPLED_SHARES
    pairs = []
    for hashes in (texts @ (sampled * unequal[:, None])).T:
        # Many texts agree on a few common words, and checking those would be most of the work.
        places = np.flatnonzero(hashes > _LEAST_SAMPLED * np.log(max(count, 1)))
        first = places[first_equal(hashes[places])]
        pairs.append((first * count + places)[first != places])
    return np.divmod(np.unique(np.concatenate(pairs)), count)
