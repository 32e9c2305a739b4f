"""Run calls on threads, processes or a Dask cluster, and yield their results in order."""

import ctypes
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController, threadpool_limits

from gdcurve.errors import GdcurveError, UsageError

Output = TypeVar("Output")
CONNECT_SECONDS = 15
CALLS_AHEAD = 32  # for each thread: keeps all busy behind one slow call, in little memory
WAKE_SECONDS = 0.2  # on Windows, a wait without a timeout does not see Ctrl-C
ACCELERATE = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
BLAS_THREADING_SINGLE_THREADED = 1


class _Process:
    """What all the runs in this process share. The last to end puts it back as it was."""

    def __init__(self, *, forked: bool = False) -> None:
        self.forked = forked
        self._lock, self._runs, self._borrowed = threading.Lock(), 0, ExitStack()

    @contextmanager
    def borrowed(self) -> Iterator[ThreadpoolController]:
        with self._lock:
            if not self._runs:
                self._borrowed.enter_context(warnings.catch_warnings())
            libraries = ThreadpoolController()
            blas = libraries.select(user_api="blas")
            self._borrowed.callback(_lift, blas.limit(limits=1))
            _lift(blas.limit())  # changes no limit, but lets another thread lift that one
            self._runs += 1
        try:
            yield libraries
        finally:
            with self._lock:
                self._runs -= 1
                if not self._runs:
                    self._borrowed.close()


def _lift(limit: AbstractContextManager) -> None:
    """OpenBLAS's limit is reserved for the thread that set it, until such a block ends."""
    with limit:
        pass


_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: globals().update(_process=_Process(forked=True)))


@contextmanager
def as_a_guest() -> Iterator[None]:
    """Hold linear algebra to one thread, since more would reorder its sums.

    That limit and the warnings' filters are restored afterwards, however several runs overlap.
    """
    with _process.borrowed():
        yield


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None  # None for all cores
    scheduler: str | None = None

    @property
    def count(self) -> int:
        return self.jobs or joblib.cpu_count()

    def map(
        self, function: Callable[..., Output], calls: Iterable[tuple], *, python_bound: bool
    ) -> Generator[Output, None, None]:
        """Kernels release the interpreter lock, so threads serve unless `python_bound`."""
        # A forked child would wait for ever on its parent's pool of processes.
        if self.scheduler or (python_bound and self.count > 1 and not _process.forked):
            return self._in_processes(function, calls)
        return _on_threads(function, calls, 1 if python_bound else self.count)

    def call(self, function: Callable[..., Output], *arguments: Any) -> Output:
        """One call in this process, under the same limits as the others."""
        [output] = _on_threads(function, [arguments], 1)
        return output

    def _in_processes(
        self, function: Callable[..., Output], calls: Iterable[tuple]
    ) -> Generator[Output, None, None]:
        parent = None if self.scheduler else os.getpid()
        tasks = (joblib.delayed(_on_one_thread)(parent, function, *call) for call in calls)
        with self._backend():
            try:
                results = joblib.Parallel(return_as="generator", batch_size=1)(tasks)
                for result in results:
                    try:
                        yield result
                    except GeneratorExit:
                        with suppress(CancelledError):  # to close it would raise a warning
                            results.throw(CancelledError())
                        raise
            except BrokenExecutor:
                raise GdcurveError(
                    "A worker process died, perhaps for lack of memory. "
                    "Run the same command to resume, with fewer --jobs if it happens again."
                ) from None

    @contextmanager
    def _backend(self) -> Iterator[None]:
        if self.scheduler is None:
            # Writable views of shared arrays, because read-only ones would be compiled for anew.
            # joblib passes the limit on threads in each library's variable, Accelerate's too.
            with joblib.parallel_config(
                "loky", n_jobs=self.count, mmap_mode="c", inner_max_num_threads=1
            ):
                yield
        else:
            with _connect(self.scheduler), joblib.parallel_config("dask", n_jobs=-1):
                yield


def _on_threads(
    function: Callable[..., Output], calls: Iterable[tuple], count: int
) -> Generator[Output, None, None]:
    """Never on the caller's thread, which could not see Ctrl-C from inside compiled code."""
    with _process.borrowed() as libraries:
        pool = ThreadPoolExecutor(count, initializer=_limit_this_thread, initargs=(libraries,))
        pending: deque[Future[Output]] = deque()
        try:
            for call in calls:
                pending.append(pool.submit(function, *call))
                if len(pending) > CALLS_AHEAD * count:
                    yield awaited(pending.popleft())
            while pending:
                yield awaited(pending.popleft())
            pool.shutdown()
        except Exception:
            pool.shutdown(cancel_futures=True)
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _limit_this_thread(libraries: ThreadpoolController) -> None:
    """OpenMP's limit and Accelerate's belong to the thread that sets them."""
    libraries.select(user_api="openmp").limit(limits=1)
    _limit_accelerate()


def _limit_accelerate() -> None:
    """threadpoolctl does not know Apple's linear algebra, which has this call from macOS 15."""
    if sys.platform == "darwin":
        with suppress(OSError, AttributeError):
            ctypes.CDLL(ACCELERATE).BLASSetThreading(BLAS_THREADING_SINGLE_THREADED)


def awaited(future: Future[Output]) -> Output:
    while not future.done():
        wait([future], WAKE_SECONDS)
    return future.result()


def _on_one_thread(parent: int | None, function: Callable[..., Output], *arguments: Any) -> Output:
    """Make the call in a worker. `parent` is the process that started it, unless a cluster did."""
    threadpool_limits(1)  # never restored: a cluster's worker may be in several calls at once
    _limit_accelerate()
    is_ours = parent not in (None, os.getpid())
    if is_ours and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches it too: end with no traceback
    return function(*arguments)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            "--scheduler needs Dask: install gdcurve with the extra `cluster`."
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise GdcurveError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
