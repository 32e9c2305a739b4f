"""The commands' flags. Each comes from a field of the settings, which also checks its value."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from gdcurve.settings.fields import Flag
from gdcurve.settings.run import RunOptions, TableOptions

PATH = click.Path(path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
Decorator = Callable[[Any], Any]

config = click.option("--config", type=PATH, metavar="FILE", help="A TOML file; flags override it.")
quiet = click.option("--quiet", is_flag=True, help="Print nothing but errors.")
# The headings of a command's help, each with its options. Any others are those of the experiment.
SECTIONS = {
    "The data": ("dataset", "data", "config", "model", "new"),
    "Your table": tuple(TableOptions.model_fields),
    "The experiment": (),
    "Questions": ("target_error", "target_score", "forecast"),
    "Output and running": (*RunOptions.model_fields, "quiet"),
}


class TableCommand(click.Command):
    """A command that takes a table. Its help has sections, and it knows a newcomer's slips."""

    allow_extra_args = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own, other = ("--models", "--model") if self.name == "run" else ("--model", "--models")
        if other in (word.partition("=")[0] for word in args):
            ctx.fail(f"`gdcurve {self.name}` takes {own}, and not {other}.")
        if extra := super().parse_args(ctx, args):
            ctx.fail(
                f"{extra[0]!r} follows no option. Give a file as --data FILE, a built-in dataset "
                "as --dataset NAME, and a list with commas and no spaces."
            )
        return extra

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        headings = {name: heading for heading, names in SECTIONS.items() for name in names}
        for heading in SECTIONS:
            records = [
                record
                for option in self.params
                if headings.get(str(option.name), "The experiment") == heading
                and (record := option.get_help_record(ctx))
            ]
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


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
