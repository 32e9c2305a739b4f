"""Frames of polars and Arrow give what the same pandas frame gives."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from read_tables import load_table

import gdcurve
from gdcurve.reading.formats.frames import as_pandas
from gdcurve.reading.formats.matrices import labelled
from gdcurve.settings.run import TableOptions

OPTIONS = TableOptions(target="y")
QUICK = {"models": "naive-bayes", "repeats": 5, "sizes": [10, 30], "jobs": 1}
RNG = np.random.default_rng(0)
COLUMNS = {
    "mass": [None, *RNG.normal(size=59).tolist()],
    "hue": RNG.choice(["red", "blue", None], 60).tolist(),
    "y": RNG.choice(["keep", "toss"], 60).tolist(),
}
COSTS = {"true": ["keep", "toss"], "keep": [0, 5], "toss": [1, 0]}


def curves(make):
    data, test = (make({k: v[part] for k, v in COLUMNS.items()}) for part in np.s_[:40, 40:])
    X, y = make({name: COLUMNS[name][:40] for name in ("mass", "hue")}), data["y"]
    other_X = make({name: COLUMNS[name][40:] for name in ("mass", "hue")})
    results = [
        gdcurve.run(data, "y", test=test, costs=make(COSTS), **QUICK),
        gdcurve.run(X, y, test=(other_X, test["y"]), **QUICK),
        gdcurve.run(X=X, y=y, drop=["hue"], **QUICK),
    ]
    return pd.concat([result.curve for result in results])


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table, pa.record_batch])
def test_data_labels_test_set_and_costs(make):
    pd.testing.assert_frame_equal(curves(make), curves(pd.DataFrame))


def test_polars_types_are_kept_without_its_own_conversion(monkeypatch):
    for kind in pl.DataFrame, pl.Series:
        monkeypatch.delattr(kind, "to_pandas")  # which needs pyarrow
    frame = pl.LazyFrame(
        {
            "code": pl.Series(["2", "1"], dtype=pl.Categorical),
            "term": pl.Series(["fall", None], dtype=pl.Enum(["spring", "fall"])),
            "day": [datetime.date(2020, 1, 2), None],
            "vector": pl.Series([[1, 2], [3, 4]], dtype=pl.Array(pl.Float32, 2)),
        }
    )
    frame = as_pandas(frame)
    assert (frame["code"].dtype, frame["code"].tolist()) == ("category", ["2", "1"])
    assert frame["term"].cat.ordered and frame["term"].cat.codes.tolist() == [1, -1]
    assert frame["day"].tolist() == [pd.Timestamp("2020-01-02"), pd.NaT]
    assert frame["vector"].tolist() == [[1, 2], [3, 4]]


def test_labels_without_an_index_are_matched_by_position():
    X = pd.DataFrame({"mass": [1.5, 2.5, 3.5]}, index=[2, 0, 1])
    assert labelled(X, pl.Series(["a", "b", "c"])).frame["y"].tolist() == ["a", "b", "c"]


class Tensor:
    """It has `__array__`, and prints as words do."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.values, dtype)

    def __repr__(self):
        return "a tensor on some device"


def test_cells_that_give_arrays_are_vectors():
    X, y = RNG.normal(size=(60, 12)), COLUMNS["y"]
    table = load_table(pd.DataFrame({"v": map(Tensor, X), "y": y}), OPTIONS)
    np.testing.assert_array_equal(table.numeric, X)
    np.testing.assert_array_equal(table.later(pd.DataFrame({"v": map(Tensor, X)})).numeric, X)


def as_parquet(columns, folder):
    pl.DataFrame(columns).write_parquet(folder / "table.parquet")
    return folder / "table.parquet"


def as_json(columns, folder):
    pl.DataFrame(columns).write_ndjson(folder / "table.json")
    return folder / "table.json"


FORMS = [
    as_parquet,
    as_json,
    lambda columns, _: pl.DataFrame(columns),
    lambda columns, _: pa.table(columns),
    lambda columns, _: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
]


@pytest.mark.parametrize("form", FORMS)
def test_a_struct_gives_a_column_for_each_field(form, tmp_path):
    parts = zip(COLUMNS["mass"], COLUMNS["hue"], strict=True)
    users = [{"mass": mass, "home": {"hue": hue}} for mass, hue in parts]
    table = load_table(form({"user": users, "y": COLUMNS["y"]}, tmp_path), OPTIONS)
    assert (table.numeric_names, table.categorical_names) == (("user.mass",), ("user.home.hue",))
    assert table.fingerprint() == load_table(pd.DataFrame(COLUMNS), OPTIONS).fingerprint()


@pytest.mark.parametrize("form", FORMS)
def test_large_identifiers_beside_a_null_are_not_rounded(form, tmp_path):
    identifiers = [None, *range(2**60, 2**60 + 59)]
    data = form({"id": identifiers} | COLUMNS, tmp_path)
    sheet = load_table(data, OPTIONS).schema.open(data)
    assert sheet.frame["id"].tolist()[1:] == identifiers[1:]
