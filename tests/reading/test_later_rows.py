"""Later rows get the training table's features, whatever form they come in."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from read_tables import load_table, read_without
from scipy.sparse import csr_array

from gdcurve.errors import GdcurveError
from gdcurve.reading.formats.matrices import labelled
from gdcurve.settings.run import Settings, TableOptions

ROWS = 60
OPTIONS = TableOptions(target="y", text=("note",))


def mixed(rows=ROWS):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "customer_id": [f"c{row:05}" for row in range(rows)],
            "x": rng.normal(size=rows).round(4),
            "y": np.resize([7, 3], rows),
            "huge": rng.normal(size=rows) * 1e200,
            "weight": [f"{row},5 kg" for row in range(rows)],
            "region": np.resize(["NA", "EU", "2.10", ""], rows),
            "note": [" ".join(rng.choice(["good", "bad", "late"], 2)) for _ in range(rows)],
            "v": rng.normal(size=(rows, 8)).tolist(),
        }
    )


def counts(rows=400):
    rng = np.random.default_rng(1)
    return np.c_[rng.normal(size=(rows, 2)), rng.poisson(0.04, (rows, 120))]


def assert_same_rows(found, table, rows=slice(None)):
    assert found.numeric_names == table.numeric_names
    np.testing.assert_array_equal(found.numeric, table.numeric[rows])
    np.testing.assert_array_equal(found.codes, table.codes[rows])
    assert (found.sparse is None) == (table.sparse is None)
    if table.sparse is not None:
        np.testing.assert_array_equal(found.sparse.toarray(), table.sparse[rows].toarray())


@pytest.mark.parametrize("form", ["frame", "csv", "json"])
@pytest.mark.parametrize("rows", [slice(None), slice(0, 1), slice(2, 3), slice(3, 4)])
def test_a_row_is_the_same_alone_in_any_format_and_order(tmp_path, form, rows):
    table = load_table(mixed(), OPTIONS)
    later = mixed().drop(columns="y").iloc[rows, ::-1]
    if form == "csv":
        later.to_csv(path := tmp_path / "new.csv", index=False)
    elif form == "json":
        lines = map(json.dumps, later.to_dict("records"))
        (path := tmp_path / "new.json").write_text("\n".join(lines))
    schema = pickle.loads(pickle.dumps(table.schema))
    found = schema.table(schema.read(schema.open(later if form == "frame" else path)))
    assert_same_rows(found, table, rows)


def test_the_schema_holds_no_rows():
    def size(rows):
        settings = Settings(data=(frame := mixed(rows)), target="y", text=("note",))
        return len(pickle.dumps(load_table(frame, settings).schema))

    assert size(1000) == pytest.approx(size(ROWS), abs=20)


def test_it_knows_the_classes_as_given_and_the_identifier():
    schema = load_table(mixed(), OPTIONS).schema
    assert schema.target.class_values == (7, 3) and schema.identifier == "customer_id"


def test_a_test_set_changes_nothing_that_is_fitted():
    alone = load_table(mixed(), OPTIONS)
    odd = mixed(4).assign(region=["Mars", "eu", "Venus", "?"], note="good gracious", huge=1e300)
    for test in mixed(4), odd:
        table = load_table(mixed(), OPTIONS, test=test)
        assert (alone.levels, table.levels) == ((4,), (5,))
        assert_same_rows(alone, table, slice(ROWS))
        assert_same_rows(alone.later(test), table, slice(ROWS, None))
    assert table.codes[ROWS:, 0].tolist() == [4, 1, 4, 3]
    assert table.sparse[ROWS:].toarray().tolist() == [[0, 1, 0]] * 4  # bad, good, late


def later_prices(tmp_path, training, lines):
    frame = pd.DataFrame({"price": training, "y": list("abab")})
    (path := tmp_path / "new.csv").write_text("price;other\n" + ";a\n".join([*lines, ""]))
    return load_table(frame, TableOptions(target="y")).later(path).numeric[:, 0].tolist()


@pytest.mark.parametrize(
    ("training", "lines", "expected"),
    [
        (["1.234,5", "2,5", "7", "9"], ["1.200"], [1200]),
        (["1.234,5", "2,5", "7", "9"], ["1,200"], [1.2]),
        ([0.5, 2.25, 7, 9], ["1.200", "3"], [1.2, 3]),
        ([0.5, 2.25, 7, 9], ["1,5", "2,25"], [1.5, 2.25]),
        ([4520, 800, 7, 9], ["4.520", "1.250.000"], [4520, 1250000]),
        ([0.45, 0.2, 0.7, 0.9], ["45%", "7 %"], [0.45, 0.07]),
        (["45%", "20%", "70%", "90%"], ["0.45"], [0.45]),
        ([0, 1, 1, 0], ["True", "no"], [1, 0]),
    ],
)
def test_later_numbers_mean_what_they_did_in_training(tmp_path, training, lines, expected):
    assert later_prices(tmp_path, training, lines) == expected


@pytest.mark.parametrize(
    ("training", "lines"),
    [([4520, 800, 7, 9], ["4.520", "800"]), (["1.234,5", "2,5", "7", "9"], ["1.200", "0.5"])],
)
def test_a_later_decimal_mark_in_doubt_is_refused(tmp_path, training, lines):
    with pytest.raises(GdcurveError, match="In the new data: Column 'price'.*decimals or thous"):
        later_prices(tmp_path, training, lines)


@pytest.mark.parametrize(
    ("training", "later"),
    [
        ([True, False], [1, 0]),
        ([True, False], ["yes", "No"]),
        (["yes", "no"], ["1.0", "FALSE"]),
        (["caf\u00e9", "th\u00e9"], ["cafe\u0301", "THE\u0301"]),
        (pd.Categorical(["caf\u00e9", "tea"]), ["cafe\u0301", "tea"]),
        (pd.Categorical([1, 2]), [1.0, "2"]),
        (["red", "NA"], ["red", None]),
    ],
)
def test_what_plainly_means_the_same_is_the_same_level(training, later):
    frame = pd.DataFrame({"c": pd.concat([pd.Series(training)] * 4), "y": [0, 0, 1, 1] * 2})
    table = load_table(frame, TableOptions(target="y"))
    assert table.later(pd.DataFrame({"c": later})).codes.tolist() == [[0], [1]]


def test_later_ticks_and_words_may_be_written_in_another_way():
    ticks = ["Bus;Tram", "Tram", "Bus;V\u00e9lo", "Tram;V\u00e9lo", "Bus;Tram;V\u00e9lo", "Bus"] * 3
    table = load_table(pd.DataFrame({"t": ticks, "y": [0, 1] * 9}), TableOptions(target="y"))
    later = [cell.replace(";", ", ").replace("\u00e9", "e\u0301") for cell in ticks]
    assert_same_rows(table.later(pd.DataFrame({"t": later})), table)


def test_a_later_code_has_its_training_label_whatever_the_other_rows_hold(tmp_path):
    labels = {"region": {1: "north", 2: "south"}}
    training = pd.DataFrame({"region": [2, 1, 1, 2], "y": [0, 1, 0, 1]})
    training.to_stata(tmp_path / "old.dta", write_index=False, value_labels=labels)
    table = load_table(tmp_path / "old.dta", TableOptions(target="y"))
    later = pd.DataFrame({"region": [1, 2, 9]})
    later.to_stata(tmp_path / "new.dta", write_index=False, value_labels=labels)
    for rows in tmp_path / "new.dta", later, later.assign(region=["North", "south", "west"]):
        assert table.later(rows).codes[:, 0].tolist() == [1, 0, 2]


def test_a_later_text_that_is_the_targets_name_is_no_header(tmp_path):
    training = pd.DataFrame({"text": ["buy it now", "see you soon"] * 3, "spam": [1, 0] * 3})
    table = load_table(training, TableOptions(target="spam", text=["text"]))
    (path := tmp_path / "new.csv").write_text("id,text\n1,see you\n2,spam\n3,buy it\n")
    assert table.later(path).sparse.sum(axis=1).tolist() == [2, 0, 2]


def test_a_missing_column_is_named():
    with pytest.raises(GdcurveError, match="new data has no column 'region'"):
        load_table(mixed(), OPTIONS).later(mixed().drop(columns="region"))


def test_raw_columns_follow_the_training_tables_order():
    options = OPTIONS.model_copy(update={"drop": ("huge",)})
    table = read_without(["v"], mixed(), options, keep_raw=True)
    assert list(table.raw) == ["customer_id", "x", "weight", "region", "note"]
    pd.testing.assert_frame_equal(table.later(mixed().iloc[:, ::-1]).raw, table.raw)


def test_no_row_is_dropped(tmp_path):
    training = pd.DataFrame(
        {"size": ["big", "average"] * 3, "x": np.arange(6) / 4, "y": [0, 1] * 3}
    )
    (path := tmp_path / "new.csv").write_text("size,x\nbig,1\n,\nbig,2\naverage,3\n")
    rows = load_table(training, TableOptions(target="y")).later(path)
    assert rows.codes[:, 0].tolist() == [0, 2, 0, 1]


def test_texts_come_as_a_list_or_as_a_file_of_one_column(tmp_path):
    texts = ["good, very good", "bad and late", "good and early", "very bad"]
    table = load_table(labelled(texts, [0, 1, 0, 1]), TableOptions(text=("text",)))
    pd.DataFrame({"text": texts}).to_csv(path := tmp_path / "new.csv", index=False)
    for later in texts, path:
        assert_same_rows(table.later(later), table)


def test_a_file_without_a_header_may_lack_the_target(tmp_path):
    (path := tmp_path / "old.csv").write_text("a,0.5,3.5\nb,1.5,2.5\na,2.5,0.1\nb,0.2,0.3\n")
    table = load_table(path, TableOptions(target="1", header=False))
    path.write_text("0.5,3.5\n1.5,2.5\n")
    assert_same_rows(table.later(path), table, slice(2))


@pytest.mark.parametrize("training", [np.asarray, csr_array])
@pytest.mark.parametrize("later", [np.asarray, csr_array])
def test_arrays_and_sparse_matrices_stand_in_for_each_other(training, later):
    X = counts()
    table = load_table(labelled(training(X), np.arange(len(X)) % 2), TableOptions())
    assert table.sparse.shape[1] == 120
    assert_same_rows(table.later(later(X[:3])), table, slice(3))
    with pytest.raises(GdcurveError, match=r"has 122 .*features, the new data 121"):
        table.later(later(X[:, 1:]))


@pytest.mark.parametrize("names", [["v"], ["x", "region"], ["note", "w5"], ["w0", "huge"]])
def test_taking_columns_out_is_the_same_as_never_reading_them(names):
    frame = pd.concat([mixed(400), pd.DataFrame(counts()).add_prefix("w")], axis=1)
    options = OPTIONS.model_copy(update={"drop": tuple(names)})
    full, expected = load_table(frame, OPTIONS), load_table(frame, options)
    table = read_without(names, frame, OPTIONS)
    assert set(full.schema.column_names) - set(table.schema.column_names) == set(names)
    assert table.levels == expected.levels
    assert_same_rows(table, expected)
    assert_same_rows(table.later(frame.drop(columns=names)), expected)
