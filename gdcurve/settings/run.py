"""One typed, validated record of what to run. Flags, TOML and Python all build it."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from gdcurve.errors import UsageError, unknown
from gdcurve.settings.syntax import split_outside_brackets

FeatureMode = Literal["rescale", "standardize", "discretize", "none"]
MetricName = Literal["error", "balanced-error", "log-loss", "auc"]
Validated = TypeVar("Validated", bound=BaseModel)
MAX_REPEATS = 1_000_000


def listed(value: Any) -> Any:
    """A list may also be one item, or text with commas."""
    if isinstance(value, str):
        items = split_outside_brackets(value, ",")
        return tuple(item.strip() for item in items if item.strip())
    return tuple(value) if isinstance(value, Iterable) and not hasattr(value, "fit") else (value,)


def _named(value: Any) -> Any:
    return tuple(map(str, listed(value)))


def _joined(value: Any) -> str:
    """Text stays whole, since one column's name may hold a comma."""
    return value if isinstance(value, str) else ",".join(_named(value))


def _sizes(value: Any) -> Any:
    if isinstance(value, str) and value.isalpha():
        if value.lower() not in ("auto", "paper"):
            raise unknown("grid of sizes", value, ("auto", "paper"))
        return value.lower()
    return listed(value)


def _models(value: Any) -> Any:
    """A model with a short name becomes a pair. It may be given as NAME=MODEL, or in a dict."""
    specs = tuple(value.items()) if isinstance(value, Mapping) else listed(value)
    named = [isinstance(spec, str) and re.fullmatch(r"([^:=]+?) *= *(.+)", spec) for spec in specs]
    specs = tuple(
        match.groups() if match else spec for match, spec in zip(named, specs, strict=True)
    )
    for spec in specs:
        if isinstance(spec, tuple) and not (len(spec) == 2 and spec[0] and type(spec[0]) is str):
            raise UsageError(f"Give a model a short name as (name, model), not as {spec!r}.")
    return specs


Models = Annotated[tuple[Any, ...], BeforeValidator(_models), Field(min_length=1)]
Names = Annotated[tuple[str, ...], BeforeValidator(_named)]
Name = Annotated[str, BeforeValidator(str)]
Joined = Annotated[str, BeforeValidator(_joined)]


class TableOptions(BaseModel):
    """How to read a user's table."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    target: Name | None = None
    classes: Names | None = None
    positive: Name | None = None
    threshold: float | Literal["median"] | None = None
    drop: Names = ()
    columns: Names | None = None
    categorical: Names = ()
    header: bool = True
    test: Path | None = None
    groups: Joined | None = None  # columns, or "none"; by default they are looked for
    time: Name | None = None  # a column, "file-order" or "none"; likewise
    text: Names = ()
    sheet: Name | None = None
    encoding: str | None = None
    letter_case: Literal["keep", "ignore"] | None = None  # by default each column is judged


class Settings(TableOptions):
    """One dataset's experiment. None stands for the default of that kind of dataset."""

    name: str | None = None  # a built-in dataset or uci:ID; beside `data`, the results' name
    data: Any = None  # a path or a DataFrame
    test_data: Any = None  # a DataFrame in place of the file `test`
    optional: bool = False
    complete_rows: bool = False
    models: Models | None = None
    models_typed: bool = True  # false if they come from a file, which may not import code
    sizes: Annotated[tuple[int, ...] | Literal["auto", "paper"], BeforeValidator(_sizes)] = "auto"
    repeats: int | None = Field(None, ge=1, le=MAX_REPEATS)
    seed: int = Field(0, ge=0)
    features: FeatureMode | None = None
    bins: int = Field(5, ge=2, le=256)
    ties: Literal["fair", "positive"] = "fair"
    metric: MetricName = "error"
    costs: Any = None  # a path or a DataFrame
    tolerance: float | None = Field(None, gt=0)  # by default, the analysis chooses
    target_error: float | None = Field(None, ge=0)
    forecast: int | None = Field(None, ge=2, le=10**15)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.name is None and self.data is None:
            raise UsageError("Each entry of [[datasets]] needs a `name` or a `data` file.")
        if self.costs is not None and self.metric != "error":
            raise UsageError(
                f"With --costs the curve is the mean cost; drop --metric {self.metric}."
            )
        return self


class RunOptions(BaseModel):
    """Where and how a run is carried out. None of it changes a number."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    out: Path | None = None
    jobs: int | None = Field(None, ge=1, le=4096)
    scheduler: str | None = None
    offline: bool = False
    overlay: bool = False
    title: str | None = None


def validated(
    record: type[Validated], values: Mapping[str, Any], kind: str = "setting"
) -> Validated:
    """Build `record`, or say in a line what is wrong with `values`."""
    for key in values:
        if key not in record.model_fields:
            raise unknown(kind, key, record.model_fields)
    try:
        return record.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"][:1] == ("threshold",):
            problem["msg"] = "Input should be a number or 'median'"
    if isinstance(cause := problem.get("ctx", {}).get("error"), UsageError):
        raise cause
    where = f" for {problem['loc'][0]}" if problem["loc"] else ""
    raise UsageError(f"Bad value {problem['input']!r}{where}: {problem['msg']}.")
