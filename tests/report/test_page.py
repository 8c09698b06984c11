import html
import json
import pickle
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import seqcast
from seqcast.cli.predict import predict
from seqcast.verdict import Verdict


@pytest.fixture
def written(tmp_path):
    def write(result, **options):
        seqcast.write_report(result, tmp_path / "report.html", **options)
        return tmp_path / "report.html"

    return write


def text_of(path):
    main = path.read_text(encoding="utf-8").partition("<main>")[2].partition("</main>")[0]
    return html.unescape(re.sub("<[^>]*>", "", main))


def figures_of(path):
    return json.loads(re.search('id="figures">(.*?)</script>', path.read_text(encoding="utf-8"))[1])


def with_tested(result, weights, errors):
    fitted = result.tested.fitted
    predictor = pickle.loads(pickle.dumps(fitted.predictor))
    predictor.weights = weights
    changed = replace(fitted, predictor=predictor, trained_on=fitted.trained_on | {"validation_errors": errors})
    return replace(result, tested=result.tested.with_fit(changed))


@pytest.mark.parametrize(
    ("interval", "headline"),
    [
        ((0.1, 0.3), "beat the obvious guess"),
        ((-0.1, 0.3), "did no better than the obvious guess"),
        ((-0.3, -0.1), "did worse than the obvious guess"),
        ((None, None), "too small to judge"),
    ],
)
def test_the_verdict_comes_first(shops, written, interval, headline):
    result = replace(shops, verdict=Verdict("last_season", 0.2, *interval))
    text = text_of(written(result, command="seqcast forecast 'a <b>.csv'"))
    assert text.index(headline) < text.index(result.sentence) < text.index("What comes next")
    assert "seqcast forecast 'a <b>.csv'" in text


def test_an_echo_is_pointed_out(shops, written):
    for echoes in (False, True):
        text = text_of(written(replace(shops, echoes_last_value=echoes)))
        assert ("little more than repeat the last value" in text) == echoes


@pytest.mark.parametrize(
    ("weights", "error", "doubts"),
    [
        ({"seq2seq": 1.0}, 0.5, []),
        ({"seq2seq": 1.0}, 1.0, ["did not improve on the linear model"]),
        ({"seq2seq": 0.05, "linear": 0.95}, 0.5, ["little weight (5%)"]),
        ({"seq2seq": 0.5, "pretrained": 0.5}, 0.5, ["may have seen public data"]),
    ],
)
def test_reasons_for_doubt_are_given_when_they_hold(shops, written, weights, error, doubts):
    result = with_tested(shops, weights, {"linear": 1.0, "seq2seq": error})
    result.tested.fitted.predictor.members["seq2seq"].choices["history"]["best_step"] = 10
    text = text_of(written(result))
    possible = ["did not improve on the linear model", "little weight (5%)", "may have seen public data"]
    assert [doubt for doubt in possible if doubt in text] == doubts


def test_the_python_call_repeats_the_run(sales, markup, written):
    model = seqcast.Forecaster(markup, "1w", id="shop", gap=2, model="linear")
    result = seqcast.backtest(model, sales, test_start="3912-08-01", test_end="3912-10-01", stride=5)
    call = re.search(r"model = .*\nresult = .*", text_of(written(result)))[0]
    names = {"seqcast": seqcast, "table": sales}
    exec(call, names)
    assert names["result"].predictions.equals(result.predictions)


@pytest.mark.parametrize(("series", "steps", "horizon"), [(1, 1_000_000, 24), (1000, 300, 24)])
def test_a_large_result_gives_a_small_page_that_says_what_it_leaves_out(written, series, steps, horizon):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "time": np.datetime64("1950-01-01", "us") + np.tile(np.arange(steps), series).astype("m8[h]"),
            "meter": np.repeat(np.arange(series), steps),
            "load": (rng.normal(10, 1, (series, steps)) * np.arange(1, series + 1)[:, None]).ravel(),
        }
    )
    model = seqcast.Forecaster("load", horizon, id="meter", lookback=24, model="last_value")
    path = written(seqcast.backtest(model, table, stride=horizon if series == 1 else 2))
    assert path.stat().st_size < 8_000_000
    entries = figures_of(path)["series"]
    if series == 1:
        assert "of the 4,166 test forecasts" in entries[0]["backtest"][0][1]
    else:
        assert f"the {len(entries)} largest of 1,000 series" in text_of(path)
        assert len(entries) > 200
        assert int(entries[0]["name"]) > 800


def test_a_forecast_page_loads_no_library_that_it_does_not_need(shops, tmp_path):
    (tmp_path / "result").write_bytes(pickle.dumps(shops))
    script = (
        "import pickle, sys, seqcast; seqcast.write_report(pickle.load(open('result', 'rb')), 'report.html');"
        "print(*{'plotly', 'sklearn', 'pandas', 'seqcast.tracks'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert run.stdout.split() == []


def test_a_track_page_holds_the_thresholds(couriers, written):
    text = text_of(written(couriers))
    chosen = couriers.thresholds.row(by_predicate=pl.col("chosen"), named=True)
    assert f"{chosen['threshold']:.3g} (in use){chosen['flagged']}" in text
    assert couriers.sentence in text


def test_many_classes_have_no_thresholds(orders, written):
    kinds = orders.with_columns(label=pl.col("order_id").cast(pl.Int64) % 3)
    path = written(seqcast.evaluate(seqcast.TrackClassifier(model="trees"), kinds))
    assert "How many to flag" not in text_of(path)
    _, *curves = figures_of(path)["charts"]["precision"]
    assert len(curves) == 3


def test_predict_reports_on_tracks(couriers, orders, tmp_path):
    couriers.model.save(tmp_path / "model")
    orders.write_csv(tmp_path / "orders.csv")
    arguments = [tmp_path / "model", tmp_path / "orders.csv", "--report", tmp_path / "new.html"]
    CliRunner().invoke(predict, [*map(str, arguments)], catch_exceptions=False)
    likeliest = couriers.model.predict(orders).sort(f"p_{couriers.positive}")["order_id"][-1]
    assert "Classes for 150 tracks" in text_of(tmp_path / "new.html")
    assert str(likeliest) in text_of(tmp_path / "new.html")


def test_anything_else_is_refused(shops, written):
    with pytest.raises(seqcast.InputError, match="not a Forecaster"):
        written(shops.model)
