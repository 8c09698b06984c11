import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest

from seqcast.errors import InputError
from seqcast.tables import Reading, ReadOptions, apply_reading, read, read_table


def frame(times):
    return pd.DataFrame({"when": times, "x": np.sin(np.arange(len(times)))})


def table_of(times, **options):
    return read_table(frame(times), ReadOptions(**options))


def coming(table, count=1):
    return [pd.Timestamp(stamp) for stamp in table.timeline.stamps(table.positions[-1] + 1 + np.arange(count))]


@pytest.mark.parametrize(
    ("step", "seasons"),
    [
        ("100ms", (600, 36000)), ("1s", (60, 3600)), ("7min", (1440,)), ("15min", (96, 672)),
        ("h", (24, 168)), ("D", (7,)), ("3D", ()), ("B", ()), ("W-FRI", (52,)), ("4W", (13,)),
        ("SME", (24,)), ("MS", (12,)), ("ME", (12,)), ("QS", (4,)), ("QE", (4,)), ("QS-FEB", (4,)),
        ("YS", ()), ("YE", ()), ("5YS", ()),
    ],
)  # fmt: skip
def test_a_timeline_continues_both_ways(step, seasons):
    times = pd.date_range("1990-01-01", periods=60, freq=step, unit="us")
    table = table_of(times[10:50])
    timeline, around = table.timeline, np.arange(60) + table.positions[0] - 10
    assert (np.diff(table.positions) == 1).all()
    assert [pd.Timestamp(stamp) for stamp in timeline.stamps(around)] == list(times)
    assert np.array_equal(timeline.clock(around.reshape(3, 4, 5)).ravel(), times.asi8 // 10**6)
    assert [timeline.first_at_or_after(time.to_pydatetime()) for time in times] == list(around)
    assert [timeline.last_at_or_before(time.to_pydatetime()) for time in times] == list(around)
    assert timeline.seasons == seasons


@pytest.mark.parametrize("step", ["BME", "BMS", "BQE", "BQS"])
def test_months_on_business_days_stay_on_them(step):
    times = pd.date_range("2020-01-01", periods=60, freq=step)
    table = table_of(times[:30])
    assert (np.diff(table.positions) == 1).all() and table.timeline.seasons in ((12,), (4,))
    assert coming(apply_reading(frame(times[:30]), Reading.from_json(table.reading.to_json())), 30) == list(times[30:])


def test_a_bare_date_lasts_to_its_end():
    timeline = table_of(pd.date_range("2024-01-01", periods=100, freq="h")).timeline
    assert [timeline.last_at_or_before(when) for when in ("2024-01-02", dt.date(2024, 1, 2), "2024-01")] == [
        47,
        47,
        743,
    ]
    assert timeline.first_at_or_after("2024-01-02 00:01") == 25
    assert [timeline.steps(amount) for amount in (5, "96", "6h", "1d", "2w")] == [5, 96, 6, 24, 336]
    for amount in ("90min", "3mo", "soon"):
        with pytest.raises(InputError, match=amount):
            timeline.steps(amount)


MARKET = pd.bdate_range("2024-01-01", "2024-09-30").drop(pd.to_datetime(["2024-05-01", "2024-05-02"]))


def test_holidays_are_not_steps_and_a_calendar_knows_the_coming_ones():
    assert (np.diff(table_of(MARKET).positions) == 1).all()
    assert coming(table_of(MARKET[:-1])) == [pd.Timestamp("2024-09-30")]
    for code in ("CN", "xshg"):
        table = table_of(MARKET, holidays=code)
        assert coming(table) == [pd.Timestamp("2024-10-08")]
        assert table.timeline.holiday(table.positions[-1] + np.arange(3)).tolist() == [False, True, False]
    with pytest.raises(InputError, match="no holidays for 'Atlantis'"):
        table_of(MARKET, holidays="Atlantis")


def test_holidays_mark_every_hour_of_their_day():
    table = table_of(pd.date_range("2024-07-03", periods=72, freq="h"), holidays="US")
    assert table.timeline.holiday(table.positions.reshape(3, 24)).mean(axis=1).tolist() == [0, 1, 0]


def test_empty_rows_are_closed_days_except_at_the_end():
    prices = frame(pd.bdate_range("2024-01-01", periods=40))
    prices.loc[[10, 38, 39], "x"] = None
    table = read_table(prices)
    assert np.array_equal(table.positions, np.arange(39)) and table.frame["x"].null_count() == 2


def test_a_rare_saturday_is_a_step_and_a_lost_quarter_is_a_gap():
    days = MARKET[:50].union(MARKET[110:]).union(pd.to_datetime(["2024-01-06"]))
    table = table_of(days)
    assert [pd.Timestamp(stamp) for stamp in table.timeline.stamps(table.positions)] == list(days)
    assert np.count_nonzero(np.diff(table.positions) > 1) == 1


def test_one_series_alone_is_placed_as_it_was_among_many():
    one, other = frame(MARKET.delete([20, 21])).assign(share="a"), frame(MARKET).assign(share="b")
    both = read_table(pd.concat([one, other]), ReadOptions(id=("share",)))
    assert np.array_equal(apply_reading(one, both.reading).positions, both.positions[: len(one)])


@pytest.mark.parametrize(
    "clocks",
    [
        [f"{hour}:{minute:02}" for hour in (10, 13, 14) for minute in range(0, 60, 5)],
        ["10:30", "11:30", "14:00", "15:00"],
    ],
)
def test_nights_and_lunch_are_not_gaps(clocks):
    days = MARKET[MARKET < "2024-05-11"]
    table = table_of(pd.to_datetime([f"{day.date()} {clock}" for day in days for clock in clocks]))
    assert (np.diff(table.positions) == 1).all()
    assert coming(table, len(clocks)) == [pd.Timestamp(f"2024-05-13 {clock}") for clock in clocks]
    assert table.timeline.seasons == (len(clocks),) == (table.timeline.steps("1d"),)


def test_a_market_that_opens_on_sunday_night():
    hours = pd.date_range("2024-01-07 22:00", "2024-03-01 21:00", freq="h")
    since_opening = (hours.day_of_week * 24 + hours.hour + 2) % 168
    table = table_of(hours[since_opening < 120])
    assert (np.diff(table.positions) == 1).all() and coming(table) == [pd.Timestamp("2024-03-03 22:00")]


@pytest.mark.parametrize("step", ["10s", "1min", "10min", "h", "D"])
def test_jitter_finds_its_step(step):
    times = pd.date_range("2024-01-01", periods=500, freq=step)
    table = table_of(times + pd.to_timedelta(np.random.default_rng(0).integers(-2, 3, 500), "s"))
    assert [pd.Timestamp(stamp) for stamp in table.frame["time"]] == list(times)


@pytest.mark.parametrize("step", ["15min", "h", "D"])
def test_lost_rows_are_gaps(step):
    kept = np.flatnonzero(np.random.default_rng(1).random(600) < 0.6)
    table = table_of(pd.date_range("2024-01-01", periods=600, freq=step)[kept])
    assert np.array_equal(table.positions, kept - kept[0])


def test_uneven_stamps_ask_for_resampling():
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 10**6, 900), "s")
    with pytest.raises(InputError, match="--resample"):
        table_of(times)
    assert table_of(times, resample="1h").timeline.step_seconds == 3600


