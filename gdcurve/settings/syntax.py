"""The text of a model: `NAME[:key=value[:key=value…]]`."""

import ast
import warnings
from typing import Any

from gdcurve.errors import UsageError

WORDS = {"true": True, "false": False, "none": None}


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    name, *pairs = (part.strip() for part in _split_at_colons(spec))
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
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return float(text) if text in ("inf", "-inf") else text


def _split_at_colons(spec: str) -> list[str]:
    parts, depth = [""], 0
    for character in spec:
        depth += (character in "([{") - (character in ")]}")
        if character == ":" and not depth:
            parts.append("")
        else:
            parts[-1] += character
    if depth:
        raise UsageError(f"The brackets in the model {spec!r} do not pair up.")
    return parts
