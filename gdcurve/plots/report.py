"""A result as HTML that needs no network and no script: report.html, and a notebook's output.

Every text of a result passes through `_tag` or `escape`, so none becomes markup.
"""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template

from gdcurve.analysis.wording import value
from gdcurve.errors import encodable
from gdcurve.plots.figures import dataset_figure, grid_figure
from gdcurve.plots.rendering import render
from gdcurve.results import decision
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.run import Run
from gdcurve.results.text import Cells, describe_run, summary_table, texts_of

BRACKETS = "Brackets hold 95% intervals, which speak of new rows from the same source."
CLASSES = (
    "Precision is how often it is right when it names a class. Recall is how many of that class's "
    "rows it finds."
)
ASYMPTOTE = (
    "The asymptote is what a model would reach with unlimited rows. Where the data cannot place "
    "it, only its range is given."
)
METHOD = (
    "At each size, every model was trained on the same samples of rows and scored on rows that it "
    "had not seen. A curve is the mean over those splits.",
    "The intervals allow for the table being only a sample. Models and sizes are compared on the "
    "same rows, so a difference or a gain is known better than either level.",
    "Forecasts and asymptotes are extrapolated from the measured curves.",
)


def report(result: DatasetResult, png: bytes) -> bytes:
    """Return the bytes of report.html for `result`, with the figure `png` embedded in it."""
    splits = [*texts_of(result, "split"), _splits_sentence(result)]
    command, classes = result.record.command, _table(decision.classes_table(result))
    has_asymptotes = summary_table(result)[0][-1].startswith("asymptotic")
    parts = [
        _opening(result),
        _section("What more rows would gain", _gains(result)),
        _image(png, result.measure.shown_label),
        _section("The models", _models(result), ASYMPTOTE if has_asymptotes else ""),
        _section(f"How {result.verdict.model} does on each class", classes, CLASSES),
        _section("In more detail", _list(texts_of(result, "detail"))),
        _section("About the models", _list(texts_of(result, "model"))),
        _section("How the table was read", _list(texts_of(result, "table"))),
        _section("How the rows were split", _list(splits)),
        _section("Method", "".join(_tag("p", text) for text in METHOD)),
        _section("To repeat this run", _tag("pre", command) if command else ""),
        _section("To use the model", _use(result)),
    ]
    libraries = ", ".join(f"{name} {version}" for name, version in result.record.libraries.items())
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
    html = page.substitute(
        title=escape(result.title),
        body="\n".join(filter(None, parts)),
        footer=escape(f"Made with {libraries}."),
    )
    return html.encode(errors="backslashreplace")


def notebook_html(run: Run) -> str:
    """Return what a notebook shows for `run`: the decision, the tables and the plot.

    Several datasets get their printed text, and one figure with a panel each.
    """
    first = run.datasets[0]
    printed = _tag("pre", describe_run(run.datasets, run.group, with_reading=True))
    if len(run.datasets) == 1:
        figure = dataset_figure(first)
        above = _opening(first) + _models(first) + _gains(first)
        below = f"<details><summary>In more detail</summary>{printed}</details>"
    else:
        figure = grid_figure(run.datasets, run.as_group())
        above, below = printed, ""
    image = _image(render(figure, "plot", ["png"])["plot.png"], first.measure.shown_label)
    # Without these classes, a notebook would typeset the text between two dollar signs.
    return encodable(f'<div class="tex2jax_ignore mathjax_ignore">{above}{image}{below}</div>')


def _opening(result: DatasetResult) -> str:
    """Return the warnings, the decision or a panel's answer, and how the model decides."""
    warnings = [f"Warning: {finding.text}" for finding in result.findings if finding.warning]
    if decision.has_decision(result):
        verdict, *support = decision.decision(result)
        support += texts_of(result, "remark")
        answer = [_tag("h2", verdict), *(_tag("p", text) for text in support)]
        answer.append(_tag("p", BRACKETS, ' class="note"'))
    else:
        answer = [_tag("p", text) for text in texts_of(result, "answer")]
    boxes = [_tag("p", text, ' class="warning"') for text in warnings]
    recipe = [_tag("p", text) for text in texts_of(result, "recipe")]
    return "\n".join([*boxes, f'<div class="answer">{"".join(answer)}</div>', *recipe])


def _gains(result: DatasetResult) -> str:
    return _table(decision.gains_table(result)) if decision.has_decision(result) else ""


def _models(result: DatasetResult) -> str:
    show = decision.level_format(result.measure) if decision.has_decision(result) else value
    return _table(summary_table(result, show))


def _use(result: DatasetResult) -> str:
    parts = (text.partition("\n") for text in texts_of(result, "use"))
    return "".join(_tag("p", sentence) + _tag("pre", line) for sentence, _, line in parts)


def _splits_sentence(result: DatasetResult) -> str:
    sizes, repeats = (
        " to ".join(f"{end:,}" for end in sorted({column.min(), column.max()}))
        for column in (result.curve["m"], result.curve["repeats"])
    )
    rows = result.record.rows_today
    return f"Training sets of {sizes} of the {rows:,} rows, with {repeats} splits a size."


def _section(title: str, content: str, note: str = "") -> str:
    """Return the HTML `content` between a title and a note, or nothing if there is no content."""
    if not content:
        return ""
    return _tag("h2", title) + content + (_tag("p", note, ' class="note"') if note else "")


def _image(png: bytes, noun: str) -> str:
    alt = escape(f"The {noun} of each model against the number of training rows")
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    return f'<img alt="{alt}" width="800" style="max-width: 100%" src="{source}">'


def _table(cells: Cells) -> str:
    """Return a table whose first column names its rows, or nothing if it has no rows."""
    header, body = cells
    if not body:
        return ""
    lines = [
        f"<table><thead><tr>{''.join(_tag('th', name) for name in header)}</tr></thead><tbody>"
    ]
    for first, *texts in body:
        lines.append(f"<tr>{_tag('th', first, ' scope=row')}{''.join(map(_cell, texts))}</tr>")
    return "\n".join([*lines, "</tbody></table>"])


def _cell(text: str) -> str:
    """Return a table cell with its interval in small type."""
    estimate, bracket, interval = escape(text).partition(" (")
    interval = f" <small>({interval}</small>" if bracket else ""
    return f"<td>{estimate}{interval}</td>"


def _list(texts: Iterable[str]) -> str:
    items = "".join(_tag("li", text) for text in texts)
    return f"<ul>{items}</ul>" if items else ""


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(text, quote=False)}</{name}>"
