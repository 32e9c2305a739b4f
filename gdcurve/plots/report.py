"""report.html: one dataset's answers on a page that needs no network and no script."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template

import numpy as np

from gdcurve.analysis import wording
from gdcurve.plots.chart import Chart, Series
from gdcurve.plots.convergence import heading, rows_needed
from gdcurve.plots.style import line_styles
from gdcurve.results.dataset import DatasetResult

SECTIONS = {
    "detail": "In more detail",
    "model": "About the models",
    "table": "How the table was read",
    "split": "How the rows were split",
}
METHOD = (
    "At each size, every model was trained on the same random training sets and scored on rows "
    "that it had not seen. A curve is the mean over those splits, and lower is better.",
    "Brackets hold 95% intervals. They allow for the table being only a sample, so they speak of "
    "new rows from the same source. Models are compared on the same rows, so a difference is known "
    "better than either model's level.",
    "The asymptote is what a model would reach with unlimited rows. It and the forecasts are "
    "extrapolated from the curve's slope and from the gap between test and training error. Where "
    "the data cannot place the asymptote, only its range is given.",
)


def report(result: DatasetResult, png: bytes) -> bytes:
    """Every text of the result passes through `_tag` or `escape`, so none becomes markup."""
    findings, chart = result.findings, Chart(result, line_styles(result.kinds))
    warnings = [finding.text for finding in findings if finding.warning]
    texts = {
        topic: [f.text for f in findings if f.topic == topic and not f.warning]
        for topic in ("answer", *SECTIONS)
    }
    texts["split"].append(_splits(result))
    alt = f"The {chart.metric.noun} of each model against the number of training rows"
    parts = [
        *(_tag("p", f"Warning: {text}", ' class="warning"') for text in warnings),
        _listed("div", "p", texts["answer"], ' class="answer"'),
        f'<img alt="{escape(alt)}" src="data:image/png;base64,{b64encode(png).decode()}">',
        _tag("h2", "The models"),
        _table(chart),
    ]
    for topic, title in SECTIONS.items():
        parts += [_tag("h2", title), _listed("ul", "li", texts[topic])] if texts[topic] else []
    if result.record.command:
        parts += [_tag("h2", "To repeat this run"), _tag("pre", result.record.command)]
    parts += [_tag("h2", "Method"), *(_tag("p", text) for text in METHOD)]
    libraries = ", ".join(f"{name} {version}" for name, version in result.record.libraries.items())
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
    html = page.substitute(
        title=escape(result.title), body="\n".join(parts), footer=escape(f"Made with {libraries}.")
    )
    return html.encode(errors="backslashreplace")


def _splits(result: DatasetResult) -> str:
    sizes, repeats = (
        " to ".join(f"{end:,}" for end in sorted({column.min(), column.max()}))
        for column in (result.curve["m"], result.curve["repeats"])
    )
    rows = result.record.rows
    return f"Training sets of {sizes} of the {rows:,} rows, with {repeats} splits a size."


def _table(chart: Chart) -> str:
    """A row for each model, without the columns that are empty for all."""
    rows = {series.label: _cells(chart, series) for series in chart.series}
    names = list(dict.fromkeys(name for row in rows.values() for name in row if row[name]))
    lines = [f"<table><thead>{_listed('tr', 'th', ['model', *names])}</thead><tbody>"]
    for label, row in rows.items():
        cells = (_tag("td", row.get(name, ""), f' data-label="{escape(name)}"') for name in names)
        lines.append(f"<tr>{_tag('th', label, ' scope=row')}{''.join(cells)}</tr>")
    return "\n".join([*lines, "</tbody></table>"])


def _cells(chart: Chart, series: Series) -> dict[str, str]:
    summary, last, interval = series.summary, series.curve[-1], wording.with_interval
    cells = {
        f"{chart.metric.label()} at {last.m:,.0f} rows": interval(
            last.error, summary.last_low, summary.last_high
        ),
        "on the training rows": interval(last.train_error, np.nan, np.nan),
    }
    for row in series.forecast:
        cells[f"gain at {row.given:,.0f} rows"] = interval(row.gain, row.gain_low, row.gain_high)
    if not chart.result.on_paper_sizes:
        limit = summary.asymptote, summary.asymptote_low, summary.asymptote_high
        cells |= {"asymptote": interval(*limit), heading(chart): rows_needed(chart, series)}
    return cells


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(text, quote=False)}</{name}>"


def _listed(name: str, item: str, texts: Iterable[str], attributes: str = "") -> str:
    return f"<{name}{attributes}>{''.join(_tag(item, text) for text in texts)}</{name}>"
