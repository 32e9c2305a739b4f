"""A second process, which loads matplotlib and draws while the first one computes."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import Any, Self, TypeVar

Output = TypeVar("Output")
PRELOADED = [f"gdcurve.plots.{name}" for name in ("publish", "figures", "rendering", "report")]


class Drawer:
    """Draws in this process, once a drawing is asked for."""

    def start(self, function: Callable[..., Output], *arguments: Any) -> Callable[[], Output]:
        """Returns a function that gives the output."""
        return partial(function, *arguments)


class BackgroundDrawer(Drawer):
    """A context manager. Unlike a pool's worker, its process ends when this one is killed."""

    def __enter__(self) -> Self:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._queue = ThreadPoolExecutor(1)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._queue.shutdown(cancel_futures=True)
        self._process.communicate()

    def start(self, function: Callable[..., Output], *arguments: Any) -> Callable[[], Output]:
        future = self._queue.submit(self._ask, partial(function, *arguments))
        # If that process fails, the same call here either works or raises the real error.
        return lambda: function(*arguments) if future.exception() else future.result()

    def _ask(self, call: Callable[[], Output]) -> Output:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(pickle.dumps(call))
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


def _serve() -> None:
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    gc.disable()
    for module in PRELOADED:
        import_module(module)
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    while True:  # until the end of the input raises
        pickle.dump(pickle.load(sys.stdin.buffer)(), replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
