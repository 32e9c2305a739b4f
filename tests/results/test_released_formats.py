"""What holds for the stored folders of every release."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import gdcurve


@pytest.mark.parametrize("release", ["format-1", "format-2", "format-3"])
def test_a_new_run_replaces_it_and_keeps_it_in_the_history(release, tmp_path):
    out = shutil.copytree(Path(__file__).parent / release / "run", tmp_path / "run")
    earlier = gdcurve.load(out / "lenses")
    gdcurve.run("lenses", sizes=[5], repeats=2, out=out)
    [kept] = out.glob(".history/2*")
    assert gdcurve.load(kept / "lenses").curve.equals(earlier.curve)
    assert not list(out.glob("*.csv")) and (kept / "comparison.csv").is_file()


def test_format_3_opens_whole_and_gets_its_verdict(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "format-3" / "run", tmp_path / "run")
    for name in "lenses", "example":
        loaded = gdcurve.load(out / name)
        stored = pd.read_csv(out / name / "summary.csv")
        assert "rate" in stored and list(loaded.summary) == list(stored)
        assert "rows_ratio" in loaded.crossover
        assert loaded.datasets[0].record.sentences[1] in str(loaded)
    assert loaded.datasets[0].record.sentences[1].startswith(loaded.datasets[0].verdict.headline)
    loaded.save(tmp_path / "again")
    assert gdcurve.load(tmp_path / "again").summary.equals(loaded.summary)
