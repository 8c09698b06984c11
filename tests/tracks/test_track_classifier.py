import numpy as np
import polars as pl
import pytest
import torch
from polars.testing import assert_frame_equal
from tracks.track_samples import QUICK, START, walks

import seqcast
from seqcast import InputError, TrackClassifier
from seqcast.generated.couriers import courier_orders
from seqcast.tracks.blend import best_threshold

TRACK = pl.col("track_id")
THREE = (("walk", 1.4), ("bike", 5.0), ("car", 15.0))
SETTINGS = {
    "auto": QUICK,
    "trees": {},
    "lstm": {"steps": 60, "summaries": False, "learning_rate": 0.01},
    "transformer": {"steps": 40, "summaries": False},
    "classic": {"steps": 10, "points": 24},
}


@pytest.fixture(scope="module", params=SETTINGS)
def model(request):
    return TrackClassifier(model=request.param, settings=SETTINGS[request.param]).fit(walks(speeds=THREE))


@pytest.fixture(scope="module")
def auto():
    return TrackClassifier(settings=QUICK).fit(walks())


def uneven(tracks=12):
    table = walks(tracks, points=300, speeds=THREE, seed=5)
    return table.filter(pl.int_range(pl.len()).over(TRACK) <= 2 * TRACK**2)


def test_predictions_are_probabilities_and_speed_is_learnt(model):
    predictions = model.predict(walks(speeds=THREE, seed=1))
    assert predictions.columns == ["track_id", "label", "predicted", "p_bike", "p_car", "p_walk"]
    assert predictions.select(pl.sum_horizontal("^p_.*$")).to_numpy() == pytest.approx(1)
    if model.model != "classic":  # Its scaling erases speed.
        assert (predictions["label"] == predictions["predicted"]).mean() > 0.9


def test_save_and_load_give_the_same_predictions(model, tmp_path):
    model.save(tmp_path / "model.seqcast")
    loaded = seqcast.load(tmp_path / "model.seqcast")
    assert_frame_equal(loaded.predict(uneven()), model.predict(uneven()), check_exact=True)
    assert loaded.describe() == model.describe() and loaded.histories == model.histories


def test_a_prediction_depends_neither_on_the_other_tracks_nor_on_the_label(model):
    table = uneven()
    alone = pl.concat(model.predict(track.drop("label").reverse()) for track in table.partition_by("track_id"))
    assert_frame_equal(alone.drop("label"), model.predict(table).drop("label"), abs_tol=1e-5)


def test_the_same_seed_gives_the_same_model_from_shuffled_rows_and_leaves_the_caller_alone(auto, capfd):
    before = torch.get_rng_state(), torch.get_num_threads()
    again = TrackClassifier(settings=QUICK).fit(walks().sample(fraction=1, shuffle=True, seed=3))
    assert_frame_equal(again.predict(uneven()), auto.predict(uneven()), check_exact=True)
    assert torch.equal(before[0], torch.get_rng_state()) and before[1] == torch.get_num_threads()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", [pl.Int64, pl.Float64, pl.Boolean])
def test_labels_come_back_in_their_own_type_and_table(kind):
    table = walks().with_columns((pl.col("label") == "bike").cast(kind)).to_pandas()
    predictions = TrackClassifier(model="trees").fit(table).predict(table)
    assert (predictions["predicted"] == table.groupby("track_id")["label"].first()).all()


def test_letter_case_makes_no_class_and_none_can_be_one():
    table = walks(speeds=(("none", 1), ("Bus", 9), ("Bus", 9), ("bus ", 9), ("NA", 4)))
    assert TrackClassifier(model="trees").fit(table).classes == ("Bus", "none")


def test_a_track_without_a_usable_point_keeps_its_row_and_gets_no_guess(auto):
    table = walks(3).with_columns(lat=pl.when(TRACK == 1).then(400).otherwise("lat"))
    predictions, notices = auto.predict_with_notices(table)
    assert predictions["predicted"].to_list() == ["walk", None, "walk"]
    assert any("no usable point" in notice for notice in notices)
    assert np.isnan(auto.attention(table)).all(axis=1).tolist() == [False, True, False]


def test_an_unseen_provider_is_counted_and_a_missing_column_is_named():
    orders = courier_orders(60)
    model = TrackClassifier(model="trees").fit(orders)
    predictions, notices = model.predict_with_notices(orders.head(5).with_columns(provider=pl.lit("beidou")))
    assert predictions["p_fraud"].is_finite().all()
    assert "5 values of 'provider'" in notices[0] and "beidou" in notices[0]
    with pytest.raises(InputError, match="'accuracy'"):
        model.predict(orders.drop("accuracy"))


