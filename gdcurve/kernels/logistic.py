"""Logistic regression on a batch of training sets."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import kernel, subroutine
from gdcurve.kernels.cone import sample_cone
from gdcurve.kernels.newton import SEPARATED, minimise
from gdcurve.kernels.plain_newton import maximise_likelihood


@subroutine
def _renumber_present(codes: Ints, first: int, places: Ints, present: Ints) -> int:
    """Give columns from `first` on to the levels that occur; the others get the place -1."""
    for j in range(len(places)):
        places[j] = j if j < first else -1
    width = first
    for i in range(len(codes)):
        for column in range(codes.shape[1]):
            j = first + codes[i, column]
            if places[j] < 0:
                places[j] = width
                width += 1
            present[i, column] = places[j]
    return width


@kernel
def fit_batch(
    dense: Floats,
    codes: Ints,
    labels: Ints,
    offsets: Floats,
    penalty: float,
    intercept_penalty: float,
    turns: int,
    seeds: Ints,
    weights: Floats,
    outcomes: Ints,
    rejected: Ints,
) -> None:
    """Fill `weights` (splits, outputs, width). With `turns` > 0, separable sets are sampled.

    `offsets` (splits, outputs · m) are added to the training scores, and are overwritten.
    """
    splits, outputs, full_width = weights.shape
    p = dense.shape[2]
    places = np.empty(full_width, np.int64)
    present = np.empty(codes.shape[1:], codes.dtype)
    for split in range(splits):
        width = _renumber_present(codes[split], p, places, present)
        fitted, penalties = np.zeros(outputs * width), np.empty(outputs * width)
        penalties.fill(penalty)
        for k in range(outputs):
            penalties[k * width + p - 1] = intercept_penalty
        rows, truth, scores = dense[split], labels[split], offsets[split]
        if penalty:
            outcome = minimise(rows, present, truth, penalties, penalty, turns > 0, scores, fitted)
        else:
            outcome = maximise_likelihood(rows, present, truth, turns > 0, scores, fitted)
        outcomes[split] = outcome
        if outcome == SEPARATED:
            np.random.seed(seeds[split])
            rejected[split] = sample_cone(rows, present, truth, outputs, turns, fitted)
        for k in range(outputs):
            for j in range(full_width):
                if places[j] >= 0:
                    weights[split, k, j] = fitted[k * width + places[j]]
                elif outcome == SEPARATED:  # no row constrains an absent level
                    weights[split, k, j] = np.random.standard_normal()
