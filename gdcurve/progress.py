"""What a run says while it works. The library says nothing; the command overrides this."""


class Progress:
    def note(self, line: str) -> None:
        """A line of plain text for the user."""

    def compiling(self) -> None:
        """A kernel is about to be compiled."""

    def begin(self, name: str, total: float) -> None:
        """A stage starts, with `total` units of work."""

    def advance(self, work: float) -> None:
        """That many units are done."""


SILENT = Progress()
