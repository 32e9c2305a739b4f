"""Cuts a panel's rows, columns and two classes out of its source table."""

import numpy as np
import pandas as pd

from gdcurve.datasets.builtin.catalogue import PANELS, Panel
from gdcurve.datasets.downloads.fetch import source_file
from gdcurve.reading.cells import cell_text
from gdcurve.reading.columns.base import Column
from gdcurve.reading.columns.categories import Category
from gdcurve.reading.columns.numbers import Number
from gdcurve.reading.dataset import Contents, Dataset
from gdcurve.reading.formats.sheet import FileLayout, Sheet
from gdcurve.reading.inputs import Form
from gdcurve.reading.roles import ColumnRoles
from gdcurve.reading.schema import Schema, TypedRows
from gdcurve.reading.target import NEW_CLASS, Target


def load_panel(name: str, *, offline: bool = False, complete_rows: bool = False) -> Dataset:
    """A panel of Figure 1, unscaled and without its constant columns.

    `complete_rows` drops the rows that lack a value in any of the panel's own columns.
    """
    panel = PANELS[name]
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
    return _dataset(panel, features, labels)


def _dataset(panel: Panel, features: pd.DataFrame, labels: pd.Series) -> Dataset:
    """The panel says what kind its columns are, so nothing is guessed."""
    columns: dict[str, Column] = {
        name: Number(marks=".") if panel.kind == "continuous" else _category(cells)
        for name, cells in features.items()
    }
    name, category = panel.source.target, _category(labels.astype(object))
    classes = category.levels
    target = Target(
        name, classes, classes, classes.index(panel.positive), np.r_[0, 1, NEW_CLASS], category
    )
    schema = Schema(Form.of(Sheet(features), FileLayout(), name), target, columns)
    values = {name: column.read(features[name]) for name, column in columns.items()}
    training = TypedRows(values, category.codes(labels))
    return Dataset.of(Contents(panel.name, ColumnRoles(name), columns, training), schema)


def _category(cells: pd.Series) -> Category:
    ordered = getattr(cells.dtype, "ordered", False)  # then its own order stands
    _, levels = pd.factorize(cells, sort=ordered, use_na_sentinel=False)
    return Category(tuple("" if pd.isna(cell) else cell_text(cell) for cell in levels), "declared")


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
