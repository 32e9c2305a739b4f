"""report.html, as an HTML parser sees it."""

from base64 import b64decode
from collections import defaultdict
from dataclasses import replace
from html.parser import HTMLParser

import gdcurve
from gdcurve.findings import Finding
from gdcurve.plots.report import report


class Parsed(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.texts = [], defaultdict(list)
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if text.strip():
            self.texts[self.tags[-1][0]].append(text.strip())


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


def test_warnings_come_first_then_the_decision(users):
    findings = [Finding("answer", "Use it."), Finding("table", "A leak.", warning=True)]
    assert page(users, findings=findings).texts["p"][:2] == ["Warning: A leak.", "Use it."]


def test_the_table_holds_each_models_numbers(users):
    parsed = page(users)
    headings = [given["data-label"] for tag, given in parsed.tags if tag == "td"]
    assert headings[0] == "error at 2,048 rows"
    assert headings[4:6] == ["gain at 4,800 rows", "gain at 24,000 rows"]
    assert parsed.texts["td"][-6:] == ["0.113", "0.083", "0.100", "3,600", "0.003", "0.008"]
    assert parsed.texts["small"][-5:] == [
        "(0.093 to 0.138)",
        "(0.080 to 0.130)",
        "(900 to 20,000)",
        "(0.001 to 0.006)",
        "(0.002 to 0.015)",
    ]


def test_a_users_text_stays_text(users):
    text = """</title></pre><b class="x">'bold' & $body</b> 客户"""
    findings = [Finding(topic, text) for topic in ("answer", "detail", "model", "table", "split")]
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
