"""The scores are what their names say, on the steps that the flags name."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from series import START, daily_cycle, hourly

import seqcast
from seqcast.forecasting.metrics import Truth, judge


def backtest(data, target="y", horizon=6, **period):
    asked = {name: period.pop(name) for name in ("id", "gap") if name in period}
    return seqcast.backtest(seqcast.Forecaster(target, horizon, model="linear", **asked), data, **period)


def test_scores_follow_from_the_backtest_table():
    y = daily_cycle()
    y[[1100, 1150]] = 0, np.nan
    result = backtest(hourly(y=y))
    rows = result.predictions.drop_nulls("actual")
    forecast, actual = rows["forecast"].to_numpy(), rows["actual"].to_numpy()
    error, scores = np.abs(forecast - actual), result.scores["linear"]
    last = pl.Series(y, nan_to_null=True).forward_fill().to_numpy()[(rows["cutoff"] - START).dt.total_hours()]
    assert len(rows) == len(result.predictions) - 1 == 119
    assert scores["mae"] == pytest.approx(error.mean())
    assert scores["rmse"] == pytest.approx(np.sqrt((error**2).mean()))
    assert scores["mase"] == pytest.approx(error.mean() / np.abs(y[24:1080] - y[:1056]).mean())
    assert scores["smape"] == pytest.approx((200 * error / (forecast + actual)).mean())
    assert scores["mape"] == pytest.approx((100 * error[actual != 0] / actual[actual != 0]).mean())
    assert scores["mape_zeros"] == 1
    assert scores["direction"] == pytest.approx(((forecast > last) == (actual > last)).mean())
    assert scores["always_up"] == pytest.approx((actual > last).mean())
    assert result.scores["last_value"]["mae"] == pytest.approx(np.abs(last - actual).mean())
    best = min(result.scores[name]["mae"] for name in result.baselines)
    assert result.verdict.skill == pytest.approx(1 - scores["mae"] / best)


def test_several_targets_are_scored_in_their_spreads_before_the_test():
    data = hourly(a=daily_cycle(), b=1000 * daily_cycle(seed=1))
    result = backtest(data, ["a", "b"])
    spreads = {name: data[name].head(1080).std(ddof=0) for name in "ab"}
    scaled = (pl.col("forecast") - pl.col("actual")).abs() / pl.col("target").replace_strict(spreads)
    assert result.scores["linear"]["mae"] == pytest.approx(result.predictions.select(scaled.mean()).item())


def test_the_period_starts_and_ends_where_asked():
    result = backtest(
        hourly(y=daily_cycle()),
        gap=2,
        test_start="2024-02-10 00:30",
        test_end="2024-02-11 06:00",
        stride="12h",
    )
    firsts = result.predictions.filter(step=1)
    assert [str(time) for time in firsts["time"]] == [
        "2024-02-10 01:00:00",
        "2024-02-10 13:00:00",
        "2024-02-11 01:00:00",
    ]
    assert set(firsts["time"] - firsts["cutoff"]) == {timedelta(hours=3)}


def test_baselines_carry_a_value_over_a_long_gap_but_not_into_another_series():
    y = daily_cycle(3000)
    y[1900:2900] = np.nan
    late = hourly(y=np.full(3000, 50.0)).tail(105).with_columns(id=pl.lit("late"))
    result = backtest(
        pl.concat([hourly(y=y).with_columns(id=pl.lit("early")), late]),
        id="id",
        test_start=START + timedelta(hours=2900),
        stride=100,
    )
    assert result.scores["last_value"]["mae"] == pytest.approx(
        np.abs(y[2900:2906] - y[1899]).mean() / y[:1900].std() / 2
    )
    assert result.by_series.filter(id="late")["baseline_mae"].item() == 0


def test_the_saved_model_has_learnt_from_the_test_period():
    y = daily_cycle() + 30 * (np.arange(1200) >= 300)
    result = seqcast.backtest(seqcast.Forecaster("y", 1, model="usual_value"), hourly(y=y), test_start="2024-01-13")
    assert result.tested.predict(hourly(y=y))["forecast"].item() < 15 < 35 < result.forecast["forecast"].item()


def test_the_interval_seldom_finds_skill_between_equals_with_overlapping_errors():
    rng, windows, horizon, wrong = np.random.default_rng(0), 300, 12, 0
    positions = np.arange(windows)[:, None] + np.arange(horizon)
    ones = np.ones((windows, 1, 1))
    truth = Truth(np.zeros((windows, 1, horizon)), ones, ones, ones, False, None)
    for _ in range(300):
        ours, theirs = (
            np.convolve(rng.normal(size=windows + 2 * horizon), np.ones(horizon))[positions + horizon] for _ in "ab"
        )
        verdict = judge(truth, ours[:, None], theirs[:, None], "other", np.zeros(windows, int), positions, 2 * horizon)
        wrong += not verdict.skill_low <= 0 <= verdict.skill_high
    assert 3 <= wrong <= 30


@pytest.mark.parametrize(
    ("file", "target", "horizon", "start", "stride", "forecasts", "last_value", "most_rmse"),
    [
        ("sse_netease163_raw.csv", "收盘价", 1, "2016-01-01", 1, 555, 20.9017, 1.02),
        ("china_shuanglong_15min.xlsx", "ws80m", 96, "3912-10-20", 40, 173, 2.5810, 0.85),
    ],
)
def test_real_files(shared_data, file, target, horizon, start, stride, forecasts, last_value, most_rmse):
    result = seqcast.backtest(
        seqcast.Forecaster(target, horizon), shared_data / "series" / file, test_start=start, stride=stride
    )
    assert len(result.predictions) == forecasts * horizon
    assert result.scores["last_value"]["mae"] == pytest.approx(last_value, abs=5e-5)
    assert result.scores["auto"]["rmse"] <= most_rmse * result.scores["last_value"]["rmse"]
