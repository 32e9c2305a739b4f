"""What is said, for curves whose truth is known."""

import re

import numpy as np
import pandas as pd
import pytest
from made_curves import SIZES, measured, quick, slow

from gdcurve.analysis.answers import analyse
from gdcurve.analysis.questions import target_of
from gdcurve.analysis.recipe import recipe, unfound_classes
from gdcurve.analysis.wording import rows, value, with_interval
from gdcurve.errors import UsageError
from gdcurve.measure import MEASURES
from gdcurve.models.hybrid import Hybrid
from gdcurve.scoring.decisions import DecisionRule
from gdcurve.settings.protocol import PAPER, USERS


def said(curves, *args, panel=False, topic="answer", **fields):
    run = measured(curves, *args, **{"rows": 4500, "guess": 0.4, "noise": 0.0002} | fields)
    return [
        found.text
        for found in analyse(run, PAPER if panel else USERS).findings
        if found.topic == topic
    ]


def figures(text):
    return [float(number.replace(",", "")) for number in re.findall(r"-?\d[\d,]*\.?\d*", text)]


def test_a_table_gets_its_guess_a_decision_and_the_gains():
    curves = {"quick": quick, "twin": lambda m: slow(m) + 0.002, "slow": slow}
    opening, decision, gains = said(curves)
    assert opening == 'made: 4,500 rows, 2 classes. Guessing "no" has an error of 0.400.'
    assert decision == "Use slow: 0.113 (0.104 to 0.121). twin is too close to call."
    assert gains.startswith("Twice the rows would lower that by ")
    truths = slow(4500) - slow(9000), slow(4500) - slow(45_000)
    assert figures(gains)[::3] == pytest.approx(truths, abs=0.001)


def test_no_winner_is_named_where_guessing_is_as_good():
    decision = said({"a": quick, "b": lambda m: quick(m) + 0.05}, guess=0.202)[1]
    assert decision.startswith("No model is shown to beat guessing; the best is a, 0.200")
    assert decision.endswith("--metric auc may tell more.")
    assert said({"a": quick, "b": slow}, guess=0.202)[1] == "Use b: 0.113 (0.104 to 0.121)."


def test_the_lead_that_decides_is_given_where_guessing_is_not_beaten():
    decision = said({"a": quick}, guess=0.202)[1]
    lead, low, high = figures(decision.partition("Its lead over guessing is")[2])
    assert lead == pytest.approx(0.202 - quick(4000), abs=0.001) and low < 0 < high


def test_copies_are_not_called_groups():
    opening, _, gains = said({"a": slow}, unit="distinct row", units=300)
    assert "4,500 rows (300 without copies)" in opening and "group" not in gains


def test_more_grouped_rows_are_more_groups():
    opening, _, gains = said({"a": slow}, unit="group", units=300)
    assert "4,500 rows in 300 groups" in opening and "from new groups" in gains


def test_a_gain_too_small_to_print_is_said_to_be_none():
    assert "would hardly change that" in said({"a": quick})[2]


def test_the_gain_is_that_of_the_model_that_would_be_best():
    def trees(m):
        return 0.12 + 5.5 / m**0.5

    gains = said({"line": quick, "trees": trees})[2]
    assert "trees may be best, and would lower" in gains
    assert figures(gains)[-3] == pytest.approx(quick(4500) - trees(45_000), abs=0.02)
    table = analyse(measured({"line": quick, "trees": trees}, rows=4500), USERS).forecast
    assert table.dropna(subset="overall_gain")["model"].tolist() == ["trees", "trees"]


def test_a_score_is_told_as_people_write_it():
    opening, decision, gains = said({"a": slow}, metric="auc", guess=0.5)
    assert opening.endswith("has an AUC of 0.500.")
    assert decision == "a beats guessing: AUC 0.887 (0.879 to 0.896)."
    assert gains.startswith("Twice the rows would raise that by 0.00")


@pytest.mark.parametrize(
    ("metric", "error", "score", "hint"),
    [
        ("auc", 0.8, None, "Did you mean --target-score 0.8"),
        ("auc", 80, None, "Did you mean --target-error 0.2"),
        ("error", 0.8, None, "Did you mean --target-error 0.2"),
        ("error", 15, None, "Did you mean --target-error 0.15"),
        ("auc", None, 0.4, "needs no model"),
        ("error", None, 0.8, "an accuracy of 0.8 is an error of 0.2"),
    ],
)
def test_a_target_that_makes_no_sense_is_refused_with_what_was_meant(metric, error, score, hint):
    assert target_of(0.2, None, 0.5, MEASURES["auc"]) == target_of(None, 0.8, 0.5, MEASURES["auc"])
    with pytest.raises(UsageError, match=hint):
        target_of(error, score, 0.5, MEASURES[metric])


def test_a_target_that_todays_rows_just_meet_is_not_said_to_be_out_of_reach():
    run = measured({"a": quick}, rows=4500, guess=0.5, metric="auc")
    last = analyse(run, USERS, target_error=0.201).findings[3].text
    assert last.startswith("a already reaches AUC 0.799, from about") and "never" not in last


def test_a_class_that_is_hardly_found_is_named():
    table = pd.DataFrame({"class": ["no", "yes"], "rows": [380, 20], "recall": [0.99, 0.05]})
    [found] = unfound_classes(table.assign(model="a"), "a", DecisionRule())
    assert found.text.startswith('a all but never finds "yes" (5% of 20 rows).')
    assert not unfound_classes(table.assign(model="a", recall=0.5), "a", DecisionRule())


def test_the_decision_rule_under_costs_is_stated_as_a_threshold():
    rule = DecisionRule(costs=np.array([[0.0, 1], [4, 0]]))
    [how] = recipe("mine", Hybrid(), rule, ["no", "yes"])
    assert how.text.endswith('"yes" whenever its probability is over 20.0%.')


def test_a_rising_curve_is_said_to_lose():
    gains = said({"a": lambda m: 0.3 - 0.8 / (m + 12) ** 0.5})[2]
    assert "would raise that by 0.00" in gains


def test_the_size_is_named_when_it_is_far_from_the_tables():
    assert said({"a": quick, "b": slow}, SIZES[:12])[1].endswith(" at 349 rows.")


def test_a_panel_says_which_is_sooner_and_which_ends_best():
    curves = {"slow": lambda m: 0.1 + 2 / m, "quick": quick}
    convergence, last, asymptotes, crossing = said(curves, panel=True, guess=0.9)
    assert re.fullmatch(r"Convergence: quick makes .* in 14 rows, and slow in 5\d\.", convergence)
    assert last.startswith("Error at 4,000 rows: slow 0.10")
    assert asymptotes.startswith("Asymptotic error: slow 0.100 (")
    assert crossing.startswith("The curves last cross at about 16 rows (")


def test_a_panels_crossing_may_be_this_tables_alone():
    pair = {"a": quick, "b": lambda m: 0.198 + 0.42 / m}
    assert said(pair, panel=True)[3].endswith("but may not on a fresh sample.")


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((1234, 160, 98_765), "1,200 (160 to 99,000)"),
        ((None, 160, None), "at least 160"),
        ((2, None, 2), "at most 2"),
        ((5, 5, 5), "5"),
        ((None, None, None), ""),
    ],
)
def test_as_much_of_an_interval_as_is_known(numbers, text):
    assert with_interval(*numbers, rows) == text


def test_a_value_prints_the_same_once_it_is_stored():
    assert value(0.19749999999) == value(0.1975) and value(-1e-9) == "0.000"
