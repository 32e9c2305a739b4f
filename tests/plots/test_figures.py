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
from matplotlib.text import Text
from PIL import Image
from scipy.ndimage import minimum_filter

from gdcurve.api import Result
from gdcurve.plots import lettering
from gdcurve.plots.figures import VIEWS, dataset_figure, grid_figure
from gdcurve.plots.rendering import DPI, FixedAxis, render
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
    return np.asarray(Image.open(BytesIO(render(figure, "f")["f.png"])), int)


def drawn_as_usual(figure):
    figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba(), int)[..., :3]


@pytest.mark.parametrize("settings", [{}, {"font.size": 16, "font.family": "DejaVu Serif"}])
def test_the_quick_axes_look_like_matplotlibs_own(panel, settings):
    with mpl.rc_context({"text.hinting": "no_hinting", **settings}):
        quick, usual = pixels(dataset_figure(panel)), drawn_as_usual(dataset_figure(panel))
    # Outlines are placed between the pixels, so each stroke need only lie near the other's.
    for one, other in (quick, usual), (usual, quick):
        assert not ((one.max(axis=2) < 100) & (minimum_filter(other.max(axis=2), 7) > 200)).any()
    assert np.abs(quick - usual).mean() < 3


@pytest.mark.parametrize("limits", [(0, 3e7), (0.5, 0.50001)])
def test_a_tick_says_its_whole_value(limits):
    with mpl.rc_context({"axes.formatter.use_mathtext": True}):
        ax = Figure().add_subplot(ylim=limits)
        labels = FixedAxis(ax.yaxis)._labels
    assert [float(labels[0]), float(labels[-1])] == pytest.approx(limits, abs=1e-9)


@pytest.mark.parametrize("size", [10, 18])
def test_long_names_of_many_models_stay_on_the_page_and_apart(users, size):
    names = [f"sklearn.ensemble.Forest:{'depth=3,' * i}trees={i}" for i in range(12)]
    with mpl.rc_context({"font.size": size}):
        figure = dataset_figure(recorded(with_models(users, names), title="W" * 200))
        drawn_as_usual(figure)
    parts = [*figure.legends, *figure.texts, *figure.axes]
    boxes = [part.get_tightbbox() for part in parts] + [figure.axes[0].title.get_tightbbox()]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not [(a, b) for i, a in enumerate(boxes[:-1]) for b in boxes[:i] if a.overlaps(b)]
    assert len({text.get_text() for text in figure.legends[0].get_texts()}) == len(names)


@pytest.mark.parametrize("view", VIEWS)
def test_fonts_follow_matplotlibs_settings(users, view):
    with mpl.rc_context({"font.size": 20, "font.family": "DejaVu Serif"}):
        figure = Result([users]).plot(view=view).figure
        plt.close(figure)
        drawn_as_usual(figure)
    (ax,) = figure.axes
    assert ax.get_legend().get_tightbbox().y1 < ax.xaxis.label.get_tightbbox().y0
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    assert min(text.get_fontsize() for text in texts) >= 16
    assert {text.get_fontname() for text in texts} == {"DejaVu Serif"}


@pytest.mark.parametrize("view", VIEWS)
def test_on_given_axes_the_legend_covers_no_figures(panel, view):
    ax = Result([panel]).plot(Figure((5.5, 4)).add_subplot(), view=view, overlay=True)
    drawn_as_usual(ax.figure)
    notes = [text.get_window_extent() for text in ax.texts if "(" in text.get_text()]
    assert not any(map(ax.get_legend().get_window_extent().overlaps, notes))
    assert notes or view == "difference"


def test_dollars_surrogates_and_unknown_characters_are_drawn_without_a_warning(users):
    name, shown = "$\\frac{$ \x07\n\U0010fffd", "$\\frac{$ \ufffd \ufffd"
    figure = dataset_figure(recorded(with_models(users, [name, "_b"]), title=f"caf\udce9{name}"))
    assert figure.axes[0].get_title() == f"caf\ufffd{shown}"
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [shown, "_b"]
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
    lettering._font_with.cache_clear()
    yield path
    lettering._font_with.cache_clear()


def test_chinese_is_drawn_with_an_installed_font_that_matplotlib_has_not_listed(
    users, chinese_font
):
    listed = list(font_manager.fontManager.ttflist)
    figure = dataset_figure(recorded(users, title="客户"))
    title = figure.axes[0].title
    assert (title.get_text(), title.get_fontproperties().get_file()) == ("客户", chinese_font)
    drawn_as_usual(figure)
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
    late += "m_cross_table|rows_ratio"
    tables = {name: getattr(users, name) for name in ("curve", "summary", "crossover", "forecast")}
    old = replace(users, **{n: t.loc[:, ~t.columns.str.match(late)] for n, t in tables.items()})
    ax = grid_figure([old], Group(name="all", datasets=[old.name]), view=view).axes[0]
    labels = {line.get_label() for line in ax.lines}
    assert (labels >= set(old.kinds)) == (view != "difference")
    assert not labels & {"_training", "_fit"}
    assert len(dataset_figure(old).axes) == 3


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
