"""The forecaster in daily use, and with bad input."""

import random
from datetime import date

import holidays
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from polars.testing import assert_frame_equal
from series import brief, daily_cycle, hourly, random_walk

import seqcast


@pytest.fixture(scope="module")
def shops():
    return pl.concat(
        hourly(y=daily_cycle(600, seed=seed) * (1 + seed), visits=daily_cycle(600, seed=9)).with_columns(
            shop=pl.lit(name)
        )
        for seed, name in enumerate("ab")
    )


@pytest.fixture(scope="module")
def fitted(shops):
    return seqcast.Forecaster("y", "6h", id="shop", past="visits", lookback=48, settings=brief("auto")).fit(shops)


def test_recent_rows_in_another_column_order_give_the_same_forecast(fitted, shops):
    recent = shops.group_by("shop").tail(fitted.lookback).select("y", "shop", "visits", "time")
    assert_frame_equal(fitted.predict(recent), fitted.predict(shops), check_exact=True)


def test_one_series_alone_is_forecast_as_among_many(fitted, shops):
    assert_frame_equal(fitted.predict(shops.filter(shop="b")), fitted.predict(shops).filter(shop="b"))


def test_a_new_series_is_scaled_by_its_own_window(fitted, shops):
    new = shops.filter(shop="a").with_columns(pl.col("y") * 1000, shop=pl.lit("new"))
    forecast, notices = fitted.predict_with_notices(new)
    np.testing.assert_allclose(forecast["forecast"], 1000 * daily_cycle(606, noise=0)[600:], rtol=0.15)
    assert any("not in training" in notice for notice in notices)


def test_a_missing_last_reading_moves_the_cutoff_back(fitted, shops):
    last = shops["time"].max()
    holed = shops.with_columns(pl.when((pl.col("time") < last) | (pl.col("shop") == "a")).then("y").alias("y"))
    assert (fitted.predict(holed).filter(step=1)["time"] > last).to_list() == [True, False]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda shops: shops.group_by("shop").head(200), "is this the newest file"),
        (lambda shops: shops.with_columns(pl.col("y") * 10), "far outside the training range"),
        (lambda shops: shops.group_by("shop").tail(10), "give more history"),
    ],
)
def test_odd_data_is_pointed_out(fitted, shops, change, words):
    assert words in " ".join(fitted.predict_with_notices(change(shops))[1])
    assert not fitted.predict_with_notices(shops)[1]


def test_another_step_is_refused(fitted, shops):
    with pytest.raises(seqcast.InputError, match="step"):
        fitted.predict(shops.filter(pl.col("time").dt.hour() == 0))


def test_pandas_in_gives_pandas_out_and_is_left_alone(fitted, shops):
    frame = shops.to_pandas().set_index("time")
    copy = frame.copy()
    pd.testing.assert_frame_equal(fitted.predict(frame), fitted.predict(shops).to_pandas())
    pd.testing.assert_frame_equal(frame, copy)


def test_fitting_is_silent_and_leaves_random_state_and_threads_alone(shops, capfd, tmp_path):
    def state():
        return (
            torch.get_rng_state().tolist(),
            np.random.get_state()[1].tolist(),
            random.getstate(),
            torch.get_num_threads(),
        )

    before = state()
    seqcast.Forecaster("y", 3, id="shop", settings=brief("auto")).fit(shops).save(tmp_path / "model")
    seqcast.load(tmp_path / "model").predict(shops)
    assert state() == before
    assert capfd.readouterr() == ("", "")


def test_the_seed_decides_the_numbers():
    data = hourly(y=daily_cycle(400))
    forecasts = [
        seqcast.Forecaster("y", 3, model="lstm", settings=brief("lstm"), seed=seed).fit(data).predict(data)["forecast"]
        for seed in (1, 1, 2)
    ]
    assert forecasts[0].equals(forecasts[1])
    assert not forecasts[0].equals(forecasts[2])


