"""Learning curves of generative and discriminative classifiers, after Ng and Jordan (2001)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gdcurve.errors import GdcurveError, GdcurveWarning, UsageError

if TYPE_CHECKING:
    from gdcurve.api import PartialFailure, Result, load, run
    from gdcurve.classifier import Classifier

__all__ = [
    "Classifier",
    "GdcurveError",
    "GdcurveWarning",
    "PartialFailure",
    "Result",
    "UsageError",
    "load",
    "run",
]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `gdcurve --help` does not wait for pandas and numba."""
    if name == "simulation":
        return import_module("gdcurve.simulation")
    if name == "Classifier":  # it alone needs scikit-learn
        return import_module("gdcurve.classifier").Classifier
    if name not in __all__:
        raise AttributeError(f"module 'gdcurve' has no attribute {name!r}")
    return getattr(import_module("gdcurve.api"), name)


def __dir__() -> list[str]:
    return __all__
