"""Cuts a panel's rows, columns and two classes out of its source table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gdcurve.datasets.builtin.catalogue import PANELS, Panel
from gdcurve.datasets.downloads.fetch import source_file
from gdcurve.datasets.table import Table
from gdcurve.datasets.user.cells import Categories, cell_text
from gdcurve.datasets.user.encoder import Encoder
from gdcurve.datasets.user.features import ColumnEncoder, NumberColumn
from gdcurve.datasets.user.numbers import NumberFormat
from gdcurve.datasets.user.sheet import Schema, Sheet
from gdcurve.datasets.user.target import Target
from gdcurve.errors import unknown
from gdcurve.settings.run import TableOptions


def load_panel(name: str, *, offline: bool = False, complete_rows: bool = False) -> Table:
    """A panel of Figure 1, unscaled and without its constant columns.

    `complete_rows` drops the rows that lack a value in any of the panel's own columns.
    """
    if name.casefold() not in PANELS:
        raise unknown("panel", name, PANELS)
    panel = PANELS[name.casefold()]
    features = _read_columns(panel, offline)
    if first_values := panel.source.first_values:
        names = features.columns.drop(panel.source.target)
        for name, first in zip(names, first_values, strict=True):
            features[name] = _starting_with(first, features[name])
    if panel.complete_rows or complete_rows:
        features = features.dropna()
    labels = _classes(panel, features.pop(panel.source.target)).dropna()
    features = features.loc[labels.index]
    features = features.loc[:, features.nunique(dropna=False) > 1]

    nothing = features[[]]
    numeric, categorical = (
        (features, nothing) if panel.kind == "continuous" else (nothing, features)
    )
    table = Table.from_frames(panel.name, numeric, categorical, labels, positive=panel.positive)
    return replace(table, encoder=_encoder(table, features, panel.source.target))


def _encoder(table: Table, features: pd.DataFrame, target: str) -> Encoder:
    """What gives later rows, with the source table's names and values, the panel's features."""
    columns: dict[str, ColumnEncoder] = dict.fromkeys(
        table.numeric_names, NumberColumn(NumberFormat(), exponent=0)
    )
    for name, codes in zip(table.categorical_names, table.codes.T, strict=True):
        levels = features[name].iloc[np.unique(codes, return_index=True)[1]]
        keys = tuple("" if pd.isna(level) else cell_text(level) for level in levels)
        columns[name] = Categories(keys, declared=True)
    schema = Schema.of(Sheet(features), TableOptions(target=target))
    classes = table.classes
    return Encoder(schema, Target(target, classes, classes, table.positive, np.arange(2)), columns)


def _read_columns(panel: Panel, offline: bool) -> pd.DataFrame:
    target = panel.source.target
    return pd.read_csv(
        source_file(panel.source, offline=offline),
        usecols=[*panel.features, target] if panel.features else None,
        dtype="category" if panel.kind == "discrete" else {target: "category"},
        na_values="?",
        keep_default_na=False,
    )


def _starting_with(first: str, column: pd.Series) -> pd.Series:
    """Makes `first` level 0, which is the one that `drop_first` drops."""
    column = column.cat.rename_categories(str)
    others = column.cat.categories.drop(first)
    return column.cat.reorder_categories([first, *others], ordered=True)


def _classes(panel: Panel, target: pd.Series) -> pd.Series:
    """Each row's class, missing for a row that is in neither."""
    if panel.median_split:
        numbers = target.astype(float)
        target = (numbers > numbers.median()).map({True: "above", False: "not above"})
    class_of = {value: name for name, values in panel.classes.items() for value in values}
    return target.map(lambda value: class_of.get(str(value)))
