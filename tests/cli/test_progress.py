"""The time left, and the notice of a long run."""

import sys
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from gdcurve.cli import main
from gdcurve.pipeline.progress_bar import TerminalProgress


class Watched(TerminalProgress):
    def __init__(self):
        self.now, self.notes = 0, []
        self.note = self.notes.append
        super().__init__(clock=lambda: self.now)

    def work(self, seconds, units):
        self.now += seconds
        self.advance(units)
        return self._bar.tasks[0].fields["left"]


def test_the_time_left_follows_the_pace_and_not_the_compile_or_resumed_work():
    progress = Watched()
    progress.begin("a", 100)
    progress.work(1, 1)
    progress.skip(39)
    progress.compiling()
    progress.work(15, 10)
    assert progress.work(4, 10) == "about 16 s left"
    assert progress.work(296, 10) == "about 8 min left"


def test_a_run_that_turns_out_to_be_long_says_so_once():
    progress = Watched()
    progress.begin("a", 100)
    progress.expect(60, "do less")
    for _ in range(2):
        progress.work(6, 1)
    assert not progress.notes
    for _ in range(5):
        progress.work(6, 1)
    assert progress.notes == ["This will take about 10 min. To shorten it, do less."]


def test_in_a_notebook_the_bar_is_one_output_that_is_updated_and_then_emptied(monkeypatch):
    shown = []
    output = SimpleNamespace(update=lambda content, **_: shown.append(content))
    ipython = SimpleNamespace(display=lambda *_, **__: output)
    monkeypatch.setitem(sys.modules, "IPython.display", ipython)
    progress = Watched()
    progress._console.is_jupyter = True
    with progress:
        progress.begin("a", 100)
        progress.work(0.01, 1)  # too soon to be shown
        progress.work(1, 49)
    assert len(shown) == 3 and shown[-1] == {"text/plain": ""}
    assert [str(cell) for cell in shown[1].columns[2].cells] == [" 50%"]


@pytest.mark.parametrize(("repeats", "is_long"), [("10", False), ("30000", True)])
def test_a_long_run_says_so_before_any_work(repeats, is_long, tmp_path, monkeypatch):
    def stop(*_):
        raise SystemExit

    monkeypatch.setattr("gdcurve.engine.runner.Runner.measure", stop)
    arguments = ["run", "--dataset", "pima", "--models", "lda,boosting", "--sizes", "500"]
    arguments += ["--jobs", "2", "--repeats"]
    said = CliRunner().invoke(main, [*arguments, repeats, "--out", str(tmp_path)]).stderr
    assert ("fewer --repeats" in said and "without boosting" in said) == is_long
