"""Tables whose dates run along the header, as statistics offices publish them."""

import re
from dataclasses import replace

import polars as pl

from seqcast.tables.cells import Cells
from seqcast.tables.dates import looks_like_date
from seqcast.tables.names import is_time_name
from seqcast.tables.options import repaired


def to_long(cells: Cells) -> Cells:
    """The dates and their cells as the columns `time` and `value`. Other tables stay as they are."""
    frame = cells.frame
    dates = [name for name in frame.columns if _is_date(name)]
    if len(dates) < max(5, 0.6 * frame.width):
        return cells
    labels = frame.drop(dates).columns
    # With a time column of their own, dates in the header are names, such as those of futures contracts.
    if any(is_time_name(name) or name == "value" or _holds_dates(frame[name]) for name in labels):
        return cells
    if any(dtype == pl.String for dtype in frame.select(dates).dtypes):
        frame = frame.with_columns(frame.select(dates).cast(pl.String))
    long = frame.unpivot(dates, index=labels, variable_name="time", value_name="value")
    turned = repaired(len(dates), "column(s) headed by dates turned into rows, under 'time' and 'value'")
    return replace(cells, frame=long, repairs=(*cells.repairs, *turned))


def _is_date(name: str) -> bool:
    if name.isdigit():
        return re.fullmatch(r"(19|20)\d\d((0[1-9]|1[0-2])([0-3]\d)?)?", name) is not None
    return any(letter.isdigit() for letter in name) and looks_like_date(name)


def _holds_dates(column: pl.Series) -> bool:
    return column.dtype.is_temporal() or _is_date(str(column[0]))
