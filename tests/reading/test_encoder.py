"""Later rows get the training table's features, whatever form they come in."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from read_tables import load_table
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
    encoder = pickle.loads(pickle.dumps(table.encoder))
    assert_same_rows(encoder.encode(later if form == "frame" else path), table, rows)


def test_the_encoder_holds_no_rows():
    def size(rows):
        settings = Settings(data=(frame := mixed(rows)), target="y", text=("note",))
        return len(pickle.dumps(load_table(frame, settings).encoder))

    assert size(1000) == pytest.approx(size(ROWS), abs=20)


def test_it_knows_the_classes_as_given_and_the_identifier():
    encoder = load_table(mixed(), OPTIONS).encoder
    assert encoder.target.class_values == (7, 3) and encoder.identifier == "customer_id"


def test_a_test_set_changes_nothing_that_is_fitted():
    alone = load_table(mixed(), OPTIONS)
    odd = mixed(4).assign(region=["Mars", "eu", "Venus", "?"], note="good gracious", huge=1e300)
    for test in mixed(4), odd:
        table = load_table(mixed(), OPTIONS, test=test)
        assert (alone.levels, table.levels) == ((4,), (5,))
        assert_same_rows(alone, table, slice(ROWS))
        assert_same_rows(alone.encoder.encode(test), table, slice(ROWS, None))
    assert table.codes[ROWS:, 0].tolist() == [4, 1, 4, 3]
    assert table.sparse[ROWS:].toarray().tolist() == [[0, 1, 0]] * 4  # bad, good, late


@pytest.mark.parametrize(
    ("lines", "expected"),
    [("1.200,a", [1200]), ("1.200,a\n0.5,b", [1.2, 0.5]), ('"1,200",a', [1.2])],
)
def test_numbers_are_in_the_training_format_unless_they_prove_another(tmp_path, lines, expected):
    training = pd.DataFrame({"price": ["1.234,5", "2,5", "7", "9"], "y": list("abab")})
    (path := tmp_path / "new.csv").write_text(f"price,other\n{lines}\n")
    encoder = load_table(training, TableOptions(target="y")).encoder
    assert encoder.encode(path).numeric[:, 0].tolist() == expected


@pytest.mark.parametrize(
    ("later", "cause"),
    [
        (mixed().drop(columns="region"), "new data has no column 'region'"),
        (mixed().assign(weight="3 lb"), "In the new data.*'weight'.*'3 lb'"),
    ],
)
def test_what_does_not_fit_is_named(later, cause):
    with pytest.raises(GdcurveError, match=cause):
        load_table(mixed(), OPTIONS).encoder.encode(later)


def test_raw_columns_follow_the_training_tables_order():
    options = OPTIONS.model_copy(update={"drop": ("huge",)})
    table = load_table(mixed(), options, keep_raw=True).without(["v"])
    assert list(table.raw) == ["customer_id", "x", "weight", "region", "note"]
    pd.testing.assert_frame_equal(table.encoder.encode(mixed().iloc[:, ::-1]).raw, table.raw)


def test_no_row_is_dropped(tmp_path):
    training = pd.DataFrame(
        {"size": ["big", "average"] * 3, "x": np.arange(6) / 4, "y": [0, 1] * 3}
    )
    (path := tmp_path / "new.csv").write_text("size,x\nbig,1\n,\nbig,2\naverage,3\n")
    rows = load_table(training, TableOptions(target="y")).encoder.encode(path)
    assert rows.codes[:, 0].tolist() == [0, 2, 0, 1]


def test_texts_come_as_a_list_or_as_a_file_of_one_column(tmp_path):
    texts = ["good, very good", "bad and late", "good and early", "very bad"]
    table = load_table(labelled(texts, [0, 1, 0, 1]), TableOptions(text=("text",)))
    pd.DataFrame({"text": texts}).to_csv(path := tmp_path / "new.csv", index=False)
    for later in texts, path:
        assert_same_rows(table.encoder.encode(later), table)


def test_a_file_without_a_header_may_lack_the_target(tmp_path):
    (path := tmp_path / "old.csv").write_text("a,0.5,3.5\nb,1.5,2.5\na,2.5,0.1\nb,0.2,0.3\n")
    table = load_table(path, TableOptions(target="1", header=False))
    path.write_text("0.5,3.5\n1.5,2.5\n")
    assert_same_rows(table.encoder.encode(path), table, slice(2))


@pytest.mark.parametrize("training", [np.asarray, csr_array])
@pytest.mark.parametrize("later", [np.asarray, csr_array])
def test_arrays_and_sparse_matrices_stand_in_for_each_other(training, later):
    X = counts()
    table = load_table(labelled(training(X), np.arange(len(X)) % 2), TableOptions())
    assert table.sparse.shape[1] == 120
    assert_same_rows(table.encoder.encode(later(X[:3])), table, slice(3))
    with pytest.raises(GdcurveError, match=r"has 122 .*features, the new data 121"):
        table.encoder.encode(later(X[:, 1:]))


@pytest.mark.parametrize("names", [["v"], ["x", "region"], ["note", "w5"], ["w0", "huge"]])
def test_taking_columns_out_is_the_same_as_never_reading_them(names):
    frame = pd.concat([mixed(400), pd.DataFrame(counts()).add_prefix("w")], axis=1)
    options = OPTIONS.model_copy(update={"drop": tuple(names)})
    full, expected = load_table(frame, OPTIONS), load_table(frame, options)
    table = full.without(names)
    assert set(full.column_names) - set(table.column_names) == set(names)
    assert table.levels == expected.levels
    assert_same_rows(table, expected)
    assert_same_rows(table.encoder.encode(frame.drop(columns=names)), expected)
