"""Weka's ARFF, dense or sparse. No library with wheels reads the sparse form or its strings."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.errors import GdcurveError
from gdcurve.reading import limits
from gdcurve.reading.cells import cell_text
from gdcurve.reading.formats.sheet import FileLayout, Sheet
from gdcurve.reading.names import loosely

# As in Weka, commas and spaces only separate. A token is quoted text, a comment, a brace or a word.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

Value = float | str | None  # a nominal value is its position among the declared ones
Row = list[Value] | dict[int, Value]  # a sparse row leaves out its zeros


class Attribute(NamedTuple):
    name: str
    is_text: bool = False
    levels: dict[str, int] | None = None  # the position of each value, if it is nominal

    def value(self, token: str) -> Value:
        if token == "?":
            return None
        text = _unquoted(token)
        if self.levels is None:
            return text if self.is_text else float(text)
        if text not in self.levels:
            raise ValueError(f"{text!r} is not declared for {self.name!r}")
        return self.levels[text]


def read_arff(text: Iterable[str], layout: FileLayout) -> Sheet:
    """The file as a sheet. A later file gets the same sparse columns as the training file."""
    attributes, rows = _parse(text)
    names = tuple(attribute.name for attribute in attributes)
    if not layout.is_later:
        sparse = _sparse_columns(attributes, rows, layout)
    elif not layout.sparse_names:
        sparse = set()
    elif names == layout.sparse_names:
        sparse = {index for index, name in enumerate(names) if cell_text(name) not in layout.names}
    else:
        raise GdcurveError("Declare the training file's attributes in it, in the same order.")
    frame = _frame(attributes, rows, [i for i in range(len(names)) if i not in sparse])
    if not sparse:
        return Sheet(frame)
    matrix = _matrix(rows, sparse, len(names))
    remarks: tuple[str, ...] = ()
    if (gaps := np.isnan(matrix.data)).any():
        matrix.data[gaps] = [layout.sparse_medians.get(j, 0) for j in matrix.indices[gaps]]
        remarks = (f"Gaps in sparse columns ({gaps.sum():,}) get the training file's median.",)
    return Sheet(frame, remarks, sparse=matrix, sparse_names=names)


def lower_medians(matrix: csr_array) -> dict[int, float]:
    """Of the columns that are mostly filled. The lower median keeps a 0/1 column 0 or 1."""
    filled = np.flatnonzero(2 * np.bincount(matrix.indices) >= matrix.shape[0])
    medians = np.quantile(matrix[:, filled].toarray(), 0.5, axis=0, method="lower")
    return dict(zip(filled.tolist(), medians.tolist(), strict=True))


def _parse(text: Iterable[str]) -> tuple[list[Attribute], list[Row]]:
    attributes: list[Attribute] = []
    rows: list[Row] = []
    in_data = False
    for number, line in enumerate(text, 1):
        tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
        if not tokens:
            continue
        if in_data and "{" in tokens[1:]:
            raise GdcurveError(
                f"Line {number:,} has a weight. Weights are unsupported: remove them."
            )
        try:
            if in_data:
                rows.append(_row(tokens, attributes))
            elif tokens[0].lower() == "@attribute":
                attributes.append(_attribute(tokens[1:]))
            else:
                in_data = tokens[0].lower() == "@data"
        except ValueError as error:
            cause = cell_text(error)[:200]
            raise GdcurveError(f"It is not valid ARFF: {cause}. Correct line {number:,}.") from None
    return attributes, rows


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _attribute(tokens: list[str]) -> Attribute:
    if len(tokens) < 2:
        raise ValueError("an attribute needs a name and a type")
    name, kind = _unquoted(tokens[0]), tokens[1].lower()
    if kind == "{" and tokens[-1] == "}":
        levels = dict.fromkeys(map(_unquoted, tokens[2:-1]))
        return Attribute(name, levels={level: code for code, level in enumerate(levels)})
    if kind not in ("numeric", "real", "integer", "string", "date"):
        raise ValueError(f"the type of {name!r} is not numeric, nominal, string or date")
    return Attribute(name, is_text=kind in ("string", "date"))


def _row(tokens: list[str], attributes: list[Attribute]) -> Row:
    if tokens[0] != "{":
        if len(tokens) != len(attributes):
            raise ValueError(f"{len(tokens):,} values for {len(attributes):,} attributes")
        return list(map(Attribute.value, attributes, tokens))
    if tokens[-1] != "}" or len(tokens) % 2:
        raise ValueError("a sparse row is written {index value, index value}")
    indices = list(map(int, tokens[1:-1:2]))
    if not all(0 <= index < len(attributes) for index in indices):
        raise ValueError(f"an index is outside 0 to {len(attributes) - 1}")
    return {i: attributes[i].value(token) for i, token in zip(indices, tokens[2::2], strict=True)}


def _cells(row: Row) -> Iterable[tuple[int, Value]]:
    return row.items() if isinstance(row, dict) else enumerate(row)


def _sparse_columns(attributes: list[Attribute], rows: list[Row], layout: FileLayout) -> set[int]:
    """The attributes to keep sparse: numeric or two-valued, with no gap, and named by no option."""
    if layout.dense is None or not all(isinstance(row, dict) for row in rows):
        return set()
    named = set(map(loosely, layout.dense))
    with_gaps = {index for row in rows for index, value in _cells(row) if value is None}
    return {
        index
        for index, (name, is_text, levels) in enumerate(attributes)
        if not is_text and len(levels or ()) <= 2 and loosely(name) not in named
    } - with_gaps


def _frame(attributes: list[Attribute], rows: list[Row], kept: list[int]) -> pd.DataFrame:
    limits.check_shape(len(rows), len(kept))
    columns = {}
    for index in kept:
        _, is_text, levels = attributes[index]
        absent = None if is_text else 0
        values = [row.get(index, absent) if isinstance(row, dict) else row[index] for row in rows]
        column = pd.Series(values, dtype=None if is_text else float)
        if levels is not None:
            column = pd.Categorical.from_codes(column.fillna(-1).astype(int), list(levels))
        columns[index] = column
    return pd.DataFrame(columns).set_axis([attributes[index].name for index in kept], axis=1)


def _matrix(rows: list[Row], sparse: set[int], width: int) -> csr_array:
    """A matrix with a column for every attribute, filled for those in `sparse`. A gap is NaN."""
    cells = [
        (value, number, index)
        for number, row in enumerate(rows)
        for index, value in _cells(row)
        if index in sparse and value != 0
    ]
    values, *places = np.array(cells, float).reshape(-1, 3).T
    return csr_array((values, np.array(places, int)), (len(rows), width))
