"""One track a row, as a JSON list of [lng, lat] or [lng, lat, Unix time]."""

import polars as pl

from seqcast.tables import Repair
from seqcast.tables.options import repaired
from seqcast.tables.unix import LEAST_UNIX
from seqcast.tracks.clocks import from_unix

# Column names are read without padding, so these are free.
NUMBER, OWN_TIME = " number", " time"
LIST_PATTERN = r"\[\s*\[\s*-?\d"


def list_column(frame: pl.DataFrame) -> str | None:
    for column in frame.head(1000):
        if isinstance(column.dtype, pl.List) and column.dtype.inner in (pl.List, pl.Array):
            return column.name
        if column.dtype == pl.String and column.str.contains(rf"^\s*{LIST_PATTERN}").any():
            return column.name
    return None


def unpack_lists(rows: pl.DataFrame, lists: pl.Series, repairs: list[Repair]) -> pl.DataFrame:
    """One row a point, with the other columns of its track. An empty list leaves one empty point."""
    if lists.dtype == pl.String:
        numbers = pl.col("values").str.strip_chars("[] ").str.split(",")
        points = _exploded(lists.str.extract_all(r"\[[^\[\]]+\]?")).with_columns(numbers)
    else:
        points = _exploded(lists.cast(pl.List(pl.List(pl.String))))
    lng, lat, third = (
        points["values"].list.get(place, null_on_oob=True).str.strip_chars().cast(pl.Float64, strict=False)
        for place in range(3)
    )
    broken = points.filter(pl.col("values").is_not_null() & (lng.is_null() | lat.is_null()))
    if len(broken):
        repairs += repaired(len(broken), f"broken point(s) left out, the first in data row {broken['row'][0] + 1}")
    number = points.select(pl.int_range(pl.len()).over("row").alias(NUMBER)).to_series()
    # A small third number is a height.
    own_time = from_unix(third * (third > LEAST_UNIX)).alias(OWN_TIME)
    others = rows.rename({name: f"{name}_2" for name in ("lat", "lng") if name in rows.columns})
    unpacked = pl.DataFrame([lat.alias("lat"), lng.alias("lng"), number, own_time, *others[points["row"]]])
    return unpacked.filter((lng.is_not_null() & lat.is_not_null()) | (number == 0))


def _exploded(lists: pl.Series) -> pl.DataFrame:
    return lists.to_frame("values").with_row_index("row").explode("values", empty_as_null=True, keep_nulls=True)
