"""Settles a table's groups and times, from the options and from what its values show."""

import shlex
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gdcurve.arrays import Ints
from gdcurve.datasets.clues import FILE_ORDER, Clues
from gdcurve.datasets.table import Table
from gdcurve.datasets.user.cells import cell_text
from gdcurve.datasets.user.dates import moments
from gdcurve.datasets.user.report import with_reading_findings
from gdcurve.dependence import order
from gdcurve.dependence.copies import FEWEST_COPIES, find_copies
from gdcurve.dependence.groups import find_groups, group_numbers, names_unit
from gdcurve.dependence.identifiers import find_unit_in_identifier
from gdcurve.dependence.sample import RowSample, Suspect, name_words
from gdcurve.dependence.text_copies import connected
from gdcurve.dependence.times import find_time, names_time
from gdcurve.errors import GdcurveError
from gdcurve.findings import Finding

_MOST_COLUMNS = 100  # are examined; a wider table is mostly measurements
_SERIES = "neighbouring rows are alike, as in a series"


@dataclass(frozen=True, eq=False)
class _Choice:
    """What the split follows: the groups, or the time."""

    columns: pd.DataFrame
    reason: str = ""  # why it was chosen; empty if an option names it
    stays_a_feature: bool = False

    @property
    def name(self) -> str:
        return ",".join(self.columns)


def with_dependence(table: Table) -> Table:
    """A user's table with its `groups` and `times`, and without the columns that they come from.

    Its findings and `reading["split"]` say what was decided. In doubt, the run stops and asks.
    """
    clues = table.clues
    assert clues is not None
    copies = find_copies(table) if clues.groups is None else None
    grouping, timing, findings = _choose(table, clues, copies)

    groups = times = None
    if grouping:
        groups, table = _groups_of(grouping), _without(table, grouping)
        copies = find_copies(table)  # rows may now differ in nothing but their group
        findings.append(_told_of_groups(grouping, int(groups.max()) + 1))
    if timing:
        times, table = moments(timing.columns[timing.name]), _without(table, timing)
        _refuse_gaps(timing.columns[timing.name], ~np.isfinite(times), "time", timing.reason)
        findings.append(_told_of_time(timing))

    copied = 0
    if copies is not None and not timing:
        if table.test_rows:
            findings += _copied_to_test(table, copies)
        else:
            groups, copied = _with_copies(groups, copies)
    if copied:
        what = "Copies and near copies" if table.text_names else "Copies of a row"
        text = f"{what} ({copied:,} in all) stay on one side of a split."
        findings.append(Finding("split", f"{text} --groups none turns this off."))

    left_to_us = clues.groups is None and clues.time is None and not table.test_rows
    split = {
        "groups": grouping and grouping.name,
        "time": timing and timing.name,
        "copies": copied,
        "order_in_doubt": left_to_us and not (grouping or timing) and order.has_runs(table),
    }
    settled = replace(
        table,
        clues=None,
        groups=None if groups is None else groups.astype(np.int32),
        groups_are_copies=bool(copied and not grouping),
        times=times,
        findings=(*table.findings, *findings),
        reading={**table.reading, "split": split},
    )
    split_by = [name for choice in (grouping, timing) if choice for name in choice.columns]
    return with_reading_findings(settled, split_by)


def without_split_columns(table: Table) -> Table:
    """A user's table with the features that `with_dependence` leaves, for a fit with no split.

    It looks only for what could be a feature. In doubt it does not ask, and keeps the columns.
    """
    clues = table.clues
    assert clues is not None
    features = {*table.column_names, *(() if table.raw is None else table.raw)}
    if features.isdisjoint(_examined(table, clues)):
        return table
    if table.raw is None and not any(map(names_time, features)):
        clues = replace(clues, time=clues.time or ())
    try:
        copies = find_copies(table) if clues.groups is None else None
        grouping, timing, _ = _choose(table, clues, copies)
    except GdcurveError:
        return table
    left_out = dict(table.reading["left_out"])
    for choice, reason in (grouping, "groups the rows"), (timing, "orders the rows in time"):
        if choice and not choice.stays_a_feature:
            table = _without(table, choice)
            left_out |= {name: reason for name in choice.columns if name in features}
    return with_reading_findings(replace(table, reading={**table.reading, "left_out": left_out}))


def _choose(
    table: Table, clues: Clues, copies: Ints | None
) -> tuple[_Choice | None, _Choice | None, list[Finding]]:
    """The groups, the time, and any warning. Plain evidence is used before any doubt is raised."""
    grouping = _Choice(clues.columns[list(clues.groups)]) if clues.groups else None
    timing = _named_time(clues.columns, *clues.time) if clues.time else None
    if clues.groups is not None and clues.time is not None:
        return grouping, timing, []
    sample = RowSample(table, clues.columns[_examined(table, clues)])
    suspects = find_groups(sample, copies) if clues.groups is None else []
    if table.test_rows:  # the user has chosen this split, and it stands
        return grouping, timing, _shared_with_test(table, clues.columns, suspects)

    if suspects and suspects[0].sure:
        grouping = _settled(suspects, "groups", clues)
    elif clues.groups is None and (starts := find_unit_in_identifier(sample)) is not None:
        reason = f"rows whose {starts.name} starts alike, as in {starts.iloc[0]!r}, are alike"
        grouping = _Choice(starts.to_frame(), reason)
    if clues.time is None:
        groups = _groups_of(grouping) if grouping else None
        if found := find_time(sample, groups):
            timing = _settled([found], "time", clues)
        elif clues.groups is None and not grouping and order.is_a_series(table):
            timing = replace(_named_time(clues.columns.iloc[:, :0], FILE_ORDER), reason=_SERIES)
    # Time explains why rows with one temperature, say, are alike. It does not explain a code.
    is_explained = timing and suspects and sample.is_number(suspects[0].name)
    if suspects and not grouping and not is_explained:
        grouping = _settled(suspects, "groups", clues)
    return grouping, timing, []


