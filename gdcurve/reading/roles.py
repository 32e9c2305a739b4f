"""What the options say of each column of a sheet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from gdcurve.errors import UsageError
from gdcurve.reading.columns.kinds import Role
from gdcurve.reading.formats.sheet import Sheet
from gdcurve.reading.names import Names
from gdcurve.settings.fields import as_tuple
from gdcurve.settings.run import TableOptions

FILE_ORDER = "file-order"  # as the value of --time: the rows are in order of time
INDEX = "the index"


@dataclass(frozen=True)
class ColumnRoles:
    """Columns go by their exact names here."""

    target: str
    asked: Mapping[str, Role] = field(default_factory=dict)  # the features that an option names
    unwanted: Mapping[str, str] = field(default_factory=dict)  # the reason to leave each one out
    groups: tuple[str, ...] | None = ()  # the columns that --groups names; None to search
    time: tuple[str, ...] | None = ()  # likewise for --time: one column, or FILE_ORDER

    @classmethod
    def of(cls, sheet: Sheet, options: TableOptions, unwanted: Mapping[str, str]) -> Self:
        """`unwanted` gives the reason for each column that is left out unless an option asks."""
        names, target = sheet.names, _target(sheet, options)

        def named(option: str) -> list[str]:
            columns = [names.column(name, option) for name in getattr(options, option) or ()]
            return _without_target(columns, option, target)

        asked: dict[str, Role] = dict.fromkeys(named("columns"), "feature")
        # --categorical does not bring back a column that --columns left out.
        asked |= {
            name: "category"
            for name in named("categorical")
            if name in asked or not options.columns
        }
        asked |= dict.fromkeys(named("text"), "text")
        unwanted = {**unwanted, **dict.fromkeys(sheet.index, INDEX)}
        unwanted |= dict.fromkeys(names.shown if options.columns else (), "not in --columns")
        unwanted = {name: reason for name, reason in unwanted.items() if name not in asked}
        unwanted |= dict.fromkeys(named("drop"), "--drop")
        groups = _split_columns(names, options.groups or sheet.groups, "groups", target)
        time = _split_columns(names, options.time, "time", target)
        asked = {name: role for name, role in asked.items() if name not in unwanted}
        return cls(target, asked, unwanted, groups, time)

    def role(self, name: str) -> Role:
        if name in (self.time or ()):
            return "any"
        if name in (self.groups or ()):
            return "identifier"
        return "unused" if name in self.unwanted else self.asked.get(name, "any")


def _target(sheet: Sheet, options: TableOptions) -> str:
    names = sheet.names
    if (asked := sheet.target or options.target) is None:
        last = names.shown[-1]
        raise UsageError(f"Name the column to predict with --target. The last column is {last!r}.")
    if names.position(asked) is None and (nested := _lists_of_records(sheet)):
        raise UsageError(
            f"There is no column {asked!r}, and {nested[0]!r} holds lists of records, as the JSON "
            "of a labelling tool does. Export the labels as CSV, with a row for each example."
        )
    target = names.column(asked, "target")
    if names.given.count(target) > 1:
        raise UsageError(f"Several columns are called {target!r}. Rename all but the target.")
    return target


def _lists_of_records(sheet: Sheet) -> list[str]:
    first_row = sheet.frame.iloc[0].items()
    return [name for name, cell in first_row if type(cell) is list and dict in map(type, cell)]


def _split_columns(
    names: Names, asked: str | None, option: str, target: str
) -> tuple[str, ...] | None:
    if asked is None:
        return None
    if asked == "none":
        return ()
    is_a_name = names.position(asked) is not None  # a name may hold a comma
    if option == "time" and asked == FILE_ORDER and not is_a_name:
        return (FILE_ORDER,)
    parts = [asked] if is_a_name or option == "time" else as_tuple(asked)
    columns = [names.column(part, option) for part in parts]
    return tuple(dict.fromkeys(_without_target(columns, option, target)))


def _without_target(columns: list[str], option: str, target: str) -> list[str]:
    if target in columns and option not in ("columns", "categorical"):
        raise UsageError(f"--{option} names the target, {target!r}. Name another column.")
    return columns
