"""Settles a table's groups and times, from the options and from what its values show."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints
from gdcurve.datasets.dependence.copies import find_copies
from gdcurve.datasets.dependence.groups import find_groups, group_numbers, names_unit
from gdcurve.datasets.dependence.sample import Sample, Suspect
from gdcurve.datasets.dependence.times import find_time, moments, names_time
from gdcurve.datasets.table import Table
from gdcurve.datasets.user.cells import tidy
from gdcurve.datasets.user.names import Names
from gdcurve.errors import GdcurveError
from gdcurve.findings import Finding
from gdcurve.settings.run import TableOptions

_MOST_COLUMNS = 100  # are examined; a wider table is mostly measurements


def with_dependence(table: Table, columns: pd.DataFrame, options: TableOptions) -> Table:
    """`columns` is every column but the target, as it was read, for the table's rows."""
    group, time = (_named(columns, option, options) for option in ("groups", "time"))
    # A fixed test set is a split that the user has chosen, and it stands.
    seek_groups, seek_time = options.groups is None, options.time is None and not table.test_rows
    sample = None
    if seek_groups or seek_time:
        sample = Sample.of(columns[_examined(columns, (group, time))], table.labels)
    findings, groups, times, why = [], None, None, ""

    if sample and seek_groups and (suspects := find_groups(sample)):
        if table.test_rows:
            findings += _shared_with_test(table, columns, suspects[0].name)
        else:
            group, why = _settled(suspects, "groups", "to test on new ones")
    if group:
        groups = group_numbers(columns[group])
        _refuse_gaps(columns[group], groups < 0, "groups", why)
        text = f"Each {group} ({groups.max() + 1:,} in all) stays on one side of a split"
        findings.append(_told(text, group, "groups", why))

    why, features = "", {*table.numeric_names, *table.categorical_names} - {group}
    if sample and seek_time and (suspect := find_time(sample, features, groups)):
        time, why = _settled([suspect], "time", "to test on later rows")
    if time:
        times = moments(columns[time])
        _refuse_gaps(columns[time], ~np.isfinite(times), "time", why)
        findings.append(_told(f"Test rows are later by {time} than training rows", time, "time", why))

    copies = 0
    if (group or seek_groups) and not (time or table.test_rows):
        table = _without(table, {group})
        groups, copies = _with_copies(groups, find_copies(table))
    if copies:
        what = "text" if table.text_names else "row"
        text = f"Copies of a {what} ({copies:,}) stay on the same side of a split as their original."
        findings.append(Finding("split", f"{text} --groups none splits by row."))
    return replace(
        _without(table, {group, time}),
        groups=None if groups is None else groups.astype(np.int32),
        times=times,
        findings=(*table.findings, *findings),
        reading={**table.reading, "split": {"groups": group, "time": time, "copies": copies}},
    )


def _named(columns: pd.DataFrame, option: str, options: TableOptions) -> str | None:
    asked = getattr(options, option)
    if asked is None or asked.casefold() == "none":
        return None
    return columns.columns[Names(columns.columns).find(asked, f"--{option}")]


def _examined(columns: pd.DataFrame, taken: tuple[str | None, ...]) -> list[str]:
    kinds = {name: dtype.kind for name, dtype in columns.dtypes.items() if name not in taken}
    if len(kinds) <= _MOST_COLUMNS:
        return list(kinds)
    likeliest = sorted(
        kinds, key=lambda n: (not (names_unit(n) or names_time(n)), kinds[n] not in "OM", kinds[n] == "f")
    )
    return likeliest[:_MOST_COLUMNS]


def _settled(suspects: list[Suspect], option: str, purpose: str) -> tuple[str, str]:
    """The column and the reason for using it, unless there is doubt."""
    best, *rivals = suspects
    if best.sure and not rivals:
        return best.name, best.reason
    commands = " or ".join(f"--{option} {shlex.quote(each.name)}" for each in suspects)
    reasons = ", and ".join(each.reason for each in suspects)
    raise GdcurveError(
        f"{reasons[0].upper()}{reasons[1:]}, so a split by row may give too low an error.\n"
        f"Add {commands} {purpose}, or --{option} none to split by row."
    )


def _told(text: str, name: str, option: str, why: str) -> Finding:
    text += f", because {why}" if why else ""
    text += ". That column is not a feature."
    return Finding("split", text + f" --{option} none turns this off." * bool(why))


def _refuse_gaps(column: pd.Series, gaps: np.ndarray, option: str, why: str) -> None:
    if not gaps.any():
        return
    count, cell = int(gaps.sum()), column.iloc[gaps.argmax()]
    lacks = "no value" if option == "groups" else "no date or number"
    example = f", such as {tidy(cell)[:40]!r}" if isinstance(cell, str) and cell.strip() else ""
    role = f"The split must follow {column.name!r}, because {why}. But it" if why else None
    raise GdcurveError(
        f"{role or f'The --{option} column {column.name!r}'} has {lacks} in {count:,} "
        f"row{'s' * (count > 1)}{example}.\n"
        f"Fill or remove those rows, or split by row with --{option} none."
    )


def _shared_with_test(table: Table, columns: pd.DataFrame, name: str) -> list[Finding]:
    training, test = np.split(group_numbers(columns[name]), [table.training_rows])
    if not (shared := np.count_nonzero(np.isin(test, training) & (test >= 0))):
        return []
    text = (
        f"{shared:,} test rows share their {name} with training rows, so the error may be too low "
        f"for new ones. --groups {shlex.quote(name)} keeps them apart."
    )
    return [Finding("split", text, warning=True)]


def _with_copies(groups: Ints | None, copies: Ints | None) -> tuple[Ints | None, int]:
    """Groups that also hold each row's copies, and how many copies that brought in."""
    if copies is None:
        return groups, 0
    if groups is None:
        return copies, int(len(copies) - copies.max() - 1)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first = groups[np.unique(copies, return_index=True)[1]][copies]
    links = coo_array((np.ones(len(groups)), (groups, first)), shape=(groups.max() + 1,) * 2)
    joined = connected_components(links, directed=False)[1][groups]
    if np.bincount(joined).max() > len(groups) / 2:  # so many groups share rows that it is no slip
        return groups, 0
    return joined, int(np.count_nonzero(groups != first))


def _without(table: Table, names: set[str | None]) -> Table:
    if table.raw is not None:
        table = replace(table, raw=table.raw.drop(columns=list(names), errors="ignore"))
    for matrix, listed in (("numeric", "numeric_names"), ("codes", "categorical_names")):
        kept = {i: name for i, name in enumerate(getattr(table, listed)) if name not in names}
        if len(kept) < len(getattr(table, listed)):
            values = getattr(table, matrix).take(list(kept), axis=1)
            table = replace(table, **{matrix: values, listed: tuple(kept.values())})
    return table
