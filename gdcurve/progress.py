"""What a run says while it works. This says nothing; `TerminalProgress` overrides it."""


class Progress:
    def note(self, line: str) -> None:
        """A line of plain text for the user."""

    def compiling(self) -> None:
        """A kernel is about to be compiled."""

    def begin(self, name: str, total: float) -> None:
        """A stage starts, with `total` units of work."""

    def expect(self, seconds: float, remedy: str) -> None:
        """The stage should take about that long, and `remedy` would shorten it."""

    def rename(self, name: str) -> None:
        """The stage moves on to another of its parts."""

    def advance(self, work: float) -> None:
        """That many units are done."""

    def skip(self, work: float) -> None:
        """That many units were done by an earlier run, and say nothing of the pace."""


SILENT = Progress()
