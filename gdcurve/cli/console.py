"""The terminal: results on standard output, progress on standard error. All text is plain."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import click
from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gdcurve.errors import printable
from gdcurve.progress import Progress


class TerminalProgress(Progress):
    """A context manager. The bar shows only on a terminal."""

    def __init__(self, *, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet)
        self._compiled = False
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            disable=quiet or not self._console.is_terminal,
        )

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def note(self, line: str) -> None:
        self._console.print(Text(printable(line)), soft_wrap=True)

    def compiling(self) -> None:
        if not self._compiled:
            self._compiled = True
            self.note("Compiling the numerical code. This happens once, and takes about 15 s.")

    def begin(self, name: str, total: float) -> None:
        for task in self._bar.task_ids:
            self._bar.remove_task(task)
        self._task = self._bar.add_task(printable(name), total=total)

    def advance(self, work: float) -> None:
        self._bar.advance(self._task, work)


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], *, left: int = 1) -> None:
    """The first `left` columns are text, and the others numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        justify: Any = "left" if index < left else "right"
        table.add_column(Text(printable(name)), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    Console(width=None if console.is_terminal else 200).print(table)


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
