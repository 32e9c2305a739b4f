"""The paper's panels, the tables they are cut from and the texts, as catalogue.toml has them."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gdcurve.errors import UsageError, unknown

_SNAPSHOTS = Path(__file__).with_name("snapshots")


@dataclass(frozen=True)
class Origin:
    """A whole published table. It ships as a snapshot, unless it has a `sha256` instead."""

    name: str
    target: str
    credit: str
    caveat: str = ""
    uci: int | None = None  # the id of the live copy at UCI; `openml` is its id at OpenML
    openml: int | None = None
    damaged_uci: int | None = None  # the id of a copy that ucimlrepo garbles without an error
    identifier: str = ""  # a column of row names that other copies may have
    spellings: dict[str, str] = field(default_factory=dict)  # a live copy's value -> ours
    first_values: tuple[str, ...] = ()  # UCI's first row, if ours differs; it sets each level 0
    columns: tuple[str, ...] = ()  # these three describe a table that has no snapshot
    rows: int = 0
    sha256: str = ""  # of its canonical text

    @property
    def live_copy(self) -> str | None:
        if self.uci:
            return f"UCI {self.uci}"
        return f"OpenML {self.openml}" if self.openml else None

    @property
    def snapshot(self) -> Path | None:
        return None if self.sha256 else _SNAPSHOTS / f"{self.name}.csv.gz"


@dataclass(frozen=True)
class Panel:
    """One panel of Figure 1: a two-class problem, with the paper's sizes and axes."""

    name: str
    title: str
    paper_sizes: tuple[int, ...]
    xlim: tuple[float, float]
    ylim: tuple[float, float]
    source: Origin
    kind: Literal["continuous", "discrete"]
    positive: str  # the name of a class
    classes: dict[str, list[str]]  # class -> its values of the target; other rows are dropped
    rows: int  # these three are for listing a panel without loading it
    columns: int  # before constant ones are dropped
    positive_rows: int
    features: tuple[str, ...] = ()  # every column but the target, if empty
    complete_rows: bool = False
    median_split: bool = False  # the target's values become "above" and "not above"
    caveat: str = ""


@dataclass(frozen=True)
class Corpus:
    """Labelled texts. The snapshot has the columns text and label."""

    name: str
    rows: int
    positive: str
    positive_rows: int
    credit: str
    caveat: str

    @property
    def snapshot(self) -> Path:
        return _SNAPSHOTS / f"{self.name}.csv.gz"


def _frozen(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()}


def _panel(name: str, *, source: str, sizes: dict[str, int], **fields: Any) -> Panel:
    grid = range(sizes["first"], sizes["last"] + 1, sizes["step"])
    return Panel(name=name, source=SOURCES[source], paper_sizes=tuple(grid), **fields)


_CATALOGUE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

SOURCES = {name: Origin(name, **_frozen(entry)) for name, entry in _CATALOGUE["sources"].items()}
PANELS = {name: _panel(name, **_frozen(entry)) for name, entry in _CATALOGUE["panels"].items()}
CORPORA = {name: Corpus(name, **entry) for name, entry in _CATALOGUE["corpora"].items()}


def choices() -> dict[str, tuple[str, ...]]:
    """The datasets that each name stands for: itself, the panels of its table, or all panels."""
    names = {key: (key,) for key in (*PANELS, *CORPORA)} | {"all": tuple(PANELS)}
    for source in SOURCES:
        names[source] = tuple(key for key, panel in PANELS.items() if panel.source.name == source)
    return names


def expand(name: str) -> tuple[str, ...]:
    """The datasets that `name` stands for."""
    if name.casefold() in choices():
        return choices()[name.casefold()]
    if re.search(r"[./\\]", name):
        raise UsageError(f"--dataset names a built-in dataset. For a file, give --data {name}.")
    raise unknown("dataset", name, choices())


def uci_id(name: str) -> int | None:
    """The number in `uci:ID`, or None for any other kind of name."""
    if not name.casefold().startswith("uci:"):
        return None
    if not re.fullmatch("[1-9][0-9]{0,8}", name[4:]):
        raise UsageError(f"{name!r} needs the number in the dataset's UCI address, as in uci:53.")
    return int(name[4:])
