"""`gdcurve simulate`"""

from pathlib import Path
from typing import Any

import click

from gdcurve.cli import options as shared


@click.command()
@shared.config
@click.option("--family", metavar="gaussian|bernoulli", help="[default: gaussian]")
@click.option("--features", metavar="N[,N…]", help="How many features.  [default: 16]")
@click.option("--informative", type=float, help="The share that carries signal.  [default: 0.5]")
@click.option("--correlation", type=float, help="Of each pair, within a class.  [default: 0]")
@click.option(
    "--separation", metavar="D[,D…]", help="The classes' Mahalanobis distance.  [default: 3]"
)
@click.option(
    "--shift", metavar="D[,D…]", help="Or the gap between class means on each informative feature."
)
@shared.models
@click.option("--sizes", metavar="2,5,10", help="Training-set sizes.  [default: powers of two]")
@shared.repeats
@shared.seed
@click.option(
    "--out",
    type=shared.PATH,
    metavar="DIR",
    help="[default: results/simulation, or results/<config's name>]",
)
@shared.jobs
@shared.scheduler
@shared.quiet
def simulate(config: Path | None, out: Path | None, quiet: bool, **options: Any) -> None:
    """Measure learning curves on synthetic data whose Bayes error is known."""
    from gdcurve import simulation
    from gdcurve.cli.console import TerminalProgress, print_lines, print_paths

    out = out or Path("results", config.stem if config else "simulation")
    with TerminalProgress(quiet=quiet) as progress:
        result = simulation.simulate(config, out=out, progress=progress, **shared.given(options))
    if not quiet:
        print_lines([str(result), ""])
        print_paths(result.paths)
