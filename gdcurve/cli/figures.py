"""`gdcurve plot` and `gdcurve compare`, which work from a results folder."""

from pathlib import Path

import click

from gdcurve.cli import options as shared
from gdcurve.settings.run import RunOptions


@click.command()
@click.argument("folder", metavar="DIR", type=shared.FOLDER)
@shared.flags_of(RunOptions, "overlay")
@shared.quiet
def plot(folder: Path, overlay: bool | None, quiet: bool) -> None:
    """Redraw the figures and reports in DIR from its CSVs."""
    from gdcurve.cli.console import print_paths
    from gdcurve.pipeline.progress_bar import TerminalProgress
    from gdcurve.publishing import redraw

    with TerminalProgress(quiet=quiet) as progress:
        paths = redraw(folder, progress, overlay=bool(overlay))
    if not quiet:
        print_paths(paths)


@click.command()
@click.argument("folder", metavar="DIR", type=shared.FOLDER)
@shared.quiet
def compare(folder: Path, quiet: bool) -> None:
    """Hold the run in DIR against the paper's Figure 1, point by point."""
    from gdcurve import publishing
    from gdcurve.cli.console import print_lines, print_paths
    from gdcurve.pipeline.progress_bar import TerminalProgress
    from gdcurve.results.text import format_table

    with TerminalProgress(quiet=quiet) as progress:
        gaps, paths = publishing.compare(folder, progress)
    if quiet:
        return
    gaps["same"] = gaps["same_ends_lower"].map({True: "yes", False: "no"}).fillna("")
    for column in "mean_gap", "largest_gap", "noise_floor":
        gaps[column] = gaps[column].map("{:.4f}".format, na_action="ignore").fillna("")
    columns = ["dataset", "model", "mean_gap", "largest_gap", "noise_floor", "same"]
    header = ["dataset", "model", "mean gap", "largest", "noise floor", "same ends lower"]
    curves = gaps[columns].iloc[:-1].itertuples(index=False)
    print_lines([format_table(header, curves, left_columns=2)])
    overall = gaps.iloc[-1]
    floor = f" (noise floor {overall['noise_floor']})" if overall["noise_floor"] else ""
    print_lines(["", f"Overall gap: {overall['mean_gap']} over {overall['points']} points{floor}."])
    print_paths(paths)
