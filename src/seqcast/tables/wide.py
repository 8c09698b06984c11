"""Tables whose dates run along the header, as statistics offices publish them."""

import re
from dataclasses import replace

import polars as pl

from seqcast.tables.cells import Cells
from seqcast.tables.dates import MONTHS, looks_like_date
from seqcast.tables.names import is_time_name
from seqcast.tables.options import repaired


def to_long(cells: Cells) -> Cells:
    """The dates and their cells as the columns `time` and `value`. Other tables stay as they are."""
    frame = cells.frame
    if (by_month := _months_to_rows(cells)) is not None:
        return by_month
    clocks = [name for name in frame.columns if re.fullmatch(r"\d\d?:\d\d(:00)?", name)]
    if len(clocks) >= 24 and not {"clock", "value"} & set(frame.columns):
        return _unpivot(cells, clocks, frame.drop(clocks).columns, "clock")
    dates = [name for name in frame.columns if _is_date(name)]
    if len(dates) < max(5, 0.6 * frame.width):
        return cells
    labels = frame.drop(dates).columns
    # With a time column of their own, dates in the header are names, such as those of futures contracts.
    if any(name in ("time", "value") or _holds_times(frame[name]) for name in labels):
        return cells
    return _unpivot(cells, dates, labels, "time")


def _months_to_rows(cells: Cells) -> Cells | None:
    """A row for each year and a column for each month. Columns after December sum up the year."""
    names = cells.frame.columns
    months = [name for name in names if name.lower().rstrip(".") in MONTHS or re.fullmatch(r"\d+月", name)]
    labels = names[: names.index(months[0])] if len(months) == 12 else []
    if not labels or {"month", "value"} & set(labels) or not _holds_times(cells.frame[labels[-1]]):
        return None
    dropped = repaired(len(names) - 12 - len(labels), "column(s) after the twelve months dropped")
    return _unpivot(replace(cells, repairs=(*cells.repairs, *dropped)), months, labels, "month")


def _unpivot(cells: Cells, dates: list[str], labels: list[str], name: str) -> Cells:
    values = cells.frame.select(dates)
    # A row without any value is a footnote.
    is_filled = values.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    frame = cells.frame.with_columns(values.cast(pl.String) if pl.String in values.dtypes else values)
    long = frame.filter(is_filled).unpivot(dates, index=labels, variable_name=name, value_name="value")
    turned = repaired(len(dates), f"column(s) headed by dates or clocks turned into rows, under {name!r} and 'value'")
    notes = repaired((~is_filled).sum(), "row(s) without any value dropped")
    return replace(cells, frame=long, repairs=(*cells.repairs, *turned, *notes))


def _is_date(name: str) -> bool:
    if name.isdigit():
        return re.fullmatch(r"(19|20)\d\d((0[1-9]|1[0-2])([0-3]\d)?)?", name) is not None
    return any(letter.isdigit() for letter in name) and looks_like_date(name)


def _holds_times(column: pl.Series) -> bool:
    first = str(column[0]).strip()
    return column.dtype.is_temporal() or _is_date(first) or (is_time_name(column.name) and first[:1].isdigit())
