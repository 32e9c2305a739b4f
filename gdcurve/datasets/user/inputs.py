"""Open any input as a Sheet, and match a later input's columns to the training table's."""

from dataclasses import replace
from os import PathLike, fspath
from typing import Any

import pandas as pd
from scipy.sparse import csr_array

from gdcurve.datasets.user import limits
from gdcurve.datasets.user.files import read_file
from gdcurve.datasets.user.frames import as_pandas, of_frame
from gdcurve.datasets.user.header import NewRowOptions
from gdcurve.datasets.user.matrices import unlabelled
from gdcurve.datasets.user.sheet import Schema, Sheet
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.settings.run import TableOptions


def open_sheet(
    data: Any, options: TableOptions, role: str, training: Schema | None = None
) -> Sheet:
    """`role` is what an error calls the data. Only rows to predict for are not trimmed."""
    data = as_pandas(data)
    if isinstance(data, str | PathLike):
        sheet = read_file(fspath(data), options, training)
    elif isinstance(data, pd.DataFrame):
        sheet = of_frame(data)
    elif isinstance(data, Sheet):
        sheet = data
    else:
        names = training.given_names if training and not training.all_features else ()
        sheet = unlabelled(data, names)
    if not isinstance(options, NewRowOptions):
        sheet = sheet.trimmed()
    if not len(sheet.frame):
        raise GdcurveError(f"The {role} is empty: it has no rows of data.")
    limits.check_shape(*sheet.frame.shape)
    return sheet


def matched(sheet: Sheet, training: Schema, role: str) -> Sheet:
    """The sheet with only the columns that the training table has, under that table's names."""
    target = str(training.options.target)
    features = [name for name in training.names if name != target]
    if training.all_features and sheet.all_features:
        sheet = _matched_array(sheet, training, features, role)
    elif not (training.options.header or sheet.target) and sheet.frame.shape[1] == len(features):
        # Without the target, the columns after it have other numbers.
        sheet = replace(sheet, frame=sheet.frame.set_axis(features, axis=1))
    _check_width(training.sparse_width, sheet.sparse_width, "sparse features", role)
    wanted = {name: name for name in features} | {target: sheet.target or target}
    places = {name: sheet.names.position(own_name) for name, own_name in wanted.items()}
    places = {name: place for name, place in places.items() if place is not None}
    frame = sheet.frame.iloc[:, list(places.values())].set_axis(list(places), axis=1)
    return replace(sheet, frame=frame.reset_index(drop=True))


def _matched_array(sheet: Sheet, training: Schema, features: list[str], role: str) -> Sheet:
    """An array's columns match by position, and become dense or sparse as the training rows are."""
    if training.sparse_width and sheet.sparse is not None:
        return sheet
    has_target_column = sheet.target is None and sheet.frame.shape[1] == len(training.names)
    if has_target_column and sheet.names.shown == list(training.names):
        return sheet
    others = sheet.frame[[name for name in (sheet.target, *sheet.index) if name]]
    array = sheet.frame.drop(columns=others.columns)
    width = training.sparse_width or len(features)
    _check_width(width, sheet.sparse_width or array.shape[1], "features", role)
    if training.sparse_width:
        return replace(sheet, frame=others, sparse=csr_array(array.to_numpy(float)))
    if sheet.sparse is not None:
        limits.check_shape(*sheet.sparse.shape)
        array = pd.DataFrame(sheet.sparse.toarray(), copy=False)
    frame = pd.concat([array.set_axis(features, axis=1), others], axis=1)
    return replace(sheet, frame=frame, sparse=None)


def _check_width(expected: int, found: int, what: str, role: str) -> None:
    if expected != found:
        raise UsageError(f"The data has {expected:,} {what}, the {role} {found:,}.")
