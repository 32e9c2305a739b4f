"""Results as plain text, the same for the terminal and for `print(result)`."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import pandas as pd
from rich.cells import cell_len

from gdcurve.analysis.descent import stored_descents
from gdcurve.analysis.panel_sentences import CONVERGENCE, NO_BETTER, soonest_first, still_moving
from gdcurve.analysis.paper import WHY_POINTS_DIFFER, matching_commands
from gdcurve.analysis.wording import rows, shown_level, value, with_interval
from gdcurve.errors import printable
from gdcurve.findings import Topic
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.record import Group

Cells = tuple[list[str], list[list[str]]]  # a header and rows
# For each of a simulation's tables, the text columns to print, and the numeric ones with formats.
SIMULATION_COLUMNS = {
    "curve": (
        ["dataset", "model"],
        {"m": ",.0f", "error": ".3f", "asymptote": ".3f", "bayes_error": ".3f"},
    ),
    "scaling": (
        ["group", "model"],
        {"features": ",.0f", "needed": ",.0f", "needed_low": ",.0f", "needed_high": ",.0f"},
    ),
    "efficiency": (["dataset"], {"m": ",.0f", "efficiency": ".3f", "se": ".3f", "efron": ".3f"}),
}
# With more panels than this, each gets only a row. One source table, such as adult, gives two.
MOST_PANELS_IN_FULL = 2


def describe_run(
    datasets: Sequence[DatasetResult],
    group: Group | None,
    *,
    with_reading: bool,
    overlay: bool = False,
) -> str:
    """Return each dataset's answer, warnings and table of models, as text for a terminal.

    `with_reading` adds what the command prints before the work: how each table was read and split,
    and which ones are unavailable. `overlay` says that the plots have the published points.
    """
    panels = [dataset for dataset in datasets if dataset.panel]
    brief = panels if len(panels) > MOST_PANELS_IN_FULL else []
    blocks = _describe_panels(brief) if brief else []
    for dataset in datasets:
        warnings = [f"Warning: {found.text}" for found in dataset.findings if found.warning]
        if dataset in brief:
            blocks += [f"{dataset.name}: {line}" for line in warnings]
            continue
        answer = texts_of(dataset, "answer", "remark")
        if not (answer and answer[0].startswith(dataset.name)):
            record = dataset.record
            answer.insert(
                0, f"{dataset.name}: {record.rows:,} rows, {len(record.classes)} classes."
            )
        blocks.append("\n".join(answer + warnings))
        details = texts_of(dataset, "detail", "model")
        if not dataset.panel:
            blocks.append(format_table(*summary_table(dataset), left_columns=2))
            details += texts_of(dataset, "recipe")
        blocks.append("\n".join(details))
        if with_reading:
            blocks.append("\n".join(texts_of(dataset, "table", "split")))
        blocks += texts_of(dataset, "use")
    blocks += dict.fromkeys(text for panel in panels for text in texts_of(panel, "recipe"))
    compared = (panel for panel in panels if overlay or panel.on_paper_sizes)
    if missing := [str(panel.panel) for panel in compared if panel.misses_published_points]:
        blocks.append("\n".join([WHY_POINTS_DIFFER, *matching_commands(missing)]))
    for name in group.not_recomputed if group and with_reading else ():
        stored = any(dataset.name == name for dataset in datasets)
        fate = "Its stored result is left in place." if stored else "It has no stored result."
        blocks.append(f"{name} was not recomputed, since its data is unavailable. {fate}")
    return printable("\n\n".join(filter(None, blocks)))


def texts_of(dataset: DatasetResult, *topics: Topic) -> list[str]:
    """Return the texts of the dataset's findings on these topics, without its warnings."""
    return [f.text for f in dataset.findings if f.topic in topics and not f.warning]


