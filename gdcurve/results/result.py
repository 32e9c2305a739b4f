"""The result of a run, and the folder that it is saved in."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.engine.workers import Workers
from gdcurve.errors import UsageError
from gdcurve.progress import SILENT, Progress
from gdcurve.results.csv_files import write_csv
from gdcurve.results.dataset import FORECAST, GROUP_SUFFIX, RECORD, SPLITS, DatasetResult, Group
from gdcurve.results.staging import publishing, safe_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COMPARISON = "comparison"
JOINED_FILES = {"curve": "curves.csv", "summary": "summaries.csv", "crossover": "crossovers.csv"}
# Files of an earlier run that a new one may not replace, but makes untrue.
SUPERSEDED = (FORECAST, SPLITS, *(COMPARISON + suffix for suffix in (".csv", ".png", ".pdf")))
Drawing = tuple[Callable[..., object], tuple]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The curves of one or more datasets, and what they say."""

    datasets: tuple[DatasetResult, ...]
    group: Group | None = None

    @property
    def curve(self) -> pd.DataFrame:
        """The mean error of each model at each size."""
        return self._joined("curve")

    @property
    def summary(self) -> pd.DataFrame:
        """Each model's asymptote and rate of convergence."""
        return self._joined("summary")

    @property
    def crossover(self) -> pd.DataFrame:
        """For each pair of models, which is lower and where they cross."""
        return self._joined("crossover")

    @property
    def forecast(self) -> pd.DataFrame:
        """The answers to `target_error` and `forecast`; no rows if neither was asked."""
        return self._joined("forecast")

    @property
    def splits(self) -> pd.DataFrame | None:
        """Every split's error; None if loaded from a folder that lacks them."""
        tables = [d.splits.assign(dataset=d.name) for d in self.datasets if d.splits is not None]
        return pd.concat(tables, ignore_index=True) if len(tables) == len(self.datasets) else None

    def __repr__(self) -> str:
        lines = (line for d in self.datasets for line in (f"{d.name}:", *d.record["sentences"]))
        return "\n".join(lines)

    def _joined(self, table: str) -> pd.DataFrame:
        tables = [getattr(dataset, table) for dataset in self.datasets]
        return pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)

    def plot(self, ax: "Axes | None" = None, *, overlay: bool = False) -> "Axes":
        """Draw the curves on `ax`, or on a new pyplot figure, and return the axes.

        Several datasets get a figure with a panel each, and the first panel is returned.
        `overlay` adds the published points to the paper's panels.
        """
        from gdcurve.plots import figures

        return figures.plot(self.datasets, self.as_group(), ax, overlay=overlay)

    def as_group(self) -> Group:
        return self.group or Group("all", [dataset.name for dataset in self.datasets])

    def save(self, dir: str | PathLike[str], *, overlay: bool = False) -> list[Path]:
        """Write the tables and plots under `dir`, a folder for each dataset; return the paths."""
        return save(self, Path(dir), Workers(1), SILENT, overlay=overlay)


def save(
    result: Result, out: Path, workers: Workers, progress: Progress, *, overlay: bool
) -> list[Path]:
    group = result.group
    fresh = [
        d
        for d in result.datasets
        if not (group and d.name in group.not_recomputed and _has(out, d.name))
    ]
    with publishing(out, progress, superseded=SUPERSEDED) as staged:
        tasks: list[Drawing] = [
            (_write_dataset, (d, staged / safe_name(d.name), overlay)) for d in fresh
        ]
        if group:
            group.write(staged / (safe_name(group.name) + GROUP_SUFFIX))
            for table, name in JOINED_FILES.items() if group.from_config else ():
                write_csv(getattr(result, table), staged / name)
            tasks = _grid_drawings(result, staged, overlay) + tasks
        _carry_out(tasks, workers, progress)
        return [
            out / path.relative_to(staged) for path in sorted(staged.rglob("*")) if path.is_file()
        ]


