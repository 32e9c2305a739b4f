"""`gdcurve predict`, and the line with which a run's answer leads to it."""

import io
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import gd

import gdcurve

DATA = Path(__file__).parents[2] / "data"
OLD = pd.read_csv(DATA / "example.csv")
FIT = ["predict", "--data", str(DATA / "example.csv"), "--target", "Churn", "--model"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed(*arguments):
    return pd.read_csv(io.StringIO(gd(*arguments).stdout), dtype=str, keep_default_na=False)


def predict(old, new, *options):
    """For a table with the target y, and the text of a file of new rows."""
    old.to_csv("old.csv", index=False)
    Path("new.csv").write_text(new)
    fit = ["predict", "--data", "old.csv", "--target", "y", "--model", "naive-bayes"]
    return printed(*fit, "--new", "new.csv", *options)


def colours():
    return pd.DataFrame(
        {"a": ["red", "blue"] * 10, "b": ["big", "big", "small", "small"] * 5}
    ).assign(y=["yes", "no"] * 9 + ["no", "yes"])


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "json"])
def test_each_new_row_gets_its_identifier_prediction_and_probabilities(suffix):
    new = OLD.drop(columns="Churn").iloc[::-20, ::-1]
    name = f"new.{suffix}"
    if suffix == "json":
        new.to_json(name, orient="records")
    else:
        getattr(new, f"to_{suffix}".replace("xlsx", "excel"))(name, index=False)
    result = gd(*FIT, "hybrid", "--new", name)
    table = pd.read_csv(io.StringIO(result.stdout))
    fitted = gdcurve.Classifier("hybrid").fit(OLD, "Churn")
    assert list(table) == ["CustomerID", "prediction", "p_No", "p_Yes"]
    assert table["CustomerID"].tolist() == new["CustomerID"].tolist()
    assert table["prediction"].tolist() == fitted.predict(new).tolist()
    np.testing.assert_allclose(table[["p_No", "p_Yes"]], fitted.predict_proba(new), rtol=1e-6)
    assert result.stderr == "Fitted hybrid on 400 rows of example, without CustomerID.\n"


def test_costs_move_the_decision_and_a_model_without_probabilities_prints_none():
    new = ["--new", str(DATA / "example.csv")]
    table = printed(*FIT, "lda", *new, "--costs", str(DATA / "example-costs.csv"))
    assert ((table["p_Yes"].astype(float) > 1 / 6) == (table["prediction"] == "Yes")).all()
    assert list(printed(*FIT, "nearest-centroid", *new)) == ["CustomerID", "prediction"]


def test_no_row_is_dropped_however_odd():
    rows = ["mauve,huge", *["red,big"] * 8, ",", "a,b", "Total,"]
    assert len(predict(colours(), "\n".join(["a,b", *rows, ""]))) == len(rows)
    Path("old.csv").write_text(colours().to_csv(index=False, header=False))
    Path("new.csv").write_text(",\nred,\nred,big\nred,big\n")
    fit = ["predict", "--data", "old.csv", "--no-header", "--target", "3", "--model", "lda"]
    assert len(printed(*fit, "--new", "new.csv")) == 4


def test_a_blank_line_is_a_row_in_a_file_of_one_column():
    table = predict(colours()[["a", "y"]], "a\n\nred\n\nblue\n")
    assert table["prediction"].tolist()[1::2] == ["yes", "no"]
    assert table["p_yes"].tolist()[::2] == ["0.5", "0.5"]


def test_the_training_files_line_of_units_is_skipped_in_the_new_file():
    units = pd.DataFrame([{"a": "Which colour?", "b": "What size?", "y": "Bought?"}])
    old = pd.concat([units, colours()])
    assert len(predict(old, "b,a\nWhat size?,Which colour?\nbig,red\n")) == 1


def test_a_workbook_may_have_one_column_and_an_array_no_labels():
    pd.DataFrame({"a": ["red", "blue"]}).to_excel("new.xlsx", index=False)
    colours()[["a", "y"]].to_csv("old.csv", index=False)
    fit = ["predict", "--target", "y", "--model", "lda", "--data"]
    assert printed(*fit, "old.csv", "--new", "new.xlsx")["prediction"].tolist() == ["yes", "no"]
    X = np.random.default_rng(0).normal(size=(20, 2))
    np.savez("old.npz", X=X, y=X[:, 0] > 0)
    np.savez("new.npz", X=X[:3])
    np.save("new.npy", X[:3])
    for new in "new.npz", "new.npy":
        assert len(printed(*fit, "old.npz", "--new", new)) == 3


def test_users_text_stays_text():
    old = colours().assign(id=range(100, 120), y=["-1", "=1+1"] * 10)
    table = predict(old, "id,a,b\n007,red,big\n@SUM(A1),blue,big\n\x1b[2J,red,big\n,red,big\n")
    assert list(table) == ["id", "prediction", "p_-1", "p_=1+1"]
    assert table["id"].tolist() == ["007", "'@SUM(A1)", "\\x1b[2J", ""]
    assert table["prediction"].tolist() == ["-1", "'=1+1", "-1", "-1"]
    assert predict(old, "id,a,b\n007,red,big\n", "--columns", "a")["id"].tolist() == ["007"]


