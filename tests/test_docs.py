"""Every `sh`, `toml` and `python` example in the manual runs, with few repeats."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import gdcurve
from gdcurve.analysis.summary import NO_ASYMPTOTE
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
