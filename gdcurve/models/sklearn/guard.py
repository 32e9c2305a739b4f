"""Run code that is not ours: seeded, quiet, failing in a line, and leaving no trace."""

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
# Warning filters and NumPy's global generator belong to the process, so threads take turns.
_turn = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_turn.release
    )


@contextmanager
def quietly() -> Iterator[list[warnings.WarningMessage]]:
    with _turn, warnings.catch_warnings(record=True, action="always") as caught:
        yield caught


@contextmanager
def guarded(config: Mapping[str, Any], seed: int | None = None) -> Iterator[set[str]]:
    """Afterwards, the set holds the kinds of warning that were raised.

    `config` holds the settings of scikit-learn that apply within the block.
    `seed` serves what has no random_state among the parameters, such as a shuffling KFold.
    """
    from sklearn import config_context

    warned: set[str] = set()
    with (
        quietly() as caught,
        config_context(**{**config, "skip_parameter_validation": True}),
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
