"""The time of day, however it is spelled."""

import polars as pl

from seqcast.tables.dates import CLOCK, SPREADSHEET_DAY_ZERO
from seqcast.tables.durations import DAY, HOUR, MINUTE, SECOND

# A spreadsheet's 24:00 is read as 1 January 1900.
_SPREADSHEET_MIDNIGHT = SPREADSHEET_DAY_ZERO + 2


def parse_clock(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Ticks since midnight, where 24:00 is the next midnight, and the offsets from UTC."""

    def number(*names: str) -> pl.Expr:
        return pl.coalesce(*names).cast(pl.Int64, strict=False).fill_null(0)

    distinct = text.unique()
    # 0930 and 093000 get their colons.
    spelled = distinct.str.replace(r"^(\d\d)(\d\d)(\d\d)?(\D|$)", "${1}:${2}:${3}${4}").str.replace(r":(\D|$)", "$1")
    hour, minute = pl.col("hour").cast(pl.Int64, strict=False), number("minute", "dotted")
    afternoon = pl.coalesce(pl.col("half").str.starts_with("p"), pl.col("before") == "下午")
    hour = pl.when(afternoon.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * afternoon)
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False).fill_null(0)
    ticks = hour * HOUR + minute * MINUTE + number("second") * SECOND + fraction
    offset = pl.col("offset").str.extract_groups(r"^([+-])(\d\d?):?(\d\d)?$").struct
    size = offset[1].cast(pl.Int64, strict=False) * HOUR + offset[2].cast(pl.Int64, strict=False).fill_null(0) * MINUTE
    parsed = (
        spelled.str.extract_groups(f"^{CLOCK}$")
        .struct.unnest()
        .select(
            text=distinct,
            ticks=pl.when((ticks <= DAY) & (minute < 60) & (number("second") <= 60)).then(ticks),
            offset=pl.coalesce(
                pl.when(offset[0] == "-").then(-size).otherwise(size),
                pl.when(pl.col("zone").is_in(["z", "utc"])).then(0),
            ),
        )
    )
    found = text.to_frame("text").join(parsed, on="text", how="left", maintain_order="left")
    return found["ticks"], found["offset"]


def is_spreadsheet_clock(column: pl.Series) -> bool:
    """A spreadsheet keeps a clock as a time on its own first day."""
    if column.dtype != pl.Datetime:
        return False
    ticks = column.head(20).drop_nulls().dt.epoch("d")
    return bool(
        ticks.is_between(SPREADSHEET_DAY_ZERO, _SPREADSHEET_MIDNIGHT).all() and (ticks < _SPREADSHEET_MIDNIGHT).any()
    )


def is_spelled_clock(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype in (pl.Time, pl.Duration) or is_spreadsheet_clock(column)
    cells = column.drop_nulls().head(20)
    return len(cells) > 0 and bool(cells.str.contains(r"^(1899-12-3\d )?\d\d?(:\d\d|\.\d\d\.\d\d)").all())


def clock_ticks(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A clock as text, as a time, as hours, as 600 or 60000 for six, or as a share of the day."""
    no_offsets = pl.repeat(None, len(column), dtype=pl.Int64, eager=True)
    if column.dtype == pl.Time:
        return column.cast(pl.Int64) // 1000, no_offsets
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds(), no_offsets
    if column.dtype == pl.Datetime:
        ticks = column.dt.epoch("us")
        return ticks % DAY + (ticks == _SPREADSHEET_MIDNIGHT * DAY).cast(pl.Int64) * DAY, no_offsets
    numbers = (column if column.dtype.is_numeric() else column.cast(pl.String)).cast(pl.Float64, strict=False)
    if numbers.count() < column.count():
        text = column.cast(pl.String).str.strip_chars().str.to_lowercase().str.replace(r"^1899-12-3\d ", "")
        # A span such as 00:00-01:00 stands for its start.
        return parse_clock(text.str.replace(r"^(\d\d?(?::\d\d)?)\s*[-–~]\s*\d\d?(:\d\d)?$", "$1"))
    if (numbers % 1 != 0).any():
        seconds = numbers * 86_400 if (numbers <= 1).all() else numbers * 3600
        ticks = seconds.round() * SECOND
    else:
        digits = numbers * (10_000 if (numbers <= 24).all() else 100 if (numbers <= 2400).all() else 1)
        ticks = digits // 10_000 * HOUR + digits // 100 % 100 * MINUTE + digits % 100 * SECOND
        ticks = ticks.set(((digits // 100 % 100 >= 60) | (digits % 100 >= 60)).fill_null(False), None)
    return ticks.set(~ticks.is_between(0, DAY).fill_null(False), None).cast(pl.Int64), no_offsets
