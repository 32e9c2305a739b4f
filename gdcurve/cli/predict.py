"""`gdcurve predict`"""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from gdcurve.atomic import replacing, writing_to
from gdcurve.cli import options as shared
from gdcurve.errors import GdcurveError, UsageError, printable
from gdcurve.findings import Finding
from gdcurve.progress import Progress
from gdcurve.settings.command import FIT_OPTIONS
from gdcurve.settings.run import RunOptions, Settings

if TYPE_CHECKING:
    import pandas as pd


@click.command(cls=shared.TableCommand)
@click.option("--data", metavar="FILE", help="The labelled table to fit on.")
@click.option("--dataset", metavar="NAME", help="Built in, or uci:ID, in place of --data.")
@click.option("--model", required=True, metavar="NAME[:key=value…]", help="See `gdcurve models`.")
@click.option("--new", required=True, metavar="FILE", help="The rows to predict for.")
@click.option("--out", type=shared.PATH, metavar="FILE", help="Save the CSV, and do not print it.")
@shared.flags_of(Settings, *FIT_OPTIONS)
@shared.flags_of(RunOptions, "offline")
@shared.quiet
def predict(
    data: str | None,
    dataset: str | None,
    model: str,
    new: str,
    out: Path | None,
    quiet: bool,
    **options: Any,
) -> None:
    """Fit a model on a table, and print a CSV of its predictions for new rows."""
    from gdcurve.kernels.compiler import announcing
    from gdcurve.pipeline.progress_bar import TerminalProgress
    from gdcurve.pipeline.training import read_for_one_fit, train
    from gdcurve.reading.names import abridged
    from gdcurve.results.predictions import predictions_table

    if (data is None) == (dataset is None):
        raise UsageError("Give the table to fit on once, as --data FILE or --dataset NAME.")
    if out:
        _check_output(out, [data, new, options["costs"]])
    entry = {"name": dataset} if data is None else {"data": data}
    progress = TerminalProgress(quiet=quiet)
    with announcing(progress.compiling):
        run_table, findings = read_for_one_fit(entry, model, shared.given(options))
        _tell([finding for finding in findings if finding.warning], progress)
        [(name, contender)] = run_table.contenders.items()
        trained = train(run_table.settings, run_table.split, name, contender)
        table, left_out = run_table.split.dataset.table, list(trained.schema.left_out)
        without = f", without {abridged(left_out)}" if left_out else ""
        progress.note(f"Fitted {name} on {table.training_rows:,} rows of {table.name}{without}.")
        sheet = trained.schema.open(new)
        for remark in sheet.remarks:
            progress.note(f"New rows: {remark}")
        predictions, warnings = predictions_table(trained, sheet)
        _tell(warnings, progress)
    if out is None:
        _print(predictions)
        return
    # A device or a pipe cannot be replaced, and has no earlier content to keep.
    is_special = out.exists() and not out.is_file()
    with (
        writing_to(out),
        nullcontext(out) if is_special else replacing(out.resolve()) as path,
        path.open("wb") as file,
    ):
        _write(predictions, file)
    progress.note(f"Wrote {out}.")


def _check_output(out: Path, inputs: list[str | None]) -> None:
    if out.is_dir() or not out.resolve().parent.is_dir():
        raise UsageError(f"--out must name a file in a folder that exists, and {out} does not.")
    given = (Path(path).expanduser() for path in inputs if path)
    if out.exists() and any(path.exists() and out.samefile(path) for path in given):
        raise UsageError(f"--out would replace {out}, which is an input. Choose another file.")


def _tell(findings: list[Finding], progress: Progress) -> None:
    """Warnings are shown even under --quiet, since no result is stored to hold them."""
    for finding in findings:
        if finding.warning:
            click.echo(printable(f"Warning: {finding.text}"), err=True)
        else:
            progress.note(finding.text)


def _print(predictions: "pd.DataFrame") -> None:
    try:
        _write(predictions, sys.stdout.buffer)
    except BrokenPipeError:
        raise  # the reader has seen enough, and click ends quietly
    except OSError as error:
        # Python would try to write the rest as it exits, and fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise GdcurveError(f"Cannot write the predictions: {error.strerror}.") from None


def _write(predictions: "pd.DataFrame", file: BinaryIO) -> None:
    """As bytes, so that the CSV is UTF-8 whatever the terminal's encoding."""
    predictions.to_csv(file, index=False, lineterminator="\n", float_format="%.7g")
    file.flush()
