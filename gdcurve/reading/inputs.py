"""Opens any input as a Sheet, and matches a later input's columns to the training table's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike, fspath
from typing import Any, Self

import pandas as pd
from scipy.sparse import csr_array

from gdcurve.errors import GdcurveError, UsageError
from gdcurve.reading import limits
from gdcurve.reading.formats.files import read_file
from gdcurve.reading.formats.frames import as_pandas, of_frame
from gdcurve.reading.formats.matrices import unlabelled
from gdcurve.reading.formats.sheet import FileLayout, Sheet
from gdcurve.reading.formats.weka import lower_medians
from gdcurve.settings.run import TableOptions

ValueLabels = Mapping[Any, str]  # as Stata and SPSS give them to a column's codes


def layout_of(options: TableOptions) -> FileLayout:
    """What the options say of the training file."""
    target = () if options.target is None else (options.target,)
    texts = (*options.categorical, *(target if options.threshold is None else ()))
    named = (*target, *options.categorical, *options.drop, options.groups, options.time)
    dense = None if options.columns else tuple(filter(None, named))
    return FileLayout(options.header, options.sheet, options.encoding, target, texts, dense)


def open_sheet(
    data: Any, layout: FileLayout, role: str, *, names: Sequence[str] = (), trim: bool = True
) -> Sheet:
    """`role` is what an error calls the data. An array's columns get the `names`, if any."""
    data = as_pandas(data)
    if isinstance(data, str | PathLike):
        sheet = read_file(fspath(data), layout)
    elif isinstance(data, pd.DataFrame):
        sheet = of_frame(data)
    else:
        sheet = data if isinstance(data, Sheet) else unlabelled(data, names)
    sheet = sheet.trimmed() if trim else sheet
    if not len(sheet.frame):
        raise GdcurveError(f"The {role} is empty: it has no rows of data.")
    limits.check_shape(*sheet.frame.shape)
    return sheet


def with_value_labels(sheet: Sheet, numbers: Collection[str] = ()) -> Sheet:
    """A training sheet, with labels in place of codes wherever they cover all a column's values.

    So "89 or older" does not make age a category. The columns in `numbers` keep their codes.
    """
    frame, used, remarks = sheet.frame.copy(deep=False), {}, []
    for name, labels in sheet.value_labels.items():
        has_label = frame[name].dropna().isin(list(labels))
        if has_label.all() and name not in numbers:
            levels = list(dict.fromkeys(labels[code] for code in sorted(labels)))
            frame[name] = pd.Categorical(frame[name].map(labels), levels, ordered=True)
            used[name] = labels
        elif not has_label.all() and has_label.any():
            remarks.append(f"Only some values of {name} have a label, so its labels are not used.")
    return replace(sheet, frame=frame, value_labels=used, remarks=(*sheet.remarks, *remarks[:3]))


@dataclass(frozen=True, eq=False)
class Form:
    """The form of the training input, by which a later input is opened. It holds no rows."""

    layout: FileLayout  # of a later file; its names are those of all the columns
    target: str
    given_names: tuple[str, ...]  # of the columns, less the target and a frame's index
    is_array: bool = False
    has_types: bool = True
    value_labels: Mapping[str, ValueLabels] = field(default_factory=dict)

    @classmethod
    def of(cls, sheet: Sheet, layout: FileLayout, target: str) -> Self:
        later = replace(
            layout,
            is_later=True,
            names=tuple(sheet.frame),
            texts=tuple(name for name, dtype in sheet.frame.dtypes.items() if dtype.kind == "O"),
            descriptions=sheet.descriptions,
            decimal=sheet.decimal,
            sparse_width=sheet.sparse_width,
            sparse_names=sheet.sparse_names,
            sparse_medians=lower_medians(sheet.sparse) if sheet.sparse_names else {},
        )
        given = tuple(name for name in sheet.frame if name not in (target, *sheet.index))
        return cls(later, target, given, sheet.is_array, sheet.has_types, sheet.value_labels)

    def open(self, data: Any, role: str, *, trim: bool) -> Sheet:
        """A later input, with only the training table's columns, under that table's names."""
        names = () if self.is_array else self.given_names
        sheet = open_sheet(data, self.layout, role, names=names, trim=trim)
        features = [name for name in self.layout.names if name != self.target]
        if self.is_array and sheet.is_array:
            sheet = self._matched_array(sheet, features, role)
        elif not (self.layout.header or sheet.target) and sheet.frame.shape[1] == len(features):
            # Without the target, the columns after it have other numbers.
            sheet = replace(sheet, frame=sheet.frame.set_axis(features, axis=1))
        _check_width(self.layout.sparse_width, sheet.sparse_width, "sparse features", role)
        wanted = {name: name for name in features} | {self.target: sheet.target or self.target}
        found = {name: sheet.names.position(own_name) for name, own_name in wanted.items()}
        places = {name: place for name, place in found.items() if place is not None}
        labels = {
            name: sheet.value_labels.get(sheet.names.given[i], {}) for name, i in places.items()
        }
        frame = sheet.frame.iloc[:, list(places.values())].set_axis(list(places), axis=1)
        return replace(sheet, frame=frame.reset_index(drop=True), value_labels=labels)

    def _matched_array(self, sheet: Sheet, features: list[str], role: str) -> Sheet:
        """Columns match by position, and become dense or sparse as the training rows are."""
        sparse_width = self.layout.sparse_width
        if sparse_width and sheet.sparse is not None:
            return sheet
        if sheet.target is None and sheet.names.shown == list(self.layout.names):
            return sheet  # it has the target's column too
        others = sheet.frame[[name for name in (sheet.target, *sheet.index) if name]]
        array = sheet.frame.drop(columns=others.columns)
        width = sheet.sparse_width or array.shape[1]
        _check_width(sparse_width or len(features), width, "features", role)
        if sparse_width:
            return replace(sheet, frame=others, sparse=csr_array(array.to_numpy(float)))
        if sheet.sparse is not None:
            limits.check_shape(*sheet.sparse.shape)
            array = pd.DataFrame(sheet.sparse.toarray(), copy=False)
        frame = pd.concat([array.set_axis(features, axis=1), others], axis=1)
        return replace(sheet, frame=frame, sparse=None)


def _check_width(expected: int, found: int, what: str, role: str) -> None:
    if expected != found:
        raise UsageError(f"The data has {expected:,} {what}, the {role} {found:,}.")