def _named_time(columns: pd.DataFrame, name: str) -> _Choice:
    if name in columns:
        return _Choice(columns[[name]])
    return _Choice(pd.DataFrame({FILE_ORDER: np.arange(len(columns))}))


def _examined(table: Table, clues: Clues) -> list[str]:
    # People's names are read as text, and may be groups. Other text is searched for copies.
    prose = [key for key in table.text_names if not (names_unit(key) or "name" in name_words(key))]
    taken = {*(clues.groups or ()), *(clues.time or ()), *prose}
    kinds = {name: dtype.kind for name, dtype in clues.columns.dtypes.items() if name not in taken}

    def unlikeliness(name: str) -> tuple[bool, ...]:
        """Telling names come first, then text and dates, then whole numbers."""
        has_telling_name = names_unit(name) or names_time(name)
        return not has_telling_name, kinds[name] not in "OM", kinds[name] == "f"

    return sorted(kinds, key=unlikeliness)[:_MOST_COLUMNS]


def _settled(suspects: list[Suspect], option: str, clues: Clues) -> _Choice:
    """The best suspect, unless it is unsure, has a rival, or was asked for as a feature."""
    best, *rivals = suspects
    if best.sure and not rivals and (best.stays_a_feature or best.name not in clues.wanted):
        return _Choice(clues.columns[[best.name]], best.reason, best.stays_a_feature)
    commands = " or ".join(f"--{option} {shlex.quote(each.name)}" for each in suspects)
    purpose = "if you will predict for new ones" if option == "groups" else "to test on later rows"
    raise GdcurveError(
        f"A split by row may give too low an error: {', and '.join(s.reason for s in suspects)}.\n"
        f"Add {commands} {purpose}, or --{option} none to split by row."
    )


def _groups_of(grouping: _Choice) -> Ints:
    """Each combination of the columns' values is a group."""
    groups = np.zeros(len(grouping.columns), np.int64)
    for _, column in grouping.columns.items():
        numbers = group_numbers(column)
        _refuse_gaps(column, numbers < 0, "groups", grouping.reason)
        groups = pd.factorize(groups * (numbers.max() + 1) + numbers)[0]
    return groups


def _without(table: Table, choice: _Choice) -> Table:
    if choice.stays_a_feature:
        return table
    table = table.without(list(choice.columns))
    if table.numeric_names or table.categorical_names or table.sparse is not None:
        return table
    if table.raw is None or table.raw.empty:
        raise GdcurveError(
            f"{choice.name!r} decides the split, and no other column is left to learn from."
        )
    return table


def _told_of_groups(grouping: _Choice, count: int) -> Finding:
    names = " and ".join(grouping.columns)
    text = f"Split by {names}: each of the {count:,} groups stays on one side."
    return _told(text, "groups", grouping)


def _told_of_time(timing: _Choice) -> Finding:
    name = "the rows' order" if timing.name == FILE_ORDER else timing.name
    return _told(
        f"Split by {name}: every test row is later than every training row.", "time", timing
    )


def _told(text: str, option: str, choice: _Choice) -> Finding:
    if choice.reason:
        text += f" That is because {choice.reason}."
        if choice.name != FILE_ORDER and not choice.stays_a_feature:
            text += " The column is no feature."
        text += f" --{option} none turns this off."
    return Finding("split", text)


def _refuse_gaps(column: pd.Series, gaps: np.ndarray, option: str, reason: str) -> None:
    if not gaps.any():
        return
    count, cell = int(gaps.sum()), column.iloc[gaps.argmax()]
    lacks = "no value" if option == "groups" else "no date or number"
    example = (
        f", such as {cell_text(cell)[:40]!r}" if isinstance(cell, str) and cell.strip() else ""
    )
    subject = f"The --{option} column {column.name!r}"
    if reason:
        subject = f"The split must follow {column.name!r}, because {reason}. But it"
    raise GdcurveError(
        f"{subject} has {lacks} in {count:,} {'row' if count == 1 else 'rows'}{example}.\n"
        f"Fill or remove those rows, or split by row with --{option} none."
    )


def _shared_with_test(
    table: Table, columns: pd.DataFrame, suspects: list[Suspect]
) -> list[Finding]:
    if not suspects:
        return []
    name = suspects[0].name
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
    first = groups[np.unique(copies, return_index=True)[1]][copies]
    joined = connected(np.stack([groups, first]), groups.max() + 1)[groups]
    if np.bincount(joined).max() > len(groups) / 2:  # so many groups share rows that it is no slip
        return groups, 0
    return joined, int(np.count_nonzero(groups != first))
