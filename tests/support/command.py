"""Runs the command in this process."""

from click.testing import CliRunner

from gdcurve.cli import main


def gd(*arguments, status=0, **options):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result
