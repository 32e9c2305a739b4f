"""Learning curves of generative and discriminative classifiers, after Ng and Jordan (2001)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gdcurve.errors import GdcurveError, UsageError

if TYPE_CHECKING:
    from gdcurve.api import PartialFailure, run
    from gdcurve.results.result import Result, load

__all__ = ["GdcurveError", "PartialFailure", "Result", "UsageError", "load", "run"]

# Imported on first use, so that `gdcurve --help` does not wait for pandas and numba.
_HOMES = {
    "PartialFailure": "api",
    "run": "api",
    "Result": "results.result",
    "load": "results.result",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gdcurve' has no attribute {name!r}")
    return getattr(import_module(f"gdcurve.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
