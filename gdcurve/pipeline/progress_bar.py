"""A run's notes and its bar, on standard error or in a notebook. All text is plain."""

import time
from collections.abc import Callable
from math import inf
from typing import Any, Self

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from gdcurve.errors import printable
from gdcurve.progress import Progress

REFRESHES = 4  # a second
LONG_WAIT = 300  # seconds; a longer stage is announced, with what would shorten it
SETTLED = 10  # seconds of work, after which the pace is trusted enough to announce that


class TerminalProgress(Progress):
    """A context manager. The bar shows only on a terminal or in a notebook."""

    def __init__(self, *, quiet: bool = False, clock: Callable[[], float] = time.monotonic) -> None:
        self._console, self._clock = Console(stderr=True, quiet=quiet), clock
        self._compiled = False
        self._output: Any = None  # the notebook's output that holds the bar
        self._shown_at = -inf
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TextColumn("{task.fields[left]}"),
            console=self._console,
            transient=True,
            refresh_per_second=REFRESHES,
            disable=quiet or not self._console.is_terminal,
        )

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        elif self._console.is_jupyter and not self._console.quiet:
            # Rich's own bar for notebooks needs ipywidgets, and a plain output does not.
            from IPython.display import display

            self._output = display({"text/plain": ""}, raw=True, display_id=True)
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        elif self._output:
            self._output.update({"text/plain": ""}, raw=True)

    def _show_in_notebook(self) -> None:
        if self._output and self._clock() - self._shown_at > 1 / REFRESHES:
            self._shown_at = self._clock()
            self._output.update(self._bar.make_tasks_table(self._bar.tasks))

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
        self._show_in_notebook()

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
        self._show_in_notebook()


def duration(seconds: float) -> str:
    for unit, length in ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"
