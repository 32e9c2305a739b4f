"""Settles a table's groups and times, from the options and from what its values show."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints
from gdcurve.datasets.dependence.copies import FEWEST_COPIES, find_copies
from gdcurve.datasets.dependence.groups import find_groups, group_numbers, names_unit
from gdcurve.datasets.dependence.sample import RowSample, Suspect
from gdcurve.datasets.dependence.times import find_time, names_time
from gdcurve.datasets.table import Table
from gdcurve.datasets.user.cells import tidy
from gdcurve.datasets.user.dates import moments
from gdcurve.datasets.user.names import Names
from gdcurve.errors import GdcurveError
from gdcurve.findings import Finding
from gdcurve.settings.run import TableOptions

_MOST_COLUMNS = 100  # are examined; a wider table is mostly measurements


def with_dependence(table: Table, columns: pd.DataFrame, options: TableOptions) -> Table:
    """`columns` is every column but the target, as it was read, for the table's rows."""
    group, time = (None if name == "none" else name for name in (options.groups, options.time))
    # A fixed test set is a split that the user has chosen, and it stands.
    seek_groups, seek_time = options.groups is None, options.time is None and not table.test_rows
    examined = (
        _examined(columns, {group, time, *table.text_names}) if seek_groups or seek_time else []
    )
    sample = RowSample.of(columns[examined], table.labels)
    findings, groups, times, why = [], None, None, ""
    copies = find_copies(table) if seek_groups else None

    if seek_groups and (suspects := find_groups(sample, copies)):
        if table.test_rows:
            findings += _shared_with_test(table, columns, suspects[0].name)
        else:
            group, why = _settled(suspects, "groups", options)
    if group:
        groups, table = group_numbers(columns[group]), _without(table, group)
        _refuse_gaps(columns[group], groups < 0, "groups", why)
        copies = find_copies(table)
        text = f"Split by {group}: each of its {groups.max() + 1:,} groups stays on one side."
        findings.append(_told(text, "groups", why))

    why, features = "", {*table.numeric_names, *table.categorical_names}
    if seek_time and (suspect := find_time(sample, features, groups)):
        time, why = _settled([suspect], "time", options)
    if time:
        times, table = moments(columns[time]), _without(table, time)
        _refuse_gaps(columns[time], ~np.isfinite(times), "time", why)
        text = f"Split by {time}: every test row is later than every training row."
        findings.append(_told(text, "time", why))

    copied = 0
    if copies is not None and not time:
        if table.test_rows:
            findings += _copied_to_test(table, copies)
        else:
            groups, copied = _with_copies(groups, copies)
    if copied:
        what = "text" if table.text_names else "row"
        text = f"Copies of a {what} ({copied:,} in all) stay on one side of a split."
        findings.append(Finding("split", f"{text} --groups none turns this off."))
    return replace(
        table,
        groups=None if groups is None else groups.astype(np.int32),
        times=times,
        findings=(*table.findings, *findings),
        reading={**table.reading, "split": {"groups": group, "time": time, "copies": copied}},
    )


def _examined(columns: pd.DataFrame, taken: set[str | None]) -> list[str]:
    kinds = {name: dtype.kind for name, dtype in columns.dtypes.items() if name not in taken}

    def unlikely(name: str) -> tuple[bool, ...]:
        return (
            not (names_unit(name) or names_time(name)),
            kinds[name] not in "OM",
            kinds[name] == "f",
        )

    return sorted(kinds, key=unlikely)[:_MOST_COLUMNS]


def _settled(suspects: list[Suspect], option: str, options: TableOptions) -> tuple[str, str]:
    """The column and the reason for using it, unless there is doubt."""
    best, *rivals = suspects
    wanted = (*options.categorical, *(options.columns or ()))  # as features, which it would not be
    if best.sure and not rivals and all(Names([best.name]).position(n) is None for n in wanted):
        return best.name, best.reason
    commands = " or ".join(f"--{option} {shlex.quote(each.name)}" for each in suspects)
    purpose = "if you will predict for new ones" if option == "groups" else "to test on later rows"
    raise GdcurveError(
        f"A split by row may give too low an error: {', and '.join(s.reason for s in suspects)}.\n"
        f"Add {commands} {purpose}, or --{option} none to split by row."
    )


def _without(table: Table, name: str) -> Table:
    table = table.without([name])
    if table.numeric_names or table.categorical_names or table.sparse is not None:
        return table
    if table.raw is None or table.raw.empty:
        raise GdcurveError(
            f"{name!r} decides the split, and no other column is left to learn from."
        )
    return table


def _told(text: str, option: str, why: str) -> Finding:
    if why:
        text += f" That is because {why}. The column is no feature; --{option} none turns this off."
    return Finding("split", text)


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


def _copied_to_test(table: Table, copies: Ints) -> list[Finding]:
    training, test = np.split(copies, [table.training_rows])
    if not (shared := int(np.isin(test, training).sum())):
        return []
    text = f"Copies of training rows are in the test set ({shared:,}), which lowers the error."
    return [Finding("split", text, warning=shared >= FEWEST_COPIES * len(test))]


def _with_copies(groups: Ints | None, copies: Ints) -> tuple[Ints, int]:
    """Groups that also hold each row's copies, and how many copies that brought in."""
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
