"""How a table was read: a record for run.json, and findings for people."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gdcurve.arrays import Ints
from gdcurve.datasets.table import Table
from gdcurve.datasets.user.encoder import Encoder
from gdcurve.datasets.user.features import FeatureColumns, VectorColumn
from gdcurve.datasets.user.target import NO_LABEL, OTHER_CLASS
from gdcurve.datasets.user.text import Vocabulary
from gdcurve.findings import Finding

_MOST_SHOWN = 8  # names in a sentence
_MOST_COUNTS = 100  # names of count columns in run.json


def described(
    table: Table, labels: Ints, features: FeatureColumns, leaks: list[str], remarks: list[str]
) -> Table:
    """The table with its `reading` and findings.

    `labels` are those of all the rows that were read, and `leaks` are the features that give the
    label away.
    """
    encoder = table.encoder
    assert encoder is not None
    class_rows = np.bincount(table.labels[: table.training_rows]).tolist()
    counts, count_remarks = _count_columns(encoder)
    column_of = encoder.dense_sources()
    notes = [note.format(abridged(examples, 3)) for note, examples in features.notes.items()]
    reading = {
        "rows": table.training_rows,
        "test_rows": table.test_rows,
        "rows_without_label": int(np.sum(labels == NO_LABEL)),
        "rows_of_other_classes": int(np.sum(labels == OTHER_CLASS)),
        "target": encoder.target.name,
        "classes": dict(zip(table.classes, class_rows, strict=True)),
        "positive": None if table.positive is None else table.classes[table.positive],
        "threshold": encoder.target.threshold,
        "left_out": features.left_out,
        "gives_label_away": list(dict.fromkeys(column_of.get(leak, leak) for leak in leaks)),
        "remarks": [*remarks, *count_remarks, *notes],
        **counts,
    }
    return with_reading_findings(replace(table, reading=reading))


def _count_columns(encoder: Encoder) -> tuple[dict[str, Any], list[str]]:
    """Which numbers were taken for counts, and which are always 0: a record and a remark."""
    if (storage := encoder.storage) is None:
        return {}, []
    counted = encoder.number_names(np.union1d(storage.positive, storage.negative))
    signed = len(storage.negative)
    # A sparse matrix usually has empty columns, so only the dense ones are named.
    dense = np.arange(len(encoder.dense_sources()))
    empty = encoder.number_names(np.setdiff1d(dense, storage.used))
    lines = []
    if counted:
        lines.append(
            f"Taken for counts, like words, since they are mostly 0 ({len(counted):,}): "
            f"{abridged(counted)}."
        )
    if signed:
        lines.append(f"Negative entries, in {signed:,} of them, are counted as separate words.")
    if empty:
        lines.append(f"Left out, since they are 0 in every training row: {abridged(empty)}.")
    counts = {"columns": len(counted), "first": counted[:_MOST_COUNTS], "signed": signed}
    return {"counts": counts, "empty_columns": empty}, [" ".join(lines)] if lines else []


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
        leak = f"Gives the label away on its own: {abridged(leaks)}. {advice}"
        findings.append(Finding("table", leak, warning=True))
    others = [finding for finding in table.findings if finding.topic != "table"]
    return replace(table, reading=reading, findings=(*findings, *others))


def _features_in_use(table: Table) -> dict[str, Any]:
    encoder = table.encoder
    assert encoder is not None
    vectors, texts = encoder.columns_of(VectorColumn), encoder.columns_of(Vocabulary)
    sources = encoder.number_sources()[0]
    missing: dict[str, int] = {}
    for name, gaps in zip(sources, np.isnan(table.numeric).sum(axis=0), strict=True):
        if gaps:
            missing[name] = max(int(gaps), missing.get(name, 0))
    sparse = 0 if table.sparse is None else np.count_nonzero(np.bincount(table.sparse.indices))
    return {
        "numeric": [name for name in sources if name not in vectors],
        "vectors": {name: column.length for name, column in vectors.items()},
        "missing": missing,
        "categorical": encoder.levels,
        "text": list(texts),
        "words": {name: len(column.words) for name, column in texts.items()},
        "tick_boxes": [name for name, column in texts.items() if column.tokenizer.separator],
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
    if len(classes) > _MOST_SHOWN:
        classes[_MOST_SHOWN - 1 : -1] = ["..."]  # the rarest matters more than the middling ones
    return f"Target {reading['target']}, {len(reading['classes'])} classes: {', '.join(classes)}."


def _column_lines(reading: Mapping[str, Any], table: Table) -> list[str]:
    levels, words = reading["categorical"], reading["words"]
    ticks = reading["tick_boxes"]
    prose = [name for name in reading["text"] if name not in ticks]
    filled = "filled from each training set"
    if table.raw is not None:
        filled = f"left as gaps for your own classifier, and for other models {filled}"
    items_under = {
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
    return [f"{heading}: {abridged(items)}." for heading, items in items_under.items() if items]


def by_reason(left_out: Mapping[str, str]) -> str:
    """The columns that are left out, grouped by the reason: "a, b (constant); c (empty)"."""
    groups: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        groups.setdefault(reason, []).append(name)
    return "; ".join(f"{abridged(names, 20)} ({reason})" for reason, names in groups.items())


def abridged(items: Sequence[str], most: int = _MOST_SHOWN) -> str:
    """The items with commas between them, cut short with "and 12 more" if there are many."""
    if len(items) <= most + 1:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"
