"""Reads a user's file, frame or matrix: it learns a schema, and applies that to any test set."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints
from gdcurve.errors import GdcurveError
from gdcurve.findings import Finding
from gdcurve.reading.columns.base import Column, Values
from gdcurve.reading.columns.categories import Category
from gdcurve.reading.columns.dates import Date
from gdcurve.reading.columns.durations import Duration
from gdcurve.reading.columns.identifiers import Identifier
from gdcurve.reading.columns.kinds import COUNTER, Learnt, learn_column, names_identifier
from gdcurve.reading.columns.numbers import Number, exponent_for, span_of
from gdcurve.reading.dataset import Contents, Dataset
from gdcurve.reading.formats.files import default_name
from gdcurve.reading.formats.sheet import Sheet
from gdcurve.reading.inputs import Form, layout_of, open_sheet, with_value_labels
from gdcurve.reading.roles import INDEX, ColumnRoles
from gdcurve.reading.schema import Schema, TypedRows
from gdcurve.reading.target import NO_LABEL, OTHER_CLASS, read_target
from gdcurve.settings.run import TableOptions

Data: TypeAlias = Path | str | pd.DataFrame | Sheet
TEST_SET = "test set"


def load_dataset(
    data: Data,
    options: TableOptions,
    *,
    name: str | None = None,
    test: Data | None = None,
    unwanted: Mapping[str, str] | None = None,
    keep_raw: bool = False,
) -> Dataset:
    """Read a labelled table. A fixed test set, `test` or `options.test`, becomes its last rows.

    `unwanted` gives the reason for each column that is left out unless an option names it.
    `keep_raw` also keeps the columns as they were given, for --features none.
    """
    layout = layout_of(options)
    sheet = open_sheet(data, layout, "table")
    roles = ColumnRoles.of(sheet, options, unwanted or {})
    sheet = replace(sheet, frame=sheet.frame.set_axis(sheet.names.shown, axis=1))
    sheet = with_value_labels(sheet, [] if options.threshold is None else [roles.target])
    form = Form.of(sheet, layout, roles.target)
    target, labels, remarks = read_target(sheet, roles.target, options)
    sheet = replace(sheet, frame=sheet.frame.drop(columns=roles.target)).some_rows(labels >= 0)

    columns: dict[str, Column] = {}
    values, is_plain = {}, _is_plain_array(sheet)
    for key, cells in sheet.frame.items():
        if is_plain and roles.role(key) == "any":  # this spares a slow pass over each column
            columns[key], values[key] = Number(marks="."), Values(own := cells.to_numpy(), [own])
        else:
            columns[key], values[key] = _learnt(cells, roles, sheet, options)
    left_out = _left_out(columns, values, roles, sheet.is_array)
    named = {*roles.unwanted, *(roles.groups or ()), *(roles.time or ())}
    schema = Schema(
        form=form,
        target=target,
        columns={key: column for key, column in columns.items() if key not in left_out},
        left_out=left_out,
        identifier=_identifier(left_out),
        raw_columns=tuple(key for key in columns if key not in named) if keep_raw else None,
    )
    training = TypedRows(values, labels[labels >= 0], sheet.sparse, schema.raw_of(sheet))
    source = Contents(name or default_name(data), roles, columns, training)
    remarks[:0] = sheet.remarks
    if (test := options.test if test is None else test) is not None:
        later = schema.open(test, TEST_SET, trim=True)
        later.require([target.name], TEST_SET)
        test_labels = target.test_labels(later.frame[target.name])
        source = source._replace(test=_test_rows(later, test_labels, schema, source))
        labels = np.r_[labels, test_labels]
        remarks += [f"Test set: {line}" for line in later.remarks]
    source = source._replace(
        rows_without_label=int(np.sum(labels == NO_LABEL)),
        rows_of_other_classes=int(np.sum(labels == OTHER_CLASS)),
        remarks=tuple(Finding("table", line) for line in remarks),
    )
    return Dataset.of(source, schema)


def _is_plain_array(sheet: Sheet) -> bool:
    """Whether it holds only numbers, none so extreme that its column must be rescaled."""
    if not sheet.is_array or any(dtype.kind not in "iuf" for dtype in set(sheet.frame.dtypes)):
        return False
    numbers = sheet.frame.to_numpy()
    ends = (end.reduce(numbers, axis=0).tolist() for end in (np.fmin, np.fmax))
    return not any(map(exponent_for, *ends))


def _learnt(cells: pd.Series, roles: ColumnRoles, sheet: Sheet, options: TableOptions) -> Learnt:
    role = roles.role(cells.name)
    if sheet.is_array and role == "any":
        role = "feature"
    try:
        return learn_column(cells, role, sheet.decimal, options.letter_case)
    except GdcurveError:
        if role != "unused":  # a column that is left out may hold anything
            raise
    return learn_column(cells, "identifier", None, None)


def _left_out(
    columns: Mapping[str, Column], values: Mapping[str, Values], roles: ColumnRoles, is_array: bool
) -> dict[str, str]:
    """The reason for each column that gives no feature."""
    reasons = {}
    dates = [n for n, c in columns.items() if isinstance(c, Date) and n not in roles.unwanted]
    for name, column in columns.items():
        if name in roles.unwanted:
            reasons[name] = roles.unwanted[name]
        elif name in (roles.groups or ()):
            reasons[name] = "--groups"
        elif name in (roles.time or ()) and not isinstance(column, Date):
            reasons[name] = "--time"
        elif isinstance(column, Identifier):
            reasons[name] = column.reason
        elif isinstance(column, Date) and column.doubt:
            reasons[name] = f"its dates {column.doubt}"
        elif not is_array and _is_constant(column, values[name], len(dates)):
            reasons[name] = "empty" if pd.isna(values[name].keys).all() else "constant"
    return reasons


def _is_constant(column: Column, values: Values, dates: int) -> bool:
    if isinstance(column, Category):
        return len(column.levels) == 1
    if isinstance(column, Date):  # the time since another date may vary
        return not (values.codes or len(values.numbers) or dates > 1)
    if isinstance(column, Number | Duration) and not values.codes:
        low, high = span_of(values.numbers[0])
        return not low < high
    return False


def _identifier(left_out: Mapping[str, str]) -> str | None:
    """The column that best names the rows, among those that are no features."""
    unique = [name for name, why in left_out.items() if why in (Identifier.reason, INDEX, COUNTER)]
    named = filter(names_identifier, [*unique, *left_out])
    return next(chain(named, unique), None)


def _test_rows(sheet: Sheet, labels: Ints, schema: Schema, source: Contents) -> TypedRows:
    """The labelled rows, with the columns that are left out too, since they may tell the split."""
    sheet = sheet.some_rows(labels >= 0)
    rows, others = schema.read(sheet, TEST_SET), {}
    for name in schema.left_out.keys() & set(sheet.frame):
        try:
            others[name] = source.columns[name].read(sheet.frame[name])
        except GdcurveError:
            if name in (source.roles.time or ()):
                raise
    return rows._replace(values={**rows.values, **others}, labels=labels[labels >= 0])
