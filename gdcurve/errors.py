"""Failures that a user can act on. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class GdcurveError(Exception):
    """The work could not be done. The command exits with status 1."""


class UsageError(GdcurveError, ValueError):
    """A setting is wrong. The command exits with status 2."""


class UnavailableError(GdcurveError):
    """A dataset is not on this machine and could not be downloaded."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> UsageError:
    """The error for a misspelt name, with the nearest valid one."""
    by_folded = {choice.casefold(): choice for choice in valid}
    message = f"Unknown {kind} {name!r}."
    for nearest in get_close_matches(name.casefold(), by_folded, n=1, cutoff=0):
        message += f" Did you mean {by_folded[nearest]!r}?"
    if 1 < len(by_folded) <= 20:
        message += f" Choose from: {', '.join(by_folded.values())}."
    return UsageError(message)


def printable(text: str) -> str:
    """`text` with its control characters spelt out, so that a name cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
