"""How well a measured curve is known: the noise of the splits, and that of the sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from gdcurve.arrays import Bools, Floats
from gdcurve.engine.measurements import Measurements, Point

CONFIDENCE = 0.95
UPPER = (1 + CONFIDENCE) / 2
DRAWS = 4000  # fix a simultaneous band's width to about 1%
ROUNDING = 1e-12  # differences below this come from arithmetic, not from the data
# A standard error of this many mistakes gives the rule of three: none in N rows allows 3/N.
UNSEEN_ROWS = 1.5
ROLE_CORRELATION = 0.5  # a row that is easy to predict also tends to be good to train on
LARGEST_VARYING_SHARE = 0.9  # training sets that take more of the rows hardly differ


@dataclass(frozen=True, eq=False)
class Curve:
    """The mean at each size, and its covariance about the population's curve."""

    sizes: Floats
    mean: Floats
    split_covariance: Floats  # (sizes, sizes): the part that more repeats remove
    covariance: Floats  # all of it
    freedom: Floats  # of Student's t; NaN with too few repeats to show their noise

    @property
    def from_last(self) -> Floats:
        """Contrasts that give the mean at the largest size, less that at each size."""
        each = np.eye(len(self.sizes))
        return each[-1] - each

    def negated(self) -> "Curve":
        return replace(self, mean=-self.mean)

    def margin(self, probability: float = UPPER) -> Floats:
        """Half the width of each size's own interval."""
        return stdtrit(self.freedom, probability) * np.sqrt(np.diag(self.covariance))

    def simultaneous_margin(self, *, one_sided_at: Bools | None = None) -> Floats:
        """Half the width of a band that holds the whole curve, or one side of a part of it."""
        deviation = np.sqrt(np.diag(self.covariance))
        scores = _normal_draws(self.covariance) / np.where(deviation > ROUNDING, deviation, np.inf)
        scores = np.abs(scores) if one_sided_at is None else scores[:, one_sided_at]
        return self.margin(max(ndtr(np.quantile(scores.max(axis=1), CONFIDENCE)), UPPER))

    def margin_of(self, contrasts: Floats, probability: float = UPPER) -> Floats:
        """Half the width of the interval of `contrasts @ mean`, for contrasts (..., sizes)."""
        variance = (contrasts @ self.covariance * contrasts).sum(axis=-1)
        return stdtrit(self.freedom[-1], probability) * np.sqrt(np.maximum(variance, 0))


class _Observed(NamedTuple):
    """The fields of `Point` by size, NaN where nothing was measured."""

    errors: Floats  # (sizes, repeats)
    row_means: Floats  # (sizes, units)
    trained_means: Floats
    trained_counts: Floats


def sizes_of(measurements: Measurements, *models: str) -> list[int]:
    """The sizes that all of these models have."""
    return [m for m in measurements.sizes if all((k, m) in measurements.points for k in models)]


def model_curve(measurements: Measurements, model: str, *, less_guess: bool = False) -> Curve:
    """One model's curve, or with `less_guess` its paired difference from guessing."""
    sizes = sizes_of(measurements, model)
    seen = _observed([measurements.points[model, m] for m in sizes])
    if less_guess and (guess := measurements.guess):
        seen = seen._replace(errors=seen.errors - guess.value)
        return _curve(measurements, sizes, seen, guess.row_means)
    return _curve(measurements, sizes, seen)


def paired_curve(measurements: Measurements, a: str, b: str) -> Curve:
    """Model a minus model b, on the sizes and repeats that both ran."""
    sizes = sizes_of(measurements, a, b)
    p, q = (_observed([measurements.points[model, m] for m in sizes]) for model in (a, b))
    repeats = min(p.errors.shape[1], q.errors.shape[1])
    same_splits = p.trained_counts == q.trained_counts
    difference = _Observed(
        p.errors[:, :repeats] - q.errors[:, :repeats],
        p.row_means - q.row_means,
        np.where(same_splits, p.trained_means - q.trained_means, np.nan),
        p.trained_counts,
    )
    return _curve(measurements, sizes, difference, paired=True)


def _observed(points: Sequence[Point]) -> _Observed:
    numbers = [
        np.arange(len(point.errors)) if point.repeat_numbers is None else point.repeat_numbers
        for point in points
    ]
    errors = np.full((len(points), max(own[-1] for own in numbers) + 1), np.nan)
    for row, own, point in zip(errors, numbers, points, strict=True):
        row[own] = point.errors
    by_unit = zip(*((p.row_means, p.trained_means, p.trained_counts) for p in points), strict=True)
    return _Observed(errors, *map(np.array, by_unit))


