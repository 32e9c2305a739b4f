"""The populations that a simulation's settings describe, and the experiment on each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from gdcurve.datasets.synthetic import FAMILIES, Population
from gdcurve.engine.experiment import Experiment
from gdcurve.errors import UsageError
from gdcurve.models.base import Model
from gdcurve.scoring.population import PopulationSource
from gdcurve.settings.simulation import FamilySettings, SimulationSettings

MOST_POPULATIONS = 200  # each may get a panel
DEFAULT_SEPARATION = 3.0
ROWS_PER_FEATURE, LAST_SIZES = 32, (512, 16_384)  # by then logistic regression has converged


@dataclass(frozen=True)
class Member:
    """One population of a family."""

    name: str
    group: str  # the family's name
    population: Population

    def experiment(self, settings: SimulationSettings, models: Mapping[str, Model]) -> Experiment:
        """At the sizes asked for, or else at powers of two until m is well past the features."""
        last = np.clip(ROWS_PER_FEATURE * self.population.features, *LAST_SIZES)
        doubling = (2**power for power in range(1, int(np.ceil(np.log2(last))) + 1))
        source = PopulationSource(self.name, self.population, settings.seed)
        sizes = sorted(set(settings.sizes or doubling))
        return Experiment(source, models, sizes, settings.repeats, settings.seed)


def members_of(settings: SimulationSettings) -> list[Member]:
    members = [member for family in settings.families for member in _members(family)]
    if len(members) > MOST_POPULATIONS:
        raise UsageError(f"Use at most {MOST_POPULATIONS} populations, not {len(members)}.")
    names = [member.name for member in members]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise UsageError(f"The family {repeated!r} is listed twice. Rename or drop one.")
    return members


def _members(family: FamilySettings) -> Iterator[Member]:
    group, counts = family.name or family.family, sorted(set(family.features))
    distances = sorted(set(family.shift or family.separation or [DEFAULT_SEPARATION]))
    for distance, n in product(distances, counts):
        informative = max(1, round(family.informative * n))
        unit = FAMILIES[family.family](n, informative, 1.0, family.correlation)
        shift = distance if family.shift else distance / unit.separation
        name = group + f"-d{distance:g}" * (len(distances) > 1) + f"-n{n}" * (len(counts) > 1)
        yield Member(name, group, replace(unit, shift=shift))
