"""The commands' flags. Each comes from a field of the settings, which also checks its value."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from gdcurve.settings.fields import Flag

PATH = click.Path(path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
Decorator = Callable[[Any], Any]

config = click.option("--config", type=PATH, metavar="FILE", help="A TOML file; flags override it.")
quiet = click.option("--quiet", is_flag=True, help="Print nothing but errors.")


def flags_of(record: type[BaseModel], *names: str) -> Decorator:
    """Add an option for each field of `record` that has a `Flag`, or for the named ones alone."""

    def decorate(command: Any) -> Any:
        for name in reversed(names or tuple(record.model_fields)):
            field = record.model_fields[name]
            for flag in (note for note in field.metadata if isinstance(note, Flag)):
                command = _option(name, field, flag)(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user typed."""
    return {key: value for key, value in options.items() if value is not None}


def _option(name: str, field: FieldInfo, flag: Flag) -> Decorator:
    spelling = name.replace("_", "-")
    if field.annotation is bool:  # the flag turns the default round
        spelling = f"--no-{spelling}" if field.default else f"--{spelling}"
        return click.option(
            spelling,
            name,
            is_flag=True,
            callback=lambda _context, _option, typed: not field.default if typed else None,
            help=flag.help,
        )
    return click.option(
        f"--{spelling}",
        metavar=flag.metavar,
        multiple=flag.repeatable,
        callback=_joined if flag.repeatable else None,
        help=flag.help,
    )


def _joined(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> Any:
    return ",".join(values) or None
