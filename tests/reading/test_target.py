"""Classes, thresholds and fixed test sets."""

import numpy as np
import pandas as pd
import pytest
from read_tables import load_table

from gdcurve.errors import GdcurveError, UsageError
from gdcurve.settings.run import TableOptions


def labelled(labels):
    return pd.DataFrame({"x": np.sqrt(np.arange(len(labels)) + 2), "Churn": labels})


def load(labels, test=None, **options):
    return load_table(labelled(labels), TableOptions(**{"target": "Churn"} | options), test=test)


def names(table):
    return [table.classes[label] for label in table.labels]


def test_spellings_are_one_class_and_unlabelled_rows_are_counted():
    table = load(["yes", "No", " YES", None, "?", "no.", "NA", "Yes"], target="churn")
    assert names(table) == ["yes", "No", "yes", "No", "yes"]
    np.testing.assert_array_equal(table.numeric[:, 0], np.sqrt([2, 3, 4, 7, 9]))
    assert ([finding.text for finding in table.findings][0], table.positive) == (
        "5 rows; left out 3 with no label.",
        None,
    )
    assert any(
        "'NA' is read as missing" in line for line in [finding.text for finding in table.findings]
    )


def test_words_for_nothing_can_be_classes():
    assert load(["None", "-", "+"] * 3).classes == ("None", "-", "+")
    assert load(["NA", "EU"] * 3, classes=["EU", "NA"]).classes == ("NA", "EU")
    assert load([1.0, 2, "-", 1, "2.0"]).classes == ("1", "2")


@pytest.mark.parametrize("join", ["#".join, ", ".join, " ".join, list])
def test_labels_joined_in_two_orders_are_refused(join):
    labels = [join(parts) for parts in (["tax"], ["fee"], ["tax", "fee"], ["fee", "tax"])]
    with pytest.raises(GdcurveError, match="hold several labels, such as .*tax.*fee.* and .*fee"):
        load(labels * 3)


def test_labels_joined_in_one_order_are_classes_and_the_run_says_so():
    table = load(["late fee", "tax", "late fee;tax"] * 3)
    assert len(table.classes) == 3
    assert "several labels, such as 'late fee;tax'" in table.reading["remarks"][0]
    labels = ["a", "b", "a#b", "b#a"]
    assert load(labels * 3, classes=labels).classes == tuple(labels)


@pytest.mark.parametrize(
    "labels", [["good", "very good", "bad"], ["A/B", "B/A", "A/A"], ["1", "5", "1,5", "5,1"]]
)
def test_other_labels_with_a_separator_are_plain_classes(labels):
    table = load(labels * 3)
    assert (table.classes, table.reading["remarks"]) == (tuple(labels), [])


def test_many_numbers_are_classes_if_they_count_from_one_or_are_declared():
    assert len(load([1 + n % 59 for n in range(900)]).classes) == 59
    assert len(load([18 + n % 59 for n in range(900)], categorical=["churn"]).classes) == 59


def test_classes_and_positive():
    table = load(list("abcabcab"), classes=["C", "b"], positive="c")
    assert (names(table), table.positive) == (list("bcbcb"), 1)
    assert table.reading["rows_of_other_classes"] == 3
    table = load(list("cabcab"), positive="c")
    assert (names(table), table.positive) == (["c", "not c", "not c"] * 2, 0)
    assert load([0.0, 1.0] * 3, positive="1").positive == 1


