"""Two descriptions of a scikit-learn estimator, each the same in every process."""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

import joblib

LONGEST_NAME = 60


def short_name(estimator: Any) -> str:
    """Its class and the parameters that were changed; a Pipeline's steps are joined by +."""
    name = _brief(estimator)
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 10]}...#{_digest(identity(estimator).encode())[:6]}"


def identity(value: Any) -> str:
    """Text that differs whenever any parameter does, however deep."""
    if _is_estimator(value):
        parameters = identity(value.get_params(deep=False))
        return f"{type(value).__module__}.{type(value).__qualname__}{parameters}"
    # The wrapper pickles a function that cannot be imported, such as a lambda, by its code.
    return _plain(value, identity) or _digest(
        pickle.dumps(joblib.wrap_non_picklable_objects([value]))
    )


def code_digest(value: Any) -> str:
    """Changes when the user's own code in an estimator does, so that no checkpoint outlives it.

    It covers the compiled methods, for a class from a notebook, and their modules' files.
    """
    parts = [value, *value.get_params().values()]
    owners = [each for part in parts for each in (part, *type(part).__mro__)]
    own = [each for each in owners if inspect.isclass(each) or inspect.isfunction(each)]
    digest = hashlib.sha256()
    for each in own:
        if each.__module__.partition(".")[0] in {"sklearn", *sys.stdlib_module_names}:
            continue
        for function in filter(inspect.isfunction, (each, *vars(each).values())):
            digest.update(_instructions(function.__code__))
        with suppress(OSError, TypeError):
            digest.update(Path(inspect.getfile(each)).read_bytes())
    return digest.hexdigest()[:16]


def _instructions(code: CodeType) -> bytes:
    constants = [
        _instructions(each) if isinstance(each, CodeType) else _plain(each, repr)
        for each in code.co_consts
    ]
    return code.co_code + repr((constants, code.co_names)).encode()


def _brief(value: Any) -> str:
    if not _is_estimator(value):
        label = getattr(value, "__name__", type(value).__name__)
        return _plain(value, _brief) or f"{label}#{identity(value)[:4]}"
    parameters = value.get_params(deep=False)
    if type(value).__name__ == "Pipeline":
        return "+".join(_brief(step) for _, step in parameters["steps"] if _is_estimator(step))
    declared = inspect.signature(type(value)).parameters
    changed = [
        f"{key}={_brief(given)}"
        for key, given in sorted(parameters.items())
        if key not in declared or identity(given) != identity(declared[key].default)
    ]
    return type(value).__name__ + (f"({', '.join(changed)})" if changed else "")


def _plain(value: Any, describe: Callable[[Any], str]) -> str | None:
    """A literal's text, with `describe` for its items. None for anything else."""
    if value is None or isinstance(value, str | int | float):
        return repr(value) if isinstance(value, str) else str(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{describe(k)}: {describe(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(describe, value))) + "}"
    return None


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
