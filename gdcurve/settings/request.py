"""Turn a config file and the options that override it into each dataset's settings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gdcurve.errors import UsageError, encodable
from gdcurve.settings.layers import Layer, check_keys, divided, layered, read_config
from gdcurve.settings.run import RunOptions, Settings, validated

ENTRY_KEYS = [key for key in Settings.model_fields if key not in ("test_data", "models_typed")]
DEFAULT_KEYS = [key for key in ENTRY_KEYS if key not in ("name", "data")]
# Someone else's file may not make this machine contact a cluster.
CONFIG_RUN_KEYS = [key for key in RunOptions.model_fields if key != "scheduler"]
MOST_NAMES_IN_A_GROUP = 4


@dataclass(frozen=True)
class Request:
    datasets: tuple[Settings, ...]
    options: RunOptions
    group: str | None  # names the figure of all panels
    config: Path | None
    configured: Sequence[Layer]  # the config's entries, where others were named in their place


def build_request(
    entries: Sequence[Layer],
    config: Path | None,
    overrides: Layer,
    *,
    expand: Callable[[str], Iterable[str]],
    default_out: Path | None = None,
) -> Request:
    """`entries` name the datasets, in place of the config's; `overrides` beat the whole config.

    `expand` gives the datasets that a name stands for. Without `default_out`, nothing is written
    unless the overrides ask for it.
    """
    top, listed = read_config(config, "datasets", [*DEFAULT_KEYS, *CONFIG_RUN_KEYS], ENTRY_KEYS)
    check_keys(overrides, [*DEFAULT_KEYS, "test_data", *RunOptions.model_fields], "option")
    configured = _expanded(listed, expand)
    by_name = {entry.get("name"): entry for entry in configured if "data" not in entry}
    named = [layered(by_name.get(e.get("name"), {}), e) for e in _expanded(entries, expand)]
    if not (named or configured):
        raise UsageError("Nothing to run. Give --dataset NAME, --data FILE or --config FILE.")

    if default_out is None or "out" in overrides:
        top.pop("out", None)
    elif config and "out" in top:
        _check_near(Path(str(top["out"])), config)
    options, _ = divided(layered({"out": default_out}, top, overrides), RunOptions.model_fields)
    typed = {"models_typed": config is None or "models" in overrides}
    datasets = tuple(
        validated(Settings, divided(layered(top, entry, overrides, typed), options)[1])
        for entry in named or configured
    )
    group = config.stem if config else _group_name(entries) if len(datasets) > 1 else None
    return Request(
        datasets,
        validated(RunOptions, options),
        group and encodable(group),
        config,
        configured if named else (),
    )


def _check_near(out: Path, config: Path) -> None:
    """Someone else's file may not choose just any folder."""
    homes = Path.cwd().resolve(), config.parent.resolve()
    if ".." in out.parts or not any(map(out.resolve().is_relative_to, homes)):
        raise UsageError(
            f"{config} would write to {out}, outside the current folder and its own. "
            "Choose the folder with --out."
        )


def _expanded(entries: Sequence[Layer], expand: Callable[[str], Iterable[str]]) -> list[Layer]:
    """One entry for each panel of a group, with a panel that is named twice kept once."""
    result: list[Layer] = []
    for entry in entries:
        if "data" in entry or not entry.get("name"):
            result.append(entry)
            continue
        for name in expand(str(entry["name"])):
            if not any("data" not in e and e == {**entry, "name": name} for e in result):
                result.append({**entry, "name": name})
    return result


def _group_name(entries: Sequence[Layer]) -> str:
    names = [str(entry.get("name") or Path(str(entry["data"])).stem).lower() for entry in entries]
    if len(names) > MOST_NAMES_IN_A_GROUP:
        return f"{names[0]}+{len(names) - 1}-more"
    return "+".join(names)
