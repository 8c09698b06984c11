"""Generated series for the forecasting tests."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

START = datetime(2024, 1, 1)
NETWORKS = ("lstm", "attention", "seq2seq", "transformer")
MODELS = ("last_value", "last_season", "last_week", "usual_value", "linear", "trees", *NETWORKS, "auto")


def hourly(**columns):
    length = len(next(iter(columns.values())))
    time = pl.datetime_range(START, START + timedelta(hours=length - 1), "1h", eager=True)
    return pl.DataFrame({"time": time, **columns}, nan_to_null=True)


def daily_cycle(length=1200, noise=0.3, seed=0):
    return 10 + 3 * np.sin(np.arange(length) * np.pi / 12) + np.random.default_rng(seed).normal(0, noise, length)


def random_walk(length=2000, seed=0):
    return 500 + np.random.default_rng(seed).normal(size=length).cumsum()


def brief(model, steps=20):
    """Settings that keep a fit short."""
    if model == "auto":
        return {"seq2seq.steps": steps, "transformer.steps": steps, "trees.rounds": 10}
    return {"steps": steps} if model in NETWORKS else {"rounds": 10} if model == "trees" else {}
