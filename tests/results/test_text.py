"""Results as the terminal shows them."""

import re
from dataclasses import replace

import pytest

import gdcurve
from gdcurve.findings import Finding
from gdcurve.measure import MEASURES


@pytest.fixture(scope="module")
def panel():
    return gdcurve.run("lenses", models="a=lda,b=qda", sizes=[4, 8], repeats=2).datasets[0]


@pytest.fixture(scope="module")
def users(panel):
    return replace(panel, record=panel.record.model_copy(update={"panel": None}))


def test_many_panels_get_a_row_each_with_the_soonest_model_first_and_one_recipe(panel):
    summary = panel.summary.assign(m_90=[567, 42], m_90_is_lower_bound=[True, False])
    record = panel.record.model_copy(update={"findings": [Finding("recipe", "It is so.")]})
    text = str(gdcurve.Result([replace(panel, summary=summary, record=record)] * 3))
    assert re.split(r"  +", text.splitlines()[2])[:3] == ["lenses", "b 42, a 570+", "8"]
    assert text.count("still falling") == text.count("It is so.") == 1


def test_panels_that_were_stored_without_m_90_get_no_column_for_it(panel):
    older = replace(panel, summary=panel.summary.filter(regex="^(?!m_90)"))
    assert "90%" not in str(gdcurve.Result([older] * 3))


def test_the_recipe_follows_the_details_and_the_line_that_predicts_comes_last(users):
    topics = "use", "recipe", "table", "detail"
    record = users.record.model_copy(update={"findings": [Finding(t, f"[{t}]") for t in topics]})
    text = str(gdcurve.Result([replace(users, record=record)]))
    assert re.findall(r"\[(\w+)\]", text) == ["detail", "recipe", "table", "use"]
    assert text.endswith("[use]")


def test_the_table_gives_a_score_as_people_write_it(users):
    record = users.record.model_copy(update={"measure": MEASURES["auc"], "findings": ()})
    summary = users.summary.assign(last=0.18, last_low=0.1, last_high=0.3)
    text = str(gdcurve.Result([replace(users, record=record, summary=summary)]))
    assert "  AUC at 8 rows" in text and "0.820 (0.700 to 0.900)" in text
