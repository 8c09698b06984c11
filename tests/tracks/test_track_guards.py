"""Input that could be misread without a word."""

import polars as pl
import pytest
from tracks.track_samples import START, walks

import seqcast
from seqcast import InputError, TrackClassifier, read_tracks
from seqcast.cli.results import protect
from seqcast.tracks.packing import write_packed

ID, TIME = pl.col("track_id"), pl.col("time")


def course(source, **given):
    return TrackClassifier(model="trees", **given).prepare(source, {})[0]


def folder(path, points, subfolders=True):
    for (track, label), part in points.partition_by("track_id", "label", as_dict=True).items():
        home = path / label if subfolders else path
        home.mkdir(parents=True, exist_ok=True)
        part.drop("track_id", "label").write_csv(home / f"{track}.csv")
    return path


def test_a_model_from_a_folder_keeps_new_tracks_apart(tmp_path):
    model = TrackClassifier(model="trees").fit(folder(tmp_path / "old", walks(20)))
    assert len(model.predict(walks(4).rename({"track_id": "trip_id"}))) == 4
    assert len(model.predict(folder(tmp_path / "new", walks(4).with_columns(device_id=7), False))) == 4


def test_lost_places_and_checkpoints_are_counted_or_refused():
    points = walks(10).with_columns(a=pl.when(ID == 0).then(120.0).otherwise(30.0), b=120.0, done=TIME.max().over(ID))
    points = points.with_columns(done=pl.when(ID == 1).then(-5).otherwise("done"), never=None)
    said = " ".join(map(str, course(points, places=["shop=a:b"], checkpoints="done").repairs))
    assert "20 rows with an impossible" in said
    assert "20 cells in 'done'" in said
    with pytest.raises(InputError, match="never usable"):
        course(points, places=["shop=b:a"])
    with pytest.raises(InputError, match="no usable time"):
        course(points, checkpoints="never")


def test_local_checkpoints_beside_unix_times_are_refused():
    end = TIME.max().over(ID)
    assert course(walks(10).with_columns(done=pl.from_epoch(end)), checkpoints="done").reading.checkpoints
    with pytest.raises(InputError, match="local time"):
        course(walks(10).with_columns(done=pl.from_epoch(end + 8 * 3600)), checkpoints="done")


def test_missing_marks_reach_features_and_labels(tmp_path):
    points = walks(12, speeds=(("NA", 1), ("EU", 5), ("unknown", 9))).with_columns(speed=TIME % 7 - 1)
    points.write_csv(tmp_path / "points.csv")
    assert course(tmp_path / "points.csv").classes.names == ("EU", "unknown")
    read = course(tmp_path / "points.csv", missing=["speed=-1", "label=unknown"], not_missing="NA")
    assert read.classes.names == ("EU", "NA")
    assert read.tracks.points["point:speed"].null_count() == (points["speed"] == -1).sum()


def test_packing_invents_no_label_and_loses_no_time(tmp_path):
    mixed = walks(2).with_columns(label=pl.when(TIME == START).then(pl.lit("bike")).otherwise("label"))
    write_packed(mixed, tmp_path / "packed.tsv")
    assert read_tracks(tmp_path / "packed.tsv")["label"].unique(maintain_order=True).to_list() == [None, "bike"]
    with pytest.raises(InputError, match="above 0"):
        write_packed(walks(2).with_columns(TIME - START), tmp_path / "packed.tsv")


def test_a_class_column_is_not_hidden_by_the_folder(tmp_path):
    points = walks(8).with_columns(mode="by " + pl.col("label"))
    assert course(folder(tmp_path / "flat", points, False)).classes.names == ("by bike", "by walk")
    with pytest.raises(InputError, match="'mode' disagree"):
        course(folder(tmp_path / "both", points))
    assert course(tmp_path / "both", label="label").classes.names == ("bike", "walk")


def test_a_saved_model_remembers_its_sheet(tmp_path):
    pandas = pytest.importorskip("pandas")
    with pandas.ExcelWriter(tmp_path / "book.xlsx") as book:
        walks(30).to_pandas().to_excel(book, sheet_name="other", index=False)
        walks(20).to_pandas().to_excel(book, sheet_name="mine", index=False)
    TrackClassifier(model="trees", sheet="mine").fit(tmp_path / "book.xlsx").save(tmp_path / "model.seqcast")
    assert len(seqcast.load(tmp_path / "model.seqcast").predict(tmp_path / "book.xlsx")) == 20


def test_results_and_tracks_share_a_folder(tmp_path):
    folder(tmp_path, walks(4))
    for name in ("model.seqcast", "predictions.csv"):
        (tmp_path / "bike" / name).write_text("a result")
    assert read_tracks(tmp_path)["track"].n_unique() == 4
    protect([tmp_path], tmp_path / "bike" / "predictions.csv")
    with pytest.raises(InputError, match="is an input"):
        protect([tmp_path], tmp_path / "bike" / "1.csv")


@pytest.mark.parametrize("route", ["[[11, 48], [12, 49]]", [[11, 48], [12, 49]]])
def test_a_planned_route_leaves_a_point_table_one(route):
    points = walks(3).with_columns(planned_route=pl.Series([route] * 60))
    assert read_tracks(points)["lat"].equals(points["lat"])


def test_a_feature_that_is_asked_for_is_not_judged_by_its_name():
    read = course(walks(8).with_columns(heat_index=TIME % 7 * 1.5), features="heat_index")
    assert [column.name for column in read.reading.columns] == ["heat_index"]


def test_a_swapped_place_that_is_still_on_the_globe_is_refused(tmp_path):
    points = walks(10).with_columns(a=pl.when(ID > 0).then(48.01), b=11.02, far=-33.9)
    assert course(points, places=["shop=a:b", "port=far:b"]).reading.places
    with pytest.raises(InputError, match=r"swapped\. Give --place shop=a:b"):
        course(points, places=["shop=b:a"])
    with pytest.raises(InputError, match="swapped"):
        write_packed(points, tmp_path / "packed.tsv", places=["shop=b:a"])


def test_only_training_offers_a_date_order():
    unclear = walks(4).with_columns(pl.from_epoch(TIME).dt.to_string("01/02/2024 %H:%M:%S"))
    with pytest.raises(InputError, match="--date-order"):
        course(unclear)
    model = TrackClassifier(model="trees").fit(walks(20))
    with pytest.raises(InputError, match=r"settle it\. Write the dates year first"):
        model.predict(unclear)
