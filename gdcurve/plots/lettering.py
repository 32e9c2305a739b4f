"""Text on a figure: its size, its width, and a font that has its characters."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath, text_to_path

Kept = TypeVar("Kept")
SMALL = 0.9  # of matplotlib's font size: legends and notes
UNKNOWN = "\N{REPLACEMENT CHARACTER}"


def em() -> float:
    """Matplotlib's font size, in inches."""
    return FontProperties().get_size_in_points() / 72


def lettered(text: str, scale: float = SMALL, *, within: float | None = None) -> dict[str, Any]:
    """The properties that show `text` as it is, shortened to `within` inches.

    $x$ stays text. What no installed font can draw becomes U+FFFD, where matplotlib would warn.
    """
    text = re.sub(r"\s", " ", text)
    font = FontProperties(size=em() * 72 * scale)
    missing = _lacking(font_manager.findfont(font), text)
    if wanted := frozenset(filter(str.isprintable, missing)):
        font.set_file(_font_with(wanted))
        missing = _lacking(font_manager.findfont(font), text)
    text = "".join(UNKNOWN if c in missing or not c.isprintable() else c for c in text)
    if _lacking(font_manager.findfont(font), UNKNOWN):
        text = text.replace(UNKNOWN, "?")
    properties = {"text": text, "fontproperties": font, "parse_math": False, "usetex": False}
    kept = len(text)
    while within and kept > 2 and (excess := width(properties) / within) > 1:
        kept = max(2, min(kept - 1, int(kept / excess)))
        properties["text"] = shortened(text, kept)
    return properties


def shortened(text: str, kept: int) -> str:
    """The middle goes, since models' names often differ only in their last option."""
    return text if len(text) <= kept else f"{text[: kept - kept // 2]}…{text[-(kept // 2) :]}"


def width(properties: dict[str, Any]) -> float:
    """Of a result of `lettered`, in inches."""
    return extent(properties["text"], properties["fontproperties"])[0] / 72


def _kept(function: Callable[[str, FontProperties], Kept]) -> Callable[[str, FontProperties], Kept]:
    """The same words recur on every figure. Settings decide which file a font's family means."""
    keeping = lru_cache(1000)(lambda text, font, _file: function(text, font))
    return lambda text, font: keeping(text, font.copy(), font_manager.findfont(font))


@_kept
def extent(text: str, font: FontProperties) -> tuple[float, float, float]:
    """The width, height and descent, in points."""
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)


@_kept
def outline(text: str, font: FontProperties) -> TextPath:
    """The shapes of the letters, in points."""
    return TextPath((0, 0), text.replace("$", r"\$"), prop=font)


def _lacking(path: str, characters: Iterable[str]) -> set[str]:
    font = font_manager.get_font(path)
    return {character for character in set(characters) if not font.get_char_index(ord(character))}


@cache
def _font_with(characters: frozenset[str]) -> str:
    """The font that lacks the fewest of them, and is the plainest of those.

    The system is asked, since matplotlib's list misses a font installed after its first use.
    """
    ranked = []
    own = font_manager.findfont(FontProperties(family=["DejaVu Sans"]))
    for path in own, *font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError):  # FreeType cannot scale every font
            font = font_manager.get_font(path)
            if font.scalable and "lastresort" not in Path(path).stem.lower():  # boxes only
                styled = font.style_name not in ("Regular", "Book")
                lacking = len(_lacking(path, {*characters, "a", "0", "…"}))
                ranked.append((lacking, styled, path != own, "Sans" not in font.family_name, path))
    return min(ranked)[-1]