def test_the_median_comes_from_the_training_rows():
    table = load(["9,5", "1", "", "3", "5"], test=labelled([100, 4, 200]), threshold="median")
    assert table.reading["threshold"] == 4
    assert (table.labels == table.positive).tolist() == [1, 0, 0, 1, 1, 0, 1]
    assert names(load([1, 2, 3, 4], threshold=1)) == ["at most 1", *["above 1"] * 3]


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (list("abab"), {"target": "Chrun"}, "Did you mean 'Churn'"),
        (list("abab"), {"target": None}, "--target"),
        (["a", "A", None, "a"], {}, "only one class, 'a'"),
        ([None] * 4, {}, "No row has a label"),
        (list("ab"), {}, "too few"),
        (np.arange(300) / 7, {}, "300 distinct numbers.*--threshold"),
        ([f"{n},5" for n in range(30)], {}, "30 distinct numbers.*--threshold"),
        ([f"c{n % 201}" for n in range(2010)], {}, "201 classes.*limit is 200"),
        ([f"c{n}" for n in range(50)], {}, "most occur once"),
        (["cat", "dog"] * 3, {"classes": ["cat", "dgo"]}, "Did you mean 'dog'"),
        (list("abcabc"), {"classes": ["a", "b"], "positive": "c"}, "not among --classes"),
        (list("abab"), {"threshold": "median"}, "holds words.*--costs"),
        ([18 + n % 59 for n in range(900)], {}, "59 distinct numbers.*--categorical Churn"),
        ([1, 2, 2, 2], {"threshold": "median"}, "leaves one class.*from 1 to 2"),
        ([1, 2, 3, 4], {"threshold": 2, "positive": "1"}, "leave out --classes and --positive"),
    ],
)
def test_the_message_names_the_cause(labels, options, cause):
    with pytest.raises(GdcurveError, match=cause):
        load(labels, **options)


def test_a_target_that_two_columns_could_be_is_refused():
    frame = labelled(list("abab")).assign(CHURN=list("bbaa"))
    assert load_table(frame, TableOptions(target="CHURN")).classes == ("b", "a")
    with pytest.raises(UsageError, match="could be 'Churn' or 'CHURN'"):
        load_table(frame, TableOptions(target="churn"))
    with pytest.raises(UsageError, match="Several columns"):
        load_table(frame.set_axis(list("xyy"), axis=1), TableOptions(target="y"))


TRAINING = labelled(list("abab")).assign(colour=["red", "blue", "blue", "red"], same=1)


def test_a_test_file_is_matched_by_name_and_read_by_the_training_rules(tmp_path):
    path = tmp_path / "test.csv"
    path.write_text("CHURN;extra;Colour;x;same\nB.;1;BLUE;1,5;2\n;2;red;2;3\na;3;green;?;4\n")
    table = load_table(TRAINING, TableOptions(target="Churn", test=path))
    assert (table.test_rows, names(table)) == (2, list("ababba"))
    np.testing.assert_array_equal(table.numeric[4:], [[1.5], [np.nan]])
    assert table.codes[:, 0].tolist() == [0, 1, 1, 0, 1, 2]
    assert table.reading["classes"] == {"a": 2, "b": 2}
    assert table.reading["left_out"] == {"same": "constant"}


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (TRAINING.drop(columns="colour"), "test set has no column 'colour'"),
        (TRAINING.assign(Churn=list("abac")), "'c' is in the test set but not in the training"),
        (TRAINING.assign(Churn=None), "No row of the test set has a label"),
        (TRAINING.head(0), "test set is empty"),
    ],
)
def test_a_test_set_that_does_not_fit(test, cause):
    with pytest.raises(GdcurveError, match=cause):
        load_table(TRAINING, TableOptions(target="Churn"), test=test)


@pytest.mark.parametrize("write", [list, str])
def test_a_list_of_one_label_is_that_label_and_an_empty_one_is_none(write):
    table = load([write(labels) for labels in (["tax"], [], ["late fee"])] * 3)
    assert (table.classes, table.reading["rows_without_label"]) == (("tax", "late fee"), 3)


def test_a_labelling_tools_nested_export_is_named():
    frame = pd.DataFrame({"id": [1, 2], "annotations": [[{"result": []}]] * 2})
    with pytest.raises(UsageError, match="'annotations' holds lists of records.*as CSV"):
        load_table(frame, TableOptions(target="topic"))
