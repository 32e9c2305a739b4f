"""Columns that give the label away, and what is said of the columns that decide the split."""

import numpy as np
import pandas as pd
import pytest
from read_tables import load_and_split

from gdcurve.settings.run import TableOptions

ROWS = 300
RNG = np.random.default_rng(0)
CLASSES = ["happy", "unhappy", "neutral"]
LABELS = RNG.integers(3, size=ROWS)
Y = pd.Series(np.array(CLASSES)[LABELS])
WORDS = [first + second for first in "bdfgklmnprst" for second in "aeiou"]
PROSE = pd.Series([" ".join(RNG.choice(WORDS, 7)) for _ in range(ROWS)])
NOISE = pd.Series(RNG.normal(size=ROWS))
SOME = RNG.random(ROWS) < 0.3
REASONS = pd.Series(RNG.choice(["slow", "rude", "price"], ROWS))
YEARS = pd.Series(RNG.integers(1900, 2000, ROWS)).astype(str)


def load(groups="none", time="none", **columns):
    frame = pd.DataFrame({"noise": NOISE, "y": Y, **columns})
    return load_and_split(frame, TableOptions(target="y", groups=groups, time=time))


@pytest.mark.parametrize(
    ("cells", "leaks"),
    [
        (PROSE + " " + Y, True),
        (PROSE + np.where(Y == "unhappy", " refunded", ""), True),
        (PROSE + np.where((Y == "unhappy") & ~SOME, " refunded", ""), False),
        (PROSE + " " + Y + RNG.choice([*"abcde"], ROWS), False),  # informative, by many words
        (PROSE.where((Y == "unhappy") & SOME), True),
        (REASONS.where((Y == "unhappy") & SOME), True),
        (NOISE.where((Y == "unhappy") & SOME), True),
        (("was " + Y).where(SOME), True),
        ((LABELS + NOISE / 100).where(SOME), True),
        (REASONS.where(SOME), False),
        (REASONS.where((Y == "unhappy") & (Y.index < 12)), False),  # too few to tell from luck
        (YEARS + Y.str.upper(), True),
        (YEARS + REASONS, False),
        (pd.Series(list(np.c_[NOISE, LABELS, LABELS] + 0.5)), True),
    ],
)
def test_what_gives_the_label_away(cells, leaks):
    table = load(c=cells)
    assert not table.reading["left_out"]
    assert table.reading["gives_label_away"] == (["c"] if leaks else [])
    assert any(finding.warning for finding in table.findings) == leaks


def test_a_small_topic_with_a_word_of_its_own_is_no_leak():
    is_small = Y.index < 30
    table = load(y=Y.mask(is_small, "drinks"), c=PROSE + np.where(is_small, " coffee", ""))
    assert not table.reading["gives_label_away"]


@pytest.mark.parametrize("groups", ["site", "site,patient_id"])
def test_a_column_that_decides_the_split_is_no_leak(groups):
    columns = {"site": Y + REASONS, "patient_id": range(ROWS)}
    assert load(**columns).reading["gives_label_away"] == ["site"]
    reading = load(groups, **columns).reading
    assert not reading["gives_label_away"] and not reading["categorical"]
