"""`gdcurve run`"""

from pathlib import Path
from typing import Any

import click

from gdcurve.cli import options as shared
from gdcurve.errors import GdcurveError
from gdcurve.settings.run import RunOptions, Settings


@click.command(cls=shared.TableCommand)
@click.option(
    "--dataset", multiple=True, metavar="NAME", help="Built in, all, or uci:ID. Repeatable."
)
@click.option("--data", multiple=True, metavar="FILE", help="Your table, or - for standard input.")
@shared.config
@shared.flags_of(Settings)
@shared.flags_of(RunOptions)
@shared.quiet
def run(
    dataset: tuple[str, ...],
    data: tuple[str, ...],
    config: Path | None,
    quiet: bool,
    **options: Any,
) -> None:
    """Measure learning curves, and write their CSVs and plots."""
    from gdcurve.cli.console import print_lines, print_paths
    from gdcurve.pipeline.execution import execute
    from gdcurve.pipeline.progress_bar import TerminalProgress
    from gdcurve.pipeline.request import build_request
    from gdcurve.results.text import describe_run

    entries = [{"name": name.strip()} for names in dataset for name in names.split(",")]
    entries += [{"data": path} for path in data]
    default_out = Path("results", config.stem if config else "")
    request = build_request(entries, config, shared.given(options), default_out)
    with TerminalProgress(quiet=quiet) as progress:
        outcome = execute(request, progress)
    if outcome.run and not quiet:
        datasets, group, overlay = outcome.run.datasets, outcome.run.group, request.options.overlay
        print_lines([describe_run(datasets, group, with_reading=False, overlay=overlay), ""])
        print_paths(outcome.paths)
    if outcome.failures or not outcome.run:
        raise GdcurveError("\n".join(outcome.failures) or "No dataset is available.")
