"""Show users' text on a figure as it is, in a font that has its characters."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

# Sizes of text, as shares of matplotlib's font size.
SMALL = 0.9  # legends and annotations
SMALLER = 0.8  # captions, and the notes in a panel's corner
UNKNOWN = "\N{REPLACEMENT CHARACTER}"


def em() -> float:
    """Return matplotlib's font size in inches."""
    return FontProperties().get_size_in_points() / 72


def literal(text: str, scale: float = SMALL, *, max_width: float | None = None) -> dict[str, Any]:
    """Return the properties of a matplotlib `Text` that shows `text` as it is, on one line.

    `scale` multiplies the font size, and a text wider than `max_width` inches is shortened. $x$ is
    not read as mathematics. A character that no installed font has becomes U+FFFD, where
    matplotlib would warn.
    """
    text = re.sub(r"\s", " ", text)
    font = FontProperties(size=em() * 72 * scale)
    missing = _missing_characters(font_manager.findfont(font), text)
    if wanted := frozenset(filter(str.isprintable, missing)):
        font.set_file(_best_font_for(wanted))
        missing = _missing_characters(font_manager.findfont(font), text)
    text = "".join(UNKNOWN if c in missing or not c.isprintable() else c for c in text)
    if _missing_characters(font_manager.findfont(font), UNKNOWN):
        text = text.replace(UNKNOWN, "?")
    properties = {"text": text, "fontproperties": font, "parse_math": False, "usetex": False}
    length = len(text)
    while max_width and length > 2 and (overflow := text_width(properties) / max_width) > 1:
        length = max(2, min(length - 1, int(length / overflow)))
        properties["text"] = shortened(text, length)
    return properties


def shortened(text: str, length: int) -> str:
    """Keep `length` characters and cut the middle, as names often differ only at their ends."""
    if len(text) <= length:
        return text
    return f"{text[: length - length // 2]}…{text[-(length // 2) :]}"


def text_width(properties: dict[str, Any]) -> float:
    """Return the width in inches of a text with the properties that `literal` gave."""
    text, font = properties["text"], properties["fontproperties"]
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def _missing_characters(path: str, characters: Iterable[str]) -> set[str]:
    font = font_manager.get_font(path)
    return {character for character in set(characters) if not font.get_char_index(ord(character))}


@cache
def _best_font_for(characters: frozenset[str]) -> str:
    """Return the path of the font that lacks the fewest of `characters`, preferring a plain one.

    The system is asked, since matplotlib's list misses a font installed after its first use.
    """
    ranked = []
    bundled = font_manager.findfont(FontProperties(family=["DejaVu Sans"]))
    for path in bundled, *font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError):  # FreeType cannot open every font.
            font = font_manager.get_font(path)
            # The Last Resort font claims every character, but draws only boxes.
            if font.scalable and "lastresort" not in Path(path).stem.lower():
                styled = font.style_name not in ("Regular", "Book")
                lacking = len(_missing_characters(path, {*characters, "a", "0", "…"}))
                serif = "Sans" not in font.family_name
                ranked.append((lacking, styled, path != bundled, serif, path))
    return min(ranked)[-1]
