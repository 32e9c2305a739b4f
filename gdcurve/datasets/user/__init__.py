"""Users' own tables: a file or X and y → Sheet → Encoder → Table, with findings."""

from gdcurve.datasets.user.cells import fold_label
from gdcurve.datasets.user.files import read_frame
from gdcurve.datasets.user.frames import as_pandas
from gdcurve.datasets.user.load import load_table
from gdcurve.datasets.user.matrices import labelled
from gdcurve.datasets.user.numbers import parse_numbers
from gdcurve.datasets.user.sheet import Sheet

__all__ = [
    "Sheet",
    "as_pandas",
    "fold_label",
    "labelled",
    "load_table",
    "parse_numbers",
    "read_frame",
]
