"""`auto` by two published protocols: M4's hourly series, and ETTh1 as the papers split it."""

import time

import numpy as np
import polars as pl
from measure import header, row
from tasks import DATA, ETT

import seqcast

M4_TEST_START = "2020-03-01"
"""M4 gives no dates. These are made up, so that all the series end together."""


def m4_hourly():
    train, test = (
        pl.read_csv(DATA / f"series/m4_hourly_{part}.csv", infer_schema=False).drop("V1").cast(pl.Float64, strict=False)
        for part in ("train", "test")
    )
    parts = []
    for number, (before, after) in enumerate(zip(train.to_numpy(), test.to_numpy(), strict=True)):
        values = np.concatenate([before[~np.isnan(before)], after])
        hours = np.arange(len(after) - len(values), len(after)).astype("timedelta64[h]")
        parts.append(
            pl.DataFrame({"id": f"H{number + 1}", "time": np.datetime64(M4_TEST_START, "us") + hours, "y": values})
        )
    result = seqcast.backtest(seqcast.Forecaster("y", 48, id="id"), pl.concat(parts), test_start=M4_TEST_START)
    return "M4 hourly, MASE", result.scores["auto"]["mase"], result.scores["last_season"]["mase"]


def etth1():
    """Months of 30 days: 12 to train, 4 to validate and 4 to test, at every step, scaled by the first 12."""
    table, month = seqcast.read(DATA / "series/ETTh1.csv"), 30 * 24
    period = {"test_start": table["time"][16 * month], "test_end": table["time"][20 * month - 1], "stride": 1}
    rows = seqcast.backtest(seqcast.Forecaster(ETT, 96), table, **period).predictions
    spread = pl.col("target").replace_strict({name: table[name].head(12 * month).std(ddof=0) for name in ETT})
    return (
        "ETTh1, horizon 96, MSE",
        rows.select((((pl.col("forecast") - pl.col("actual")) / spread) ** 2).mean()).item(),
        None,
    )


if __name__ == "__main__":
    header("protocol", "auto", "same time yesterday", "seconds")
    for contest in (m4_hourly, etth1):
        started = time.perf_counter()
        name, ours, baseline = contest()
        row(name, f"{ours:.3f}", f"{baseline:.3f}" if baseline else "", f"{time.perf_counter() - started:.0f}")
