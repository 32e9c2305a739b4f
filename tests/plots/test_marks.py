"""Every mark stands where the stored numbers put it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import same_color
from matplotlib.figure import Figure

import gdcurve
from gdcurve.datasets.builtin.catalogue import PANELS
from gdcurve.plots.figures import dataset_figure, plot
from gdcurve.plots.overview import overview_figure
from gdcurve.plots.style import COLOURS, line_styles
from gdcurve.plots.theory import scaling_figure

NB, LR = "naive-bayes", "logistic"
COLOUR = {NB: COLOURS[0], LR: COLOURS[1]}


def drawn(result, **options):
    return plot([result], None, Figure().add_subplot(), **options)


def lines(ax, label, model=None):
    """The points of each line with that label, in that model's colour."""
    return [
        line.get_xydata()
        for line in ax.lines
        if line.get_label() == label and (not model or same_color(line.get_color(), COLOUR[model]))
    ]


def band(ax, model):
    """Its sizes, lower edge and upper edge."""
    (corners,) = [
        shape.get_paths()[0].vertices
        for shape in ax.collections
        if same_color(shape.get_facecolor()[0, :3], COLOUR[model])
    ]
    sizes = np.unique(corners[:, 0])
    heights = [corners[corners[:, 0] == m, 1] for m in sizes]
    return sizes, np.array([h.min() for h in heights]), np.array([h.max() for h in heights])


def words(ax):
    return [text.get_text() for text in ax.texts]


def own(result, model):
    return result.curve[result.curve["model"] == model]


def changed(result, table="summary", **columns):
    return replace(result, **{table: getattr(result, table).assign(**columns)})


def test_a_panels_band_is_two_standard_errors_of_the_mean(panel):
    _, low, high = band(drawn(panel), NB)
    assert low == pytest.approx(own(panel, NB)["error"] - 0.001)
    assert high == pytest.approx(own(panel, NB)["error"] + 0.001)


def test_a_users_band_is_the_stored_interval_and_runs_on_through_the_forecast(users):
    ax, curve = drawn(users), own(users, LR)
    sizes, low, high = band(ax, LR)
    assert list(sizes) == [*curve["m"], 4800, 24000]
    assert low == pytest.approx([*curve["error_low"], 0.088, 0.081])
    assert high == pytest.approx([*curve["error_high"], 0.135, 0.132])
    expected = [[2048, curve["error"].iloc[-1]], [4800, 0.109], [24000, 0.104]]
    np.testing.assert_allclose(lines(ax, "_forecast"), [expected])
    assert ax.get_xlim()[1] > 24000


@pytest.mark.parametrize("model", [NB, LR])
def test_the_test_and_training_errors_are_drawn(panel, model):
    ax, curve = drawn(panel), own(panel, model)
    np.testing.assert_allclose(lines(ax, model, model), [curve[["m", "error"]]])
    np.testing.assert_allclose(lines(ax, "_training", model), [curve[["m", "train_error"]]])


def test_the_difference_is_from_the_recommended_model_with_the_verdicts_band(users):
    ax = drawn(users, view="difference")
    ((m, gap),) = (points.T for points in lines(ax, NB))
    assert gap == pytest.approx(0.1 + 0.4 / m - 0.6 / np.sqrt(m))
    _, low, high = band(ax, NB)
    assert (low, high) == (pytest.approx(gap - 0.007), pytest.approx(gap + 0.008))


def test_the_excess_is_the_error_less_the_asymptote_and_stops_in_the_noise(panel):
    ax = drawn(panel, view="convergence")
    ((m, excess),) = (points.T for points in lines(ax, NB))
    np.testing.assert_allclose(excess, np.where(0.4 / m > 0.0005, 0.4 / m, np.nan))
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")