def _curve(
    measurements: Measurements,
    ms: Sequence[int],
    seen: _Observed,
    baseline: Floats | float = 0.0,
    *,
    paired: bool = False,
) -> Curve:
    """The curve of `seen`, with the variances that docs/intervals.md lists.

    `baseline` is guessing's loss for each unit. The caller has already subtracted its mean.
    """
    sizes, repeats = np.array(ms, float), np.isfinite(seen.errors).sum(axis=1)
    mean = np.nansum(seen.errors, axis=1) / np.maximum(repeats, 1)
    # Differences between folds come from their test rows, and are counted under `test` below.
    by_split, split_freedom = _deviations(seen.errors, measurements.folds)
    spread = (by_split**2).sum(axis=1)
    splits = by_split @ by_split.T / np.sqrt(np.maximum(np.outer(repeats, repeats), 1))
    split_freedom = np.where(split_freedom > 0, split_freedom, np.nan)
    if not measurements.training_rows:
        return Curve(sizes, mean, splits, splits, split_freedom)

    units = max(measurements.units, 1)
    by_unit, _ = _deviations(seen.row_means - baseline)
    test = by_unit @ by_unit.T / units
    share = sizes / measurements.training_rows
    if measurements.test_rows:
        training = _training_variance_on_fixed_test(spread, share)
    else:
        # Splits also differ in their test rows, which `test` has already counted.
        counted = share**2 * (_deviations(seen.row_means)[0] ** 2).sum(axis=1) / units
        of_table = spread * _explained_share(seen, mean, spread, units)
        training = np.maximum(of_table * share * (1 - share) - counted, 0)
        # Larger training sets share most of their rows, which hides how much those rows matter.
        # A loss on probabilities has too little other variance to make up for that.
        varying = share <= 0.5
        if measurements.metric.needs_probabilities and varying.any():
            training[~varying] = np.maximum(training[~varying], training[varying][-1])
        training += 2 * ROLE_CORRELATION * np.sqrt(training * np.diag(test))
    # Training sets of two sizes are nested, so they are correlated as nested samples' means are.
    nested = np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    covariance = splits + test + nested * np.sqrt(np.outer(training, training))
    unseen = np.full(len(sizes), measurements.one_mistake)
    if paired:
        # A unit that was not seen is taken to part two models no more than any that was.
        widest = np.abs(np.nan_to_num(seen.row_means)).max(axis=1, initial=0)
        unseen = np.minimum(unseen, widest / units)
    covariance += np.outer(UNSEEN_ROWS * unseen, UNSEEN_ROWS * unseen)

    # Welch and Satterthwaite's degrees of freedom, which matter with few repeats or few units.
    variance = np.maximum(np.diag(covariance), ROUNDING**2)
    of_splits, of_units = (np.diag(splits) + training) / variance, np.diag(test) / variance
    unit_freedom = _unit_freedom(by_unit, units)
    inverse = of_splits**2 / split_freedom + of_units * (1 - of_splits) / unit_freedom
    freedom = 1 / np.maximum(inverse, ROUNDING)
    if measurements.leaves_groups_out:
        # The few groups also train for each other, so their errors agree more than new ones would.
        freedom = np.minimum(freedom, units - 1)
    return Curve(sizes, mean, splits, covariance, freedom)


def _deviations(values: Floats, strata: int = 1) -> tuple[Floats, Floats]:
    """Centred rows, scaled so that their dot products are covariances, and their freedom.

    NaN is left out. Column i is centred with the other columns of its stratum, i % strata.
    """
    known, centred = np.isfinite(values), np.zeros_like(values)
    freedom = known.sum(axis=1).astype(float)
    for first in range(strata):
        part, counts = values[:, first::strata], known[:, first::strata].sum(axis=1)
        centres = np.nansum(part, axis=1) / np.maximum(counts, 1)
        centred[:, first::strata] = np.nan_to_num(part - centres[:, None])
        freedom -= counts > 0
    return centred / np.sqrt(np.maximum(freedom, 1))[:, None], freedom


def _unit_freedom(by_unit: Floats, units: int) -> Floats:
    """The degrees of freedom. They fall where a few units carry the variance, as big groups do."""
    squares = by_unit**2
    # Normal values have a kurtosis of 3, and then this is the number of units.
    alike = 3 * squares.sum(axis=1) ** 2 / np.maximum((squares**2).sum(axis=1), ROUNDING**4)
    return np.maximum(np.minimum(alike, units) - 1, 1)


def _explained_share(seen: _Observed, mean: Floats, spread: Floats, units: int) -> Floats:
    """At most this share of the splits' variance depends on which units were trained on.

    The rest, such as a model's own random draws, would be the same on any table. It is a one-way
    analysis of variance: if no unit mattered, each one's squared score would average 1.
    """
    repeats = np.isfinite(seen.errors).sum(axis=1, keepdims=True)
    counts = seen.trained_counts
    usable = np.isfinite(seen.trained_means) & (counts < repeats)
    squares = (seen.trained_means - mean[:, None]) ** 2 * counts * repeats
    scores = np.where(usable, squares / np.maximum(repeats - counts, 1), 0).sum(axis=1)
    used = np.maximum(usable.sum(axis=1), 1)
    excess = scores / used / np.maximum(spread, ROUNDING**2) - 1 + 2 * np.sqrt(2 / used)
    bound = np.clip(excess * units / np.maximum(repeats[:, 0], 1), 0, 1)
    # Units that hardly ever train, or nearly always, cannot show their effect.
    return np.where(2 * usable.sum(axis=1) > seen.row_means.shape[1], bound, 1)


def _training_variance_on_fixed_test(spread: Floats, share: Floats) -> Floats:
    """The variance that comes from which rows the table has to train on.

    Training sets that take nearly every row hardly differ, so there a smaller size stands in.
    """
    varying = share <= LARGEST_VARYING_SHARE
    variance = spread * share / (1 - np.minimum(share, LARGEST_VARYING_SHARE))
    if varying.any():
        variance[~varying] = np.maximum(variance[~varying], variance[varying][-1])
    return variance


def _normal_draws(covariance: Floats) -> Floats:
    """Normal draws with this covariance, the same on every machine.

    They use the symmetric square root, which does not depend on the eigenvectors' signs.
    """
    values, vectors = np.linalg.eigh(covariance)
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    return _standard_draws(len(root)) @ root


@lru_cache(maxsize=1)
def _standard_draws(sizes: int) -> Floats:
    return np.random.default_rng(0).standard_normal((DRAWS, sizes))
