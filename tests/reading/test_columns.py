"""Which columns are numbers, which are levels and which are left out."""

import json

import numpy as np
import pandas as pd
import pytest
from read_tables import load_table

from gdcurve.errors import GdcurveError, UsageError
from gdcurve.reading import limits
from gdcurve.reading.cells import fold_label
from gdcurve.reading.columns.dates import Date
from gdcurve.reading.columns.durations import Duration
from gdcurve.settings.run import TableOptions

ROWS = 1000
RNG = np.random.default_rng(2)
BASE = pd.DataFrame({"noise": RNG.normal(size=ROWS), "y": RNG.choice(["a", "b"], ROWS)})
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(0, 900, ROWS), "D")
WORDS = ["the", "parcel", "came", "late", "and", "was", "open", "again", "but", "fine"]


def load(frame=BASE, **options):
    return load_table(frame, TableOptions(**{"target": "y"} | options))


def kind(name, values, **options):
    table = load(BASE.iloc[: len(values)].assign(**{name: values}), **options)
    if isinstance(column := table.schema.columns.get(name), Date | Duration):
        return type(column).__name__.lower()
    for found in ("numeric", "vectors", "categorical", "tick_boxes", "text"):
        if name in table.reading[found]:
            return found
    return table.reading["left_out"][name]


def test_folding():
    for spellings in (["yes", " YES", "Yes.", "ｙｅｓ"], [1, 1.0, "1.0", "01"], [True, "TRUE"]):
        assert len(set(map(fold_label, spellings))) == 1
    different = ["1", "-1", "1.5", "a b", "ab", "A+", "A-", 2**60, 2**60 + 1]
    assert len(set(map(fold_label, different))) == len(different)


KINDS = [
    ("n", np.arange(ROWS), "row counter"),
    ("n", np.arange(8), "row counter"),
    ("n", np.sort(RNG.choice(4 * ROWS, ROWS, replace=False)), "row counter"),
    ("n", RNG.permutation(ROWS) + 5000, "row counter"),
    ("n", np.arange(ROWS) % 300, "row counter"),
    ("n", np.cumsum(RNG.random(ROWS) < 0.9), "row counter"),
    ("Account No", RNG.integers(10**6, 10**9, ROWS), "identifier"),
    ("card", RNG.integers(4 * 10**15, 5 * 10**15, ROWS), "identifier"),
    ("ref", [f"K{n}" for n in range(ROWS)], "identifier"),
    ("ticket", [f"PC {n}" if n % 4 == 0 else str(7 * n) for n in range(ROWS)], "row counter"),
    ("patientId", RNG.integers(0, 200, ROWS), "repeated identifier"),
    ("PATIENTID", RNG.integers(0, 200, ROWS), "repeated identifier"),
    ("store_id", RNG.integers(0, 8, ROWS), "categorical"),
    ("Zip Code", RNG.integers(10_000, 10_040, ROWS), "categorical"),
    ("pipe ID", RNG.random(ROWS), "numeric"),
    ("age", np.sort(RNG.integers(18, 90, ROWS)), "numeric"),
    ("age", np.sort(RNG.integers(18, 60, 25)), "numeric"),
    ("paid", np.sort(RNG.choice(10**6, ROWS, replace=False)), "numeric"),
    ("sales to date", RNG.integers(20_000, 60_000, ROWS), "numeric"),
    ("dose", np.linspace(0, 1, ROWS), "numeric"),
    ("hour", np.arange(ROWS) % 24, "numeric"),
    ("wait", DAYS - DAYS.min(), "duration"),
    ("town", [f"Town {n}" for n in RNG.integers(0, 500, ROWS)], "categorical"),
    ("band", [f"Decile {n}" for n in RNG.integers(10, 20, ROWS)], "categorical"),
    ("children", RNG.choice(["0", "1", "2", "3+"], ROWS), "numeric"),
    ("network", RNG.choice(["3G", "4G", "5G"], ROWS), "numeric"),
    ("ages", RNG.choice(["10-14", "15-19", "20-24"], ROWS), "categorical"),
    ("month", RNG.choice(["may", "jun", "jul"], ROWS), "categorical"),
    ("flag", RNG.choice(["x", ""], ROWS), "categorical"),
    ("grade", pd.Categorical(RNG.integers(0, 4, ROWS)), "categorical"),
    ("review", [" ".join(RNG.choice(WORDS, 8)) for _ in range(ROWS)], "text"),
    ("same", ["Yes", "YES "] * 10, "constant"),
    ("same", [3.0, np.nan] * 10, "constant"),
    ("none", [None, "?"] * 10, "empty"),
    ("when", DAYS, "date"),
    ("when", DAYS.tz_localize("UTC").astype(str), "date"),
    ("when", DAYS.date, "date"),
    ("when", DAYS.strftime("%Y%m%d").astype(int), "date"),
    ("Start date", (DAYS - pd.Timestamp("1899-12-30")).days, "date"),
    ("created_at", (DAYS - pd.Timestamp(0)).total_seconds(), "date"),
]


