"""Whole figures: their text, their layout, and what they leave behind."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.text import Text

from gdcurve.api import Result
from gdcurve.plots.figures import VIEWS, dataset_figure, grid_figure
from gdcurve.plots.layout import DPI, add_legend_below
from gdcurve.plots.rendering import render
from gdcurve.plots.text import _best_font_for
from gdcurve.results.record import Group


def recorded(result, **fields):
    return replace(result, record=result.record.model_copy(update=fields))


def with_models(result, names):
    """Copies of the first model under those names, each a little worse than the one before."""
    first = result.summary["model"].iloc[0]
    curve = result.curve[result.curve["model"] == first]
    curves = [curve.assign(model=n, error=curve["error"] + i / 100) for i, n in enumerate(names)]
    curves[0] = curves[0].assign(gap_low=np.nan, gap_high=np.nan)
    return replace(
        recorded(result, kinds=dict.fromkeys(names, "generative")),
        curve=pd.concat(curves),
        summary=pd.concat([result.summary[:1].assign(model=name) for name in names]),
        crossover=result.crossover[:0],
    )


def pixels(figure):
    return 255 * imread(BytesIO(render(figure, "f")["f.png"]))[..., :3]


def lay_out(figure):
    figure.set_dpi(DPI)
    FigureCanvasAgg(figure).draw()


def test_saving_draws_a_figure_once_for_each_format(panel):
    figure, draws = dataset_figure(panel), []
    figure.canvas.mpl_connect("draw_event", draws.append)
    assert list(render(figure, "f")) == ["f.png", "f.pdf"]
    assert len(draws) == 2


@pytest.mark.parametrize("setting", ["figure.autolayout", "savefig.transparent"])
def test_a_saved_figure_ignores_settings_that_would_spoil_it(users, setting):
    usual = render(dataset_figure(users), "f")
    with mpl.rc_context({setting: True}):
        assert render(dataset_figure(users), "f") == usual


@pytest.mark.parametrize("size", [10, 18])
def test_long_names_of_many_models_stay_on_the_page_and_apart(users, size):
    names = [f"sklearn.ensemble.Forest:{'depth=3,' * i}trees={i}" for i in range(12)]
    with mpl.rc_context({"font.size": size}):
        figure = dataset_figure(recorded(with_models(users, names), title="W" * 200))
        lay_out(figure)
    parts = [*figure.legends, *figure.texts, *figure.axes]
    boxes = [part.get_tightbbox() for part in parts] + [figure.axes[0].title.get_tightbbox()]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not [(a, b) for i, a in enumerate(boxes[:-1]) for b in boxes[:i] if a.overlaps(b)]
    labels = {text.get_text() for text in figure.legends[0].get_texts()}
    assert sum(label.startswith("sklearn") for label in labels) == len(names)


@pytest.mark.parametrize("view", VIEWS)
def test_fonts_follow_matplotlibs_settings(users, view):
    with mpl.rc_context({"font.size": 20, "font.family": "DejaVu Serif"}):
        figure = Result([users]).plot(view=view).figure
        plt.close(figure)
        lay_out(figure)
    (ax,) = figure.axes
    assert ax.get_legend().get_tightbbox().y1 < ax.xaxis.label.get_tightbbox().y0
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    assert min(text.get_fontsize() for text in texts) >= 16
    assert {text.get_fontname() for text in texts} == {"DejaVu Serif"}


@pytest.mark.parametrize("view", VIEWS)
def test_on_given_axes_the_legend_covers_no_figures(panel, view):
    ax = Result([panel]).plot(Figure((5.5, 4)).add_subplot(), view=view, overlay=True)
    lay_out(ax.figure)
    notes = [text.get_window_extent() for text in ax.texts if "(" in text.get_text()]
    assert not any(map(ax.get_legend().get_window_extent().overlaps, notes))
    assert notes or view != "curves"


@pytest.mark.parametrize("count", [1, 2, 6])
def test_a_grid_keeps_long_titles_and_its_legend_on_the_page(panel, count):
    results = [recorded(panel, name=str(i), title="i" * 300) for i in range(count)]
    group = Group(name="all", title="W" * 200, datasets=[result.name for result in results])
    figure = grid_figure(results, group, view="convergence")
    lay_out(figure)
    assert all(ax.lines for ax in figure.axes)
    for part in *figure.legends, *figure.texts, *figure.axes:
        assert all(figure.bbox.contains(*corner) for corner in part.get_tightbbox().corners())


def test_a_caption_with_wide_letters_is_wrapped_to_the_page(users):
    figure = grid_figure([users], Group(name="all", datasets=[users.name, "missing"]))
    add_legend_below(figure, [{"model": {}}], "W" * 30 + " i" * 200)
    lay_out(figure)
    assert figure.legends[-1].get_title().get_window_extent().width < figure.bbox.width


def test_saving_needs_no_tex_even_if_the_settings_ask_for_it(users):
    with mpl.rc_context({"text.usetex": True}):
        assert pixels(dataset_figure(recorded(users, title="50% ∞"))).min() < 100


def test_a_model_with_the_name_of_a_mark_keeps_its_own_legend_entry(panel):
    [legend] = dataset_figure(with_models(panel, ["on the training rows"])).legends
    assert [text.get_text() for text in legend.get_texts()].count("on the training rows") == 2


def test_the_asymptotes_of_many_models_do_not_narrow_the_panel(users):
    figure = dataset_figure(with_models(users, [f"model {i}" for i in range(30)]))
    lay_out(figure)
    assert figure.axes[0].bbox.width > 6.5 * DPI


def test_a_lone_panels_legend_fits_a_small_figure_with_large_axis_labels(users):
    with mpl.rc_context({"figure.figsize": (3, 2), "axes.labelsize": 24}):
        ax = Result([users]).plot(labels={"logistic": "W" * 80})
        plt.close(ax.figure)
        lay_out(ax.figure)
    legend = ax.get_legend().get_tightbbox()
    assert all(ax.figure.bbox.contains(*corner) for corner in legend.corners())
    assert legend.y1 < ax.xaxis.label.get_tightbbox().y0


def test_dollars_surrogates_and_unknown_characters_are_drawn_without_a_warning(users):
    name, shown = "$\\frac{$ \x07\n\U0010fffd", "$\\frac{$ \ufffd \ufffd"
    figure = dataset_figure(recorded(with_models(users, [name, "_b"]), title=f"caf\udce9{name}"))
    assert figure.axes[0].get_title() == f"caf\ufffd{shown}"
    assert [text.get_text() for text in figure.legends[0].get_texts()[:2]] == [shown, "_b"]
    assert render(figure, "f")["f.pdf"].startswith(b"%PDF")


@pytest.fixture
def chinese_font(tmp_path, monkeypatch):
    """The system's only font, which draws each of its few characters as a solid block."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in (0, 900), (900, 900), (900, 0):
        pen.lineTo(corner)
    pen.closePath()
    builder = FontBuilder(1000, isTTF=True)
    builder.setupGlyphOrder([".notdef", "block"])
    builder.setupCharacterMap({ord(character): "block" for character in "客户a0…?lp"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "block": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (1000, 0), "block": (1000, 0)})
    builder.setupHorizontalHeader(ascent=900, descent=-100)
    builder.setupNameTable({"familyName": "Blocks", "styleName": "Regular", "psName": "Blocks"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path := str(tmp_path / "blocks.ttf"))
    (tmp_path / "broken.ttf").write_text("no font")
    found = [str(tmp_path / "broken.ttf"), path]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: found)
    _best_font_for.cache_clear()
    yield path
    _best_font_for.cache_clear()


