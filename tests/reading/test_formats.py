"""What is particular to JSON, sparse ARFF, Stata, SPSS, libsvm, one array and a folder."""

import json
import sys

import arff
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from read_tables import load_table
from sklearn.datasets import dump_svmlight_file

from gdcurve.errors import GdcurveError
from gdcurve.reading import limits
from gdcurve.reading.formats.files import read_file
from gdcurve.reading.formats.matrices import labelled
from gdcurve.reading.formats.sheet import FileLayout
from gdcurve.reading.inputs import Form, layout_of, with_value_labels
from gdcurve.settings.run import TableOptions

OPTIONS = TableOptions(target="y")
LAYOUT = layout_of(OPTIONS)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "table"


def test_json_keeps_lists_and_spreads_nested_records(file):
    records = [
        {"vector": [0.1, 2], "user": {"age": 30, "home": {"zip": "01234"}}, "y": "a"},
        {"y": "b", "vector": [3, 4e-320], "note": "cut \ud83d"},
    ]
    file.write_text("\n".join(map(json.dumps, records)))
    frame = read_file(file, LAYOUT).frame
    assert list(frame) == ["vector", "user.age", "user.home.zip", "y", "note"]
    assert frame["vector"].tolist() == [[0.1, 2], [3, 4e-320]]
    assert (frame["user.home.zip"][0], frame["note"][1]) == ("01234", r"cut \ud83d")
    np.testing.assert_array_equal(frame["user.age"], [30, np.nan])


def test_json_whose_records_share_no_keys_meets_the_limit_on_columns(file):
    file.write_text(json.dumps([{str(key): 1} for key in range(50_001)]))
    with pytest.raises(GdcurveError, match="50,001 columns"):
        read_file(file, LAYOUT)


def test_arff_strings_read_as_liac_arff_wrote_them(file):
    texts = ["it's", "50% {off}", 'a "b", c', "back\\slash", "two\nlines\tand a tab", "plain"]
    attributes = [("the text", "STRING"), ("y", texts[:3])]
    rows = [[text, texts[n % 3]] for n, text in enumerate(texts)]
    file.write_text(arff.dumps({"relation": "r", "attributes": attributes, "data": rows}))
    frame = read_file(file, LAYOUT).frame
    assert (list(frame), frame.to_numpy().tolist()) == (["the text", "y"], rows)


def sparse_arff(file, rows, training=None, names="ab"):
    head = "".join(f"@attribute {name} numeric\n" for name in names)
    file.write_text(f"@relation r\n{head}@attribute y {{no,yes}}\n@data\n" + "\n".join(rows))
    return read_file(file, Form.of(training, LAYOUT, "y").layout if training else LAYOUT)


def test_a_gap_in_a_sparse_test_file_costs_one_cell(file):
    training = sparse_arff(file, ["{0 5,2 yes}", "{0 7,1 1}", "{0 90}"])
    test = sparse_arff(file, ["{0 ?,1 ?}", "{0 3,1 4,2 yes}"], training)
    assert test.sparse.toarray().tolist() == [[7, 0, 0], [3, 4, 0]]
    assert test.frame.to_dict("list") == {"y": ["no", "yes"]}
    assert "Gaps in sparse columns (2)" in test.remarks[0]


@pytest.mark.parametrize("rows", [["{1 2}", "{0 3,2 yes}"], ["0,2,no", "3,0,yes"]])
def test_the_training_file_decides_which_columns_are_sparse(file, rows):
    training = sparse_arff(file, ["{0 ?,2 yes}", "{0 7,1 1}"])
    test = sparse_arff(file, rows, training)
    assert test.frame.to_dict("list") == {"a": [0, 3], "y": ["no", "yes"]}
    assert test.sparse.toarray().tolist() == [[0, 2, 0], [0, 0, 0]]
    dense = sparse_arff(file, rows, sparse_arff(file, ["1,2,no"]))
    assert (dense.sparse, dense.frame["b"].tolist()) == (None, [2, 0])
    with pytest.raises(GdcurveError, match="in the same order"):
        sparse_arff(file, rows, training, names="ba")


def as_stata(frame, file, labels):
    frame.to_stata(file, write_index=False, value_labels=labels)


