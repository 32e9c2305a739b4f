"""Run calls on threads, processes or a Dask cluster, and yield their results in order."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar
from warnings import catch_warnings, filterwarnings

import joblib
from threadpoolctl import threadpool_limits

from gdcurve.errors import GdcurveError, UsageError

Output = TypeVar("Output")
CONNECT_SECONDS = 15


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
        """Kernels release the interpreter lock, so threads serve unless `python_bound`.

        Linear algebra is held to one thread everywhere, since more would reorder its sums.
        """
        separate = self.scheduler is not None or (python_bound and self.count > 1)
        tasks = (
            joblib.delayed(_on_one_thread)(function, *call)
            if separate
            else joblib.delayed(function)(*call)
            for call in calls
        )
        with threadpool_limits(1), self._backend(separate), catch_warnings():
            filterwarnings("ignore", module="joblib")  # about tasks that an error cancels
            try:
                with closing(
                    joblib.Parallel(return_as="generator", batch_size=1)(tasks)
                ) as results:
                    yield from results
            except BrokenExecutor:
                raise GdcurveError(
                    "A worker process died, perhaps for lack of memory. "
                    "Run the same command to resume, with fewer --jobs if it happens again."
                ) from None

    @contextmanager
    def _backend(self, separate: bool) -> Iterator[None]:
        if self.scheduler is None:
            backend = "loky" if separate else "threading"
            # Writable views of shared arrays, because read-only ones would be compiled for anew.
            with joblib.parallel_config(backend, n_jobs=self.count, mmap_mode="c"):
                yield
        else:
            with _connect(self.scheduler), joblib.parallel_config("dask", n_jobs=-1):
                yield


def _on_one_thread(function: Callable[..., Output], *arguments: Any) -> Output:
    threadpool_limits(1)  # never restored: a cluster's worker may be in several calls at once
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