def test_chinese_is_drawn_with_an_installed_font_that_matplotlib_has_not_listed(
    users, chinese_font
):
    listed = list(font_manager.fontManager.ttflist)
    figure = dataset_figure(recorded(users, title="客户"))
    title = figure.axes[0].title
    assert (title.get_text(), title.get_fontproperties().get_file()) == ("客户", chinese_font)
    lay_out(figure)
    box, picture = title.get_window_extent(), pixels(figure)
    assert b"Blocks" in render(dataset_figure(recorded(users, title="客户")), "f")["f.pdf"]
    top = picture[: int(len(picture) - figure.axes[0].bbox.y1) - 3, int(box.x0) : int(box.x1)]
    assert (top < 50).all(axis=2).sum() > 0.6 * 2 * (12 * DPI / 72) ** 2
    assert font_manager.fontManager.ttflist == listed


def test_threads_draw_the_same_bytes_and_change_no_setting(users, monkeypatch):
    def draw(_):
        return render(dataset_figure(users), "f")

    alone = draw(0)
    monkeypatch.setattr(mpl.RcParams, "__setitem__", lambda *_: pytest.fail("a setting changed"))
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(draw, range(3))) == [alone] * 3
    assert not re.search(rb"CreationDate", alone["f.pdf"])


@pytest.mark.parametrize("view", VIEWS)
def test_results_without_the_later_columns_still_draw(users, view):
    late = r"train_error|error_|gap_|m_converged_|rate_low|rate_high|tolerance|recommended|gain|"
    late += "m_cross_table|rows_ratio|m_90"
    tables = {name: getattr(users, name) for name in ("curve", "summary", "crossover", "forecast")}
    old = replace(users, **{n: t.loc[:, ~t.columns.str.match(late)] for n, t in tables.items()})
    ax = grid_figure([old], Group(name="all", datasets=[old.name]), view=view).axes[0]
    labels = {line.get_label() for line in ax.lines}
    assert (labels >= set(old.kinds)) == (view != "difference")
    assert not labels & {"_training", "_m_90"}
    assert len(dataset_figure(old).axes) == 1


def test_a_grid_keeps_a_place_for_a_missing_dataset_and_marks_a_stored_one(panel):
    group = Group(name="all", datasets=["sick", "pima"], not_recomputed=["sick", "pima"])
    missing, stored = grid_figure([panel], group).axes
    assert (missing.get_title(), len(missing.lines)) == ("sick", 0)
    assert "not recomputed" in stored.texts[-1].get_text()


def test_a_single_size_with_a_single_split_is_a_point(users):
    last = users.curve.groupby("model").tail(1).assign(se=np.nan, error_low=np.nan, gap_low=np.nan)
    figure = dataset_figure(replace(users, curve=last, forecast=users.forecast[:0]))
    assert [line.get_marker() for line in figure.axes[0].lines[:2]] == ["o", "o"]
    assert pixels(figure).min() < 100