def as_spss(frame, file, labels):
    pyreadstat.write_sav(frame, file, variable_value_labels=labels)


@pytest.mark.parametrize("write", [as_stata, as_spss])
def test_value_labels_count_only_where_they_cover_every_value(file, write):
    frame = pd.DataFrame({"age": [20, 89, 41, 35], "job": [-1, 2, np.nan, 3], "y": [0, 1, 1, 0]})
    labels = {
        "age": {89: "89 or older"},
        "job": {-1: "no job", 2: "other", 3: "other", 4: "unused"},
        "y": {0: "stays", 1: "leaves"},
    }
    write(frame, file, labels)
    sheet = with_value_labels(read_file(file, LAYOUT))
    assert sheet.frame["age"].tolist() == [20, 89, 41, 35]
    assert sheet.frame["job"].dropna().to_dict() == {0: "no job", 1: "other", 3: "other"}
    assert sheet.frame["y"].tolist() == ["stays", "leaves", "leaves", "stays"]
    assert sheet.remarks == ("Only some values of age have a label, so its labels are not used.",)
    table = load_table(file, OPTIONS)
    assert (table.numeric_names, table.categorical_names) == (("age",), ("job",))


def test_spss_without_its_extra(file, monkeypatch):
    as_spss(pd.DataFrame({"y": [0, 1]}), file, {})
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(GdcurveError, match="SPSS file, which needs the extra `spss`"):
        read_file(file, LAYOUT)


def test_libsvms_qid_names_the_groups_and_is_no_feature(file):
    X, y, queries = np.eye(40), np.arange(40) % 2, np.arange(40) // 4 * 7
    dump_svmlight_file(X, y, str(file), query_id=queries)
    sheet = read_file(file, FileLayout())
    assert (sheet.groups, sheet.frame["qid"].tolist()) == ("qid", queries.tolist())
    table = load_table(file, TableOptions())
    assert "qid" not in (*table.numeric_names, *table.categorical_names)
    dump_svmlight_file(X, y, str(file))
    assert read_file(file, FileLayout()).groups is None


def test_one_array_needs_the_number_of_its_column_of_labels(tmp_path):
    array = np.c_[np.arange(20), np.arange(20) % 2, np.sqrt(np.arange(20))]
    np.save(file := tmp_path / "one.npy", array)
    table = load_table(file, TableOptions(target="2"))
    assert table.numeric.tolist() == array[:, [0, 2]].tolist()
    assert table.labels.tolist() == array[:, 1].tolist()
    with pytest.raises(GdcurveError, match=r"one NumPy array, of shape \(20, 3\).*savez"):
        load_table(file, OPTIONS)
    np.save(file, array.astype(object))
    with pytest.raises(GdcurveError, match="never unpickled"):
        load_table(file, TableOptions(target="2"))


def test_a_folder_of_texts_for_each_class(tmp_path, monkeypatch):
    labels = ["dull"] * 10 + ["great"] * 10
    texts = [f"Café film {n} was {label},\nfrom start to end" for n, label in enumerate(labels)]
    for n, (label, text) in enumerate(zip(labels, texts, strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        (tmp_path / label / f"{n:02}.txt").write_text(text, encoding="utf-8")
    for other in "README.md", "dull/.DS_Store":
        (tmp_path / other).write_bytes(b"\0")
    expected = load_table(labelled(texts, labels), TableOptions())
    assert load_table(tmp_path, TableOptions()).fingerprint() == expected.fingerprint()
    (tmp_path / "dull" / "train.csv").write_text("x,y\n1,a\n")
    table = load_table(tmp_path, TableOptions())
    assert table.fingerprint() == expected.fingerprint()
    assert "Skipped other files (2), such as 'README.md'." in table.said
    monkeypatch.setitem(limits.LIMITS, "bytes uncompressed", 100)
    with pytest.raises(GdcurveError, match="uncompressed"):
        read_file(tmp_path, FileLayout())


def test_a_folder_of_tables_is_refused(tmp_path):
    (tmp_path / "train.csv").write_text("x,y\n1,a\n")
    with pytest.raises(GdcurveError, match="It is a folder. Name the file"):
        read_file(tmp_path, FileLayout())
