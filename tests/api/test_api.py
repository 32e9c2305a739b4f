from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import gdcurve

EXAMPLE = Path(__file__).parents[2] / "data" / "example.csv"
QUICK = {"repeats": 20, "sizes": [5, 20, 80, 300]}


def test_a_path_a_frame_and_arrays_give_the_same_curves():
    frame = pd.read_csv(EXAMPLE)
    X, y = frame.drop(columns="Churn"), frame["Churn"]
    expected = gdcurve.run(EXAMPLE, "Churn", **QUICK).curve["error"].tolist()
    for result in (
        gdcurve.run(str(EXAMPLE), target="Churn", **QUICK),
        gdcurve.run(frame, "Churn", **QUICK),
        gdcurve.run(X.set_axis(X.index[::-1]), y.to_numpy(), **QUICK),
        gdcurve.run(X=X, y=y.tolist(), **QUICK),
    ):
        assert result.curve["error"].tolist() == expected


def test_a_fixed_test_set_may_be_arrays():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 2))
    y = X.sum(axis=1) > 0
    flipped = gdcurve.run(X[:50], y[:50], test=(X[50:], ~y[50:]), sizes=[50], repeats=3)
    assert (flipped.curve["error"] > 0.8).all()


def test_nothing_is_printed_or_written_and_matplotlib_is_left_alone(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("own.toml").write_text('out = "somewhere"\ndatasets = ["liver"]')
    before = dict(mpl.rcParams), plt.get_fignums()
    result = gdcurve.run(config="own.toml", **QUICK)
    assert [path.name for path in tmp_path.iterdir()] == ["own.toml"]
    result.save("saved")
    ax = mpl.figure.Figure().add_subplot()
    assert result.plot(ax) is ax
    assert (dict(mpl.rcParams), plt.get_fignums()) == before
    assert capfd.readouterr() == ("", "")


def test_a_saved_result_loads_whole(tmp_path):
    result = gdcurve.run(["pima", "liver"], forecast=2000, target_error=0.3, **QUICK)
    result.save(tmp_path)
    loaded = gdcurve.load(tmp_path)
    for table in "curve", "summary", "crossover", "forecast", "splits":
        ours, theirs = getattr(result, table), getattr(loaded, table)
        pd.testing.assert_frame_equal(
            ours.astype(object).where(ours.notna()),
            theirs.astype(object).where(theirs.notna()),
            check_dtype=False,
        )
    assert set(gdcurve.load(tmp_path / "liver").curve["dataset"]) == {"liver"}


def test_a_users_plot_shows_the_commonest_class_and_the_right_dashes():
    ax = gdcurve.run(EXAMPLE, "Churn", **QUICK).plot()
    share = pd.read_csv(EXAMPLE)["Churn"].value_counts(normalize=True).min()
    assert any(np.allclose(line.get_ydata(), share) for line in ax.lines)
    dashes = {line.get_label(): line.get_linestyle() for line in ax.lines}
    assert (dashes["naive-bayes"], dashes["logistic-l2"]) == ("-", "--")


def test_a_plot_takes_some_models_their_labels_and_a_view():
    result = gdcurve.run("pima", models={"NB": "naive-bayes", "LR": "logistic"}, repeats=20)
    ax = result.plot(models=["NB"], labels={"NB": "Naive Bayes"})
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert "Naive Bayes" in legend and "LR" not in legend
    assert result.plot(view="convergence").get_ylabel() != ax.get_ylabel()


def test_a_column_that_gives_the_label_away_raises_a_warning_and_is_printed():
    frame = pd.read_csv(EXAMPLE).assign(Left=lambda frame: frame["Churn"] == "Yes")
    with pytest.warns(gdcurve.GdcurveWarning, match="Left") as caught:
        result = gdcurve.run(frame, "Churn", **QUICK)
    assert caught[0].filename == __file__
    assert any(line.startswith("Warning") and "Left" in line for line in str(result).splitlines())


def test_the_recorded_call_repeats_a_run_on_objects():
    data = pd.read_csv(EXAMPLE)
    models = [("stump", DecisionTreeClassifier(max_depth=1)), "lda"]
    result = gdcurve.run(data, "Churn", models=models, sizes=[30], repeats=2, seed=4)
    again = eval(result.datasets[0].record["command"])
    assert list(again.curve["model"]) == ["stump", "lda"] and again.curve.equals(result.curve)


def test_a_partial_failure_carries_the_other_results():
    with pytest.raises(gdcurve.PartialFailure, match="sick") as failure:
        gdcurve.run(["sick", "pima"], **QUICK)
    assert set(failure.value.result.curve["dataset"]) == {"pima"}


@pytest.mark.parametrize(
    ("arguments", "options", "advice"),
    [
        (["pima"], {"repeat": 3}, "'repeats'"),
        (["pima"], {"sample_weight": [1]}, "'sample_weight' is unsupported"),
        (["pima"], {"class_weight": "balanced"}, "unsupported"),
        (["pima"], {"models": [("a", "lda", 3)]}, "short name"),
        ([np.ones((5, 2))], {}, "needs labels"),
        ([np.ones((5, 2)), [0, 1]], {}, "5 rows"),
        (["pima"], {"dataset": "liver"}, "once"),
    ],
)
def test_wrong_calls_get_advice(arguments, options, advice):
    with pytest.raises(gdcurve.UsageError, match=advice):
        gdcurve.run(*arguments, **options)


@pytest.mark.parametrize("folder", sorted(Path(__file__).parents[2].glob("results/*/*.group.json")))
def test_the_committed_results_open(folder):
    result = gdcurve.load(folder.parent)
    assert len(result.curve) == len(pd.read_csv(folder.with_name("curves.csv")))


def test_progress_is_shown_only_when_asked_for_and_a_notebook_gets_the_decision(capsys):
    gdcurve.run(EXAMPLE, "Churn", models="lda", **QUICK)
    assert capsys.readouterr() == ("", "")
    result = gdcurve.run(EXAMPLE, "Churn", models="lda", progress=True, **QUICK)
    printed = capsys.readouterr()
    assert "400 rows." in printed.err and not printed.out
    assert "<h2>lda beats guessing.</h2>" in result._repr_html_()