def test_a_users_plot_has_the_curves_guessing_and_the_forecast_and_no_other_mark(users):
    assert {line.get_label() for line in drawn(users).lines if "child" not in line.get_label()} == {
        *(NB, LR, "_forecast", "_guessing")
    }
    assert len(dataset_figure(users).legends[0].get_texts()) == 4


def test_a_model_that_ends_no_better_than_guessing_is_marked_and_is_not_sooner(panel):
    weak = changed(panel, m_90=[np.nan, 128])
    weak = replace(weak, record=weak.record.model_copy(update={"baseline": 0.15}))
    assert "naive-bayes no better than guessing" in words(drawn(weak))
    left, _ = overview_figure([panel, weak]).axes
    assert left.get_title() == "naive-bayes is sooner on 1 of 2"
    assert "naive-bayes: no better than guessing" in words(left)


def test_the_published_points_come_with_why_they_differ_unless_the_run_matches_them(panel):
    def is_explained(result):
        title = dataset_figure(result, overlay=True).legends[0].get_title().get_text()
        return "figure1-as-plotted" in title

    as_plotted = {"models": "nearest-centroid,logistic", "ties": "positive", "complete_rows": True}
    record = gdcurve.run("pima", sizes=[20], repeats=2, **as_plotted).datasets[0].record
    kinds = record.kinds | panel.kinds
    matching = replace(panel, record=record.model_copy(update={"kinds": kinds, "verdict": None}))
    assert is_explained(panel) and not is_explained(matching)


def test_an_undetermined_asymptote_has_a_range_and_no_point_or_line(panel):
    ax = drawn(changed(panel, asymptote=[0.2, np.nan]))
    assert [bar[:, 1].tolist() for bar in lines(ax, "_range")] == [[0.18, 0.22], [0.08, 0.13]]
    assert [point[0, 1] for point in lines(ax, "_asymptote")] == [0.2]
    assert [line.get_ydata()[0] for line in ax.lines if line.get_linestyle() == ":"] == [0.2]


def test_a_curve_with_no_asymptote_is_drawn_from_its_last_point_and_says_so(panel):
    ax = drawn(changed(panel, asymptote=[0.2, np.nan]), view="convergence")
    ((m, excess),) = (points.T for points in lines(ax, LR))
    np.testing.assert_allclose(excess, [*(0.6 / m[:-1] ** 0.5 - 0.6 / m[-1] ** 0.5), np.nan])
    assert "from its last point: asymptote not determined" in words(ax)
    ax = drawn(changed(panel, asymptote=[np.nan, np.nan]), view="convergence")
    assert sum("last point" in text for text in words(ax)) == 1


def test_a_panel_carries_m_90_on_its_curves_and_marks_the_one_that_is_still_falling(panel):
    ax = drawn(panel)
    assert words(ax)[-2:] == ["naive-bayes 16", "logistic 130 (still falling)"]
    np.testing.assert_allclose(lines(ax, "_m_90"), [[[16, 0.225]], [[128, 0.1 + 0.6 / 128**0.5]]])
    assert [line.get_marker() for line in ax.lines if line.get_label() == "_m_90"] == ["o", ">"]
    heading = words(dataset_figure(panel).axes[0])[-1]
    assert heading.startswith("Convergence: naive-bayes makes 90% of its improvement in 16 rows")


def test_the_overview_counts_who_is_sooner_and_who_ends_best_and_shades_the_exceptions(panel):
    left, right = overview_figure([panel, changed(panel, m_90=[50, 20]), panel]).axes
    assert left.get_title() == "naive-bayes is sooner on 2 of 3"
    assert right.get_title() == "logistic ends best on 3 of 3"
    assert [[band.get_y() for band in ax.patches] for ax in (left, right)] == [[0.5], []]
    np.testing.assert_allclose(lines(left, "_m_90", NB), [[[16, 0]], [[50, 1]], [[16, 2]]])
    assert lines(right, "_end", NB)[0][0, 0] == pytest.approx(0.2 + 0.4 / 2048)


