"""From the target column to classes."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.reading import limits
from gdcurve.reading.cells import FEW, MOST, NOT_A_NUMBER, SAMPLE, cell_text, distinct_cells
from gdcurve.reading.columns.categories import Category, Spelling
from gdcurve.reading.columns.numbers import Number, only_numbers
from gdcurve.reading.formats.sheet import Sheet
from gdcurve.reading.names import Names
from gdcurve.reading.numerals import as_numeral
from gdcurve.settings.run import TableOptions

NO_LABEL, OTHER_CLASS, NEW_CLASS = range(-1, -4, -1)
_MANY_CLASSES = 20  # more numbers than this are likely to be a quantity
_LABEL_SEPARATORS = "#;|,+/ "
_QUOTED_LIST = re.compile(r"""\[(?:(['"]).*\1)?\]""")
_ONE_LABEL = "A row can have only one class, so make a yes/no column for a label, and predict that."


@dataclass(frozen=True, eq=False)
class Target:
    """How the target's cells become labels: an index into `classes`, NO_LABEL or OTHER_CLASS."""

    name: str
    classes: tuple[str, ...]  # in order of first appearance
    class_values: tuple[object, ...]  # each one's first cell as given; its name if we made it up
    positive: int | None
    # The label of each level and, last, of a new level. With a threshold: below it, and above it.
    level_labels: Ints
    column: Category | Number  # which reads the cells
    gaps: frozenset[str] = frozenset()  # the spellings that mean no label
    threshold: float = 0  # which splits a column of numbers

    def labels(self, cells: pd.Series) -> Ints:
        """The labels of later cells, with NEW_CLASS for a class that the training rows lack."""
        if isinstance(self.column, Number):
            return self._labels_of_numbers(only_numbers(cells, self.column))
        rows, distinct = distinct_cells(
            cells if self.column.spelling == "exact" else _unlisted(cells)
        )
        levels = list(map(self.column.level, distinct))
        is_gap = [lv.casefold() in self.gaps and lv not in self.column.levels for lv in levels]
        codes = self.column.codes(pd.Series(distinct, dtype=object))
        return np.where(is_gap, NO_LABEL, self.level_labels[codes])[rows]

    def test_labels(self, cells: pd.Series) -> Ints:
        """The labels of a test set, which may hold no new class."""
        labels = self.labels(cells)
        if (new := labels == NEW_CLASS).any():
            raise GdcurveError(
                f"The class {cell_text(cells.iloc[new.argmax()])!r} is in the test set but not in "
                "the training rows. Correct its spelling, or list the others in --classes."
            )
        if not (labels >= 0).any():
            raise GdcurveError(
                f"No row of the test set has a label in {self.name!r}. Check --target."
            )
        return labels.astype(np.int32)

    def _labels_of_numbers(self, values: Floats) -> Ints:
        below, above = self.level_labels
        labels = np.where(values > self.threshold, above, below)
        return np.where(np.isfinite(values), labels, NO_LABEL)


def read_target(sheet: Sheet, name: str, options: TableOptions) -> tuple[Target, Ints, list[str]]:
    """What the training rows' target column teaches, each row's label, and remarks for people."""
    remarks: list[str] = []
    if options.threshold is not None:
        target, labels = _split_at_threshold(sheet.frame[name], sheet.decimal, options)
    elif sheet.exact_labels and not options.letter_case:
        target, labels, remarks = _named_classes(sheet.frame[name], "exact", options)
    else:
        cells = _unlisted(sheet.frame[name])
        target, labels, remarks = _named_classes(cells, options.letter_case, options)
    _check_classes(target, labels, remarks)
    # Classes that we made up are not yet in order of first appearance.
    order = pd.unique(labels[labels >= 0])
    rank = np.argsort(order)

    def renumbered(old: Ints) -> Ints:
        return np.where(old >= 0, rank[np.maximum(old, 0)], old).astype(np.int32)

    target = replace(
        target,
        classes=tuple(target.classes[index] for index in order),
        class_values=tuple(target.class_values[index] for index in order),
        positive=None if target.positive is None else int(rank[target.positive]),
        level_labels=renumbered(target.level_labels),
    )
    return target, renumbered(labels), remarks


def _split_at_threshold(
    column: pd.Series, decimal: str | None, options: TableOptions
) -> tuple[Target, Ints]:
    numbers, found = Number.learn(column, decimal)
    if np.isnan(found.numbers[0]).all() and found.codes:
        raise UsageError(
            f"--threshold cuts a numeric target in two, and {column.name!r} holds words. To move "
            "the cut-off of the predictions, use their probabilities, or give --costs."
        )
    values = only_numbers(column, numbers)
    if options.classes or options.positive:
        raise UsageError("--threshold makes the classes, so leave out --classes and --positive.")
    known = pd.Series(values[np.isfinite(values)])
    threshold = float(known.median() if options.threshold == "median" else options.threshold or 0)
    if len(known) and not known.min() <= threshold < known.max():
        raise UsageError(
            f"The threshold {threshold:g} leaves one class: the target runs from "
            f"{known.min():g} to {known.max():g}. Give a --threshold that some values are above."
        )
    classes = (f"at most {threshold:.12g}", f"above {threshold:.12g}")
    target = Target(
        str(column.name), classes, classes, 1, np.arange(2), numbers, threshold=threshold
    )
    return target, target._labels_of_numbers(values)


def _unlisted(cells: pd.Series) -> pd.Series:
    """The cells, with a list such as ['billing'], which labelling tools write, as its labels."""

    def labels_in(cell: object) -> object:
        if isinstance(cell, str) and _QUOTED_LIST.fullmatch(cell):
            return re.sub(r"""['"], ?['"]""", ";", cell[2:-2])
        return ";".join(map(cell_text, cell)) if isinstance(cell, list | np.ndarray) else cell

    if cells.dtype.kind != "O" or not any(str(cell)[:1] == "[" for cell in cells[:SAMPLE]):
        return cells
    return cells.astype(object).map(labels_in)


def _named_classes(
    column: pd.Series, spelling: Spelling | None, options: TableOptions
) -> tuple[Target, Ints, list[str]]:
    category, read = Category.learn(column, spelling)
    [codes] = read.codes
    first_cells = column.iloc[pd.Series(codes).drop_duplicates().index].tolist()
    keys = [key.casefold() for key in category.levels]
    is_number = [bool(as_numeral(key)) for key in keys[:SAMPLE] if key not in NOT_A_NUMBER]
    numeric = sum(is_number) > max(1, MOST * len(is_number))
    names = [
        key if key.lstrip("-").isdigit() or not key else cell_text(cell)
        for key, cell in zip(keys, first_cells, strict=True)
    ]
    is_declared = category.spelling in ("declared", "exact")
    if is_declared:
        gaps = {""}
    elif numeric:
        gaps = NOT_A_NUMBER
    else:  # among words, None and '-' are labels, but NA is how R writes a missing one
        gaps = {"", "na"}
    missing = np.array([key in gaps for key in keys])
    asked = [*(options.classes or ()), *filter(None, [options.positive])]
    finder = Names(names if asked else ())
    found = [finder.find(name, "class") for name in asked]
    missing[found] = False
    kept = np.isin(range(len(keys)), found[: len(options.classes)]) if options.classes else ~missing
    remarks = [f"{sentence.format(example)} See --letter-case." for sentence, example in read.notes]
    remarks += [
        f"The label {names[i]!r} is read as missing. If it is a class, list it in --classes."
        for i in np.flatnonzero(missing)
        if keys[i]
    ]
    classes, index = [names[i] for i in np.flatnonzero(kept)], np.cumsum(kept) - 1
    positive = None if options.positive is None else names[found[-1]]
    if positive is not None and positive not in classes:
        raise UsageError(f"--positive {positive!r} is not among --classes. Add it there.")
    values = [first_cells[i] for i in np.flatnonzero(kept)]
    new_label = OTHER_CLASS if options.classes else NEW_CLASS
    if positive is not None and len(classes) > 2:
        classes, index = [f"not {positive}", positive], np.arange(len(keys)) == found[-1]
        values = list(classes)
        new_label = OTHER_CLASS if options.classes else 0
    level_labels = np.where(kept, index, np.where(missing, NO_LABEL, OTHER_CLASS))
    labels = level_labels[codes]

    count, rows = len(classes), np.count_nonzero(labels >= 0)
    is_categorical = Names(options.categorical).position(str(column.name)) is not None
    numbered = set(classes) <= set(map(str, range(count + 1)))  # from 0 or 1, as classes are
    many_numbers = numeric and count > _MANY_CLASSES
    too_few_rows = count > FEW and rows < 2 * count
    are_classes = numbered or is_declared or options.classes or is_categorical
    if numeric and (
        too_few_rows or count > limits.LIMITS["classes"] or (many_numbers and not are_classes)
    ):
        raise UsageError(
            f"The target {column.name!r} has {count:,} distinct numbers in {rows:,} rows, so it is "
            "a quantity. Split such a continuous target into two classes with --threshold median "
            f"or --threshold NUMBER. If the numbers are codes, add --categorical {column.name}."
        )
    remedy = "Check --target, or choose some with --classes."
    if not (numeric or is_declared or options.classes) and (
        several := _several_labels(names, column.name)
    ):
        remedy = f"{several} {_ONE_LABEL}"
        remarks.append(f"{several} Each combination is a class of its own.")
    limits.check("classes", count, remedy)
    if too_few_rows:
        raise GdcurveError(f"Of the {count} classes of {column.name!r}, most occur once. {remedy}")
    if many_numbers:
        remarks.append(f"Each of {count} numbers is a class. For a quantity, use --threshold.")
    target = Target(
        name=str(column.name),
        classes=tuple(classes),
        class_values=tuple(values),
        positive=None if positive is None else classes.index(positive),
        level_labels=np.r_[level_labels, new_label],
        column=category,
        gaps=frozenset(gaps),
    )
    return target, labels, remarks


def _several_labels(names: list[str], target: object) -> str | None:
    """A sentence, if some cells join labels that also occur alone. If they join them in more than
    one order, one combination would be several classes, and that is refused."""
    bare = {name.casefold(): name for name in names[:SAMPLE]}
    for separator in _LABEL_SEPARATORS:
        spellings: dict[frozenset[str], list[str]] = defaultdict(list)
        for text, name in bare.items():
            parts = frozenset(part.strip() for part in text.split(separator))
            if len(parts) > 1 and all(part and part in bare for part in parts):
                spellings[parts].append(name)
        if spellings:
            examples = max(spellings.values(), key=len)[:2]
            shown = " and ".join(map(repr, examples))
            sentence = f"Cells of {target!r} hold several labels, such as {shown}."
            if len(examples) > 1:
                raise GdcurveError(
                    f"{sentence} {_ONE_LABEL} If each is a class, list them in --classes."
                )
            return sentence
    return None


def _check_classes(target: Target, labels: Ints, remarks: list[str]) -> None:
    rows, classes = np.count_nonzero(labels >= 0), target.classes
    if not rows:
        raise GdcurveError(f"No row has a label in {target.name!r}. Check --target.")
    if len(classes) == 1:
        cause = f"The target {target.name!r} has only one class, {classes[0]!r}."
        raise GdcurveError(" ".join([cause, *remarks[:1], "Check --target and --classes."]))
    if rows < len(classes) + 2:
        raise GdcurveError(f"{rows} labelled rows are too few to train and test. Add rows.")
