"""Standard normal numbers for the sampler: quicker than numba's, and with no shared state."""

import numpy as np

from gdcurve.arrays import Floats, Ints
from gdcurve.kernels.compiler import inner_loop


@inner_loop
def _symmetric_uniform(state: Ints) -> float:
    """A number in [-1, 1) from the generator SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31))) * 2.0**-63


@inner_loop
def fill_normal(state: Ints, out: Floats) -> None:
    """Marsaglia's polar method. `state` is one uint64, which starts as the seed."""
    filled = 0
    while filled < len(out):
        u, v = _symmetric_uniform(state), _symmetric_uniform(state)
        square = u * u + v * v
        if 0 < square < 1:
            radius = np.sqrt(-2 * np.log(square) / square)
            out[filled] = u * radius
            if filled + 1 < len(out):
                out[filled + 1] = v * radius
            filled += 2
