"""`m_90` for curves in closed form, and a panel's sentences."""

from dataclasses import replace

import numpy as np
import pytest
from made_curves import SIZES, measured, quick, slow

from gdcurve.analysis.answers import analyse
from gdcurve.analysis.crossover import Crossover
from gdcurve.analysis.descent import Descent, find_descents
from gdcurve.analysis.panel_sentences import headline, panel_findings
from gdcurve.analysis.summary import Summary
from gdcurve.measure import MEASURES
from gdcurve.scoring.metrics import metric_for


def descent(curve, sizes=SIZES, **options):
    return find_descents(measured({"a": curve}, sizes, **{"noise": 1e-6} | options))[0]


@pytest.mark.parametrize(
    ("options", "blind"),
    [({}, 0.5), ({"metric": "log-loss"}, np.log(2)), ({"metric": "auc"}, 0.5)],
)
def test_m_90_is_where_a_tenth_of_the_way_from_a_blind_guess_is_left(options, blind):
    last = slow(SIZES[-1])
    exact = (0.8 / (last + 0.1 * (blind - last) - 0.1)) ** 2
    assert descent(slow, **options).m_90 == pytest.approx(exact, rel=0.03)


def test_a_blind_guess_among_four_classes_errs_three_times_in_four():
    run = replace(measured({"a": quick}, noise=1e-6), classes=4, metric=metric_for("error", 4))
    assert find_descents(run)[0].m_90 == np.ceil(0.4 / 0.055)


def test_a_curve_that_is_cut_short_is_marked_and_has_too_small_a_value():
    short, whole = descent(slow, SIZES[:10]), descent(slow)
    assert short.m_90 < whole.m_90
    assert short.m_90_is_lower_bound and not whole.m_90_is_lower_bound


def test_a_fall_within_the_noise_of_the_splits_is_not_marked():
    noisy, rng = measured({"a": slow}, SIZES[:10], noise=1e-6), np.random.default_rng(0)
    for point in noisy.points.values():
        point.errors[:] += rng.permutation(np.tile([-0.4, 0.4], 100))  # The means stay.
    assert not find_descents(noisy)[0].m_90_is_lower_bound


def test_there_is_no_m_90_without_a_descent_among_the_sizes():
    assert descent(lambda m: 0.55 + 0.1 / m) == descent(quick, SIZES[8:]) == Descent("a")
    assert descent(lambda m: 0.01, (2, 4, 8)).m_90 == 2  # No training set is smaller.


def test_the_headline_names_the_soonest_first_and_marks_a_curve_that_has_not_settled():
    descents = [Descent("b", 567, True), Descent("c"), Descent("a", 42)]
    expected = (
        "Convergence: a makes 90% of its improvement in 42 rows, and b in 570 (still falling)."
    )
    assert headline(descents, MEASURES["error"]) == expected
    assert "and b in 570 (still rising)" in headline(descents, MEASURES["auc"])


def test_a_model_that_ends_no_better_than_the_commonest_class_has_no_convergence():
    run = measured({"a": quick, "b": slow}, rows=4500, guess=0.15)
    assert [descent.m_90 is None for descent in find_descents(run)] == [True, False]
    said = [finding.text for finding in analyse(run).findings]
    assert said[1] == "a ends no better than always naming the commonest class (0.150)."


@pytest.mark.parametrize(("name", "is_told"), [("logistic", True), ("zero-one", False)])
def test_a_panel_says_what_logistic_is_and_gives_scores_as_scores(name, is_told):
    run = measured({"a": quick, name: slow}, metric="auc")
    points = {
        key: replace(p, separable=0.5 if name in key else None) for key, p in run.points.items()
    }
    summaries = [Summary("a", m_last=4000, last=0.2), Summary(name, m_last=4000, last=0.11)]
    pair = Crossover("a", name, gap_low=0.05, gap_high=0.1, m_cross_table=55.5)
    found = panel_findings(replace(run, points=points), find_descents(run), summaries, [pair])
    assert found[1].text == (f"AUC at 4,000 rows: a 0.800, {name} 0.890.")

    assert found[-1].text.startswith("logistic is the paper") == is_told
