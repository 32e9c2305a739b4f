"""How kernels are compiled, and where the machine code is kept."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from types import SimpleNamespace
from typing import Any, TypeVar

import numba
from llvmlite import binding
from numba.core import codegen, compiler, event
from numba.core.registry import cpu_target
from numba.core.types import unliteral
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}


def _cache_folder() -> str | None:
    # numba notices edits to a kernel's own file only, not to the files of those it calls.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    base = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("gdcurve") / "kernels"
    # Machines that share a folder could write their code under the same file name at once.
    system, processor, features = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(sources + f"{system} {features}".encode()).hexdigest()
    folder = Path(base) / f"{processor}-{digest[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


_CACHE = _cache_folder()


class _KernelCode(codegen.JITCodeLibrary):
    """Optimised once, as a whole, where numba would go over it three times.

    Loops are not unrolled: most are short, and already move a cache line at a time.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr and "gdcurve" in function.name:
                function.linkage = "internal"  # which frees its calls of unused arguments
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_interleaving = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _PartCode(_KernelCode):
    """Optimised and built only within a kernel, and not again at each level of calls."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._codegen: Any = SimpleNamespace(set_env=lambda *_: None)  # no machine code holds one

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


def _compiling_to(code: type[_KernelCode], **options: Any) -> Callable[[Function], Function]:
    class Compiler(compiler.Compiler):
        def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
            library = code(target.codegen(), "gdcurve")
            library.enable_object_caching()
            super().__init__(typing, target, library, *others)

    return numba.njit(pipeline_class=Compiler, **options, **_OPTIONS)


def kernel(function: Function, *, allocates: bool = False) -> Function:
    """Compile on first use from Python, and keep the result on disk if there is a place."""
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, _CACHE
    try:
        compiled: Any = _compiling_to(_KernelCode, cache=bool(_CACHE), _nrt=allocates)(function)
    finally:
        config.CACHE_DIR = previous
    load_or_compile = compiled.compile

    def compile_despite_damage(signature: Any) -> Any:
        try:
            return load_or_compile(signature)
        except (EOFError, UnpicklingError):  # a crash or a full disk has cut a cached file short
            for path in Path(compiled.stats.cache_path).glob(f"*.{function.__name__}-*.nb[ic]"):
                path.unlink(missing_ok=True)
            return load_or_compile(signature)

    compiled.compile = compile_despite_damage
    return compiled


def allocating_kernel(function: Function) -> Function:
    """A kernel that makes arrays, and so pays for counting references to each view of one."""
    return kernel(function, allocates=True)


def inner_loop(function: Function) -> Function:
    """A part of a kernel. It allocates nothing, and an allocating kernel gets no array from it."""
    part: Any = _compiling_to(_PartCode, no_cpython_wrapper=True, _nrt=False)(function)
    for_types = part.get_call_template
    # Else it is compiled anew for each constant that it is given.
    part.get_call_template = lambda kinds, named: for_types([*map(unliteral, kinds)], named)
    return part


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
