"""`gdcurve predict`"""

import sys
from typing import Any

import click

from gdcurve.cli import options as shared
from gdcurve.errors import UsageError
from gdcurve.settings.command import FIT_OPTIONS
from gdcurve.settings.run import RunOptions, Settings


@click.command()
@click.option("--data", metavar="FILE", help="The labelled table to fit on.")
@click.option("--dataset", metavar="NAME", help="Built in, or uci:ID, in place of --data.")
@click.option("--model", required=True, metavar="NAME[:key=value…]", help="See `gdcurve models`.")
@click.option("--new", required=True, metavar="FILE", help="The rows to predict for.")
@shared.flags_of(Settings, *FIT_OPTIONS)
@shared.flags_of(RunOptions, "offline")
@shared.quiet
def predict(
    data: str | None, dataset: str | None, model: str, new: str, quiet: bool, **options: Any
) -> None:
    """Fit a model on a table, and print a CSV of its predictions for new rows."""
    from gdcurve.kernels.compiler import announcing
    from gdcurve.pipeline.progress_bar import TerminalProgress
    from gdcurve.pipeline.training import read_for_one_fit, train
    from gdcurve.results.predictions import predictions_table

    if (data is None) == (dataset is None):
        raise UsageError("Give the table to fit on once, as --data FILE or --dataset NAME.")
    entry = {"name": dataset} if data is None else {"data": data}
    progress = TerminalProgress(quiet=quiet)
    with announcing(progress.compiling):
        settings, table, contenders = read_for_one_fit(entry, model, shared.given(options))
        for finding in table.findings:
            progress.note(finding.text)
        [(name, contender)] = contenders.items()
        trained = train(settings, table, name, contender)
        sheet = trained.encoder.open(new)
        for remark in sheet.remarks:
            progress.note(f"New rows: {remark}")
        predictions = predictions_table(trained, sheet)
    # Bytes, so that the CSV is UTF-8 whatever the terminal's encoding.
    output = sys.stdout.buffer
    predictions.to_csv(output, index=False, lineterminator="\n", float_format="%.7g")
    output.flush()
