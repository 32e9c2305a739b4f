"""report.html, as an HTML parser sees it."""

from base64 import b64decode
from collections import defaultdict
from dataclasses import replace
from html.parser import HTMLParser
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import gdcurve
from gdcurve.findings import Finding, Topic
from gdcurve.plots.report import notebook_html, report


class Parsed(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.texts, self.in_order = [], defaultdict(list), []
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if text.strip():
            self.texts[self.tags[-1][0]].append(text.strip())
            self.in_order.append(text.strip())

    def after(self, text, count):
        start = self.in_order.index(text) + 1
        return self.in_order[start : start + count]


def page(result, **fields):
    return Parsed(report(replace(result, record=result.record.model_copy(update=fields)), b"PNG"))


def test_a_run_writes_a_report_with_its_answers_picture_and_command(tmp_path):
    (result,) = gdcurve.run("pima", repeats=5, sizes=[10, 100, 600], out=tmp_path).datasets
    parsed = Parsed((tmp_path / "pima" / "report.html").read_bytes())
    shown = parsed.texts["p"] + parsed.texts["li"]
    assert result.findings and all(finding.text in shown for finding in result.findings)
    assert parsed.texts["pre"] == [result.record.command]
    (source,) = (value for _, given in parsed.tags for key, value in given.items() if key == "src")
    picture = b64decode(source.removeprefix("data:image/png;base64,"))
    assert picture == (tmp_path / "pima" / "curve.png").read_bytes()
    assert not {"script", "link", "a", "iframe"} & {tag for tag, _ in parsed.tags}
    assert "url(" not in parsed.texts["style"][0]


def test_a_report_opens_with_the_decision_and_ends_with_the_line_that_predicts(users):
    findings = [
        Finding("use", "To predict:\ngdcurve predict"),
        Finding("answer", "As printed."),
        Finding("recipe", "It is a line."),
        Finding("table", "A leak.", warning=True),
    ]
    parsed = page(users, findings=findings)
    warning, verdict, measured, *_, recipe, gains = parsed.after(users.title, 7)
    assert (warning, verdict) == ("Warning: A leak.", "Use logistic.")
    assert "is 11.3% (9.3% to 13.8%), against 30.0% for guessing" in measured
    assert (recipe, gains) == ("It is a line.", "What more rows would gain")
    assert "As printed." not in parsed.in_order
    assert parsed.in_order[-3:-1] == ["To predict:", "gdcurve predict"]
    assert parsed.texts["pre"][-1] == "gdcurve predict"


def test_a_score_is_given_as_itself_and_not_in_percent(scored):
    parsed = page(scored, findings=[])
    assert "its AUC on rows that it has not seen is 0.887 (0.862 to 0.907)" in parsed.texts["p"][0]
    assert parsed.after("4,800", 4) == ["0.891", "(0.865 to 0.912)", "0.003", "(0.001 to 0.006)"]
    assert parsed.after("logistic", 2) == ["0.887", "(0.862 to 0.907)"]
    assert "1 −" not in "".join(parsed.in_order)


def test_a_rival_that_is_too_close_to_call_is_named_in_either_order(users):
    pair = {"model_a": "logistic", "model_b": "naive-bayes"}
    crossover = users.crossover.assign(**pair, gap=-0.017, gap_low=-0.04, gap_high=0.006)
    expected = "Too close to call: naive-bayes."
    assert expected in page(replace(users, crossover=crossover)).texts["p"]


def test_no_model_is_recommended_unless_it_beats_guessing(users):
    parsed = page(replace(users, summary=users.summary.assign(recommended=False)))
    assert parsed.texts["h2"][0] == "No model is shown to beat guessing."


def test_the_rows_for_a_target_are_in_the_opening(users):
    assert "logistic reaches error 11.0% at about 3,600 rows (900 to 20,000)." in page(users).after(
        "Use logistic.", 3
    )


def test_the_gains_are_in_order_of_size_and_name_the_model_where_it_changes(users, overtaken):
    assert page(overtaken).after("gain over today", 12) == [
        *("4,800", "logistic", "10.9%", "(8.8% to 13.5%)", "0.3 points", "(0.1 to 0.7)"),
        *("9,000", "naive-bayes", "9.0%", "(7.0% to 11.0%)", "2.2 points", "(2.0 to 2.6)"),
    ]
    assert "best model" not in page(users).texts["th"]


@pytest.mark.parametrize(("high", "text"), [(0.02, "0.0 to 2.0 points"), (0, "next to nothing")])
def test_a_gain_is_never_given_as_zero(users, high, text):
    forecast = users.forecast.assign(gain=1e-4, gain_low=0.0, gain_high=high)
    assert page(replace(users, forecast=forecast)).after("4,800", 3)[-1] == text


def test_a_fixed_test_set_is_not_among_todays_rows(users):
    parsed = page(users, rows=7400, reading={"test_rows": 5000}, findings=[])
    assert parsed.texts["p"][0].startswith("Trained on 2,048 of the 2,400 rows")
    assert parsed.after("4,800", 3)[-1] == "0.3 points"


def test_the_classes_are_those_of_the_recommended_model(users):
    classes = pd.DataFrame(
        [
            ("naive-bayes", "no", 1680, 0.5, 0.5),
            ("logistic", "no", 1680, 0.7, 1.0),
            ("logistic", "<yes>", 720, np.nan, 0.0),
        ],
        columns=["model", "class", "rows", "precision", "recall"],
    )
    assert page(replace(users, classes=classes)).after("recall", 8) == [
        *("no", "1,680", "70.0%", "100.0%", "<yes>", "720", "never predicted", "0.0%")
    ]


def test_a_remark_stands_with_the_decision(users):
    shown = page(users, findings=[Finding("remark", "The order of the rows matters.")])
    [following] = shown.after("The order of the rows matters.", 1)
    assert following.startswith("Brackets hold")


def test_a_section_with_nothing_in_it_is_left_out(users):
    bare = replace(users, forecast=pd.DataFrame(), classes=pd.DataFrame())
    titles = page(bare, findings=[], command="").texts["h2"]
    assert titles == ["Use logistic.", "The models", "How the rows were split", "Method"]


def test_a_notebook_shows_the_decision_the_table_and_the_plot(users, panel):
    name = "<b>$1 to $2</b>"
    named = replace(users, record=users.record.model_copy(update={"dataset": name}))
    one = Parsed(notebook_html(gdcurve.Result([users])).encode())
    assert one.in_order[0] == "Use logistic." and "error at 2,048 rows" in one.texts["th"]
    assert "mathjax_ignore" in one.tags[0][1]["class"]
    picture = dict(one.tags)["img"]["src"].removeprefix("data:image/png;base64,")
    assert b64decode(picture).startswith(b"\x89PNG")
    several = Parsed(notebook_html(gdcurve.Result([named, panel])).encode())
    assert [tag for tag, _ in several.tags] == ["div", "pre", "img"]
    assert name in several.texts["pre"][0]


def test_a_users_text_stays_text(users):
    text = """</title></pre><b class="x">'bold' & $body</b> 客户"""
    findings = [Finding(topic, text) for topic in get_args(Topic)]
    renamed = {
        name: getattr(users, name).replace({"logistic": text})
        for name in ("curve", "summary", "crossover", "forecast")
    }
    kinds = {"naive-bayes": "generative", text: "discriminative"}
    fields = {"title": text, "command": text, "libraries": {text: text}, "kinds": kinds}
    parsed = page(replace(users, **renamed), findings=findings, **fields)
    assert "b" not in {tag for tag, _ in parsed.tags}
    assert all(text in parsed.texts[tag] for tag in ("p", "li", "pre", "th"))


def test_a_name_that_is_not_unicode_is_spelt_out(users):
    assert page(users, title="caf\udce9").texts["title"] == ["caf\\udce9: learning curves"]
