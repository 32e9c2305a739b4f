"""A labelled table, reduced to the arrays that the experiment needs."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.clues import Clues
from gdcurve.findings import Finding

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
    text_names: tuple[str, ...] = ()  # the columns whose words, as 0 or 1, are in `sparse`
    word_counts: tuple[int, ...] = ()  # how many of the first columns of `sparse` each one has
    raw: pd.DataFrame | None = None  # the columns as they were given, for --features none
    raw_sparse: csr_array | None = None  # the same, if they were given as one sparse matrix
    groups: Ints | None = None  # (rows,) numbered from 0; a split keeps each on one side
    groups_are_copies: bool = False  # each group is just a row and its copies
    times: Floats | None = None  # (rows,); test rows are later than training rows
    clues: Clues | None = None  # of a user's table whose groups and times are not settled yet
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
        """The one way to build a table. Each cell is copied once."""
        label_codes, found = pd.factorize(labels)
        classes = tuple(str(label) for label in found)
        values = _by_rows([np.asarray(column) for _, column in numeric.items()], len(labels))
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

    def without(self, names: Collection[str]) -> Self:
        """The same rows, with these columns no longer among the features."""
        numeric = [i for i, name in enumerate(self.numeric_names) if name not in names]
        levels = [i for i, name in enumerate(self.categorical_names) if name not in names]
        same = len(numeric) == len(self.numeric_names)
        texts = [i for i, name in enumerate(self.text_names) if name not in names]
        sparse = self.sparse
        if sparse is not None and len(texts) < len(self.text_names):
            dropped = np.repeat([name in names for name in self.text_names], self.word_counts)
            kept = np.setdiff1d(np.arange(sparse.shape[1]), np.flatnonzero(dropped))
            sparse = sparse[:, kept] if len(kept) else None
        return replace(
            self,
            sparse=sparse,
            text_names=tuple(self.text_names[i] for i in texts),
            word_counts=tuple(self.word_counts[i] for i in texts),
            numeric=self.numeric if same else self.numeric.take(numeric, axis=1),
            codes=self.codes.take(levels, axis=1),
            numeric_names=tuple(self.numeric_names[i] for i in numeric),
            categorical_names=tuple(self.categorical_names[i] for i in levels),
            raw=None if self.raw is None else self.raw.drop(columns=list(names), errors="ignore"),
        )

    def of_rows(self, rows: Ints) -> Self:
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

    @property
    def training_rows(self) -> int:
        """How many rows, from the first, training sets are drawn from."""
        return len(self.labels) - self.test_rows

    def fingerprint(self) -> str:
        """A digest of the content, whatever the file's name, format or spelling."""
        shape = (self.numeric.shape, self.codes.shape, self.positive, self.test_rows)
        digest = hashlib.sha256(repr(shape).encode())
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


def _by_rows(columns: list[np.ndarray], rows: int) -> Floats:
    values = np.empty((rows, len(columns)))
    step = max(256, 2**16 // max(1, len(columns)))  # a block that fits the cache is twice as fast
    for start in range(0, rows if columns else 0, step):
        block = values[start : start + step]
        block.T[:] = [column[start : start + step] for column in columns]
        # One bit pattern for zero and one for missing, since the fingerprint is of the bytes.
        block += 0.0
        block[~np.isfinite(block)] = np.nan
    return values


def row_hashes(frame: pd.DataFrame) -> np.ndarray:
    try:
        return pd.util.hash_pandas_object(frame, index=False).to_numpy()
    except TypeError:  # a cell may hold a list
        return row_hashes(frame.map(repr))
