"""A fit's predictions for new rows, as the table that `gdcurve predict` prints."""

import re

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import printable
from gdcurve.findings import Finding
from gdcurve.reading.cells import cell_text
from gdcurve.reading.formats.sheet import Sheet
from gdcurve.results.csv_files import FORMULA_START
from gdcurve.sampling.features import Features
from gdcurve.scoring.trained import Trained

_HARDLY_ANY = 1 / 3  # of the rows that are expected to have a class
_FORMULA = re.compile(FORMULA_START + r"(?![-+]\d+(?:\.\d+)?\Z)")  # -1 is a label, and harmless


def predictions_table(trained: Trained, sheet: Sheet) -> tuple[pd.DataFrame, list[Finding]]:
    """For each row of the sheet: any identifier, the prediction, and any probabilities.

    The findings warn of columns that are not what they were in the training rows.
    """

    def choices_and_probabilities(part: Features) -> np.ndarray:
        probabilities = [trained.probabilities(part)] if trained.for_probabilities else []
        return np.column_stack([trained.choices(part), *probabilities])

    answers, findings = trained.answer(sheet, choices_and_probabilities)
    classes = [_written(cell) for cell in trained.cells]
    labels = np.array([_harmless(label) for label in classes], object)
    columns = [pd.Series(labels[answers[:, 0].astype(int)], name="prediction")]
    if trained.for_probabilities:
        names = [printable(f"p_{label}") for label in classes]
        columns.append(pd.DataFrame(answers[:, 1:], columns=names, copy=False))
        if trained.rule.costs is None and not trained.rule.equal_priors:
            findings += _rare_class_unnamed(answers[:, 0], answers[:, 1:], classes)
    if (row_names := sheet.frame.get(trained.schema.identifier, sheet.row_names)) is not None:
        cells = row_names.astype(object).dropna().map(_written)
        columns.insert(0, cells.map(_harmless).rename(_harmless(str(row_names.name))))
    return pd.concat(columns, axis=1, sort=True), findings


def _rare_class_unnamed(choices: Ints, probabilities: Floats, classes: list[str]) -> list[Finding]:
    """Advice, if the rarest class is predicted for far fewer rows than are expected to have it."""
    expected = probabilities.sum(axis=0)
    rarest = int(expected.argmin())
    count = np.count_nonzero(choices == rarest)
    if count + 1 > _HARDLY_ANY * expected[rarest]:
        return []
    text = (
        f'"{classes[rarest]}" is predicted for {count:,} rows, though about '
        f"{expected[rarest]:,.0f} may have it. Rank the rows by its probability, or give --costs."
    )
    return [Finding("remark", text)]


def _written(cell: object) -> str:
    return cell if isinstance(cell, str) else cell_text(cell)


def _harmless(text: str) -> str:
    """Text that neither runs as a formula in a spreadsheet nor steers a terminal."""
    return _FORMULA.sub("'", text if text.isprintable() else printable(text))
