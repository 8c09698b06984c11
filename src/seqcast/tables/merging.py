"""Several rows into one, by their mean, sum or last value."""

from collections.abc import Collection

import numpy as np
import polars as pl

from seqcast.tables.durations import Flags, Ints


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
