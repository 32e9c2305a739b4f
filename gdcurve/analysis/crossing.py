"""Where a curve, its points joined by straight lines in log m, passes through a level."""

import numpy as np

from gdcurve.arrays import Floats


def zeros(sizes: Floats, values: Floats) -> Floats:
    """Every size at which the values change sign."""
    before = np.flatnonzero((values[:-1] > 0) != (values[1:] > 0))
    step = values[before] / (values[before] - values[before + 1])
    return sizes[before] * (sizes[before + 1] / sizes[before]) ** step


def size_reaching(level: float, sizes: Floats, values: Floats) -> float:
    """The size from which the values stay at or below `level`; NaN if they end above it."""
    if not values[-1] <= level:
        return np.nan
    crossings = zeros(sizes, values - level)
    return float(crossings[-1] if len(crossings) else sizes[0])
