"""A drawing that was edited is kept before it is replaced, and one that was not leaves no copy."""

from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

import gdcurve
from gdcurve.cli import main

EXAMPLE = Path(__file__).parents[2] / "data" / "example.csv"
QUICK = "--repeats 3 --models naive-bayes,lda --jobs 1 --out out"
RUN, SIMULATE = f"run --dataset lenses,liver --sizes 4,6 {QUICK}", f"simulate --sizes 4,8 {QUICK}"
DRAWINGS = ["liver/report.html", "liver/curve.png", "lenses+liver.pdf"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def do(line):
    if line == "save":
        gdcurve.load("out").save("out")
    else:
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output


def history():
    files = (path for path in Path("out").glob(".history/*/**/*") if path.is_file())
    return {Path(*path.parts[3:]).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ([RUN], RUN, DRAWINGS),
        ([RUN], "plot out", DRAWINGS),
        ([RUN], "save", DRAWINGS),
        ([RUN, "compare out"], "compare out", ["comparison.png"]),
        ([SIMULATE], SIMULATE, ["curve.pdf"]),
        ([SIMULATE], "plot out", ["curve.png"]),
    ],
    ids=["run", "plot", "save", "compare", "simulate", "plot a simulation"],
)
def test_the_edited_drawings_are_kept_and_no_others(first, second, names):
    for line in first:
        do(line)
    drawn = {name: Path("out", name).read_bytes() for name in names}
    edited = {name: content + b"a note" for name, content in drawn.items()}
    for name, content in edited.items():
        Path("out", name).write_bytes(content)
    do(second)
    assert history() == edited
    assert {name: Path("out", name).read_bytes() for name in names} == drawn


def test_a_table_is_drawn_from_its_csvs_as_it_was_by_its_run():
    gdcurve.run(EXAMPLE, "Churn", repeats=5, jobs=1, out="out")
    do("plot out")
    assert not history()


def test_panels_beyond_the_papers_sizes_are_summed_up_in_a_figure_that_their_group_owns():
    def save(sizes):
        run = gdcurve.run(["lenses", "liver"], sizes=sizes, models="lda", repeats=2)
        columns = {"m_90": 5, "m_90_is_lower_bound": False}
        datasets = [replace(d, summary=d.summary.assign(**columns)) for d in run.datasets]
        gdcurve.Result(datasets, run.group).save("out")
        return Path("out/lenses+liver-lesson.png").exists()

    assert save([4, 6]) and not save("paper")


def test_an_edited_drawing_outdates_no_comparison():
    do(RUN)
    do("compare out")
    Path("out/liver/report.html").write_text("a note")
    do(RUN)
    assert Path("out/comparison.csv").is_file() and history() == {"liver/report.html": b"a note"}
