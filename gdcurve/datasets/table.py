"""A labelled table, reduced to the arrays that the experiment needs."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.clues import Clues
from gdcurve.findings import Finding

if TYPE_CHECKING:
    from gdcurve.datasets.user.encoder import Encoder

Columns: TypeAlias = pd.DataFrame | Mapping[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Table:
    """Classes and levels are numbered by first appearance, so respelling changes nothing."""

    name: str
    numeric: Floats  # (rows, numeric columns); NaN where missing
    codes: Ints  # (rows, categorical columns); a missing value is a level
    labels: Ints  # (rows,)
    numeric_names: tuple[str, ...]
    categorical_names: tuple[str, ...]
    classes: tuple[str, ...]
    positive: int | None = None
    test_rows: int = 0  # the last rows, when they are a fixed test set
    sparse: csr_array | None = None  # (rows, words or other counts); float64, never negative
    text_names: tuple[str, ...] = ()  # the columns whose words are in `sparse`
    word_counts: tuple[int, ...] = ()  # how many of the first columns of `sparse` each one has
    raw: pd.DataFrame | None = None  # the columns as they were given, for --features none
    raw_sparse: csr_array | None = None  # the same, if they were given as one sparse matrix
    groups: Ints | None = None  # (rows,) numbered from 0; a split keeps each on one side
    groups_are_copies: bool = False  # each group is just a row and its copies
    times: Floats | None = None  # (rows,); test rows are later than training rows
    clues: Clues | None = None  # of a user's table whose groups and times are not settled yet
    encoder: "Encoder | None" = None  # gives later rows these features
    reserves_level: bool = False  # each categorical column has one more level, for unseen values
    findings: tuple[Finding, ...] = ()  # how the table was read, for people
    reading: Mapping[str, Any] = field(default_factory=dict)  # the same, for run.json

    @classmethod
    def from_frames(
        cls,
        name: str,
        numeric: Columns,
        categorical: Columns,
        labels: pd.Series | pd.Categorical,
        *,
        positive: str | None = None,
        **details: Any,
    ) -> Self:
        """A table, without an encoder, of columns that are already numbers or categories.

        `positive` names a class, and `details` are further fields of the table.
        """
        label_codes, found = pd.factorize(labels)
        classes = tuple(str(label) for label in found)
        values = stacked_columns([np.asarray(column) for _, column in numeric.items()], len(labels))
        codes = np.empty((len(labels), len(categorical.keys())), np.int32)
        for index, (_, column) in enumerate(categorical.items()):
            ordered = getattr(column.dtype, "ordered", False)  # then its own order stands
            codes[:, index] = pd.factorize(column, sort=ordered, use_na_sentinel=False)[0]
        return cls(
            name=name,
            numeric=values,
            codes=codes,
            labels=label_codes.astype(np.int32),
            numeric_names=tuple(map(str, numeric)),
            categorical_names=tuple(map(str, categorical)),
            classes=classes,
            positive=None if positive is None else classes.index(positive),
            **details,
        )

    @property
    def levels(self) -> tuple[int, ...]:
        """How many levels each categorical column has, with the one reserved for unseen values."""
        if self.encoder is None:
            return tuple((self.codes.max(axis=0) + 1).tolist())
        extra = 1 if self.reserves_level else 0
        return tuple(count + extra for count in self.encoder.levels.values())

    @property
    def column_names(self) -> tuple[str, ...]:
        """The original columns that the features come from, which `without` takes by name."""
        numeric, counts = self._number_sources()
        return tuple(dict.fromkeys([*numeric, *self.categorical_names, *self.text_names, *counts]))

    def _number_sources(self) -> tuple[list[str], list[str]]:
        if self.encoder is None:
            return list(self.numeric_names), []
        return self.encoder.number_sources()

    def words_and_other_sparse(self) -> tuple[csr_array, csr_array]:
        """The two parts of `sparse`, either of which may have no columns."""
        sparse = csr_array((len(self.labels), 0)) if self.sparse is None else self.sparse
        words = sum(self.word_counts)
        return sparse[:, :words], sparse[:, words:]

    def without(self, names: Collection[str]) -> Self:
        """The same rows and a matching encoder, less all the features that these columns gave."""
        numbers, counts = self._number_sources()
        numeric = [i for i, name in enumerate(numbers) if name not in names]
        categorical = [i for i, name in enumerate(self.categorical_names) if name not in names]
        texts = [i for i, name in enumerate(self.text_names) if name not in names]
        words = np.repeat([name in names for name in self.text_names], self.word_counts)
        dropped = np.flatnonzero(np.r_[words, [name in names for name in counts]])
        sparse, values = self.sparse, self.numeric
        if sparse is not None and len(dropped):
            kept = np.delete(np.arange(sparse.shape[1]), dropped)
            sparse = sparse[:, kept] if len(kept) else None
        if len(numeric) < len(numbers):
            values = values.take(numeric, axis=1)
        return replace(
            self,
            sparse=sparse,
            text_names=tuple(self.text_names[i] for i in texts),
            word_counts=tuple(self.word_counts[i] for i in texts),
            numeric=values,
            codes=self.codes.take(categorical, axis=1),
            numeric_names=tuple(self.numeric_names[i] for i in numeric),
            categorical_names=tuple(self.categorical_names[i] for i in categorical),
            raw=None if self.raw is None else self.raw.drop(columns=list(names), errors="ignore"),
            encoder=None if self.encoder is None else self.encoder.without(names),
        )

    def with_test_set(self, test: "Table") -> Self:
        """This table, followed by labelled rows that its encoder made, as its fixed test set."""

        def stacked(upper: csr_array | None, lower: csr_array | None) -> csr_array | None:
            return None if upper is None else vstack([upper, lower], format="csr")

        return replace(
            self,
            numeric=np.concatenate([self.numeric, test.numeric]),
            codes=np.concatenate([self.codes, test.codes]),
            labels=np.concatenate([self.labels, test.labels]),
            sparse=stacked(self.sparse, test.sparse),
            raw=None if self.raw is None else pd.concat([self.raw, test.raw], ignore_index=True),
            raw_sparse=stacked(self.raw_sparse, test.raw_sparse),
            test_rows=len(test.labels),
            reserves_level=True,
        )

    def of_rows(self, rows: Ints | slice) -> Self:
        """The features and labels of these rows alone, with nothing that bears on a split."""
        return type(self)(
            name=self.name,
            numeric=self.numeric[rows],
            codes=self.codes[rows],
            labels=self.labels[rows],
            numeric_names=self.numeric_names,
            categorical_names=self.categorical_names,
            classes=self.classes,
            sparse=None if self.sparse is None else self.sparse[rows],
            text_names=self.text_names,
            word_counts=self.word_counts,
        )

    def training_set(self) -> Self:
        """The rows before any fixed test set, ready for one fit that will meet later rows."""
        rows = slice(self.training_rows)
        return replace(
            self.of_rows(rows),
            positive=self.positive,
            raw=None if self.raw is None else self.raw.iloc[rows],
            raw_sparse=None if self.raw_sparse is None else self.raw_sparse[rows],
            encoder=self.encoder,
            reserves_level=True,
        )

    @property
    def training_rows(self) -> int:
        """How many rows, from the first, training sets are drawn from."""
        return len(self.labels) - self.test_rows

    def fingerprint(self) -> str:
        """A digest of the content, whatever the file's name, format or spelling."""
        shape = (self.numeric.shape, self.codes.shape, self.positive, self.test_rows)
        digest = hashlib.sha256(repr(shape).encode())
        if self.reserves_level and self.categorical_names:
            digest.update(repr(self.levels).encode())
        parts = [self.numeric, self.codes, self.labels]
        parts += [part for part in (self.groups, self.times) if part is not None]
        for matrix in self.sparse, self.raw_sparse:
            if matrix is not None:
                parts += [matrix.indptr, matrix.indices, matrix.data]
        if self.raw is not None:
            digest.update(repr(list(self.raw.dtypes.items())).encode())
            parts.append(row_hashes(self.raw))
        for array in parts:
            digest.update(np.ascontiguousarray(array).reshape(-1).data)
        return digest.hexdigest()


def stacked_columns(columns: list[np.ndarray], rows: int) -> Floats:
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


def row_hashes(frame: pd.DataFrame) -> np.ndarray:
    """One 64-bit hash for each row of the frame, equal for rows with equal cells."""
    try:
        return pd.util.hash_pandas_object(frame, index=False).to_numpy()
    except TypeError:  # a cell may hold a list
        return row_hashes(frame.map(repr))
