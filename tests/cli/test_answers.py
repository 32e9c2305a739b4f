"""What a newcomer reads: one verdict in every view, a useful measure, and a hint for each slip."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import gd

import gdcurve
from gdcurve.cli import main
from gdcurve.plots.figures import dataset_figure

QUICK = "--sizes", "100,270", "--repeats", "30", "--jobs", "1"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(signal=1.5, share=0.5, rows=300):
    rng = np.random.default_rng(0)
    y = np.arange(rows) < share * rows
    frame = pd.DataFrame(rng.normal(size=(rows, 2)) + signal * y[:, None] * [1, 0], columns=[*"ab"])
    frame.assign(y=np.where(y, "yes", "no")).sample(frac=1, random_state=0).to_csv(
        "t.csv", index=False
    )
    return "--data", "t.csv", "--target", "y"


@pytest.mark.parametrize(
    ("signal", "options", "headline"),
    [
        (1.5, ["--models", "naive-bayes,logistic-l2"], "Use logistic-l2"),
        (1.5, ["--models", "lda"], "lda beats guessing"),
        (0, ["--models", "naive-bayes,lda"], "No model is shown to beat guessing"),
        (0, ["--models", "lda"], "lda is not shown to beat guessing"),
        (1.5, ["--models", "naive-bayes,lda", "--repeats", "1"], "No verdict, since there are too"),
    ],
)
def test_every_view_has_the_one_stored_verdict(signal, options, headline):
    terminal = gd("run", *saved(signal), *QUICK, *options).stdout
    loaded = gdcurve.load("results/t")
    [dataset] = loaded.datasets
    assert dataset.record.verdict.headline.startswith(headline)
    views = {
        "terminal": terminal,
        "printed": str(loaded),
        "report": Path("results/t/report.html").read_text("utf-8"),
        "notebook": loaded._repr_html_().partition("<details>")[0],
        "plot": " ".join(text.get_text() for text in dataset_figure(dataset).axes[0].texts),
    }
    marks = "Use ", "beats guessing", "shown to beat guessing", "No verdict"
    for name, view in views.items():
        assert view.count(headline) == 1, name
        assert sum(map(view.count, marks)) == 1, name
    assert f"--model {dataset.verdict.model} " in terminal


def test_a_rare_class_is_measured_by_auc_unless_a_metric_is_named():
    table = *saved(share=0.06, rows=1000), "--models", "logistic-l2", *QUICK
    first, second, *_ = gd("run", *table).stdout.splitlines()
    assert '"no" has 94.0% of the rows, so the measure is AUC' in first
    assert second.startswith("logistic-l2 beats guessing: AUC 0.8")
    by_default = gdcurve.load("results/t").curve
    gd("run", *table, "--metric", "auc")
    pd.testing.assert_frame_equal(gdcurve.load("results/t").curve, by_default)
    assert "AUC" not in gd("run", *table, "--metric", "error").stdout
    gd(*shlex.split(gdcurve.load("results/t").datasets[0].record.command)[1:])
    assert set(gdcurve.load("results/t").curve["metric"]) == {"error"}
    assert "AUC" not in gd("run", *saved(share=0.2), "--models", "lda", *QUICK).stdout


@pytest.mark.parametrize(("share", "is_told"), [(0.04, True), (0.4, False)])
def test_predict_says_what_to_do_if_it_hardly_names_the_rare_class(share, is_told):
    notes = gd("predict", *saved(0.8, share, 1000), "--model", "lda", "--new", "t.csv").stderr
    assert ("Rank the rows by its probability, or give --costs." in notes) == is_told


def test_a_target_score_is_one_less_the_target_error():
    options = {"models": "lda", "metric": "auc", "repeats": 10, "jobs": 1}
    saved()
    by_score = gdcurve.run("t.csv", "y", target_score=0.8, **options)
    assert by_score.forecast.equals(gdcurve.run("t.csv", "y", target_error=0.2, **options).forecast)
    assert "reaches AUC 0.8" in str(by_score)


def test_adult_is_told_in_200_words_with_one_note_on_logistic():
    printed = gd("run", "--dataset", "adult", "--repeats", "5").stdout
    assert len(printed.split()) <= 200 and printed.count("logistic is the paper's") == 1
    assert printed.count("Convergence:") == printed.count("Asymptotic error:") == 2


def test_a_run_at_the_papers_sizes_gives_the_command_that_matches_its_points():
    printed = gd("run", "--dataset", "pima", "--sizes", "paper", "--repeats", "200").stdout
    [command] = [line for line in printed.splitlines() if line.startswith("gdcurve run")]
    gap = gd("compare", "results") and pd.read_csv("results/comparison.csv")["mean_gap"].iloc[-1]
    assert "To match them" not in gd(*shlex.split(command)[1:], "--repeats", "200").stdout
    gd("compare", "results")
    assert pd.read_csv("results/comparison.csv")["mean_gap"].iloc[-1] < 0.7 * gap


def test_text_alone_hears_of_embeddings():
    texts = [f"film {n} was {('dull', 'great')[n % 3 > 0]} to the end" for n in range(30)]
    frame, y = pd.DataFrame({"text": texts}), np.arange(30) % 2
    options = {"models": "naive-bayes", "sizes": [10], "repeats": 2}
    assert "embeddings" in str(gdcurve.run(frame, y, **options))
    assert "embeddings" not in str(gdcurve.run(frame.assign(x=np.sin(range(30))), y, **options))


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        ("run --data t.csv --target y --metric accuracy", "use --metric error"),
        ("run t.csv --target y", "--data FILE"),
        ("run --dataset t.csv --target y", "give --data t.csv"),
        ("run --data adult", "give --dataset adult"),
        ("run --dataset pima --model lda", "takes --models"),
        ("predict --data t.csv --target y --models=lda --new t.csv", "takes --model,"),
        ("predict --data t.csv --target y --model lda --new t.csv --threshold 0.3", "--costs"),
    ],
)
def test_a_slip_gets_the_right_hint(command, hint):
    saved()
    assert hint in gd(*command.split(), status=2).stderr


def test_the_help_has_every_option_in_a_section():
    text = gd("run", "--help").stdout
    assert text.index("Your table:") < text.index("--groups") < text.index("The experiment:")
    assert all(option.opts[0] in text for option in main.commands["run"].params)
