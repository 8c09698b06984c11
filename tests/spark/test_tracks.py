import polars as pl
import pytest
from polars.testing import assert_frame_equal

import seqcast
from seqcast import InputError
from seqcast.generated.couriers import CHECKPOINTS, PLACES, courier_orders
from seqcast.tracks.packing import write_packed

ROLES = {"group": "rider", "places": PLACES, "checkpoints": CHECKPOINTS}
POINT_COLUMNS = ["time", "lat", "lng", "speed", "accuracy", "provider"]


def collected(frame):
    return pl.DataFrame(frame.toArrow())


def assert_same(ours, local):
    assert_frame_equal(ours, local, check_row_order=False, abs_tol=1e-5)


def trees(**more):
    return seqcast.TrackClassifier(model="trees", settings={"rounds": 20}, **more)


def test_predictions_equal_the_local_ones(classifier, points, shuffled):
    zoned = points.with_columns(pl.selectors.datetime().dt.replace_time_zone("UTC"))
    assert_same(collected(seqcast.spark.predict(classifier, shuffled(zoned))), classifier.predict(points))


def test_orders_join_from_a_second_table_whose_ids_are_text(classifier, points, shuffled):
    orders = points.drop(POINT_COLUMNS).unique().with_columns(pl.col("order_id").cast(pl.String), lat=0)
    bare = shuffled(points.select("order_id", *POINT_COLUMNS))
    result = seqcast.spark.predict(classifier, bare, orders=shuffled(orders))
    assert_same(collected(result), classifier.predict(points))


def test_bad_and_huge_tracks_are_reported_and_stop_no_other(classifier, points, shuffled):
    lost = points.head(5).with_columns(order_id=pl.lit(1, pl.Int64), lat=400.0)
    huge = points.head(3000).with_columns(order_id=pl.lit(2, pl.Int64))
    frame = shuffled(pl.concat([points, lost, huge]))
    result, notices = seqcast.spark.predict_with_notices(classifier, frame, most_rows=1000)
    rows = collected(result)
    assert sorted(rows.filter(pl.col("predicted").is_null())["order_id"]) == [1, 2]
    assert_same(rows.filter(pl.col("order_id") > 2), classifier.predict(points))
    said = "\n".join(notices)
    assert "5 points with impossible coordinates" in said
    assert "such as '2': It has over 1,000 rows" in said


def test_long_decimal_ids_stay_apart(classifier, points, shuffled):
    long = points.with_columns(pl.col("order_id").cast(pl.Decimal(24, 0)) + 10**18)
    assert collected(seqcast.spark.predict(classifier, shuffled(long)))["order_id"].n_unique() == 80


def test_a_missing_column_is_refused_before_any_work(classifier, points, shuffled):
    with pytest.raises(InputError, match="no column 'accuracy'"):
        seqcast.spark.predict(classifier, shuffled(points.drop("accuracy")))


def test_the_packed_file_is_the_local_one_and_can_be_scored(points, shuffled, tmp_path):
    # As text, these times would sort 1000000000 before 999999999.
    seconds = (pl.col("time").dt.epoch("s") - pl.col("time").dt.epoch("s").min().over("order_id")) + 999_999_900
    table = points.with_columns(seconds.cast(pl.String))
    packed = seqcast.spark.pack(shuffled(table), **ROLES)
    seqcast.spark.save(packed, tmp_path / "spark.tsv")
    write_packed(table, tmp_path / "local.tsv", **ROLES)
    ours, local = ((tmp_path / name).read_text().splitlines() for name in ("spark.tsv", "local.tsv"))
    assert ours[0] == local[0]
    assert sorted(ours) == sorted(local)
    read_back = seqcast.read_tracks(tmp_path / "spark.tsv")
    assert read_back["time"].dt.epoch("s").to_list() == table["time"].cast(pl.Int64).to_list()
    assert read_back["lat"].to_list() == points["lat"].to_list()

    model = seqcast.spark.fit(trees(), packed)
    scored, expected = collected(seqcast.spark.predict(model, packed)), model.predict(tmp_path / "local.tsv")
    assert_same(scored, expected.cast(scored.schema))


def test_fit_on_a_table_that_fits_the_sample_is_the_local_fit(points, shuffled):
    labelled = points.drop_nulls("label")
    model = seqcast.spark.fit(trees(**ROLES), shuffled(labelled))
    assert_same(model.predict(points), trees(**ROLES).fit(labelled).predict(points))


def test_the_sample_is_bounded_keeps_a_rare_class_and_does_not_inflate_it(shuffled, tmp_path):
    # Labels that the points say nothing of, so that a sound probability is the class's share.
    table = courier_orders(400).with_columns(label=pl.when(pl.col("order_id") % 20 == 0).then(1).otherwise(0))
    model = seqcast.spark.fit(trees(), shuffled(table), sample=4000)
    assert "1 20 of 20" in model.notices[0]
    points_used = int(model.describe()["trained on"].split()[2].replace(",", ""))
    assert 3500 < points_used <= 4000
    model.save(tmp_path / "model.seqcast")
    unseen = seqcast.load(tmp_path / "model.seqcast").predict(courier_orders(200, seed=1))
    assert 0.02 < unseen["p_1"].mean() < 0.12


def test_an_id_that_is_not_the_tracks_is_refused(points, shuffled):
    with pytest.raises(InputError, match="more than one label"):
        seqcast.spark.fit(trees(id="rider"), shuffled(points))
