"""Columns that say which row this is, or when, instead of what it is like."""

import re

import numpy as np
import pandas as pd

from gdcurve.arrays import Floats
from gdcurve.datasets.user.cells import NOT_A_NUMBER, Levels
from gdcurve.datasets.user.text import mean_words

IDENTIFIER = "identifier"
REPEATED_IDENTIFIER = "repeated identifier"
COUNTER = "row counter"
DATE = "date or time"
FREE_TEXT = "free text"

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_ID_WORDS = {"id", "uuid", "guid", "identifier", "rownames"}
_JOINED_ID = re.compile(
    r"(?:account|case|client|cust|customer|employee|item|member|order|passenger|patient|person"
    r"|product|record|row|sample|session|store|student|subject|transaction|user)id"
)
_CODE_WORDS = {"code", "zip", "zipcode", "postcode"}
_SERIAL_WORDS = {"number", "num", "no", "nr", "key", "serial", "phone"}
_DATE_WORDS = {"date", "datetime", "timestamp", "dob", "datum", "fecha"}
_TEXT_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "description"}
# Spreadsheet days, seconds since 1970 and milliseconds since 1970.
_DATE_RANGES = ((10_000, 75_000), (1e8, 5e9), (1e11, 5e12))

_MONTH = (
    r"(?:jan(?:uary?|vier)?|feb(?:ruary?)?|févr?(?:ier)?|m[aä]r(?:ch|s|z)?|a[pv]r(?:il)?|ma[yi]"
    r"|ju[nl][eyi]?|juin|juil(?:let)?|aug(?:ust)?|août|sept?(?:ember|embre)?|o[ck]t(?:ober|obre)?"
    r"|nov(?:ember|embre)?|d[eé][cz](?:ember|embre)?|ene|abr|ago|dic)\.?"
)
_DAY = r"(?:[0-2]?\d|3[01])(?:st|nd|rd|th)?"
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_CLOCK = r"[0-2]?\d:[0-5]\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?"
_CALENDAR = "|".join(
    [
        rf"{_YEAR}[-/. ]+(?:{_DAY}|{_MONTH})[-/. ]+{_DAY}\.?",
        rf"{_DAY}[-/.] ?{_DAY}[-/.] ?(?:{_YEAR}|\d\d)",
        rf"{_DAY}[-/. ]*{_MONTH}[-/, ]*(?:{_YEAR}|\d\d)",
        rf"{_MONTH}[-/ ]*(?:{_DAY}[-/, ]+)?(?:{_YEAR}|\d\d)",
        rf"{_YEAR}[-/](?:0?\d|1[0-2]|{_MONTH})|(?:0?\d|1[0-2])/{_YEAR}",
        rf"{_YEAR}年\d+月(?:\d+日)?|{_YEAR}\d{{4}}t\d{{4,6}}z?",
        rf"{_MONTH} {_DAY} {_CLOCK}(?: [-+\w]+)? {_YEAR}",
    ]
)
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)\w*,? )?(?:{_CALENDAR})(?:[t,: ]+{_CLOCK}.{{0,16}})?"
    rf"|{_CLOCK}"
)
_CALENDAR_CYCLE = 53  # hours, days and weeks also rise by one, and are real features
_FEW_GROUPS = 30


def names_identifier(name: str) -> bool:
    words = _words(name)
    return name == "#" or any(
        w in _ID_WORDS or _JOINED_ID.fullmatch(w) for w in words[:1] + words[-1:]
    )


def names_code(name: str) -> bool:
    """Postcodes and other codes are written in digits, but are no quantities."""
    return not _CODE_WORDS.isdisjoint(_words(name)[-1:]) and "of" not in _words(name)


def names_few_groups(counts: np.ndarray) -> bool:
    """Whether an ID column tells a few groups apart, as store_id may, and not individuals."""
    return len(counts) <= _FEW_GROUPS and counts.sum() >= 5 * len(counts)


def why_not_numeric(name: str, values: Floats) -> str | None:
    """Why these numbers, none missing, are no measurement. `name` is '' if there is none."""
    low, high = values.min(), values.max()
    if low >= _DATE_RANGES[0][0] and _are_dates(name, values, low, high):
        return DATE
    if values[0] % 1 or (values != np.floor(values)).any():
        return None
    rows, distinct = len(values), len(pd.unique(values))
    steps = np.diff(values)
    by_one = max(np.mean(steps == 1), np.mean(steps == -1))
    if distinct == rows:
        # Drawn at random from their range, the values would tie rows^2 / (2 range) times. So
        # a measurement has ties where a counter, even shuffled or with gaps, has none.
        if (by_one == 1 and rows >= 5) or rows**2 / (2 * (high - low + 1)) >= 10:
            return COUNTER
        if rows >= 20 and low >= 1e11 and len(f"{low:.0f}") == len(f"{high:.0f}"):
            return IDENTIFIER
    if by_one >= 0.75 and distinct > _CALENDAR_CYCLE and distinct >= rows / 20:
        return COUNTER
    if _serial(name) and (distinct >= 0.95 * rows or (by_one >= 0.75 and distinct >= rows / 10)):
        return IDENTIFIER
    return None


def why_not_categorical(name: str, levels: Levels) -> str | None:
    """Why this text is no set of categories."""
    present = [index for index, key in enumerate(levels.keys) if key not in NOT_A_NUMBER]
    if not present:
        return None
    counts = levels.counts()[present]
    sample = [levels.keys[index] for index in present[:200]]
    if np.mean([bool(_DATE.fullmatch(key)) for key in sample]) >= 0.8:
        return DATE
    words = mean_words(sample)
    once = np.count_nonzero(counts == 1)
    if words >= 3 and _TEXT_WORDS.intersection(_words(name)):
        return FREE_TEXT
    if words >= 5 and once >= max(5, len(counts) / 2):
        return FREE_TEXT
    # A value seen once says nothing about another row.
    if once == len(levels.codes) or (once > 10 and once > 0.6 * counts.sum()):
        return FREE_TEXT if words >= 4 else IDENTIFIER
    return None


def _words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD_BREAK.split(name) if word]


def _serial(name: str) -> bool:
    """Whether the name suggests an identifier, given values that do too."""
    words = _words(name)
    return words in ([], ["index"], ["idx"], ["row"]) or words[-1] in _SERIAL_WORDS


def _are_dates(name: str, values: Floats, low: float, high: float) -> bool:
    if low >= 19000101 and high <= 21001231:
        month, day = values // 100 % 100, values % 100
        return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())
    words = _words(name)
    dated = _DATE_WORDS.intersection(words) and words[-2:] != ["to", "date"]
    timed = low >= 1e8 and words[-1:] in (["at"], ["time"], ["ts"])
    return bool(dated or timed) and any(a <= low and high <= b for a, b in _DATE_RANGES)
