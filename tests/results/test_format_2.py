"""Folders that release 0.2.0 wrote, stored without their pictures and reports."""

import csv
import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import gdcurve
from gdcurve.cli import main
from gdcurve.results.csv_files import csv_bytes


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-2"), tmp_path / "stored")


def succeed(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def check_every_cell(table, path):
    """Compare a loaded table with its file, as the standard library reads that."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert list(table) == header and rows
    for loaded, written in zip(table.to_dict("records"), rows, strict=True):
        for value, cell in zip(loaded.values(), written, strict=True):
            if cell == "":
                assert pd.isna(value)
            elif cell in ("true", "false"):
                assert value is (cell == "true")
            else:
                assert value == (cell if isinstance(value, str) else float(cell))


def test_a_run_opens_whole(stored):
    result = gdcurve.load(stored / "run")
    assert [dataset.name for dataset in result.datasets] == ["lenses", "churn"]
    assert result.group.title == "Two tables"
    for dataset in result.datasets:
        folder = stored / "run" / dataset.name
        for path in folder.glob("*.csv*"):
            check_every_cell(getattr(dataset, path.name.partition(".")[0]), path)
        written = json.loads((folder / "run.json").read_bytes())
        assert {key: dataset.record[key] for key in written} == written
        assert all(finding["text"] in str(result) for finding in written["findings"])
    check_every_cell(result.curve, stored / "run/curves.csv")
    assert 500 in set(result.forecast["given"])
    assert [dataset.measure.label for dataset in result.datasets] == ["error", "1 − AUC"]


def test_every_table_is_written_again_with_the_same_bytes(stored):
    for dataset in gdcurve.load(stored / "run").datasets:
        folder = stored / "run" / dataset.name
        for path in folder.glob("*.csv"):
            assert csv_bytes(getattr(dataset, path.stem)).decode() == path.read_text("utf-8")
        assert csv_bytes(dataset.splits) == gzip.decompress((folder / "splits.csv.gz").read_bytes())


def test_a_run_is_redrawn_and_compared(stored):
    out = stored / "run"
    comparison = (out / "comparison.csv").read_text()
    succeed("plot", out)
    succeed("compare", out)
    drawn = {path.relative_to(out).as_posix() for path in out.rglob("*.png")}
    figures = "two", "two-excess", "comparison", "lenses/curve", "churn/curve"
    assert drawn == {f"{stem}.png" for stem in figures}
    assert "<h2>Use logistic.</h2>" in (out / "churn/report.html").read_text("utf-8")
    assert (out / "comparison.csv").read_text() == comparison


def test_a_simulation_opens_and_is_redrawn(stored):
    simulation = gdcurve.load(stored / "simulation")
    for stem in "curve", "asymptotes":
        check_every_cell(simulation.tables[stem], stored / f"simulation/{stem}.csv")
    assert simulation.record.versions["gdcurve"] == "0.2.0"
    succeed("plot", stored / "simulation")
    assert (stored / "simulation/curve.png").is_file()
