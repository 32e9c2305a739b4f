"""The commands, as a user meets them."""

import html
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from command import gd

import gdcurve
from gdcurve.pipeline.request import expand

ROOT = Path(__file__).parents[2]
EXAMPLE = str(ROOT / "data" / "example.csv")
QUICK = ["--repeats", "10", "--sizes", "4,10,20"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_a_run_writes_its_files_and_names_their_folder():
    result = gd("run", "--dataset", "pima", *QUICK)
    names = ["curve.csv", "summary.csv", "crossover.csv", "splits.csv.gz", "run.json"]
    names += ["curve.png", "curve.pdf", "report.html"]
    assert set(files_in("results/pima")) == set(names)
    assert result.stdout.endswith("\nWrote results/pima/\n")
    curve, splits = (pd.read_csv(f"results/pima/{name}") for name in ("curve.csv", "splits.csv.gz"))
    assert ",".join(curve).startswith("dataset,model,m,repeats,error,std,se,separable")
    by_point = splits.groupby(["model", "m"], sort=False)["error"]
    assert curve["error"].tolist() == pytest.approx(by_point.mean().tolist())
    assert curve["se"].tolist() == pytest.approx(by_point.sem().tolist(), rel=1e-4)
    assert curve.eval("train_error < error and error_low < error < error_high").all()


@pytest.mark.parametrize(
    "models", ["naive-bayes,logistic", "logistic,sklearn.tree.ExtraTreeClassifier"]
)
def test_the_number_of_workers_changes_no_byte(models):
    for jobs in "12":
        sizes = ["--sizes", "2,9", "--repeats", "260"]
        gd("run", "--dataset", "lenses", "--models", models, *sizes, "--jobs", jobs, "--out", jobs)
    assert files_in("1/lenses") == files_in("2/lenses")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("--dataset pimma", "'pima'"),
        ("--dataset pima --models logistc", "'logistic'"),
        ("--dataset pima --models logistic:turn=3", "'turns'"),
        ("--dataset pima --models logistic,logistic", "twice"),
        ("--dataset pima --models a=lda,a=qda", "twice"),
        ("--dataset pima --models logistic-l2:C=(1", "brackets"),
        ("--dataset pima --sizes 768", "2 to 767"),
        ("--dataset pima --sizes 1", "2 to 767"),
        ("--dataset pima --sizes papr", "'paper'"),
        ("--dataset pima --sizes 5,x", "sizes"),
        ("--dataset pima --repeats 0", "repeats"),
        ("--dataset pima --features standardise", "'standardize'"),
        ("--dataset pima --bins 3", "discretize"),
        ("--dataset pima --target age", "--data"),
        ("--dataset pima --metric log-loss --models nearest-centroid", "probabilities"),
        (f"--data {EXAMPLE} --target Churn --ties positive", "--positive"),
        (f"--data {EXAMPLE} --target Churn --sizes paper", "auto"),
        (f"--data {EXAMPLE} --data {EXAMPLE} --target Churn", "share the folder"),
        ("--config none.toml", "none.toml"),
        ("", "--dataset"),
    ],
)
def test_wrong_usage_gets_advice_and_writes_nothing(arguments, advice):
    words = [word.replace("\0", EXAMPLE) for word in arguments.replace(EXAMPLE, "\0").split()]
    assert advice in gd("run", *words, status=2).stderr
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('repeat = 5\n[[datasets]]\nname = "pima"', "'repeats'"),
        ('[[datasets]]\nname = "pima"\nmodel = ["lda"]', "'models'"),
        ("[[datasets]]\nrepeats = 3", "`name`"),
        ("datasets = 3", "list"),
        ("repeats = ", "TOML"),
        ('models = ["this.Model"]\ndatasets = ["pima"]', "sklearn"),
    ],
)
def test_a_bad_config_gets_advice(text, advice):
    Path("bad.toml").write_text(text)
    assert advice in gd("run", "--config", "bad.toml", status=2).stderr
    assert "this" not in sys.modules


def test_flags_beat_entries_and_entries_beat_defaults():
    Path("mine.toml").write_text(
        'repeats = 5\nsizes = [4, 8]\nmodels = ["lda"]\n'
        '[[datasets]]\nname = "lenses"\nmodels = ["logistic"]\nrepeats = 6\n'
        '[[datasets]]\nname = "liver"\n'
    )
    gd("run", "--config", "mine.toml", "--repeats", "7")
    curves = pd.read_csv("results/mine/curves.csv")
    assert set(zip(curves["dataset"], curves["model"], curves["repeats"], strict=True)) == {
        ("lenses", "logistic", 7),
        ("liver", "lda", 7),
    }
    assert {"mine.png", "mine-excess.png", "summaries.csv", "crossovers.csv"} < {
        *files_in("results/mine")
    }