def test_a_friday_is_followed_by_a_monday():
    days = pl.date_range(date(2021, 1, 4), date(2024, 3, 8), eager=True)
    days = days.filter((days.dt.weekday() < 6) & (days.dt.ordinal_day() > 3))
    data = pl.DataFrame({"date": days, "close": random_walk(len(days))})
    forecast = seqcast.Forecaster("close", 1, model="linear").fit(data).predict(data)
    assert forecast["time"].dt.date().item() == date(2024, 3, 11)


def test_holidays_are_a_known_column_from_the_calendar():
    days = pl.date_range(date(2018, 1, 1), date(2023, 12, 22), eager=True)
    closed = days.is_in(list(holidays.US(years=range(2018, 2024)))).to_numpy()
    data = pl.DataFrame({"date": days, "y": 100 - 60 * closed + np.random.default_rng(0).normal(size=len(days))})
    forecast = seqcast.Forecaster("y", 5, holidays="US", model="linear").fit(data).predict(data)
    assert (forecast["forecast"] < 60).to_list() == [False, False, True, False, False]


def test_past_all_takes_numbers_but_no_row_counter():
    data = hourly(row=np.arange(400), y=daily_cycle(400), other=daily_cycle(400, seed=1), site=["x"] * 400)
    fitted = seqcast.Forecaster("y", 2, past_all=True, model="linear").fit(data)
    assert fitted.describe()["past columns"] == "other"
    assert fitted.predict(data.drop("row", "site")).equals(fitted.predict(data))


def test_without_future_rows_the_backtest_runs_and_predict_refuses():
    data = hourly(y=daily_cycle(400), weather=daily_cycle(400, seed=1))
    result = seqcast.backtest(seqcast.Forecaster("y", 6, known="weather", model="linear"), data)
    assert result.forecast.is_empty()
    assert result.forecast.columns == result.predictions.columns[:-1]
    assert "Add rows up to 2024-01-17 21:00" in result.notices[-1]
    with pytest.raises(seqcast.InputError, match="future values"):
        result.model.predict(data)


def test_views_repeat_exactly_and_name_their_layers(fitted, shops):
    weights = fitted.attention(shops)
    assert weights.shape == (2, 6, 48)
    np.testing.assert_allclose(weights.sum(-1), 1, rtol=1e-5)
    np.testing.assert_array_equal(weights, fitted.attention(shops))
    for layer in fitted.summary().layers:
        assert fitted.activations(shops, layer=layer.name).shape == (2, *layer.shape)
    assert len(fitted.history.loss) == len(fitted.history.validation_loss) > 0
    with pytest.raises(seqcast.InputError, match=r"attention\.weights"):
        fitted.activations(shops, layer="nothing")


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"target": "yy"}, "Did you mean 'y'"),
        ({"target": "note"}, "no numbers"),
        ({"known": "y"}, "cannot be --known"),
        ({"horizon": 0}, "horizon must be"),
        ({"horizon": 10**9}, "horizon must be"),
        ({"horizon": "90min"}, "90min"),
        ({"horizon": 250}, "Too few rows"),
        ({"gap": -1}, "gap must be"),
        ({"lookback": 5000}, "lookback of 5,000"),
        ({"capacity": 0}, "capacity"),
        ({"model": "lstn"}, "Did you mean 'lstm'"),
        ({"settings": {"dropout": 0.1}}, "say whose setting"),
        ({"settings": {"lstm.dropout": 0.1}}, "no member of 'auto'"),
        ({"settings": {"seq2seq.dropout": 2}}, "dropout must be a number from 0"),
        ({"settings": {"validation_share": 0.9}}, "validation_share must be"),
        ({"device": "abacus"}, "no device 'abacus'"),
        ({"ids": "shop"}, "Did you mean 'id'"),
    ],
)
def test_a_mistake_is_named(asked, words):
    data = hourly(y=daily_cycle(300), note=["fine", "wet", "dry"] * 100)
    with pytest.raises(seqcast.InputError, match=words):
        seqcast.Forecaster(**{"target": "y", "horizon": 6} | asked).fit(data)


