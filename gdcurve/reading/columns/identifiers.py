"""A column that names rows or groups of rows. It gives no feature."""

from dataclasses import dataclass

import pandas as pd

from gdcurve.reading.cells import MISSING
from gdcurve.reading.columns.base import Column, Keys, Values


@dataclass(frozen=True)
class Identifier(Column):
    reason: str = "identifier"  # why it is left out

    def read(self, cells: pd.Series) -> Values:
        return Values(keys_of(cells))


def keys_of(cells: pd.Series) -> Keys:
    """Cells that have an order as they are, and any others as text, in any case and spacing."""
    if cells.dtype.kind in "iuf" or getattr(cells.dtype, "ordered", False):
        return cells.array
    names = cells.astype("string").str.strip().str.lower().str.removesuffix(".0")
    return names.mask(names.isin(MISSING)).array
