"""Whole commands on generated files of a usual size, and of ten times it along one axis.

`rows` are those of each series, and `columns` are past inputs. Each cell holds wall time and peak memory.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from measure import SEQCAST, header, measure, row

from seqcast.generated.couriers import courier_orders

USUAL = {"rows": 5_000, "series": 10, "columns": 3, "horizon": 24, "tracks": 1_000}
TINY = {"rows": 200, "series": 2, "columns": 1, "horizon": 2, "tracks": 60}


def series_file(path, rows, series, columns):
    rng, hours = np.random.default_rng(0), np.tile(np.arange(rows), series)
    inputs = {f"x{index}": rng.normal(size=len(hours)).round(2) for index in range(columns)}
    drift = rng.normal(0, 0.1, (series, rows)).cumsum(1).ravel()
    y = 50 + 5 * np.sin(hours * np.pi / 12) + drift + rng.normal(size=len(hours))
    time = np.datetime64("2020-01-01", "ms") + hours.astype("timedelta64[h]")
    table = pl.DataFrame({"time": time, "site": np.arange(series).repeat(rows), "y": y.round(2), **inputs})
    table.write_csv(path, datetime_format="%Y-%m-%d %H:%M")


def run_series(folder, model, horizon, **size):
    series_file(file := folder / "series.csv", **size)
    asked = ["--target", "y", "--id", "site", "--past-all", "--horizon", horizon, "--model", model]
    yield measure(SEQCAST, "inspect", file, "--id", "site")
    yield measure(SEQCAST, "forecast", file, *asked, "--out", folder)
    yield measure(SEQCAST, "predict", folder / "model.seqcast", file, "--out", folder / "again.csv")


def run_tracks(folder, model, tracks):
    courier_orders(orders=tracks).write_csv(file := folder / "orders.csv")
    yield measure(SEQCAST, "inspect", file)
    yield measure(SEQCAST, "classify", file, "--group", "rider", "--model", model, "--out", folder)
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--axis", action="append", choices=list(USUAL), help="only this one; repeatable")
    parser.add_argument("--model", default="auto", help="one that forecast and classify both have")
    parser.add_argument("--tiny", action="store_true", help="sizes that only try this script")
    parser.add_argument("--huge", action="store_true", help="add 10 million rows")
    asked = parser.parse_args()
    sizes = dict(TINY if asked.tiny else USUAL)
    tracks, axes = sizes.pop("tracks"), asked.axis or USUAL
    header("size", "inspect", "forecast or classify", "predict")
    with tempfile.TemporaryDirectory() as name:
        series_of, tracks_of = (partial(run, Path(name), asked.model) for run in (run_series, run_tracks))
        if grown := [axis for axis in sizes if axis in axes]:
            usual = show(", ".join(f"{axis} {size:,}" for axis, size in sizes.items()), series_of(**sizes))
            for axis in grown:
                show(f"{axis} × 10", series_of(**sizes | {axis: 10 * sizes[axis]}), usual)
        if "tracks" in axes:
            usual = show(f"tracks {tracks:,}", tracks_of(tracks))
            show("tracks × 10", tracks_of(10 * tracks), usual)
        if asked.huge:
            show("10 million rows in 1,000 series", series_of(horizon=24, rows=10_000, series=1_000, columns=0))