@pytest.mark.parametrize(
    ("exponent", "bayes_error", "expected"),
    [
        (0.2, [0.1, 0.1], ["no faster than log n for logistic", "stays at 0.100"]),
        (0.6, [0.3, 0.01], ["between log n and n for logistic", "from 0.300 to 0.010"]),
        (1.0, [0.1, 0.1], ["about as n or faster for logistic"]),
    ],
)
def test_the_scaling_figure_has_guides_and_says_what_it_shows(exponent, bayes_error, expected):
    n = np.array([8, 512])
    needed = dict.fromkeys(["needed", "needed_low", "needed_high"], 10 * (n / 8) ** exponent)
    table = pd.DataFrame(needed).assign(group="g", model=LR, features=n, bayes_error=bayes_error)
    (ax,) = scaling_figure(table, {LR: "discriminative"}, 0.05).axes
    assert [line.get_ydata()[-1] for line in ax.lines[1:]] == pytest.approx([640, 30])
    assert all(phrase in words(ax)[0].replace("\n", " ") for phrase in expected)


def caption(result):
    return dataset_figure(result).legends[0].get_title().get_text().replace("\n", " ")


def test_the_gains_are_written_under_a_users_figure(users):
    gains = "0.003 (0.001 to 0.006) at 4,800 rows and 0.008 (0.002 to 0.015) at 24,000 rows."
    assert gains in caption(users)


def test_the_gain_is_that_of_the_best_model_at_each_size_which_is_named(overtaken):
    gains = "0.003 (0.001 to 0.007) at 4,800 rows and 0.022 (0.020 to 0.026) at 9,000 rows"
    assert f"over logistic today is {gains} with naive-bayes." in caption(overtaken)


def test_the_size_that_was_asked_for_is_marked_on_its_best_model(users, overtaken):
    ax = drawn(overtaken)
    assert [mark.tolist() for mark in lines(ax, "_asked", NB)] == [[[9000, 0.09]]]
    assert "9,000 rows: naive-bayes 0.090" in words(ax)
    assert not lines(drawn(users), "_asked")


def test_a_score_is_drawn_as_people_write_it(users, scored):
    ax, plain = drawn(scored), drawn(users)
    assert ax.get_ylabel() == "AUC"
    for label in NB, LR, "_forecast":
        assert lines(plain, label)
        for score, error in zip(lines(ax, label), lines(plain, label), strict=True):
            assert score[:, 1] == pytest.approx(1 - error[:, 1])
    assert band(ax, LR)[1] == pytest.approx(1 - band(plain, LR)[2])
    assert ax.get_ylim()[0] < 0.75 and 0.919 < ax.get_ylim()[1] < 1


def test_a_lower_score_is_a_difference_below_zero(scored):
    ax = dataset_figure(scored).axes[-1]
    ((m, gap),) = (points.T for points in lines(ax, NB))
    assert gap == pytest.approx(0.6 / np.sqrt(m) - 0.1 - 0.4 / m)
    assert band(ax, NB)[1] == pytest.approx(gap - 0.008)
    assert ax.get_ylim()[0] < gap[-1] and "below zero is worse" in ax.get_title()


def test_a_users_plot_has_no_rows_to_converge(users):
    main, difference = dataset_figure(users).axes
    assert not lines(main, "_m_90") and difference.get_ylabel() == "difference"
    assert "3,600" not in "".join(words(drawn(users, view="convergence")))


def test_the_forest_keeps_a_colour_of_its_own():
    def colours(*models):
        styles = line_styles(dict.fromkeys(models, "discriminative"))
        return [style["color"] for style in styles.values()]

    *linear, forest = colours(NB, "logistic-l2", "hybrid", "forest")
    assert forest not in linear
    assert colours("forest:trees=9", "knn")[0] == colours("knn", "forest")[1] == forest


