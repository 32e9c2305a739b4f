"""Assemble a Table from a user's file, DataFrame or matrix."""

from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import vstack

from gdcurve.datasets.clues import FILE_ORDER, Clues
from gdcurve.datasets.table import Table
from gdcurve.datasets.user import limits, report, suspects
from gdcurve.datasets.user.columns import CATEGORICAL, TEXT
from gdcurve.datasets.user.features import FeatureColumns
from gdcurve.datasets.user.files import default_name, of_frame, read_file
from gdcurve.datasets.user.matrices import side_by_side
from gdcurve.datasets.user.sheet import Sheet
from gdcurve.datasets.user.storage import with_storage
from gdcurve.datasets.user.target import read_target
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.settings.run import TableOptions, listed

Data: TypeAlias = Path | str | pd.DataFrame | Sheet
Chosen: TypeAlias = tuple[str, ...] | None


def load_table(
    data: Data,
    options: TableOptions,
    *,
    name: str | None = None,
    test: Data | None = None,
    unwanted: dict[str, str] | None = None,
) -> Table:
    """Read a labelled table. A fixed test set, `test` or `options.test`, becomes its last rows.
    `unwanted` gives the reason for each column that is left out unless an option names it."""
    sheet = _open(data, options, "table")
    groups, time = _split_columns(sheet, options)
    options, told = _resolved(sheet, options, {"groups": groups, "time": time})
    sheets = [replace(sheet, frame=sheet.frame.set_axis(sheet.names.shown, axis=1))]
    if (test := options.test if test is None else test) is not None:
        sheets.append(_matched(test, sheets[0], options))
    target = read_target(sheets, options)
    labelled = np.split(target.labels >= 0, [len(sheet.frame)])
    for index, (part, keep) in enumerate(zip(sheets, labelled, strict=False)):
        frame = part.frame.drop(columns=options.target)
        sheets[index] = replace(part, frame=frame if keep.all() else frame[keep])

    told = (unwanted or {}) | dict.fromkeys(sheet.index, "the index") | told
    features = FeatureColumns(sheets, told, options)
    blocks = list(features.words.values())
    if sheet.sparse is not None:
        blocks.append(vstack([s.sparse[s.frame.index] for s in sheets if s.sparse is not None]))
    given, raw = pd.concat([part.frame for part in sheets], ignore_index=True), None
    wants_raw = getattr(options, "features", None) == "none"
    if wants_raw and sheet.sparse is None:
        ruled_out = [
            key for key in features.left_out if told.get(key) not in (None, "", CATEGORICAL)
        ]
        raw = given.drop(columns=ruled_out).fillna(dict.fromkeys(features.words, ""))
    if not (features.numeric or features.levels or blocks) and (raw is None or raw.empty):
        raise GdcurveError(
            f"No column is left to learn from: {report.by_reason(features.left_out) or 'none'}. "
            "To keep one, name it in --columns, --categorical or --text."
        )
    table = Table.from_frames(
        name or default_name(data),
        features.numeric,
        {key: levels.codes for key, levels in features.levels.items()},
        pd.Categorical.from_codes(target.labels[target.labels >= 0], target.classes),
        positive=target.positive,
        test_rows=len(given) - len(sheets[0].frame),
        sparse=side_by_side(blocks) if blocks else None,
        text_names=tuple(features.words),
        word_counts=tuple(words.shape[1] for words in features.words.values()),
        raw=raw,
    )
    leaks = suspects.giveaways(table, features.levels, features.words)
    table = with_storage(table, sum(table.word_counts), sheet.sparse_names, keep_raw=wants_raw)
    # An array's columns are all measurements, and so are the numbers in a vector.
    named = {*(groups or ()), *(time or ())}
    others = set() if sheet.all_features else set(given) - set(features.vectors)
    wanted = frozenset(key for key in told if told[key] in ("", CATEGORICAL, TEXT))
    clues = Clues(given[[key for key in given if key in named | others]], groups, time, wanted)
    table = replace(table, clues=clues)
    remarks = [*sheet.remarks, *(f"Test set: {line}" for s in sheets[1:] for line in s.remarks)]
    remarks += target.remarks
    remarks += [finding.text for finding in table.findings if finding.topic == "table"]
    return report.described(table, str(options.target), target, features, leaks, remarks)


def _open(data: Data, options: TableOptions, role: str, training: Sheet | None = None) -> Sheet:
    if isinstance(data, pd.DataFrame):
        data = of_frame(data)
    elif not isinstance(data, Sheet):
        data = read_file(data, options, training)
    if data.frame.empty:
        raise GdcurveError(f"The {role} is empty: it has no rows of data.")
    limits.check_shape(*data.frame.shape)
    return data


def _split_columns(sheet: Sheet, options: TableOptions) -> tuple[Chosen, Chosen]:
    """The exact names that --groups and --time give, as `Clues` holds them."""
    names, groups, time = sheet.names, options.groups or sheet.groups, options.time

    def exact(asked: str | None, option: str) -> Chosen:
        if asked in (None, "none"):
            return None if asked is None else ()
        is_a_name = names.position(str(asked)) is not None  # which may hold a comma
        if option == "time" and asked == FILE_ORDER and not is_a_name:
            return (FILE_ORDER,)
        parts = [asked] if is_a_name or option == "time" else listed(asked)
        return tuple(dict.fromkeys(names.shown[names.find(p, f"--{option} column")] for p in parts))

    return exact(groups, "groups"), exact(time, "time")


def _resolved(
    sheet: Sheet, options: TableOptions, split: dict[str, Chosen]
) -> tuple[TableOptions, dict[str, str]]:
    """The options with the target under its exact name, and what they say of each column."""
    names = sheet.names

    def exact(name: str, option: str) -> str:
        return names.shown[names.find(name, f"--{option} column")]

    if (asked := sheet.target or options.target) is None:
        last = names.shown[-1]
        raise UsageError(f"Name the column to predict with --target. The last column is {last!r}.")
    target = exact(asked, "target")
    if names.given.count(target) > 1:
        raise UsageError(f"Several columns are called {target!r}. Rename all but the target.")
    told = dict.fromkeys(names.shown if options.columns else (), "not in --columns")
    kinds = {"columns": "", "categorical": CATEGORICAL, "text": TEXT, "drop": "--drop"}
    for option, kind in kinds.items():
        named = [exact(name, option) for name in getattr(options, option) or ()]
        told |= {n: kind for n in named if kind != CATEGORICAL or told.get(n, "") == ""}
    for option, columns in split.items():
        told |= dict.fromkeys(columns or (), f"--{option}")
    if (option := told.get(target, "").replace(TEXT, "--text")).startswith("--"):
        raise UsageError(f"{option} names the target, {target!r}. Name another column.")
    return options.model_copy(update={"target": target}), told


def _matched(data: Data, training: Sheet, options: TableOptions) -> Sheet:
    """The test set, under the training set's names and as wide."""
    test = _open(data, options, "test set", training)
    asked = {key: test.target or key if key == options.target else key for key in training.frame}
    places = {key: at for key in asked if (at := test.names.position(asked[key])) is not None}
    widths = [0 if sheet.sparse is None else sheet.sparse.shape[1] for sheet in (training, test)]
    if widths[0] != widths[1]:
        if test.sparse is None or training.sparse is None or isinstance(data, Sheet):
            raise UsageError(
                "The data has {:,} sparse features, the test set {:,}.".format(*widths)
            )
        test.sparse.resize(len(test.frame), widths[0])  # libsvm ends at the last feature in use
    frame = test.frame.iloc[:, list(places.values())].set_axis(list(places), axis=1)
    return replace(test, frame=frame)
