"""What every model must do."""

from datetime import timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from series import MODELS, START, brief, daily_cycle, hourly, random_walk

import seqcast

OUTPUTS = ["forecast", "lower_80", "upper_80", "lower_95", "upper_95"]
GAP_FROM, GAP_TO = 1010, 1030
every_model = pytest.mark.parametrize("model", MODELS)


def table():
    rng = np.random.default_rng(1)
    y = daily_cycle()
    y[rng.random(len(y)) < 0.03] = np.nan
    y[GAP_FROM:GAP_TO] = np.nan
    y[-8:] = np.nan
    return hourly(
        y=y,
        other=rng.normal(size=len(y)),
        heading=rng.uniform(0, 360, len(y)),
        shift=rng.choice(["early", "late", "off"], len(y)),
    )


def forecaster(model):
    return seqcast.Forecaster(
        "y", 6, gap=2, past="other", angle="heading", known="shift", model=model, settings=brief(model)
    )


def run(model, data):
    return seqcast.backtest(forecaster(model), data, test_start=START + timedelta(hours=1000), stride=7)


@cache
def result_of(model):
    return run(model, table())


@every_model
def test_a_saved_model_forecasts_the_same(model, tmp_path):
    result = result_of(model)
    result.model.save(tmp_path / "model.seqcast")
    assert len(result.forecast) == 6
    assert_frame_equal(seqcast.load(tmp_path / "model.seqcast").predict(table()), result.forecast, check_exact=True)


@every_model
@pytest.mark.parametrize("cutoff", [997, 1018], ids=["first cutoff", "cutoff in a gap"])
def test_nothing_after_a_cutoff_changes_its_forecast(model, cutoff):
    when = START + timedelta(hours=cutoff)
    later = pl.col("time") > when
    changed = table().with_columns(
        pl.when(later).then(pl.col(name) * factor + 40).otherwise(name).alias(name)
        for name, factor in (("y", -3), ("other", 9), ("heading", 0.5))
    )
    before, after = result_of(model).predictions, run(model, changed).predictions
    until = pl.col("cutoff") <= when
    assert before.filter(until)["cutoff"].max() == when
    assert_frame_equal(before.filter(until).select(OUTPUTS), after.filter(until).select(OUTPUTS), abs_tol=1e-5)
    assert before["actual"].sum() != after["actual"].sum()


@every_model
def test_the_order_of_rows_does_not_matter(model):
    disordered = table().reverse() if len(model) % 2 else table().sample(fraction=1, shuffle=True, seed=0)
    result = run(model, disordered)
    assert_frame_equal(result.predictions, result_of(model).predictions, check_exact=True)
    assert_frame_equal(result.forecast, result_of(model).forecast, check_exact=True)


@every_model
def test_the_backtest_forecasts_as_predict_does(model):
    result, when = result_of(model), START + timedelta(hours=1060)
    then = table().with_columns(pl.when(pl.col("time") <= when).then("y").alias("y"))
    expected = result.predictions.filter(pl.col("cutoff") == when).drop("actual")
    assert_frame_equal(result.tested.predict(then), expected, abs_tol=1e-4)


@every_model
def test_bands_enclose_the_forecast_in_order(model):
    ordered = result_of(model).predictions.select("lower_95", "lower_80", "forecast", "upper_80", "upper_95")
    assert (np.diff(ordered.to_numpy(), axis=1) >= 0).all()
    assert (ordered["upper_95"] > ordered["lower_95"]).all()


@pytest.mark.parametrize("model", [model for model in MODELS if model != "last_value"])
def test_a_planted_spike_is_forecast_at_its_own_step(model):
    y = np.random.default_rng(0).normal(5, 0.1, 1500) + 4 * (np.arange(1500) % 24 == 7)
    settings = brief(model, steps=300 if model in ("lstm", "attention") else 20)
    fitted = seqcast.Forecaster("y", 24, gap=3, model=model, settings=settings).fit(hourly(y=y))
    forecast = fitted.predict(hourly(y=y)).sort("forecast")
    assert forecast["time"][-1].hour == 7
    assert forecast["forecast"][-1] > 7 > 6 > forecast["forecast"][-2]


@every_model
def test_a_random_walk_is_not_beaten(model):
    asked = seqcast.Forecaster("y", 1, model=model, settings=brief(model))
    result = seqcast.backtest(asked, hourly(y=random_walk()))
    assert result.verdict.baseline == "last_value"
    assert not result.verdict.beats_baseline
    assert "beat the" not in result.sentence
