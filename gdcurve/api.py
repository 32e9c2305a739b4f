"""`gdcurve.run` and `gdcurve.load`: the Python way to ask for results."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gdcurve.datasets.builtin.catalogue import uci_id
from gdcurve.errors import GdcurveError, UsageError, unknown
from gdcurve.findings import warn_of
from gdcurve.pipeline.execution import execute
from gdcurve.pipeline.progress_bar import TerminalProgress
from gdcurve.pipeline.request import build_request
from gdcurve.pipeline.training import RunTable
from gdcurve.progress import SILENT
from gdcurve.reading.formats.frames import as_pandas
from gdcurve.reading.formats.matrices import labelled
from gdcurve.reading.formats.sheet import Sheet
from gdcurve.results.folder import dataset_folders, has_simulation
from gdcurve.results.loading import load_run, load_simulation
from gdcurve.results.run import Run
from gdcurve.results.simulation import Simulation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gdcurve.classifier import Classifier


class ArrowFrame(Protocol):
    """A frame of polars or Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


File = str | PathLike[str]
Frame: TypeAlias = pd.DataFrame | ArrowFrame


@dataclass(frozen=True, eq=False, repr=False)
class Result(Run):
    """The curves of one or more datasets, and what they say."""

    _tables: Mapping[str, RunTable] = field(default_factory=dict)  # of a run in this process

    def classifier(self, model: Any = None, *, dataset: str | None = None) -> "Classifier":
        """The recommended model, fitted on all the training rows, as the run read and judged them.

        `model` names another, of the run or not. `dataset` chooses among several.
        """
        from gdcurve.classifier import from_run

        by_name = {each.name: each for each in self.datasets}
        if dataset is None and len(by_name) > 1:
            raise UsageError(f"Choose a dataset, as in classifier(dataset={min(by_name)!r}).")
        dataset = dataset or self.datasets[0].name
        if dataset not in by_name:
            raise unknown("dataset", dataset, by_name)
        if dataset not in self._tables:
            raise GdcurveError(
                "A result that was loaded or unpickled holds no table to fit on. Fit "
                "gdcurve.Classifier(model).fit(X, y), use `gdcurve predict`, or call classifier() "
                f"on what gdcurve.run returns. The run was: {by_name[dataset].record.command}"
            )
        if model is None:
            model = by_name[dataset].verdict.model
        return from_run(self._tables[dataset], model)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the curves, and not the rows that they were measured on."""
        return type(self), (self.datasets, self.group)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        models: Sequence[str] | None = None,
        labels: Mapping[str, str] | None = None,
        view: Literal["curves", "convergence", "difference"] = "curves",
        overlay: bool = False,
    ) -> "Axes":
        """Draw on `ax`, or on a new pyplot figure, and return the axes.

        Several datasets get a figure with a panel each, and the first panel is returned.
        `models` chooses some, and `labels` renames them. `overlay` adds the published points.
        """
        from gdcurve.plots.figures import plot

        choices: dict[str, Any] = {"models": models, "labels": labels, "view": view}
        return plot(self.datasets, self.as_group(), ax, overlay=overlay, **choices)

    def save(self, dir: File, *, overlay: bool = False) -> list[Path]:
        """Write the tables and plots under `dir`, a folder for each dataset; return the paths."""
        from gdcurve.publishing import Publisher

        return Publisher(Path(dir), SILENT, overlay).save(self)

    def _repr_html_(self) -> str:
        """What a notebook shows: the decision, the tables and the plot."""
        from gdcurve.plots.report import notebook_html

        return notebook_html(self)


def load(dir: File) -> Result | Simulation:
    """Read back one dataset's folder, a simulation's, or all the datasets in a results folder."""
    folder = Path(dir)
    if has_simulation(folder) and not dataset_folders(folder):
        return load_simulation(folder)
    found = load_run(folder)
    return Result(found.datasets, found.group)


class PartialFailure(GdcurveError):
    """Some datasets of a run failed. `result` holds the others, or is None."""

    def __init__(self, message: str, result: Result | None) -> None:
        super().__init__(message)
        self.result = result


def run(
    data: File | Sequence[str] | Frame | ArrayLike | None = None,
    target: str | int | ArrayLike | None = None,
    *,
    X: Frame | ArrayLike | None = None,
    y: ArrayLike | None = None,
    dataset: str | Sequence[str] | None = None,
    config: File | None = None,
    test: File | Frame | tuple[Any, Any] | None = None,
    name: str | None = None,
    progress: bool = False,
    **options: Any,
) -> Result:
    """Measure learning curves. Nothing is printed, and nothing is written unless `out` is given.

        run("pima")                        a built-in dataset, a group, uci:ID, or a list of them
        run("churn.csv", "Churn")          a file and its target column
        run(frame, "Churn")                a pandas, polars or Arrow frame and its target column
        run(X, y)                          features (an array, a sparse matrix or texts) and labels
        run(config="figure1.toml")         options override the file

    `test` is a fixed test set in the same form as the data; `name` names a table's results.
    `progress` shows the command's notes and bar, on standard error or in a notebook.
    The other options are those of `gdcurve run`, under the same names, with _ for -.
    """
    if sum(given is not None for given in (data, X, dataset)) > 1 or not (
        target is None or y is None
    ):
        raise UsageError("Give the data once: as `data` and `target`, `X` and `y`, or `dataset`.")
    data, target = data if X is None else X, target if y is None else y
    entries, table_options = _describe_data(data, target, dataset, test, name)
    table_options["costs"] = as_pandas(options.get("costs"))
    overrides = {key: v for key, v in {**options, **table_options}.items() if v is not None}
    request = build_request(entries, Path(config) if config else None, overrides)
    with TerminalProgress() if progress else nullcontext(SILENT) as shown:
        outcome = execute(request, shown)
    tables = {
        name: RunTable(each.settings, each.split, each.contenders)
        for name, each in outcome.prepared.items()
    }
    result = Result(outcome.run.datasets, outcome.run.group, tables) if outcome.run else None
    for each in result.datasets if result else ():
        warn_of(each.findings, f"{each.name}: ", stacklevel=2)
    if outcome.failures or not result:
        raise PartialFailure("\n".join(outcome.failures) or "No dataset is available.", result)
    return result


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
            data, target = labelled(data, target), None
        data = as_pandas(data)
        if not isinstance(data, str | PathLike | pd.DataFrame | Sheet):
            raise UsageError("An array of features needs labels: run(X, y).")
        entries = [{"data": Path(data) if isinstance(data, PathLike) else data, "name": name}]
    test = labelled(*test) if isinstance(test, tuple) else as_pandas(test)
    is_file = isinstance(test, str | PathLike)
    return entries, {"target": target, "test" if is_file else "test_data": test}


def _names_datasets(data: Any, target: Any) -> bool:
    if isinstance(data, list | tuple):
        return target is None and all(isinstance(item, str) for item in data)
    if not isinstance(data, str):
        return False
    bare_name = data == Path(data).stem  # with no folder and no suffix
    return uci_id(data) is not None or (target is None and bare_name)
