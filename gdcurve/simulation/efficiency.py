"""One model's efficiency relative to another: the inverse ratio of their excess errors."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.datasets.synthetic import Gaussian
from gdcurve.engine.measurements import Measurements
from gdcurve.models.base import Model
from gdcurve.models.lda import Lda
from gdcurve.models.logistic import Logistic, LogisticL2
from gdcurve.simulation.populations import Member


def efron_efficiency(separation: float) -> float:
    """(1 + Δ²/4) exp(-Δ²/8) ∫ φ(x) / cosh(Δx/2) dx: logistic regression against LDA, as m → ∞."""
    from scipy.integrate import quad

    def integrand(x: float) -> float:
        """2 φ(x) / cosh(Δx/2) for x ≥ 0, in a form that cannot overflow."""
        decay = np.exp(-separation * x / 2)
        return 4 * np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi) * decay / (1 + decay**2)

    integral, _ = quad(integrand, 0, np.inf)
    return float((1 + separation**2 / 4) * np.exp(-(separation**2) / 8) * integral)


def ratio_of_means(above: Floats, below: Floats) -> tuple[float, float]:
    """The ratio of two paired samples' means, and its standard error by the delta method."""
    pairs = min(len(above), len(below))
    above, below = above[:pairs], below[:pairs]
    if below.mean() < 1e-12:
        return np.nan, np.nan
    ratio = above.mean() / below.mean()
    spread = np.std(above - ratio * below, ddof=1) if pairs > 1 else np.nan
    return ratio, spread / below.mean() / np.sqrt(pairs)


def efficiency_table(
    members: list[Member], models: Mapping[str, Model], curves: list[Measurements]
) -> pd.DataFrame:
    """Excess errors are over the Bayes error."""
    (reference, first), (rival, second) = models.items()
    efrons_pair = type(first) is Lda and type(second) in (Logistic, LogisticL2)
    rows = []
    for member, measured in zip(members, curves, strict=True):
        population = member.population
        applies = efrons_pair and isinstance(population, Gaussian)
        for m in measured.sizes:
            efficiency, se = ratio_of_means(
                *(measured.points[name, m].errors - population.bayes_error for name in models)
            )
            rows.append(
                {
                    "dataset": member.name,
                    "group": member.group,
                    "features": population.features,
                    "separation": population.separation,
                    "model_a": reference,
                    "model_b": rival,
                    "m": m,
                    "efficiency": efficiency,
                    "se": se,
                    "efron": efron_efficiency(population.separation) if applies else np.nan,
                }
            )
    return pd.DataFrame(rows)
