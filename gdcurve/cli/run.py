"""`gdcurve run`"""

import os
from pathlib import Path
from typing import Any

import click

from gdcurve.cli import options as shared
from gdcurve.errors import GdcurveError


@click.command()
@click.option(
    "--dataset", multiple=True, metavar="NAME", help="Built in, all, or uci:ID. Repeatable."
)
@click.option("--data", multiple=True, metavar="FILE", help="Your table, or - for standard input.")
@shared.config
@shared.models
@click.option("--sizes", metavar="auto|paper|2,5,10", help="Training-set sizes.  [default: auto]")
@shared.repeats
@shared.seed
@click.option(
    "--features",
    metavar="rescale|standardize|discretize|none",
    help="[default: rescale for the panels, standardize for your tables]",
)
@click.option("--bins", type=int, help="Bins of equal count for discretize.  [default: 5]")
@click.option("--ties", metavar="fair|positive", help="Who wins equal scores.  [default: fair]")
@click.option("--complete-rows", is_flag=True, default=None, help="Drop a panel's rows with gaps.")
@click.option("--metric", metavar="error|balanced-error|log-loss|auc", help="[default: error]")
@click.option("--costs", metavar="FILE", help="A cost matrix: true classes down, predicted across.")
@click.option("--tolerance", type=float, help="How near is converged.  [default: by the gain]")
@click.option("--target-error", type=float, metavar="E", help="Ask how many rows reach E.")
@click.option("--forecast", type=int, metavar="M", help="Ask for the error at M rows.")
@click.option("--target", metavar="COLUMN", help="The column of your table to predict.")
@shared.list_option("--classes", "Keep only the rows of these classes.")
@click.option("--positive", metavar="CLASS", help="The positive class, against all the others.")
@click.option("--threshold", metavar="median|NUMBER", help="Cut a numeric target in two.")
@shared.list_option("--drop", "Columns to leave out.")
@shared.list_option("--columns", "Use only these columns.")
@shared.list_option("--categorical", "Read these columns as levels, not numbers.")
@click.option(
    "--letter-case", metavar="keep|ignore", help="Are Yes and yes two values?  [default: by column]"
)
@click.option("--no-header", is_flag=True, help="The first row is data.")
@click.option("--test", metavar="FILE", help="Score on this table, not on the remaining rows.")
@click.option("--groups", metavar="A,B|none", help="Keep rows that share these values together.")
@click.option(
    "--time", metavar="COLUMN|file-order|none", help="Test on rows later than training's."
)
@shared.list_option("--text", "Learn from the words in these columns.")
@click.option("--sheet", metavar="NAME", help="[default: the one that holds the target]")
@click.option("--encoding", metavar="NAME", help="Such as gbk or cp1251.  [default: detected]")
@shared.overlay
@shared.out
@shared.jobs
@shared.scheduler
@click.option("--offline", is_flag=True, default=None, help="Download nothing.")
@shared.quiet
def run(
    dataset: tuple[str, ...],
    data: tuple[str, ...],
    config: Path | None,
    no_header: bool,
    quiet: bool,
    **options: Any,
) -> None:
    """Measure learning curves, and write their CSVs and plots."""
    from gdcurve.plots.background import BackgroundDrawer, Drawer

    # Before the slow imports, so that both processes load their libraries at once.
    context, drawer = click.get_current_context(), Drawer()
    if context.obj == shared.OWN_PROCESS and options["jobs"] != 1 and os.cpu_count() != 1:
        drawer = context.with_resource(BackgroundDrawer())

    from gdcurve.cli.console import TerminalProgress, print_lines, print_paths
    from gdcurve.pipeline import execute, expand
    from gdcurve.results.text import describe_run
    from gdcurve.settings.request import build_request

    entries = [{"name": name.strip()} for names in dataset for name in names.split(",")]
    entries += [{"data": path} for path in data]
    overrides = shared.given(options) | ({"header": False} if no_header else {})
    default_out = Path("results", config.stem if config else "")
    request = build_request(entries, config, overrides, expand=expand, default_out=default_out)
    with TerminalProgress(quiet=quiet) as progress:
        outcome = execute(request, progress, drawer)
    if outcome.run and not quiet:
        print_lines([describe_run(outcome.run.datasets, outcome.run.group, with_reading=False), ""])
        print_paths(outcome.paths)
    if outcome.failures or not outcome.run:
        raise GdcurveError("\n".join(outcome.failures) or "No dataset is available.")