def test_an_unwritable_folder_is_reported_before_any_work(monkeypatch):
    monkeypatch.setattr(
        "gdcurve.engine.runner.Runner.measure", lambda *_: pytest.fail("work started")
    )
    Path("taken").write_text("a file")
    assert (
        "Cannot write to taken"
        in gd("run", "--dataset", "pima", "--out", "taken/x", status=1).stderr
    )


def test_sick_alone_fails_offline_and_says_how_to_get_it():
    assert "gdcurve fetch sick" in gd("run", "--dataset", "sick", status=1).stderr


def test_an_optional_dataset_keeps_its_stored_result():
    Path("two.toml").write_text(
        '[[datasets]]\nname = "lenses"\n[[datasets]]\nname = "sick"\noptional = true\n'
    )
    assert "gdcurve fetch sick" in gd("run", "--config", "two.toml", *QUICK).stderr
    assert "no stored result" in str(gdcurve.load("results/two"))
    gdcurve.run(EXAMPLE, "Churn", name="sick", repeats=5, sizes=[9]).save("results/two")
    stored = files_in("results/two/sick")
    assert gd("run", "--config", "two.toml", *QUICK).output.count("left in place") == 1
    assert files_in("results/two/sick") == stored
    result = gdcurve.load("results/two")
    assert set(result.curve["dataset"]) == {"lenses", "sick"}
    assert "not recomputed" in result.plot().figure.axes[1].texts[-1].get_text()


def test_one_datasets_failure_does_not_discard_the_others():
    result = gd("run", "--dataset", "sick", "--dataset", "lenses", *QUICK, status=1)
    assert "sick" in result.stderr
    assert len(pd.read_csv("results/lenses/curve.csv")) == 6


def test_other_results_go_to_the_history_and_other_files_stay():
    gd("run", "--dataset", "lenses", *QUICK, "--forecast", "30")
    earlier = files_in("results/lenses")
    Path("results/lenses/notes.txt").write_text("mine")
    assert ".history" not in gd("run", "--dataset", "lenses", *QUICK, "--forecast", "30").output
    assert ".history" in gd("run", "--dataset", "lenses", *QUICK, "--seed", "1").stderr
    [kept] = Path("results/.history").glob("*/lenses")
    assert files_in(kept) == earlier
    assert Path("results/lenses/notes.txt").read_text() == "mine"
    assert not Path("results/lenses/forecast.csv").exists()


def test_plot_redraws_from_the_csvs_alone():
    gd("run", "--dataset", "optdigits", *QUICK)
    drawn = {path: path.read_bytes() for path in Path("results").rglob("*.png")}
    for path in (*drawn, *Path("results").rglob("splits.csv.gz")):
        path.unlink()
    gd("plot", "results")
    assert all(path.exists() for path in drawn)
    curve = Path("results/optdigits-0-1/curve.csv")
    before = curve.with_suffix(".png").read_bytes()
    pd.read_csv(curve).eval("error = error / 2").to_csv(curve, index=False)
    assert "curve.csv was changed" in gd("plot", "results/optdigits-0-1").stderr
    assert curve.with_suffix(".png").read_bytes() != before


@pytest.mark.parametrize("command", ["plot", "compare"])
def test_a_folder_without_results_is_refused(command):
    assert "no results" in gd(command, ".", status=2).stderr


