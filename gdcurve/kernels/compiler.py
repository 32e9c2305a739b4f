"""How kernels are compiled, and where the machine code is kept."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numba
from numba.core import codegen, compiler, event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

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


class _Unbuilt(codegen.JITCodeLibrary):
    """Code that is optimised and built only as part of a kernel, and not again at each level."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._codegen = SimpleNamespace(set_env=lambda *_: None)  # nothing was built to point at it

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _PartCompiler(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
        super().__init__(typing, target, _Unbuilt(target.codegen(), "part"), *others)


def inner_loop(function: Function) -> Function:
    """A part of a kernel. It allocates nothing, and so can do without counting references.

    For the same reason, only another inner loop may call one that returns arrays.
    """
    options: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False}
    return numba.njit(pipeline_class=_PartCompiler, **options, **_OPTIONS)(function)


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
