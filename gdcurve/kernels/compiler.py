"""How kernels are compiled, and where their machine code is cached.

This file overrides private parts of numba, so pyproject.toml caps numba and llvmlite. With stock
`njit` and plain loops in place of this file and `vectors.py`, the kernels measured 1.5 to 1.7 times
slower and took twice as long to compile. What each override buys:

- `_KernelCode._optimize_functions` and `_optimize_final_module` run LLVM's optimiser once over a
  whole kernel, where numba runs it three times. They also turn off loop unrolling, which slows our
  short loops, and make the inner loops private, so that LLVM drops the arguments they do not use.
- `_InnerLoopCode` generates no machine code for an inner loop on its own. numba would optimise it
  again at each level of calls, which makes compiling slow.
- `_nrt=False` drops the reference count that numba keeps for each view of an array. Counting costs
  more than the arithmetic of a small fit.
- `get_call_template` strips literal types, or numba compiles one copy for each constant argument.
- `compile` deletes a cached file that was cut short, on which numba would fail in every later run.
- `config.CACHE_DIR` and `magic_tuple` give each version of the sources, on each kind of processor,
  a cache folder of its own.

To raise the cap:

1. Check that the methods above are still in numba's `core/codegen.py` and `core/dispatcher.py`, and
   still called. An override of a renamed method raises no error: it is silently ignored.
2. Check the other internals that are used: `Compiler.__init__` takes the library third; here,
   `_codegen._tm`, `_data_layout`, `_final_module`, `_finalized` and `_ensure_finalized`; and in
   `vectors.py` and `blas.py`, `cgutils` and `populate_array`.
3. Run the tests with NUMBA_CACHE_DIR set to an empty folder, then again with the cache filled.
   The second run must compile nothing.
4. Run `make bench`, and compare the first run's time and the fits' with docs/performance.md.
"""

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
    """A writable folder for these sources on this processor, or None if there is none."""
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
    """The code of a kernel and of its inner loops, optimised together in one pass."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr and "gdcurve" in function.name:
                function.linkage = "internal"  # LLVM may then drop its unused arguments.
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_interleaving = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _InnerLoopCode(_KernelCode):
    """The code of an inner loop, left unoptimised until a kernel links it in."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        # numba would store a pointer in the machine code, and there is none.
        self._codegen: Any = SimpleNamespace(set_env=lambda *_: None)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


def _compiling_to(code: type[_KernelCode], **options: Any) -> Callable[[Function], Function]:
    """numba's `njit` decorator, with `code` in place of its own class of code library."""

    class Compiler(compiler.Compiler):
        def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
            library = code(target.codegen(), "gdcurve")
            library.enable_object_caching()
            super().__init__(typing, target, library, *others)

    return numba.njit(pipeline_class=Compiler, **options, **_OPTIONS)


def kernel(function: Function, *, allocates: bool = False) -> Function:
    """Decorate a function that Python calls. It is compiled on first use, and cached on disk.

    It releases the interpreter lock. It cannot create arrays, so the caller passes them in.
    """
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
    """Decorate a kernel that creates arrays, and so pays for counting references to them."""
    return kernel(function, allocates=True)


def inner_loop(function: Function) -> Function:
    """Decorate a function that only kernels and other inner loops call.

    It cannot create arrays. It counts no references, so it must not return an array to an
    allocating kernel.
    """
    part: Any = _compiling_to(_InnerLoopCode, no_cpython_wrapper=True, _nrt=False)(function)
    template_for = part.get_call_template
    # Strip literal types, or numba compiles one copy for each constant argument.
    part.get_call_template = lambda kinds, named: template_for([*map(unliteral, kinds)], named)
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
