"""The UCI and OpenML clients, given a time-out, bounded retries and failures in plain words."""

import json
import socket
import ssl
import tempfile
import warnings
from collections.abc import Callable
from http import HTTPStatus
from http.client import IncompleteRead
from typing import TypeVar
from urllib.error import HTTPError, URLError

import pandas as pd

from gdcurve.errors import GdcurveError

TIMEOUT = 15.0  # seconds of silence from a server
TRIES = 3
FIRST_PAUSE = 1.5  # seconds before the first retry; it then doubles

Reply = TypeVar("Reply")


class DownloadError(GdcurveError):
    """A download failed. The message is a clause that says why."""

    def __init__(self, reason: str, *, lasting: bool = False) -> None:
        super().__init__(reason)
        self.lasting = lasting  # another try would end the same way


def from_uci(id: int) -> tuple[pd.DataFrame, str | None]:
    """A table without its ID columns, and its target if it declares exactly one."""
    from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

    retrying = Retrying(
        retry=retry_if_exception(lambda e: isinstance(e, DownloadError) and not e.lasting),
        stop=stop_after_attempt(TRIES),
        wait=wait_exponential(FIRST_PAUSE),
        reraise=True,
    )
    return retrying(_guarded, _ask_uci, id)


def from_openml(id: int) -> pd.DataFrame:
    # This client has bounded retries of its own.
    return _guarded(_ask_openml, id)


def _ask_uci(id: int) -> tuple[pd.DataFrame, str | None]:
    from ucimlrepo.fetch import DatasetNotFoundError, fetch_ucirepo

    try:
        data = fetch_ucirepo(id=id).data
    except (ConnectionError, DatasetNotFoundError) as error:
        # The client hides network failures behind both, even a CSV's refused certificate.
        if isinstance(error.__context__, URLError):
            raise error.__context__ from None
        if isinstance(error, ConnectionError):
            raise
        if "not available for import" in str(error):
            raise DownloadError(
                "UCI lists it, but not as a table to import", lasting=True
            ) from None
        raise DownloadError(f"UCI answered {str(error)[:100]!r}", lasting=True) from None

    frame = data.original
    # pandas takes the first column for an index when the header is a name short.
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        raise DownloadError("its header has fewer names than its rows have values", lasting=True)
    targets = [] if data.targets is None else list(data.targets)
    identifiers = [] if data.ids is None else list(data.ids)
    return frame.drop(columns=identifiers), targets[0] if len(targets) == 1 else None


def _ask_openml(id: int) -> pd.DataFrame:
    from sklearn.datasets import fetch_openml

    # With no cache of its own, the client would check one download and parse a second.
    with tempfile.TemporaryDirectory() as scratch:
        return fetch_openml(data_id=id, data_home=scratch, target_column=None, as_frame=True).frame


def _guarded(ask: Callable[[int], Reply], id: int) -> Reply:
    # Neither client takes a time-out, so the default for new sockets is the only handle.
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
                "the server's certificate was refused (SSL_CERT_FILE names those that are trusted)",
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
    return DownloadError(f"the reply was not understood ({repr(error)[:100]})")
