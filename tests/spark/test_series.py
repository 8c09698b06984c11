from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import seqcast
from seqcast import InputError
from seqcast.spark.sampling import cached

ID, LOAD = "meter.id", "load `kW`"


def assert_same(frame, local):
    assert_frame_equal(pl.DataFrame(frame.toArrow()), local, check_row_order=False, rel_tol=1e-4)


def linear(**more):
    return seqcast.Forecaster(LOAD, 6, id=ID, model="linear", **more)


def test_forecasts_equal_the_local_ones(forecaster, meters, shuffled):
    assert_same(seqcast.spark.predict(forecaster, shuffled(meters)), forecaster.predict(meters))


def test_an_id_is_renamed_as_it_is_locally(meters, shuffled):
    table = meters.rename({ID: "actual"})
    model = seqcast.Forecaster(LOAD, 6, id="actual", model="last_value").fit(table)
    assert seqcast.spark.predict(model, shuffled(table)).columns == model.predict(table).columns


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "GMT+8"])
def test_a_timestamp_is_read_by_the_sessions_clock(zone, forecaster, meters, shuffled, spark):
    instants = meters.with_columns(pl.col("time").dt.replace_time_zone("Asia/Shanghai").dt.convert_time_zone("UTC"))
    spark.conf.set("spark.sql.session.timeZone", zone)
    try:
        assert_same(seqcast.spark.predict(forecaster, shuffled(instants)), forecaster.predict(meters))
    finally:
        spark.conf.set("spark.sql.session.timeZone", "Asia/Shanghai")


def test_a_model_with_a_zone_keeps_its_own(meters, shuffled):
    zoned = meters.with_columns(pl.col("time").dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Oslo"))
    model = linear().fit(zoned)
    assert_same(seqcast.spark.predict(model, shuffled(zoned)), model.predict(zoned))


def test_bad_series_are_reported_and_stop_no_other(forecaster, meters, shuffled):
    one = meters.filter(pl.col(ID) == "000").with_columns(pl.col("time").dt.to_string())
    unread = one.with_columns(pl.lit("unread").alias(ID), pl.lit(None, pl.Float64).alias(LOAD))
    untimed = one.with_columns(pl.lit("untimed").alias(ID), time=pl.lit("soon"))
    table = pl.concat([meters.with_columns(pl.col("time").dt.to_string()), unread, untimed])
    result, notices = seqcast.spark.predict_with_notices(forecaster, shuffled(table))
    rows = pl.DataFrame(result.toArrow())
    assert sorted(rows.filter(pl.col("forecast").is_null())[ID]) == ["unread", "untimed"]
    assert_frame_equal(rows.drop_nulls(), forecaster.predict(meters), check_row_order=False, rel_tol=1e-4)
    assert any("'untimed'" in notice and "time" in notice for notice in notices)


def test_a_missing_column_is_refused_before_any_work(forecaster, meters, shuffled):
    with pytest.raises(InputError, match="no column 'load"):
        seqcast.spark.predict(forecaster, shuffled(meters.drop(LOAD)))


def test_fit_on_a_table_that_fits_the_sample_is_the_local_fit(forecaster, meters, shuffled):
    model = seqcast.spark.fit(linear(), shuffled(meters))
    assert_frame_equal(model.predict(meters), forecaster.predict(meters))


def test_fit_takes_whole_series_up_to_the_sample(meters, shuffled):
    model = seqcast.spark.fit(linear(), shuffled(meters), sample=2700)
    assert "9 of 12 series, with 2,592 of 3,456 rows" in model.notices[0]
    assert model.predict(meters)[ID].n_unique() == 12


def test_a_series_longer_than_the_sample_gives_its_newest_rows(meters, shuffled):
    one = meters.filter(pl.col(ID) == "003").drop(ID)
    spelled = one.with_columns(pl.col("time").dt.to_string("%Y/%-m/%-d %-H:%M"))
    model = seqcast.spark.fit(seqcast.Forecaster(LOAD, 6, model="linear"), shuffled(spelled), sample=200)
    seen, last = model.fitted.trained_on, one["time"].max()
    assert (seen["first"], seen["last"]) == (str(last - timedelta(hours=199)), str(last))
    assert_same(seqcast.spark.predict(model, shuffled(spelled)), model.predict(one))


def test_a_table_without_times_is_refused(meters, shuffled):
    with pytest.raises(InputError, match="no order on Spark"):
        seqcast.spark.fit(linear(), shuffled(meters.drop("time")))


def test_series_without_their_id_are_never_averaged(meters, shuffled):
    single = seqcast.Forecaster(LOAD, 6, model="linear")
    with pytest.raises(InputError, match=r"--id meter\.id"):
        seqcast.spark.fit(single, shuffled(meters))
    single.fit(meters.filter(pl.col(ID) == "000"))
    result, notices = seqcast.spark.predict_with_notices(single, shuffled(meters))
    assert [row["forecast"] for row in result.collect()] == [None]
    assert "several series" in " ".join(notices)


def test_a_small_census_is_few_tasks_and_the_callers_settings_stay(spark):
    session = spark.newSession()
    session.conf.set("spark.sql.shuffle.partitions", 200)
    session.conf.set("spark.sql.adaptive.coalescePartitions.enabled", True)
    with cached(session.range(50).groupBy("id").count()) as census:
        assert census.rdd.getNumPartitions() < 5
        assert session.conf.get("spark.sql.optimizer.canChangeCachedPlanOutputPartitioning") == "false"
    assert not census.is_cached
