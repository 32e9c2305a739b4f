"""Options that several commands share. Values are checked in `settings`, as a config's are."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

OWN_PROCESS = "own process"  # the context's object, where no other program has called the command
PATH = click.Path(path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

config = click.option("--config", type=PATH, metavar="FILE", help="A TOML file; flags override it.")
models = click.option(
    "--models", metavar="LIST", help="[SHORT=]NAME[:key=value…],…; see `gdcurve models`."
)
repeats = click.option(
    "--repeats", type=int, help="Random splits at each size.  [default: 1000, fewer where slow]"
)
seed = click.option("--seed", type=int, help="[default: 0]")
jobs = click.option("--jobs", type=int, help="Workers.  [default: all cores]")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
out = click.option(
    "--out", type=PATH, metavar="DIR", help="[default: results, or results/<config's name>]"
)
quiet = click.option("--quiet", is_flag=True, help="Print nothing but errors.")
overlay = click.option(
    "--overlay", is_flag=True, default=None, help="Add the published points to the paper's panels."
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user typed."""
    return {key: value for key, value in options.items() if value is not None and value != ()}


def list_option(name: str, help: str) -> Callable[[Any], Any]:
    """Names with commas between, which may also be given in several goes."""

    def join(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> Any:
        return ",".join(values) or None

    return click.option(name, multiple=True, callback=join, metavar="A,B", help=help)
