"""Workbooks, Parquet and NumPy's files. Each is a library's call."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from gdcurve.errors import GdcurveError
from gdcurve.reading import limits
from gdcurve.reading.cells import SAMPLE
from gdcurve.reading.formats.frames import of_array, of_frame
from gdcurve.reading.formats.header import COMPARED, find_header, names_in
from gdcurve.reading.formats.matrices import labelled, unlabelled
from gdcurve.reading.formats.sheet import FileLayout, Sheet
from gdcurve.reading.names import Names

_SAVE_ARRAYS = "numpy.savez(file, X=X, y=y)"


def read_workbook(content: bytes, layout: FileLayout) -> Sheet:
    """The sheet that --sheet names, or else the largest visible one, ideally with the names."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if layout.sheet:
        names = [book.sheet_names[Names(book.sheet_names).find(layout.sheet, "--sheet")]]
    merges = b"opendocument" not in content[:100]  # calamine cannot list them in that format
    sheet = max(
        (book.get_sheet_by_name(name, load_merged_cells=merges) for name in names),
        key=lambda sheet: (
            max(
                (names_in(row, layout.names) for row in sheet.to_python(nrows=COMPARED)), default=0
            ),
            sheet.height * sheet.width,
        ),
    )
    limits.check_shape(sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    rows = [row[sheet.start[1] :] for row in rows] if sheet.start else []
    columns, start, remarks, descriptions = find_header(rows[:SAMPLE], layout)
    if len(book.sheet_names) > 1:
        remarks = (f"Read the sheet {sheet.name!r}, of {len(book.sheet_names)}.", *remarks)
    frame = pd.DataFrame(rows[start:], columns=columns, dtype=object)
    return replace(of_frame(frame.mask(frame == ""), remarks), descriptions=descriptions)


def read_parquet(content: bytes, layout: FileLayout) -> Sheet:
    try:
        import pyarrow.parquet
    except ImportError:
        raise GdcurveError("Parquet needs the extra `parquet`: pip install pyarrow.") from None
    file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    frame = file.read().to_pandas(ignore_metadata=True, integer_object_nulls=True)
    # Only pandas' notes in the file say which numbers are categories, or were a nameless index.
    for note in (file.schema_arrow.pandas_metadata or {}).get("columns", ()):
        if note["pandas_type"] == "categorical" and note["field_name"] in frame:
            frame = frame.astype({note["field_name"]: "category"})
        if note["name"] is None and not note["pandas_type"].startswith("date"):
            frame = frame.drop(columns=note["field_name"], errors="ignore")
    if (dates := "__index_level_0__") in frame:
        frame = frame.set_index(dates).rename_axis("index")
    return of_frame(frame)


def read_workbook_or_npz(content: bytes, layout: FileLayout) -> Sheet:
    members = zipfile.ZipFile(io.BytesIO(content)).namelist()
    if not all(name.endswith(".npy") for name in members):
        return read_workbook(content, layout)
    if "X.npy" not in members or not (layout.is_later or "y.npy" in members):
        raise GdcurveError(f"It needs arrays named X and y: {_SAVE_ARRAYS}.")
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays, _never_unpickled():
        return labelled(arrays["X"], arrays["y"]) if "y" in arrays else unlabelled(arrays["X"])


def read_npy(content: bytes, layout: FileLayout) -> Sheet:
    """One array is a table if --target numbers one of its columns."""
    with _never_unpickled():
        array = np.load(io.BytesIO(content), allow_pickle=False)
    is_numbered = bool(layout.names) and all(map(str.isdigit, layout.names))
    if layout.is_later and not is_numbered:
        return unlabelled(array)
    if array.ndim != 2 or not is_numbered:
        raise GdcurveError(
            f"It is one NumPy array, of shape {array.shape}. Save it with its labels, as "
            f"{_SAVE_ARRAYS}. If a column holds them, give its number, from 1, as --target."
        )
    limits.check_shape(*array.shape)
    return of_array(pd.DataFrame(array, columns=range(1, array.shape[1] + 1)))


@contextmanager
def _never_unpickled() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if "pickle" not in str(error):
            raise
        raise GdcurveError(
            "It holds Python objects, which are never unpickled. "
            "Save X as numbers, and y as numbers or y.astype(str)."
        ) from None
