"""Failures that a user can act on. Each message names the cause and the remedy."""

from collections.abc import Collection
from difflib import get_close_matches

MISSPELT = 0.75  # difflib's likeness of two four-letter words that differ in one
ALIKE = 0.5  # a name that shares less with every choice gets no suggestion


class GdcurveError(Exception):
    """The work could not be done. The command exits with status 1."""


class UsageError(GdcurveError, ValueError):
    """A setting is wrong. The command exits with status 2."""


class UnavailableError(GdcurveError):
    """A dataset is not on this machine and could not be downloaded."""


class GdcurveWarning(UserWarning):
    """The curves may well be wrong, as when a column gives the label away."""


def unknown(
    kind: str, name: str, valid: Collection[str], *, only_if_close: bool = False
) -> UsageError:
    """The error for a misspelt name, with the nearest valid one.

    With `only_if_close`, a name that is like none is no misspelling, and is called unsupported.
    """
    by_folded = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(name.casefold(), by_folded, 1, MISSPELT if only_if_close else ALIKE)
    if only_if_close and not nearest:
        return UsageError(f"The {kind} {name!r} is unsupported. Choose from: {', '.join(valid)}.")
    message = f"Unknown {kind} {name!r}."
    if nearest:
        message += f" Did you mean {by_folded[nearest[0]]!r}?"
    if 1 < len(by_folded) <= 20:
        message += f" Choose from: {', '.join(by_folded.values())}."
    return UsageError(message)


def encodable(text: str) -> str:
    """`text` with the bytes spelt out that a file's name may hold and UTF-8 may not."""
    return text.encode(errors="backslashreplace").decode().replace("\\udc", "\\x")


def printable(text: str) -> str:
    """`text` with its control characters spelt out, so that a name cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in encodable(text))
