"""`auto` holds on awkward kinds of series."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from series import brief, daily_cycle, hourly, random_walk

import seqcast
from seqcast.generated.wind import wind_farm


def backtest(data, horizon, stride=None, **asked):
    asked = {"settings": brief(asked.get("model", "auto"))} | asked
    return seqcast.backtest(seqcast.Forecaster("y", horizon, **asked), data, stride=stride)


def months(count):
    return pl.date_range(date(2000, 1, 1), date(2050, 1, 1), "1mo", eager=True).head(count)


@pytest.mark.parametrize("horizon", [3, 12])
def test_forty_months_with_a_trend_and_a_season(horizon):
    month = np.arange(40)
    y = 100 + 2 * month + 15 * np.sin(month * np.pi / 6) + np.random.default_rng(0).normal(0, 1, 40)
    result = backtest(pl.DataFrame({"month": months(40), "y": y}), horizon)
    assert result.verdict.skill > 0.5
    assert result.forecast["time"].dt.date()[0] == date(2003, 5, 1)


def test_a_trend_goes_on():
    y = np.arange(600) + np.random.default_rng(0).normal(0, 2, 600)
    forecast = backtest(hourly(y=y), 24).forecast["forecast"].to_numpy()
    np.testing.assert_allclose(forecast, np.arange(600, 624), atol=3)


def test_a_series_that_is_mostly_zero_gets_no_negative_forecast():
    rng = np.random.default_rng(0)
    result = backtest(hourly(y=(rng.random(1500) < 0.1) * rng.integers(1, 9, 1500)), 12)
    assert result.predictions.select(pl.min_horizontal("forecast", "lower_95").min()).item() == 0
    assert result.verdict.skill > -0.03
    assert result.scores["auto"]["mape_zeros"] == (result.predictions["actual"] == 0).sum() > 0


def test_a_target_that_has_been_negative_may_be_forecast_so():
    assert backtest(hourly(y=daily_cycle() - 10), 24, model="linear").forecast["forecast"].min() < -2


def test_series_of_unequal_length_and_scales_a_millionfold_apart():
    parts = [
        hourly(y=daily_cycle(seed=seed) * scale).tail(length).with_columns(id=pl.lit(name))
        for seed, (name, scale, length) in enumerate([("tiny", 1e-3, 1200), ("one", 1, 500), ("huge", 1e6, 800)])
    ]
    errors = backtest(pl.concat(parts), 24, id="id").by_series
    relative = errors["mae"].to_numpy() / [{"tiny": 1e-3, "one": 1, "huge": 1e6}[name] for name in errors["id"]]
    assert ((relative > 0.15) & (relative < 0.3)).all()


def test_small_changes_on_a_huge_level_are_not_rounded_away():
    assert backtest(hourly(y=1e10 + daily_cycle()), 24, model="linear").scores["linear"]["mae"] < 0.3


def test_a_constant_series_is_forecast_as_itself():
    result = backtest(hourly(y=np.full(300, 7.5)), 5)
    np.testing.assert_allclose(result.forecast["forecast"], 7.5)
    assert not result.verdict.beats_baseline


def test_a_series_without_dates_finds_its_season():
    result = backtest(pl.DataFrame({"y": np.tile([1.0, 5, 2, 8, 3, 3, 9, 0, 4], 60) + daily_cycle(540) / 100}), 9)
    assert result.scores["auto"]["mae"] < 0.1
    assert result.verdict.baseline == "last_season"


def test_a_known_column_acts_on_its_own_step():
    rng = np.random.default_rng(0)
    price, promotion = rng.normal(size=900), rng.choice(["none", "none", "leaflet"], 900)
    y = daily_cycle(900, noise=0.1) - 2 * price + 5 * (promotion == "leaflet")
    result = backtest(hourly(y=y, price=price, promotion=promotion), 24, known=["price", "promotion"])
    assert result.scores["auto"]["mae"] < 0.2
    assert result.verdict.beats_baseline


@pytest.mark.parametrize("as_target", [False, True])
def test_a_column_that_leads_the_target_is_used(as_target):
    lead = np.random.default_rng(0).normal(size=2005)
    columns = {"target": ["y", "lead"]} if as_target else {"target": "y", "past": "lead"}
    result = seqcast.backtest(
        seqcast.Forecaster(horizon=5, model="linear", **columns), hourly(y=lead[:-5], lead=lead[5:])
    )
    assert result.by_series.filter(target="y")["mae"].item() < 0.25


def test_bands_keep_their_promise():
    scores = backtest(hourly(y=random_walk(6000)), 4, stride=1, model="linear").scores["linear"]
    assert 0.73 < scores["coverage_80"] < 0.87
    assert 0.9 < scores["coverage_95"] < 0.99


def test_bands_widen_when_the_series_turns_volatile():
    calm = daily_cycle()
    wild = calm + np.random.default_rng(1).normal(0, 3, len(calm)) * (np.arange(len(calm)) > 1100)
    fitted = seqcast.Forecaster("y", 6, model="linear").fit(hourly(y=calm))
    widths = [
        fitted.predict(hourly(y=y)).select((pl.col("upper_80") - pl.col("lower_80")).mean()).item()
        for y in (calm, wild)
    ]
    assert widths[1] > 2 * widths[0]


def test_capacity_caps_forecasts_and_bounds():
    asked = seqcast.Forecaster("power", "1d", known="forecast_speed", capacity=1200, model="linear")
    result = seqcast.backtest(asked, wind_farm(days=90))
    assert result.predictions["upper_95"].max() == 1200
    assert result.scores["linear"]["mae_of_capacity"] == pytest.approx(result.scores["linear"]["mae"] / 1200)


def test_networks_learn_what_is_not_linear():
    rng = np.random.default_rng(0)
    wind = rng.normal(size=3000)
    result = backtest(
        hourly(y=np.abs(wind) + rng.normal(0, 0.05, 3000), wind=wind),
        4,
        known="wind",
        settings={"transformer.patience": 3},
    )
    for member in ("trees", "seq2seq", "transformer", "auto"):
        assert result.scores[member]["mae"] < 0.5 * result.scores["linear"]["mae"]


def test_a_member_that_diverges_is_left_out_with_a_notice(monkeypatch):
    from seqcast.forecasting.members.networks import LOSSES

    monkeypatch.setitem(LOSSES, "mae", lambda error: error * np.inf)
    result = backtest(hourly(y=daily_cycle()), 6, model="seq2seq")
    assert result.model.weights == {"seq2seq": 0, "linear": 1}
    assert any("seq2seq diverged" in notice for notice in result.notices)
    assert result.scores["seq2seq"]["mae"] < 0.4


def test_the_first_step_of_a_long_horizon_is_as_good_as_the_last_value():
    rng, drift = np.random.default_rng(0), np.zeros(4000)
    for step in range(1, len(drift)):
        drift[step] = 0.97 * drift[step - 1] + 0.3 * rng.standard_t(2.5)
    first = backtest(hourly(y=daily_cycle(len(drift), noise=0) / 6 + drift), 48, stride=1).by_step.row(0, named=True)
    assert first["auto"] < 1.03 * first["last_value"]
