"""How a table was read: a record for run.json, and findings for people."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gdcurve.datasets.table import Table
from gdcurve.datasets.user.features import FeatureColumns
from gdcurve.datasets.user.target import NO_LABEL, OTHER_CLASS, Target
from gdcurve.datasets.user.vectors import element_names
from gdcurve.findings import Finding

_LISTED = 8


def described(
    table: Table,
    name: str,
    target: Target,
    features: FeatureColumns,
    leaks: list[str],
    remarks: list[str],
) -> Table:
    """The table with its `reading` and findings. `name` is the target's, and `leaks` are the
    features that give the label away."""
    counts = np.bincount(table.labels[: table.training_rows]).tolist()
    vector_of = _vector_of(features.vectors)
    notes = [note.format(some(examples, 3)) for note, examples in features.notes.items()]
    reading = {
        "rows": table.training_rows,
        "test_rows": table.test_rows,
        "rows_without_label": int(np.sum(target.labels == NO_LABEL)),
        "rows_of_other_classes": int(np.sum(target.labels == OTHER_CLASS)),
        "target": name,
        "classes": dict(zip(table.classes, counts, strict=True)),
        "positive": target.positive,
        "threshold": target.threshold,
        "vectors": features.vectors,
        "words": {column: words.shape[1] for column, words in features.words.items()},
        "tick_boxes": [column for column, cut in features.tokenizers.items() if cut.separator],
        "left_out": features.left_out,
        "gives_label_away": list(dict.fromkeys(vector_of.get(leak, leak) for leak in leaks)),
        "remarks": [*remarks, *notes],
    }
    return with_reading_findings(replace(table, reading={**reading, **table.reading}))


def with_reading_findings(table: Table, split_by: Collection[str] = ()) -> Table:
    """Bring the `reading` of a described table, and the findings on it, up to date.

    Call it again once the split is settled. It lists the features that the table then has, and a
    column in `split_by` is neither left out nor said to give the label away.
    """
    reading = {**table.reading, **_features_in_use(table)}
    reading["left_out"] = {n: why for n, why in reading["left_out"].items() if n not in split_by}
    reading["gives_label_away"] = [n for n in reading["gives_label_away"] if n not in split_by]
    lines = [_rows_line(reading), _target_line(reading), *_column_lines(reading, table)]
    findings = [Finding("table", line) for line in (*lines, *reading["remarks"])]
    if leaks := reading["gives_label_away"]:
        advice = "Use --drop if it is not known before the label is."
        leak = f"Gives the label away on its own: {some(leaks)}. {advice}"
        findings.append(Finding("table", leak, warning=True))
    others = [finding for finding in table.findings if finding.topic != "table"]
    return replace(table, reading=reading, findings=(*findings, *others))


def _vector_of(lengths: Mapping[str, int]) -> dict[str, str]:
    """For each numeric feature that is part of a vector, the column that it came from."""
    return {part: name for name, length in lengths.items() for part in element_names(name, length)}


def _features_in_use(table: Table) -> dict[str, Any]:
    vector_of = _vector_of(table.reading["vectors"])
    missing: dict[str, int] = {}
    for name, gaps in zip(table.numeric_names, np.isnan(table.numeric).sum(axis=0), strict=True):
        if gaps:
            column = vector_of.get(name, name)
            missing[column] = max(int(gaps), missing.get(column, 0))
    levels = (table.codes.max(axis=0) + 1).tolist()
    sparse = 0 if table.sparse is None else np.count_nonzero(np.bincount(table.sparse.indices))
    return {
        "numeric": [name for name in table.numeric_names if name not in vector_of],
        "missing": missing,
        "categorical": dict(zip(table.categorical_names, levels, strict=True)),
        "text": list(table.text_names),
        "words": {name: table.reading["words"][name] for name in table.text_names},
        "sparse_features": int(sparse),
    }


def _rows_line(reading: Mapping[str, Any]) -> str:
    line = f"{reading['rows']:,} rows"
    if reading["test_rows"]:
        line += f", and a fixed test set of {reading['test_rows']:,}"
    if reading["rows_without_label"]:
        line += f"; left out {reading['rows_without_label']:,} with no label"
    if reading["rows_of_other_classes"]:
        line += f"; left out {reading['rows_of_other_classes']:,} of other classes"
    return f"{line}."


def _target_line(reading: Mapping[str, Any]) -> str:
    classes = [
        f"{label} ({count:,}{', positive' if label == reading['positive'] else ''})"
        for label, count in sorted(reading["classes"].items(), key=lambda pair: -pair[1])
    ]
    if len(classes) > _LISTED:
        classes[_LISTED - 1 : -1] = ["..."]  # the rarest matters more than the middling ones
    return f"Target {reading['target']}, {len(reading['classes'])} classes: {', '.join(classes)}."


def _column_lines(reading: Mapping[str, Any], table: Table) -> list[str]:
    levels, words = reading["categorical"], reading["words"]
    ticks = [name for name in reading["text"] if name in reading["tick_boxes"]]
    prose = [name for name in reading["text"] if name not in ticks]
    filled = "filled from each training set"
    if table.raw is not None:
        filled = f"left as gaps for your own classifier, and for other models {filled}"
    listed = {
        f"Numeric ({len(reading['numeric']):,})": reading["numeric"],
        "Vectors": [f"{name} ({n:,} numbers)" for name, n in reading["vectors"].items()],
        f"Categorical ({len(levels):,}, with {sum(levels.values()):,} levels in all)": list(levels),
        f"Text ({sum(words[name] for name in prose):,} different words)": prose,
        "Tick boxes": [f"{name} ({words[name]:,} options)" for name in ticks],
        f"Missing numbers, {filled}": [
            f"{name} ({count:,})" for name, count in reading["missing"].items()
        ],
        "Left out": [by_reason(reading["left_out"])] if reading["left_out"] else [],
    }
    return [f"{heading}: {some(items)}." for heading, items in listed.items() if items]


def by_reason(left_out: Mapping[str, str]) -> str:
    groups: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        groups.setdefault(reason, []).append(name)
    return "; ".join(f"{some(names, 20)} ({reason})" for reason, names in groups.items())


def some(items: Sequence[str], most: int = _LISTED) -> str:
    if len(items) <= most + 1:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"
