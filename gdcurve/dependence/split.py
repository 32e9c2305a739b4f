"""Settles how a user's table is split, and says so. `run` and `predict` share this."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gdcurve.arrays import Ints
from gdcurve.dependence.choice import Choice, choose, group_nominees
from gdcurve.dependence.copies import FEWEST_COPIES, find_copies
from gdcurve.dependence.rules import SplitRule
from gdcurve.dependence.text_copies import connected, first_equal
from gdcurve.findings import Finding
from gdcurve.reading.dataset import Dataset
from gdcurve.reading.roles import FILE_ORDER
from gdcurve.settings.command import quoted
from gdcurve.table import INDEPENDENT, Dependence, Table


@dataclass(frozen=True, eq=False)
class Split:
    dataset: Dataset  # without the columns that give its groups
    dependence: Dependence = INDEPENDENT
    findings: list[Finding] = field(default_factory=list)
    record: dict[str, Any] = field(default_factory=dict)  # for run.json
    # Where a guess is in doubt, the answer also gives the error under the `other` split. Each then
    # says what it tests on, with its option.
    other: "Split | None" = None
    tests_on: str = ""


def settle_split(dataset: Dataset, *, for_one_fit: bool = False) -> Split:
    """The split that the options and the search give. One fit is told of its features alone."""
    roles, table = dataset.source.roles, dataset.table
    copies = find_copies(table) if roles.groups is None else None
    nominees = group_nominees(dataset, copies) if roles.groups is None else []
    choice = choose(dataset, nominees)
    if table.test_rows and roles.groups is None:  # the user has chosen this split, and it stands
        split = _applied(dataset, Choice(time=choice.time), copies)
        if groups := choice.groups or choice.rival:
            what = f"share their {groups.name} with"
            remedy = f"--groups {quoted(groups.name)} keeps them apart."
            split.findings.extend(_shared_with_test(table, groups.keys, what, remedy))
        return split
    split = _applied(dataset, choice, copies)
    if for_one_fit:
        return replace(split, findings=_for_one_fit(dataset, split, choice.groups))
    return _with_other(split, dataset, choice, copies)


def _applied(dataset: Dataset, choice: Choice, copies: Ints | None) -> Split:
    grouping, timing, _ = choice
    findings = [_told(rule) for rule in (grouping, timing) if rule]
    groups = grouping.keys if grouping else None
    if grouping:
        dataset = _without_groups(dataset, grouping)
        copies = find_copies(dataset.table)  # rows may now differ in nothing but their group
    copied = 0
    if copies is not None and dataset.table.test_rows:
        findings += _shared_with_test(dataset.table, copies, "are copies of")
    elif copies is not None and not timing:
        groups, copied = _with_copies(groups, copies)
    if copied:
        what = "Copies and near copies" if dataset.table.text_names else "Copies of a row"
        text = f"{what} ({copied:,} in all) stay on one side of a split."
        findings.append(Finding("split", f"{text} --groups none turns this off."))
    dependence = Dependence(
        groups=None if groups is None else groups.astype(np.int32),
        times=timing.keys if timing else None,
        groups_are_copies=bool(copied and not grouping),
        tests_each_group=bool(grouping and grouping.name == FILE_ORDER),
    )
    record = {
        "groups": grouping and grouping.name,
        "time": timing and timing.name,
        "copies": copied,
    }
    return Split(dataset, dependence, findings, record)


def _with_other(split: Split, dataset: Dataset, choice: Choice, copies: Ints | None) -> Split:
    """The split with the other one that a doubtful guess leaves open, if there is one."""
    groups, time, rival = choice
    if rival:
        other = _applied(dataset, Choice(rival, time), None)
        phrases = _tests_on(groups or rival, follows=bool(groups)), _tests_on(rival, follows=True)
    elif doubtful := next((rule for rule in (groups, time) if rule and not rule.sure), None):
        others = Choice(time=time) if doubtful is groups else Choice(groups)
        other = _applied(dataset, others, copies)
        phrases = _tests_on(doubtful, follows=True), _tests_on(doubtful, follows=False)
    else:
        return split
    return replace(split, tests_on=phrases[0], other=replace(other, tests_on=phrases[1]))


def _tests_on(rule: SplitRule, *, follows: bool) -> str:
    """What a split tests on if it follows the rule, or if it does not, with the option for that."""
    option = f"--{rule.option} {quoted(rule.name) if follows else 'none'}"
    if rule.option == "time":
        return f"on {'later' if follows else 'random'} rows ({option})"
    if rule.name != FILE_ORDER:
        return f"on {'new' if follows else 'known'} values of {rule.name} ({option})"
    if follows:
        return (
            "on parts of the file that it was not trained on, which holds if the rows are in order "
            "of time (--time file-order) or come in groups (--groups COLUMN)"
        )
    return f"on random rows, which holds if the file is only sorted ({option})"


def _without_groups(dataset: Dataset, rule: SplitRule) -> Dataset:
    """A column that an option asks for stays a feature."""
    asked = dataset.source.roles.asked
    return dataset.without([name for name in rule.columns if name not in asked], "groups the rows")


def _for_one_fit(dataset: Dataset, split: Split, groups: SplitRule | None) -> list[Finding]:
    if not groups or groups.sure or split.dataset is dataset:
        return []
    text = (
        f"{groups.name!r} is not used as a feature, because {groups.reason} and new rows may have "
        "new values. If they will have these same values, keep it with --groups none."
    )
    return [Finding("split", text, warning=True)]


def _told(rule: SplitRule) -> Finding:
    name = "the rows' order" if rule.name == FILE_ORDER else " and ".join(rule.columns)
    if rule.option == "groups":
        effect = f"each of the {rule.keys.max() + 1:,} groups stays on one side"
        fate = "each is a group of its own"
    else:
        effect, fate = "every test row is later than every training row", "they count as the latest"
    sentences = [f"Split by {name}: {effect}."]
    if rule.gaps:
        sentences.append(f"Some rows have no value there ({rule.gaps:,}), and {fate}.")
    if rule.reason:
        sentences.append(f"That is because {rule.reason}. --{rule.option} none turns this off.")
    return Finding("split", " ".join(sentences))


def _shared_with_test(table: Table, keys: Ints, what: str, remedy: str = "") -> list[Finding]:
    """A warning, if enough of a fixed test set's rows share their key with training rows."""
    training, test = np.split(keys, [table.training_rows])
    if (count := np.isin(test, training).sum()) < FEWEST_COPIES * len(test):
        return []
    text = f"{count:,} test rows {what} training rows, so the error may be too low for new ones."
    return [Finding("split", f"{text} {remedy}".strip(), warning=True)]


def _with_copies(groups: Ints | None, copies: Ints) -> tuple[Ints, int]:
    """Groups that also hold each row's copies, and how many copies that brought in."""
    if groups is None:
        return copies, int(len(copies) - copies.max() - 1)
    first = groups[first_equal(copies)]
    joined = connected(np.stack([groups, first]), groups.max() + 1)[groups]
    if np.bincount(joined).max() > len(groups) / 2:  # so many groups share rows that it is no slip
        return groups, 0
    return joined, int(np.count_nonzero(groups != first))
