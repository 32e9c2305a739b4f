"""A record stores its measure, and a table's cells are written in one way."""

import json
from math import inf, nan
from pathlib import Path

import pandas as pd
import pytest

from gdcurve import GdcurveError
from gdcurve.measure import Measure
from gdcurve.results.csv_files import csv_bytes
from gdcurve.results.record import RunRecord

STORED = Path(__file__).with_name("format-2") / "run/lenses/run.json"


def read_with(tmp_path, metric, **fields):
    content = json.loads(STORED.read_bytes()) | fields
    content["settings"]["metric"] = metric
    (tmp_path / "run.json").write_text(json.dumps(content))
    return RunRecord.read(tmp_path / "run.json")


@pytest.mark.parametrize(
    "measure",
    [
        Measure("error", "error", 0, 1, published=True),
        Measure("auc", "1 − AUC", 0, 1, higher_is_better=True),
        Measure("log-loss", "log-loss", 0, inf),
        Measure("cost", "mean cost", -inf, inf),
    ],
)
def test_a_measure_is_filled_in_from_its_name_and_survives_strict_json(tmp_path, measure):
    written = read_with(tmp_path, measure.name).to_json({})
    assert json.loads(written, parse_constant=pytest.fail)["measure"]["label"] == measure.label
    (tmp_path / "run.json").write_bytes(written)
    assert RunRecord.read(tmp_path / "run.json").measure == measure


def test_a_stored_measure_is_not_looked_up_and_an_unknown_one_must_be_stored(tmp_path):
    measure = {"name": "hinge", "label": "hinge loss", "least": 0, "most": "inf"}
    record = read_with(tmp_path, "hinge", measure=measure)
    assert record.measure == Measure("hinge", "hinge loss", 0, inf)
    with pytest.raises(GdcurveError, match="run.json"):
        read_with(tmp_path, "hinge")


def test_each_type_of_column_has_its_spelling():
    columns = {
        "model": ["=a", 'b,"c"', None],
        "error": [-0.0, 1 / 3, nan],
        "m_cross": pd.array([123456789, None, 2], "Int64"),
        "converged": [True, None, False],
        "reason": [None] * 3,
    }
    assert csv_bytes(pd.DataFrame(columns)).decode().split("\n") == [
        "model,error,m_cross,converged,reason",
        "'=a,0,123456789,true,",
        '"b,""c""",0.3333333,,,',
        ",,2,false,",
        "",
    ]
