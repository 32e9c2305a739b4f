"""The text of a list, and of a model: `NAME[:key=value[:key=value…]]`."""

import ast
from itertools import pairwise
from typing import Any

from gdcurve.errors import UsageError

WORDS = {"true": True, "false": False, "none": None}


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    if sum(map(spec.count, "([{")) != sum(map(spec.count, ")]}")):
        raise UsageError(f"The brackets in the model {spec!r} do not pair up.")
    name, *pairs = (part.strip() for part in split_outside_brackets(spec, ":"))
    options: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals and value):
            raise UsageError(f"In the model {spec!r}, write the option {pair!r} as key=value.")
        if key in options:
            raise UsageError(f"The model {spec!r} has the option {key!r} twice.")
        options[key] = value
    return name, options


def literal(text: str) -> Any:
    """A Python literal's value. Any other text stays text, and is never run."""
    if text.lower() in WORDS:
        return WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return float(text) if text in ("inf", "-inf") else text


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """A bracket that is never closed, as a column's name may have, is plain text."""
    opened: list[list[int]] = [[]]  # the separators within each open bracket
    for place, character in enumerate(text):
        if character in "([{":
            opened.append([])
        elif character in ")]}" and len(opened) > 1:
            opened.pop()
        elif character == separator:
            opened[-1].append(place)
    cuts = [-1, *(place for places in opened for place in places), len(text)]
    return [text[start + 1 : end] for start, end in pairwise(cuts)]
