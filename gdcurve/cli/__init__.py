"""The commands. Each parses, calls the library and prints, and imports the engine only when run."""

import atexit
import gc
import io
import os
import sys
from typing import Any

import click

from gdcurve.cli.data import datasets, fetch
from gdcurve.cli.figures import compare, plot
from gdcurve.cli.models import models
from gdcurve.cli.predict import predict
from gdcurve.cli.run import run
from gdcurve.cli.simulate import simulate
from gdcurve.errors import GdcurveError, UsageError, printable

INTERRUPTED = 130
LASTING_OBJECTS = 1_000_000  # that imports make, and that need not be searched for cycles


class _Commands(click.Group):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """The process is the command's own, so it may change what a library should not."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # a pipe's encoding may lack a character
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # more would start, spin and go unused
        os.environ["VECLIB_MAXIMUM_THREADS"] = "1"  # macOS's Accelerate reads this as it starts
        # After Ctrl-C, joblib's tracker frees the workers' locks, and need not say so.
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
        gc.set_threshold(LASTING_OBJECTS)
        atexit.register(gc.freeze)
        return super().__call__(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GdcurveError as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except MemoryError:
            raise click.ClickException(
                "Out of memory. Use fewer --jobs or smaller --sizes."
            ) from None
        except KeyboardInterrupt:
            resumes = ctx.invoked_subcommand in (run.name, simulate.name)
            advice = " The same command resumes where it stopped." if resumes else ""
            click.echo(f"\nInterrupted.{advice}", err=True)
            sys.stdout.flush()
            os._exit(INTERRUPTED)  # a normal exit would unload libraries under running kernels


@click.group(
    cls=_Commands,
    commands=[run, predict, plot, compare, simulate, datasets, models, fetch],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="gdcurve")
def main() -> None:
    """Learning curves of generative and discriminative classifiers, after Ng and Jordan (2001).

    \b
    gdcurve run --dataset adult
    gdcurve run --data churn.csv --target Churn
    gdcurve predict --data churn.csv --target Churn --model hybrid --new new.csv
    """
