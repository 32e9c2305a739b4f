"""How kernels are compiled, and where the machine code is kept."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math: a kernel must round alike whether it was just compiled or came from the cache.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}


def _cache_folder() -> str | None:
    # numba notices edits to a kernel's own file only, not to the files of those it calls.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    base = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("gdcurve") / "kernels"
    folder = Path(base) / hashlib.sha256(sources).hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


_CACHE = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile on first use from Python, and keep the result on disk if there is a place."""
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, _CACHE
    try:
        return numba.njit(cache=_CACHE is not None, **_OPTIONS)(function)
    finally:
        config.CACHE_DIR = previous


def inner_loop(function: Function) -> Function:
    """A part of a kernel. It allocates nothing, and so can do without counting references.

    For the same reason, only another inner loop may call one that returns arrays.
    """
    options: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False}
    return numba.njit(**options, **_OPTIONS)(function)


@contextmanager
def announcing(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` whenever something has to be compiled within the block."""

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            announce()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
