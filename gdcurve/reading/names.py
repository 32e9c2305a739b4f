"""The names of columns or classes, and finding the one that an option names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from gdcurve.errors import UsageError, unknown
from gdcurve.reading.cells import FEW, SAMPLE, cell_text, fold_label


class Names:
    """Names as `given`, and as `shown` to users. An exact spelling matches before a loose one."""

    def __init__(self, columns: Iterable[object]) -> None:
        given = [
            " ".join(map(cell_text, c)) if isinstance(c, tuple) else cell_text(c) for c in columns
        ]
        self.given = [re.sub(r"^Unnamed: [\d.]+$", "", name) for name in given]  # pandas' blank
        self._exact: dict[str, int] = {}
        seen = Counter[str]()
        for index, name in enumerate(self.given):
            stem = shown = name or f"column {index + 1}"
            while shown in self._exact:
                seen[stem] += 1
                shown = f"{stem} ({seen[stem] + 1})"
            self._exact[shown] = index
        self.shown = list(self._exact)  # distinct and never empty

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for index, shown in enumerate(self.shown):
            indices.setdefault(loosely(shown), []).append(index)
        return indices

    def position(self, name: str) -> int | None:
        """The index of the name that matches, or None. An ambiguous name raises an error."""
        matches = self._loose.get(loosely(name), [None])
        if len(matches) > 1 and cell_text(name) not in self._exact:
            first, second, *_ = (self.shown[index] for index in self._loose[loosely(name)])
            raise UsageError(f"{name!r} could be {first!r} or {second!r}. Spell it exactly.")
        return self._exact.get(cell_text(name), matches[0])

    def column(self, name: str, option: str) -> str:
        """The shown name of the column that an option, such as "drop", calls `name`."""
        return self.shown[self.find(name, f"--{option} column")]

    def find(self, name: str, kind: str) -> int:
        """As `position`, but an unknown name raises an error that calls it a `kind`."""
        if (position := self.position(name)) is not None:
            return position
        advice = ""
        if not name.isascii() and not "".join(self.given).isascii():
            advice = "\nIf the names look garbled, give the file's --encoding."
        numbers = sum(bool(re.fullmatch(r"-?[\d.]+", given)) for given in self.given)
        if "--target" in kind and (name.isdigit() or 2 * numbers >= len(self.given)):
            advice = "\nIf the first line is data, use --no-header and the column's number."
        raise UsageError(f"{unknown(kind, name, self.shown[:SAMPLE])}{advice}")


def loosely(name: object) -> str:
    """A key that is equal for names that differ in case, spaces, underscores or quotes."""
    return re.sub(r"""[\s_"']""", "", fold_label(name))


def name_words(name: str) -> str:
    """A name in lower case with spaces between its words, so that customerID is "customer id"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().casefold() or name


def by_reason(left_out: Mapping[str, str]) -> str:
    """The columns that are left out, grouped by the reason: "a, b (constant); c (empty)"."""
    groups: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        groups.setdefault(reason, []).append(name)
    return "; ".join(f"{abridged(names)} ({reason})" for reason, names in groups.items())


def abridged(items: Sequence[str], most: int = FEW) -> str:
    """The items with commas between them, cut short with "and 12 more" if there are many."""
    if len(items) <= most + 1:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"
