"""A spreadsheet keeps 5% as 0.05, so a percentage can change its scale between two files."""

from dataclasses import replace

import polars as pl

from seqcast.tables.cells import Cells
from seqcast.tables.options import repaired
from seqcast.tables.reading import Reading

# A new file's largest value is seldom below this share of the largest in training, or above 100 times it.
_LEAST_SHARE = 0.025


def match_percents(cells: Cells, earlier: Reading) -> Cells:
    """Put a column that has lost or gained its percent sign back on the scale that it had in training."""
    frame, repairs = cells.frame, list(cells.repairs)
    for name, (low, high) in earlier.ranges.items():
        had_sign = name in earlier.percents
        if had_sign == (name in cells.percents) or name not in frame or not frame[name].dtype.is_numeric():
            continue
        size, usual = frame[name].cast(pl.Float64).abs().max(), max(-low, high)
        if not isinstance(size, float) or size == 0:
            continue
        if size < _LEAST_SHARE * usual if had_sign else size > 100 * _LEAST_SHARE * usual > 0:
            frame = frame.with_columns((frame[name] * (100 if had_sign else 0.01)).round(12))
            change = "multiplied" if had_sign else "divided"
            repairs += repaired(frame[name].count(), f"percentage(s) in {name!r} {change} by 100, as in training")
    return replace(cells, frame=frame, repairs=tuple(repairs))
