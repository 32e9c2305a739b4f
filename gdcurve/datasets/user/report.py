"""How a table was read: a record for run.json, and a few lines made from it for people."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gdcurve.datasets.table import Table
from gdcurve.datasets.user.cells import Levels
from gdcurve.datasets.user.columns import Column, LeftOut, Numeric
from gdcurve.datasets.user.giveaways import giveaways
from gdcurve.datasets.user.target import NO_LABEL, OTHER_CLASS, Target
from gdcurve.datasets.user.unusable import REPEATED_IDENTIFIER

_LISTED = 8


def record(
    table: Table, name: str, target: Target, columns: Mapping[str, Column], remarks: Sequence[str]
) -> dict[str, Any]:
    counts = np.bincount(table.labels[: table.training_rows])
    gaps = np.isnan(table.numeric).sum(axis=0)
    return {
        "rows": table.training_rows,
        "test_rows": table.test_rows,
        "rows_without_label": int(np.sum(target.labels == NO_LABEL)),
        "rows_of_other_classes": int(np.sum(target.labels == OTHER_CLASS)),
        "target": name,
        "classes": dict(zip(table.classes, counts.tolist(), strict=True)),
        "positive": target.positive,
        "threshold": target.threshold,
        "numeric": list(table.numeric_names),
        "missing": {table.numeric_names[i]: int(gaps[i]) for i in np.flatnonzero(gaps)},
        "categorical": level_counts(table),
        "left_out": {n: kind.reason for n, kind in columns.items() if isinstance(kind, LeftOut)},
        "gives_label_away": giveaways(table),
        "remarks": [*remarks, *target.remarks, *_spelling_remarks(columns)],
    }


def level_counts(table: Table) -> dict[str, int]:
    return dict(zip(table.categorical_names, (table.codes.max(axis=0) + 1).tolist(), strict=True))


def notes(reading: Mapping[str, Any]) -> tuple[str, ...]:
    classes = sorted(reading["classes"].items(), key=lambda item: -item[1])
    shown = [
        f"{name} ({count:,}{', positive' * (name == reading['positive'])})"
        for name, count in classes
    ]
    if len(shown) > _LISTED:
        shown[_LISTED - 1 : -1] = ["..."]  # the rarest matters more than the middling ones
    lines = [_rows(reading), f"Target {reading['target']}, {len(classes)} classes: {_all(shown)}."]
    if numeric := reading["numeric"]:
        lines.append(f"Numeric ({len(numeric):,}): {_some(numeric)}.")
    if levels := reading["categorical"]:
        total = f"{len(levels):,}, with {sum(levels.values()):,} levels in all"
        lines.append(f"Categorical ({total}): {_some(list(levels))}.")
    if missing := reading["missing"]:
        gaps = _some([f"{name} ({count:,})" for name, count in missing.items()])
        lines.append(f"Missing numbers, filled from each training set: {gaps}.")
    if left_out := reading["left_out"]:
        lines.append(f"Left out: {by_reason(left_out)}.")
    if REPEATED_IDENTIFIER in left_out.values():
        lines.append(
            "Rows that share an identifier can fall on both sides of a split; "
            "if they are alike, the curves are too low."
        )
    if leaks := reading["gives_label_away"]:
        lines.append(
            f"Gives the label away on its own: {_some(leaks)}. "
            "Use --drop if it is not known before the label is."
        )
    return (*lines, *reading["remarks"])


def by_reason(left_out: Mapping[str, str]) -> str:
    groups: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        groups.setdefault(reason, []).append(name)
    return "; ".join(f"{_some(names, 20)} ({reason})" for reason, names in groups.items())


def _rows(reading: Mapping[str, Any]) -> str:
    line = f"{reading['rows']:,} rows"
    if count := reading["test_rows"]:
        line += f", and a fixed test set of {count:,}"
    if count := reading["rows_without_label"]:
        line += f"; left out {count:,} with no label"
    if count := reading["rows_of_other_classes"]:
        line += f"; left out {count:,} of other classes"
    return line + "."


def _spelling_remarks(columns: Mapping[str, Column]) -> list[str]:
    numbers, levels = [], []
    for name, kind in columns.items():
        if isinstance(kind, Numeric) and kind.rewritten:
            numbers.append(f"{kind.rewritten[0]!r} as {kind.rewritten[1]:.12g} in {name}")
        elif isinstance(kind, Levels) and kind.respelt:
            levels.append(f"{kind.respelt[0][1]!r} as {kind.respelt[0][0]!r} in {name}")
    return [f"Read {_some(examples, 3)}." for examples in (numbers, levels) if examples]


def _some(items: Sequence[str], most: int = _LISTED) -> str:
    if len(items) <= most + 1:
        return _all(items)
    return f"{_all(items[:most])} and {len(items) - most:,} more"


def _all(items: Sequence[str]) -> str:
    return ", ".join(items)