def test_large_early_gaps_do_not_flatten_the_last_difference(users):
    steep = users.curve["error"] + (users.curve["model"] == NB) * 1e4 / users.curve["m"] ** 2
    low, high = drawn(changed(users, "curve", error=steep), view="difference").get_ylim()
    assert low < 0 and 0.1 < high < 0.3


@pytest.mark.parametrize(("m_cross", "fill"), [(28.0, "full"), (np.nan, "none")])
def test_a_crossing_lies_on_the_curves_and_is_filled_only_if_it_would_hold(panel, m_cross, fill):
    ax = drawn(changed(panel, "crossover", m_cross=m_cross))
    (mark,) = (line for line in ax.lines if line.get_label() == "_crossing")
    assert mark.get_xydata()[0] == pytest.approx([28, 0.2 + 0.4 / 28], abs=0.001)
    assert mark.get_fillstyle() == fill


def test_a_late_crossing_in_the_noise_is_not_marked_as_one_that_would_hold(panel):
    ax = drawn(changed(panel, "crossover", m_cross_table=500.0))
    marks = [line for line in ax.lines if line.get_label() == "_crossing"]
    assert {mark.get_xydata()[0, 0]: mark.get_fillstyle() for mark in marks} == {
        28: "full",
        500: "none",
    }


def test_a_users_plot_starts_where_the_sizes_matter_and_a_panels_at_the_smallest(users, panel):
    assert 16 / 1.5 < drawn(users).get_xlim()[0] < 16  # the last size before a hundredth
    assert drawn(panel).get_xlim()[0] < 2


def test_a_far_forecast_does_not_squeeze_the_curves(users):
    assert drawn(changed(users, "forecast", given=[4800, 1e9, 0.11])).get_xlim()[1] < 6000


def test_guessing_is_drawn_and_named(users):
    ax = drawn(users)
    assert lines(ax, "_guessing")[0][:, 1] == pytest.approx(0.3)
    assert "guessing: 0.300" in words(ax)


def test_what_lies_far_off_is_given_in_figures_and_does_not_flatten_the_rest(users):
    hopeless = np.where(users.curve["model"] == NB, 9.0, users.curve["error"])
    ax = drawn(changed(users, "curve", error=hopeless))
    assert ax.get_ylim()[1] < 0.5
    assert "naive-bayes 9.000 ↑" in words(ax)


def test_when_no_model_beats_guessing_the_rivals_stay_in_view(users):
    error = np.where(users.curve["model"] == NB, 0.7, 0.4)
    poor = changed(users, "curve", error=error, error_low=error - 0.01, error_high=error + 0.01)
    assert drawn(replace(poor, forecast=users.forecast[:0])).get_ylim()[1] > 0.7


def test_the_papers_figure_has_its_own_axes_and_only_the_two_curves():
    (result,) = gdcurve.run("pima", sizes="paper", repeats=30).datasets
    (ax,) = dataset_figure(result).axes
    assert [line.get_label() for line in ax.lines] == [NB, LR]
    assert (ax.get_xscale(), ax.get_xlim()) == ("linear", PANELS["pima"].xlim)
    assert not words(drawn(result))
    assert len(drawn(result, overlay=True).lines) == 4


def test_models_are_chosen_and_named(users):
    ax = drawn(users, models=[LR], labels={LR: "_mine"})
    assert ax.get_legend().get_texts()[0].get_text() == "_mine"
    assert not any(same_color(line.get_color(), COLOUR[NB]) for line in ax.lines)
    assert lines(ax, "_mine", LR)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"models": ["lda"]}, "no model 'lda'. It has naive-bayes, logistic"),
        ({"labels": {"lda": "LDA"}}, "no model 'lda'"),
        ({"labels": ["NB", "LR"]}, "maps models"),
        ({"view": "excess"}, "convergence"),
    ],
)
def test_wrong_choices_get_advice(users, options, advice):
    with pytest.raises(gdcurve.UsageError, match=advice):
        drawn(users, **options)
