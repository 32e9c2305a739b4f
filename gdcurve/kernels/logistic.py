"""Logistic regression on a batch of training sets."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import inner_loop, kernel
from gdcurve.kernels.cone import sample_cone
from gdcurve.kernels.newton import SEPARATED, minimise
from gdcurve.kernels.normals import fill_normal
from gdcurve.kernels.plain_newton import maximise_likelihood


@inner_loop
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
    penalty: float,
    intercept_penalty: float,
    plain: bool | None,
    turns: int,
    seeds: Ints,
    weights: Floats,
    outcomes: Ints,
    rejected: Ints,
) -> None:
    """Fill `weights` (splits, outputs, width). With `turns` > 0, separable sets are sampled."""
    splits, outputs, full_width = weights.shape
    p = dense.shape[2]
    places, state = np.empty(full_width, np.int64), np.empty(1, np.uint64)
    present = np.empty(codes.shape[1:], codes.dtype)
    for split in range(splits):
        width = _renumber_present(codes[split], p, places, present)
        rows, truth, scores = dense[split], labels[split], np.zeros(outputs * labels.shape[1])
        fitted = np.zeros(outputs * width)
        if plain is not None:  # None is known while compiling, and leaves this solver unbuilt
            outcome = maximise_likelihood(rows, present, truth, turns > 0, scores, fitted)
        else:
            penalties = np.empty(outputs * width)
            for j in range(len(penalties)):
                penalties[j] = intercept_penalty if j % width == p - 1 else penalty
            outcome = minimise(rows, present, truth, penalties, penalty, turns > 0, scores, fitted)
        outcomes[split] = outcome
        if outcome == SEPARATED:
            state[0] = seeds[split]
            rejected[split] = sample_cone(rows, present, truth, outputs, turns, state, fitted)
        for k in range(outputs):
            if outcome == SEPARATED and width < full_width:  # no row constrains an absent level
                fill_normal(state, weights[split, k])
            for j in range(full_width):
                if places[j] >= 0:
                    weights[split, k, j] = fitted[k * width + places[j]]
