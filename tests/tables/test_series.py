import datetime as dt
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from seqcast.errors import InputError
from seqcast.tables import (
    Reading,
    ReadOptions,
    apply_reading,
    is_row_counter,
    like,
    read,
    read_table,
    write_csv,
)

DAYS = pl.DataFrame({"date": pl.date_range(dt.date(2024, 1, 1), dt.date(2024, 3, 31), eager=True)})
RANDOM = np.random.default_rng(0)


def panel(**ids):
    frame = DAYS
    for name, values in ids.items():
        frame = frame.join(pl.DataFrame({name: values}), how="cross")
    return frame.with_columns(sales=RANDOM.poisson(2, len(frame)), promo=RANDOM.integers(0, 2, len(frame)))


@pytest.mark.parametrize(
    "ids",
    [
        {"share": ["a", "NA"]},
        {"store": [1, 2, 3]},
        {"store": [1, 2, 3], "item": range(10)},
        {"code": ["01", "02"]},
    ],
)
def test_series_are_never_averaged_into_one(ids, tmp_path):
    frame = panel(**ids).sample(fraction=1, shuffle=True, seed=0)
    frame.write_csv(tmp_path / "many.csv")
    with pytest.raises(InputError, match=" ".join(f"--id {name}" for name in ids) + r" \("):
        read_table(tmp_path / "many.csv")
    assert read(tmp_path / "many.csv").rows() == frame.sort(*ids, "date").rows()


def test_too_few_ids_stop_too():
    with pytest.raises(InputError, match="--id store --id item"):
        read_table(panel(store=[1, 2], item=["a", "b"]), ReadOptions(id=("store",)), ["sales"])


def test_shares_that_barely_overlap_are_two_series():
    frame = panel(share=["a", "b"])
    frame = frame.filter(
        (pl.col("date") <= dt.date(2024, 2, 2)) & (pl.col("share") == "a")
        | (pl.col("date") >= dt.date(2024, 2, 1)) & (pl.col("share") == "b")
    )
    with pytest.raises(InputError, match="--id share"):
        read_table(frame)


def test_a_weather_word_on_a_repeated_stamp_is_no_id():
    frame = DAYS.with_columns(sky=RANDOM.choice(["sun", "rain", "fog"], len(DAYS)), x=1.0, bearing=350.0)
    again = frame.head(2).with_columns(sky=pl.lit("snow"), x=3.0, bearing=20.0)
    table = read_table(pl.concat([frame, again]), ReadOptions(angle=("bearing",)))
    assert table.frame.select("x", "bearing").rows()[1:3] == [(2, 5), (1, 350)]


def test_series_starts_and_row_order():
    table = read_table(pl.DataFrame({"id": list("babab"), "x": [1, 2, 3, 4, 5]}), ReadOptions(id=("id",)))
    assert table.frame.rows() == [(1, "a", 2), (2, "a", 4), (1, "b", 1), (2, "b", 3), (3, "b", 5)]
    assert table.series_starts.tolist() == [0, 2, 5]
    assert table.timeline.stamps(table.positions[-1:] + 1).to_list() == [4]
    assert table.timeline.step_seconds == 0
    assert apply_reading(table.frame, table.reading).frame.equals(table.frame)


def test_row_counters():
    assert is_row_counter(pl.Series(range(50))) and is_row_counter(pl.Series(range(50, 0, -1)))
    assert not is_row_counter(pl.Series(range(0, 100, 2))) and not is_row_counter(pl.Series(["a"] * 5))


def test_a_value_called_time_does_not_clash():
    frame = DAYS.with_columns(time=RANDOM.random(len(DAYS)) * 40)
    table = read_table(frame, columns=["time"])
    assert table.frame.columns == ["time", "time_2"]
    for source in (frame, table.frame):
        assert apply_reading(source, table.reading).frame.equals(table.frame)


def test_a_wrong_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'sales'"):
        read_table(panel(), columns=["sale"])
    assert list(read_table(panel(), columns=[" SALES"]).reading.columns) == ["sales"]


@pytest.mark.parametrize("index", [pd.date_range("2024-01-01", periods=5), pd.period_range("2024-01-01", periods=5)])
def test_a_pandas_index_is_a_column_and_the_table_is_left_alone(index):
    source = pd.DataFrame({"x": [1, "NA", 2.5, None, 4], 7: [1.0, np.nan, np.inf, 2, 3]}, index=index)
    before = source.copy()
    frame = read_table(source).frame
    assert frame["x"].to_list() == [1, None, 2.5, None, 4] and frame["7"].null_count() == 2
    assert frame["time"][4] == dt.date(2024, 1, 5)
    assert source.equals(before) and isinstance(like(frame, source), pd.DataFrame)


