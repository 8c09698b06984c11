"""The explanations must find a cause that was put in the data."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import seqcast


@pytest.mark.parametrize("hours", [9, 13])
def test_attention_finds_the_lag_that_drives_the_target(hours):
    """The lags are distant: an LSTM can carry the last few steps in its state, with no need to attend."""
    rng, rows = np.random.default_rng(hours), 3000
    upstream, start = rng.normal(size=rows), datetime(2026, 1, 1)
    table = pl.DataFrame(
        {
            "time": [start + timedelta(hours=hour) for hour in range(rows)],
            "upstream": upstream,
            # The step after the cutoff repeats what was upstream `hours` before the cutoff.
            "level": np.roll(upstream, hours + 1) + rng.normal(0, 0.1, rows),
        }
    )
    model = seqcast.Forecaster("level", 1, past="upstream", lookback=16, model="attention", settings={"steps": 500})
    bars = seqcast.charts.attention_by_lag(seqcast.backtest(model, table))
    assert bars.layout.xaxis.title.text == "Hours before the cutoff"
    assert bars.data[0].x[bars.data[0].y.argmax()] == hours
    assert bars.data[0].y.max() > 3 / 16


@pytest.mark.parametrize("role", ["past", "known"])
def test_shuffling_finds_the_column_that_drives_the_target(role):
    rng = np.random.default_rng(0)
    inputs = {name: rng.normal(size=1500) for name in "abcd"}
    table = pl.DataFrame(inputs | {"level": np.roll(inputs["c"], 3 * (role == "past")) + rng.normal(0, 0.2, 1500)})
    model = seqcast.Forecaster("level", 2, lookback=8, model="linear", **{role: [*inputs]})
    result = seqcast.backtest(model, table)
    first, *others = result.importance.items()
    assert first[0] == seqcast.charts.importance(result).layout.yaxis.ticktext[0] == "c"
    assert first[1] > 2
    assert all(abs(rise) < first[1] / 10 for _, rise in others)
