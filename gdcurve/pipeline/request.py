"""Turn a config file and the options that override it into each dataset's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gdcurve.datasets.builtin import catalogue
from gdcurve.datasets.builtin.catalogue import PANELS, Panel, uci_id
from gdcurve.errors import UsageError, encodable
from gdcurve.results.folder import safe_name
from gdcurve.settings.fields import validated
from gdcurve.settings.layers import Layer, check_keys, divided, layered, read_config
from gdcurve.settings.run import RunOptions, Settings, TableOptions

ENTRY_KEYS = [key for key in Settings.model_fields if key not in ("test_data", "models_typed")]
DEFAULT_KEYS = [key for key in ENTRY_KEYS if key not in ("name", "data")]
# Someone else's file may not make this machine contact a cluster.
CONFIG_RUN_KEYS = [key for key in RunOptions.model_fields if key != "scheduler"]
MOST_NAMES_IN_A_GROUP = 4


@dataclass(frozen=True)
class Request:
    datasets: Mapping[str, Settings]  # by the names that their results carry
    options: RunOptions
    group: str | None  # names the figure of all panels
    config: Path | None
    configured: list[str]  # the config's datasets, if others were named in their place

    @property
    def inputs(self) -> list[Path]:
        """The files that the run reads, and so must not replace."""
        given = [value for s in self.datasets.values() for value in (s.data, s.test, s.costs)]
        return [Path(path) for path in given if isinstance(path, str | Path)]


def build_request(
    entries: Sequence[Layer], config: Path | None, overrides: Layer, default_out: Path | None = None
) -> Request:
    """`entries` name the datasets, in place of the config's; `overrides` beat the whole config.

    Without `default_out`, nothing is written unless the overrides ask for it.
    """
    top, in_config = read_config(config, "datasets", [*DEFAULT_KEYS, *CONFIG_RUN_KEYS], ENTRY_KEYS)
    check_keys(overrides, [*DEFAULT_KEYS, "test_data", *RunOptions.model_fields], "option")
    configured = _expanded(in_config)
    by_name = {entry.get("name"): entry for entry in configured if "data" not in entry}
    named = [layered(by_name.get(e.get("name"), {}), e) for e in _expanded(entries)]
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
        _by_result_name(datasets),
        validated(RunOptions, options),
        group and encodable(group),
        config,
        [_result_name(entry) for entry in configured] if named else [],
    )


def panel_of(settings: Settings) -> Panel | None:
    """The paper's panel that the settings name, or None for any other table."""
    return PANELS.get(str(settings.name)) if settings.data is None else None


def expand(name: str) -> tuple[str, ...]:
    """The datasets that a name stands for."""
    return (name,) if uci_id(name) else catalogue.expand(name)


def _result_name(entry: Layer) -> str:
    name, data = entry.get("name"), entry.get("data")
    if data is None:
        return f"uci-{number}" if (number := uci_id(str(name))) else str(name)
    from gdcurve.reading.formats.files import default_name

    return encodable(name or default_name(data))


def _by_result_name(datasets: Sequence[Settings]) -> dict[str, Settings]:
    """Also refuses datasets that cannot run together, and options that none of them can use."""
    names = [_result_name(dict(settings)) for settings in datasets]
    folders = [safe_name(name).casefold() for name in names]
    for name, folder, settings in zip(names, folders, datasets, strict=True):
        if folders.count(folder) > 1:
            raise UsageError(f"Two datasets would share the folder {name!r}. Rename one.")
        if settings.complete_rows and not panel_of(settings):
            raise UsageError("--complete-rows is for the paper's panels; other gaps are filled.")
    if all(map(panel_of, datasets)):
        for key in *TableOptions.model_fields, "test_data":
            if any(key in settings.model_fields_set for settings in datasets):
                raise UsageError(f"`{key}` is for --data and uci:ID; the paper's panels are fixed.")
    return dict(zip(names, datasets, strict=True))


def _check_near(out: Path, config: Path) -> None:
    """Someone else's file may not choose just any folder."""
    homes = Path.cwd().resolve(), config.parent.resolve()
    if ".." in out.parts or not any(map(out.resolve().is_relative_to, homes)):
        raise UsageError(
            f"{config} would write to {out}, outside the current folder and its own. "
            "Choose the folder with --out."
        )


def _expanded(entries: Sequence[Layer]) -> list[Layer]:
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
