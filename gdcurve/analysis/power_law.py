"""The power law that continues a curve from its largest sizes."""

from dataclasses import dataclass

import numpy as np

from gdcurve.analysis.uncertainty import Curve
from gdcurve.arrays import Floats

FEWEST_SIZES = 4
WINDOW = 6  # the fit sees the sizes from the largest / WINDOW
EXPONENTS = 2 ** np.linspace(-2, 1, 25)
SHIFTS = (0, 0.25, 0.5, 1)  # in features: a curve falls late when there are many
EXPONENT_SPREAD = 0.4  # of its logarithm, about the exponent 1 of a regular parametric model
EFFECTIVE_POINTS = 3  # a curve's points share one table, so they count for few
SLOW_EXPONENT = 0.4  # the interval allows for it, whatever the fit says
LEAST_STRETCH = 1.5
TINY = 1e-30


@dataclass(frozen=True)
class PowerLaw:
    """level - drop * progress(m)."""

    anchor: float  # the largest size
    level: float  # the curve at the anchor
    drop: float  # from there to the asymptote; negative if the curve rises
    drop_error: float  # its standard error, for this exponent and shift
    exponent: float
    shift: float
    stretch: float  # how many times larger the drop would be under a slow law

    def progress(self, sizes: Floats) -> Floats:
        """0 at the anchor, and 1 in the limit."""
        return _progress(sizes, self.anchor, self.exponent, self.shift)


def fit_power_law(curve: Curve, features: int, least: float) -> PowerLaw:
    """Weighted least squares for every exponent and shift, with no asymptote below `least`."""
    start = np.searchsorted(curve.sizes, curve.sizes[-1] / WINDOW)
    window = slice(min(int(start), len(curve.sizes) - FEWEST_SIZES), None)
    sizes, mean, noise = curve.sizes[window], curve.mean[window], curve.split_variance[window]
    # The spacing keeps a dense stretch of sizes from outvoting the rest.
    weights = sizes * np.gradient(np.log(sizes)) / (noise + curve.variance[window].min() / 4 + TINY)
    weights /= weights.sum()

    exponents, shifts = (grid.ravel() for grid in np.meshgrid(EXPONENTS, SHIFTS))
    shifts = shifts * features
    shapes = -_progress(sizes, sizes[-1], exponents[:, None], shifts[:, None])
    centres = shapes @ weights
    centred = shapes - centres[:, None]
    contrasts = centred * weights / (centred**2 @ weights)[:, None]
    drops = np.minimum(contrasts @ mean, (mean @ weights - least) / (1 + centres))
    levels = mean @ weights - drops * centres
    misfits = (mean - levels[:, None] - drops[:, None] * shapes) ** 2 @ weights + TINY
    # A fit closer than the noise of the splits is luck, and earns nothing.
    evidence = EFFECTIVE_POINTS * np.log(np.maximum(misfits, noise @ weights / 2))
    best = np.argmin(evidence + (np.log(exponents) / EXPONENT_SPREAD) ** 2)

    # Anchor on the last measurement, except so far as it is noisier than the fit is wrong.
    trust = misfits[best] / (misfits[best] + noise[-1])
    level = max(levels[best] + trust * (mean[-1] - levels[best]), least)
    variance = contrasts[best] @ curve.shape_covariance[window, window] @ contrasts[best]
    step = (sizes[1:] / sizes[:-1]).max()  # sparse sizes hide how a curve bends between them
    return PowerLaw(
        anchor=sizes[-1],
        level=level,
        drop=min(contrasts[best] @ mean, level - least),
        drop_error=np.sqrt(max(variance, 0)),
        exponent=exponents[best],
        shift=shifts[best],
        stretch=max((step ** exponents[best] - 1) / (step**SLOW_EXPONENT - 1), LEAST_STRETCH),
    )


def _progress(
    sizes: Floats, anchor: float, exponent: float | Floats, shift: float | Floats
) -> Floats:
    return 1 - ((sizes + shift) / (anchor + shift)) ** -exponent
