import datetime as dt

import polars as pl
import pytest

from seqcast.errors import InputError
from seqcast.tables import ReadOptions, find_time, parse_time, read_table


def stamps(order=None, **columns):
    frame = pl.DataFrame(columns)
    return parse_time(frame, find_time(frame, ReadOptions(date_order=order))).values.to_list()


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024-01-15", "2024-01-15"), ("2024/1/15 9:05", "2024-01-15 09:05"), ("15.01.2024", "2024-01-15"),
        ("1/15/2024 1:05 PM", "2024-01-15 13:05"), ("1/15/24 12:00 AM", "2024-01-15"),
        ("15-Jan-24", "2024-01-15"), ("Monday, January 15th, 2024", "2024-01-15"),
        ("15. März 2024", "2024-03-15"), ("Jan-24", "2024-01-01"), ("15JAN2024", "2024-01-15"),
        ("2024年1月15日 8时30分", "2024-01-15 08:30"), ("2021年5月", "2021-05-01"),
        ("2024/1/15 下午 1:05:00", "2024-01-15 13:05"), ("2024M02", "2024-02-01"), ("2024 Q3", "2024-07-01"),
        ("Q3 2024", "2024-07-01"), ("2024年第三季度", "2024-07-01"), ("2024-W03", "2024-01-15"),
        ("2024-03", "2024-03-01"), ("03/2024", "2024-03-01"), ("2024-01-15 24:00", "2024-01-16"),
        ("15/01/2024 18.00.00", "2024-01-15 18:00"), ("20240115T093000", "2024-01-15 09:30"),
        ("2024-01-15T09:30:00.25", "2024-01-15 09:30:00.25"), ("2024-01-15 09", "2024-01-15 09:00"),
        ("2024-01-15T09:30:00+08:00", "2024-01-15 01:30Z"), ("2024-01-15 09:30:00 UTC", "2024-01-15 09:30Z"),
        ("Mon, 15 Jan 2024 09:30:00 -0330", "2024-01-15 13:00Z"), ("3912-10-20 00:15", "3912-10-20 00:15"),
        (20240115, "2024-01-15"), (202401, "2024-01-01"), (2024, "2024-01-01"),
        (2024011509, "2024-01-15 09:00"), (202401150930, "2024-01-15 09:30"),
        (45306.395833, "2024-01-15 09:30"), (1705311000, "2024-01-15 09:30"),
        (1705311000250, "2024-01-15 09:30:00.25"), (1705311000 * 10**9, "2024-01-15 09:30"),
    ],
)  # fmt: skip
def test_spellings_of_a_stamp(cell, expected):
    assert stamps(date=[cell]) == [dt.datetime.fromisoformat(expected)]


@pytest.mark.parametrize(
    "columns",
    [
        {"Date": ["2024-01-15"] * 2, "Time": ["06:00", "24:00"]},
        {"Date": ["2024-01-15"] * 2, "Time": ["06:00-07:00", "24:00-01:00"]},
        {"Date": [20240115] * 2, "Time": [600, 2400]},
        {"Date": [20240115] * 2, "Time": ["0600", "2400"]},
        {"Date": [45306] * 2, "Time": [0.25, 1.0]},
        {"Date": ["2024-01-15"] * 2, "Hour": [6, 24]},
        {"Date": ["2024-01-15"] * 2, "Hour": [6, 24], "Minute": [0, 0]},
        {"Date": [dt.date(2024, 1, 15), dt.date(2024, 1, 16)], "Time": [dt.time(6), dt.time(0)]},
        {"YY": [24, 24], "MM": ["01", "01"], "DD": [15, 16], "hh": [6, 0], "mm": [0, 0]},
        {"年": [2024, 2024], "月": [1, 1], "日": [15, 16], "时": [6, 0]},
        {"YEAR": [2024, 2024], "DOY": [15, 16], "HR": [6, 0]},
        {"year": [2024, 2024], "when": ["2024-01-15 06:00", "2024-01-16 00:00"]},
    ],
)
def test_time_in_several_columns(columns):
    assert stamps(**columns) == [dt.datetime(2024, 1, 15, 6), dt.datetime(2024, 1, 16)]


def test_months_and_quarters_beside_a_year():
    assert stamps(Year=[2024, 2024], Month=["Jan", "April"]) == stamps(Year=[2024, 2024], Quarter=["Q1", "Q2"])


def test_numbers_under_other_names_are_not_times():
    frame = pl.DataFrame({"load": [45306, 45310, 45290], "cycle time": [2010, 1990, 2003], "day": [1, 1, 2]})
    assert find_time(frame, ReadOptions()) is None


def test_the_whole_column_decides_day_or_month_first():
    assert stamps(date=["01/02/2024", "13/02/2024"])[0] == dt.datetime(2024, 2, 1)
    assert stamps(date=["01/02/2024", "01/13/2024"])[0] == dt.datetime(2024, 1, 2)
    months = [f"01/{month:02}/{year}" for year in (2023, 2024) for month in range(1, 13)]
    assert stamps(date=months)[1] == dt.datetime(2023, 2, 1)


def test_dates_that_fit_both_orders_stop():
    dates = [f"{day:02}/03/2024" for day in range(1, 11)]
    with pytest.raises(InputError, match=r"2024-03-01 \(day first\) or 2024-01-03 .*--date-order"):
        stamps(date=dates)
    assert stamps("mdy", date=dates)[1] == dt.datetime(2024, 2, 3)


def days(count):
    return [str(dt.date(2024, 1, 1) + dt.timedelta(day)) for day in range(count)]


def test_one_bad_or_stray_stamp_is_dropped_and_counted():
    table = read_table(pl.DataFrame({"date": [*days(50), "2024-02-30", "1024-01-05"], "x": 1.0}))
    assert len(table.frame) == 50
    assert ["2024-02-30" in str(table.repairs[0]), "1024-01-05" in str(table.repairs[1])] == [True, True]


def test_many_bad_stamps_stop():
    with pytest.raises(InputError, match=r"5 rows .* 'soon'"):
        read_table(pl.DataFrame({"date": days(50) + ["soon"] * 5, "x": 1.0}))


def test_a_span_stands_for_its_start():
    assert stamps(date=["15.01.2024 06:00 - 15.01.2024 07:00"]) == [dt.datetime(2024, 1, 15, 6)]
    assert stamps(date=["2024-01-15/2024-01-21"]) == [dt.datetime(2024, 1, 15)]


def test_years_of_two_digits_stay_in_one_run():
    found = stamps(date=[f"Jan-{year % 100:02}" for year in range(1940, 2024)])
    assert [stamp.year for stamp in found] == list(range(1940, 2024))


def test_numbered_periods_of_a_day():
    assert stamps(date=["2024-01-15"] * 48, SettlementPeriod=range(1, 49))[3] == dt.datetime(2024, 1, 15, 1, 30)
