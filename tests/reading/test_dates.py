"""Dates and durations, against the moments that they were written from."""

import numpy as np
import pandas as pd
import pytest
from read_tables import load_and_split, load_table

import gdcurve
from gdcurve.errors import GdcurveError
from gdcurve.reading.columns.dates import Date, looks_like_dates
from gdcurve.settings.run import TableOptions

DAYS = pd.date_range("1998-12-20", periods=40, freq="11D")
RNG = np.random.default_rng(0)
MOMENTS = pd.Timestamp("2021") + pd.to_timedelta(RNG.integers(10**6, size=600), "min")
LENGTHS = pd.to_timedelta(RNG.integers(1, 20_000, 600), "s")


def seconds_of(cells):
    return Date.learn(pd.Series(cells, name="day"))[1].keys


def load(**columns):
    frame = pd.DataFrame(columns)
    return load_table(frame.assign(y=np.arange(len(frame)) % 2), TableOptions(target="y"))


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
    assert seconds_of(cells).tolist() == [day.timestamp() for day in DAYS]


@pytest.mark.parametrize("cell", ["10-14", "May", "3.5", "1.2.3", "A17", "20", "30-39"])
def test_other_cells_are_no_dates(cell):
    assert not looks_like_dates([cell])


def test_a_million_digits_are_no_date():
    # A pattern that tries every place to split them would take an hour.
    assert not looks_like_dates(["1" * 10**6 + "x"])


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (["01/02/2020", "02/01/2020"], "day or the month first"),
        (["13/02/2020", "02/13/2020"], "same order.*'13/02/2020' and '02/13/2020'"),
    ],
)
def test_the_order_of_day_and_month_is_never_guessed(cells, reason):
    frame = pd.DataFrame({"day": cells * 4, "x": np.sqrt(range(8)), "y": [0, 0, 1, 1] * 2})
    assert "day" in load_table(frame, TableOptions(target="y")).reading["left_out"]
    with pytest.raises(GdcurveError, match=reason):
        load_and_split(frame, TableOptions(target="y", time="day"))


def test_dates_in_doubt_still_order_the_rows_if_both_readings_agree():
    assert (np.diff(seconds_of(["01/02/2020", "01/03/2020", "01/01/2021"])) > 0).all()


def test_later_dates_have_the_training_dates_order_of_day_and_month():
    table = load(day=DAYS.strftime("%d/%m/%Y"))
    written, meant = (pd.DataFrame({"day": [day]}) for day in ("02/03/2020", "2020-03-02"))
    assert table.later(written).codes.tolist() == table.later(meant).codes.tolist()
    with pytest.raises(GdcurveError, match="'day' has dates that could have the day or the month"):
        load(day=DAYS).later(written)


@pytest.mark.parametrize(
    "cells",
    [
        MOMENTS,
        MOMENTS.astype(str),
        MOMENTS.strftime("%m/%d/%Y %I:%M %p"),
        MOMENTS.tz_localize("-05:00"),
        MOMENTS.tz_localize("+09:30").astype(str),
        (MOMENTS - pd.Timestamp(0)).total_seconds(),
        (MOMENTS - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
    ],
)
def test_a_moment_gives_its_local_weekday_month_and_time_of_day(cells):
    table = load(date=cells)
    assert table.numeric_names == ("date (time of day)",)
    assert table.categorical_names == ("date (weekday)", "date (month)")
    assert table.numeric[:, 0].tolist() == list(3600 * MOMENTS.hour + 60 * MOMENTS.minute)
    expected = [pd.factorize(part)[0].tolist() for part in (MOMENTS.day_of_week, MOMENTS.month)]
    assert table.codes.T.tolist() == expected
    assert table.schema.categorical[0].levels[0] == MOMENTS[0].strftime("%a")


def test_only_the_parts_of_a_date_that_vary_are_features():
    table = load(week=pd.date_range("2020-01-06", periods=30, freq="7D"))
    assert (table.numeric_names, table.categorical_names) == ((), ("week (month)",))


@pytest.mark.parametrize(
    "write",
    [
        lambda length: length,
        str,
        pd.Timedelta.isoformat,
        lambda length: str(length.to_pytimedelta()),
        lambda length: "{1}h {2}m {3}s".format(*length.components),
    ],
)
def test_a_duration_is_its_seconds(write):
    table = load(call=list(map(write, LENGTHS)))
    assert table.numeric[:, 0].tolist() == LENGTHS.total_seconds().tolist()


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%H:%M:%S"])
def test_the_time_between_two_moments_is_a_feature_in_any_order_of_the_columns(form):
    start, end = MOMENTS.strftime(form), (MOMENTS + LENGTHS).strftime(form)
    one, other = load(start=start, end=end), load(end=end, start=start)
    assert one.numeric_names[-1] == other.numeric_names[-1]
    assert np.abs(one.numeric[:, -1]).tolist() == LENGTHS.total_seconds().tolist()


def test_a_model_learns_from_the_calendar_but_never_from_the_place_in_time():
    def error(labels, **options):
        frame = pd.DataFrame({"booked": MOMENTS, "y": labels})
        options |= {"models": "forest", "sizes": [250], "repeats": 10, "jobs": 1}
        return gdcurve.run(frame, "y", **options).curve["error"][0]

    assert error((MOMENTS.day_of_week >= 5) | (MOMENTS.hour < 8)) < 0.05
    assert error(MOMENTS.year == 2021, time="none") > 0.35
