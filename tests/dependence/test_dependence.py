"""Which rows are found to belong together, and which are left alone."""

import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from read_tables import load_and_split
from scipy.stats import t
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gdcurve
from gdcurve.dependence.likeness import Pairs, equal_pairs, label_likeness, pairs_apart
from gdcurve.errors import GdcurveError
from gdcurve.reading.formats.matrices import labelled
from gdcurve.settings.run import TableOptions

SHARED = Path(__file__).parents[3] / "shared"


def load(frame, test=None, **options):
    return load_and_split(frame, TableOptions(**{"target": "y"} | options), test=test)


def split(frame, **options):
    found = load(frame, **options).reading["split"]
    return {key: found[key] for key in ("groups", "time", "copies") if found[key]}


def independent(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    return frame.assign(y=frame["a"] + rng.normal(size=rows) > 0)


def visits(name="patient_id", groups=40, spread=1.5, seed=0):
    """Groups of unequal sizes, whose rows are alike and whose labels are tossed for."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(groups), rng.integers(3, 15, groups))
    values = spread * rng.normal(size=(groups, 4))[group] + rng.normal(size=(len(group), 4))
    labels = rng.permutation(groups)[group] % 2
    return pd.DataFrame(values, columns=list("abcd")).assign(**{name: group + 100}, y=labels)


def wandering(rng, shape, memory=0.95):
    values = rng.normal(size=shape)
    for row in range(1, len(values)):
        values[row] = memory * values[row - 1] + np.sqrt(1 - memory**2) * values[row]
    return values


def series(rows=600, seed=0):
    values = wandering(np.random.default_rng(seed), (rows, 4))
    frame = pd.DataFrame(values[:, :3], columns=list("abc"))
    return frame.assign(when=pd.date_range("2019-01-01", periods=rows), y=values[:, 3] > 0)


def shuffled(frame):
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def test_likeness_is_cohens_kappa():
    frame = visits(groups=100)
    labels = np.where(np.arange(len(frame)) % 5, frame["y"], 2)
    pairs = equal_pairs(pd.factorize(frame["patient_id"])[0])
    first, second = (labels[np.r_[one, other]] for one, other in (pairs, pairs[::-1]))
    assert label_likeness(labels, pairs).value == pytest.approx(cohen_kappa_score(first, second))


@pytest.mark.parametrize("steps", [1, 3, 9])
def test_pairs_are_the_given_steps_apart_and_skip_gaps(steps):
    codes = np.random.default_rng(0).integers(-1, 8, 200)
    counts = np.bincount(codes[codes >= 0])
    pairs: Pairs = pairs_apart(codes, steps)
    assert (codes[pairs.second] - codes[pairs.first] == steps).all()
    assert len(set(pairs.second)) == np.minimum(counts[steps:], counts[: max(0, 8 - steps)]).sum()


@pytest.mark.parametrize("name", ["patient_id", "Subject", "PatientNo", "nr", "k"])
def test_a_grouping_column_is_used_whatever_its_name(name):
    frame = visits(name)
    table = load(frame)
    assert table.groups.tolist() == (frame[name] - 100).tolist()
    assert table.numeric_names == tuple("abcd") and not table.categorical_names
    assert f"Split by {name}: each of the 40 groups" in table.findings[-1].text


@pytest.mark.parametrize("options", [{"drop": "patient_id"}, {"columns": "a,b"}])
def test_a_column_is_judged_before_it_is_dropped(options):
    assert split(visits(), **options) == {"groups": "patient_id"}


def test_identifiers_are_found_in_any_order_and_spelling():
    frame = visits("who")
    frame["who"] = [f"P{n}" if row % 7 else f" p{n}" for row, n in enumerate(frame["who"])]
    assert load(shuffled(frame)).groups.max() == 39
    by_label = visits("k").sort_values(["y", "k"])
    assert split(by_label.assign(k=pd.factorize(by_label["k"])[0])) == {"groups": "k"}


def test_units_that_are_numbered_in_blocks_by_class_are_no_feature():
    frame = visits("tree", spread=0).sort_values(["y", "tree"])
    table = load(frame.assign(tree=pd.factorize(frame["tree"])[0]))
    assert table.groups.max() == 39 and "tree" not in table.numeric_names
    assert not any(finding.warning for finding in table.findings)


@pytest.mark.parametrize("form", ["rec_P{unit}_{row}", "scans/s{unit}/day1-t{row}.png"])
def test_a_unit_is_found_inside_an_identifier(form):
    frame = visits()
    units = frame.pop("patient_id")
    frame["file"] = [form.format(unit=unit, row=row) for row, unit in enumerate(units)]
    assert same_partition(load(shuffled(frame)).groups, shuffled(units))
    assert not split(independent(len(frame)).assign(file=frame["file"]))
    frame.loc[[0, 1], "file"] = None
    assert same_partition(load(frame).groups, [-1, -2, *units[2:]])


def test_peoples_names_are_groups_though_their_words_recur():
    frame = visits("customer name", groups=200).groupby("customer name").head(2).iloc[::-1]
    frame = frame.drop(frame.index[:280:2])
    people = frame["customer name"]
    names = [f"{'abcdefghijklmnopqrst'[n % 20]}ana {'bcdfghjklm'[n // 20 % 10]}ell" for n in people]
    assert load(frame.assign(**{"customer name": names}), groups="none").text_names
    table = load(frame.assign(**{"customer name": names}))
    assert same_partition(table.groups, people) and table.sparse is None


def test_a_number_with_the_label_as_its_rest_is_no_group():
    frame = independent()
    frame["y"] = np.where(frame["y"], "WON", "LOST")
    table = load(
        frame.assign(
            deal=(np.random.default_rng(0).integers(1990, 2020, 400)).astype(str) + frame["y"]
        )
    )
    assert table.groups is None and table.reading["gives_label_away"] == ["deal"]
    years = np.random.default_rng(0).integers(1990, 2020, 400)
    assert not split(frame[["y"]].assign(year=years, deal=years.astype(str) + frame["y"]))


def test_a_code_that_holds_the_label_is_pointed_out_and_is_no_group():
    frame = independent()
    years = np.random.default_rng(0).integers(1990, 2020, 400).astype(str)
    frame["code"] = pd.Series(years) + np.where(frame["y"], "WON", "LOST")
    assert load(frame).reading["gives_label_away"] == ["code"]
    assert not split(frame) and not split(frame.assign(year=years.astype(int)))


def test_libsvms_queries_are_the_groups(tmp_path):
    frame, path = visits(), tmp_path / "queries.svm"
    X, y, queries = (np.array(frame[part]) for part in (list("abcd"), "y", "patient_id"))
    dump_svmlight_file(X, y, str(path), query_id=queries)
    assert same_partition(load(path, target=None).groups, frame["patient_id"])
    assert load(path, target=None, groups="none").groups is None


@pytest.mark.parametrize("groups", ["centre, Number", ["centre", "number"]])
def test_a_group_may_be_a_combination_of_values(groups):
    frame = visits()
    patients = frame.pop("patient_id")
    table = load(frame.assign(centre=patients // 7, number=patients % 7), groups=groups)
    assert same_partition(table.groups, patients) and table.numeric_names == tuple("abcd")
    assert table.reading["left_out"] == {"centre": "--groups", "number": "--groups"}


def test_a_few_groups_are_each_left_out_in_turn():
    frame = independent(600).assign(centre=np.repeat([0, 1, 2], [100, 200, 300]))
    frame["y"] = frame["a"] + (frame["centre"] - 1) * frame["b"] > 0
    options = {"groups": "centre", "models": "logistic-l2", "sizes": [300], "repeats": 60}
    result = gdcurve.run(frame, "y", **options)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    X, y, folds = frame[list("abcd")], frame["y"], LeaveOneGroupOut()
    errors = 1 - cross_val_score(model, X, y, groups=frame["centre"], cv=folds)
    point = result.curve.iloc[0]
    assert point["error"] == pytest.approx(errors.mean(), abs=0.01)
    margin = t.ppf(0.975, 2) * errors.std(ddof=1) / np.sqrt(3)
    assert point["error_high"] - point["error"] == pytest.approx(margin, rel=0.15)
    assert "Each of the 3 groups was left out in turn" in str(result)


def test_a_named_unit_whose_labels_differ_is_kept_together_only_if_that_matters():
    frame = visits("subject", groups=20, spread=4).loc[lambda f: f.index.repeat(5)]
    frame["a"] += np.random.default_rng(0).normal(size=len(frame))
    assert not split(frame.assign(y=np.arange(len(frame)) % 3))
    own_level = frame.groupby("subject")["a"].transform("median")
    assert split(frame.assign(y=frame["a"] > own_level)) == {"groups": "subject"}


def both_errors(frame, **options):
    """The first and the second error that the answer gives, and its sentence."""
    options = {"models": "logistic-l2", "sizes": [200], "repeats": 40, "jobs": 1} | options
    text = " ".join(str(gdcurve.run(frame, "y", **options)).split())
    told = re.search(r"The split matters: .*? is (0\.\d+) on .*?, and (0\.\d+) on .*?\)\.", text)
    return told and (float(told[1]), float(told[2]), told[0])


@pytest.mark.filterwarnings("ignore:.*Gives the label away")
def test_a_doubtful_unit_gives_both_errors_and_the_option_for_each():
    frame = shuffled(visits("home town", spread=0)).astype({"home town": "category"})
    known, new, sentence = both_errors(frame)
    assert 'new values of home town (--groups "home town")' in sentence
    assert "known values of home town (--groups none)" in sentence
    for error, groups in (new, "home town"), (known, "none"):
        options = {"groups": groups, "models": "logistic-l2", "sizes": [200], "repeats": 40}
        assert gdcurve.run(frame, "y", **options).curve["error"][0] == pytest.approx(
            error, abs=0.03
        )
        assert not both_errors(frame, groups=groups)
    assert new > 0.4 and known < 0.1


def test_a_category_is_not_taken_for_a_unit_without_its_error_being_given():
    rng, frame = np.random.default_rng(0), independent(1500)
    job = rng.integers(60, size=1500)
    frame = frame.assign(job_code=job, y=rng.random(1500) < rng.choice([0.1, 0.9], 60)[job])
    assert min(both_errors(frame, sizes=[1000])[:2]) < 0.15


def test_a_unit_that_is_wanted_as_a_feature_stays_one_and_is_in_doubt():
    table = load(visits(), categorical="Patient_ID")
    assert table.categorical_names == ("patient_id",) and table.groups.max() == 39
    assert table.split.other.dependence.groups is None


def test_nested_units_take_the_outer_and_crossed_ones_give_both():
    frame = visits("pupil_id", groups=120)
    frame["school_id"] = frame["pupil_id"] // 4
    assert split(frame.assign(y=frame["school_id"] % 2)) == {"groups": "school_id"}
    rng = np.random.default_rng(0)
    user, item = rng.integers(60, size=(2, 1500))
    liking = rng.normal(size=60)[user] + rng.normal(size=60)[item]
    found = load(independent(1500).assign(user_id=user, item_id=item, y=liking > 0)).split
    assert {found.record["groups"], found.other.record["groups"]} == {"user_id", "item_id"}


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_columns_group_nothing(seed):
    rng, frame = np.random.default_rng(seed), independent(3000, seed)
    job = rng.integers(25, size=3000)
    frame = frame.assign(
        age=(40 + 12 * frame["a"]).round(),
        school=(12 + 3 * frame["a"]).round(),
        spent=np.where(frame["y"], 0, rng.integers(200, size=3000)),
        job=[f"job {chr(97 + n)}" for n in job],
        order_id=rng.permutation(3000),
        customer_id=rng.integers(800, size=3000),
        y=frame["y"] & (rng.random(3000) < (job % 2 + 0.2)),
    )
    for arranged in (frame, frame.sort_values("y"), frame.sort_values("age")):
        assert not split(arranged)


def test_one_lucky_pair_of_a_rare_class_is_no_evidence():
    frame = independent(1000).assign(k=[f"k {n // 2}" for n in range(1000)], y=False)
    frame.loc[[0, 1, 10, 20], "y"] = True
    assert not split(frame, drop="k")


@pytest.mark.parametrize("form", [None, "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%d %b %Y"])
def test_dates_along_which_rows_are_alike_are_used(form):
    frame = shuffled(series())
    order = frame["when"].argsort()
    table = load(frame.assign(when=frame["when"].dt.strftime(form)) if form else frame)
    assert np.array_equal(table.times.argsort(), order)
    assert "Split by when" in table.findings[-1].text
    assert load(frame, time="none").times is None


def test_a_frames_index_is_judged_but_is_no_feature():
    frame = series().set_index("when")
    assert split(frame) == {"time": "when"}
    assert split(frame.rename_axis(None).to_period("D")) == {"time": "index"}
    X = visits().set_index(["patient_id", "a"])
    table = load(labelled(X, X.pop("y")), target=None)
    assert table.groups.max() == 39 and table.numeric_names == tuple("bcd")


def test_numbers_other_than_years_are_times_only_if_the_file_is_in_their_order():
    frame = series().drop(columns="when").assign(week=np.arange(600))
    assert split(frame) == {"time": "week"}
    assert not split(shuffled(frame))


def drifting(turn, rows=3000):
    """Over ten years, the label comes to depend on b in place of a, by the angle `turn`."""
    rng, frame = np.random.default_rng(1), independent(rows)
    year = rng.integers(10, size=rows)
    lead = np.cos(turn * year / 9) * frame["a"] + np.sin(turn * year / 9) * frame["b"]
    return frame.assign(year=2000 + year, y=lead + 0.3 * rng.normal(size=rows) > 0)


def test_years_are_used_if_the_error_is_worse_forward():
    assert not split(drifting(0))
    table = load(drifting(1.5))
    assert table.times is not None and "does worse on a later year" in table.findings[-1].text
    assert "year" in table.numeric_names
    assert "year" not in load(drifting(1.5), time="year").numeric_names
    assert not split(drifting(1.5).rename(columns={"year": "year of birth"}))


def test_a_feature_that_rises_with_the_date_does_not_turn_the_split_off():
    frame = series()
    assert split(frame.assign(total=np.arange(600) ** 1.5)) == {"time": "when"}


def test_time_is_found_before_a_measurement_is_offered_as_groups():
    rng = np.random.default_rng(0)
    weather = wandering(rng, (100, 3))[day := np.repeat(np.arange(100), 8)]
    frame = independent(800).assign(temperature=weather[:, 0], y=weather[:, 1] > 0)
    found = load(shuffled(frame)).split
    assert (found.record["groups"], found.other.record["groups"]) == (None, "temperature")
    dated = frame.assign(when=pd.Timestamp("2020") + pd.to_timedelta(day, "D"))
    assert split(shuffled(dated)) == {"time": "when"} and not load(shuffled(dated)).split.other


def test_what_was_found_is_saved(tmp_path):
    gdcurve.run(visits(), "y", sizes=[50], repeats=2, out=tmp_path)
    assert gdcurve.load(tmp_path).datasets[0].record.reading["split"]["groups"] == "patient_id"


def test_a_plain_series_is_split_by_the_order_of_its_rows():
    frame = series().drop(columns="when")
    assert load(frame).times.tolist() == list(range(600))
    assert split(labelled(frame[["a", "b", "c"]].to_numpy(), frame["y"]), target=None)
    assert not split(frame, time="none") and not split(frame, groups="none")
    assert split(shuffled(frame), time="file-order") == {"time": "file-order"}


@pytest.mark.parametrize("by", [["y"], ["a"], ["y", "a"]])
def test_a_sorted_file_is_no_series(by):
    frame = independent(1000).eval("b = a + b / 3").eval("c = a + c / 3")
    assert not split(frame.sort_values(by))


def test_where_the_order_matters_the_answer_gives_both_errors():
    frame = visits(groups=60, spread=5).sort_values("y", kind="stable").drop(columns="patient_id")
    options = {"models": "knn:k=1", "sizes": [400]}
    by_row, by_block, _ = both_errors(frame, **options)
    honest = cross_val_score(KNeighborsClassifier(1), frame[list("abcd")], frame["y"], cv=5)
    assert by_block == pytest.approx(1 - honest.mean(), abs=0.06) and by_row < 0.2
    assert not both_errors(frame, time="none", **options)
    by_class = independent(600).sort_values("y")
    assert not both_errors(by_class, **options)


def test_a_short_memory_is_seen_in_a_long_table():
    values = wandering(np.random.default_rng(0), (20_000, 2), memory=0.8)
    when = pd.date_range("2020", periods=20_000, freq="h")
    assert split(pd.DataFrame({"a": values[:, 0], "when": when, "y": values[:, 1] > 0})) == {
        "time": "when"
    }


def test_a_harmless_date_does_not_change_the_split():
    days = np.random.default_rng(0).integers(2000, size=3000)
    dated = independent(3000).assign(joined=pd.Timestamp("2024") - pd.to_timedelta(days, "D"))
    assert not any(map(split, [dated, dated.sort_values("joined"), dated.sort_values("y")]))


def test_a_strong_trend_that_no_feature_explains_is_split_by_time():
    frame = independent(2000).assign(when=pd.date_range("2015", periods=2000))
    frame["y"] = frame["a"] + np.linspace(-3, 3, 2000) > 0
    assert split(frame) == {"time": "when"}


def test_a_patients_run_of_visits_is_no_dependence_in_time():
    frame = visits()
    frame["seen"] = pd.date_range("2020", periods=len(frame))
    assert split(frame) == {"groups": "patient_id"}
    assert split(frame, time="seen") == {"groups": "patient_id", "time": "seen"}


def test_gaps_stop_a_run_only_in_a_column_that_is_named():
    frame = visits().astype({"patient_id": str})
    frame.loc[[3, 50], "patient_id"] = None, "?"
    with pytest.raises(GdcurveError, match="'patient_id' has no value in 2 rows"):
        load(frame, groups="patient_id")
    assert np.bincount(load(frame).groups)[40:].tolist() == [1, 1]
    frame = series().astype({"when": str})
    frame.loc[70, "when"] = "soon"
    with pytest.raises(GdcurveError, match="'when' has no date or number in 1 row, .* row 71"):
        load(frame, time="when")
    table = load(frame)
    assert table.times[70] == table.times.max() and "no value there (1)" in table.said


@pytest.mark.parametrize("write", ["${:.2f}".format, Decimal, "{:.2f} kg".format])
def test_a_number_in_any_dress_is_no_unit(write):
    frame = independent()
    fee = (30 + 8 * frame.pop("a")).round(2)
    table = load(frame.assign(fee=fee.map(write)))
    assert table.groups is None and table.numeric[:, -1].tolist() == fee.tolist()


def test_too_few_groups_and_a_class_in_one_group_are_named():
    with pytest.raises(GdcurveError, match="only 1 group "):
        gdcurve.run(data=visits().assign(patient_id=1), target="y", groups="patient_id")
    frame = visits()
    frame.loc[frame["patient_id"] == 100, "y"] = 7
    with pytest.raises(GdcurveError, match="class '7' are in one group"):
        gdcurve.run(data=frame, target="y")
    with pytest.raises(GdcurveError, match=r"No column is left.*state \(groups the rows"):
        load(visits("state", spread=3)[["state", "a", "y"]], drop="a")


def same_partition(groups, expected):
    return pd.factorize(groups)[0].tolist() == pd.factorize(np.asarray(expected))[0].tolist()


def test_copies_of_a_row_stay_together():
    rows = np.random.default_rng(0).permutation(np.r_[0:400, 0:40, 0:10])
    frame = independent().iloc[rows].assign(row_id=range(450))
    table = load(frame)
    assert same_partition(table.groups, rows) and table.reading["split"]["copies"] == 50
    assert load(frame, groups="none").groups is None


def test_a_table_of_nothing_but_copies_blames_no_column():
    frame = independent(30).iloc[np.tile(np.arange(30), 4)]
    assert split(frame) == split(frame.assign(a=(1000 * frame["a"]).round())) == {"copies": 90}


def test_a_copy_under_another_identifier_joins_the_two_groups():
    frame = visits()
    twice = frame[frame["patient_id"] < 103].eval("patient_id = patient_id + 500")
    both = pd.concat([frame, twice])
    assert same_partition(load(both).groups, both["patient_id"] % 500)


def test_a_fixed_test_set_stands_but_a_leak_into_it_is_told():
    frame = shuffled(visits())
    table = load(frame[50:], test=frame[:50])
    assert table.groups is None and table.findings[-1].warning
    assert "50 test rows share their patient_id" in table.findings[-1].text
    frame = independent()
    assert "30 test rows are copies" in load(frame[:300], test=frame[270:]).said


def test_tossed_labels_cannot_be_learnt_under_the_defaults():
    options = {"target": "y", "models": "knn:k=1", "sizes": [300], "repeats": 100}
    frame = visits(groups=100, spread=5)
    honest = gdcurve.run(data=frame, **options).curve["error"][0]
    leaky = gdcurve.run(data=frame, groups="none", **options).curve["error"][0]
    assert honest == pytest.approx(0.5, abs=0.1) and leaky < 0.25


@pytest.mark.skipif(not SHARED.is_dir(), reason="the real tables in ../shared are absent")
class TestRealTables:
    @pytest.mark.parametrize(
        ("file", "target", "option", "column"),
        [
            ("patient-visits.csv", "died", "groups", "patient_id"),
            ("states-by-year.csv", "jail", "groups", "state"),
            ("workers-by-year.csv.gz", "union", "groups", "nr"),
            ("monthly-economy.csv", "rise", "time", "date"),
        ],
    )
    def test_the_default_run_agrees_with_scikit_learn(self, file, target, option, column):
        frame = pd.read_csv(SHARED / "traps" / file).dropna(subset=target)
        assert split(frame, target=target) == {option: column}
        folds, groups, m = GroupKFold(5), frame[column], int(0.8 * len(frame))
        if option == "time":
            m = len(frame) // 2 - 1
            folds, groups = TimeSeriesSplit(10, test_size=m // 10, max_train_size=None), None
        features = pd.get_dummies(frame.drop(columns=[target, column]))
        model = make_pipeline(StandardScaler(), LogisticRegression())
        scores = cross_val_score(
            model, features.fillna(features.mean()), frame[target], groups=groups, cv=folds
        )
        ours = gdcurve.run(data=frame, target=target, models="logistic-l2", sizes=[m], repeats=100)
        point = ours.curve.iloc[0]
        assert point["error"] == pytest.approx(1 - scores.mean(), abs=0.06)
        assert point["error_low"] < 1 - scores.mean() < point["error_high"]

    def test_of_the_corpus_only_tables_with_exact_copies_are_regrouped(self):
        files = sorted((SHARED / "corpus").glob("*.csv.gz"))
        found = {file.name[:-7]: split(file, target="target") for file in files}
        assert {name: list(how) for name, how in found.items() if how} == {
            name: ["copies"] for name in ("letter", "splice", "wine-quality-white", "yeast")
        }
