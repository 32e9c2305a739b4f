"""The UCI and OpenML clients, given a time-out, bounded retries and failures in plain words."""

import json
import os
import socket
import ssl
import tempfile
import warnings
from collections.abc import Callable
from http import HTTPStatus
from http.client import IncompleteRead
from types import SimpleNamespace
from typing import TypeVar
from urllib.error import HTTPError, URLError

import pandas as pd

from gdcurve.errors import GdcurveError

TIMEOUT = 15.0  # seconds of silence from a server
TRIES = 3
FIRST_PAUSE = 1.5  # seconds before the first retry; it then doubles
_QUOTED = 100  # characters of a server's reply that a message repeats

Reply = TypeVar("Reply")


class DownloadError(GdcurveError):
    """A download failed. The message is a clause that says why."""

    def __init__(self, reason: str, *, lasting: bool = False) -> None:
        super().__init__(reason)
        self.lasting = lasting  # another try would end the same way


class UnknownIdError(DownloadError):
    """UCI answered, and has no such dataset."""


def from_uci(id: int) -> tuple[pd.DataFrame, dict[str, str]]:
    """A whole table, and each column's role: ID, Feature, Target or Other."""
    from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

    retrying = Retrying(
        retry=retry_if_exception(lambda e: isinstance(e, DownloadError) and not e.lasting),
        stop=stop_after_attempt(TRIES),
        wait=wait_exponential(FIRST_PAUSE),
        reraise=True,
    )
    return retrying(_guarded, _ask_uci, id)


def from_openml(id: int) -> pd.DataFrame:
    """The table with this OpenML id. The client has bounded retries of its own."""
    return _guarded(_ask_openml, id)


def _ask_uci(id: int) -> tuple[pd.DataFrame, dict[str, str]]:
    from unittest.mock import patch

    import certifi
    from ucimlrepo.fetch import DatasetNotFoundError, fetch_ucirepo

    # Left alone, the client heeds SSL_CERT_FILE for the table, but not for its description.
    trusted = os.environ.get("SSL_CERT_FILE") or certifi.where()
    try:
        with patch("ucimlrepo.fetch.certifi", SimpleNamespace(where=lambda: trusted)):
            reply = fetch_ucirepo(id=id)
    except (ConnectionError, DatasetNotFoundError) as error:
        # The client hides network failures behind both, even a CSV's refused certificate.
        cause = error.__context__
        if (
            isinstance(error, ConnectionError)
            and isinstance(cause, HTTPError)
            and cause.code == HTTPStatus.NOT_FOUND
        ):
            cause.close()
            raise UnknownIdError("UCI answered with HTTP 404", lasting=True) from None
        if isinstance(cause, URLError):
            raise cause from None
        if isinstance(error, ConnectionError):
            raise
        if "not available for import" in str(error):
            raise DownloadError(
                "UCI lists it, but not as a table to import", lasting=True
            ) from None
        kind = DownloadError if "Error reading data" in str(error) else UnknownIdError
        raise kind(f"UCI answered {str(error)[:_QUOTED]!r}", lasting=True) from None

    frame = reply.data.original
    # pandas takes the first column for an index when the header is a name short.
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        raise DownloadError("its header has fewer names than its rows have values", lasting=True)
    return frame, {row.name: row.role for row in reply.variables.itertuples()}


def _ask_openml(id: int) -> pd.DataFrame:
    from sklearn.datasets import fetch_openml

    # With no cache of its own, the client would check one download and parse a second.
    with tempfile.TemporaryDirectory() as scratch:
        return fetch_openml(
            data_id=id,
            data_home=scratch,
            target_column=None,
            as_frame=True,
            parser="liac-arff",  # the default breaks on categories that are digits, such as {0,1}
        ).frame


def _guarded(ask: Callable[[int], Reply], id: int) -> Reply:
    """Call `ask(id)` with a time-out, and turn any failure into a DownloadError."""
    # Neither client takes a time-out, so the default for new sockets is the only way to set one.
    previous = socket.getdefaulttimeout()
    socket.setdefaulttimeout(TIMEOUT)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ask(id)
    except DownloadError:
        raise
    except Exception as error:  # on a bad reply, they let through whatever their parsers raise
        raise _explained(error) from None
    finally:
        socket.setdefaulttimeout(previous)


def _explained(error: object) -> DownloadError:
    match error:
        case HTTPError(code=code):
            error.close()
            busy = code >= 500 or code in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
            return DownloadError(f"the server answered with HTTP {code}", lasting=not busy)
        case URLError(reason=reason):
            return _explained(reason)
        case TimeoutError():
            return DownloadError(f"the server was silent for {TIMEOUT:g} s")
        case ssl.SSLCertVerificationError():
            return DownloadError(
                "the server's certificate was refused (behind a proxy, set SSL_CERT_FILE to a file "
                "that holds the proxy's certificate)",
                lasting=True,
            )
        case IncompleteRead() | EOFError():
            return DownloadError("the reply was cut off")
        case json.JSONDecodeError():
            return DownloadError("the reply was not JSON")
        case OSError():
            return DownloadError(f"the connection failed ({error.strerror or error})")
        case ValueError() if "md5 checksum" in str(error):
            return DownloadError("the reply was cut off or altered")
    return DownloadError(f"the reply was not understood ({repr(error)[:_QUOTED]})")
