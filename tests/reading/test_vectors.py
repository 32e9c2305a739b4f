"""A column whose cells are vectors."""

import json

import numpy as np
import pandas as pd
import pytest
from read_tables import load_table

from gdcurve.errors import GdcurveError
from gdcurve.reading.formats.matrices import labelled
from gdcurve.settings.run import TableOptions

X = np.random.default_rng(0).normal(size=(40, 24)).round(4)
Y = np.arange(40) % 2
OPTIONS = TableOptions(target="y")
SPELLINGS = {
    "json": lambda row: json.dumps(row.tolist()),
    "numpy": str,
    "numpy's repr": repr,
    "numpy's scalars": lambda row: str(list(row)),
    "nested": lambda row: str([row.tolist()]),
    "tuple": lambda row: str(tuple(row.tolist())),
    "bare": lambda row: " ".join(map(str, row)),
}


def frame_of(cells):
    return pd.DataFrame({"v": list(cells), "y": Y})


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_vectors_in_a_csv_file_are_the_numbers_of_the_array(tmp_path, spelling):
    frame_of(map(SPELLINGS[spelling], X)).to_csv(tmp_path / "t.csv", index=False)
    table = load_table(tmp_path / "t.csv", OPTIONS)
    assert table.fingerprint() == load_table(labelled(X, Y), TableOptions()).fingerprint()


def test_lists_in_parquet_and_a_series_of_arrays(tmp_path):
    frame_of(X.tolist()).to_parquet(tmp_path / "t.parquet")
    np.testing.assert_array_equal(load_table(tmp_path / "t.parquet", OPTIONS).numeric, X)
    table = load_table(labelled(pd.Series(list(X)), Y), TableOptions())
    np.testing.assert_array_equal(table.numeric, X)


def test_gaps_and_test_rows_are_kept_and_told_once():
    cells, expected = [*X], np.r_[X, X[::-1]]
    cells[:4] = None, "", [], json.dumps([None, *X[3, 1:]])
    expected[:3] = expected[3, 0] = np.nan
    table = load_table(frame_of(cells), OPTIONS, test=frame_of(map(str, X[::-1])))
    np.testing.assert_array_equal(table.numeric, expected)
    assert [finding.text for finding in table.findings if finding.topic == "table"][2:] == [
        "Vectors: v (24 numbers).",
        "Missing numbers, filled from each training set: v (4).",
    ]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (X[0, :23], "data row 8 has a length of 23 where the usual length is 24"),
        ("failed", "data row 8 has 'failed'"),
        ("[0.1 0.2 ... 0.3]", "data row 8 was cut short"),
    ],
)
def test_a_bad_vector_is_named(cell, cause):
    bad = frame_of([*X[:7], cell, *X[8:]])
    with pytest.raises(GdcurveError, match=cause):
        load_table(bad, OPTIONS)
    with pytest.raises(GdcurveError, match=f"In the test set: .*{cause}"):
        load_table(frame_of(X), OPTIONS, test=bad)


def test_vectors_that_numpy_abridged_are_refused_unless_dropped():
    frame = frame_of(map(str, np.tile(X, 64))).assign(x=X[:, 0])
    with pytest.raises(GdcurveError, match=r"cut short with '\.\.\.'.*tolist"):
        load_table(frame, OPTIONS)
    assert load_table(frame, TableOptions(target="y", drop=["v"])).numeric_names == ("x",)


def test_a_column_is_not_lost_to_an_element_of_the_same_name():
    table = load_table(frame_of(X).assign(**{"v[0]": X[:, 1]}), OPTIONS)
    np.testing.assert_array_equal(table.numeric, np.c_[X, X[:, 1]])
