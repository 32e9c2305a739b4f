"""From the target column to classes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats, Ints
from gdcurve.datasets.user.cells import NOT_A_NUMBER, Levels, fold_label, tidy
from gdcurve.datasets.user.limits import MAX_CLASSES
from gdcurve.datasets.user.numbers import parse_numbers, read_numbers
from gdcurve.errors import GdcurveError, UsageError, unknown
from gdcurve.settings.run import TableOptions

NO_LABEL, OTHER_CLASS = -1, -2
MANY_CLASSES = 20


@dataclass(frozen=True)
class Target:
    labels: Ints  # an index into `classes`, NO_LABEL or OTHER_CLASS, for every row of every part
    classes: tuple[str, ...]
    positive: str | None = None
    threshold: float | None = None
    remarks: tuple[str, ...] = ()


def read_target(parts: list[tuple[pd.Series, str | None]], options: TableOptions) -> Target:
    """`parts` holds the training column, then any test column, each with its decimal mark."""
    training, decimal = parts[0]
    if options.threshold is None:
        joined = pd.concat([column.astype(object) for column, _ in parts])
        target = _named_classes(joined if parts[1:] else training, decimal, options)
    elif options.classes or options.positive:
        raise UsageError("--threshold makes the classes, so leave out --classes and --positive.")
    else:
        values = np.concatenate([parse_numbers(column, decimal=mark) for column, mark in parts])
        target = _split_at(options.threshold, values, training)
    _check_classes(target, training)
    return target


def _split_at(rule: float | Literal["median"], values: Floats, training: pd.Series) -> Target:
    known = pd.Series(values[: len(training)]).replace([np.inf, -np.inf], np.nan).dropna()
    if known.empty:
        raise _no_labels(training)
    threshold = float(known.median()) if rule == "median" else rule
    if not known.min() <= threshold < known.max():
        raise UsageError(
            f"The threshold {threshold:g} leaves one class: {training.name!r} runs from "
            f"{known.min():g} to {known.max():g}. Give a --threshold that some values are above."
        )
    labels = np.where(np.isfinite(values), values > threshold, NO_LABEL).astype(np.int32)
    classes = (f"at most {threshold:.12g}", f"above {threshold:.12g}")
    return Target(labels, classes, positive=classes[1], threshold=threshold)


def _named_classes(column: pd.Series, decimal: str | None, options: TableOptions) -> Target:
    if column.dtype.kind in "iuf" and not (options.classes or options.positive):
        _check_count(column.name, column.nunique(), column.count(), numeric=True)
    levels = Levels.of(column)
    numbers = read_numbers(pd.Series(levels.names[:1000], dtype=object), decimal)
    distinct_numbers = int(np.isfinite(numbers.values).sum())
    numeric = distinct_numbers > max(1, 9 * len(numbers.words))
    # Elsewhere None and '-' are labels. NA is how R writes a missing one.
    blank = NOT_A_NUMBER if numeric else {"", "na"}
    asked = {fold_label(name) for name in (*(options.classes or ()), options.positive or "")} - {""}
    missing = np.array([key in blank and key not in asked for key in levels.keys])
    kept = ~missing
    if options.classes:
        kept = np.isin(np.arange(len(kept)), [_find(name, levels) for name in options.classes])
    counts = levels.counts()
    remarks = [f"Labels {a!r} and {b!r} are one class." for a, b in levels.respelt[:3]]
    remarks += [
        f"The label {levels.names[i]!r} is read as missing. If it is a class, list it in --classes."
        for i in np.flatnonzero(missing)
        if levels.keys[i]
    ]
    codes = np.where(kept, np.cumsum(kept) - 1, np.where(missing, NO_LABEL, OTHER_CLASS))
    classes = tuple(name for name, keep in zip(levels.names, kept, strict=True) if keep)
    target = Target(codes.astype(np.int32)[levels.codes], classes, remarks=tuple(remarks))
    if options.positive is not None:
        positive = levels.names[_find(options.positive, levels)]
        return _against_the_rest(target, positive)
    _check_count(column.name, len(classes), counts[kept].sum(), numeric=numeric)
    if numeric and len(classes) > MANY_CLASSES:
        advice = f"Each of {len(classes)} numbers is a class. For a quantity, use --threshold."
        return replace(target, remarks=(*remarks, advice))
    return target


def _find(name: str, levels: Levels) -> int:
    key = fold_label(name)
    if key and key in levels.keys:
        return levels.keys.index(key)
    names = [shown for shown, key in zip(levels.names, levels.keys, strict=True) if key]
    raise unknown("class", tidy(name), names[:1000])


def _against_the_rest(target: Target, positive: str) -> Target:
    if positive not in target.classes:
        raise UsageError(f"--positive {positive!r} is not among --classes. Add it there.")
    if len(target.classes) <= 2:
        return replace(target, positive=positive)
    is_positive = target.labels == target.classes.index(positive)
    labels = np.where(target.labels < 0, target.labels, is_positive).astype(np.int32)
    return replace(target, labels=labels, classes=(f"not {positive}", positive), positive=positive)


def _check_count(name: object, classes: int, rows: int, *, numeric: bool) -> None:
    too_many = classes > MAX_CLASSES
    thin = classes > 10 and rows < 2 * classes
    if numeric and (too_many or thin or (classes > MANY_CLASSES and rows < 5 * classes)):
        raise UsageError(
            f"The target {name!r} has {classes:,} distinct numbers in {rows:,} rows, so it is a "
            "quantity. Split it into two classes with --threshold median or --threshold NUMBER."
        )
    if too_many or thin:
        cause = f"the limit is {MAX_CLASSES}" if too_many else "most occur once"
        raise GdcurveError(
            f"The target {name!r} has {classes:,} classes in {rows:,} rows, and {cause}. "
            "Check --target, or choose some with --classes."
        )


def _check_classes(target: Target, training: pd.Series) -> None:
    labels = target.labels[: len(training)]
    counts = np.bincount(labels[labels >= 0], minlength=len(target.classes))
    if not counts.any():
        raise _no_labels(training)
    if not counts.all():
        raise GdcurveError(
            f"The class {target.classes[counts.argmin()]!r} is in the test set but not in the "
            "training rows. Correct its spelling, or list the others in --classes."
        )
    if len(counts) == 1:
        raise GdcurveError(
            " ".join(
                [
                    f"The target {training.name!r} has only one class, {target.classes[0]!r}.",
                    *target.remarks[-1:],
                    "A classifier needs two or more: check --target and --classes.",
                ]
            )
        )
    if counts.sum() < len(counts) + 2:
        raise GdcurveError(
            f"{counts.sum()} labelled rows are too few to train and test on {len(counts)} "
            "classes. Add rows."
        )


def _no_labels(training: pd.Series) -> GdcurveError:
    return GdcurveError(f"No row has a label in {training.name!r}. Check --target.")
