"""Time that is spread over columns for the year, month, day, hour and so on."""

import re

import polars as pl

from seqcast.tables.dates import CENTURY_PIVOT, MONTHS
from seqcast.tables.durations import DAY, HOUR, MINUTE, SECOND
from seqcast.tables.names import words
from seqcast.tables.stamps import as_datetime, from_parts

# `MM` is the month and `mm` the minute, so parts are claimed in this order, from left to right.
_PART_NAMES = {
    "year": "year|yr|yy|yyyy|jahr|ano|año|année|年|年份|年度",
    "month": "month|mon|mo|mm|m|monat|mes|mois|月|月份",
    "quarter": "quarter|qtr|季度",
    "week": "week|wk|iso week|周",
    "day": "day|dd|dy|d|tag|dia|día|jour|日",
    "day of year": "doy|day of year|dayofyear|julian day",
    "hour": "hour|hr|hh|he|hour ending|hour of day|stunde|时|小时",
    "minute": "minute|min|mn|mi|mm|分|分钟",
    "second": "second|sec|ss|秒",
}
_SPELLED_MONTHS = {name: str(month) for name, month in MONTHS.items()} | {
    f"m{month:02}": str(month) for month in range(1, 13)
}


def find_parts(sample: pl.DataFrame) -> dict[str, str]:
    left = {name: words(name) for name in sample.columns} | _unnamed_parts(sample)
    parts = {}
    for role, pattern in _PART_NAMES.items():
        for name, spelled in left.items():
            if re.fullmatch(pattern, spelled) and _part(sample[name], role).count() >= 0.9 * max(
                sample[name].count(), 1
            ):
                parts[role] = name
                del left[name]
                break
    for chain in (("month", "day"), ("day of year",), ("week",), ("month",), ("quarter",)):
        if "year" in parts and set(chain) <= set(parts):
            roles = ["year", *chain]
            if chain[-1].startswith("day"):
                roles += _leading(parts, ("hour", "minute", "second"))
            return {role: parts[role] for role in roles}
    return {role: parts[role] for role in ("year", *_leading(parts, ("hour", "minute", "second"))) if role in parts}


def _unnamed_parts(sample: pl.DataFrame) -> dict[str, str]:
    """The parts that show by their cells alone: spelled months, and years at the start of a bare table."""
    found = {}
    for column in sample:
        if column.dtype == pl.String and _is_month(column.head(3)) and _is_month(column):
            found[column.name] = "month"
    for place, (column, role) in enumerate(zip(sample, ("year", "month", "day", "hour", "minute"), strict=False)):
        part = _part(column, role) if re.fullmatch(r"column_\d", column.name) else None
        if part is None or part.count() < len(part):
            break
        if role == "year" and not (column.dtype.is_integer() and column.is_between(1700, 2100).all()):
            break
        # A part is needed only while the larger ones leave rows alike.
        if role != "year" and sample[:, :place].is_unique().all():
            break
        found[column.name] = role
    return found


def _is_month(text: pl.Series) -> bool:
    return bool(text.str.to_lowercase().is_in(list(_SPELLED_MONTHS)).all())


def _leading(parts: dict[str, str], roles: tuple[str, ...]) -> list[str]:
    return [role for place, role in enumerate(roles) if set(roles[: place + 1]) <= set(parts)]


def _part(column: pl.Series, role: str) -> pl.Series:
    if column.dtype == pl.String:
        text = column.str.to_lowercase().str.strip_chars(" .q年月日时")
        column = text.replace(_SPELLED_MONTHS) if role == "month" else text
    elif not column.dtype.is_numeric():
        column = column.cast(pl.String)
    numbers = column.cast(pl.Float64, strict=False)
    most = {"year": 9999, "month": 12, "quarter": 4, "week": 53, "day": 31, "day of year": 366, "hour": 24}
    numbers = numbers.set(~numbers.is_between(0, most.get(role, 60)).fill_null(False), None)
    # Rain in `mm` is no minute.
    if role != "second":
        numbers = numbers.set((numbers % 1 != 0).fill_null(False), None)
    if role == "year":
        numbers += (numbers < 100).cast(pl.Int64) * 1900 + (numbers < CENTURY_PIVOT).cast(pl.Int64) * 100
    return numbers


def join_parts(columns: dict[str, pl.Series]) -> pl.Series:
    parts = {role: _part(column, role) for role, column in columns.items() if role in _PART_NAMES}
    zero = parts["year"] * 0
    month = parts["quarter"] * 3 - 2 if "quarter" in parts else parts.get("month", zero + 1)
    clock = (parts.get(role, zero) for role in ("hour", "minute", "second"))
    ticks = from_parts(parts["year"], month, parts.get("day", zero + 1), *clock).cast(pl.Int64)
    if "day of year" in parts:
        ticks += (parts["day of year"].cast(pl.Int64) - 1) * DAY
    if "week" in parts:
        # The first ISO week is the one that holds 4 January.
        fourth = ticks // DAY + 3
        ticks = (fourth - (fourth + 3) % 7 + 7 * (parts["week"].cast(pl.Int64) - 1)) * DAY
    return as_datetime(ticks)


def hours_as_ticks(columns: dict[str, pl.Series]) -> pl.Series:
    """The time of day from an hour, with any minute and second."""
    ticks = _part(columns["hour"], "hour") * HOUR
    for role, unit in (("minute", MINUTE), ("second", SECOND)):
        if role in columns:
            ticks += _part(columns[role], role) * unit
    return ticks.cast(pl.Int64)