def drawn(*choices):
    return RNG.choice(choices, ROWS)


def phrases(words, fewest, most, between=" "):
    counts = RNG.integers(fewest, most + 1, ROWS)
    return [between.join(RNG.choice(words, count, replace=False)) for count in counts]


NAMES = [first + second + "n" for first in "bdfgklmnprst" for second in ("a", "e", "io", "u")]
TRAVEL = ["Bus", "Train", "Own car", "Car pool", "Ferry"]
KINDS += [
    ("query", phrases(NAMES, 2, 3), "text"),
    ("posted", phrases(NAMES, 6, 9)[:250] * 4, "text"),
    ("coded words", phrases([f"w{n}" for n in range(300)], 5, 9), "text"),
    ("chinese", phrases([*"这部电影非常好看不太差很"], 4, 9, ""), "text"),
    ("seldom", np.where(np.arange(ROWS) < 40, phrases(NAMES, 4, 9), ""), "text"),
    *(("travel", phrases(TRAVEL, 0, 4, sign), "tick_boxes") for sign in (";", ", ", "|")),
    ("travel", phrases([*"123456"], 1, 3, ";"), "tick_boxes"),
    ("genres", [RNG.choice(30, n, replace=False) for n in drawn(1, 2, 3)], "tick_boxes"),
    ("line", drawn("Fiber optic", "DSL", "No internet service", "No phone service"), "categorical"),
    ("status", drawn("Married-civ-spouse", "Married-AF-spouse", "Never-married"), "categorical"),
    ("smokes", drawn(*(f"{a}, {b}" for a in ("Yes", "No") for b in NAMES[:4])), "categorical"),
    ("patient", phrases(NAMES, 2, 2)[:200] * 5, "categorical"),
    ("band", drawn("[0, 5]", "[5, 10]", "[10, 20]"), "categorical"),
    ("name", [f"rec_P{n // 6:02}_{n % 6}" for n in range(ROWS)], "identifier"),
    ("name", [f"Subject {n // 6} visit {n % 6}" for n in range(ROWS)], "identifier"),
    ("name", [f"{n}-{NAMES[n % 48].upper()}" for n in range(ROWS)], "row counter"),
    ("mail", [f"{cell}@example.org" for cell in phrases(NAMES, 3, 3, ".")], "identifier"),
    ("family", [f"{n // 4}A" if n // 4 == 136 else n // 4 for n in range(ROWS)], "numeric"),
    ("cylinders", [*drawn(3, 4, 6, 8)[:92], "rotary"], "numeric"),
    ("diagnosis", drawn(*np.arange(250, 290, 0.5), "V57", "V45", "E909", "E88"), "numeric"),
    ("invoice", [f"C{7 * n}" if n % 50 == 0 else 7 * n for n in range(ROWS)], "row counter"),
    ("loss", [f"({n:,})" for n in RNG.integers(1000, 10**6, ROWS)], "numeric"),
    ("place", [f"({a:.3f}, {b:.3f})" for a, b in RNG.random((ROWS, 2))], "vectors"),
]
DATE_FORMATS = ["%d/%m/%Y", "%m/%d/%y %I:%M %p", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%b %Y"]
DATE_FORMATS += ["%Y-%m", "%a, %d %b %Y", "%Y-%m-%dT%H:%M:%SZ", "%d%b%Y", "%a %b %d %H:%M:%S %Y"]
KINDS += [("when", DAYS.strftime(spelling), "date") for spelling in DATE_FORMATS]


@pytest.mark.parametrize(("name", "values", "expected"), KINDS)
def test_kinds(name, values, expected):
    assert kind(name, values) == expected


def test_a_list_of_passengers_is_read_and_its_leaks_are_pointed_out():
    lived = BASE.y == "a"
    tickets = [
        f"{('PC', 'A/5', 'C.A.')[n % 3]} {n}" if n % 4 == 0 else n for n in range(9000, 9700)
    ]
    boats = drawn(*range(1, 17), *"ABCD", "13 15", "C D")
    names = zip(drawn(*NAMES), drawn("Mr.", "Mrs.", "Miss."), drawn(*NAMES), strict=True)
    frame = BASE.assign(
        Name=[f"{last}, {title} {first}" for last, title, first in names],
        Ticket=drawn(*tickets),
        Cabin=np.where(RNG.random(ROWS) < 0.2, drawn(*(f"C{n}" for n in range(99)), "C2 C6"), ""),
        boat=np.where(lived | (BASE.index < 12), boats, ""),
        body=np.where(~lived & (RNG.random(ROWS) < 0.15), RNG.integers(1, 329, ROWS), np.nan),
    )
    reading = load(frame, groups="none").reading
    assert (reading["text"], reading["numeric"]) == (["Name"], ["noise", "boat", "body"])
    assert list(reading["categorical"]) == ["Ticket", "Cabin", "boat (rest)"]
    assert reading["gives_label_away"] == ["boat", "body"]


def test_naming_a_column_overrules_the_guess():
    assert kind("rank", np.arange(ROWS), columns=["rank"]) == "numeric"
    assert kind("other", np.arange(ROWS), columns=["noise"]) == "not in --columns"
    with pytest.raises(UsageError, match="--drop column 'nois'. Did you mean 'noise'"):
        load(drop=["nois"])
    with pytest.raises(UsageError, match="--drop names the target"):
        load(drop=["y"])
    with pytest.raises(GdcurveError, match=r"No column is left.*noise \(--drop\)"):
        load(drop=["noise"])


def test_infinities_are_missing():
    table = load(BASE.head(4).assign(noise=[1, np.inf, -np.inf, 2], y=list("abab")))
    np.testing.assert_array_equal(table.numeric[:, 0], [1, np.nan, np.nan, 2])


@pytest.mark.parametrize("scale", [1e-165, 1e-300, 1e200])
def test_numbers_too_extreme_to_square_are_rescaled_without_rounding(scale):
    given = BASE.noise.to_numpy() * scale
    table = load(BASE.assign(noise=given))
    assert 0.01 < table.numeric.var() < 1
    np.testing.assert_array_equal(np.frexp(table.numeric[:, 0])[0], np.frexp(given)[0])
    assert len(set(np.frexp(table.numeric[:, 0])[1] - np.frexp(given)[1])) == 1
    assert not table.reading["remarks"]


def test_any_dataframe_is_read_and_left_unchanged():
    columns = [
        pd.array([1, None, 3, 3] * 5, "Int64"),
        pd.array([True, None, False, False] * 5, "boolean"),
        pd.array(["u", None, "v", "U"] * 5, "string"),
        pd.arrays.SparseArray([0.0, -0.0, 2.5, 0.0] * 5),
        [[1], [2], [1], [1]] * 5,
        [True, False, False, True] * 5,
    ]
    frame = pd.DataFrame(dict(enumerate(columns)))
    frame = frame.set_axis([0, "a", "a", 2.5, "\x1b[red]\n$x$", 7], axis=1).set_axis([9] * 20)
    before = frame.copy()
    table = load(frame, target=7)
    pd.testing.assert_frame_equal(frame, before)
    assert (table.name, table.classes) == ("table", ("True", "False"))
    assert table.numeric_names == ("0", "2.5")
    assert table.reading["categorical"] == {"a": 3, "a (2)": 3, "[red] $x$": 2}
    assert not np.signbit(table.numeric).any()
    assert json.loads(json.dumps(table.reading)) == table.reading


def test_only_columns_that_give_the_label_away_are_pointed_out():
    frame = BASE.sort_values("y")
    is_a = frame.y == "a"
    frame = frame.assign(
        refund=is_a + frame.noise / 100,
        outcome=np.where(is_a, "kept", RNG.choice(["lost", "sold"], ROWS)),
        closed=np.where(is_a, np.nan, frame.noise),
        strong=2 * is_a + frame.noise,
        tied=np.arange(ROWS) == 5,
    )
    table = load(frame, groups="none")
    assert table.reading["gives_label_away"] == ["refund", "outcome", "closed"]
    assert [f.warning for f in table.findings] == ["Gives" in f.text for f in table.findings]


def test_too_many_levels_name_the_column(monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "dense features", 300)
    with pytest.raises(GdcurveError, match="335 dense features.*limit is 300.*'town'"):
        kind("town", [f"t{n // 3}" for n in range(ROWS)])


@pytest.mark.parametrize(
    ("cells", "options", "levels"),
    [
        (["Yes", "yes", "YES", "no"], {}, 2),
        (["M", "m", "F", "f"], {}, 2),
        (["McLean", "mclean", "Li", "li"], {}, 2),
        (["AA", "Aa", "aa", "aa"], {}, 3),
        (["hid", "hId", "had", "hAd"], {}, 4),
        (["Yes", "yes", "YES", "no"], {"letter_case": "keep"}, 4),
        (["AA", "Aa", "aa", "b"], {"letter_case": "ignore"}, 2),
        (pd.Categorical(["Yes", "yes", "null", None]), {}, 4),
    ],
)
def test_letter_case_counts_in_codes_and_in_declared_categories(cells, options, levels):
    column = pd.concat([pd.Series(cells)] * 5, ignore_index=True)
    assert load(BASE.head(20).assign(c=column), **options).reading["categorical"] == {"c": levels}


def test_codes_for_a_gap_are_pointed_out_and_ordinary_nines_are_not():
    frame = BASE.assign(span=BASE.noise.mask(BASE.index == 5, -999), age=RNG.integers(0, 100, ROWS))
    (remark,) = load(frame).reading["remarks"]
    assert "numbers: -999 in span. " in remark
