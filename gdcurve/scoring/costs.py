"""A cost matrix: true classes down the first column, predicted classes across the header."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.errors import GdcurveError
from gdcurve.reading.cells import cell_text, fold_label
from gdcurve.reading.columns.numbers import Number, only_numbers
from gdcurve.reading.formats.files import read_frame

LAYOUT = "Name the true classes in its first column, and the predicted ones in its header."


def read_costs(given: str | Path | pd.DataFrame, classes: Sequence[str]) -> Floats:
    """costs[true class, predicted class], in the order of `classes`."""
    frame = given if isinstance(given, pd.DataFrame) else read_frame(Path(given))
    if frame.shape[1] == len(frame) + 1:
        frame = frame.iloc[:, 1:].set_axis(frame.iloc[:, 0].tolist())
    elif not isinstance(given, pd.DataFrame) or frame.shape[1] != len(frame):
        raise GdcurveError(f"The cost matrix needs a row and a column for each class. {LAYOUT}")
    frame = frame.iloc[
        _places(frame.index, classes, "row"), _places(frame.columns, classes, "column")
    ]
    costs = np.column_stack(
        [only_numbers(cells, Number.learn(cells)[0]) for _, cells in frame.items()]
    )
    for true, predicted in np.argwhere(~np.isfinite(costs)):
        raise GdcurveError(
            f"The cost matrix has no number for true class {classes[true]!r} "
            f"predicted as {classes[predicted]!r}."
        )
    if (costs == costs[:, :1]).all():
        raise GdcurveError("In this cost matrix every prediction costs the same.")
    return costs


def _places(names: Iterable[object], classes: Sequence[str], part: str) -> list[int]:
    """A class's exact spelling counts first, since `cat` and `Cat` may be two classes."""
    given, places = list(map(cell_text, names)), []
    for name in classes:
        found = [place for place, own in enumerate(given) if own == name]
        found = found or [i for i, own in enumerate(given) if fold_label(own) == fold_label(name)]
        if len(found) != 1:
            raise GdcurveError(f"The cost matrix needs one {part} for the class {name!r}. {LAYOUT}")
        places += found
    return places
