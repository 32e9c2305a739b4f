"""Folders that release 0.1.0 wrote, stored without their pictures."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import gdcurve
from gdcurve.cli import main


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "stored")


def succeed(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_a_run_opens_whole(stored):
    result = gdcurve.load(stored / "run")
    assert [dataset.name for dataset in result.datasets] == ["lenses", "churn: 2026"]
    assert result.group.title == "Two tables"
    assert result.curve["error"].equals(pd.read_csv(stored / "run/curves.csv")["error"])
    assert (len(result.summary), len(result.crossover), len(result.forecast)) == (4, 2, 2)
    assert len(result.splits) == result.curve["repeats"].sum()
    written = json.loads((stored / "run/churn_ 2026/run.json").read_text())
    for key, value in written.items():
        assert result.datasets[1].record[key] == value
    assert all(sentence in str(result) for sentence in written["sentences"])


def test_a_run_is_redrawn_compared_and_saved_again(stored):
    succeed("plot", stored / "run")
    succeed("compare", stored / "run")
    drawn = {path.relative_to(stored / "run").as_posix() for path in stored.rglob("*.png")}
    figures = "two", "two-excess", "comparison", "lenses/curve", "churn_ 2026/curve"
    assert drawn == {f"{stem}.png" for stem in figures}
    lenses = gdcurve.load(stored / "run/lenses")
    lenses.save(stored / "again")
    assert gdcurve.load(stored / "again").curve.equals(lenses.curve)


def test_a_simulation_opens_and_is_redrawn(stored):
    simulation = gdcurve.load(stored / "simulation")
    assert simulation.curve["error"].equals(pd.read_csv(stored / "simulation/curve.csv")["error"])
    assert simulation.record.versions["gdcurve"] == "0.1.0"
    assert "bayes error" in str(simulation)
    succeed("plot", stored / "simulation")
    assert (stored / "simulation/curve.png").is_file()
