"""What to simulate: a config file, and the options that override it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from gdcurve.datasets.synthetic import FAMILIES, Population
from gdcurve.errors import UsageError, unknown
from gdcurve.settings.run import MAX_REPEATS, Names, listed, read_toml, validated

MOST_FEATURES = 2048
MOST_CELLS = 1 << 27  # of one training set: a gigabyte
MOST_POPULATIONS = 200  # each may get a panel
DEFAULT_SEPARATION = 3.0
DISTANCES = ("separation", "shift")

Count = Annotated[int, Field(ge=1, le=MOST_FEATURES)]
Distance = Annotated[float, Field(ge=1e-3, le=20)]
Size = Annotated[int, Field(ge=2)]


Listed = BeforeValidator(listed)


@dataclass(frozen=True)
class Member:
    """One population of a family."""

    name: str
    group: str  # the family's name
    population: Population


class FamilySettings(BaseModel):
    """Populations: one for each number of features and each distance."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str | None = None
    family: str = "gaussian"
    features: Annotated[tuple[Count, ...], Listed, Field(min_length=1)] = (16,)
    informative: float = Field(0.5, gt=0, le=1)
    correlation: float = Field(0.0, ge=0, le=0.99)
    separation: Annotated[tuple[Distance, ...], Listed] = ()
    shift: Annotated[tuple[Distance, ...], Listed] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.family not in FAMILIES:
            raise unknown("family", self.family, FAMILIES)
        if self.name is not None and not self.name[:1].isalpha():
            raise UsageError(f"Start the family's name {self.name!r} with a letter.")
        if self.separation and self.shift:
            raise UsageError("`separation` and `shift` each fix the other. Give only one.")
        return self

    def members(self) -> list[Member]:
        group, counts = self.name or self.family, sorted(set(self.features))
        distances = sorted(set(self.shift or self.separation or [DEFAULT_SEPARATION]))
        members = []
        for distance, n in product(distances, counts):
            informative = max(1, round(self.informative * n))
            unit = FAMILIES[self.family](n, informative, 1.0, self.correlation)
            shift = distance if self.shift else distance / unit.separation
            name = group + f"-d{distance:g}" * (len(distances) > 1) + f"-n{n}" * (len(counts) > 1)
            members.append(Member(name, group, replace(unit, shift=shift)))
        return members


class SimulationSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    study: Literal["curve", "scaling", "efficiency"] = "curve"
    families: tuple[FamilySettings, ...]
    models: Annotated[Names, Field(min_length=1)] = ("naive-bayes", "logistic")
    sizes: Annotated[tuple[Size, ...], Listed] = ()
    repeats: int | None = Field(None, ge=1, le=MAX_REPEATS)
    seed: int = Field(0, ge=0)
    tolerance: float = Field(0.05, ge=1e-3, lt=0.5)

    @model_validator(mode="after")
    def _check(self) -> Self:
        members = self.members()
        for kind, names in ("family", [each.name for each in members]), ("model", self.models):
            if repeated := next((name for name in names if names.count(name) > 1), None):
                raise UsageError(f"The {kind} {repeated!r} is listed twice. Rename or drop one.")
        widest = max(member.population.features for member in members)
        if len(members) > MOST_POPULATIONS:
            raise UsageError(f"Use at most {MOST_POPULATIONS} populations, not {len(members)}.")
        if max(self.sizes, default=0) > (most := MOST_CELLS // (widest + 4)):
            raise UsageError(f"With {widest} features, use sizes up to {most:,}.")
        if self.study == "scaling" and any(len(f.shift + f.separation) > 1 for f in self.families):
            raise UsageError("A scaling study varies `features`. Give each family one distance.")
        if self.study == "efficiency" and len(self.models) != 2:
            raise UsageError("An efficiency study takes two models: the reference, then its rival.")
        return self

    def members(self) -> list[Member]:
        return [member for family in self.families for member in family.members()]


def build_settings(config: Path | None, overrides: Mapping[str, Any]) -> SimulationSettings:
    """`overrides` beat each [[families]] entry, which beats the top of the config."""
    defaults = read_toml(config) if config else {}
    if "datasets" in defaults:
        raise UsageError(f"{config} lists datasets. Use it with `gdcurve run --config`.")
    entries = defaults.pop("families", [{}])
    if not (entries and isinstance(entries, list) and all(isinstance(e, dict) for e in entries)):
        raise UsageError(f"In {config}, `families` must be a list of [[families]] tables.")
    family_keys = FamilySettings.model_fields
    general = {k: v for k, v in {**defaults, **overrides}.items() if k not in family_keys}
    for key in general:
        if key not in (known := [*SimulationSettings.model_fields, *family_keys]):
            raise unknown("setting", key, known)
    below, above = (
        {key: value for key, value in layer.items() if key in family_keys}
        for layer in (defaults, overrides)
    )
    families = [
        validated(FamilySettings, _layered(below, entry, above), "key of a family")
        for entry in entries
    ]
    return validated(SimulationSettings, {**general, "families": families})


def _layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, and one that gives either distance replaces both."""
    merged: dict[str, Any] = {}
    for layer in layers:
        if any(key in layer for key in DISTANCES):
            merged = {key: value for key, value in merged.items() if key not in DISTANCES}
        merged |= layer
    return merged
