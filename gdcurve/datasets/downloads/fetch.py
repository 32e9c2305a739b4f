"""Decides where a built-in table comes from: its snapshot, the cache, a server or a user's copy."""

import os
from pathlib import Path

from gdcurve.datasets.builtin.catalogue import Origin
from gdcurve.datasets.downloads import cache, clients
from gdcurve.datasets.downloads.content import MismatchError, verified_csv, verified_uci_csv
from gdcurve.errors import GdcurveError, UnavailableError


def is_offline(flag: bool) -> bool:
    """Whether --offline, which is `flag`, or GDCURVE_OFFLINE forbids downloads."""
    return flag or os.environ.get("GDCURVE_OFFLINE", "") not in ("", "0")


def local_file(source: Origin) -> Path | None:
    """The path of a built-in table's snapshot or intact cached copy, or None if it has neither."""
    if source.snapshot:
        return source.snapshot
    name = _cache_name(source)
    return cache.path(name) if cache.is_intact(name, source.sha256) else None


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
    from gdcurve.reading.formats.files import read_frame

    try:
        content = verified_csv(read_frame(file), source)
    except MismatchError as error:
        raise GdcurveError(
            f"{str(file)!r} is not the {source.name} table: {error}. Nothing was stored.\n"
            "Give the whole table with its header, or run on this one with `gdcurve run --data`."
        ) from None
    return source.snapshot or cache.store(_cache_name(source), content)


def _cache_name(source: Origin) -> str:
    return f"{source.name}.csv"


def require_online(offline: bool) -> None:
    if is_offline(offline):
        raise GdcurveError("offline mode is on (--offline or GDCURVE_OFFLINE)")


def _live_csv(source: Origin, offline: bool) -> bytes:
    require_online(offline)
    if source.openml:
        return verified_csv(clients.from_openml(source.openml), source)
    if source.uci:
        return verified_uci_csv(*clients.from_uci(source.uci), source)
    raise GdcurveError("it has no usable live copy")
