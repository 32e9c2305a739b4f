"""A labelled table, reduced to the arrays that the experiment needs."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints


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
    notes: tuple[str, ...] = ()  # how the table was read, for people
    reading: Mapping[str, Any] = field(default_factory=dict)  # the same, for run.json

    @classmethod
    def from_frames(
        cls,
        name: str,
        numeric: pd.DataFrame,
        categorical: pd.DataFrame,
        labels: pd.Series,
        *,
        positive: str | None = None,
        **details: Any,
    ) -> Self:
        label_codes, found = pd.factorize(labels)
        classes = tuple(str(label) for label in found)
        codes = np.empty(categorical.shape, np.int32)
        for index, (_, column) in enumerate(categorical.items()):
            codes[:, index] = pd.factorize(column, use_na_sentinel=False)[0]
        return cls(
            name=name,
            numeric=np.ascontiguousarray(numeric.to_numpy(np.float64, na_value=np.nan)),
            codes=codes,
            labels=label_codes.astype(np.int32),
            numeric_names=tuple(map(str, numeric.columns)),
            categorical_names=tuple(map(str, categorical.columns)),
            classes=classes,
            positive=None if positive is None else classes.index(positive),
            **details,
        )

    @property
    def training_rows(self) -> int:
        """How many rows, from the first, training sets are drawn from."""
        return len(self.labels) - self.test_rows

    def fingerprint(self) -> str:
        """A digest of the content, whatever the file's name, format or spelling."""
        shape = (self.numeric.shape, self.codes.shape, self.positive, self.test_rows)
        digest = hashlib.sha256(repr(shape).encode())
        for array in (self.numeric, self.codes, self.labels):
            digest.update(np.ascontiguousarray(array).reshape(-1).data)
        return digest.hexdigest()
