"""Write the figures and the report. Each function returns the paths that it wrote."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gdcurve.plots.figures import dataset_figure, grid_figure
from gdcurve.plots.report import report
from gdcurve.plots.saving import save_figure
from gdcurve.plots.theory import study_figures
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.record import Group


def write_dataset(dataset: DatasetResult, folder: Path, *, overlay: bool = False) -> list[Path]:
    png, pdf = save_figure(dataset_figure(dataset, overlay=overlay), folder / "curve")
    page = folder / "report.html"
    page.write_text(report(dataset, png.read_bytes()), "utf-8", "backslashreplace", newline="\n")
    return [png, pdf, page]


def write_grid(
    datasets: Sequence[DatasetResult],
    group: Group,
    stem: Path,
    *,
    overlay: bool = False,
    view: str = "curves",
) -> list[Path]:
    return save_figure(grid_figure(datasets, group, view=view, overlay=overlay), stem)


def write_study(
    settings: Mapping[str, Any],
    kinds: Mapping[str, str],
    read: Callable[[str], pd.DataFrame],
    folder: Path,
) -> list[Path]:
    """`read` gives a simulation's table by the stem of its file."""
    figures = study_figures(settings, kinds, read)
    return [path for stem in figures for path in save_figure(figures[stem], folder / stem)]
