"""Settings written back as a command or a Python call: to repeat their run, or to predict."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gdcurve.errors import encodable
from gdcurve.settings.fields import as_tuple
from gdcurve.settings.run import Settings, TableOptions

# The settings that bear on one fit. The others are about the splits and the curves.
FIT_OPTIONS = (
    *(key for key in TableOptions.model_fields if key != "test"),
    *("complete_rows", "features", "bins", "ties", "metric", "costs", "seed"),
)


def repeating(settings: Settings) -> str:
    """A command, unless a value has no flag, as a DataFrame or a classifier has none."""
    keys = [key for key in Settings.model_fields if key not in ("name", "optional", "models_typed")]
    given = _source(settings) | _changed(settings, keys)
    if settings.models:
        given["models"] = tuple(map(_model, settings.models))
    if not all(map(_has_flag, given.values())):
        arguments = (f"{key}={_python(key, value)}" for key, value in given.items())
        return encodable(f"gdcurve.run({', '.join(arguments)})")
    return _command("run", given)


def predicting(settings: Settings, name: str) -> tuple[str, str]:
    """A sentence, and the line that predicts with the run's model of this name.

    The line is a command, or Python if the data, the costs or the model have no flag.
    """
    given = _source(settings) | fit_options(settings)
    model = model_text(settings, name)
    sentence = f"To fit {name} on all the training rows and predict for new ones"
    if model is None or not all(map(_has_flag, given.values())):
        line = f"result.classifier({name!r}).predict(new_rows)"
        return f"{sentence}, where `result` is what gdcurve.run returned:", encodable(line)
    line = _command("predict", given | {"model": model, "new": "new.csv"})
    return f"{sentence}, run this with your file as --new:", line


def fit_options(settings: Settings) -> dict[str, Any]:
    """The options under which one fit gets the run's features and decision rule."""
    options = _changed(settings, FIT_OPTIONS)
    if settings.test is not None or settings.test_data is not None:
        # Beside a test set no column is taken for groups or time, unless an option names it.
        return {"groups": "none", "time": "none"} | options
    return options


def model_text(settings: Settings, name: str) -> str | None:
    """The run's model of this name, as --models spells it. None if it was given as an object."""
    for spec in settings.models or (name,):
        short, model = spec if isinstance(spec, tuple) else (spec, spec)
        if isinstance(model, str) and short == name:
            return model
    return None


def quoted(word: str) -> str:
    """The word as one argument of a command. Double quotes serve in cmd.exe as well as in sh."""
    if re.fullmatch(r"[\w@+=:,./-]+", word):
        return word
    if os.name != "nt" and re.search(r"""[$`"!]|\\\\|\\$""", word):  # sh would act on these
        return shlex.quote(word)
    # Windows reads backslashes as escapes only before a quote.
    return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) + '"'


def _source(settings: Settings) -> dict[str, Any]:
    return {"dataset": settings.name} if settings.data is None else _changed(settings, ["data"])


def _changed(settings: Settings, keys: Iterable[str]) -> dict[str, Any]:
    """Those of the settings that are not at their defaults, by the names of their options."""
    changed = {}
    for key in keys:
        value, default = getattr(settings, key), Settings.model_fields[key].default
        if value is not None and (default is None or value != default):
            changed[key.removesuffix("_data")] = str(value) if isinstance(value, Path) else value
    return changed


def _command(name: str, given: dict[str, Any]) -> str:
    words = ["gdcurve", name]
    for key, value in given.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [
                f"--{flag}",
                ",".join(map(str, value)) if type(value) is tuple else str(value),
            ]
    return encodable(" ".join(map(quoted, words)))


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
