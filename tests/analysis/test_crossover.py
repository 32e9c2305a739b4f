"""Verdicts, crossings and ratios of rows, for pairs of known curves."""

from itertools import zip_longest

import numpy as np
import pytest
from made_curves import SIZES, measured, quick, slow
from scipy.stats import sem

from gdcurve.analysis.answers import analyse

QUICK_MEETS_SLOW = (4 + np.sqrt(12)) ** 2


def crossover_of(a, b, *args, **kwargs):
    return analyse(measured({"a": a, "b": b}, *args, **kwargs)).crossover.iloc[0]


def test_a_crossing_is_found_and_names_the_later_model():
    for a, b, after in (quick, slow, "b"), (slow, quick, "a"):
        row = crossover_of(a, b, rows=20_000)
        assert (row.verdict, row.lower_after) == ("crosses", after)
        assert row.m_cross == row.m_cross_table == pytest.approx(QUICK_MEETS_SLOW, rel=0.03)
        assert row.m_cross_low < QUICK_MEETS_SLOW < row.m_cross_high


def test_a_crossing_on_this_table_is_apart_from_the_one_that_is_shown():
    def gap(m):
        return -0.05 if m < 20 else 0.05 if m < 200 else -0.05 if m < 2000 else 0.001

    row = crossover_of(lambda m: 0.3 + gap(m), lambda m: 0.3, rows=20_000)
    assert row.lower_after == "a"
    assert 155 < row.m_cross < 233 and 1775 < row.m_cross_table < 2665


def test_a_lead_without_a_crossing_only_bounds_one():
    row = crossover_of(quick, lambda m: quick(m) + 0.05, rows=20_000)
    assert (row.verdict, row.m_cross_low) == ("a_lower", SIZES[-1])
    assert np.isnan([row.m_cross, row.m_cross_high, row.m_cross_table]).all()
    late = crossover_of(lambda m: 0.299 if m < 100 else 0.4, lambda m: 0.3, rows=20_000)
    assert late.verdict == "b_lower" and np.isnan(late.m_cross_low)
    assert 69 < late.m_cross_high < 103


def test_more_repeats_cannot_make_up_for_a_small_table():
    pair = quick, lambda m: quick(m) + 0.02, SIZES[:9]
    assert crossover_of(*pair, repeats=20_000, rows=200).verdict == "unclear"
    assert crossover_of(*pair, repeats=20, rows=200_000).verdict == "a_lower"


@pytest.mark.parametrize(
    ("leads", "verdict"),
    [([2.4], "unclear"), ([3.6], "a_lower"), ([-9] * 15 + [2.6], "crosses")],
)
def test_a_lead_must_be_the_larger_the_more_sizes_are_in_question(leads, verdict):
    run = measured({"a": quick, "b": quick}, repeats=400)
    for m, lead in zip_longest(SIZES, leads, fillvalue=0):
        a, b = (run.points[model, m].errors for model in "ab")
        b += np.mean(a - b) + lead * sem(a - b)
    assert analyse(run).crossover.verdict[0] == verdict
