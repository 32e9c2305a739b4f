"""The kinds of value that settings have, and how a record of settings is validated."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from gdcurve.errors import UsageError, unknown
from gdcurve.settings.syntax import split_outside_brackets

Validated = TypeVar("Validated", bound=BaseModel)


@dataclass(frozen=True)
class Flag:
    """In a field's annotation, this gives the command a flag of the same name."""

    help: str
    metavar: str | None = None
    repeatable: bool = False  # the flag may be given several times, and its lists are joined


def as_tuple(value: Any) -> Any:
    """A list may also be given as one item, or as text with commas."""
    if isinstance(value, str):
        items = split_outside_brackets(value, ",")
        return tuple(item.strip() for item in items if item.strip())
    return tuple(value) if isinstance(value, Iterable) and not hasattr(value, "fit") else (value,)


def _as_names(value: Any) -> tuple[str, ...]:
    return tuple(map(str, as_tuple(value)))


def _with_commas(value: Any) -> str:
    """Text stays as it is, since one column's name may hold a comma."""
    return value if isinstance(value, str) else ",".join(_as_names(value))


def as_models(value: Any) -> Any:
    """A model with a short name becomes a pair. It may be given as NAME=MODEL, or in a dict."""
    specs = []
    for spec in value.items() if isinstance(value, Mapping) else as_tuple(value):
        if isinstance(spec, str) and (named := re.fullmatch(r"([^:=]+?) *= *(.+)", spec)):
            spec = named.groups()
        if isinstance(spec, tuple) and not (len(spec) == 2 and spec[0] and type(spec[0]) is str):
            raise UsageError(f"Give a model a short name as (name, model), not as {spec!r}.")
        specs.append(spec)
    return tuple(specs)


Name = Annotated[str, BeforeValidator(str)]
Names = Annotated[tuple[str, ...], BeforeValidator(_as_names)]
NamesWithCommas = Annotated[str, BeforeValidator(_with_commas)]
Models = Annotated[tuple[Any, ...], BeforeValidator(as_models), Field(min_length=1)]


def validated(
    record: type[Validated], values: Mapping[str, Any], kind: str = "setting"
) -> Validated:
    """Build `record` from `values`, or raise a UsageError that says in a line what is wrong."""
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
