"""How a table was read: a record for run.json, and findings for people."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gdcurve.datasets.table import Table
from gdcurve.datasets.user.suspects import giveaways
from gdcurve.datasets.user.target import NO_LABEL, OTHER_CLASS, Target
from gdcurve.findings import Finding

_LISTED = 8


def described(
    table: Table, name: str, target: Target, left_out: dict[str, str], remarks: list[str]
) -> Table:
    counts = np.bincount(table.labels[: table.training_rows]).tolist()
    gaps = zip(table.numeric_names, np.isnan(table.numeric).sum(axis=0).tolist(), strict=True)
    levels = (table.codes.max(axis=0) + 1).tolist()
    sparse = 0 if table.sparse is None else np.count_nonzero(np.bincount(table.sparse.indices))
    reading = {
        "rows": table.training_rows,
        "test_rows": table.test_rows,
        "rows_without_label": (unlabelled := int(np.sum(target.labels == NO_LABEL))),
        "rows_of_other_classes": (others := int(np.sum(target.labels == OTHER_CLASS))),
        "target": name,
        "classes": dict(zip(table.classes, counts, strict=True)),
        "positive": target.positive,
        "threshold": target.threshold,
        "numeric": list(table.numeric_names),
        "missing": (missing := {column: count for column, count in gaps if count}),
        "categorical": dict(zip(table.categorical_names, levels, strict=True)),
        "text": list(table.text_names),
        "sparse_features": int(sparse),
        "left_out": left_out,
        "gives_label_away": (leaks := giveaways(table)),
        "remarks": remarks,
    }
    classes = [
        f"{label} ({count:,}{', positive' * (label == target.positive)})"
        for label, count in sorted(zip(table.classes, counts, strict=True), key=lambda c: -c[1])
    ]
    if len(classes) > _LISTED:
        classes[_LISTED - 1 : -1] = ["..."]  # the rarest matters more than the middling ones
    rows = f"{table.training_rows:,} rows"
    rows += f", and a fixed test set of {table.test_rows:,}" * bool(table.test_rows)
    rows += f"; left out {unlabelled:,} with no label" * bool(unlabelled)
    rows += f"; left out {others:,} of other classes" * bool(others)
    level_counts = f"{len(levels):,}, with {sum(levels):,} levels in all"
    listed = {
        f"Numeric ({len(table.numeric_names):,})": table.numeric_names,
        f"Categorical ({level_counts})": table.categorical_names,
        f"Text ({sparse:,} different words)": table.text_names,
        "Sparse features in use": [f"{sparse:,}"] if sparse and not table.text_names else [],
        "Missing numbers, filled from each training set": [
            f"{c} ({n:,})" for c, n in missing.items()
        ],
        "Left out": [by_reason(left_out)] if left_out else [],
    }
    lines = [f"{rows}.", f"Target {name}, {len(counts)} classes: {', '.join(classes)}."]
    lines += [f"{heading}: {some(items)}." for heading, items in listed.items() if items]
    findings = [Finding("table", line) for line in (*lines, *remarks)]
    if leaks:
        advice = "Use --drop if it is not known before the label is."
        leak = f"Gives the label away on its own: {some(leaks)}. {advice}"
        findings.append(Finding("table", leak, warning=True))
    return replace(
        table, reading={**reading, **table.reading}, findings=(*findings, *table.findings)
    )


def by_reason(left_out: Mapping[str, str]) -> str:
    groups: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        groups.setdefault(reason, []).append(name)
    return "; ".join(f"{some(names, 20)} ({reason})" for reason, names in groups.items())


def some(items: Sequence[str], most: int = _LISTED) -> str:
    if len(items) <= most + 1:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"
