from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from plotly.graph_objects import Figure

import seqcast
from seqcast import charts
from seqcast.report import words

BOTH = ["importance", "loss"]
TRACKS = ["confusion", "roc", "precision_recall", "calibration"]
FORECASTS = [name for name in charts.__all__ if name not in [*TRACKS, "path"]]


def line(figure, name):
    return next(trace for trace in figure.data if trace.name == name)


def test_every_chart_is_a_valid_figure(shops, couriers):
    figures = [getattr(charts, name)(shops) for name in FORECASTS]
    figures += [getattr(charts, name)(couriers) for name in BOTH + TRACKS]
    figures += [charts.path(couriers.hits[0], color) for color in ("speed", "attention")]
    figures += [charts.loss(shops.model), charts.loss(couriers.model.history)]
    for figure in figures:
        assert isinstance(figure, Figure)
        assert figure.data
        assert figure.to_json()
    assert "3912-10-27" in charts.forecast(shops).to_json()


def test_a_series_and_a_cutoff_can_be_chosen(shops):
    expected = shops.forecast.filter(shop="北京")["forecast"]
    assert line(charts.forecast(shops, "北京"), "Forecast").y.tolist() == expected.to_list()
    cutoff = shops.predictions["cutoff"][7]
    expected = shops.predictions.filter(shop="west", cutoff=cutoff)["forecast"]
    assert line(charts.backtest(shops, cutoff=cutoff), "Forecast").y.tolist() == expected.to_list()


@pytest.mark.parametrize(("stride", "gap"), [(1, 0), (4, 2), (6, 0), (10, 1)])
def test_the_test_chart_puts_each_forecast_and_reading_at_its_own_time(stride, gap):
    rng, start = np.random.default_rng(stride), datetime(2026, 3, 1, tzinfo=UTC)
    table = pl.DataFrame(
        {"time": [start + timedelta(hours=hour) for hour in range(600)], "a": rng.normal(size=600)}
    ).with_columns(b=pl.col("a") * 5)
    table = table.filter(rng.random(600) > 0.1)
    result = seqcast.backtest(seqcast.Forecaster(["a", "b"], 6, gap=gap, model="linear"), table, stride=stride)
    figure = charts.backtest(result, "b")
    for name, rows, column in (
        ("Forecast", result.predictions.filter(target="b"), "forecast"),
        ("Measured", table, "b"),
    ):
        trace = line(figure, name)
        points = {(x, y) for x, y in zip(trace.x.tolist(), trace.y, strict=True) if not np.isnan(y)}
        assert len(points) > 20
        assert points <= set(zip(rows["time"].dt.replace_time_zone(None), rows[column], strict=True))


def test_what_cannot_be_drawn_is_explained(shops):
    for draw, message in [
        (lambda: charts.forecast(shops, "wast"), "Did you mean 'west'"),
        (lambda: charts.backtest(shops, cutoff="3912-01-05"), "The first cutoff is"),
        (lambda: charts.loss(shops, "lstm"), "'seq2seq'"),
        (lambda: charts.attention_map(replace(shops, attention=None)), "no attention"),
        (lambda: charts.forecast(replace(shops, forecast=shops.forecast.clear())), "no coming forecast"),
    ]:
        with pytest.raises(seqcast.InputError, match=message):
            draw()


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (20.9017, "20.90"),
        (-1234567.8, "-1,234,568"),
        (0.012345, "0.01235"),
        (2e-9, "2.000e-09"),
        (None, "–"),
    ],
)
def test_numbers_keep_four_digits(value, text):
    assert words.number(value) == text