def test_a_later_format_is_refused():
    gd("run", "--dataset", "lenses", *QUICK)
    record = Path("results/lenses/run.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 99}))
    assert "Upgrade" in gd("plot", "results", status=1).stderr


@pytest.mark.parametrize("name", ["=1+1", "$x^$", "[red]", "..", "_a", "NA", "007", "'q"])
def test_names_stay_text(name):
    frame = pd.read_csv(EXAMPLE).replace({"Churn": {"Yes": "[/bold]$\\x$"}})
    frame.assign(**{"[red]../x": 1}).to_csv(f"{name}.csv", index=False)
    result = gd("run", "--data", f"{name}.csv", "--target", "Churn", *QUICK)
    assert (
        name in result.stdout and "[red]../x" in result.stderr and "[/bold]$\\x$" in result.stderr
    )
    [curve] = Path("results").glob("*/curve.csv")
    assert not curve.read_text().splitlines()[1].startswith("=")
    loaded = gdcurve.load("results")
    assert set(loaded.curve["dataset"]) == {name}
    assert loaded.plot().get_title() == name


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf_8_is_spelt_out():
    name = os.fsdecode(b"caf\xe9")
    Path(f"{name}.csv").write_bytes(Path(EXAMPLE).read_bytes())
    Path(f"{name}.toml").write_text('models = ["lda"]')
    arguments = "--data", f"{name}.csv", "--config", f"{name}.toml", "--target", "Churn"
    assert "Wrote results/caf\\xe9/" in gd("run", *arguments, *QUICK).stdout
    [out] = Path("results").iterdir()
    assert set(gdcurve.load(out).curve["dataset"]) == {"caf\\xe9"}


def test_the_recorded_command_repeats_the_run():
    Path("my table.csv").write_bytes(Path(EXAMPLE).read_bytes())
    Path("c.toml").write_text(
        'seed = 3\nmodels = {plain = "naive-bayes", "my L2" = "logistic-l2:C=2"}\n[[datasets]]\n'
        'data = "my table.csv"\ntarget = "Churn"\ndrop = ["Age", "Plan"]\nfeatures = "discretize"'
    )
    gd("run", "--config", "c.toml", *QUICK, "--bins", "3", "--metric", "auc")
    first = gdcurve.load("results/c")
    assert list(first.summary["model"]) == ["plain", "my L2"]
    command = first.datasets[0].record.command
    gd(*shlex.split(command)[1:])
    assert files_in("results/my table") == files_in("results/c/my table")
    assert html.escape(command, quote=False) in Path("results/my table/report.html").read_text()


def test_the_answer_comes_first_and_python_is_told_the_same():
    done = gd("run", "--data", EXAMPLE, "--target", "Churn", "--repeats", "10")
    result = gdcurve.run(EXAMPLE, "Churn", repeats=10)
    answer = [found.text for found in result.datasets[0].findings if found.topic == "answer"]
    assert done.stdout.startswith("\n".join(answer)) and answer[0].startswith("example: 400 rows")
    shown = [line for line in done.output.splitlines() if not line.startswith(("Wrote", "Compil"))]
    assert "CustomerID" in done.stderr and set(shown) == set(str(result).splitlines())
    assert str(gdcurve.load("results")) == str(result)


def test_many_panels_get_a_row_each():
    done = gd("run", "--dataset", "lenses,liver,voting", "--sizes", "paper", "--repeats", "20")
    rows = done.stdout.split("\n\n")[0].splitlines()[2:]
    for row, dataset in zip(rows, gdcurve.load("results").datasets, strict=True):
        last = dataset.curve.query("m == m.max()").sort_values("error").iloc[0]
        assert row.startswith(dataset.name) and f"{last['error']:.3f} {last['model']}" in row


def test_the_built_in_texts_are_run_as_a_users_table_is():
    gd("run", "--dataset", "subjectivity", "--sizes", "20,50", "--repeats", "2")
    [dataset] = gdcurve.load("results").datasets
    assert dataset.panel is None and list(dataset.kinds) == ["naive-bayes", "logistic-l2", "hybrid"]
    assert "subjectivity" in gd("datasets").stdout and len(expand("all")) == 15


def test_a_table_on_standard_input_gives_the_files_curves():
    gd("run", "--data", "-", "--target", "Churn", *QUICK, input=Path(EXAMPLE).read_bytes())
    gd("run", "--data", EXAMPLE, "--target", "Churn", *QUICK)
    piped, read = (pd.read_csv(f"results/{name}/curve.csv") for name in ("stdin", "example"))
    assert piped["error"].tolist() == read["error"].tolist()
    assert list(read["model"].unique()) == ["naive-bayes", "logistic-l2", "hybrid", "forest"]


@pytest.mark.parametrize(
    "text", [",No,Yes\nNo,0,1\nYes,5,0\n", "true;YES; no\nyes;0;5,0\nno;1;0\n"]
)
def test_a_cost_matrix_is_matched_by_name(text):
    Path("costs.csv").write_text(text)
    gd("run", "--data", EXAMPLE, "--target", "Churn", *QUICK, "--costs", "costs.csv")
    record = json.loads(Path("results/example/run.json").read_text())
    costs = pd.DataFrame(record["settings"]["costs"], record["classes"], record["classes"])
    assert costs.loc["Yes", "No"] == 5 and costs.loc["No", "Yes"] == 1
    assert set(pd.read_csv("results/example/curve.csv")["metric"]) == {"cost"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",No,Maybe\nNo,0,1\nMaybe,5,0\n", "'Yes'"),
        (",No,Yes\nNo,0,\nYes,5,0\n", "no number"),
        ("No,Yes\n0,1\n5,0\n", "first column"),
    ],
)
def test_a_bad_cost_matrix_is_explained(text, cause):
    Path("costs.csv").write_text(text)
    result = gd("run", "--data", EXAMPLE, "--target", "Churn", "--costs", "costs.csv", status=1)
    assert cause in result.stderr


def test_help_loads_no_numerical_library():
    code = "import sys, gdcurve.cli; print({'numpy', 'pandas', 'rich'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_output_survives_an_encoding_that_lacks_its_symbols(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert b"logistic-l2" in subprocess.check_output([sys.executable, "-m", "gdcurve", "models"])
