"""What a user should know of a table, though nothing was changed."""

import numpy as np
import polars as pl

from seqcast.tables.durations import DAY
from seqcast.tables.names import fold
from seqcast.tables.pipeline import Table
from seqcast.tables.rows import count_steps
from seqcast.tables.spacing import Sessions

_MOST_STUCK = 3


def find_notices(table: Table) -> tuple[str, ...]:
    frame, seconds = table.frame, table.timeline.step_seconds
    shortest = min(max(30, round(86_400 / seconds)), 1440) if seconds else 30
    stuck = {name: notice for name in table.reading.ranges if (notice := _stuck(frame[name], frame["time"], shortest))}
    others = list(stuck)[_MOST_STUCK:]
    notices = [
        None if table.reading.time else "No time column was found, so each row is one step, in the file's order.",
        "The days have numbers but no dates, so day 1 is called 1970-01-01."
        if "day number" in table.reading.time
        else None,
        *(_twins(frame[name].gather(table.series_starts[:-1])) for name in table.reading.id_widths),
        *(f"Rows without {name!r} are a series of their own." for name in table.reading.id if frame[name].has_nulls()),
        _unwritten_zeros(table),
        *list(stuck.values())[:_MOST_STUCK],
        f"Long runs of one value are also in {', '.join(map(repr, others))}." if others else None,
    ]
    return tuple(notice for notice in notices if notice)


def _twins(ids: pl.Series) -> str | None:
    """A sentence on two ids that may be one, typed in two ways."""
    first_spelling: dict[str, str] = {}
    for spelled in ids.drop_nulls().unique(maintain_order=True):
        if (first := first_spelling.setdefault(fold(spelled).rstrip("."), spelled)) != spelled:
            return f"{first!r} and {spelled!r} in {ids.name!r} are two series. If one, spell them alike."
    return None


def _unwritten_zeros(table: Table) -> str | None:
    """A sentence on steps without a row, where they may be those on which nothing was sold or counted."""
    spacing = table.timeline.calendar.spacing
    is_summed = table.reading.options.aggregate == "sum"
    if not is_summed and spacing.duration.nominal < DAY:
        return None
    share = 1 - len(table.frame) / count_steps(table.positions, table.series_starts)
    if isinstance(spacing, Sessions):
        # On a week of five days they pass for holidays, but no market has so many.
        closed = len(spacing.closed) / ((spacing.last - spacing.first + 1) * spacing.open_weekdays / 7)
        share += (1 - share) * closed * (closed > 0.12 and len(spacing.closed) > 10)
    if share < 0.03:
        return None
    for name, (low, high) in table.reading.ranges.items():
        column = table.frame[name]
        reaches_down = is_summed or low <= max(high / 2, 1)
        is_amount = not (column == 0).any() and (column < 0).sum() <= 0.05 * len(column)
        if reaches_down and is_amount and name not in table.row_counters:
            return (
                f"{share:.0%} of the steps have no row, and {name!r} is never 0. They count as unknown, not as 0. "
                "If they stand for 0, as days without sales do, forecasts will be too high: add a row with 0 for each."
            )
    return None


def _stuck(column: pl.Series, time: pl.Series, shortest: int) -> str | None:
    """A sentence on long runs of one value in a column that usually moves."""
    values = column.to_numpy()
    same = values[1:] == values[:-1]
    if not shortest <= np.count_nonzero(same) < 0.8 * len(same):
        return None
    starts, ends = np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2).T
    lengths = ends - starts + 1
    # Calm, night and closing time make honest runs of zero.
    is_long = lengths >= np.where(values[starts] == 0, 5 * shortest, shortest)
    if not is_long.any():
        return None
    longest = int(np.where(is_long, lengths, 0).argmax())
    start, count = int(starts[longest]), int(is_long.sum())
    others = f", the longest of {count} such runs" if count > 1 else ""
    return (
        f"{column.name!r} stays at {values[start]:g} for {lengths[longest]:,} rows from {time[start]}"
        f"{others}. They are kept: empty them if a sensor was stuck."
    )
