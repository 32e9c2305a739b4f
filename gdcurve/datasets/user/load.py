"""Assemble a Table from a user's file or DataFrame."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import hstack, vstack

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.table import Table
from gdcurve.datasets.user import limits, report, unusable
from gdcurve.datasets.user.cells import Levels
from gdcurve.datasets.user.columns import Column, LeftOut, Numeric, read_column, read_numeric
from gdcurve.datasets.user.files import default_name
from gdcurve.datasets.user.layout import Source
from gdcurve.datasets.user.matrices import canonical
from gdcurve.datasets.user.names import Names
from gdcurve.datasets.user.sheet import Sheet
from gdcurve.datasets.user.target import read_target
from gdcurve.datasets.user.text import word_presence
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.findings import Finding
from gdcurve.settings.run import TableOptions


def load_table(
    data: Path | str | pd.DataFrame | Source,
    options: TableOptions,
    *,
    name: str | None = None,
    test: pd.DataFrame | Source | None = None,
) -> Table:
    """Read a labelled table. A fixed test set, `test` or `options.test`, becomes its last rows."""
    sheets = [Sheet.of(data, "table", header=options.header)]
    if (test_data := options.test if test is None else test) is not None:
        sheets.append(Sheet.of(test_data, "test set", header=options.header))
        limits.check_shape(sum(len(sheet.frame) for sheet in sheets), sheets[0].frame.shape[1])
    target_name = _target_name(sheets[0].names, sheets[0].source.target or options.target)
    target = read_target([(_column(s, target_name), s.decimal) for s in sheets], options)

    labelled = target.labels >= 0
    parts = np.split(labelled, [len(sheets[0].frame)])
    training, *tests = (sheet.rows(keep) for sheet, keep in zip(sheets, parts, strict=False))
    if tests and tests[0].frame.empty:
        raise GdcurveError(f"No row of the test set has a label in {target_name!r} to score.")
    columns = _read_columns(training, target_name, options)
    numeric = {key: kind for key, kind in columns.items() if isinstance(kind, Numeric)}
    levels = {key: kind for key, kind in columns.items() if isinstance(kind, Levels)}
    raw = getattr(options, "features", None) == "none"
    texts = [training.names.shown[training.names.find(name, "--text")] for name in options.text]
    blocks = []
    if training.source.sparse is not None:
        blocks.append(
            vstack([canonical(s.source.sparse)[s.frame.index] for s in (training, *tests)])
        )
    if raw or not (numeric or levels or texts or blocks):
        texts += [key for key, kind in columns.items() if kind == LeftOut(unusable.FREE_TEXT)]
    joined = {key: pd.concat([_column(s, key) for s in (training, *tests)]) for key in texts}
    notes: list[str] = []
    if texts:
        words, notes = word_presence(joined)
        blocks.append(words)
        columns = {key: kind for key, kind in columns.items() if key not in texts}
    given = None
    if raw and training.source.sparse is None:
        kept = [key for key in training.frame if key != target_name]
        kept = [key for key in kept if columns.get(key) != LeftOut("--drop")]
        given = pd.concat([s.frame[kept] for s in (training, *tests)], ignore_index=True)
    if not (numeric or levels or blocks or raw):
        raise _nothing_left(columns)
    for sheet in tests:  # a level that only the test set has is still a level
        for key in levels:
            both = [_column(part, key).astype(object) for part in (training, sheet)]
            levels[key] = Levels.of(pd.concat(both))

    labels, order = pd.factorize(target.labels[labelled])
    classes = tuple(target.classes[index] for index in order)
    level_counts = {key: len(kind.keys) for key, kind in levels.items()}
    limits.check_encoded(len(labels), len(numeric), level_counts, len(classes))
    table = Table(
        name=name or ("table" if isinstance(data, pd.DataFrame | Source) else default_name(data)),
        numeric=_numeric_matrix(numeric, len(labels), tests),
        codes=_code_matrix(levels, len(labels)),
        labels=labels.astype(np.int32),
        numeric_names=tuple(numeric),
        categorical_names=tuple(levels),
        classes=classes,
        positive=None if target.positive is None else classes.index(target.positive),
        sparse=canonical(hstack(blocks)) if blocks else None,
        text_names=tuple(texts),
        raw=given,
        test_rows=len(labels) - len(training.frame),
    )
    remarks = [
        *notes,
        *training.remarks,
        *(f"Test set: {line}" for s in tests for line in s.remarks),
    ]
    reading = report.record(table, target_name, target, columns | levels, remarks)
    findings = tuple(Finding("table", line) for line in report.notes(reading))
    return replace(table, reading=reading, findings=findings)


def _target_name(names: Names, asked: str | None) -> str:
    if asked is None:
        raise UsageError(
            f"Name the column to predict with --target. The last column is {names.shown[-1]!r}."
        )
    name = names.shown[names.find(asked, "--target")]
    if names.given.count(name) > 1:
        raise UsageError(f"Several columns are called {name!r}. Rename all but the target.")
    return name


def _column(sheet: Sheet, name: str) -> pd.Series:
    position = sheet.names.position(name)
    if position is None:
        raise GdcurveError(
            f"The test set has no column {name!r}. It needs the target and every column in use."
        )
    return sheet.frame.iloc[:, position]


def _read_columns(sheet: Sheet, target: str, options: TableOptions) -> dict[str, Column]:
    def named(option: str, asked: tuple[str, ...] | None) -> set[int]:
        return {sheet.names.find(name, option) for name in asked or ()}

    dropped, chosen = named("--drop", options.drop), named("--columns", options.columns)
    categorical = named("--categorical", options.categorical)
    columns: dict[str, Column] = {}
    for index, (name, column) in enumerate(sheet.frame.items()):
        if name == target:
            if index in dropped:
                raise UsageError(f"--drop names the target, {target!r}. Take it off the list.")
        elif index in dropped:
            columns[name] = LeftOut("--drop")
        elif index in named("--text", options.text):
            columns[name] = LeftOut("--text")
        elif options.columns is not None and index not in chosen:
            columns[name] = LeftOut("not in --columns")
        else:
            columns[name] = read_column(
                column,
                sheet.names.given[index],
                sheet.decimal,
                chosen=index in chosen or sheet.source.all_features,
                categorical=index in categorical,
            )
    return columns


def _nothing_left(columns: dict[str, Column]) -> GdcurveError:
    reasons = {name: kind.reason for name, kind in columns.items() if isinstance(kind, LeftOut)}
    if not reasons:
        return GdcurveError("The table has no column besides the target. Add some to learn from.")
    return GdcurveError(
        f"No column is left to learn from: {report.by_reason(reasons)}. "
        "To keep one, name it in --columns, --categorical or --text."
    )


def _numeric_matrix(columns: dict[str, Numeric], rows: int, tests: list[Sheet]) -> Floats:
    matrix = np.empty((rows, len(columns)))
    for index, (name, kind) in enumerate(columns.items()):
        matrix[: len(kind.values), index] = kind.values
        for sheet in tests:
            try:
                values = read_numeric(_column(sheet, name), sheet.decimal)
            except GdcurveError as error:
                raise GdcurveError(f"In the test set: {error}") from None
            matrix[len(kind.values) :, index] = values
    # One bit pattern for zero and one for missing, since the fingerprint is of the bytes.
    matrix += 0.0
    matrix[~np.isfinite(matrix)] = np.nan
    return matrix


def _code_matrix(columns: dict[str, Levels], rows: int) -> Ints:
    matrix = np.empty((rows, len(columns)), np.int32)
    for index, kind in enumerate(columns.values()):
        matrix[:, index] = pd.factorize(kind.codes)[0]
    return matrix
