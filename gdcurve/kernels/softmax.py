"""Class probabilities from scores: the sigmoid for one output, the softmax for several.

All arrays are (outputs, m), padded. `targets` holds the labels one-hot, or as 0 and 1 if there is
one output.
"""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import inner_loop
from gdcurve.kernels.products import clear, mix
from gdcurve.kernels.vectors import exp, fma, lanes, load, maximum, store, total, where, zeros_for

CLEAR_MARGIN = 1e-6  # a margin above this is not a rounding error


@inner_loop
def set_targets(labels: Ints, targets: Floats) -> None:
    clear(targets)
    for i in range(len(labels)):
        if len(targets) == 1:
            targets[0, i] = labels[i]
        else:
            targets[labels[i], i] = 1


@inner_loop
def move(scores: Floats, step: float, change: Floats, probabilities: Floats) -> None:
    """Add step · change to the scores, and find their probabilities."""
    outputs, n = scores.shape
    if outputs == 1:
        for i in range(0, n, lanes(scores)):
            score = fma(step, load(change, i), load(scores, i))
            store(scores, i, score)
            store(probabilities, i, 1.0 / (1.0 + exp(0.0 - score)))
        return
    for i in range(0, n, lanes(scores)):
        best = sums = zeros_for(scores)
        for k in range(outputs):
            score = fma(step, load(change, (k, i)), load(scores, (k, i)))
            store(scores, (k, i), score)
            best = maximum(score, best) if k else score
        for k in range(outputs):
            weight = exp(load(scores, (k, i)) - best)
            store(probabilities, (k, i), weight)
            sums += weight
        inverse = 1.0 / sums
        for k in range(outputs):
            store(probabilities, (k, i), load(probabilities, (k, i)) * inverse)


@inner_loop
def residuals(probabilities: Floats, targets: Floats, out: Floats) -> None:
    """out = probabilities - targets. A row's own class gets minus the sum of the other classes'.

    That is the same number, but it keeps its digits when the probability is close to 1.
    """
    if len(out) == 1:
        mix(out, 1.0, probabilities, -1.0, targets)
        return
    for i in range(0, out.shape[1], lanes(out)):
        others = zeros_for(out)
        for k in range(len(out)):
            others += where(load(targets, (k, i)), 0.0, load(probabilities, (k, i)))
        for k in range(len(out)):
            residual = where(load(targets, (k, i)), 0.0 - others, load(probabilities, (k, i)))
            store(out, (k, i), residual)


@inner_loop
def derivatives(probabilities: Floats, targets: Floats, change: Floats) -> tuple[float, float]:
    """The first and second derivative of the summed log-loss, as the scores move by `change`."""
    slope = curvature = zeros_for(change)
    for i in range(0, change.shape[1], lanes(change)):
        own = mean = square = zeros_for(change)
        if len(change) > 1:
            # Subtract the change of the row's own class, so a perfect fit adds no rounding error.
            for k in range(len(change)):
                own = fma(load(targets, (k, i)), load(change, (k, i)), own)
        for k in range(len(change)):
            c, p = load(change, (k, i)) - own, load(probabilities, (k, i))
            mean, square = mean + p * c, fma(p * c, c, square)
            slope = fma(p - load(targets, (k, i)), c, slope)
        curvature += maximum(square - mean * mean, 0.0)
    return np.float64(total(slope)), np.float64(total(curvature))


@inner_loop
def find_margins(scores: Floats, targets: Floats, out: Floats) -> int:
    """out = the score of each row's own class, less that of each class.

    Returns how many of these margins are clearly positive.
    """
    count = zeros_for(scores)
    for i in range(0, scores.shape[1], lanes(scores)):
        own = zeros_for(scores)
        for k in range(len(scores)):
            own = fma(load(targets, (k, i)), load(scores, (k, i)), own)
        if len(scores) == 1:
            own += own  # the margin is the score for class 1, and its negative for class 0
        for k in range(len(scores)):
            margin = own - load(scores, (k, i))
            store(out, (k, i), margin)
            count += margin > CLEAR_MARGIN
    return int(total(count))


@inner_loop
def separates(scores: Floats, targets: Floats, m: int, out: Floats) -> bool:
    """Whether the scores classify all m rows correctly. `out` is overwritten."""
    return find_margins(scores, targets, out) == m * max(1, len(scores) - 1)
