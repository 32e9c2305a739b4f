"""`gdcurve.run`: the Python way to ask for a run."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gdcurve.datasets.builtin.catalogue import uci_id
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.pipeline import execute
from gdcurve.progress import SILENT
from gdcurve.results.result import Result
from gdcurve.settings.request import build_request
from gdcurve.settings.run import FeatureMode, MetricName

File = str | PathLike[str]


class Options(TypedDict, total=False):
    """The options of `gdcurve run`, under the same names."""

    models: str | Sequence[Any]
    sizes: str | Sequence[int]
    repeats: int
    seed: int
    features: FeatureMode
    bins: int
    ties: Literal["fair", "positive"]
    complete_rows: bool
    metric: MetricName
    costs: File | pd.DataFrame
    tolerance: float
    target_error: float
    forecast: int
    classes: Sequence[Any]
    positive: Any
    threshold: Literal["median"] | float
    drop: Sequence[str]
    columns: Sequence[str]
    categorical: Sequence[str]
    header: bool
    groups: str
    time: str
    text: Sequence[str]
    sheet: str
    encoding: str
    out: File
    overlay: bool
    jobs: int
    scheduler: str
    offline: bool


class PartialFailure(GdcurveError):
    """Some datasets of a run failed. `result` holds the others, or is None."""

    def __init__(self, message: str, result: Result | None) -> None:
        super().__init__(message)
        self.result = result


def run(
    data: File | Sequence[str] | pd.DataFrame | ArrayLike | None = None,
    target: str | int | ArrayLike | None = None,
    *,
    X: pd.DataFrame | ArrayLike | None = None,
    y: ArrayLike | None = None,
    dataset: str | Sequence[str] | None = None,
    config: File | None = None,
    test: File | pd.DataFrame | tuple[Any, Any] | None = None,
    name: str | None = None,
    **options: Unpack[Options],
) -> Result:
    """Measure learning curves. Nothing is printed, and nothing is written unless `out` is given.

        run("pima")                        a built-in dataset, a group, uci:ID, or a list of them
        run("churn.csv", "Churn")          a file and its target column
        run(frame, "Churn")                a DataFrame and its target column
        run(X, y)                          features and labels, matched by position
        run(config="figure1.toml")         options override the file

    `test` is a fixed test set in the same form as the data; `name` names a table's results.
    """
    if sum(given is not None for given in (data, X, dataset)) > 1 or not (
        target is None or y is None
    ):
        raise UsageError("Give the data once: as `data` and `target`, `X` and `y`, or `dataset`.")
    data, target = data if X is None else X, target if y is None else y
    entries, table_options = _describe_data(data, target, dataset, test, name)
    overrides = {key: v for key, v in {**options, **table_options}.items() if v is not None}
    request = build_request(entries, None if config is None else Path(config), overrides)
    outcome = execute(request, SILENT)
    if outcome.failures or outcome.result is None:
        raise PartialFailure(
            "\n".join(outcome.failures) or "No dataset is available.", outcome.result
        )
    return outcome.result


def _describe_data(
    data: Any, target: Any, dataset: Any, test: Any, name: str | None
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The entries that a config would list for this data, and the options for reading it."""
    if _names_datasets(data, target):
        data, dataset = None, data
    names = [dataset] if isinstance(dataset, str) else dataset or []
    entries = [{"name": one} for one in names]
    if data is not None:
        if target is not None and not np.isscalar(target):
            data = _labelled_frame(data, target)
            target = data.columns[-1]
        elif not isinstance(data, str | PathLike | pd.DataFrame):
            raise UsageError("An array of features needs labels: run(X, y).")
        entries = [{"data": data, "name": name}]
    if isinstance(test, tuple):
        test = _labelled_frame(*test)
        test = test.rename(columns={test.columns[-1]: target})
    return entries, {
        "target": target,
        "test_data" if isinstance(test, pd.DataFrame) else "test": test,
    }


def _names_datasets(data: Any, target: Any) -> bool:
    if isinstance(data, list | tuple):
        return target is None and all(isinstance(item, str) for item in data)
    if not isinstance(data, str):
        return False
    return uci_id(data) is not None or (target is None and not Path(data).suffix)


def _labelled_frame(features: Any, labels: Any) -> pd.DataFrame:
    """X with y as its last column."""
    if hasattr(features, "toarray"):
        raise UsageError(
            "X is sparse. Pass X.toarray(), or a DataFrame of the categorical columns."
        )
    try:
        frame = pd.DataFrame(features, copy=False).reset_index(drop=True).infer_objects()
        column = pd.DataFrame(labels, copy=False).reset_index(drop=True)
    except ValueError as error:
        raise UsageError(
            f"X must be rows by columns, and y a label for each row: {error}"
        ) from None
    if column.shape != (len(frame), 1):
        shape = " × ".join(map(str, column.shape))
        raise UsageError(
            f"X has {len(frame):,} rows, so y needs as many labels, but it is {shape}."
        )
    name = "y"
    while name in [str(taken).strip().casefold() for taken in frame.columns]:
        name += "_"
    return pd.concat([frame, column.set_axis([name], axis=1)], axis=1)
