"""Read a user's file, frame or matrix as a Table: learn an encoder, and apply it to a test set."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from gdcurve.datasets.clues import FILE_ORDER, Clues
from gdcurve.datasets.table import Table
from gdcurve.datasets.user import report, suspects
from gdcurve.datasets.user.columns import CATEGORICAL, COUNTER, IDENTIFIER, TEXT, names_identifier
from gdcurve.datasets.user.encoder import Encoder
from gdcurve.datasets.user.features import AS_FOUND, FeatureColumns, VectorColumn
from gdcurve.datasets.user.files import default_name
from gdcurve.datasets.user.inputs import open_sheet
from gdcurve.datasets.user.sheet import Schema, Sheet
from gdcurve.datasets.user.storage import Storage
from gdcurve.datasets.user.target import read_target
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.settings.fields import as_tuple
from gdcurve.settings.run import TableOptions

Data: TypeAlias = Path | str | pd.DataFrame | Sheet
SplitColumns: TypeAlias = tuple[str, ...] | None  # as `Clues` holds them

_INDEX, _TEST_SET = "the index", "test set"
_FEATURE_ROLES = (AS_FOUND, CATEGORICAL, TEXT)


def load_table(
    data: Data,
    options: TableOptions,
    *,
    name: str | None = None,
    test: Data | None = None,
    unwanted: dict[str, str] | None = None,
    keep_raw: bool = False,
) -> Table:
    """Read a labelled table, with its encoder, its findings and the clues for its split.

    A fixed test set, `test` or `options.test`, is encoded and becomes the last rows.
    `unwanted` gives the reason for each column that is left out unless an option names it.
    `keep_raw` also keeps the columns as they were given, for --features none.
    """
    sheet = open_sheet(data, options, "table")
    groups, time = _split_columns(sheet, options)
    options, roles = _resolved(sheet, options, {"groups": groups, "time": time})
    roles = (unwanted or {}) | dict.fromkeys(sheet.index, _INDEX) | roles
    sheet = replace(sheet, frame=sheet.frame.set_axis(sheet.names.shown, axis=1))
    schema = Schema.of(sheet, options)
    target, labels, target_remarks = read_target(sheet, options)
    sheet = sheet.labelled_rows(labels, target.name)

    features = FeatureColumns(sheet, roles, options)
    raw_columns = None
    if keep_raw:
        raw_columns = tuple(c for c in sheet.frame if roles.get(c, AS_FOUND) in _FEATURE_ROLES)
    if not (features.encoders or raw_columns or sheet.sparse_width):
        raise GdcurveError(
            f"No column is left to learn from: {report.by_reason(features.left_out) or 'none'}. "
            "To keep one, name it in --columns, --categorical or --text."
        )
    identifier = _identifier(features.left_out)
    encoder = Encoder(schema, target, features.encoders, identifier, raw_columns)
    table = encoder.assemble(features.values, sheet)
    table = replace(table, name=name or default_name(data), labels=labels[labels >= 0])
    leaks = suspects.giveaways(table, features.encoders, features.values)
    encoder = replace(encoder, storage=Storage.learn(table))
    table = encoder.stored(table)

    given, remarks = sheet.frame, list(sheet.remarks)
    if (test := options.test if test is None else test) is not None:
        later = encoder.open(open_sheet(test, schema.options, _TEST_SET, schema), _TEST_SET)
        later.require([target.name], _TEST_SET)
        test_labels = target.test_labels(later.frame[target.name], schema.other_decimal(later))
        later = later.labelled_rows(test_labels, target.name)
        rows = encoder.encode_sheet(later, _TEST_SET)
        table = table.with_test_set(replace(rows, labels=test_labels[test_labels >= 0]))
        given, labels = pd.concat([given, later.frame]), np.r_[labels, test_labels]
        remarks += [f"Test set: {line}" for line in later.remarks]

    # An array's columns are all measurements, and so are the numbers in a vector.
    searched = set() if sheet.all_features else set(given) - set(encoder.columns_of(VectorColumn))
    searched.update(groups or (), time or ())
    given = given[[key for key in given if key in searched]].reset_index(drop=True)
    wanted = frozenset(key for key, role in roles.items() if role in _FEATURE_ROLES)
    table = replace(table, clues=Clues(given, groups, time, wanted))
    return report.described(table, labels, features, leaks, [*remarks, *target_remarks])


def _identifier(left_out: dict[str, str]) -> str | None:
    """The column that best names the rows, among those that are no features."""
    unique = [name for name, reason in left_out.items() if reason in (IDENTIFIER, _INDEX, COUNTER)]
    named = filter(names_identifier, [*unique, *left_out])
    return next(chain(named, unique), None)


def _split_columns(sheet: Sheet, options: TableOptions) -> tuple[SplitColumns, SplitColumns]:
    """The exact names of the columns that --groups and --time give."""
    names = sheet.names

    def exact(asked: str | None, option: str) -> SplitColumns:
        if asked is None:
            return None
        if asked == "none":
            return ()
        is_a_name = names.position(asked) is not None  # a name may hold a comma
        if option == "time" and asked == FILE_ORDER and not is_a_name:
            return (FILE_ORDER,)
        parts = [asked] if is_a_name or option == "time" else as_tuple(asked)
        return tuple(dict.fromkeys(names.column(part, option) for part in parts))

    return exact(options.groups or sheet.groups, "groups"), exact(options.time, "time")


def _resolved(
    sheet: Sheet, options: TableOptions, split: dict[str, SplitColumns]
) -> tuple[TableOptions, dict[str, str]]:
    """The options with the target under its exact name, and the role that they give each column.

    A role is the column's kind, AS_FOUND, or the reason to leave the column out.
    """
    names = sheet.names
    if (asked := sheet.target or options.target) is None:
        last = names.shown[-1]
        raise UsageError(f"Name the column to predict with --target. The last column is {last!r}.")
    target = names.column(asked, "target")
    if names.given.count(target) > 1:
        raise UsageError(f"Several columns are called {target!r}. Rename all but the target.")
    roles = dict.fromkeys(names.shown if options.columns else (), "not in --columns")
    role_of = {"columns": AS_FOUND, "categorical": CATEGORICAL, "text": TEXT, "drop": "--drop"}
    for option, role in role_of.items():
        for asked in getattr(options, option) or ():
            name = names.column(asked, option)
            # --categorical does not bring back a column that --columns left out.
            if role != CATEGORICAL or roles.get(name, AS_FOUND) == AS_FOUND:
                roles[name] = role
    for option, columns in split.items():
        roles |= dict.fromkeys(columns or (), f"--{option}")
    if (option := roles.get(target, AS_FOUND).replace(TEXT, "--text")).startswith("--"):
        raise UsageError(f"{option} names the target, {target!r}. Name another column.")
    return options.model_copy(update={"target": target}), roles