def test_a_missing_column_or_table_is_named():
    OLD.drop(columns="Plan").to_csv("new.csv", index=False)
    result = gd(*FIT, "lda", "--new", "new.csv", status=1)
    assert "no column 'Plan'" in result.stderr and not result.stdout
    assert "--data FILE" in gd("predict", "--model", "lda", "--new", "new.csv", status=2).stderr


def test_a_closed_pipe_gives_no_traceback():
    command = [
        sys.executable,
        "-m",
        "gdcurve",
        *FIT,
        "lda",
        "--new",
        DATA / "example.csv",
        "--quiet",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def line_of(result):
    [finding] = [finding for finding in result.datasets[0].findings if finding.topic == "use"]
    return finding.text.split("\n")[1]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"models": {"my best": "hybrid:handover=3:drop=(Plan,Age)"}, "metric": "balanced-error"},
        {"models": ["lda"], "groups": "Tenure", "costs": DATA / "example-costs.csv"},
        {"models": ["lda"], "test": "new.csv", "features": "discretize", "bins": 3},
    ],
)
def test_the_answers_command_works_when_pasted(options):
    table = OLD.rename(columns={"Churn": "Won't stay"})
    table[:300].to_csv("my old.csv", index=False)
    table[300:].to_csv("new.csv", index=False)
    result = gdcurve.run("my old.csv", "Won't stay", sizes=[100], repeats=2, **options)
    program, *arguments = shlex.split(line_of(result))
    fitted, table = result.classifier(), printed(*arguments)
    assert program == "gdcurve" and table["prediction"].tolist() == list(fitted.predict("new.csv"))
    expected = fitted.predict_proba("new.csv")[:, 1]
    np.testing.assert_allclose(table["p_Yes"].astype(float), expected, rtol=1e-6)


def test_a_frames_answer_has_a_line_of_python():
    result = gdcurve.run(OLD, "Churn", models={"it's": "lda"}, sizes=[100], repeats=2)
    predicted = eval(line_of(result), {"result": result, "new_rows": OLD[:5]})
    assert (
        predicted.tolist() == gdcurve.Classifier("lda").fit(OLD, "Churn").predict(OLD[:5]).tolist()
    )


NEW = [*FIT, "naive-bayes", "--new", str(DATA / "example.csv")]


def test_out_saves_what_would_be_printed():
    assert not gd(*NEW, "--out", "saved.csv").stdout
    assert Path("saved.csv").read_bytes() == gd(*NEW).stdout_bytes
    assert [path.name for path in Path().iterdir()] == ["saved.csv"]


def test_out_keeps_an_earlier_file_if_the_run_fails_and_never_replaces_an_input():
    Path("saved.csv").write_text("Age\n30\n")
    gd(*FIT, "naive-bayes", "--new", "absent.csv", "--out", "saved.csv", status=1)
    refusal = gd(*FIT, "naive-bayes", "--new", "saved.csv", "--out", "./saved.csv", status=2)
    assert "is an input" in refusal.stderr
    assert Path("saved.csv").read_text() == "Age\n30\n"
    assert "a folder that exists" in gd(*NEW, "--out", "absent/saved.csv", status=2).stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device acts as a full disk")
def test_a_full_disk_gives_a_message():
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "gdcurve", *NEW, "--quiet"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr == "Error: Cannot write the predictions: No space left on device.\n"


def test_a_changed_column_is_told_even_when_quiet_and_a_stray_word_is_only_noted():
    OLD.assign(Tenure=OLD["Tenure"] * 30).to_csv("new.csv", index=False)
    result = gd(*FIT, "naive-bayes", "--new", "new.csv", "--quiet")
    assert result.stderr.startswith("Warning: In the new data, 'Tenure' lies outside")
    OLD.assign(Tenure=["other", *OLD["Tenure"][1:]]).to_csv("new.csv", index=False)
    result = gd(*FIT, "naive-bayes", "--new", "new.csv")
    assert "unlike any in training: Tenure (1)." in result.stderr and "Warn" not in result.stderr
    assert result.stdout.splitlines()[2:] == gd(*NEW).stdout.splitlines()[2:]


def test_predictions_for_a_folder_carry_the_files_names():
    for number in range(12):
        label = ("dull", "great")[number % 2]
        Path("old", label).mkdir(parents=True, exist_ok=True)
        Path("old", label, f"{number}.txt").write_text(f"film {number} was {label} to the end")
    Path("new").mkdir()
    for name, text in {"b.txt": "it was dull", "a.txt": "it was great", "cover.png": "?"}.items():
        Path("new", name).write_text(text)
    result = gd("predict", "--data", "old", "--model", "naive-bayes", "--new", "new")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert table[["file", "prediction"]].values.tolist() == [["a.txt", "great"], ["b.txt", "dull"]]
    assert "Skipped other files (1), such as 'cover.png'" in result.stderr
