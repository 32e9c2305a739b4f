"""Decides where a table comes from: its snapshot, the cache, a server or a user's copy."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from gdcurve.datasets.builtin.catalogue import SOURCES, Origin
from gdcurve.datasets.downloads import cache, clients
from gdcurve.datasets.downloads.content import MISSING, MismatchError, verified_csv
from gdcurve.errors import GdcurveError, UnavailableError, UsageError

UCI_RECORD_FORMAT = 1


def is_offline(flag: bool) -> bool:
    return flag or os.environ.get("GDCURVE_OFFLINE", "") not in ("", "0")


def local_file(source: Origin) -> Path | None:
    """The snapshot, or the cached table if it is intact."""
    if source.snapshot:
        return source.snapshot
    name = _cache_name(source)
    return cache.path(name) if cache.holds(name, source.sha256) else None


def source_file(source: Origin, *, offline: bool = False) -> Path:
    """The CSV file of a built-in table, downloaded only if this machine has none."""
    if path := local_file(source):
        return path
    try:
        content = _live_csv(source, offline)
    except GdcurveError as error:
        raise UnavailableError(
            f"{source.name} does not ship with gdcurve and could not be downloaded: {error}.\n"
            f"Run `gdcurve fetch {source.name}` when online, or save the table from "
            f"https://www.openml.org/d/{source.openml} and run "
            f"`gdcurve fetch {source.name} --from FILE`."
        ) from None
    return cache.store(_cache_name(source), content)


def check_live_copy(source: Origin) -> None:
    """Raise unless the table that UCI or OpenML serves today has the snapshot's content."""
    try:
        _live_csv(source, offline=False)
    except GdcurveError as error:
        raise GdcurveError(
            f"Could not confirm {source.name} against {source.live_copy}: {error}. "
            "Runs use the snapshot and are not affected."
        ) from None


def import_copy(source: Origin, file: Path) -> Path:
    """Check a user's copy, cache it if the table has no snapshot, and say which file runs read."""
    from gdcurve.datasets.user.files import read_frame

    try:
        content = verified_csv(read_frame(file), source)
    except MismatchError as error:
        raise GdcurveError(
            f"{str(file)!r} is not the {source.name} table: {error}. Nothing was stored.\n"
            "Give the whole table with its header, or run on this one with `gdcurve run --data`."
        ) from None
    return source.snapshot or cache.store(_cache_name(source), content)


def fetch_uci(id: int, *, offline: bool = False) -> tuple[pd.DataFrame, str | None]:
    """A UCI table without its ID columns, and its target if it declares exactly one."""
    record = _uci_record(id) or _download_uci(id, offline)
    # Read back even when fresh, so that the first run and later ones see the same values.
    frame = pd.read_csv(uci_file(id), low_memory=False)
    return frame, record["target"]


def uci_file(id: int) -> Path:
    return cache.path(f"uci-{id}.csv")


def _cache_name(source: Origin) -> str:
    return f"{source.name}.csv"


def _require_online(offline: bool) -> None:
    if is_offline(offline):
        raise GdcurveError("offline mode is on (--offline or GDCURVE_OFFLINE)")


def _live_csv(source: Origin, offline: bool) -> bytes:
    _require_online(offline)
    if source.openml:
        return verified_csv(clients.from_openml(source.openml), source)
    if source.uci:
        return verified_csv(clients.from_uci(source.uci)[0], source)
    raise GdcurveError("it has no usable live copy")


def _uci_record(id: int) -> dict[str, Any] | None:
    """What the cache knows of a table, if it holds it intact."""
    table = uci_file(id)
    with suppress(OSError, ValueError):
        match json.loads(table.with_suffix(".json").read_bytes()):
            case {"format": version, "target": _, "sha256": sha256} as record:
                if version == UCI_RECORD_FORMAT and cache.holds(table.name, sha256):
                    return record
    return None


def _download_uci(id: int, offline: bool) -> dict[str, Any]:
    for source in SOURCES.values():
        if source.damaged_uci == id:
            raise UsageError(
                f"UCI serves uci:{id} garbled. Use the built-in {source.name} instead."
            )
    try:
        frame, target = _live_uci(id, offline)
    except GdcurveError as error:
        raise UnavailableError(
            f"uci:{id} is not cached and could not be downloaded: {error}.\n"
            f"Try again online, or save it from https://archive.ics.uci.edu/dataset/{id} "
            "and use `gdcurve run --data FILE`."
        ) from None

    table = uci_file(id)
    content = frame.to_csv(index=False, lineterminator="\n").encode()
    record = {"format": UCI_RECORD_FORMAT, "target": target, "sha256": cache.digest(content)}
    # The record goes last: until it is there, the table does not count as cached.
    cache.store(table.name, content)
    cache.store(table.with_suffix(".json").name, json.dumps(record, indent=2).encode())
    return record


def _live_uci(id: int, offline: bool) -> tuple[pd.DataFrame, str | None]:
    _require_online(offline)
    frame, target = clients.from_uci(id)
    for source in SOURCES.values():
        if source.uci == id:
            verified_csv(frame, source)
            frame = frame.replace(source.spellings).mask(frame == MISSING)
    return frame, target
