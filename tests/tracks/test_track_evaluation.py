import json
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn import metrics
from tracks.track_samples import QUICK, START, walks

from seqcast import InputError, TrackClassifier, evaluate
from seqcast.cli.main import run
from seqcast.generated.couriers import CHECKPOINTS, PLACES, courier_orders
from seqcast.tracks.examples import Examples, folds
from seqcast.tracks.packing import write_packed
from seqcast.tracks.scores import Answers, judge

TRACK = pl.col("track_id")
CLOSE = (("slow", 3.0), ("fast", 3.15), ("slow", 3.0))


def trees(**arguments):
    return TrackClassifier(model="trees", **arguments)


def hour(number):
    return datetime.fromtimestamp(START + 3600 * number, UTC)


def test_a_label_that_depends_only_on_the_distance_to_the_customer_is_learnt_from_a_packed_file(tmp_path):
    far = (pl.col("order_id") * 7 % 10) < 3
    orders = courier_orders(300, fraud=0).with_columns(
        customer_lat=pl.col("lat").last().over("order_id") + pl.when(far).then(0.004).otherwise(0.0004),
        customer_lng=pl.col("lng").last().over("order_id"),
        label=far.cast(pl.Int64),
    )
    write_packed(orders, tmp_path / "orders.tsv", places={"customer": PLACES["customer"]})
    result = evaluate(TrackClassifier(settings=QUICK), tmp_path / "orders.tsv")
    assert result.scores["auto"]["accuracy"] > 0.97 and result.majority_verdict.beats_baseline
    assert result.importance["feature"][0] == "distance to customer"
    drawing = result.hits[0]
    gap = np.subtract(drawing.places["customer"], drawing.path.select("x", "y").row(-1))
    assert gap == pytest.approx([0, 445 if drawing.label == "1" else 44.5], abs=1)
    assert drawing.path["attention"].sum() == pytest.approx(1, abs=1e-4)


def test_one_fraud_in_a_hundred_is_ranked_and_flagged():
    orders = courier_orders(3000, fraud=0.01, unlabelled=0)
    result = evaluate(trees(places=PLACES, checkpoints=CHECKPOINTS), orders)
    scores = result.scores["trees"]
    assert result.positive == "fraud" and scores["roc_auc"] > 0.95 and scores["recall"] > 0


def test_random_labels_do_not_beat_the_commonest_class():
    result = evaluate(trees(), walks(300, speeds=(("a", 3), ("b", 3))))
    assert result.verdict.baseline == "majority" and not result.verdict.beats_baseline


