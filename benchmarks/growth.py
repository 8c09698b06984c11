"""Whole commands on generated files of a usual size, and of ten times it along one axis.

`--huge` adds 10 million rows.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import SEQCAST, header, measure, row

from seqcast.generated.couriers import courier_orders

USUAL = {"rows": 5_000, "series": 10, "columns": 3, "horizon": 24}
USUAL_TRACKS = 1_000


def series_file(path, rows, series, columns):
    rng, hours = np.random.default_rng(0), np.tile(np.arange(rows), series)
    inputs = {f"x{index}": rng.normal(size=len(hours)).round(2) for index in range(columns)}
    drift = rng.normal(0, 0.1, (series, rows)).cumsum(1).ravel()
    y = 50 + 5 * np.sin(hours * np.pi / 12) + drift + rng.normal(size=len(hours))
    time = np.datetime64("2020-01-01", "ms") + hours.astype("timedelta64[h]")
    table = pl.DataFrame({"time": time, "site": np.arange(series).repeat(rows), "y": y.round(2), **inputs})
    table.write_csv(path, datetime_format="%Y-%m-%d %H:%M")


def run_series(folder, horizon, **size):
    series_file(file := folder / "series.csv", **size)
    asked = ["--target", "y", "--id", "site", "--past-all", "--horizon", horizon]
    yield measure(SEQCAST, "inspect", file, "--id", "site")
    yield measure(SEQCAST, "forecast", file, *asked, "--out", folder)
    yield measure(SEQCAST, "predict", folder / "model.seqcast", file, "--out", folder / "again.csv")


def run_tracks(folder, tracks):
    courier_orders(orders=tracks).write_csv(file := folder / "orders.csv")
    yield measure(SEQCAST, "inspect", file)
    yield measure(SEQCAST, "classify", file, "--group", "rider", "--out", folder)
    yield measure(SEQCAST, "predict", folder / "model.seqcast", file, "--out", folder / "again.csv")


def show(name, runs, usual=None):
    runs = list(runs)
    cells = [f"{seconds:.1f} s, {memory:.0f} MB" for seconds, memory in runs]
    if usual:
        ratios = np.array(runs) / usual
        cells = [f"{cell} ({time:.1f}×, {memory:.1f}×)" for cell, (time, memory) in zip(cells, ratios, strict=True)]
    row(name, *cells)
    return runs


if __name__ == "__main__":
    header("size", "inspect", "forecast or classify", "predict")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        usual = show(", ".join(f"{axis} {size:,}" for axis, size in USUAL.items()), run_series(folder, **USUAL))
        for axis, size in USUAL.items():
            show(f"{axis} × 10", run_series(folder, **USUAL | {axis: 10 * size}), usual)
        if "--huge" in sys.argv:
            show(
                "10 million rows in 1,000 series",
                run_series(folder, 24, rows=10_000, series=1_000, columns=0),
            )
        usual = show(f"tracks {USUAL_TRACKS:,}", run_tracks(folder, USUAL_TRACKS))
        show("tracks × 10", run_tracks(folder, 10 * USUAL_TRACKS), usual)
