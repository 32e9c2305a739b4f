"""Run a classifier's code with a seed and no warnings, and turn its failures into one line."""

import os
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import joblib
import numpy as np

from gdcurve.errors import GdcurveError

LONGEST_MESSAGE = 300
# Warning filters and NumPy's global generator belong to the process, so one thread runs at a time.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@contextmanager
def quietly() -> Iterator[list[warnings.WarningMessage]]:
    """Collect warnings in the yielded list, and show none."""
    with _lock, warnings.catch_warnings(record=True, action="always") as caught:
        yield caught


@contextmanager
def guarded(config: Mapping[str, Any], seed: int | None = None) -> Iterator[set[str]]:
    """Run the block under scikit-learn's settings `config`, raising any failure as our own error.

    The yielded set is filled afterwards with the class names of the warnings that were raised.
    `seed` seeds NumPy's global generator for the block. That serves code whose random_state is not
    among the classifier's parameters, such as a shuffling KFold.
    """
    from sklearn import config_context

    warned: set[str] = set()
    with (
        quietly() as caught,
        config_context(**config),
        # On a cluster, nested tasks would queue behind units that wait for the lock held here.
        joblib.parallel_config("sequential"),
    ):
        previous = None if seed is None else np.random.get_state()  # noqa: NPY002
        try:
            if seed is not None:
                np.random.seed(seed)  # noqa: NPY002
            yield warned
        except Exception as error:
            raise GdcurveError(f"{first_line(error)} Check its options and --features.") from error
        finally:
            if previous is not None:
                np.random.set_state(previous)  # noqa: NPY002
    warned.update(each.category.__name__ for each in caught)


def first_line(error: Exception) -> str:
    line = str(error).strip().partition("\n")[0][:LONGEST_MESSAGE]
    return f"{type(error).__name__}: {line}".rstrip(".: ") + "."