def summary_table(dataset: DatasetResult, show: Callable[[float], str] = value) -> Cells:
    """Return a header, and a row of text for each model, with numbers as `show` writes them."""
    measure = dataset.measure

    def level(row: Mapping[str, object], column: str) -> str:
        ends = row.get(f"{column}_low"), row.get(f"{column}_high")
        return shown_level(measure, row.get(column), *ends, show)

    at_largest = f"{measure.shown_label} at {dataset.curve['m'].max():,} rows"
    header = ["model", at_largest, f"asymptotic {measure.shown_label}"]
    body = [
        [row["model"], level(row, "last"), level(row, "asymptote") if dataset.panel else ""]
        for row in dataset.summary.to_dict("records")
    ]
    return without_empty_columns(header, body)


def _describe_panels(panels: Sequence[DatasetResult]) -> list[str]:
    """Return a table with a row for each panel, and the paragraphs that explain it."""
    measure = panels[0].measure
    header = ["dataset", "convergence", "last m", "ends best", "last crossing"]
    header, body = without_empty_columns(header, [_panel_row(panel) for panel in panels])
    meaning = ""
    if any(stored_descents(panel.summary) for panel in panels):
        meaning = (
            f"Convergence is the {CONVERGENCE}, from a blind guess to where a curve ends.\n"
            f"+ marks a curve that is {still_moving(measure)}, so it would take longer."
        )
    return [format_table(header, body, left_columns=5), meaning]


def _panel_row(panel: DatasetResult) -> list[str]:
    descents = [
        f"{each.model} {rows(each.m_90 or 0)}{'+' if each.m_90_is_lower_bound else ''}"
        for each in soonest_first(stored_descents(panel.summary))
    ]
    summary, model, pairs = panel.summary.set_index("model"), panel.verdict.model, panel.crossover
    if weak := panel.no_better_than_guessing:
        descents.append(f"{'all' if len(weak) == len(summary) else ', '.join(weak)} {NO_BETTER}")
    best, its_pairs = summary.loc[model], pairs[pairs[["model_a", "model_b"]].eq(model).any(axis=1)]
    crossings = its_pairs.get("m_cross_table", its_pairs["m_cross"])  # Format 1 has only one.
    crossing = with_interval(crossings.max(), None, None, rows) or "none"
    ending = f"{value(panel.measure.shown(best['last']))} {model}"
    return [panel.name, ", ".join(descents), f"{best['m_last']:,}", ending, crossing]


def without_empty_columns(header: list[str], body: list[list[str]]) -> Cells:
    """Return the table without the columns that have no text in any row."""
    kept = [index for index in range(len(header)) if any(row[index] for row in body)]
    return [header[index] for index in kept], [[row[index] for index in kept] for row in body]


def describe_simulation(tables: Mapping[str, pd.DataFrame]) -> str:
    """Return a study's own tables as text or, if it has none, the end of each of its curves."""
    shown = {name: tables[name] for name in SIMULATION_COLUMNS if name in tables}
    curve = shown.pop("curve")
    if not shown:
        ends = curve.groupby(["dataset", "model"], sort=False).tail(1)
        shown = {"curve": ends.merge(tables["asymptotes"])}
    blocks = []
    for name, table in shown.items():
        text, numbers = SIMULATION_COLUMNS[name]
        columns = [table[column] for column in text] + [
            ["" if pd.isna(number) else format(number, style) for number in table[column]]
            for column, style in numbers.items()
        ]
        header = [column.replace("_", " ") for column in (*text, *numbers)]
        blocks.append(format_table(header, zip(*columns, strict=True), left_columns=len(text)))
    return "\n\n".join(blocks)


def format_table(header: Sequence[str], body: Iterable[Sequence[str]], *, left_columns: int) -> str:
    """Return a table as lines of text, with its first columns flush left and the rest right."""
    lines = [[printable(cell) for cell in line] for line in (header, *body)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def padded(index: int, cell: str) -> str:
        space = " " * (widths[index] - cell_len(cell))
        return cell + space if index < left_columns else space + cell

    return "\n".join("  ".join(map(padded, range(len(line)), line)).rstrip() for line in lines)
