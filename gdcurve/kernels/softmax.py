"""Class probabilities from scores: the sigmoid for one output, the softmax for several."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import inner_loop, subroutine
from gdcurve.kernels.design import add_scaled, assign

SATURATED = 40.0  # beyond this score a probability is 0 or 1 to rounding


@inner_loop
def _exp(x: float) -> float:
    """exp(x) as exp(x / 256)²⁵⁶, to 1e-13: plain arithmetic vectorises, a call to libm does not."""
    x = -SATURATED if x < -SATURATED else x
    x = (SATURATED if x > SATURATED else x) * (1 / 256)
    y = 1 / 5040 + x * (1 / 40320 + x * (1 / 362880 + x * (1 / 3628800)))
    y = 1 + x * (
        1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720 + x * y)))))
    )
    for _ in range(8):
        y *= y
    return y


@subroutine
def targets_of(labels: Ints, length: int) -> Floats:
    """The labels as probabilities, flat (outputs, m)."""
    m, targets = len(labels), np.zeros(length)
    for i in range(m):
        if length == m:
            targets[i] = labels[i]
        else:
            targets[labels[i] * m + i] = 1
    return targets


@inner_loop
def probabilities_at(
    scores: Floats, step: float, change: Floats, probabilities: Floats, scratch: Floats
) -> None:
    """The softmax of scores + step · change, all flat (outputs, m). `scratch` has m entries."""
    m = len(scratch)
    outputs = len(scores) // m
    if outputs == 1:
        for i in range(m):
            probabilities[i] = 1 / (1 + _exp(-(scores[i] + step * change[i])))
        return
    for i in range(m):
        scratch[i] = -np.inf
    for k in range(outputs):
        own, base, slope = probabilities[k * m :], scores[k * m :], change[k * m :]
        for i in range(m):
            own[i] = base[i] + step * slope[i]
            scratch[i] = own[i] if own[i] > scratch[i] else scratch[i]
    for k in range(outputs):
        add_scaled(probabilities[k * m : (k + 1) * m], -1.0, scratch)
    for j in range(len(scores)):
        probabilities[j] = _exp(probabilities[j])
    assign(scratch, 1.0, probabilities)
    for k in range(1, outputs):
        add_scaled(scratch, 1.0, probabilities[k * m :])
    for k in range(outputs):
        own = probabilities[k * m :]
        for i in range(m):
            own[i] /= scratch[i]
