"""Time reading against Polars' own, and its growth with rows, series and columns, on generated tables.

    python benchmarks/reading.py [--rows 5000000]

Each case runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from seqcast.tables import ReadOptions, apply_reading, read_table


def generate(rows, series=1, columns=4):
    random = np.random.default_rng(0)
    steps = np.tile(np.arange(rows // series), series)
    frame = pl.DataFrame({"time": np.datetime64("2015-01-01", "us") + steps * np.timedelta64(1, "m")})
    if series > 1:
        names = pl.Series([f"site {number:04}" for number in range(series)])
        frame = frame.with_columns(site=names.gather(np.arange(len(frame)) // (rows // series)))
    return frame.with_columns(
        pl.Series(f"x{column}", random.normal(50, 10, len(frame)).round(2)) for column in range(columns)
    )


def write(path, *shape):
    generate(*shape).write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")


def measure(path, reader, ids):
    start = time.perf_counter()
    if reader == "polars":
        pl.read_csv(path, try_parse_dates=True)
    elif reader == "polars, dates as text":
        pl.read_csv(path)
    else:
        read_table(path, ReadOptions(id=ids))
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    rows = parser.parse_args().rows
    shapes = [
        (rows // 10, 1, 4),
        (rows, 1, 4),
        (rows // 5, 100, 1),
        (2 * rows, 1000, 1),
        (10_000, 1, 50),
        (10_000, 1, 500),
    ]
    print("      rows series columns  seconds  peak GB  x Polars  x Polars with dates left as text")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "generated.csv"
        for shape in shapes:
            alone(write, path, *shape)
            ids = ("site",) if shape[1] > 1 else ()
            (seconds, peak), (dated, _), (bare, _) = (
                alone(measure, path, reader, ids) for reader in ("seqcast", "polars", "polars, dates as text")
            )
            size = "{:>10,} {:>6,} {:>7,}".format(*shape)
            print(f"{size} {seconds:8.2f} {peak:8.2f} {seconds / dated:9.1f} {seconds / bare:9.1f}")
    frame = generate(35_000, columns=8)
    reading = read_table(frame).reading
    best = min(timeit.repeat(lambda: apply_reading(frame, reading), number=20, repeat=10)) / 20
    print(f"A saved reading on a clean frame of 35,000 rows and 8 columns: {best * 1000:.2f} ms")


if __name__ == "__main__":
    main()
