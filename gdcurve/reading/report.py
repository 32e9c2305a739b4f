"""How a table was read: a record for run.json, and findings for people. Nothing is decided here."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from gdcurve.findings import Finding
from gdcurve.reading.cells import FEW, MOST, SAMPLE
from gdcurve.reading.columns.numbers import Number
from gdcurve.reading.columns.text import Text
from gdcurve.reading.columns.vectors import Vectors
from gdcurve.reading.dataset import Dataset
from gdcurve.reading.expectations import Expectations
from gdcurve.reading.giveaways import giveaways
from gdcurve.reading.names import abridged, by_reason
from gdcurve.reading.schema import Schema


def described(dataset: Dataset) -> tuple[dict[str, Any], list[Finding]]:
    """The record and the findings."""
    source, schema, table = dataset.source, dataset.schema, dataset.table
    class_rows = np.bincount(source.training.labels).tolist()
    counts, count_remarks = _count_columns(schema)
    own_remarks = [*count_remarks, *_notes(dataset)]
    record = {
        "rows": table.training_rows,
        "test_rows": table.test_rows,
        "rows_without_label": source.rows_without_label,
        "rows_of_other_classes": source.rows_of_other_classes,
        "target": schema.target.name,
        "classes": dict(zip(table.classes, class_rows, strict=True)),
        "positive": None if table.positive is None else table.classes[table.positive],
        "threshold": schema.target.threshold if isinstance(schema.target.column, Number) else None,
        "left_out": dict(schema.left_out),
        "gives_label_away": giveaways(schema, source.training),
        "remarks": [*(each.text for each in source.remarks if not each.warning), *own_remarks],
        **counts,
        **_features_in_use(dataset),
    }
    lines = [_rows_line(record), _target_line(record), *_column_lines(record, schema)]
    findings = [Finding("table", line) for line in (*lines, *record["remarks"])]
    findings += [each for each in source.remarks if each.warning]
    if leaks := record["gives_label_away"]:
        advice = "Use --drop if it is not known before the label is."
        leak = f"Gives the label away on its own: {abridged(leaks)}. {advice}"
        findings.append(Finding("table", leak, warning=True))
    if source.test is not None:
        expected = Expectations.of(dataset)
        values = {name: source.test.values[name] for name in schema.columns}
        odd = expected.count(table.numeric[table.training_rows :], values)
        findings += expected.findings(odd, table.test_rows, "test set")
    return record, findings


def _notes(dataset: Dataset) -> list[str]:
    """What was odd in the cells of the columns in use."""
    examples = defaultdict(list)
    for name, column in dataset.schema.columns.items():
        values = dataset.source.training.values[name]
        for sentence, example in values.notes:
            examples[sentence].append(example)
        is_nameless = not dataset.schema.form.layout.header and isinstance(column, Number)
        if is_nameless and _may_identify(values.numbers[0][:SAMPLE]):
            examples["May be an identifier, and then belongs in --drop: column {}."].append(name)
    return [sentence.format(abridged(found, 3)) for sentence, found in examples.items()]


def _may_identify(numbers: np.ndarray) -> bool:
    """Whether these are whole numbers of five digits or more, which seldom repeat."""
    are_long = ((numbers >= 1e4) & (numbers % 1 == 0)).all()
    return bool(are_long) and len(set(numbers)) > MOST * len(numbers)


def _count_columns(schema: Schema) -> tuple[dict[str, Any], list[str]]:
    """Which numbers are sparse, and which are always 0: a record and a remark."""
    if (storage := schema.storage) is None:
        return {}, []
    sparse = [feature.name for feature in schema.numbers_at(storage.sparse)]
    # A sparse matrix usually has empty columns, so only the dense ones are named.
    unused = np.setdiff1d(np.arange(len(schema.dense)), storage.used)
    empty = [feature.name for feature in schema.numbers_at(unused)]
    lines = []
    if sparse:
        lines.append(f"Sparse, and so not scaled ({len(sparse):,}): {abridged(sparse)}.")
    if storage.kind == "vocabulary":
        lines.append("Most of them are rare, so naive-bayes and hybrid take them for words.")
    if empty:
        lines.append(f"Left out, since they are 0 in every training row: {abridged(empty)}.")
    counts = {"columns": len(sparse), "first": sparse[:100], "words": storage.kind == "vocabulary"}
    return {"counts": counts, "empty_columns": empty}, [" ".join(lines)] if lines else []


def _features_in_use(dataset: Dataset) -> dict[str, Any]:
    schema, table = dataset.schema, dataset.table
    vectors, texts = schema.columns_of(Vectors), schema.columns_of(Text)
    spread = vectors.keys() | texts.keys()  # columns that give many numbers, and are listed apart
    missing: dict[str, int] = {}
    for feature, gaps in zip(schema.numeric, np.isnan(table.numeric).sum(axis=0), strict=True):
        name = feature.column if feature.column in vectors else feature.name
        if gaps:
            missing[name] = max(int(gaps), missing.get(name, 0))
    sparse = 0 if table.sparse is None else np.count_nonzero(np.bincount(table.sparse.indices))
    return {
        "numeric": [feature.name for feature in schema.numeric if feature.column not in spread],
        "vectors": {name: column.length for name, column in vectors.items()},
        "missing": missing,
        "categorical": {feature.name: len(feature.levels) for feature in schema.categorical},
        "text": list(texts),
        "words": {name: len(column.words) for name, column in texts.items()},
        "tick_boxes": list(schema.tick_boxes),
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
    if len(classes) > FEW:
        classes[FEW - 1 : -1] = ["..."]  # the rarest matters more than the middling ones
    return f"Target {reading['target']}, {len(reading['classes'])} classes: {', '.join(classes)}."


def _column_lines(reading: Mapping[str, Any], schema: Schema) -> list[str]:
    levels, words = reading["categorical"], reading["words"]
    ticks = reading["tick_boxes"]
    prose = [name for name in reading["text"] if name not in ticks]
    filled = "filled from each training set"
    if schema.raw_columns is not None:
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
