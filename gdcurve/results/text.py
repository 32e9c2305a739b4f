"""Results as plain text, the same for the terminal and for `print(result)`."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from rich.cells import cell_len

from gdcurve.analysis.wording import rows, times, value, with_interval
from gdcurve.errors import printable
from gdcurve.findings import Topic
from gdcurve.results.dataset import DatasetResult
from gdcurve.results.record import Group
from gdcurve.scoring.metrics import METRICS

Cells = tuple[list[str], list[list[str]]]  # a header and rows
# Of a simulation's tables, the columns that are printed: text, then numbers with their formats.
SIMULATION_COLUMNS = {
    "curve": (
        ["dataset", "model"],
        {"m": ",.0f", "error": ".3f", "asymptote": ".3f", "bayes_error": ".3f"},
    ),
    "scaling": (
        ["group", "model"],
        {"features": ",.0f", "needed": ",.0f", "needed_low": ",.0f", "needed_high": ",.0f"},
    ),
    "scaling_fits": (["group", "model", "law"], {"a": ".2f", "b": ".2f", "misfit": ".0%"}),
    "efficiency": (["dataset"], {"m": ",.0f", "efficiency": ".3f", "se": ".3f", "efron": ".3f"}),
}
MOST_PANELS_IN_FULL = 2  # one source table gives that many


def describe_run(
    datasets: Sequence[DatasetResult], group: Group | None, *, with_reading: bool
) -> str:
    """The command leaves the reading out, since it has shown that before the work began."""
    panels = [dataset for dataset in datasets if dataset.panel]
    brief = panels if len(panels) > MOST_PANELS_IN_FULL else []
    blocks = [aligned(*_panel_table(brief), left=6)] if brief else []
    for dataset in datasets:
        warned = [f"Warning: {found.text}" for found in dataset.findings if found.warning]
        if dataset in brief:
            blocks += [f"{dataset.name}: {line}" for line in warned]
            continue
        answer = _texts(dataset, "answer")
        if not (answer and answer[0].startswith(dataset.name)):
            record = dataset.record
            answer.insert(
                0, f"{dataset.name}: {record.rows:,} rows, {len(record.classes)} classes."
            )
        blocks += ["\n".join(answer + warned), aligned(*summary_table(dataset), left=5)]
        blocks.append("\n".join(_texts(dataset, "detail", "model")))
        if with_reading:
            blocks.append("\n".join(_texts(dataset, "table", "split")))
    for name in group.not_recomputed if group else ():
        stored = any(dataset.name == name for dataset in datasets)
        fate = "Its stored result is left in place." if stored else "It has no stored result."
        blocks.append(f"{name} was not recomputed, since its data is unavailable. {fate}")
    return printable("\n\n".join(filter(None, blocks)))


def _texts(dataset: DatasetResult, *topics: Topic) -> list[str]:
    return [f.text for f in dataset.findings if f.topic in topics and not f.warning]


def summary_table(dataset: DatasetResult) -> Cells:
    """A row for each model."""
    header = [
        "model",
        f"{METRICS[dataset.metric].label()} at {dataset.curve['m'].max():,} rows",
        "on training rows",
        "asymptote",
        "rows to converge",
    ]
    last = dataset.curve.groupby("model").tail(1).set_index("model")
    body = [
        [
            row["model"],
            _interval(row, "last"),
            with_interval(last.get("train_error", {}).get(row["model"]), None, None),
            _interval(row, "asymptote"),
            _interval(row, "m_converged"),
        ]
        for row in dataset.summary.to_dict("records")
    ]
    return _without_empty_columns(header, body)


def _panel_table(panels: Sequence[DatasetResult]) -> Cells:
    """A row for each panel."""
    header = ["dataset", "converges first, at m", "times as many for the next"]
    header += ["last m", "ends lowest", "last crossing"]
    body = []
    for panel in panels:
        lowest, pairs = panel.summary.sort_values("last").iloc[0], panel.crossover
        own = pairs[pairs[["model_a", "model_b"]].eq(lowest["model"]).any(axis=1)]
        crossing = with_interval(own.get("m_cross_table", own["m_cross"]).max(), None, None, rows)
        ending = f"{lowest['m_last']:,}", f"{value(lowest['last'])} {lowest['model']}"
        body.append([panel.name, *_first_to_converge(panel), *ending, crossing])
    return _without_empty_columns(header, body)


def _first_to_converge(panel: DatasetResult) -> tuple[str, str]:
    """That model with its rows, and the next one's over them. Nothing if any might be sooner."""
    summary = panel.summary[panel.summary["state"] != "guessing"]
    needed = summary["m_converged"].astype(float)
    if "m_converged_low" in summary:
        needed = needed.fillna(summary["m_converged_low"].astype(float))
    order = summary.loc[needed.sort_values(na_position="first").index].to_dict("records")
    if not order or pd.isna(order[0]["m_converged"]):
        return "", ""
    names, ratio = [row["model"] for row in order[:2]], ""
    for pair in panel.crossover.to_dict("records"):
        ends = np.array([pair.get(f"rows_ratio{end}") for end in ("", "_low", "_high")], float)
        if (both := [pair["model_a"], pair["model_b"]]) in (names, names[::-1]):
            estimate, low, high = ends if both == names else 1 / ends[[0, 2, 1]]
            if estimate > 0 or low > 1:  # "at least 0.3" would say nothing
                ratio = with_interval(estimate, low, high, times)
    return f"{names[0]} {_interval(order[0], 'm_converged')}", ratio


def _interval(row: Mapping[str, object], column: str) -> str:
    parts = row[column], row.get(f"{column}_low"), row.get(f"{column}_high")
    return with_interval(*parts, rows if column.startswith("m_") else value)


def _without_empty_columns(header: list[str], body: list[list[str]]) -> Cells:
    kept = [index for index in range(len(header)) if any(row[index] for row in body)]
    return [header[index] for index in kept], [[row[index] for index in kept] for row in body]


def describe_simulation(tables: Mapping[str, pd.DataFrame]) -> str:
    shown = {name: tables[name] for name in SIMULATION_COLUMNS if name in tables}
    last = shown.pop("curve").groupby(["dataset", "model"], sort=False).tail(1)
    blocks = []
    for name, table in (shown or {"curve": last.merge(tables["asymptotes"])}).items():
        text, numbers = SIMULATION_COLUMNS[name]
        columns = [table[column] for column in text] + [
            ["" if pd.isna(number) else format(number, style) for number in table[column]]
            for column, style in numbers.items()
        ]
        header = [column.replace("_", " ") for column in (*text, *numbers)]
        blocks.append(aligned(header, zip(*columns, strict=True), left=len(text)))
    return "\n\n".join(blocks)


def aligned(header: Sequence[str], body: Iterable[Sequence[str]], *, left: int) -> str:
    """A table whose first `left` columns are flush left, and the others flush right."""
    lines = [[printable(cell) for cell in line] for line in (header, *body)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def padded(index: int, cell: str) -> str:
        space = " " * (widths[index] - cell_len(cell))
        return cell + space if index < left else space + cell

    return "\n".join("  ".join(map(padded, range(len(line)), line)).rstrip() for line in lines)
