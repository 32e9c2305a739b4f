"""From the target column to classes."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.user import limits
from gdcurve.datasets.user.cells import NOT_A_NUMBER, Categories, Levels, cell_text, distinct_cells
from gdcurve.datasets.user.names import Names
from gdcurve.datasets.user.numbers import NumberFormat, as_number, read_numbers
from gdcurve.datasets.user.sheet import Sheet
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.settings.run import TableOptions

NO_LABEL, OTHER_CLASS, _NEW_CLASS = -1, -2, -3
_MANY_CLASSES = 20  # more numbers than this are likely to be a quantity
_LABEL_SEPARATORS = "#;|,+/ "
_LIST_MARKS = "[]{}'\" "  # around the labels of a list, as Python and JSON write one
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
    categories: Categories = field(default_factory=Categories)
    gaps: frozenset[str] = frozenset()  # the spellings that mean no label
    threshold: float | None = None
    format: NumberFormat = field(default_factory=NumberFormat)  # of the numbers that it splits

    def test_labels(self, cells: pd.Series, decimal: str | None) -> Ints:
        """The labels of a test set. `decimal` is its mark, if it is not the training file's."""
        if self.threshold is not None:
            labels = self.labels_of_numbers(self.format.read(cells, decimal))
        else:
            rows, distinct = distinct_cells(cells)
            codes = self.categories.encode(pd.Series(distinct, dtype=object))
            is_gap = np.array([self.categories.key(c).casefold() in self.gaps for c in distinct])
            is_new = codes == len(self.categories.keys)
            labels = np.where(is_new & is_gap, NO_LABEL, self.level_labels[codes])[rows]
        if (new := labels == _NEW_CLASS).any():
            raise GdcurveError(
                f"The class {cell_text(cells.iloc[new.argmax()])!r} is in the test set but not in "
                "the training rows. Correct its spelling, or list the others in --classes."
            )
        if not (labels >= 0).any():
            raise GdcurveError(
                f"No row of the test set has a label in {self.name!r}. Check --target."
            )
        return labels.astype(np.int32)

    def labels_of_numbers(self, values: Floats) -> Ints:
        below, above = self.level_labels
        labels = np.where(np.greater(values, self.threshold or 0), above, below)
        return np.where(np.isfinite(values), labels, NO_LABEL)


def read_target(sheet: Sheet, options: TableOptions) -> tuple[Target, Ints, list[str]]:
    """What the training rows' target column teaches, each row's label, and remarks for people."""
    column = sheet.frame[options.target]
    remarks: list[str] = []
    if options.threshold is None:
        target, labels, remarks = _named_classes(column, options)
    else:
        target, labels = _split_at_threshold(column, sheet.likely_decimal, options)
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
    numbers = read_numbers(column, decimal)
    values = numbers.checked()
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
    target = Target(str(column.name), classes, classes, positive=1, level_labels=np.arange(2))
    target = replace(target, threshold=threshold, format=numbers.format)
    return target, target.labels_of_numbers(values)


def _named_classes(column: pd.Series, options: TableOptions) -> tuple[Target, Ints, list[str]]:
    levels = Levels.of(column, options.letter_case)
    keys = [key.casefold() for key in levels.categories.keys]
    words = [not as_number(key) for key in keys[:1000] if key not in NOT_A_NUMBER]
    numeric = len(words) - sum(words) > max(1, 9 * sum(words))
    names = [
        key if key.lstrip("-").isdigit() else cell_text(cell)
        for key, cell in zip(keys, levels.first_cells, strict=True)
    ]
    if column.dtype == "category":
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
    remarks = [f"Read the label {pair}: see --letter-case." for pair in levels.merged[:3]]
    if levels.apart:
        remarks.append(f"The labels {', '.join(levels.apart[:4])} stay apart.")
    remarks += [
        f"The label {names[i]!r} is read as missing. If it is a class, list it in --classes."
        for i in np.flatnonzero(missing)
        if keys[i]
    ]
    classes, index = [names[i] for i in np.flatnonzero(kept)], np.cumsum(kept) - 1
    positive = None if options.positive is None else names[found[-1]]
    if positive is not None and positive not in classes:
        raise UsageError(f"--positive {positive!r} is not among --classes. Add it there.")
    values = [levels.first_cells[i] for i in np.flatnonzero(kept)]
    new_label = OTHER_CLASS if options.classes else _NEW_CLASS
    if positive is not None and len(classes) > 2:
        classes, index = [f"not {positive}", positive], np.arange(len(keys)) == found[-1]
        values = list(classes)
        new_label = OTHER_CLASS if options.classes else 0
    level_labels = np.where(kept, index, np.where(missing, NO_LABEL, OTHER_CLASS))
    labels = level_labels[levels.codes]

    count, rows = len(classes), np.count_nonzero(labels >= 0)
    numbered = set(classes) <= set(map(str, range(count + 1)))  # from 0 or 1, as classes are
    many_numbers = numeric and count > _MANY_CLASSES
    too_few_rows = count > 10 and rows < (5 if many_numbers and not numbered else 2) * count
    if numeric and (too_few_rows or count > limits.LIMITS["classes"]):
        raise UsageError(
            f"The target {column.name!r} has {count:,} distinct numbers in {rows:,} rows, so it is "
            "a quantity. Split such a continuous target into two classes with --threshold median "
            "or --threshold NUMBER."
        )
    remedy = "Check --target, or choose some with --classes."
    if not numeric and not options.classes and (several := _several_labels(names, column.name)):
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
        categories=levels.categories,
        gaps=frozenset(gaps),
    )
    return target, labels, remarks


def _several_labels(names: list[str], target: object) -> str | None:
    """A sentence, if some cells join labels that also occur alone. If they join them in more than
    one order, one combination would be several classes, and that is refused."""
    bare = {name.strip(_LIST_MARKS).casefold(): name for name in names[:1000]}
    for separator in _LABEL_SEPARATORS:
        spellings: dict[frozenset[str], list[str]] = defaultdict(list)
        for text, name in bare.items():
            parts = frozenset(part.strip(_LIST_MARKS) for part in text.split(separator))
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
