"""Turn a config file and the options that override it into each dataset's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gdcurve.datasets.builtin.catalogue import expand, uci_id
from gdcurve.errors import UsageError, unknown
from gdcurve.settings.run import RunOptions, Settings, TableOptions, read_toml, validated

ENTRY_KEYS = [key for key in Settings.model_fields if key not in ("test_data", "models_typed")]
DEFAULT_KEYS = [key for key in ENTRY_KEYS if key not in ("name", "data")]
# Someone else's file may not make this machine contact a cluster.
CONFIG_RUN_KEYS = [key for key in RunOptions.model_fields if key != "scheduler"]
PATH_KEYS = ("data", "test", "costs")


@dataclass(frozen=True)
class Request:
    datasets: tuple[Settings, ...]
    options: RunOptions
    group: str | None  # names the figure of all panels
    from_config: bool


def build_request(
    entries: Sequence[Mapping[str, Any]],
    config: Path | None,
    overrides: Mapping[str, Any],
    *,
    default_out: Path | None = None,
) -> Request:
    """`entries` name the datasets, in place of the config's; `overrides` beat the whole config.

    Without `default_out`, nothing is written unless the overrides ask for it.
    """
    defaults, configured = _read_config(config) if config else ({}, [])
    for key in overrides:
        if key not in (known := [*DEFAULT_KEYS, "test_data", *RunOptions.model_fields]):
            raise unknown("option", key, known)
    if "models" in overrides:
        overrides = {**overrides, "models_typed": True}
    by_name = {entry.get("name"): entry for entry in _expanded(configured) if "data" not in entry}
    chosen = [{**by_name.get(entry.get("name"), {}), **entry} for entry in _expanded(entries)]
    chosen = chosen or [dict(entry) for entry in _expanded(configured)]
    if not chosen:
        raise UsageError("Nothing to run. Give --dataset NAME, --data FILE or --config FILE.")

    merged = [{**defaults, **entry, **overrides} for entry in chosen]
    options = {key: value for key, value in merged[0].items() if key in RunOptions.model_fields}
    datasets = tuple(
        validated(Settings, {key: value for key, value in values.items() if key not in options})
        for values in merged
    )
    for key in (*TableOptions.model_fields, "test_data"):
        if all(s.is_panel for s in datasets) and any(key in s.model_fields_set for s in datasets):
            raise UsageError(f"`{key}` is for --data and uci:ID; the paper's panels are fixed.")
    options = (
        {"out": default_out, **options} if default_out else {**options, "out": overrides.get("out")}
    )
    group = config.stem if config else _group_name(entries) if len(datasets) > 1 else None
    return Request(datasets, validated(RunOptions, options), group, config is not None)


def _read_config(path: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    defaults = read_toml(path)
    entries = defaults.pop("datasets", [])
    if not isinstance(entries, list) or not all(isinstance(e, dict | str) for e in entries):
        raise UsageError(f"In {path}, `datasets` must be a list of [[datasets]] tables or names.")
    entries = [{"name": entry} if isinstance(entry, str) else entry for entry in entries]
    sections = [(defaults, [*DEFAULT_KEYS, *CONFIG_RUN_KEYS, "datasets"])]
    for section, allowed in sections + [(entry, ENTRY_KEYS) for entry in entries]:
        for key, value in section.items():
            if key not in allowed:
                raise unknown("config key", key, allowed)
            if key in PATH_KEYS:
                section[key] = path.parent / str(value)
    return {**defaults, "models_typed": False}, entries


def _expanded(entries: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """One entry for each panel of a group, with a panel that is named twice kept once."""
    result: list[Mapping[str, Any]] = []
    for entry in entries:
        name = str(entry.get("name", ""))
        if "data" in entry or not name or uci_id(name) is not None:
            result.append(entry)
            continue
        for panel in expand(name):
            if not any(
                "data" not in other and other == {**entry, "name": panel} for other in result
            ):
                result.append({**entry, "name": panel})
    return result


def _group_name(entries: Sequence[Mapping[str, Any]]) -> str:
    names = [str(entry.get("name") or Path(str(entry["data"])).stem).lower() for entry in entries]
    return "+".join(names) if len(names) <= 4 else f"{names[0]}+{len(names) - 1}-more"
