"""A cell is its number, if it has one, and the rest, which is a category."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from read_tables import load_table

import gdcurve
from gdcurve.errors import GdcurveError
from gdcurve.reading.columns.numbers import Number
from gdcurve.settings.run import TableOptions


def numbers_in(cells):
    [numbers] = Number.learn(pd.Series(cells, dtype=object, name="x"))[1].numbers
    return numbers


def load(cells, **options):
    frame = pd.DataFrame({"x": cells, "y": np.arange(len(cells)) % 2})
    return load_table(frame, TableOptions(target="y", **options))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2", "1.234,5"], [1.5, 2, 1234.5]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["1'234.5", "1\u2019000"], [1234.5, 1000]),
        (["$1,200.50", "-$3", "($4.00)", "5"], [1200.5, -3, -4, 5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12.5%", "3 %", "0", "0.05"], [0.125, 0.03, 0, 0.05]),
        (["\u22122", "3-", "(4)", "+5", "１２"], [-2, -3, -4, 5, 12]),
        (["1E3", "2,5e-1"], [1000, 0.25]),
        (["1,234", "5000"], [1.234, 5000]),
        ([f"{n} kg" for n in range(12)], range(12)),
        ([1.5, "2,5", Decimal("3.5"), None], [1.5, 2.5, 3.5, np.nan]),
        (["1", " ", "?", "NA", "n/a", "None", "#DIV/0!"], [1, *[np.nan] * 6]),
    ],
)
def test_written_numbers(cells, expected):
    np.testing.assert_array_equal(numbers_in(cells), expected)
    assert not Number.learn(pd.Series(cells, dtype=object))[1].codes


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_amounts_survive_any_grouping(cents, marks):
    cells = [f"{Decimal(n) / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
    assert numbers_in(cells).tolist() == [n / 100 for n in cents]


@pytest.mark.parametrize("cells", [["1.5", "2,5", "1,234"], ["950", "1,234"]])
def test_a_decimal_mark_in_doubt_is_refused(cells):
    with pytest.raises(GdcurveError, match="'x' has '1,234'.*decimals or thousands"):
        numbers_in(cells)


@pytest.mark.parametrize(
    ("cells", "numbers", "rests"),
    [
        (["3", "7", ">20", "<1", ""], [3, 7, 20, 1, np.nan], [0, 0, 1, 2, 0]),
        (["3 weeks", "1 year", "5 Weeks", "2 year"], [3, 1, 5, 2], [0, 1, 0, 1]),
        (["1", "14", "F", "6", "f"], [1, 14, np.nan, 6, np.nan], [0, 0, 1, 0, 1]),
        (["136", "136A", "137"], [136, 136, 137], [0, 1, 0]),
        (["$5", "€5", "$7", "8"], [5, 5, 7, 8], [0, 1, 0, 0]),
        (["0", "1", "2", "3+"], [0, 1, 2, 3], [0, 0, 0, 1]),
    ],
)
def test_the_rest_of_a_cell_is_a_category_and_the_run_says_so(cells, numbers, rests):
    table = load(cells * 6)
    assert (table.numeric_names, table.categorical_names) == (("x",), ("x (rest)",))
    np.testing.assert_array_equal(table.numeric[:, 0], numbers * 6)
    assert table.codes[:, 0].tolist() == rests * 6
    assert "a category for the rest of the cell: x (such as" in table.said
    assert load(cells * 6, categorical=["x"]).categorical_names == ("x",)


def test_a_model_learns_from_the_number_and_from_its_unit():
    rng = np.random.default_rng(0)
    count, in_years = rng.integers(1, 12, 600), rng.random(600) < 0.5
    cells = [f"{n} {'years' if y else 'weeks'}" for n, y in zip(count, in_years, strict=True)]
    frame = pd.DataFrame({"waited": cells, "y": count + 8 * in_years > 10})
    result = gdcurve.run(frame, "y", models="logistic-l2", sizes=[400], repeats=5, jobs=1)
    assert result.curve["error"][0] < 0.03


def test_a_new_word_among_later_numbers_is_a_gap_in_its_own_row():
    later = load([1.5, 2.5, 4.0, 8.0]).later(pd.DataFrame({"x": ["2.5", "other", "7"]}))
    np.testing.assert_array_equal(later.numeric[:, 0], [2.5, np.nan, 7])
