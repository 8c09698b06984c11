"""Several rows into one: repeated stamps, and resampling to a longer step."""

import itertools
from collections.abc import Collection

import numpy as np
import polars as pl

from seqcast.errors import InputError
from seqcast.tables.durations import DAY, WEEK, Duration, Flags, Ints, first_day, month_of, parse_duration

_FIRST_SUNDAY = 3


def resample_step(text: str) -> Duration:
    step = parse_duration(text)
    if not 0 < step.nominal <= 36_600 * DAY or (step.ticks > DAY and step.ticks % DAY):
        raise InputError(f"Cannot resample to {text!r}. Give a step such as 15min, 1h, 1d, 1w or 1mo.")
    return step


def period_ends(local: Ints, step: Duration) -> Ints:
    """The stamp of each reading's period, which never lies before the reading.

    Within a day, 10:00 stands for what came after 09:00. Longer periods are named by their last day.
    """
    if step.months:
        return (first_day((month_of(local) // step.months + 1) * step.months) - 1) * DAY
    if step.ticks < DAY:
        return -(-local // step.ticks) * step.ticks
    days, anchor = step.ticks // DAY, _FIRST_SUNDAY if step.ticks % WEEK == 0 else 0
    return (-((anchor - local // DAY) // days) * days + anchor) * DAY


def merge_rows(
    frame: pl.DataFrame, is_first: Flags, how: str, angles: Collection[str], ids: Collection[str]
) -> pl.DataFrame:
    """One row for each run of rows that starts where `is_first`."""
    firsts = np.flatnonzero(is_first)
    return pl.DataFrame(
        [
            column.gather(firsts)
            if column.name in ids
            else _merge_numbers(column, firsts, how, column.name in angles)
            if column.dtype == pl.Float64
            else _merge_text(column, is_first, how)
            for column in frame
        ]
    )


def _merge_numbers(column: pl.Series, firsts: Ints, how: str, is_angle: bool) -> pl.Series:
    values = column.to_numpy()
    present = ~np.isnan(values)
    counts = np.add.reduceat(present, firsts, dtype=np.int64)
    last = values[np.maximum.reduceat(np.where(present, np.arange(len(values)), 0), firsts)]

    def total(parts: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.where(present, parts, 0), firsts)

    if how == "last":
        merged = last
    elif how == "sum" and not is_angle:
        merged = total(values)
    else:
        if is_angle:
            radians = np.radians(values)
            merged = np.degrees(np.arctan2(total(np.sin(radians)), total(np.cos(radians)))).round(9) % 360
        else:
            merged = total(values) / np.maximum(counts, 1)
        # Equal readings keep their exact value.
        merged = np.where(np.fmin.reduceat(values, firsts) == np.fmax.reduceat(values, firsts), last, merged)
    return pl.Series(column.name, np.where(counts > 0, merged, np.nan), nan_to_null=True)


def _merge_text(column: pl.Series, is_first: Flags, how: str) -> pl.Series:
    """The last word of a period. Among repeats it is the first in the alphabet, whatever the file's order."""
    words = pl.col("word").drop_nulls()
    runs = pl.DataFrame({"run": np.cumsum(is_first), "word": column}).group_by("run", maintain_order=True)
    return runs.agg(words.min() if how == "repeats" else words.last())["word"].alias(column.name)


def unfinished_periods(is_first: Flags, has_reading: Flags, starts: Ints) -> Flags:
    """Among merged rows, the first and last periods of a series that have fewer readings than any between."""
    firsts = np.flatnonzero(is_first)
    counts = np.add.reduceat(has_reading, firsts, dtype=np.int64)
    unfinished = np.zeros(len(firsts), dtype=bool)
    bounds = np.searchsorted(firsts, starts)
    for start, end in itertools.pairwise(bounds):
        read = start + np.flatnonzero(counts[start:end])
        if len(read) > 2:
            edges = read[[0, -1]]
            unfinished[edges] = counts[edges] < counts[read[1:-1]].min()
    return unfinished
