"""From the target column to classes."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.user import limits
from gdcurve.datasets.user.cells import NOT_A_NUMBER, Levels
from gdcurve.datasets.user.names import Names
from gdcurve.datasets.user.numbers import as_number, parse_numbers
from gdcurve.datasets.user.sheet import Sheet, joined
from gdcurve.errors import GdcurveError, UsageError
from gdcurve.settings.run import TableOptions

NO_LABEL, OTHER_CLASS = -1, -2
_MANY_CLASSES = 20  # more numbers than this are likely to be a quantity
_LABEL_SEPARATORS = "#;|,+/ "
_LIST_MARKS = "[]{}'\" "  # around the labels of a list, as Python and JSON write one
_ONE_LABEL = "A row can have only one class, so make a yes/no column for a label, and predict that."


class Target(NamedTuple):
    labels: Ints  # for every row, an index into `classes`, NO_LABEL or OTHER_CLASS
    classes: list[str]
    positive: str | None = None
    threshold: float | None = None
    remarks: tuple[str, ...] = ()


def read_target(sheets: list[Sheet], options: TableOptions) -> Target:
    """`sheets` are the training rows and any test rows."""
    name, rows = str(options.target), len(sheets[0].frame)
    if options.threshold is None:
        target = _named_classes(joined(sheets, name), options)
    else:
        values = [parse_numbers(sheet.column(name), sheet.decimal) for sheet in sheets]
        target = _split_at_threshold(np.concatenate(values), rows, options)
    _check_classes(target, name, rows)
    return target


def _split_at_threshold(values: Floats, rows: int, options: TableOptions) -> Target:
    if options.classes or options.positive:
        raise UsageError("--threshold makes the classes, so leave out --classes and --positive.")
    known = pd.Series(values[:rows][np.isfinite(values[:rows])])
    threshold = float(known.median() if options.threshold == "median" else options.threshold or 0)
    if len(known) and not known.min() <= threshold < known.max():
        raise UsageError(
            f"The threshold {threshold:g} leaves one class: the target runs from "
            f"{known.min():g} to {known.max():g}. Give a --threshold that some values are above."
        )
    labels = np.where(np.isfinite(values), values > threshold, NO_LABEL)
    classes = [f"at most {threshold:.12g}", f"above {threshold:.12g}"]
    return Target(labels, classes, classes[1], threshold)


def _named_classes(column: pd.Series, options: TableOptions) -> Target:
    levels = Levels.of(column, options.letter_case)
    keys = [key.casefold() for key in levels.keys]
    words = [not as_number(key) for key in keys[:1000] if key not in NOT_A_NUMBER]
    numeric = len(words) - sum(words) > max(1, 9 * sum(words))
    names = [k if k.lstrip("-").isdigit() else n for k, n in zip(keys, levels.names, strict=True)]
    # Elsewhere None and '-' are labels. NA is how R writes a missing one.
    blank = {""} if column.dtype == "category" else NOT_A_NUMBER if numeric else {"", "na"}
    missing = np.array([key in blank for key in keys])
    asked = [*(options.classes or ()), *filter(None, [options.positive])]
    finder = Names(names if asked else ())
    found = [finder.find(name, "class") for name in asked]
    missing[found] = False
    kept = np.isin(range(len(keys)), found[: len(options.classes)]) if options.classes else ~missing
    remarks = [f"Read the label {pair}: see --letter-case." for pair in levels.merged[:3]]
    remarks += [f"The labels {', '.join(levels.apart[:4])} stay apart."] * bool(levels.apart)
    remarks += [
        f"The label {names[i]!r} is read as missing. If it is a class, list it in --classes."
        for i in np.flatnonzero(missing)
        if keys[i]
    ]
    classes, index = [names[i] for i in np.flatnonzero(kept)], np.cumsum(kept) - 1
    positive = None if options.positive is None else names[found[-1]]
    if positive is not None and positive not in classes:
        raise UsageError(f"--positive {positive!r} is not among --classes. Add it there.")
    if positive is not None and len(classes) > 2:
        classes, index = [f"not {positive}", positive], np.arange(len(keys)) == found[-1]
    labels = np.where(kept, index, np.where(missing, NO_LABEL, OTHER_CLASS))[levels.codes]

    count, rows = len(classes), np.count_nonzero(labels >= 0)
    numbered = set(classes) <= set(map(str, range(count + 1)))  # from 0 or 1, as classes are
    doubt = numeric and count > _MANY_CLASSES
    thin = count > 10 and rows < (5 if doubt and not numbered else 2) * count
    if numeric and (thin or count > limits.LIMITS["classes"]):
        raise UsageError(
            f"The target {column.name!r} has {count:,} distinct numbers in {rows:,} rows, so it is "
            "a quantity. Split it into two classes with --threshold median or --threshold NUMBER."
        )
    remedy = "Check --target, or choose some with --classes."
    if not numeric and not options.classes and (several := _several_labels(names, column.name)):
        remedy = f"{several} {_ONE_LABEL}"
        remarks.append(f"{several} Each combination is a class of its own.")
    limits.check("classes", count, remedy)
    if thin:
        raise GdcurveError(f"Of the {count} classes of {column.name!r}, most occur once. {remedy}")
    if doubt:
        remarks.append(f"Each of {count} numbers is a class. For a quantity, use --threshold.")
    return Target(labels, classes, positive, remarks=tuple(remarks))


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


def _check_classes(target: Target, name: str, rows: int) -> None:
    training, test = (part[part >= 0] for part in np.split(target.labels, [rows]))
    counts = np.bincount(training, minlength=len(target.classes))
    if not len(training) or (rows < len(target.labels) and not len(test)):
        where = " of the test set" * bool(len(training))
        raise GdcurveError(f"No row{where} has a label in {name!r}. Check --target.")
    if not counts.all():
        raise GdcurveError(
            f"The class {target.classes[counts.argmin()]!r} is in the test set but not in the "
            "training rows. Correct its spelling, or list the others in --classes."
        )
    if len(counts) == 1:
        cause = [f"The target {name!r} has only one class, {target.classes[0]!r}.", *target.remarks]
        raise GdcurveError(" ".join([*cause[:2], "Check --target and --classes."]))
    if len(training) < len(counts) + 2:
        raise GdcurveError(
            f"{len(training)} labelled rows are too few to train and test. Add rows."
        )
