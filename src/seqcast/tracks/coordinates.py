"""Latitudes and longitudes as people write them."""

import polars as pl

from seqcast.tables.options import Repair, repaired

MILLION = 1e6
LEAST_MILLIONTHS = 10_000
"""A pair with a value this large is in millionths of a degree. A latitude of 400 is only a fault."""

_SPELLED = (
    r"^(?<before>[NSEW北南东西])?[纬经]?\s*(?<degrees>[-+]?\d+(?:\.\d*)?)\s*[°度]?"
    r"(?:\s*(?<minutes>\d+(?:\.\d*)?)\s*['′分](?:\s*(?<seconds>\d+(?:\.\d*)?)\s*(?:[\"″秒]|''))?)?\s*(?<after>[NSEW])?$"
)


def as_number(column: pl.Series) -> pl.Series:
    """Float64 from numbers, `10.3N` or `39°54'26"N`, and null for anything else."""
    if column.dtype != pl.String:
        return (
            column.cast(pl.Float64).fill_nan(None)
            if column.dtype.is_numeric()
            else column.cast(pl.String).cast(pl.Float64, strict=False)
        )
    plain = column.cast(pl.Float64, strict=False).fill_nan(None)
    if plain.null_count() == column.null_count():
        return plain
    text = column.str.strip_chars().str.to_uppercase().str.replace(",", ".")
    degrees, minutes, seconds = (
        pl.col(name).cast(pl.Float64, strict=False) for name in ("degrees", "minutes", "seconds")
    )
    size = degrees.abs() + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    negative = pl.coalesce("before", "after").is_in(["S", "W", "南", "西"]) | pl.col("degrees").str.starts_with("-")
    spelled = text.str.extract_groups(_SPELLED).struct.unnest().select(pl.when(negative).then(-size).otherwise(size))
    return plain.fill_null(spelled.to_series())


def in_millionths(lat: pl.Expr, lng: pl.Expr) -> pl.Expr:
    return pl.max_horizontal(lat.abs(), lng.abs()) >= LEAST_MILLIONTHS


def place_in_degrees(lat: pl.Series, lng: pl.Series, name: str, repairs: list[Repair]) -> tuple[pl.Series, pl.Series]:
    """Null where the place is unknown, which a zero says, or impossible."""
    pair = pl.DataFrame({"lat": as_number(lat), "lng": as_number(lng)})
    pair = pair.select(pl.all() / pl.when(in_millionths(pl.col("lat"), pl.col("lng"))).then(MILLION).otherwise(1))
    known = pl.all_horizontal(pl.all() != 0) & (pl.col("lat").abs() <= 90) & (pl.col("lng").abs() <= 360)
    unknown = pair.select(pl.any_horizontal(pl.all().eq_missing(0))).to_series() | (lat.is_null() & lng.is_null())
    pair = pair.select(pl.when(known).then(pl.all()))
    what = f"row(s) with an impossible or unreadable place {name!r}, read as unknown"
    repairs += repaired((pair["lat"].is_null() & ~unknown).sum(), what)
    return pair["lat"], pair["lng"]
