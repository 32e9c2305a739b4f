"""Every `sh`, `toml` and `python` example in the manual runs, with few repeats."""

import re
import shlex
import shutil
from functools import partial
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import gdcurve
from gdcurve.analysis.summary import NO_ASYMPTOTE
from gdcurve.analysis.wording import rows, value, with_interval
from gdcurve.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [
    *ROOT.glob("*.md"),
    *ROOT.glob("docs/*.md"),
    *ROOT.glob("[br]*/*.md"),
    ROOT / "data/README.md",
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("gdcurve ")]


def pages_with(examples):
    found = [page for page in sorted(PAGES) if examples(page)]
    return pytest.mark.parametrize("page", found, ids=[page.name for page in found])


@pytest.fixture(autouse=True)
def in_a_copy_of_the_examples(tmp_path, monkeypatch):
    for folder in "data", "configs":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


def succeed(arguments):
    few = ["--repeats", "3"] if arguments[0] in ("run", "simulate") else []
    result = CliRunner().invoke(main, [*arguments, *few], catch_exceptions=False)
    assert result.exit_code == 0, f"{arguments}: {result.output}"


@pages_with(commands)
def test_the_commands_run(page):
    for arguments in commands(page):
        succeed(arguments)


@pages_with(lambda page: blocks(page, "python"))
def test_the_python_runs(page, monkeypatch):
    monkeypatch.setattr(gdcurve, "run", partial(gdcurve.run, repeats=3))
    exec("".join(blocks(page, "python")), {})


@pages_with(lambda page: blocks(page, "text"))
def test_a_printed_answer_is_what_the_run_above_it_prints(page):
    number = re.compile(r"\d\.\d{3}")
    for above, below in pairwise(page.read_text().split("```text\n")):
        command = re.findall(r"^gdcurve (run .*)", above, re.MULTILINE)[-1]
        printed = CliRunner().invoke(main, shlex.split(command)).output
        shown = below.split("```")[0]
        # Another kind of processor may round the last digit the other way.
        start = number.sub("0.000", printed).index(number.sub("0.000", shown))
        figures = number.findall(printed[start : start + len(shown)])
        assert list(map(float, number.findall(shown))) == pytest.approx(
            list(map(float, figures)), abs=0.0015
        )


def test_the_example_config_runs():
    [config] = blocks(ROOT / "docs" / "running.md", "toml")
    Path("example.toml").write_text(config)
    succeed(["run", "--config", "example.toml"])


@pages_with(lambda page: True)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_every_column_and_state_is_defined():
    gdcurve.run("pima", sizes=[5, 8], repeats=2, forecast=900, out="out")
    succeed(["compare", "out"])
    defined = set(re.findall(r"`([\w -]+)`", (ROOT / "results/README.md").read_text()))
    for path in Path("out").rglob("*.csv*"):
        assert set(pd.read_csv(path)) <= defined, path.name
    assert set(NO_ASYMPTOTE) <= defined


def table_rows(page, header):
    """The cells of the table whose header starts so, the header first."""
    lines = page.read_text().split(f"\n| {header}")[1].split("\n\n")[0].splitlines()
    found = [f"| {header}{lines[0]}", *lines[2:]]
    return [[cell.strip(" `").replace(",", "") for cell in row.split("|")[1:-1]] for row in found]


def test_the_theorys_tables_are_the_committed_results_within_their_noise():
    page = ROOT / "docs/theory.md"
    efficiency = pd.read_csv(ROOT / "results/efron/efficiency.csv").groupby("m")
    _, formula, *measured = table_rows(page, "Δ")
    for size, *cells in measured:
        stored = efficiency.get_group(int(size.removeprefix("m = ")))
        assert list(map(float, cells)) == pytest.approx(list(stored["efficiency"]), abs=0.02)
        assert list(map(float, formula[1:])) == pytest.approx(list(stored["efron"]), abs=5e-4)
    needed = pd.read_csv(ROOT / "results/scaling/scaling.csv", index_col=[1, 2, 3])["needed"]
    (_, _, *counts), *body = table_rows(page, "Family")
    group = ""
    for family, model, *cells in body:
        group = family.lower().replace(" ", "-") or group
        for n, cell in zip(counts, filter(None, cells), strict=False):
            stored = needed[group, model, int(n.removeprefix("n = "))]
            assert float(cell) == pytest.approx(stored, rel=0.25)


def results_table():
    """The README's rows, from the committed results."""
    folder = ROOT / "results/asymptotes"
    summary = pd.read_csv(folder / "summaries.csv", index_col=["dataset", "model"])

    for _, pair in pd.read_csv(folder / "crossovers.csv").iterrows():
        models = [summary.loc[pair["dataset"], name] for name in ("naive-bayes", "logistic")]
        sizes = [
            rows(row["m_90"]) + "+" * bool(row["m_90_is_lower_bound"]) if row["m_90"] > 0 else "–"
            for row in models
        ]
        ends = [f"{models[0]['m_last']:,}", *(value(row["last"]) for row in models)]
        crossing = with_interval(pair["m_cross_table"], None, None, rows) or "none"
        crossing = f"**{crossing}**" if pair["verdict"] == "crosses" else crossing
        yield f"| {' | '.join([pair['dataset'], *sizes, *ends, crossing])} |"


def test_the_readmes_table_and_gaps_are_the_committed_results():
    readme = (ROOT / "README.md").read_text()
    table = list(results_table())
    assert "\n".join(table) in readme
    crossings = [row.split("|")[-2].strip() for row in table]
    crossing, sure = len(table) - crossings.count("none"), sum("**" in cell for cell in crossings)
    assert f"cross on {crossing} panels. On the {sure} in bold" in " ".join(readme.split())
    for config in "figure1", "figure1-as-plotted":
        gap = pd.read_csv(ROOT / "results" / config / "comparison.csv")["mean_gap"].iloc[-1]
        assert f" {gap:.4f} " in readme
        assert f"`{config}.toml` | {gap:.4f} |" in (ROOT / "docs/reproduction.md").read_text()