def test_predict_reads_other_time_spellings_and_named_columns(auto):
    table = walks(4)
    other = table.with_columns(pl.from_epoch("time").dt.to_string()).rename({"time": "when", "lat": "y"})
    assert_frame_equal(auto.predict_with_notices(other, time="when", lat="y")[0], auto.predict(table))


def test_views_repeat_exactly_and_an_unknown_layer_lists_the_names(auto):
    table = uneven()
    attention = auto.attention(table)
    assert attention.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (attention[1, 3:] == 0).all() and (attention[1, :3] > 0).all()
    np.testing.assert_array_equal(attention, auto.attention(table))
    assert auto.activations(table, layer="output").shape == (12, 2)
    assert auto.activations(table, layer="encoder", member="lstm").ndim == 3
    assert auto.summary().parameters > 0 and auto.history.validation_loss
    with pytest.raises(InputError, match=r"attention\.weights"):
        auto.activations(table, layer="nothing")


def test_attention_finds_the_part_of_a_track_that_tells():
    number = pl.int_range(pl.len()).over(TRACK)
    spot = 4 + TRACK * 7 % 15
    table = walks(200, points=24, speeds=(("plain", 3), ("marked", 3)))
    table = table.with_columns(shock=((number == spot) & (TRACK % 2 == 1)) * 5 + pl.col("lat") * 1e6 % 7 / 20)
    settings = {"summaries": False, "steps": 75, "crop": 0}
    attention = TrackClassifier(model="transformer", settings=settings).fit(table).attention(table)
    marked = np.arange(1, 200, 2)
    assert attention[marked, 4 + marked * 7 % 15].mean() > 2 / 24


def test_a_network_that_diverges_is_left_out_and_said():
    wild = {"learning_rate": 1000, "steps": 30, "weight_decay": 10}
    model = TrackClassifier(model="transformer", settings=wild).fit(walks())
    assert "diverged" in model.notices[0] and model.describe()["blend"] == "trees 100%"
    assert model.predict(walks(4))["predicted"].to_list() == ["walk", "bike"] * 2


def test_class_weights_undo_a_thinned_sample():
    table = walks(200, speeds=(("a", 3), ("b", 3)))
    model = TrackClassifier(model="trees").fit(table, class_weights={"a": 9})
    assert model.predict(walks(100, speeds=(("a", 3),), seed=1))["p_b"].mean() == pytest.approx(0.1, abs=0.04)


def test_the_threshold_is_the_best_for_f1_and_midway():
    scores, is_positive = np.array([0.9, 0.8, 0.2, 0.1, 0.05]), np.array([1, 1, 0, 0, 0], dtype=bool)
    assert best_threshold(scores, is_positive, np.ones(5)) == pytest.approx(0.5)
    assert 0.02 < best_threshold(scores / 10, is_positive, np.ones(5)) < 0.08


def test_a_peak_of_f1_that_is_noise_does_not_move_the_threshold():
    scores = np.repeat([0.99, 0.2, 0.01], [500, 1, 500])
    assert best_threshold(scores, scores > 0.1, np.ones(len(scores))) == pytest.approx(0.5)


def test_a_given_positive_and_threshold_decide():
    model = TrackClassifier(model="trees", positive="Walk", threshold=0).fit(walks())
    assert set(model.predict(walks(4))["predicted"]) == {"walk"}


@pytest.mark.parametrize(
    ("arguments", "table", "cause"),
    [
        ({}, walks(speeds=(("walk", 1),)), "only the class 'walk'"),
        ({}, walks().drop("label"), "--label"),
        ({}, walks(3), "only 3 labelled"),
        ({}, walks().with_columns(TRACK // 2), "more than one label"),
        ({}, walks(202, 2).with_columns(label=TRACK), "limit is 100"),
        ({"positive": "car"}, walks(), "no class 'car'"),
        ({"threshold": 0.5}, walks(speeds=THREE), "two classes"),
        ({"threshold": 2}, walks(), "threshold must be"),
        ({"model": "forest"}, walks(), "trees"),
        ({"settings": {"steps": 5}}, walks(), "whose setting"),
        ({"places": ["shop=lat"]}, walks(), "NAME=LAT_COL:LNG_COL"),
        ({"group": "g"}, walks().with_columns(g=START), "one group"),
    ],
)
def test_bad_input_names_the_cause(arguments, table, cause):
    with pytest.raises(InputError, match=cause):
        TrackClassifier(**arguments).fit(table)