@pytest.fixture
def raw(saved):
    hours = pd.date_range("2024-02-20", periods=500, freq="h")
    rows = [f"{hour:%d/%m/%Y;%H:%M};007;{'-200' if hour.hour == 3 else f'{hour.day},5'};1" for hour in hours]
    return saved(["Date;Time;site;level;other", *rows])


def test_ten_new_rows_from_a_spreadsheet_read_as_training_did(raw, saved):
    reading = read_table(raw, ReadOptions(id=("site",)), ["level"]).reading
    rows = [f"{-200 if hour else 4.5},7,{hour}:00,04/05/2024" for hour in range(10)]
    frame = apply_reading(saved(["LEVEL,Site,time,date", *rows], name="new.csv"), reading).frame
    assert frame.rows()[:2] == [
        (dt.datetime(2024, 5, 4), "007", 4.5),
        (dt.datetime(2024, 5, 4, 1), "007", None),
    ]


def test_a_clean_frame_and_its_file_stand_for_each_other(raw):
    clean, table = read(raw), read_table(raw, columns=["level"])
    assert isinstance(clean, pl.DataFrame) and read_table(clean).repairs == table.repairs
    for trained_on in (raw, clean, pl.DataFrame(clean), clean.to_pandas()):
        reading = read_table(trained_on, columns=["level"]).reading
        for source in (raw, clean):
            assert apply_reading(source, reading).frame.equals(table.frame)


@pytest.mark.parametrize(
    ("step", "name"), [("15min", "15 minutes"), ("2h", "2 hours"), ("B", "1 day"), ("MS", "1 month")]
)
def test_another_step_is_refused(raw, step, name):
    new = pd.DataFrame({"level": 1.0}, index=pd.date_range("2024-04-01", periods=10, freq=step))
    with pytest.raises(InputError, match=f"step of {name}, .* step of 1 hour"):
        apply_reading(new, read_table(raw, columns=["level"]).reading)


def test_a_new_file_that_lacks_something_says_what(raw):
    reading, clean = read_table(raw, columns=["level"]).reading, read(raw)
    for frame, cause in (
        (clean.drop("level"), "no column 'level'"),
        (clean.drop("time"), "no time column"),
        (clean.with_columns(level=pl.lit("high")), "held numbers"),
    ):
        with pytest.raises(InputError, match=cause):
            apply_reading(frame, reading)
    assert len(apply_reading(clean.head(1), reading).frame) == 1
    with pytest.raises(InputError, match="damaged"):
        Reading.from_json(reading.to_json() | {"calendar": {}})


def test_results_cannot_run_as_formulas_and_read_back_equal(tmp_path):
    frame = (
        DAYS.head(5).rename({"date": "time"}).with_columns(pl.Series("=名", ["=1+1", "@a", "'=b", "-x", "'c"]), x=-1.5)
    )
    write_csv(frame, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[:2] == [
        "\ufefftime,'=名,x",
        "2024-01-01,'=1+1,-1.5",
    ]
    assert read(tmp_path / "out.csv").equals(frame)
    write_csv(pl.DataFrame({"time": [dt.datetime(2024, 1, 1)], "x": [np.nan]}), file := io.StringIO())
    assert file.getvalue() == "time,x\n2024-01-01T00:00:00,\n"


def test_weekly_rows_are_refused_by_a_model_of_trading_days():
    days = pd.DataFrame({"x": 1.0}, index=pd.bdate_range("2024-01-01", periods=100))
    with pytest.raises(InputError, match="step of 1 week"):
        apply_reading(days[::5], read_table(days).reading)


def test_a_renamed_time_column_can_be_named():
    reading = read_table(DAYS.with_columns(x=1.5)).reading
    new = pl.DataFrame({"date": ["2020-01-01"] * 2, "valid": [20240401, 20240402], "x": 2.5})
    assert apply_reading(new, reading, time="valid").frame["time"][1] == dt.date(2024, 4, 2)


def test_ids_that_look_alike_are_pointed_out():
    table = read_table(panel(city=["Oslo", "OSLO"]), ReadOptions(id=("city",)))
    assert "'OSLO' and 'Oslo'" in table.notices[0]


def test_ids_left_empty_by_merged_cells_stop():
    frame = panel(city=["Oslo", "Bergen"]).with_columns(pl.when(pl.col("city").is_first_distinct()).then("city"))
    with pytest.raises(InputError, match="'city' is empty in most rows"):
        read_table(frame, ReadOptions(id=("city",)))