def redraw(folder: Path, workers: Workers, progress: Progress, *, overlay: bool) -> list[Path]:
    """Draw every figure under `folder` anew from its CSVs."""
    tasks: list[Drawing] = []
    groups = [_load_group(path, splits=False) for path in sorted(folder.glob(f"*{GROUP_SUFFIX}"))]
    datasets = {path: DatasetResult.read(path, splits=False) for path in _dataset_folders(folder)}
    out = folder.resolve().parent if folder in datasets else folder
    with publishing(out, progress, keep_history=False) as staged:
        for result in groups:
            tasks += _grid_drawings(result, staged, overlay)
        for path, dataset in datasets.items():
            tasks.append((_draw_dataset, (dataset, staged / path.resolve().name, overlay)))
        _carry_out(tasks, workers, progress)
        base = staged / folder.resolve().name if folder in datasets else staged
        return [
            folder / path.relative_to(base) for path in sorted(staged.rglob("*")) if path.is_file()
        ]


def load(dir: str | PathLike[str]) -> Result:
    """Read back one dataset's folder, or all the datasets in a results folder."""
    folder = Path(dir)
    folders = _dataset_folders(folder)
    for path in sorted(folder.glob(f"*{GROUP_SUFFIX}")):
        if {safe_name(name) for name in Group.read(path).datasets} >= {f.name for f in folders}:
            return _load_group(path)
    return Result(tuple(DatasetResult.read(path) for path in folders))


def stored_result(out: Path, name: str) -> DatasetResult | None:
    return DatasetResult.read(out / safe_name(name)) if _has(out, name) else None


def _has(out: Path, name: str) -> bool:
    return (out / safe_name(name) / RECORD).is_file()


def _dataset_folders(folder: Path) -> list[Path]:
    if (folder / RECORD).is_file():
        return [folder]
    found = [record.parent for record in sorted(folder.glob(f"[!.]*/{RECORD}"))]
    if not found:
        raise UsageError(f"{folder} holds no results. Name a folder that `gdcurve run` wrote.")
    order = {name: place for place, name in enumerate(PANELS)}
    return sorted(found, key=lambda path: order.get(path.name, len(order)))


def _load_group(path: Path, *, splits: bool = True) -> Result:
    group, out = Group.read(path), path.parent
    folders = [out / safe_name(name) for name in group.datasets if _has(out, name)]
    return Result(tuple(DatasetResult.read(folder, splits=splits) for folder in folders), group)


def _grid_drawings(result: Result, folder: Path, overlay: bool) -> list[Drawing]:
    datasets, group = [replace(d, splits=None) for d in result.datasets], result.as_group()
    if not datasets:
        return []
    views = [False] if all(dataset.on_paper_sizes for dataset in datasets) else [False, True]
    return [(_draw_grid, (datasets, group, folder, overlay, excess)) for excess in views]


def _draw_grid(
    datasets: Sequence[DatasetResult], group: Group, folder: Path, overlay: bool, excess: bool
) -> None:
    from gdcurve.plots import files

    stem = folder / (safe_name(group.name) + ("-excess" if excess else ""))
    files.write_grid(
        datasets, group, stem, overlay=overlay, view="convergence" if excess else "curves"
    )


def _draw_dataset(dataset: DatasetResult, folder: Path, overlay: bool) -> None:
    from gdcurve.plots import files

    folder.mkdir()
    files.write_dataset(dataset, folder, overlay=overlay)


def _write_dataset(dataset: DatasetResult, folder: Path, overlay: bool) -> None:
    _draw_dataset(dataset, folder, overlay)
    dataset.write(folder)


def _carry_out(tasks: list[Drawing], workers: Workers, progress: Progress) -> None:
    # Processes take a second to start, which only a large set of figures repays.
    local = Workers(min(workers.count, max(1, len(tasks) // 4)))
    progress.begin("drawing", len(tasks))
    for _ in local.map(
        operator.call, ((f, *arguments) for f, arguments in tasks), python_bound=True
    ):
        progress.advance(1)
