"""Columns' names, and finding the column that an option names."""

import re
from collections import Counter
from collections.abc import Iterable

from gdcurve.datasets.user.cells import fold_text, tidy
from gdcurve.errors import UsageError, unknown

_PANDAS_BLANK = re.compile(r"Unnamed: \d+(?:\.\d+)?")


class Names:
    """A table's column names. Exact spellings match first, then any case or spacing."""

    def __init__(self, columns: Iterable[object]) -> None:
        given = [" ".join(map(tidy, c)) if isinstance(c, tuple) else tidy(c) for c in columns]
        self.given = ["" if _PANDAS_BLANK.fullmatch(name) else name for name in given]
        self.shown: list[str] = []  # distinct and never empty
        taken, seen = set(self.given), Counter[str]()
        for index, name in enumerate(self.given):
            stem = shown = name or f"column {index + 1}"
            while shown in taken and (seen[stem] or not name):
                seen[stem] += 1
                shown = f"{stem} ({seen[stem]})"
            seen[stem] = seen[stem] or 1
            taken.add(shown)
            self.shown.append(shown)
        self._exact = {name: index for index, name in enumerate(self.shown)}
        self._loose: dict[str, list[int]] = {}
        for index, name in enumerate(self.shown):
            self._loose.setdefault(_loosely(name), []).append(index)

    def position(self, name: str) -> int | None:
        if tidy(name) in self._exact:
            return self._exact[tidy(name)]
        matches = self._loose.get(_loosely(name), [])
        if len(matches) > 1:
            first, second, *_ = (self.shown[index] for index in matches)
            raise UsageError(f"{name!r} could be {first!r} or {second!r}. Spell it exactly.")
        return matches[0] if matches else None

    def find(self, name: str, option: str) -> int:
        position = self.position(name)
        if position is not None:
            return position
        error = unknown(f"{option} column", name, self.shown)
        numbers = sum(bool(re.fullmatch(r"-?[\d.]+", given)) for given in self.given)
        if 2 * numbers > len(self.given) and self.given[:2] not in (["0", "1"], ["1", "2"]):
            raise UsageError(
                f"{error}\nIf the first line is data, use --no-header and the column's number."
            )
        if not name.isascii() and not "".join(self.given).isascii():
            raise UsageError(f"{error}\nIf the names look garbled, save the file in UTF-8.")
        raise error


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]", "", fold_text(name))
