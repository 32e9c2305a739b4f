"""What reading the training table learnt, kept so that later rows get the same features."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gdcurve.datasets.table import Table, stacked_columns
from gdcurve.datasets.user.cells import Categories
from gdcurve.datasets.user.features import ColumnEncoder, NumberColumn, VectorColumn
from gdcurve.datasets.user.header import NewRowOptions
from gdcurve.datasets.user.inputs import matched, open_sheet
from gdcurve.datasets.user.matrices import side_by_side
from gdcurve.datasets.user.sheet import Schema, Sheet
from gdcurve.datasets.user.storage import Storage
from gdcurve.datasets.user.target import NO_LABEL, Target
from gdcurve.datasets.user.text import Vocabulary
from gdcurve.datasets.user.vectors import element_names
from gdcurve.errors import GdcurveError


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns any later input into rows with the training table's features. It holds no rows."""

    schema: Schema
    target: Target
    columns: Mapping[str, ColumnEncoder]  # the columns that are features, in the file's order
    identifier: str | None = None  # the column that names the rows, which is no feature
    raw_columns: tuple[str, ...] | None = None  # for --features none: those also kept as given
    storage: Storage | None = None  # None until the numbers are sorted into measurements and counts

    def open(self, data: Any, role: str = "new data") -> Sheet:
        """Every row of a later input, with its columns under the training table's names.

        `data` is a path, a frame, an array, a sparse matrix, a list of texts or a `Sheet`.
        `role` is what an error calls it.
        """
        schema = self.schema
        options = NewRowOptions.model_construct(
            **dict(schema.options), descriptions=schema.descriptions
        )
        if self.identifier and self.identifier not in (self.raw_columns or ()):  # 007 is not 7
            schema = replace(schema, text_names=(*schema.text_names, self.identifier))
        return matched(open_sheet(data, options, role, schema), schema, role)

    def encode(self, data: Any, role: str = "new data") -> Table:
        """A table with one row for each row of `data`, which is anything that `open` takes.

        Only the features are read, so every label is NO_LABEL. A new word is dropped, and a new
        level becomes the one that `Table.reserves_level` sets aside: fit on such a table.
        """
        return self.encode_sheet(self.open(data, role), role)

    def encode_sheet(self, sheet: Sheet, role: str = "new data") -> Table:
        """As `encode`, for a sheet that `open` gave."""
        sheet.require(self.columns, role)
        decimal = self.schema.other_decimal(sheet)
        try:
            values = {
                name: column.encode(sheet.frame[name], decimal)
                for name, column in self.columns.items()
            }
        except GdcurveError as error:
            raise GdcurveError(f"In the {role}: {error}") from None
        return replace(self.stored(self.assemble(values, sheet)), reserves_level=True)

    def assemble(self, values: Mapping[str, Any], sheet: Sheet) -> Table:
        """An unlabelled table of each column's encoded `values` and the sheet's sparse matrix.

        All the dense numbers are still in `numeric`: `stored` sorts out the counts.
        """
        rows, numbers = len(sheet.frame), self.dense_sources()
        dense: list[np.ndarray] = []
        for name in dict.fromkeys(numbers.values()):
            dense.extend(values[name].reshape(rows, -1).T)  # a vector gives several columns
        codes = np.empty((rows, len(self.levels)), np.int32)
        for index, name in enumerate(self.levels):
            codes[:, index] = values[name]
        vocabularies = self.columns_of(Vocabulary)
        blocks = [values[name] for name in vocabularies]
        if sheet.sparse is not None:
            blocks.append(sheet.sparse)
        raw = raw_sparse = None
        if self.raw_columns is not None and sheet.sparse is None:
            raw = sheet.frame.reindex(columns=list(self.raw_columns)).reset_index(drop=True)
            raw = raw.fillna(dict.fromkeys(vocabularies, ""))
        elif self.raw_columns is not None and not self.columns:
            raw_sparse = side_by_side(blocks)
        return Table(
            name="table",
            numeric=stacked_columns(dense, rows),
            codes=codes,
            labels=np.full(rows, NO_LABEL, np.int32),
            numeric_names=tuple(numbers),
            categorical_names=tuple(self.levels),
            classes=self.target.classes,
            positive=self.target.positive,
            sparse=side_by_side(blocks) if blocks else None,
            text_names=tuple(vocabularies),
            word_counts=tuple(len(vocabulary.words) for vocabulary in vocabularies.values()),
            raw=raw,
            raw_sparse=raw_sparse,
            encoder=self,
        )

    def stored(self, table: Table) -> Table:
        """An assembled table, with its measurements in `numeric` and its counts in `sparse`."""
        if self.storage is None:
            return table
        words, given = table.words_and_other_sparse()
        numeric, counts = self.storage.apply(table.numeric, given)
        return replace(
            table,
            numeric=numeric,
            numeric_names=tuple(self.number_names(self.storage.numeric)),
            sparse=side_by_side([words, counts]) if words.shape[1] or counts.shape[1] else None,
            encoder=self,
        )

    def without(self, names: Collection[str]) -> Self:
        """The encoder of `Table.without(names)`. Later rows need not have these columns."""
        storage, raw_columns = self.storage, self.raw_columns
        if storage is not None:
            used = storage.used
            removed = used[np.array([name in names for name in self._sources(used)], bool)]
            unread = np.flatnonzero([name in names for name in self.dense_sources().values()])
            storage = storage.without(removed, unread)
        if raw_columns is not None:
            raw_columns = tuple(name for name in raw_columns if name not in names)
        columns = {name: column for name, column in self.columns.items() if name not in names}
        return replace(self, columns=columns, storage=storage, raw_columns=raw_columns)

    def columns_of(self, kind: type[ColumnEncoder]) -> dict[str, Any]:
        """The columns of one kind, by name."""
        return {name: column for name, column in self.columns.items() if isinstance(column, kind)}

    @property
    def levels(self) -> dict[str, int]:
        """How many levels each categorical column has in the training rows."""
        return {name: len(column.keys) for name, column in self.columns_of(Categories).items()}

    def number_sources(self) -> tuple[list[str], list[str]]:
        """The original column of each of a table's numeric features, and of each of its counts."""
        if self.storage is None:
            return list(self.dense_sources().values()), []
        counts = np.r_[self.storage.positive, self.storage.negative]
        return self._sources(self.storage.numeric), self._sources(counts)

    def number_names(self, places: np.ndarray) -> list[str]:
        """The names of the numbers at these places, which are counted as in `Storage`."""
        dense = list(self.dense_sources())
        sparse = self.schema.sparse_names or range(self.schema.sparse_width)
        return [dense[j] if j < len(dense) else str(sparse[j - len(dense)]) for j in places]

    def feature_names(self) -> tuple[list[str], list[str], list[str]]:
        """The names of a table's numeric columns, of its sparse block, and of its levels."""
        numbers, sparse, levels = list(self.dense_sources()), [], []
        for name, vocabulary in self.columns_of(Vocabulary).items():
            sparse += [f"{name}: {word}" for word in vocabulary.words]
        if self.storage is not None:
            numbers = self.number_names(self.storage.numeric)
            sparse += self.number_names(self.storage.positive)
            sparse += [f"-{name}" for name in self.number_names(self.storage.negative)]
        for name, column in self.columns_of(Categories).items():
            levels += [f"{name}={key or '(missing)'}" for key in (*column.keys, "(unseen)")]
        return numbers, sparse, levels

    def _sources(self, places: np.ndarray) -> list[str]:
        column_of = self.dense_sources()
        return [column_of.get(name, name) for name in self.number_names(places)]

    def dense_sources(self) -> dict[str, str]:
        """The name of each dense number, in order, with the column that it comes from."""
        sources = {}
        for name, column in self.columns.items():
            if isinstance(column, VectorColumn):
                sources.update(dict.fromkeys(element_names(name, column.length), name))
            elif isinstance(column, NumberColumn):
                sources[name] = name
        return sources
