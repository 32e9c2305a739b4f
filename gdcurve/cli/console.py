"""Print results on standard output. All text is plain."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

import click

from gdcurve.errors import printable


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))


def print_paths(paths: Sequence[Path]) -> None:
    """A line for each folder; one line for many folders with the same files."""
    folders = {
        folder: ", ".join(path.name for path in files)
        for folder, files in groupby(sorted(paths, key=lambda p: (p.parent, p)), lambda p: p.parent)
    }
    for names, alike in groupby(folders, folders.get):
        same = list(alike)
        for folder in same if len(same) <= 3 else [same[0].parent / "<dataset>"]:
            print_lines([f"Wrote {folder}/: {names}"])
