"""Any table of UCI's, by its id: cached with its columns' roles, then read as a user's table."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from gdcurve.datasets.builtin.catalogue import SOURCES
from gdcurve.datasets.downloads import cache, clients
from gdcurve.datasets.downloads.content import MISSING, verified_uci_csv
from gdcurve.datasets.downloads.fetch import require_online
from gdcurve.errors import GdcurveError, UnavailableError, UsageError
from gdcurve.findings import Finding
from gdcurve.reading.dataset import Dataset
from gdcurve.reading.load import load_dataset
from gdcurve.reading.names import Names
from gdcurve.settings.run import TableOptions

RECORD_FORMAT = 2  # format 1 had no roles
_NO_FEATURE = {"ID": "an ID", "Target": "another target", "Other": "Other"}


@dataclass(frozen=True)
class UciTable:
    file: Path
    frame: pd.DataFrame
    target: str | None  # if UCI declares exactly one
    roles: dict[str, str] | None  # None in a cache of format 1


def load_uci(
    id: int,
    options: TableOptions,
    *,
    offline: bool = False,
    test: pd.DataFrame | None = None,
    keep_raw: bool = False,
) -> Dataset:
    """The UCI dataset with this id, as `load_dataset` reads it with `test` and `keep_raw`.

    Columns that UCI does not call features are left out, unless an option asks for them.
    """
    uci = fetch_uci(id, offline=offline)
    roles, target = uci.roles or {}, options.target or uci.target
    if target is None and (targets := [name for name in roles if roles[name] == "Target"]):
        raise UsageError(f"uci:{id} has the targets {', '.join(targets)}. Choose with --target.")
    unwanted = {
        shown: f"UCI marks it as {_NO_FEATURE[roles[name]]}"
        for name, shown in zip(uci.frame, Names(uci.frame.columns).shown, strict=True)
        if roles.get(name) in _NO_FEATURE
    }
    options = options.model_copy(update={"target": target})
    dataset = load_dataset(
        uci.frame, options, name=f"uci-{id}", test=test, unwanted=unwanted, keep_raw=keep_raw
    )
    if uci.roles is not None:
        return dataset
    unknown = (
        "The roles of its columns are unknown, so other targets may be among the features. "
        "Run once online to fetch them."
    )
    remarks = *dataset.source.remarks, Finding("table", unknown, warning=True)
    return replace(dataset, source=dataset.source._replace(remarks=remarks))


def fetch_uci(id: int, *, offline: bool = False) -> UciTable:
    """The UCI dataset with this id. It is downloaded unless the cache has it and its roles."""
    if (cached := _cached(id)) and cached.roles is not None:
        return cached
    try:
        _download(id, offline)
    except UnavailableError:
        if cached is None:
            raise
    # Read back even when fresh, so that the first run and later ones see the same values.
    if (stored := _cached(id)) is None:
        raise UnavailableError(f"{_file(id)} changed while it was being stored. Try again.")
    return stored


def _file(id: int) -> Path:
    return cache.path(f"uci-{id}.csv")


def _cached(id: int) -> UciTable | None:
    file = _file(id)
    with suppress(OSError, ValueError):
        match json.loads(file.with_suffix(".json").read_bytes()):
            case {"format": version, "target": target, "sha256": sha256} as record:
                if version in (1, RECORD_FORMAT) and cache.is_intact(file.name, sha256):
                    frame = pd.read_csv(file, low_memory=False)
                    return UciTable(file, frame, target, record.get("roles"))
    return None


def _download(id: int, offline: bool) -> None:
    for source in SOURCES.values():
        if source.damaged_uci == id:
            raise UsageError(
                f"UCI serves uci:{id} garbled. Use the built-in {source.name} instead."
            )
    try:
        frame, roles = _live_copy(id, offline)
    except clients.UnknownIdError as error:
        raise UnavailableError(
            f"There is no dataset {id}: {error}. The id is the number in a dataset's address, "
            "as in https://archive.ics.uci.edu/dataset/53/iris."
        ) from None
    except GdcurveError as error:
        final = isinstance(error, clients.DownloadError) and error.lasting
        raise UnavailableError(
            f"uci:{id} is not cached and could not be downloaded: {error}.\n"
            f"{'You can' if final else 'Try again online, or'} save it from "
            f"https://archive.ics.uci.edu/dataset/{id} and use `gdcurve run --data FILE`."
        ) from None

    content = frame.to_csv(index=False, lineterminator="\n").encode()
    targets = [name for name in roles if roles[name] == "Target"]
    record = {
        "format": RECORD_FORMAT,
        "target": targets[0] if len(targets) == 1 else None,
        "roles": roles,
        "sha256": cache.digest(content),
    }
    # The record goes last: until it is there, the table does not count as cached.
    cache.store(_file(id).name, content)
    cache.store(_file(id).with_suffix(".json").name, json.dumps(record, indent=2).encode())


def _live_copy(id: int, offline: bool) -> tuple[pd.DataFrame, dict[str, str]]:
    require_online(offline)
    frame, roles = clients.from_uci(id)
    for source in SOURCES.values():
        if source.uci == id:
            verified_uci_csv(frame, roles, source)
            frame = frame.replace(source.spellings).mask(frame == MISSING)
    return frame, roles
