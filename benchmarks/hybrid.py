"""How the hybrid's error compares with the better of naive Bayes and logistic regression.

    python benchmarks/hybrid.py                         the 15 panels, at the paper's sizes
    python benchmarks/hybrid.py --table churn.csv Churn   your own tables, at `auto` sizes

Each figure is a model's error less the lower of the two at that size, averaged over the sizes.
"""

from pathlib import Path

import click
import pandas as pd

import gdcurve
from gdcurve.api import Options
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.errors import UnavailableError

RIVALS = ["naive-bayes", "logistic"]
MODELS = [*RIVALS, "logistic-l2", "hybrid"]
CLOSE = 0.01


def excess(result: gdcurve.Result) -> pd.Series:
    errors = result.curve.pivot(index="m", columns="model", values="error")[MODELS]
    return errors.sub(errors[RIVALS].min(axis=1), axis=0).mean()


@click.command(help=__doc__)
@click.option("--table", "tables", type=(Path, str), multiple=True, metavar="FILE TARGET")
@click.option("--repeats", default=300, show_default=True)
@click.option("--seed", default=1, show_default=True, help="The hybrid was tuned on seed 0.")
@click.option("--jobs", type=int)
def main(tables: tuple[tuple[Path, str], ...], repeats: int, seed: int, jobs: int | None) -> None:
    options: Options = {"models": MODELS, "repeats": repeats, "seed": seed}
    if jobs is not None:
        options["jobs"] = jobs
    rows = {file.stem: excess(gdcurve.run(file, target, **options)) for file, target in tables}
    for panel in () if tables else PANELS:
        options["sizes"] = "paper"
        try:
            rows[panel] = excess(gdcurve.run(dataset=panel, **options))
        except UnavailableError as error:
            click.echo(f"Left out {panel}. {error}", err=True)
    figures = pd.DataFrame(rows).T
    click.echo(pd.DataFrame({**rows, "mean": figures.mean()}).T.to_string(float_format="%+.4f"))
    for model, count in (figures <= CLOSE).sum().items():
        click.echo(f"{model}: within {CLOSE} on {count} of {len(figures)}")


if __name__ == "__main__":
    main()
