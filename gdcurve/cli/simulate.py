"""`gdcurve simulate`"""

from pathlib import Path
from typing import Any

import click

from gdcurve.cli import options as shared
from gdcurve.settings.run import RunOptions
from gdcurve.settings.simulation import FamilySettings, SimulationSettings


@click.command()
@shared.config
@shared.flags_of(FamilySettings)
@shared.flags_of(SimulationSettings)
@click.option(
    "--out",
    type=shared.PATH,
    metavar="DIR",
    help="[default: results/simulation, or results/<config's name>]",
)
@shared.flags_of(RunOptions, "jobs", "scheduler")
@shared.quiet
def simulate(config: Path | None, out: Path | None, quiet: bool, **options: Any) -> None:
    """Measure learning curves on synthetic data whose Bayes error is known."""
    from gdcurve import simulation
    from gdcurve.cli.console import print_lines, print_paths
    from gdcurve.pipeline.progress_bar import TerminalProgress

    out = out or Path("results", config.stem if config else "simulation")
    with TerminalProgress(quiet=quiet) as progress:
        result = simulation.simulate(config, out=out, progress=progress, **shared.given(options))
    if not quiet:
        print_lines([str(result), ""])
        print_paths(result.paths)
