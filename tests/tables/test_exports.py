"""Generated files, laid out as brokers, statistics offices, weather services and grids publish theirs."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

from seqcast.errors import InputError
from seqcast.tables import ReadOptions, SeveralSeriesError, apply_reading, read, read_table

START = dt.datetime(2023, 1, 2)
HOURS = [START - dt.timedelta(days=1) + dt.timedelta(hours=hour) for hour in range(240)]
DAYS = [START.date() + dt.timedelta(days=day) for day in range(140)]
WEEKDAYS = [day for day in DAYS if day.weekday() < 5]
WEEKS = [START.date() + dt.timedelta(weeks=week) for week in range(70)]
MONTHS = [dt.date(2015 + month // 12, month % 12 + 1, 1) for month in range(60)]


def level(row):
    return round(100 + 5 * np.sin(row), 2)


@pytest.mark.parametrize(
    ("header", "form", "times"),
    [
        ("t", "%d.%m.%Y %H:%M", HOURS),
        ("t", "%m/%d/%y %I:%M %p", HOURS),
        ("date;time", "%d.%m.%Y;%H:%M", HOURS),
        ("date;hours", "%d-%m-%Y;%H - 00", HOURS),
        ("date;time", "%y%m%d;%H%M%S", HOURS),
        ("date;time", "%Y-%m-%d;%Y%m%d%H%M%S000", HOURS),
        ("t", "%Y%m%d%H:%M", HOURS),
        ("t", "%a %b %d %H:%M:%S %Y", HOURS),
        ("Year;m;d;Time", "%Y;%m;%d;%H:%M", HOURS),
        ("Year;DOY;MST", "%Y;%j;%H%M", HOURS),
        (";;;", "%Y;%m;%d;%H", HOURS),
        ("时间", "%Y-%m-%d,二", DAYS),
        ("week", "%G%V", WEEKS),
        (";", "%Y;%B", MONTHS),
        ("Year;Period", "%Y;M%m", MONTHS),
        ("t", "%Y-M%m", MONTHS),
        ("date", "%Y.%m", MONTHS),
        ("", "%Y%m", MONTHS),
        ("t", "%d%b%Y:%H:%M:%S", HOURS),
    ],
)
def test_spellings_of_time(saved, header, form, times):
    lines = [
        f"{header};a;b;c;d2;x",
        *(f"{time:{form}};1;1;1;1;{level(row)}" for row, time in enumerate(times)),
    ]
    frame = read(saved(lines))
    assert frame["time"].to_list() == times
    assert frame["x"].to_list() == [level(row) for row in range(len(times))]


def test_numbered_days_beside_a_clock_are_one_time(saved):
    table = read_table(saved(["Day,Tmstamp,x", *(f"{time.day},{time:%H:%M},1.5" for time in HOURS)]))
    assert table.timeline.describe() == "1 hour"
    assert table.positions.tolist() == list(range(240))
    assert "day 1 is called 1970-01-01" in table.notices[0]


def test_years_and_quarters_are_not_averaged_with_the_months(saved):
    longer = [f"{year}{part},1" for part in ("", " Q1", " Q2", " Q3", " Q4") for year in range(2015, 2020)]
    frame = read(saved(["period,x", *longer, *(f"{month:%Y %b},7" for month in MONTHS)]))
    assert frame.rows() == [(month, 7) for month in MONTHS]


def test_a_constant_date_of_publication_is_not_the_time(saved):
    rows = [f"2024-01-17,{place},{month:%Y-%m},1.5" for place in "abcdefghijklmnopqrst" for month in MONTHS]
    assert read_table(saved(["last update,geo,period,x", *rows]), ReadOptions(id="geo")).reading.time == {
        "stamp": "period"
    }


@pytest.mark.parametrize(
    ("above", "names"),
    [
        (["Price,Close,Open", "Ticker,A,A", "Date,,"], ["Close", "Open"]),
        (["Price,Close,Close,Open", "Ticker,A,B,A", "Date,,,"], ["Close A", "Close B", "Open A"]),
        (["Price,Close", "Ticker,A", "Date,"], ["Close"]),
        (["Title,Prices", "Code,D7", "Unit,Index", "Source,Us", "Released,2024-01-17", "Notes,"], ["Prices"]),
        (["Title,Log", "Code,D7", "Site,A", "By,Us", "Date,Wind", ",m/s"], ["Wind"]),
        (["600000 日线", "日期  开盘  收盘"], ["开盘", "收盘"]),
    ],
)
def test_headers(saved, above, names):
    frame = read(saved([*above, *(f"{day}" + ",1.5" * len(names) for day in DAYS)]))
    assert frame.columns == ["time", *names]
    assert len(frame) == len(DAYS)


def test_column_numbers_are_a_header(saved):
    frame = read(saved(["0,1,2", *["0.5,0.25,0.75"] * 30]))
    assert frame.drop("time").unique().to_dicts() == [{"0": 0.5, "1": 0.25, "2": 0.75}]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.5", "2.5", "3.5", "4.5 p", "5.5*", ": c"], [1.5, 2.5, 3.5, 4.5, 5.5, None]),
        (["1.5 °F", "2 °F"], [1.5, 2]),
        (["1.5", "2.5", "Ice"], [1.5, 2.5, None]),
        (["1.5 kg", "2 g"], ["1.5 kg", "2 g"]),
        (["10.5 S", "11.5 S"], ["10.5 S", "11.5 S"]),
        (["0", "0", "0", "0", "0", "a"], ["0", "0", "0", "0", "0", "a"]),
        (["980", "990", "995", "1.020"], [980, 990, 995, 1020]),
        (["0", "0", "0.25", "99.99"], [0, 0, 0.25, None]),
    ],
)
def test_cells(saved, cells, numbers):
    frame = read(saved(["date;x", *(f"{day};{cell}" for day, cell in zip(DAYS, cells * 9, strict=False))]))
    assert frame["x"].to_list() == numbers * 9


def test_an_unproved_point_beside_dotted_dates_is_refused(saved):
    with pytest.raises(InputError, match=r"'45\.123' .* decimal point or a thousands mark"):
        read(saved(["Datum;Last", *(f"{day:%d.%m.%Y};45.123" for day in DAYS)]))


def test_a_sensor_that_only_gives_the_code_of_the_others_is_empty():
    wind = [99.0 if row % 9 == 0 else level(row) - 94 for row in range(240)]
    frame = pl.DataFrame({"time": HOURS, "wind": wind, "gust": 99.0})
    assert read(frame)["gust"].count() == 0
    assert read(frame.drop("wind"))["gust"].count() == 240


def test_zero_at_night_stays_though_another_column_is_empty_then():
    power = [level(row) if 6 < time.hour < 18 else 0.0 for row, time in enumerate(HOURS)]
    frame = pl.DataFrame({"time": HOURS, "power": power, "efficiency": [watts or None for watts in power]})
    assert read(frame)["power"].to_list() == power


def test_sparse_items_are_not_averaged():
    random = np.random.default_rng(0)
    rows = [(day, item, random.random()) for item in "ab" for day in DAYS if random.random() < 0.3]
    with pytest.raises(SeveralSeriesError, match="--id item"):
        read_table(pl.DataFrame(rows, ["date", "item", "sold"], orient="row"))


def test_the_repeated_hour_is_no_second_series():
    times = [START + dt.timedelta(hours=hour) for hour in [*range(3000), *range(2999, 6000)]]
    frame = pl.DataFrame({"time": times, "zone": ["CEST"] * 3000 + ["CET"] * 3001, "x": 1.5})
    assert len(read_table(frame).frame) == 6000


def test_wide_tables(saved):
    years = ",".join(f"{year} [YR{year}]" for year in range(2000, 2010))
    frame = read(saved([f"geo\\TIME_PERIOD,{years}", "a" + ",1.5" * 10, "b" + ",2.5" * 10, "Source: us,,"]))
    assert frame.rows()[9:11] == [(dt.date(2009, 1, 1), "a", 1.5), (dt.date(2000, 1, 1), "b", 2.5)]
    assert len(frame) == 20

    rows = [f"{year},{','.join(f'{month}.5' for month in range(12))},6.5" for year in range(2015, 2020)]
    frame = read(saved([f"Year,{','.join(f'{month:%b}' for month in MONTHS[:12])},Annual", *rows]))
    assert frame.rows() == [(month, month.month - 0.5) for month in MONTHS]


@pytest.mark.parametrize(("holidays", "skipped"), [(None, []), ("NYSE", [dt.date(2023, 5, 29)])])
def test_future_rows_do_not_open_closed_days(holidays, skipped):
    future = [DAYS[-1] + dt.timedelta(days=day) for day in range(1, 29)]
    frame = pl.DataFrame({"date": WEEKDAYS + future, "close": [1.5] * 100 + [None] * 28, "planned": 1.0})
    options = ReadOptions(holidays=holidays)
    expected = WEEKDAYS + [day for day in future if day.weekday() < 5 and day not in skipped]
    for table in (read_table(frame, options), apply_reading(frame, read_table(frame[:100], options).reading)):
        assert table.frame["time"].to_list() == expected
        assert table.positions.tolist() == list(range(len(expected)))


def test_percentages_keep_their_scale_when_saved_again():
    points = pl.DataFrame({"date": DAYS, "x": [round(level(row) - 100, 2) for row in range(140)]})
    signed = points.with_columns(pl.col("x").cast(pl.String) + "%")
    fractions = points.with_columns(pl.col("x") / 100)
    for trained, scale in ((signed, 1), (fractions, 0.01)):
        reading = read_table(trained).reading
        for new in (signed, fractions, *([points] if scale == 1 else [])):
            values = apply_reading(new.tail(30), reading).frame["x"]
            assert values.to_list() == pytest.approx((points["x"].tail(30) * scale).to_list())


def test_opening_hours_follow_the_next_change_of_a_known_clock(saved):
    days = [day for back in range(200, -1, -1) if (day := dt.date(2024, 3, 8) - dt.timedelta(back)).weekday() < 5]
    bars = [dt.datetime.combine(day, dt.time(hour), ZoneInfo("America/New_York")) for day in days for hour in (10, 11)]
    table = read_table(saved(["time,x", *(f"{bar},1.5" for bar in bars)]))
    assert table.timeline.stamps(table.positions[-1:] + 1)[0] == dt.datetime(2024, 3, 11, 14, tzinfo=dt.UTC)


def test_months_read_at_any_hour_are_not_taken_for_days(saved):
    with pytest.raises(InputError, match="--date-order"):
        read(saved(["t,x", *(f"01/{month:02}/2023 {month}:30,1.5" for month in range(1, 13))]))


def test_an_accent_in_two_forms_is_one_series(saved):
    rows = [f"{day},{'cafe\u0301' if day.day == 9 else 'caf\u00e9'},1.5" for day in DAYS]
    assert read(saved(["date,shop,x", *rows]), id="shop")["shop"].unique().to_list() == ["caf\u00e9"]


def test_financial_years_are_not_months(saved):
    frame = read(saved(["year,x", *(f"20{year:02}/{year + 1:02},1.5" for year in range(12))]))
    assert frame["time"].to_list() == [dt.date(2000 + year, 1, 1) for year in range(12)]


def test_dates_that_a_spreadsheet_half_converted_are_refused(saved):
    rows = [f"{day:%Y-%d-%m},1.5" if day.day <= 12 else f"{day:%d/%m/%Y},1.5" for day in DAYS]
    with pytest.raises(InputError, match="swapped day and month"):
        read(saved(["date,x", *rows]))


def test_a_day_in_each_row_and_its_hours_along_the_header(saved):
    rows = [f"{day.date()}," + ",".join(f"{hour}.5" for hour in range(24)) for day in HOURS[::24]]
    frame = read(saved(["date," + ",".join(f"{hour}:00" for hour in range(24)), *rows]))
    assert frame.rows() == [(time, time.hour + 0.5) for time in HOURS]


def test_a_reading_repeated_for_each_kind_of_weather_is_one_series():
    random = np.random.default_rng(0)
    rows = [
        (time, str(word), level(row))
        for row, time in enumerate(HOURS)
        for word in random.choice(["rain", "mist", "fog", "snow", "sun"], 1 + (row % 7 == 0), replace=False)
    ]
    assert len(read_table(pl.DataFrame(rows, ["time", "weather", "x"], orient="row")).frame) == 240
