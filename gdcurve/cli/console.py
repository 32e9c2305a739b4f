"""Print results on standard output. All text is plain."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from gdcurve.errors import printable

MOST_FILES_NAMED = 3


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))


def print_paths(paths: Sequence[Path]) -> None:
    """Name a few files, or else the folder that holds them all."""
    if len(paths) > MOST_FILES_NAMED:
        print_lines([f"Wrote {os.path.commonpath([path.parent for path in paths]) or '.'}/"])
    elif paths:
        print_lines([f"Wrote {', '.join(map(str, sorted(paths)))}"])
