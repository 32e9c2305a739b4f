"""Settings written back as the command, or the Python call, that repeats their run."""

import shlex
from pathlib import Path
from typing import Any

from gdcurve.errors import encodable
from gdcurve.settings.fields import as_tuple
from gdcurve.settings.run import Settings


def repeating(settings: Settings) -> str:
    """A command, unless a value has no flag, as a DataFrame or a classifier has none."""
    given: dict[str, Any] = {"dataset": settings.name} if settings.data is None else {}
    for key in "data", *Settings.model_fields:
        value, default = getattr(settings, key), Settings.model_fields[key].default
        if key in ("name", "optional", "models_typed"):
            continue
        if value is not None and (default is None or value != default):
            given[key.removesuffix("_data")] = str(value) if isinstance(value, Path) else value
    if settings.models:
        given["models"] = tuple(map(_model, settings.models))
    if not all(map(_has_flag, given.values())):
        arguments = (f"{key}={_python(key, value)}" for key, value in given.items())
        return encodable(f"gdcurve.run({', '.join(arguments)})")
    words = ["gdcurve", "run"]
    for key, value in given.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [
                f"--{flag}",
                ",".join(map(str, value)) if type(value) is tuple else str(value),
            ]
    return encodable(shlex.join(words))


class _Code:
    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text


def _model(spec: Any) -> Any:
    if not isinstance(spec, tuple):
        return spec if isinstance(spec, str) else _Code(" ".join(repr(spec).split()))
    name, inner = spec[0], _model(spec[1])
    return f"{name}={inner}" if isinstance(inner, str) else (name, inner)


def _has_flag(value: Any) -> bool:
    if type(value) is tuple:  # an item with a comma would come back as two
        return all(type(item) is int or as_tuple(item) == (item,) == (str(item),) for item in value)
    return isinstance(value, str | int | float)


def _python(key: str, value: Any) -> str:
    if type(value) is tuple:
        return repr(list(value))
    return repr(value) if isinstance(value, str | int | float) else key
