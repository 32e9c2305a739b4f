"""A fit's predictions for new rows, as the table that `gdcurve predict` prints."""

import re

import numpy as np
import pandas as pd

from gdcurve.datasets.user.cells import cell_text
from gdcurve.datasets.user.sheet import Sheet
from gdcurve.errors import printable
from gdcurve.results.csv_files import FORMULA_START
from gdcurve.scoring.trained import Trained

_FORMULA = re.compile(FORMULA_START + r"(?![-+]\d+(?:\.\d+)?\Z)")  # -1 is a label, and harmless


def predictions_table(trained: Trained, sheet: Sheet) -> pd.DataFrame:
    """For each row of the sheet: any identifier, the prediction, and any probabilities."""
    classes = [_written(cell) for cell in trained.cells]
    choices, probabilities = [], []
    for part in trained.parts(sheet):
        choices.append(trained.choices(part))
        if trained.for_probabilities:
            probabilities.append(trained.probabilities(part))
    labels = np.array([_harmless(label) for label in classes], object)
    columns = [pd.Series(labels[np.concatenate(choices)], name="prediction")]
    if probabilities:
        names = [printable(f"p_{label}") for label in classes]
        columns.append(pd.DataFrame(np.concatenate(probabilities), columns=names, copy=False))
    if (name := trained.encoder.identifier) in sheet.frame:
        cells = sheet.frame[name].astype(object).dropna()
        columns.insert(0, cells.map(_written).map(_harmless).rename(_harmless(str(name))))
    return pd.concat(columns, axis=1, sort=True)


def _written(cell: object) -> str:
    return cell if isinstance(cell, str) else cell_text(cell)


def _harmless(text: str) -> str:
    """Text that neither runs as a formula in a spreadsheet nor steers a terminal."""
    return _FORMULA.sub("'", text if text.isprintable() else printable(text))
