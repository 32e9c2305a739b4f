"""Settings come in layers: the top of a config, then one of its entries, then the options."""

import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from gdcurve.errors import UsageError, unknown

Layer = Mapping[str, Any]
COMMANDS = {"datasets": "run", "families": "simulate"}  # by the name of a config's entries
PATH_KEYS = ("data", "test", "costs")


def read_config(
    path: Path | None, entries_key: str, top_keys: Collection[str], entry_keys: Collection[str]
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The top of a config, and its entries. An entry may be a name alone."""
    if path is None:
        return {}, []
    try:
        top = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read the config {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"The config {path} is not valid TOML: {error}.") from None
    entries = top.pop(entries_key, [])
    for key in COMMANDS.keys() & top.keys():
        raise UsageError(f"{path} lists {key}. Use it with `gdcurve {COMMANDS[key]} --config`.")
    if not isinstance(entries, list) or not all(isinstance(e, dict | str) for e in entries):
        raise UsageError(f"In {path}, `{entries_key}` must be a list of [[{entries_key}]] tables.")
    entries = [{"name": entry} if isinstance(entry, str) else entry for entry in entries]
    for layer in top, *entries:
        check_keys(layer, [*top_keys, entries_key] if layer is top else entry_keys, "config key")
        layer.update({key: path.parent / str(layer[key]) for key in PATH_KEYS if key in layer})
    return top, entries


def check_keys(layer: Layer, allowed: Collection[str], kind: str) -> None:
    for key in layer:
        if key not in allowed:
            raise unknown(kind, key, allowed, only_if_close=True)


def layered(*layers: Layer, rivals: Collection[str] = ()) -> dict[str, Any]:
    """Later layers win, and one that gives any of the keys `rivals` replaces them all."""
    merged: dict[str, Any] = {}
    for layer in layers:
        if any(key in layer for key in rivals):
            merged = {key: value for key, value in merged.items() if key not in rivals}
        merged |= layer
    return merged


def divided(layer: Layer, keys: Collection[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The part of `layer` that has those keys, and the rest."""
    chosen = {key: value for key, value in layer.items() if key in keys}
    return chosen, {key: value for key, value in layer.items() if key not in keys}
