"""A table that has been read: its schema, its typed values, and the arrays that they give."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import diags_array

from gdcurve.errors import GdcurveError
from gdcurve.findings import Finding
from gdcurve.reading import limits
from gdcurve.reading.columns.base import Column
from gdcurve.reading.columns.identifiers import keys_of
from gdcurve.reading.names import by_reason
from gdcurve.reading.roles import ColumnRoles
from gdcurve.reading.schema import Schema, TypedRows
from gdcurve.reading.storage import Storage
from gdcurve.table import Table


class Contents(NamedTuple):
    """All that was read, whichever columns are used."""

    name: str
    roles: ColumnRoles
    columns: Mapping[str, Column]  # every column but the target
    training: TypedRows
    test: TypedRows | None = None  # a fixed test set
    rows_without_label: int = 0
    rows_of_other_classes: int = 0
    remarks: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class Dataset:
    source: Contents
    schema: Schema
    table: Table  # the training rows, and then those of any fixed test set

    @classmethod
    def of(cls, source: Contents, schema: Schema) -> Self:
        """The source's rows with the schema's features, whose storage is learnt here."""
        _check_features(schema, source.training)
        table = schema.table(source.training, reserves_level=False)
        schema = replace(schema, storage=Storage.learn(table))
        table = replace(schema.stored(table), name=source.name)
        if source.test is not None:
            table = table.with_test_set(schema.table(source.test))
        return cls(source, schema, table)

    def without(self, names: Collection[str], reason: str) -> Self:
        """The dataset as it would be if these columns had been left out from the start."""
        if set(names).isdisjoint(self.schema.column_names):
            return self
        source, layout = self.source, self.schema.form.layout
        if source.training.sparse is not None:  # a column of zeros gives no feature
            named = map(str, layout.sparse_names or range(layout.sparse_width))
            kept = diags_array([float(name not in names) for name in named])
            training = source.training._replace(sparse=source.training.sparse @ kept)
            source = source._replace(training=training)
        return self.of(source, self.schema.without(dict.fromkeys(names, reason)))

    def training_table(self) -> Table:
        """The rows before any fixed test set, ready for one fit that will meet later rows."""
        levels = tuple(len(feature.levels) + 1 for feature in self.schema.categorical)
        return replace(self.table.of_rows(slice(self.table.training_rows)), levels=levels)

    def keys(self, name: str) -> pd.Series:
        """Any column's typed value in each row of the table, which is null for a gap."""
        training, test = self.source.training, self.source.test
        keys = pd.Series(training.values[name].keys, name=name, copy=False)
        if test is None:
            return keys
        later = test.values[name].keys if name in test.values else np.full(len(test.labels), np.nan)
        both = pd.concat([keys, pd.Series(later, name=name)], ignore_index=True)
        # One file may hold numbers where the other holds their text.
        return pd.Series(keys_of(both), name=name) if both.dtype == object else both


def _check_features(schema: Schema, rows: TypedRows) -> None:
    if not (schema.columns or schema.raw_columns or rows.sparse is not None):
        raise GdcurveError(
            f"No column is left to learn from: {by_reason(schema.left_out) or 'none'}. "
            "To keep one, name it in --columns, --categorical or --text."
        )
    remedy = "Choose fewer columns with --columns or --drop."
    if schema.categorical:
        largest = max(schema.categorical, key=lambda feature: len(feature.levels))
        remedy = f"Most are levels of {largest.name!r}. {remedy}"
    levels = sum(len(feature.levels) for feature in schema.categorical)
    limits.check("dense features", len(schema.dense) + levels, remedy)
