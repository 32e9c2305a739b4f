"""report.html: one dataset's answers on a page that needs no network and no script."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template

from gdcurve.analysis.wording import with_interval
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.text import summary_table

SECTIONS = {
    "detail": "In more detail",
    "model": "About the models",
    "table": "How the table was read",
    "split": "How the rows were split",
}
METHOD = (
    "At each size, every model was trained on the same samples of rows and scored on rows that it "
    "had not seen. A curve is the mean over those splits, and lower is better.",
    "Brackets hold 95% intervals. They allow for the table being only a sample, so they speak of "
    "new rows from the same source. Models are compared on the same rows, so a difference is known "
    "better than either model's level.",
    "The asymptote is what a model would reach with unlimited rows. It and the forecasts are "
    "extrapolated from the curve's slope and from the gap between test and training error. Where "
    "the data cannot place the asymptote, only its range is given. A model has converged once it "
    "is near its asymptote. A gain is how far the curve would fall from today's rows.",
)


def report(result: DatasetResult, png: bytes) -> bytes:
    """Return the bytes of report.html for `result`, with the figure `png` embedded in it.

    Every text of the result passes through `_tag` or `escape`, so none becomes markup.
    """
    findings, noun = result.findings, result.measure.shown_label
    warnings = [finding.text for finding in findings if finding.warning]
    texts = {
        topic: [f.text for f in findings if f.topic == topic and not f.warning]
        for topic in ("answer", *SECTIONS)
    }
    texts["split"].append(_splits_sentence(result))
    alt = f"The {noun} of each model against the number of training rows"
    parts = [
        *(_tag("p", f"Warning: {text}", ' class="warning"') for text in warnings),
        _tag_with_items("div", "p", texts["answer"], ' class="answer"'),
        f'<img alt="{escape(alt)}" src="data:image/png;base64,{b64encode(png).decode()}">',
        _tag("h2", "The models"),
        _table(result),
    ]
    for topic, title in SECTIONS.items():
        parts += (
            [_tag("h2", title), _tag_with_items("ul", "li", texts[topic])] if texts[topic] else []
        )
    if result.record.command:
        parts += [_tag("h2", "To repeat this run"), _tag("pre", result.record.command)]
    parts += [_tag("h2", "Method"), *(_tag("p", text) for text in METHOD)]
    libraries = ", ".join(f"{name} {version}" for name, version in result.record.libraries.items())
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
    html = page.substitute(
        title=escape(result.title), body="\n".join(parts), footer=escape(f"Made with {libraries}.")
    )
    return html.encode(errors="backslashreplace")


def _splits_sentence(result: DatasetResult) -> str:
    sizes, repeats = (
        " to ".join(f"{end:,}" for end in sorted({column.min(), column.max()}))
        for column in (result.curve["m"], result.curve["repeats"])
    )
    rows = result.record.rows
    return f"Training sets of {sizes} of the {rows:,} rows, with {repeats} splits a size."


def _table(result: DatasetResult) -> str:
    """The terminal's table, and what each model would gain from more rows."""
    (first, *names), body = summary_table(result)
    gains: dict[str, dict[str, str]] = {}
    for row in result.forecast.to_dict("records"):
        gain = with_interval(row.get("gain"), row.get("gain_low"), row.get("gain_high"))
        if gain and row["given"] > result.record.rows:
            gains.setdefault(f"gain at {row['given']:,.0f} rows", {})[row["model"]] = gain
    names += gains
    lines = [f"<table><thead>{_tag_with_items('tr', 'th', [first, *names])}</thead><tbody>"]
    for model, *texts in body:
        texts += [column.get(model, "") for column in gains.values()]
        lines.append(f"<tr>{_tag('th', model, ' scope=row')}{''.join(map(_cell, names, texts))}")
    return "\n".join([*lines, "</tbody></table>"])


def _cell(column: str, text: str) -> str:
    """Return a table cell with its interval in small type. Narrow screens show `column` in it."""
    estimate, bracket, interval = escape(text).partition("(")
    interval = f"<small>({interval}</small>" if bracket else ""
    return f'<td data-label="{escape(column)}">{estimate}{interval}</td>'


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(text, quote=False)}</{name}>"


def _tag_with_items(name: str, item: str, texts: Iterable[str], attributes: str = "") -> str:
    """Return a `name` element that holds an `item` element for each text, as a list does."""
    return f"<{name}{attributes}>{''.join(_tag(item, text) for text in texts)}</{name}>"
