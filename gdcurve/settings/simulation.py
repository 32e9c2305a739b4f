"""What to simulate: a config file, and the options that override it."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from gdcurve.errors import UsageError, unknown
from gdcurve.settings.fields import Flag, Models, as_tuple, validated
from gdcurve.settings.layers import Layer, check_keys, divided, layered, read_config
from gdcurve.settings.run import MAX_REPEATS, MODELS_FLAG, REPEATS_FLAG, SEED_FLAG

FAMILY_NAMES = ("gaussian", "bernoulli")
MOST_FEATURES = 2048
MOST_CELLS = 1 << 27  # of one training set: a gigabyte
DISTANCES = ("separation", "shift")

Count = Annotated[int, Field(ge=1, le=MOST_FEATURES)]
Distance = Annotated[float, Field(ge=1e-3, le=20)]
Size = Annotated[int, Field(ge=2)]
AS_TUPLE = BeforeValidator(as_tuple)
Distances = Annotated[tuple[Distance, ...], AS_TUPLE]


class FamilySettings(BaseModel):
    """Populations: one for each number of features and each distance."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    name: str | None = None
    family: Annotated[str, Flag("[default: gaussian]", "|".join(FAMILY_NAMES))] = "gaussian"
    features: Annotated[
        tuple[Count, ...], AS_TUPLE, Field(min_length=1), Flag("How many.  [default: 16]", "N[,N…]")
    ] = (16,)
    informative: Annotated[
        float, Field(gt=0, le=1), Flag("The share that carries signal.  [default: 0.5]", "S")
    ] = 0.5
    correlation: Annotated[
        float, Field(ge=0, le=0.99), Flag("Of each pair, within a class.  [default: 0]", "R")
    ] = 0.0
    separation: Annotated[
        Distances, Flag("The classes' Mahalanobis distance.  [default: 3]", "D[,D…]")
    ] = ()
    shift: Annotated[
        Distances, Flag("Or the gap between class means on each informative feature.", "D[,D…]")
    ] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.family not in FAMILY_NAMES:
            raise unknown("family", self.family, FAMILY_NAMES)
        if self.name is not None and not self.name[:1].isalpha():
            raise UsageError(f"Start the family's name {self.name!r} with a letter.")
        if self.separation and self.shift:
            raise UsageError("`separation` and `shift` each fix the other. Give only one.")
        return self


class SimulationSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    study: Literal["curve", "scaling", "efficiency"] = "curve"
    families: tuple[FamilySettings, ...]
    models: Annotated[Models, MODELS_FLAG] = ("naive-bayes", "logistic")
    sizes: Annotated[
        tuple[Size, ...], AS_TUPLE, Flag("Training-set sizes.  [default: powers of two]", "2,5,10")
    ] = ()
    repeats: Annotated[int | None, Field(ge=1, le=MAX_REPEATS), REPEATS_FLAG] = None
    seed: Annotated[int, Field(ge=0), SEED_FLAG] = 0
    tolerance: float = Field(0.05, ge=1e-3, lt=0.5)

    @model_validator(mode="after")
    def _check(self) -> Self:
        widest = max(max(family.features) for family in self.families)
        if max(self.sizes, default=0) > (most := MOST_CELLS // (widest + 4)):
            raise UsageError(f"With {widest} features, use sizes up to {most:,}.")
        if self.study == "scaling" and any(len(f.shift + f.separation) > 1 for f in self.families):
            raise UsageError("A scaling study varies `features`. Give each family one distance.")
        if self.study == "efficiency" and len(self.models) != 2:
            raise UsageError("An efficiency study takes two models: the reference, then its rival.")
        return self


def build_settings(config: Path | None, overrides: Layer) -> SimulationSettings:
    """`overrides` beat each [[families]] entry, which beats the top of the config."""
    family_keys = FamilySettings.model_fields
    keys = [key for key in (*SimulationSettings.model_fields, *family_keys) if key != "families"]
    top, entries = read_config(config, "families", keys, family_keys)
    check_keys(overrides, keys, "option")
    layers = [layered(top, entry, overrides, rivals=DISTANCES) for entry in entries or [{}]]
    families = [validated(FamilySettings, divided(layer, family_keys)[0]) for layer in layers]
    _, general = divided(layers[0], family_keys)
    return validated(SimulationSettings, {**general, "families": families})
