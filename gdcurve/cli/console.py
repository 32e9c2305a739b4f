"""The terminal: results on standard output, progress on standard error. All text is plain."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Self

import click
from rich import progress as bars
from rich.console import Console
from rich.text import Text

from gdcurve.errors import printable
from gdcurve.progress import Progress

LONG_WAIT = 300  # seconds; a longer stage is announced, with what would shorten it
SETTLED = 10  # seconds of work, after which the pace is trusted enough to announce that


class TerminalProgress(Progress):
    """A context manager. The bar shows only on a terminal."""

    def __init__(self, *, quiet: bool = False, clock: Callable[[], float] = time.monotonic) -> None:
        self._console, self._clock = Console(stderr=True, quiet=quiet), clock
        self._compiled = False
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TextColumn("{task.fields[left]}"),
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
        self._origin: tuple[float, float] | None = None  # the time and the work left, when last set
        if not self._compiled:
            self._compiled = True
            self.note("Compiling the numerical code. This happens once, and takes up to 20 s.")

    def begin(self, name: str, total: float) -> None:
        for task in self._bar.task_ids:
            self._bar.remove_task(task)
        self._task = self._bar.add_task(printable(name), total=total, left="")
        self._work_left, self._remedy, self._origin = total, "", None

    def expect(self, seconds: float, remedy: str) -> None:
        self._remedy = remedy
        self._announce(seconds)

    def _announce(self, seconds: float) -> None:
        if self._remedy and seconds > LONG_WAIT:
            self.note(f"This will take about {duration(seconds)}. To shorten it, {self._remedy}.")
            self._remedy = ""

    def rename(self, name: str) -> None:
        self._bar.update(self._task, description=printable(name))

    def skip(self, work: float) -> None:
        self._origin = None
        self.advance(work)
        self._origin = None

    def advance(self, work: float) -> None:
        """The pace is measured from the first step, so that starting and compiling do not count."""
        self._work_left -= work
        self._bar.advance(self._task, work)
        started, work_then = self._origin = self._origin or (self._clock(), self._work_left)
        if work_then > self._work_left:
            spent = self._clock() - started
            seconds = spent * self._work_left / (work_then - self._work_left)
            self._bar.update(self._task, left=f"about {duration(seconds)} left")
            if spent > SETTLED:
                self._announce(spent + seconds)


def duration(seconds: float) -> str:
    for unit, length in ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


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