@pytest.mark.parametrize("speeds", [CLOSE, (*CLOSE, ("other", 3.3))])
def test_scores_and_verdict_follow_from_the_predictions(speeds):
    result = evaluate(TrackClassifier(settings=QUICK), walks(240, speeds=speeds))
    table, scores = result.predictions, result.scores
    truth, predicted = table["label"], table["predicted"]
    assert set(scores) == {"auto", "trees", "transformer", "lstm", "majority"}
    assert scores["auto"]["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert scores["auto"]["macro_f1"] == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))
    assert scores["auto"]["log_loss"] == pytest.approx(metrics.log_loss(truth, table.select("^p_.*$")))
    assert result.confusion == metrics.confusion_matrix(truth, predicted).tolist()
    key = "average_precision" if result.positive else "macro_f1"
    best = max(scores[name][key] for name in ("majority", "trees"))
    assert result.verdict.skill == pytest.approx(1 - (1 - scores["auto"][key]) / (1 - best))
    assert result.verdict.skill_low <= result.verdict.skill <= result.verdict.skill_high
    assert result.calibration["tracks"].sum() == len(table) == 48
    if result.positive:
        assert result.thresholds.filter("chosen")["flagged"].item() == (predicted == "fast").sum()
    json.dumps(result.to_json(), allow_nan=False)


@pytest.mark.parametrize("groups", [7, 2000])
def test_folds_part_no_unit_and_keep_a_rare_class_in_each(groups):
    random = np.random.default_rng(0)
    truth, units = (random.random(5000) < 0.02).astype(int), random.integers(groups, size=5000)
    held = folds(Examples(None, np.arange(5000), truth, units, 2), 5, seed=0)
    assert (np.sum(held, axis=0) == 1).all()
    for mask in held:
        assert not set(units[mask]) & set(units[~mask]) and 0.01 < truth[mask].mean() < 0.04


def test_groups_and_copies_lie_on_one_side():
    table = walks(120).with_columns(rider=TRACK // 6)
    tested = evaluate(trees(group="rider"), table).predictions["track_id"]
    assert set((tested // 6).value_counts()["count"]) == {6}
    copies = pl.concat([table, table.with_columns(TRACK + 1000, pl.col("time") + 86_400)])
    tested = evaluate(trees(), copies).predictions["track_id"]
    assert set((tested % 1000).value_counts()["count"]) == {2}


def test_the_test_labels_choose_nothing():
    table = walks(120, speeds=CLOSE)
    flipped = table.with_columns(
        label=pl.when(TRACK >= 90).then(pl.col("label").reverse().shift(20).fill_null("slow")).otherwise("label")
    )
    one, other = (evaluate(TrackClassifier(settings=QUICK), rows, test_start=hour(90)) for rows in (table, flipped))
    assert one.predictions["track_id"].to_list() == list(range(90, 120))
    assert not one.predictions["label"].equals(other.predictions["label"])
    assert_frame_equal(one.predictions.drop("label"), other.predictions.drop("label"), check_exact=True)
    assert one.model.describe()["trained on"].startswith("120 tracks")


def test_a_group_never_straddles_the_test_start():
    table = walks(120).with_columns(day=TRACK // 24, rider=TRACK % 5)
    assert evaluate(trees(group="day"), table, test_start=hour(90)).counts["training"] == 72
    with pytest.raises(InputError, match="both sides"):
        evaluate(trees(group="rider"), table, test_start=hour(90))
    for start, cause in (("2050-01-01", "no tracks on one side"), ("soon", "Cannot read")):
        with pytest.raises(InputError, match=cause):
            evaluate(trees(), table, test_start=start)


def test_the_command_writes_its_results_and_predict_repeats_the_unlabelled(tmp_path, capsys):
    orders, out = tmp_path / "orders.csv", tmp_path / "out"
    courier_orders(120).write_csv(orders)
    flags = [
        "--group",
        "rider",
        "--place",
        "customer=customer_lat:customer_lng",
        "--checkpoint",
        "delivered_at",
    ]
    assert run(["classify", str(orders), *flags, "--model", "trees", "--out", str(out)]) == 0
    assert "unlabelled.csv" in capsys.readouterr().err
    assert pl.read_csv(out / "predictions.csv").columns == [
        "order_id",
        "label",
        "predicted",
        "p_fraud",
        "p_ok",
    ]
    assert set(json.loads((out / "scores.json").read_text())["scores"]) == {"trees", "majority"}
    assert run(["predict", str(out / "model.seqcast"), str(orders), "--out", str(tmp_path / "all.csv")]) == 0
    again = pl.read_csv(tmp_path / "all.csv").filter(pl.col("label").is_null())
    assert len(again) > 0
    assert_frame_equal(again, pl.read_csv(out / "unlabelled.csv"))
    assert run(["classify", str(orders), "--label", "nothing", "--out", str(out)]) == 2


@pytest.mark.parametrize(("classes", "count", "low"), [(2, 10, -0.2), (2, 200, 0.94), (3, 9, 0.6), (3, 300, 0.988)])
def test_a_faultless_test_still_has_an_interval(classes, count, low):
    truth, positive = np.arange(count) % classes, 1 if classes == 2 else None
    test = Examples(None, np.arange(count), truth, np.arange(count), classes)
    faultless = Answers(truth, np.eye(classes)[truth], truth, positive)
    majority = Answers(truth, np.full((count, classes), 1 / classes), np.zeros_like(truth), positive)
    verdict = judge(faultless, {"majority": majority}, test, 0)
    assert (verdict.skill, verdict.skill_low, verdict.skill_high) == pytest.approx((1, low, 1))
    tie = judge(faultless, {"majority": majority, "trees": faultless}, test, 0)
    assert (tie.baseline, tie.skill, tie.beats_baseline) == ("trees", 0, False)
