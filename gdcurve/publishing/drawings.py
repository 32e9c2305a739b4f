"""The pictures and the report of each kind of result, as the bytes of their files.

They are drawn from numbers rounded as in the CSVs, so that `gdcurve plot` gives the same bytes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from gdcurve.analysis.descent import stored_descents
from gdcurve.errors import UsageError
from gdcurve.plots.figures import dataset_figure, grid_figure
from gdcurve.plots.overview import overview_figure
from gdcurve.plots.rendering import render
from gdcurve.plots.report import report
from gdcurve.plots.theory import study_figures
from gdcurve.results.csv_files import as_stored
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.record import REPORT, DamagedError, Files
from gdcurve.results.run import Run
from gdcurve.results.simulation import Simulation


def draw_dataset(dataset: DatasetResult, overlay: bool) -> Files:
    """Return one dataset's figure and report. `overlay` adds the published points."""
    dataset = dataset.as_stored()
    files = render(dataset_figure(dataset, overlay=overlay), "curve")
    return files | {REPORT: report(dataset, files["curve.png"])}


def draw_grid(run: Run, stem: str, overlay: bool, view: str = "curves") -> Files:
    """Return a figure with a panel for each dataset, in files that are named `stem`."""
    datasets = [dataset.as_stored() for dataset in run.datasets]
    return render(grid_figure(datasets, run.as_group(), overlay=overlay, view=view), stem)


def draw_group(run: Run, stem: str, overlay: bool) -> Files:
    """Return the grid of curves and, unless the sizes are the paper's, that of excess errors.

    Panels that all run beyond the paper's sizes also get the figure that sums them up.
    """
    files = draw_grid(run, stem, overlay)
    if not all(dataset.on_paper_sizes for dataset in run.datasets):
        files |= draw_grid(run, f"{stem}-excess", overlay, "convergence")
    if _has_overview(run):
        files |= draw_overview(run, f"{stem}-lesson")
    return files


def draw_overview(run: Run, stem: str) -> Files:
    """Return the figure of each panel's `m_90` and last error, in files that are named `stem`."""
    return render(overview_figure([dataset.as_stored() for dataset in run.datasets]), stem)


def _has_overview(run: Run) -> bool:
    return (
        all(dataset.panel and not dataset.on_paper_sizes for dataset in run.datasets)
        and len({dataset.measure for dataset in run.datasets}) == 1
        and any(stored_descents(dataset.summary) for dataset in run.datasets)
    )


def draw_simulation(simulation: Simulation) -> Files:
    """Return every figure of a simulation's study."""
    tables = {stem: as_stored(table) for stem, table in simulation.tables.items()}
    files: Files = {}
    for stem, figure in study_figures(replace(simulation, tables=tables)).items():
        files |= render(figure, stem)
    return files


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    """Report an error in the block as damage to the CSVs in `folder`.

    A table that was edited by hand may be valid CSV, and still fail in any way when it is used.
    """
    try:
        yield
    except UsageError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise DamagedError(folder / "*.csv", f"{type(error).__name__}: {error}") from None