@pytest.mark.parametrize("seed", range(30))
def test_any_small_ragged_table_gives_finite_forecasts_or_a_message(seed):
    rng = np.random.default_rng(seed)
    length, horizon = int(rng.choice([8, 15, 30, 60, 200])), int(rng.choice([1, 2, 7]))
    parts = []
    for name in range(rng.integers(1, 4)):
        columns = {
            key: np.where(rng.random(length) < rng.choice([0, 0.3, 0.7]), np.nan, rng.normal(size=length))
            for key in "yzk"
        }
        parts.append(hourly(**columns).slice(rng.integers(length // 2)).with_columns(id=pl.lit(f"s{name}")))
    asked = seqcast.Forecaster(
        ["y", "z"][: rng.integers(1, 3)],
        horizon,
        id="id",
        past=["k"][: rng.integers(2)],
        gap=int(rng.integers(2)),
        lookback=[None, 1, 3][rng.integers(3)],
        settings=brief("auto", steps=3),
    )
    try:
        result = seqcast.backtest(asked, pl.concat(parts))
    except seqcast.InputError as error:
        assert length < 200, error
    else:
        assert np.isfinite(result.predictions.select("forecast", "lower_95", "upper_95").to_numpy()).all()


def test_last_week_gets_a_week_of_history_on_a_short_file():
    data = hourly(y=daily_cycle(300))
    forecast = seqcast.Forecaster("y", 3, model="last_week").fit(data).predict(data)
    np.testing.assert_allclose(forecast["forecast"], data["y"][132:135], rtol=1e-5)


def test_an_input_that_was_flat_in_one_series_does_not_blow_it_up():
    rng, parts = np.random.default_rng(0), []
    for shop, wobble in enumerate([1, 1, 1, 0.002]):
        price = np.append(10 + wobble * rng.normal(size=400), [8, 8])
        y = np.append(daily_cycle(400, seed=shop) + 50 - 2 * price[:400], [np.nan] * 2)
        parts.append(hourly(y=y, price=price).with_columns(shop=pl.lit(f"s{shop}")))
    data = pl.concat(parts)
    forecast = seqcast.Forecaster("y", 2, id="shop", known="price", model="linear").fit(data).predict(data)
    np.testing.assert_allclose(forecast.filter(shop="s3")["forecast"], 41.3, atol=5)


def test_a_target_that_a_series_never_measured_is_not_forecast(shops):
    data = shops.with_columns(pl.when(shop="a").then("visits").alias("visits"))
    forecast, notices = (
        seqcast.Forecaster(["y", "visits"], 1, id="shop", model="linear").fit(data).predict_with_notices(data)
    )
    assert forecast.select("shop", "target").rows() == [("a", "y"), ("a", "visits"), ("b", "y")]
    assert "never been measured" in notices[-1]


def test_half_a_day_is_not_summed_as_a_whole_one():
    y = np.where(np.arange(24 * 62) < 24 * 60 + 12, 1.0, np.nan)
    data = hourly(y=y, plan=daily_cycle(len(y)))
    asked = seqcast.Forecaster("y", 1, known="plan", resample="1d", aggregate="sum", model="last_value")
    assert asked.fit(data).predict(data)["forecast"].item() == pytest.approx(24)


def test_the_angles_and_holidays_given_to_read_reach_the_model():
    table = seqcast.read(hourly(y=daily_cycle(400), to=np.arange(400.0) * 7 % 360), angle="to", holidays="US")
    layout = seqcast.Forecaster("y", 2, past="to", model="linear").fit(table).fitted.predictor.layout
    assert (layout.angles, layout.known) == (("to",), ("(holiday)",))


def test_hundreds_of_columns_stay_affordable():
    noise = {f"x{index}": column for index, column in enumerate(np.random.default_rng(0).normal(size=(300, 400)))}
    result = seqcast.backtest(
        seqcast.Forecaster("y", 2, past_all=True, model="linear"), hourly(y=daily_cycle(400), **noise)
    )
    assert result.model.fitted.predictor.members["linear"].weights.shape[1] < 1200
    assert len(result.importance) < 20


def test_one_test_forecast_is_too_little_for_a_verdict():
    result = seqcast.backtest(
        seqcast.Forecaster("y", 24, model="linear"), hourly(y=daily_cycle(200, noise=2) + np.arange(200))
    )
    assert result.verdict.skill > 0.5 and not result.verdict.beats_baseline
    assert "within chance" in result.sentence
