"""Results as the terminal shows them."""

import re
from dataclasses import replace

import pandas as pd
import pytest

import gdcurve
from gdcurve.findings import Finding
from gdcurve.measure import MEASURES

ENDS = "", "_low", "_high"
UNKNOWN = None, None, None


@pytest.fixture(scope="module")
def panel():
    return gdcurve.run("lenses", models="a=lda,b=qda", sizes=[4, 8], repeats=2).datasets[0]


@pytest.mark.parametrize(
    ("a", "b", "ratio", "cells"),
    [
        ((10, 5, 20), (40, 30, 90), (4, 2, 10), ["a 10 (5 to 20)", "4 (2 to 10)"]),
        ((40, 30, 90), (10, 5, 20), (0.25, 0.1, 0.5), ["b 10 (5 to 20)", "4 (2 to 10)"]),
        ((None, 60, None), (10, 5, 20), (None, None, 0.33), ["b 10 (5 to 20)", "at least 3"]),
        ((None, 8, None), (10, 5, 20), (None, None, 2.5), []),
        ((10, 5, 20), UNKNOWN, UNKNOWN, []),
    ],
)
def test_a_model_converges_first_only_if_no_other_might(panel, a, b, ratio, cells):
    def columns(stem, *rows):
        return pd.DataFrame(rows, columns=[stem + end for end in ENDS], dtype=float)

    summary = panel.summary.assign(state="falling", **columns("m_converged", a, b))
    crossover = panel.crossover.assign(**columns("rows_ratio", ratio))
    result = gdcurve.Result([replace(panel, summary=summary, crossover=crossover)] * 3)
    row = re.split(r"  +", str(result).splitlines()[2])
    assert row[1 : row.index("8")] == cells


def test_the_recipe_follows_the_details_and_the_line_that_predicts_comes_last(panel):
    topics = "use", "recipe", "table", "detail"
    record = panel.record.model_copy(update={"findings": [Finding(t, f"[{t}]") for t in topics]})
    text = str(gdcurve.Result([replace(panel, record=record)]))
    assert re.findall(r"\[(\w+)\]", text) == ["detail", "recipe", "table", "use"]
    assert text.endswith("[use]")


def test_the_table_gives_a_score_as_people_write_it(panel):
    record = panel.record.model_copy(update={"measure": MEASURES["auc"], "findings": ()})
    summary = panel.summary.assign(last=0.18, last_low=0.1, last_high=0.3)
    text = str(gdcurve.Result([replace(panel, record=record, summary=summary)]))
    assert "  AUC at 8 rows" in text and "0.820 (0.700 to 0.900)" in text
