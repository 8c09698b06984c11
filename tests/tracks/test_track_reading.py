import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from tracks.track_samples import START, gpx, packed_file, packed_row, walks

from seqcast import InputError, read_tracks
from seqcast.generated.couriers import CHECKPOINTS, PLACES, courier_orders
from seqcast.tables import ReadOptions
from seqcast.tracks import gpx as gpx_module
from seqcast.tracks.packing import write_packed
from seqcast.tracks.reading import understand
from seqcast.tracks.roles import Roles
from seqcast.tracks.sniffing import holds_tracks

TIME, BOTH = pl.col("time"), pl.col("lat", "lng")


def understood(source, **roles):
    return understand(source, Roles.of(**roles), ReadOptions())


def repairs(source):
    return " ".join(map(str, understood(source).repairs))


def core(table):
    return table.select(pl.col("track").cast(pl.String), TIME.dt.epoch("s"), "lat", "lng", "label")


SPELLINGS = {
    "shuffled": lambda t: t.sample(fraction=1, shuffle=True, seed=1),
    "milliseconds": lambda t: t.with_columns(TIME * 1000),
    "iso": lambda t: t.with_columns(pl.from_epoch("time").dt.to_string("%Y-%m-%dT%H:%M:%SZ")),
    "day first": lambda t: t.with_columns(pl.from_epoch("time").dt.to_string("%d.%m.%Y %H:%M:%S")),
    "digits": lambda t: t.with_columns(pl.from_epoch("time").dt.to_string("%Y%m%d%H%M%S")),
    "spreadsheet days": lambda t: t.with_columns(TIME / 86_400 + 25_569),
    "millionths": lambda t: t.with_columns((BOTH * 1e6).round().cast(pl.Int64)),
    "letters": lambda t: t.with_columns(lat=pl.format("{}N", "lat"), lng=pl.format("{}W", -pl.col("lng"))),
    "up to 360": lambda t: t.with_columns(pl.col("lng") + 360),
    "chinese": lambda t: t.rename({"track_id": "订单号", "time": "时间", "lat": "纬度", "lng": "经度"}),
    "capitals": lambda t: t.rename({"track_id": "Trip ID", "lat": "LATITUDE", "lng": "Longitude (deg)"}),
    "an order's time first": lambda t: t.select(TIME.min().over("track_id").alias("order_date"), pl.all()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_as_the_clean_table(spelling, tmp_path):
    table = walks(6, lng=-70)
    SPELLINGS[spelling](table).write_csv(tmp_path / "points.csv")
    assert_frame_equal(core(read_tracks(tmp_path / "points.csv")), core(read_tracks(table)), rel_tol=1e-9)


def test_workbooks_parquet_and_pandas_read_alike(tmp_path):
    table = walks(4)
    table.write_excel(tmp_path / "points.xlsx")
    table.write_parquet(tmp_path / "points.parquet")
    expected = core(read_tracks(table))
    for name in ("points.xlsx", "points.parquet"):
        assert holds_tracks(tmp_path / name, ReadOptions())
        assert_frame_equal(core(read_tracks(tmp_path / name)), expected)
    assert_frame_equal(core(pl.from_pandas(read_tracks(table.to_pandas()))), expected)


def test_seconds_from_the_start_are_times():
    table = walks(3).with_columns(t=(TIME - START) % 3600 / 4).drop("time")
    assert read_tracks(table)["time"].dt.epoch("ms").head(3).to_list() == [0, 2500, 5000]


def test_each_repair_is_counted():
    table = pl.DataFrame(
        [
            ("a", 10, 48.0, 11.0),
            ("a", 10, 48.1, 11.0),
            ("a", 20, 400.0, 11.0),
            ("a", 30, 48.0, 200.0),
            ("a", 40, 0.0, 0.0),
            ("a", None, 48.0, 11.0),
            ("a", 50, None, 11.0),
            ("a", 60, 48.2, 11.0),
            ("b", 10, 48.0, 11.0),
            ("c", 10, 0.0, 0.0),
            (None, 10, 48.0, 11.0),
        ],
        ["id", "time", "lat", "lng"],
        orient="row",
    )
    said = repairs(table)
    for part in ("1 point at a repeated", "2 points with impossible", "2 points at 0,0", "1 untimed"):
        assert part in said
    for part in ("1 point without coord", "1 point without a track", "1 track of one", "1 track with no"):
        assert part in said
    for rows in (table, table.reverse()):
        assert read_tracks(rows)["lat"].to_list() == [48.0, 48.2, 48.0]


def test_a_track_that_really_passes_zero_keeps_it():
    table = pl.DataFrame({"time": [1, 2, 3], "lat": [-0.0001, 0, 0.0001], "lng": [0.0001, 0, 0.0]})
    assert len(read_tracks(table)) == 3


def test_only_columns_that_vary_within_tracks_are_features():
    table = walks().with_columns(
        speed=pl.col("lat") % 0.001,
        gives_it_away=pl.col("label") == "walk",
        uploaded=TIME + 5,
        clock=pl.from_epoch("time").dt.to_string("%H:%M:%S"),
        n=pl.int_range(pl.len()),
        k=pl.int_range(pl.len()).over("track_id"),
    )
    for rows in (table, table.sample(fraction=1, shuffle=True, seed=0)):
        found = understood(rows)
        assert [column.name for column in found.reading.columns] == ["speed"]
        assert "gives_it_away" in found.notices[0]
    asked = understood(table, features="gives_it_away").reading.columns
    assert [(column.name, column.per_point) for column in asked] == [
        ("speed", True),
        ("gives_it_away", False),
    ]
    for never in ("label", "uploaded", "n", "time"):
        with pytest.raises(InputError, match="never features"):
            understood(table, features=never)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.drop("lat"), "--lat"),
        (lambda t: t.drop("time"), "--time"),
        (lambda t: t.with_columns(pl.col("lat") + 100), "impossible"),
        (lambda t: t.rename({"track_id": "who"}).with_columns(TIME % 3600), "--id"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        read_tracks(change(walks(8)))


def test_a_packed_row_is_read_by_position(tmp_path):
    places = ("116400000", "39900000", "0", "0", "116410000", "39910000", "116420000", "39920000")
    points = f"{START + 10},39901000,116401000,2.5,10,iOS+{START},39900000,116400000,1,5,gps"
    rows = [packed_row("007", points, "1", places, f"{START},{START + 5}")]
    first = read_tracks(packed_file(tmp_path / "orders.tsv", rows)).row(0, named=True)
    assert first["time"] == datetime.fromtimestamp(START, UTC)
    assert first["checkpoint_2"] == datetime.fromtimestamp(START + 5, UTC)
    wanted = {"track": "007", "lat": 39.9, "lng": 116.4, "speed": 1, "accuracy": 5, "provider": "gps"}
    wanted |= {"label": "1", "arrival_lat": None, "customer_lat": 39.92, "shop_lng": 116.41}
    assert {name: first[name] for name in wanted} == pytest.approx(wanted)


def test_a_broken_packed_point_is_counted_with_its_row(tmp_path):
    good = f"{START},39.9,116.4,1,5,gps+{START + 9},39.91,116.4,1e+01,5,gps"
    rows = [packed_row("a", good), packed_row("b", f"{good}+12,oops"), packed_row("c", "?!")]
    path = packed_file(tmp_path / "orders.tsv", rows)
    assert "2 broken points left out, the first in data row 2: '12,oops'" in repairs(path)
    assert understood(path).tracks.counts.tolist() == [2, 2, 0]


def test_a_packed_file_with_a_column_missing_says_where_the_points_belong():
    with pytest.raises(InputError, match="belong in column 13"):
        read_tracks(pl.DataFrame({"id": ["a"], "points": [f"{START},39.9,116.4,1,5,gps"]}))


def test_a_packed_file_reads_back_equal(tmp_path):
    orders, once, twice = courier_orders(12), tmp_path / "once.tsv", tmp_path / "twice.tsv"
    write_packed(orders, once, places=PLACES, checkpoints=CHECKPOINTS, group="rider")
    write_packed(once, twice)
    assert once.read_text() == twice.read_text()
    names = {"checkpoint_1": CHECKPOINTS[0], "checkpoint_2": CHECKPOINTS[1], "track": "order_id"}
    back = read_tracks(once).rename(names).select(orders.columns)
    back = back.with_columns(pl.col(pl.Datetime).dt.replace_time_zone(None)).cast(orders.schema)
    assert_frame_equal(back, orders.sort("order_id", "time"), rel_tol=1e-10)
    with pytest.raises(InputError, match="overwritten"):
        write_packed(once, once)


def test_json_lists_are_longitude_first_and_timed_from_their_start(tmp_path):
    path = tmp_path / "trips.csv"
    path.write_text(f'TRIP_ID,TIMESTAMP,LINE\n1,{START},"[[-8.5,41.1],[x],[-8.6,41.2]]"\n2,{START},[]\n')
    table = read_tracks(path, interval=10)
    assert table.select(TIME.dt.epoch("s"), "lat", "lng").rows() == [
        (START, 41.1, -8.5),
        (START + 20, 41.2, -8.6),
    ]
    assert "1 broken point" in repairs(path) and "1 track with no usable point" in repairs(path)
    nested = pl.DataFrame({"path": [[[39.9, 116.4], [39.8, 116.5]]]})
    assert read_tracks(nested)["lat"].to_list() == [39.9, 39.8]


def test_a_folder_gives_a_class_for_each_subfolder(tmp_path):
    for kind, write in (("gpx", gpx), ("csv", lambda track: track.drop("label", "track_id").write_csv())):
        for (number, label), track in walks(4).group_by("track_id", "label"):
            path = tmp_path / kind / (label if number else "") / f"{number}.{kind}"
            path.parent.mkdir(exist_ok=True, parents=True)
            path.write_text(write(track))
        (tmp_path / kind / "README.txt").write_text("Some rides.")
        labels = dict(read_tracks(tmp_path / kind).select("track", "label").unique().rows())
        assert labels == {f"0.{kind}": None} | {
            f"{label}/{number}.{kind}": label for number, label in enumerate(["bike", "walk", "bike"], 1)
        }


def test_gpx_resolves_no_outside_entity_and_no_bomb(tmp_path):
    (tmp_path / "private.txt").write_text("private words")
    body = gpx(walks(1)).replace("<trk>", "<trk><name>&e9;</name>")
    outside = f'<!ENTITY e9 SYSTEM "{(tmp_path / "private.txt").as_uri()}">'
    bomb = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (outside, bomb):
        (tmp_path / "ride.gpx").write_text(f"<!DOCTYPE gpx [{entities}]>{body}")
        with pytest.raises(InputError, match="not a sound GPX file") as raised:
            read_tracks(tmp_path / "ride.gpx")
        assert "private words" not in str(raised.value)


def test_a_gpx_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge.gpx").open("wb") as file:
        file.truncate(gpx_module.MOST_BYTES + 1)
    with pytest.raises(InputError, match="limit"):
        read_tracks(tmp_path / "huge.gpx")


def test_weather_stations_are_series_though_they_have_coordinates(tmp_path):
    stations = walks(5).with_columns(BOTH.first().over("track_id"), temperature=TIME % 7)
    for name in ("station", "id"):
        stations.rename({"track_id": name}).write_csv(tmp_path / "weather.csv")
        assert not holds_tracks(tmp_path / "weather.csv", ReadOptions())


def test_reading_imports_no_model_library():
    code = "import sys, seqcast.cli.inspect_tracks; assert not {'torch', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "tracks", "points"),
    [
        ("tracks/goal_segments.parquet", 3964, 57_960),
        ("tracks/athens_vehicles.parquet", 381, 178_299),
        ("tracks/hurricanes_pacific.parquet", 1050, 26_137),
        ("tracks/porto_train_1k.csv", 998, 47_304),
        ("track-files/ais_marinecadastre_NYHarbor_2020_06_30_first_hour.csv", 295, 8687),
        ("track-files/apple_watch_3_segments.gpx", 1, 17),
        ("track-files/garmin_connect_run.gpx", 1, 205),
        ("track-files/gpsbabel_4_tracks_some_untimed.gpx", 2, 513),
        ("track-files/gpslogger_bike.csv", 1, 423),
        ("track-files/hurdat2_CP012006_antimeridian.csv", 1, 83),
    ],
)
def test_real_files(shared_data, name, tracks, points):
    assert holds_tracks(shared_data / name, ReadOptions())
    table = read_tracks(shared_data / name)
    assert (table["track"].n_unique(), len(table)) == (tracks, points)


def test_the_storm_is_read_with_its_clock_and_hemispheres(shared_data):
    table = read_tracks(shared_data / "track-files/hurdat2_CP012006_antimeridian.csv")
    assert table.select("time", "lat", "lng").row(1) == (datetime(2006, 8, 17, 6), 10.3, -148.7)
    assert table["lng"][-1] == 161.2
