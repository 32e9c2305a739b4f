"""Dates in text, against the moments that they were written from."""

import numpy as np
import pandas as pd
import pytest

from gdcurve.errors import GdcurveError
from gdcurve.reading.columns.dates import looks_like_dates, parse_dates

DAYS = pd.date_range("1998-12-20", periods=40, freq="11D")


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y", "%m/%d/%Y %H:%M:%S"),
        *("%d/%m/%y", "%d-%b-%Y", "%B %d, %Y", "%a %b %d %H:%M:%S %Y", "%Y年%m月%d日"),
    ],
)
def test_dates_are_read_back(form):
    cells = DAYS.strftime(form).tolist()
    assert looks_like_dates(cells)
    assert parse_dates(cells, "day").tolist() == [day.timestamp() for day in DAYS]


@pytest.mark.parametrize("cell", ["10-14", "May", "3.5", "1.2.3", "A17", "20", "30-39"])
def test_other_cells_are_no_dates(cell):
    assert not looks_like_dates([cell])


def test_a_million_digits_are_no_date():
    # A pattern that tries every place to split them would take an hour.
    assert not looks_like_dates(["1" * 10**6 + "x"])


def test_the_order_of_day_and_month_is_never_guessed_where_it_matters():
    assert (np.diff(parse_dates(["01/02/2020", "01/03/2020", "01/01/2021"], "day")) > 0).all()
    for cells, message in [
        (["01/02/2020", "02/01/2020"], "day or the month first"),
        (["13/02/2020", "02/13/2020"], "'13/02/2020' and '02/13/2020', are not all in one order"),
    ]:
        with pytest.raises(GdcurveError, match=message):
            parse_dates(cells, "day")
        assert len(parse_dates(cells, "day", guess=True)) == 2
