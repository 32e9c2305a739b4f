"""`gdcurve simulate`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gdcurve.cli import options as shared

if TYPE_CHECKING:
    import pandas as pd

# Of each table, the columns that are printed: text, then numbers with their formats.
SHOWN = {
    "curve": (
        ["dataset", "model"],
        {"m": ",.0f", "error": ".3f", "asymptote": ".3f", "bayes_error": ".3f"},
    ),
    "scaling": (
        ["group", "model"],
        {"features": ",.0f", "needed": ",.0f", "needed_low": ",.0f", "needed_high": ",.0f"},
    ),
    "scaling_fits": (["group", "model", "law"], {"a": ".2f", "b": ".2f", "misfit": ".0%"}),
    "efficiency": (["dataset"], {"m": ",.0f", "efficiency": ".3f", "se": ".3f", "efron": ".3f"}),
}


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
    from gdcurve.cli.console import TerminalProgress, print_paths

    out = out or Path("results", config.stem if config else "simulation")
    with TerminalProgress(quiet=quiet) as progress:
        result = simulation.simulate(config, out=out, progress=progress, **shared.given(options))
    if not quiet:
        _print_tables(result.tables)
        print_paths(result.paths)


def _print_tables(tables: dict[str, "pd.DataFrame"]) -> None:
    from gdcurve.cli.console import print_lines, print_table

    shown = {name: tables[name] for name in SHOWN if name in tables and name != "curve"}
    if not shown:
        last = tables["curve"].groupby(["dataset", "model"], sort=False).tail(1)
        shown["curve"] = last.merge(tables["asymptotes"])
    for name, table in shown.items():
        text, numbers = SHOWN[name]
        columns = [table[column] for column in text] + [
            ["" if value != value else format(value, style) for value in table[column]]
            for column, style in numbers.items()
        ]
        header = [column.replace("_", " ") for column in (*text, *numbers)]
        print_table(header, zip(*columns, strict=True), left=len(text))
        print_lines([""])
