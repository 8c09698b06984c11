"""The time of each point: dates as any table has them, Unix time in any unit, or seconds from a start."""

import re
from dataclasses import dataclass
from typing import Literal, Self

import polars as pl

from seqcast.tables import DateHint, ReadOptions, TimeSpec, find_time, match_column, parse_time
from seqcast.tables.names import words
from seqcast.tables.unix import FARTHEST_TICK, LEAST_UNIX, ticks_per_unit

_ELAPSED_NAME = re.compile(
    r"(t|ts|time|timestamp|seconds?|secs?|elapsed|elapsed time|时间|时间戳|秒)( (s|sec|seconds|ms))?"
)


@dataclass(frozen=True)
class Clock:
    columns: dict[str, str]
    """By their role in a `TimeSpec`."""
    numbers: Literal["date", "unix", "seconds", "milliseconds"] = "date"
    """What a number in the one time column is."""
    date_order: str | None = None

    @classmethod
    def find(cls, frame: pl.DataFrame, named: str | None, options: ReadOptions) -> Self | None:
        named = named and match_column(named, frame.columns)
        if named and frame[named].dtype.is_numeric() and (kind := _kind_of_numbers(frame[named])) != "date":
            return cls({"stamp": named}, kind)
        spec = find_time(frame, ReadOptions(time=named, date_order=options.date_order))
        if spec is None:
            elapsed = [name for name in frame.columns if _ELAPSED_NAME.fullmatch(words(name))]
            usable = [name for name in elapsed if frame[name].dtype.is_numeric() or frame[name].dtype.is_temporal()]
            return cls({"stamp": usable[0]}, _kind_of_numbers(frame[usable[0]])) if usable else None
        if len(spec.columns) == 1 and frame[spec.columns[0]].dtype.is_numeric():
            return cls({"stamp": spec.columns[0]}, _kind_of_numbers(frame[spec.columns[0]]))
        # Dates that start with the year need no order, and so no second pass.
        first = frame[spec.columns[0]].drop_nulls().head(1).cast(pl.String)
        order = None if first.str.contains(r"^\d{4}").all() else parse_time(frame, spec).date_order
        return cls(spec.roles, date_order=order)

    def read(self, frame: pl.DataFrame, date_order: str | None = None) -> pl.Series:
        """Datetimes in microseconds, null where there is none, and in UTC where the table told the zone."""
        column = frame[next(iter(self.columns.values()))]
        if len(self.columns) == 1 and column.dtype in (pl.Duration, pl.Time):
            return column.cast(pl.Duration("us")).cast(pl.Int64).cast(pl.Datetime("us"))
        if self.numbers == "date" or not column.dtype.is_numeric():
            hint = DateHint(date_order, self.date_order, is_saved=True)
            values = parse_time(frame, TimeSpec(self.columns, hint)).values
            return values.dt.convert_time_zone("UTC") if getattr(values.dtype, "time_zone", None) else values
        if self.numbers == "unix":
            return from_unix(column)
        return _as_datetime(column.cast(pl.Float64) * (1e6 if self.numbers == "seconds" else 1e3), None)


def from_unix(column: pl.Series) -> pl.Series:
    """Each value's own size tells seconds from milliseconds and finer units. Zero means unknown."""
    value = pl.first().cast(pl.Float64, strict=False)
    ticks = pl.when(value > 0).then(value * ticks_per_unit(value))
    return _as_datetime(column.to_frame().select(ticks).to_series(), "UTC")


def _as_datetime(ticks: pl.Series, zone: str | None) -> pl.Series:
    possible = pl.when(pl.first().abs() < FARTHEST_TICK).then(pl.first().round())
    return ticks.to_frame().select(possible.cast(pl.Int64).cast(pl.Datetime("us", zone))).to_series()


def _kind_of_numbers(column: pl.Series) -> Literal["date", "unix", "seconds", "milliseconds"]:
    values = column.gather_every(len(column) // 10_000 + 1).cast(pl.Float64).drop_nulls()
    values = values.filter(values > 0) if (values > LEAST_UNIX).any() else values
    low, middle = values.quantile(0.02) or 0, values.quantile(0.5) or 0
    is_spelled = any(1900 <= middle / 10**zeros < 2100 for zeros in (4, 8, 10)) and low > 0.99 * middle
    closeness = values.unique().sort().diff().quantile(0.5) or 1
    is_spreadsheet_day = 25_000 < low <= middle < 75_000 and (closeness < 0.05 or "date" in words(column.name))
    if is_spelled or is_spreadsheet_day:
        return "date"
    if middle >= LEAST_UNIX:
        return "unix"
    return "milliseconds" if words(column.name).endswith(" ms") else "seconds"