BERLIN = pd.date_range("2024-03-25", "2024-11-01", freq="h", tz="Europe/Berlin")


@pytest.mark.parametrize("spell", [lambda times: times, lambda times: times.astype(str)], ids=["zone", "offsets"])
def test_daylight_saving_keeps_the_local_clock(spell):
    table = table_of(spell(BERLIN))
    for each in (table, read_table(read(frame(spell(BERLIN)))), apply_reading(table.frame, table.reading)):
        assert (np.diff(each.positions) == 1).all()
        assert np.array_equal(each.timeline.clock(each.positions) // 3600 % 24, BERLIN.hour)
        assert each.frame["time"][0] == dt.datetime(2024, 3, 24, 23, tzinfo=dt.UTC)
    assert (np.diff(table_of(spell(BERLIN[BERLIN.hour == 0])).positions) == 1).all()
    assert (np.diff(table_of(spell(BERLIN[BERLIN.hour % 6 == 0])).positions) == 1).all()


def test_daylight_saving_on_a_bare_clock_is_one_gap_and_one_repeat():
    table = table_of(BERLIN.tz_localize(None))
    assert [repair.count for repair in table.repairs] == [1, 1]


QUARTERS = pl.DataFrame({"time": pd.date_range("2024-01-01 00:15", periods=14, freq="15min"), "x": np.arange(14.0)})


@pytest.mark.parametrize(("how", "values"), [("mean", [1.5, 5.5, 9.5]), ("last", [3, 7, 11]), ("sum", [6, 22, 38])])
def test_resampling_never_looks_ahead(how, values):
    table = read_table(QUARTERS, ReadOptions(resample="1h", aggregate=how))
    assert table.frame.rows() == [(dt.datetime(2024, 1, 1, hour), value) for hour, value in enumerate(values, 1)]
    assert apply_reading(table.frame, table.reading).frame.equals(table.frame)


@pytest.mark.parametrize("how", ["mean", "sum"])
def test_the_last_period_is_unfinished_only_if_it_stops_early(how):
    def last(times, step):
        return str(table_of(times, resample=step, aggregate=how).frame["time"][-1])[:10]

    hours = pd.date_range("2024-01-01", "2024-03-31 23:00", freq="h")
    after_an_outage = hours.delete(range(241, 264))
    assert last(after_an_outage, "1d") == "2024-03-31"
    assert last(after_an_outage[:-6], "1d") == "2024-03-30"
    assert last(pd.date_range("2024-01-01", "2024-03-31 23:00", freq="h", tz="Europe/London"), "1d") == "2024-03-31"
    assert last(pd.date_range("2022-11-01", "2023-02-28"), "1mo") == "2023-02-28"
    assert last(pd.date_range("2023-04-01", "2023-12-01", freq="MS"), "1q") == "2023-12-31"
    assert last(pd.bdate_range("2024-01-01", "2024-03-29"), "1w") == "2024-03-31"
    assert last(pd.bdate_range("2024-01-01", "2024-03-27"), "1w") == "2024-03-24"


@pytest.mark.parametrize("week", ["D", "B"])
def test_days_without_sales_are_pointed_out(week):
    random, days = np.random.default_rng(0), pd.date_range("2023-01-02", periods=300, freq=week)
    sales = pd.DataFrame({"day": days, "sold": random.poisson(1.2, len(days))})

    def said(rows, **options):
        table = read_table(rows, ReadOptions(**options))
        return " ".join([*map(str, table.repairs), *table.notices])

    written = sales[sales["sold"] > 0]
    assert "add a row with 0" in said(written)
    assert "add a row with 0" in said(written, resample="1d", aggregate="sum")
    assert "use --aggregate sum" in said(written, resample="1w")
    assert "stand for 0" not in said(sales.drop(range(0, 300, 13))) + said(sales, resample="1w")


def test_long_periods_are_named_by_their_last_day():
    days = pd.date_range("2024-01-01", "2024-04-30")
    assert table_of(days, resample="1w").frame["time"][0] == dt.date(2024, 1, 7)
    assert table_of(days, resample="1mo").frame["time"][1] == dt.date(2024, 2, 29)
    assert table_of(days, resample="1q").frame["time"][0] == dt.date(2024, 3, 31)


def test_opening_hours_in_utc_follow_daylight_saving():
    bars = pd.to_datetime([f"{day.date()} {hour}:30" for day in MARKET for hour in range(9, 16)])
    table = table_of(bars.tz_localize("America/New_York").tz_convert("UTC"))
    assert (np.diff(table.positions) == 1).all()
    assert coming(table) == [pd.Timestamp("2024-10-01 13:30Z")]


def test_one_week_of_bars_goes_on_on_monday():
    bars = pd.to_datetime([f"{day.date()} {hour}:30" for day in MARKET[:5] for hour in range(9, 16)])
    assert coming(table_of(bars)) == [pd.Timestamp("2024-01-08 09:30")]
