"""What the training table's columns are, so that any later rows get the same features."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.reading import limits
from gdcurve.reading.cells import fold_label
from gdcurve.reading.columns.base import Column, Values
from gdcurve.reading.columns.categories import Category
from gdcurve.reading.columns.dates import DAY, Date
from gdcurve.reading.columns.durations import Duration
from gdcurve.reading.columns.numbers import Number
from gdcurve.reading.columns.text import Text
from gdcurve.reading.formats.sheet import Sheet
from gdcurve.reading.inputs import Form, ValueLabels
from gdcurve.reading.storage import Storage
from gdcurve.reading.target import NO_LABEL, Target
from gdcurve.table import Table

Kind = TypeVar("Kind", bound=Column)


class TypedRows(NamedTuple):
    """Some rows, with each column's cells turned into values."""

    values: Mapping[str, Values]
    labels: Ints
    sparse: csr_array | None = None  # more numbers, which were given as a sparse matrix
    raw: pd.DataFrame | None = None  # the cells as they were given, for --features none


class Feature(NamedTuple):
    name: str
    column: str  # the one that it comes from
    levels: tuple[str, ...] = ()  # if it is categorical


@dataclass(frozen=True, eq=False)
class Schema:
    """It reads later rows, and makes no new guess about them. It holds no rows."""

    form: Form
    target: Target
    columns: Mapping[str, Column]  # those that give features, in the file's order
    left_out: Mapping[str, str] = field(default_factory=dict)  # the reason for each other one
    identifier: str | None = None  # the column that names the rows
    raw_columns: tuple[str, ...] | None = None  # for --features none: those also kept as given
    storage: Storage | None = None  # None until the numbers are sorted into dense and sparse ones

    def open(self, data: Any, role: str = "new data", *, trim: bool = False) -> Sheet:
        """Every row of a later input, with its columns under the training table's names.

        `data` is a path, a frame, an array, a sparse matrix, a list of texts or a `Sheet`.
        `role` is what an error calls it. With `trim`, empty rows and totals are skipped.
        """
        layout = self.form.layout
        if self.raw_columns is None:  # else the cells must come in the training file's types
            whole = [name for name, number in self.columns_of(Number).items() if not number.marks]
            texts = (*layout.texts, *filter(None, [self.identifier]))  # 007 is not 7
            layout = replace(layout, texts=texts, whole=tuple(whole))
        sheet = replace(self.form, layout=layout).open(data, role, trim=trim)
        frame = sheet.frame.copy(deep=False)
        for name, column in (*self.columns.items(), (self.target.name, self.target.column)):
            labels = self._value_labels(name, column, sheet.value_labels.get(name, {}))
            if labels and name in frame:
                codes = pd.to_numeric(frame[name], errors="coerce")
                frame[name] = codes.map(labels).astype(object).fillna(frame[name])
        return replace(sheet, frame=frame)

    def read(self, sheet: Sheet, role: str = "new data") -> TypedRows:
        """The values of a sheet that `open` gave. Every label is NO_LABEL."""
        sheet.require(self.columns, role)
        try:
            values = {name: column.read(sheet.frame[name]) for name, column in self.columns.items()}
        except GdcurveError as error:
            raise GdcurveError(f"In the {role}: {error}") from None
        labels = np.full(len(sheet.frame), NO_LABEL, np.int32)
        return TypedRows(values, labels, sheet.sparse, self.raw_of(sheet))

    def raw_of(self, sheet: Sheet) -> pd.DataFrame | None:
        if self.raw_columns is None or sheet.sparse is not None:
            return None
        raw = sheet.frame.reindex(columns=list(self.raw_columns)).reset_index(drop=True)
        return raw.fillna(dict.fromkeys(self.columns_of(Text), ""))

    def table(self, rows: TypedRows, *, reserves_level: bool = True) -> Table:
        """The rows as arrays. If it `reserves_level`, each category has one for unseen values."""
        count, texts = len(rows.labels), self.texts
        codes = np.empty((count, len(self.categorical)), np.int32)
        for index, own in enumerate(c for name in self.columns for c in rows.values[name].codes):
            codes[:, index] = own
        blocks = [rows.values[name].words for name in (*texts, *self.tick_boxes)]
        blocks += [] if rows.sparse is None else [rows.sparse]
        is_raw_matrix = self.raw_columns is not None and rows.raw is None and not self.columns
        table = Table(
            name="table",
            classes=self.target.classes,
            positive=self.target.positive,
            labels=rows.labels,
            numeric=_stacked(list(self.numbers_of(rows)), count),
            numeric_names=tuple(feature.name for feature in self.dense),
            codes=codes,
            categorical_names=tuple(feature.name for feature in self.categorical),
            levels=tuple(len(feature.levels) + reserves_level for feature in self.categorical),
            sparse=_side_by_side(blocks),
            text_names=tuple(texts),
            word_counts=tuple(len(text.words) for text in texts.values()),
            raw=None if rows.raw is None else rows.raw[list(self.raw_columns or ())],
            raw_sparse=_side_by_side(blocks) if is_raw_matrix else None,
        )
        return self.stored(table)

    def stored(self, table: Table) -> Table:
        """The table with each number where its storage puts it: in `numeric` or in `sparse`."""
        if self.storage is None:
            return table
        words, given = table.words_and_other_sparse()
        numeric, others = self.storage.apply(table.numeric, given)
        sparse = _side_by_side([block for block in (words, others) if block.shape[1]])
        names = tuple(feature.name for feature in self.numeric)
        kind = self.storage.kind
        return replace(table, numeric=numeric, numeric_names=names, sparse=sparse, sparse_kind=kind)

    def numbers_of(self, rows: TypedRows) -> Iterator[Floats]:
        """An array for each of the `dense` features."""
        for name in self.columns:
            yield from rows.values[name].numbers
        for earlier, later in self._spans:
            seconds = rows.values[later].keys - rows.values[earlier].keys
            if isinstance(self.columns[later], Duration):  # 00:10 is just after 23:50
                seconds = (seconds + DAY / 2) % DAY - DAY / 2
            yield seconds

    def without(self, reasons: Mapping[str, str]) -> Self:
        """The schema that leaves out these columns too. Its storage is yet to be learnt."""
        raw = self.raw_columns and tuple(name for name in self.raw_columns if name not in reasons)
        columns = {name: column for name, column in self.columns.items() if name not in reasons}
        left_out = {**reasons, **self.left_out}
        return replace(self, columns=columns, left_out=left_out, raw_columns=raw, storage=None)

    def columns_of(self, kind: type[Kind]) -> dict[str, Kind]:
        return {name: column for name, column in self.columns.items() if isinstance(column, kind)}

    @property
    def texts(self) -> dict[str, Text]:
        return {name: text for name, text in self.columns_of(Text).items() if not text.separator}

    @property
    def tick_boxes(self) -> dict[str, Text]:
        """Their options are 0/1 numbers, which are given as a sparse matrix."""
        return {name: text for name, text in self.columns_of(Text).items() if text.separator}

    @cached_property
    def dense(self) -> list[Feature]:
        """The numbers that the columns give, and then the time between each row's moments."""
        features = [
            Feature(feature, name)
            for name, column in self.columns.items()
            for feature in column.number_names(name)
        ]
        return features + [Feature(f"{b} - {a}", b) for a, b in self._spans]

    @cached_property
    def categorical(self) -> list[Feature]:
        return [
            Feature(feature, name, levels)
            for name, column in self.columns.items()
            for feature, levels in column.level_names(name).items()
        ]

    @cached_property
    def numeric(self) -> list[Feature]:
        """The features in a table's `numeric`."""
        return self.dense if self.storage is None else self.numbers_at(self.storage.numeric)

    def numbers_at(self, places: Collection[int]) -> list[Feature]:
        """The numbers at these places, which are counted as in `Storage`."""
        ticks, layout = self.tick_boxes.items(), self.form.layout
        named = self.dense + [Feature(f"{name}: {w}", name) for name, c in ticks for w in c.words]
        sparse = layout.sparse_names or range(layout.sparse_width)
        return [
            named[j] if j < len(named) else Feature(name := str(sparse[j - len(named)]), name)
            for j in places
        ]

    @property
    def column_names(self) -> list[str]:
        """Every column that a model can be told to use or to drop."""
        stored = self.numbers_at(self.storage.used) if self.storage else []
        names = *self.columns, *(feature.column for feature in stored), *(self.raw_columns or ())
        return list(dict.fromkeys(names))

    def feature_names(self) -> tuple[list[str], list[str], list[str]]:
        """The names of a table's numeric features, of its sparse block, and of its levels."""
        sparse = [f"{name}: {word}" for name, text in self.texts.items() for word in text.words]
        if self.storage is not None:
            sparse += [feature.name for feature in self.numbers_at(self.storage.sparse)]
        levels = [
            f"{feature.name}={level or '(missing)'}"
            for feature in self.categorical
            for level in (*feature.levels, "(unseen)")
        ]
        return [feature.name for feature in self.numeric], sparse, levels

    @cached_property
    def _spans(self) -> list[tuple[str, str]]:
        """Each date with the next one of a typical row, and likewise each time of day."""
        dates = [(date.typical, name) for name, date in self.columns_of(Date).items()]
        clocks = [(c.typical, name) for name, c in self.columns_of(Duration).items() if c.is_clock]
        return [
            (a, b) for moments in (dates, clocks) for (_, a), (_, b) in pairwise(sorted(moments))
        ]

    def _value_labels(self, name: str, column: Column, own: ValueLabels) -> ValueLabels:
        """The labels for a later column's codes.

        Its `own` come first, since each file may number the same labels in its own way. They count
        only if the training rows have some of them as levels.
        """
        levels = set(map(fold_label, column.levels if own and isinstance(column, Category) else ()))
        own = own if levels.intersection(map(fold_label, own.values())) else {}
        return {**self.form.value_labels.get(name, {}), **own}


def _stacked(columns: list[Floats], rows: int) -> Floats:
    """The columns as one new (rows, columns) array, with NaN for what is not finite."""
    values = np.empty((rows, len(columns)))
    if not columns:
        return values
    step = max(256, 2**16 // len(columns))  # a block that fits the cache is twice as fast
    for start in range(0, rows, step):
        block = values[start : start + step]
        block.T[:] = [column[start : start + step] for column in columns]
        # One bit pattern for zero and one for missing, since the fingerprint is of the bytes.
        block += 0.0
        block[~np.isfinite(block)] = np.nan
    return values


def _side_by_side(blocks: list[csr_array]) -> csr_array | None:
    """One new matrix, in which equal rows have equal bytes: sorted, and with no stored zero."""
    if not blocks:
        return None
    matrix = csr_array(hstack(blocks, format="csr"), dtype=np.float64)
    limits.check("words or sparse features", matrix.shape[1], "Hash them to fewer.")
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not np.isfinite(matrix.data).all():
        raise UsageError("The sparse features hold NaN or infinity. Fill those cells first.")
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix
