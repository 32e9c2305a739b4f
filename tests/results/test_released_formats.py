"""What holds for the stored folders of every release."""

import shutil
from pathlib import Path

import pytest

import gdcurve


@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_a_new_run_replaces_it_and_keeps_it_in_the_history(release, tmp_path):
    out = shutil.copytree(Path(__file__).parent / release / "run", tmp_path / "run")
    earlier = gdcurve.load(out / "lenses")
    gdcurve.run("lenses", sizes=[5], repeats=2, out=out)
    [kept] = out.glob(".history/2*")
    assert gdcurve.load(kept / "lenses").curve.equals(earlier.curve)
    assert not list(out.glob("*.csv")) and (kept / "comparison.csv").is_file()
